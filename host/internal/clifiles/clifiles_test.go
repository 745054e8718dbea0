package clifiles

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
)

// rowsOf makes a message of each capital letter, a row with no uuid of any other, and a torn row of "~".
func rowsOf(letters string) string {
	var all strings.Builder
	for _, letter := range letters {
		switch {
		case letter == '~':
			all.WriteString(`{"uuid":"to`)
		case letter == 'r':
			all.WriteString(`{"type":"api-request-blob","uuid":"r"}` + "\n")
		case letter < 'a':
			fmt.Fprintf(&all, `{"uuid":"%c"}`+"\n", letter)
		default:
			fmt.Fprintf(&all, `{"type":"%c"}`+"\n", letter)
		}
	}
	return all.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, replaceFile(path, []byte(content)))
}

// sync returns all that is stored afterwards.
func sync(t *testing.T, p Place, stored []dialect.Mirror) []dialect.Mirror {
	t.Helper()
	s, err := p.Find("s", stored)
	must(t, err)
	unstored, err := s.Unstored(stored)
	must(t, err)
	stored = slices.Concat(stored, unstored)
	must(t, s.Restore(stored))
	return stored
}

func read(p Place, path string) string {
	data, _ := os.ReadFile(filepath.Join(p.Config, "projects", path))
	return string(data)
}

func TestAFileAndItsMirrorComeToAgree(t *testing.T) {
	for name, c := range map[string]struct{ file, stored, wantFile, wantElsewhere string }{
		"no file":                       {"", "aAbB", "aAbB", "aAbB"},
		"the same, with requests":       {"ArB", "AB", "ArB", "AB"},
		"the file is behind":            {"A", "AB", "AB", "AB"},
		"the file is ahead":             {"AaBaCb", "AaB", "AaBaCb", "AaBCb"},
		"each went its own way":         {"AC", "AB", "AB", "AB"},
		"nothing is stored":             {"aArB", "", "aArB", "aAB"},
		"the store began in the middle": {"ABCD", "C", "ABCD", "ABCD"},
		"a torn row":                    {"AB~", "A", "AB", "AB"},
	} {
		here, elsewhere := Place{Config: t.TempDir()}, Place{Config: t.TempDir()}
		var stored []dialect.Mirror
		if c.stored != "" {
			stored = []dialect.Mirror{{Project: "p", Session: "s", Rows: []byte(rowsOf(c.stored))}}
		}
		if c.file != "" {
			write(t, filepath.Join(here.Config, "projects/p/s.jsonl"), rowsOf(c.file))
		}
		stored = sync(t, here, stored)
		if again := sync(t, here, stored); len(again) != len(stored) {
			t.Errorf("%s: the second time it stores %q", name, again[len(stored):])
		}
		sync(t, elsewhere, stored)
		if got, other := read(here, "p/s.jsonl"), read(elsewhere, "p/s.jsonl"); got != rowsOf(c.wantFile) || other != rowsOf(c.wantElsewhere) {
			t.Errorf("%s: the file has\n%sand one elsewhere\n%s", name, got, other)
		}
	}
}

func TestAGapInTheMirrorHidesNothingBeforeIt(t *testing.T) {
	const chain = `{"parentUuid":"before the mirror","uuid":"A"}
{"type":"note"}
{"parentUuid":%q,"uuid":"C"}
{"parentUuid":"A","uuid":"branch"}
{"parentUuid":null,"uuid":"compaction"}
`
	p := Place{Config: t.TempDir()}
	sync(t, p, []dialect.Mirror{{Project: "p", Session: "s", Rows: fmt.Appendf(nil, chain, "B")}})
	if got := read(p, "p/s.jsonl"); got != fmt.Sprintf(chain, "A") {
		t.Errorf("the file has\n%s", got)
	}
}

func TestASubagentMovesWithItsMetadata(t *testing.T) {
	here, elsewhere := Place{Config: t.TempDir()}, Place{Config: t.TempDir()}
	files := map[string]string{"p/s.jsonl": rowsOf("A"), "p/s/subagents/agent-1.jsonl": rowsOf("B"), "p/s/subagents/agent-1.meta.json": `{"agentType":"x"}`}
	for path, content := range files {
		write(t, filepath.Join(here.Config, "projects", path), content)
	}
	sync(t, elsewhere, sync(t, here, nil))
	for path, want := range files {
		info, err := os.Stat(filepath.Join(elsewhere.Config, "projects", path))
		if must(t, err); read(elsewhere, path) != want || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s is %v, and has %q", path, info.Mode(), read(elsewhere, path))
		}
	}
}

func filesUnder(t *testing.T, root string) (files []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func TestNoNameLeadsOutOfItsFolder(t *testing.T) {
	root := t.TempDir()
	p := Place{Config: filepath.Join(root, "a/b/c")}
	row := []byte(rowsOf("A"))
	sync(t, p, []dialect.Mirror{{Project: "..", Rows: row}})
	sync(t, p, []dialect.Mirror{{Project: "p", File: "../../../x", Rows: row}})
	if files := filesUnder(t, root); len(files) > 0 {
		t.Errorf("it wrote %q", files)
	}
	write(t, filepath.Join(p.Config, "projects/p/s.jsonl"), "")
	for _, session := range []string{"", ".", "..", "../p", "*"} {
		if must(t, p.Remove([]string{session}, nil, func(string) bool { return false })); len(filesUnder(t, root)) != 1 {
			t.Fatalf("%q removes another's file", session)
		}
	}
}

func TestRemoveTakesAllOfASessionAndNothingElse(t *testing.T) {
	root := t.TempDir()
	p := Place{Config: root, Temp: root}
	for _, id := range []string{"s", "s2"} {
		for _, path := range []string{
			"projects/p/%s.jsonl", "projects/q/%s/tool-results/1.txt", "file-history/%s/1", "tasks/%s/1.json", "todos/%s-agent-1.json", "debug/%s.txt",
			"session-env/%s/1", "image-cache/%s/1", "plans/slug-%s.md", "plans/slug-%s-agent-1.md", filepath.Base(p.ownTemp()) + "/p/%s/tasks/1.output",
		} {
			write(t, filepath.Join(root, fmt.Sprintf(path, id)), `{"slug":"slug-`+id+`"}`)
		}
	}
	write(t, filepath.Join(root, "projects/s2"), "a file among the folders")
	must(t, p.Remove([]string{"s"}, nil, func(string) bool { return false }))
	if left := filesUnder(t, root); len(left) != 12 || slices.ContainsFunc(left, func(path string) bool { return !strings.Contains(path, "s2") }) {
		t.Errorf("it leaves %q", left)
	}
}

func TestThePlaceFollowsTheEnvironment(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its variables have other names")
	}
	for env, want := range map[string]Place{
		"A=1": {Temp: "/tmp"}, "HOME=/a HOME=/b TMPDIR=/t": {"/b/.claude", "/t"}, "HOME=/a CLAUDE_CONFIG_DIR=c CLAUDE_CODE_TMPDIR=/t": {"/w/c", "/t"},
	} {
		if got := PlaceOf(strings.Fields(env), "/w"); got != want {
			t.Errorf("%s gives %+v", env, got)
		}
	}
}
