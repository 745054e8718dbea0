package show

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

func TestRelative(t *testing.T) {
	for _, c := range [][3]string{
		{"/a/b/c", "/a/b", "c"}, {"/a/b/c", "/a/b/", "c"}, {"/a/b", "/a/b", "."}, {"/a/bc", "/a/b", "/a/bc"}, {"/a", "", "/a"}, {`C:\a\b`, `C:\a`, "b"},
	} {
		if got := relative(c[0], c[1]); got != c[2] {
			t.Errorf("%q gives %q", c, got)
		}
	}
}

func TestDiff(t *testing.T) {
	middle := strings.Repeat("m\n", 10)
	for want, edits := range map[string][]turns.Edit{
		"-a|+A| m| m| m|@@| m| m| m|-z|+Z: +2 -2 lines":  {{Old: "a\n" + middle + "z", New: "A\n" + middle + "Z"}},
		"-a|+b|@@|+c: +2 -1 lines":                       {{Old: "a", New: "b"}, {New: "c\n"}},
		"--- x|+++ y: +1 -1 lines":                       {{Old: "-- x", New: "++ y"}},
		`-a|\ No newline at end of file|+a: +1 -1 lines`: {{Old: "a", New: "a\n"}},
		`-a|+b|\ No newline at end of file: +1 -1 lines`: {{Old: "a\n", New: "b"}},
		`-a\r|+a: +1 -1 lines`:                           {{Old: "a\r\n", New: "a\n"}},
	} {
		var lines []string
		tool := &turns.Tool{Edits: edits}
		for _, line := range Diff(tool) {
			lines = append(lines, line.Text)
		}
		if got := strings.Join(lines, "|") + ": " + Changes(tool, Diff(tool)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnOverwriteIsNeverShownAsANewFile(t *testing.T) {
	tool := &turns.Tool{Edits: []turns.Edit{{New: "a\nB\n", OldUnknown: true}}}
	if diff := Diff(tool); !strings.Contains(diff[0].Text, "not recorded") || Changes(tool, diff) != "replaced by 2 lines; the old text is not recorded" {
		t.Errorf("got %v, and %s", diff, Changes(tool, diff))
	}
	tool.Hunks = []turns.Hunk{{OldStart: 2, OldLines: 1, NewStart: 2, NewLines: 1, Lines: []string{"-b", "+B"}}}
	if diff := Diff(tool); len(diff) != 3 || diff[0].Text != "@@ -2,1 +2,1 @@" || Changes(tool, diff) != "+1 -1 lines" {
		t.Errorf("with a patch, got %v, and %s", diff, Changes(tool, diff))
	}
}
