//go:build unix

package transcript_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/claudeturns/claudeturns/transcript"
)

// The test hangs if any of them is opened.
func TestPipesAndDevicesBesideASessionArePassedOver(t *testing.T) {
	t.Chdir(t.TempDir())
	agents := filepath.Join("s", "subagents")
	err := errors.Join(
		os.MkdirAll(agents, 0o700), os.WriteFile("s.jsonl", []byte(chained(ask, reply)), 0o600),
		syscall.Mkfifo(filepath.Join(agents, "agent-a.jsonl"), 0o600), os.Symlink("/dev/zero", filepath.Join(agents, "agent-b.jsonl")),
		os.WriteFile(filepath.Join(agents, "agent-c.jsonl"), nil, 0o600), syscall.Mkfifo(filepath.Join(agents, "agent-c.meta.json"), 0o600),
		syscall.Mkfifo("agent-d.jsonl", 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	if got := trace(checked(t, transcript.File("s.jsonl"))); got != "A: completed" {
		t.Errorf("got %s", got)
	}
	if files, err := transcript.List(".", "agent-d.jsonl"); err != nil || len(files) != 2 {
		t.Errorf("the list is %q, with the error %v", files, err)
	}
}

func TestALinkToASessionLeadsToItsSubagents(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.MkdirAll("p/s/subagents", 0o700), os.WriteFile("p/s.jsonl", []byte(chained(ask, reply)), 0o600), os.Symlink("p/s.jsonl", "link"),
		os.WriteFile("p/s/subagents/agent-k.jsonl", []byte(chained(textRow("k", "Hi.", ofAgent))), 0o600), os.WriteFile("p/s/custom-title.json", nil, 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	if got := spent(checked(t, transcript.File("link"))); got != "20/2" {
		t.Errorf("it spent %s", got)
	}
	if files, err := transcript.List("."); err != nil || len(files) != 1 {
		t.Errorf("the list is %q, with the error %v", files, err)
	}
}
