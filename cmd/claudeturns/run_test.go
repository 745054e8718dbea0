package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func runArgs(recording string, args ...string) []string {
	return append(append([]string{"run", "--claude", os.Args[0]}, args...), "--", "standin", recording)
}

func TestRunWithoutATerminal(t *testing.T) {
	for _, c := range []struct {
		args   []string
		stdin  string
		status int
		has    string
	}{
		{runArgs("hello", "Hi."), "", 0, "┌ t1  Hi.\n"},
		{runArgs("hello", "Hi.", "--format", "json"), "", 0, `"type":"item.delta"`},
		{runArgs("late-drain", "Go."), "", 1, "1 turn: 1 failed · 7 suppressed"},
		{runArgs("retry", "Go.", "--retry"), "", 0, "┌ t2  (retry) Please continue.\n"},
		{runArgs("hold", "Go.", "--retry"), "", 0, "wake: held"},
		{runArgs("permission", "Go."), "", 0, "→ denied"},
		{runArgs(testdata+"cli-2.1.358/agent_background.wire.jsonl", "Go."), "", 0, "2 turns: 2 completed"},
		{runArgs(testdata + "cli-2.0.77/limit_five_hour.wire.jsonl"), "One.\n\nTwo.\r\nThree.", 1, "3 turns: 1 completed, 2 failed"},
		{[]string{"run", "--claude", "./no-such-program", "Hi."}, "", 1, "failed: bridge · undelivered"},
		{runArgs("hello", "Hi.", "--longest-wait", "1h"), "", 2, "needs --retry"},
		{runArgs("hello", "Hi.", "--timeout", "0"), "", 2, "want a length of time"},
		{runArgs("retry", "Go.", "--retry", "--longest-wait", "1h", "--timeout", "1h"), "", 0, "Retry "},
		{[]string{"run", " "}, "", 2, "the prompt is empty"},
	} {
		if status, stdout, stderr := execute(c.stdin, c.args...); status != c.status || !strings.Contains(stdout+stderr, c.has) {
			t.Errorf("%q: status %d, want %d and %q in:\n%s%s", c.args, status, c.status, c.has, stdout, stderr)
		}
	}
}

func TestWakesAreHeldByDefault(t *testing.T) {
	for flag, want := range map[string]bool{"--retry": true, "--hold-wakes": true, "--hold-wakes=false": false} {
		path := filepath.Join(t.TempDir(), "run.jsonl")
		status, _, stderr := execute("", runArgs("hello", "--record", path, flag, "Hi.")...)
		if recording, _ := os.ReadFile(path); status != 0 || bytes.Contains(recording, []byte("UserPromptSubmit")) != want {
			t.Errorf("with %s the status is %d, and that it has the hook is %t: %s", flag, status, !want, stderr)
		}
	}
}

func TestARecordingIsPrivateAndReplays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	_, live, stderr := execute("", runArgs("permission", "--record", path, "--format", "json", "Go.")...)
	_, replayed, _ := execute("", "replay", "--format", "json", path)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" || !strings.Contains(stderr, "only you can read it") {
		t.Errorf("the mode is %v, and it said %q", info.Mode(), stderr)
	}
	if live == "" || live != replayed {
		t.Errorf("it ran as\n%s\nand replays as\n%s", live, replayed)
	}
}

func TestARecordingGoesOnAfterAnEarlierOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	execute("", runArgs("hello", "--record", path, "First.")...)
	earlier, _ := os.ReadFile(path)
	earlier = earlier[:len(earlier)-5] // its run was killed in the last row
	if err := os.WriteFile(path, earlier, 0o600); err != nil {
		t.Fatal(err)
	}
	execute("", runArgs("permission", "--record", path, "Second.")...)
	both, _ := os.ReadFile(path)
	_, replayed, _ := execute("", "replay", path)
	if !bytes.HasPrefix(both, append(earlier, '\n')) || !strings.Contains(replayed, "t1  First.") || !strings.Contains(replayed, "t2  Second.") {
		t.Errorf("it replays as\n%s", replayed)
	}
}

func TestARecordingSpoilsNoOtherFile(t *testing.T) {
	for _, text := range []string{"package main\n", `{"type":"result"}` + "\n", `{"dir":"start","line":{"format":2}}` + "\n"} {
		path := filepath.Join(t.TempDir(), "other")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		status, stdout, stderr := execute("", runArgs("hello", "--record", path, "Hi.")...)
		if now, _ := os.ReadFile(path); status != 1 || string(now) != text || stdout != "" || !strings.Contains(stderr, "name another file") {
			t.Errorf("the status is %d, the file holds %q, and it said %s", status, now, stderr)
		}
	}
}

func TestTwoRunsDoNotRecordIntoOneFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the file is not locked there")
	}
	path := filepath.Join(t.TempDir(), "run.jsonl")
	first, err := openRecording(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = first.Close() }()
	if status, _, stderr := execute("", runArgs("hello", "--record", path, "Hi.")...); status != 1 || !strings.Contains(stderr, "another run") {
		t.Errorf("the status is %d: %s", status, stderr)
	}
}
