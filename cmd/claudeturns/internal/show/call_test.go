package view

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
		for _, line := range Diff(edits) {
			lines = append(lines, line.Text)
		}
		if got := strings.Join(lines, "|") + ": " + Changes(Diff(edits)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
