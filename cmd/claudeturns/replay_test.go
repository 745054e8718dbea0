package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/timeline"
	"github.com/claudeturns/claudeturns/turns"
)

func TestASessionIsFoundByItsID(t *testing.T) {
	const id, session = "2bb74fe8-ce5b-4b1b-9889-a29be69ee0a6", testdata + "session-files/slash_compact.session.jsonl"
	config := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	if status, _, stderr := execute("", "replay", id); status != 1 || !strings.Contains(stderr, "no session "+id) {
		t.Errorf("with no such session: status %d, %s", status, stderr)
	}
	project := filepath.Join(config, "projects", "p")
	data, err := os.ReadFile(session)
	if err := errors.Join(err, os.MkdirAll(project, 0o700), os.WriteFile(filepath.Join(project, id+".jsonl"), data, 0o600)); err != nil {
		t.Fatal(err)
	}
	_, want, _ := execute("", "replay", session)
	if status, got, stderr := execute("", "replay", id); status != 0 || got != want {
		t.Errorf("status %d, %s%s", status, stderr, got)
	}
}

func TestAPreviewDoesNotCopyItsText(t *testing.T) {
	for _, unit := range []string{"word ", "some words on a line\n"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := timeline.New(io.Discard, timeline.Options{Width: func() int { return 80 }}).Print(turns.Event{Body: &turns.ItemCompleted{
			Item: turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: text},
		}})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > 1<<18 {
			t.Errorf("%q: %d bytes were allocated (%v)", unit, used, err)
		}
	}
}
