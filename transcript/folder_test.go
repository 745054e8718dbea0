package transcript_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/transcript"
)

func TestListLeavesOutWhatBelongsToASession(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, owner := range map[string]string{
		"p/s.jsonl": "s", "p/s/subagents/agent-1.jsonl": "s", "p/s/subagents/workflows/w/agent-2.jsonl": "s", "p/agent-3.jsonl": "s",
		"p/agent-4.jsonl": "gone", "p/gone/subagents/agent-5.jsonl": "gone",
	} {
		row := `{"type":"user","isSidechain":true,"uuid":"u","parentUuid":null,"sessionId":"` + owner + `","message":{"content":"Hi."}}`
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(row+"\n"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	files, err := transcript.List("p", "absent", "./p/s.jsonl")
	if got := filepath.ToSlash(strings.Join(files, " ")); got != "p/agent-4.jsonl p/gone/subagents/agent-5.jsonl p/s.jsonl" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %s (%v)", got, err)
	}
}
