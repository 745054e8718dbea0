package dialect_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
)

func mirrored(path, entries string) *dialect.Mirror {
	return dialect.DecodeMirror(fmt.Appendf(nil, `{"type":"transcript_mirror","filePath":%q,"entries":[%s]}`, path, entries))
}

func TestAMirrorNamesItsFile(t *testing.T) {
	for path, want := range map[string][3]string{
		"/home/a/.claude/projects/-work/s.jsonl":                   {"-work", "s", ""},
		"/home/a/.claude/projects/-work/s/subagents/agent-1.jsonl": {"-work", "s", "subagents/agent-1.jsonl"},
		"/projects/a/.claude/projects/-work/s.jsonl":               {"-work", "s", ""},
		`C:\Users\a\.claude\projects\C--work\s\subagents\b.jsonl`:  {"C--work", "s", "subagents/b.jsonl"},
		"/private/s.jsonl": {"private", "s", ""},
		"":                 {},
	} {
		if m := mirrored(path, `{"a": 1},{"b":2}`); [3]string{m.Project, m.Session, m.File} != want || string(m.Rows) != "{\"a\":1}\n{\"b\":2}\n" {
			t.Errorf("%s gives %+v", path, m)
		}
	}
	if m := dialect.DecodeMirror([]byte(`{"type":"user","text":"transcript_mirror"}`)); m != nil {
		t.Errorf("a line that only mentions one gives %+v", m)
	}
}

func TestAMirrorSaysWhatTheMainAgentHasHeard(t *testing.T) {
	const (
		bookkeeping = `{"type":"queue-operation","content":"<task-id>k</task-id>"}`
		messages    = `{"parentUuid":null,"uuid":"a"},{"uuid":"x","attachment":{"source_uuid":"b"}},{"uuid":"c","content":"<task-id>k</task-id>"}`
	)
	if m := mirrored("/projects/p/s.jsonl", bookkeeping+","+messages); !slices.Equal(m.IDs(), []string{"a", "b", "c"}) || !m.HasMessage() || !m.HasReport("k") || m.HasReport("other") {
		t.Errorf("the main file has %q", m.IDs())
	}
	for _, m := range []*dialect.Mirror{mirrored("/projects/p/s.jsonl", bookkeeping), mirrored("/projects/p/s/subagents/b.jsonl", messages)} {
		if m.IDs() != nil || m.HasMessage() || m.HasReport("k") {
			t.Errorf("%s counts as heard in %q", m.Rows, m.File)
		}
	}
}
