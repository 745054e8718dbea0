package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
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
		{runArgs("hold", "Go.", "--retry", "--hold-wakes"), "", 0, "wake: held"},
		{runArgs("permission", "Go."), "", 0, "→ denied"},
		{runArgs(testdata+"cli-2.1.358/agent_background.wire.jsonl", "Go."), "", 0, "2 turns: 2 completed"},
		{runArgs(testdata + "cli-2.0.77/limit_five_hour.wire.jsonl"), "One.\n\nTwo.\r\nThree.", 0, "3 turns: 1 completed, 2 failed"},
		{[]string{"run", "--claude", "./no-such-program", "Hi."}, "", 1, "failed: bridge · undelivered"},
		{[]string{"run", " "}, "", 2, "the prompt is empty"},
	} {
		if status, stdout, stderr := execute(c.stdin, c.args...); status != c.status || !strings.Contains(stdout+stderr, c.has) {
			t.Errorf("%q: status %d, want %d and %q in:\n%s%s", c.args, status, c.status, c.has, stdout, stderr)
		}
	}
}

func TestHoldWakesIsOptIn(t *testing.T) {
	for flag, want := range map[string]bool{"--hold-wakes": true, "--hold-wakes=false": false} {
		path := filepath.Join(t.TempDir(), "run.jsonl")
		status, _, stderr := execute("", runArgs("hello", "--record", path, flag, "Hi.")...)
		if recording, _ := os.ReadFile(path); status != 0 || bytes.Contains(recording, []byte("UserPromptSubmit")) != want {
			t.Errorf("with %s the status is %d, and that it has the hook is %t: %s", flag, status, !want, stderr)
		}
	}
}

func TestARecordingIsPrivateAndReplays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	if err := os.WriteFile(path, []byte("an older, public file"), 0o644); err != nil {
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

// screen is a terminal with a person at it.
type screen struct {
	t       *testing.T
	mu      sync.Mutex
	text    bytes.Buffer
	keys    *io.PipeWriter
	signals chan chan<- os.Signal
	status  chan int
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func onTerminal(t *testing.T, args []string) *screen {
	stdin, keys := io.Pipe()
	s := &screen{t: t, keys: keys, signals: make(chan chan<- os.Signal, 1), status: make(chan int, 1)}
	a := testApp(stdin, s, s)
	a.terminal.in, a.terminal.out, a.terminal.err = true, true, true
	a.getenv = func(name string) string { return map[string]string{"NO_COLOR": "1"}[name] }
	a.signals = func(c chan<- os.Signal) func() { s.signals <- c; return func() {} }
	go func() { s.status <- a.main(args) }()
	t.Cleanup(func() { _ = keys.Close() })
	return s
}

// see waits for a text, and forgets the screen up to it.
func (s *screen) see(want string) *screen {
	s.t.Helper()
	var shown string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		s.mu.Lock()
		shown = s.text.String()
		i := strings.Index(shown, want)
		if i >= 0 {
			s.text.Next(i + len(want))
		}
		s.mu.Unlock()
		if i >= 0 {
			return s
		}
	}
	s.t.Fatalf("%q never came after:\n%s", want, shown)
	return s
}

func (s *screen) enter(line string) *screen {
	_, _ = io.WriteString(s.keys, line+"\n")
	return s
}

func (s *screen) ctrlC() *screen {
	c := <-s.signals
	c <- os.Interrupt
	s.signals <- c
	return s
}

func (s *screen) exits(want int) {
	s.t.Helper()
	if got := <-s.status; got != want {
		s.t.Errorf("status %d, want %d, after:\n%s", got, want, &s.text)
	}
}

func TestRunOnATerminal(t *testing.T) {
	t.Run("a permission", func(t *testing.T) {
		for reply, want := range map[string]string{"y": "→ allowed", "": "→ denied"} {
			onTerminal(t, runArgs("permission", "Go.")).see("Bash wants to run: touch made.txt\nAllow?").enter(reply).see(want).exits(0)
		}
	})
	t.Run("a question", func(t *testing.T) {
		s := onTerminal(t, runArgs("question", "--format", "json", "Go."))
		s.see("  2. Blue\n").enter("2").see(`"answers":{"Which colour?":"Blue"}`).exits(0)
	})
	t.Run("streaming, an interrupt and a second prompt", func(t *testing.T) {
		s := onTerminal(t, runArgs("interrupt")).see("> ").enter("Count.").see("│ One, two, three,").ctrlC().see("└ interrupted")
		s.see("> ").enter("Go on.").see("│ Carrying on.\n").see("> ")
		_ = s.keys.Close()
		s.exits(0)
	})
	t.Run("a second Ctrl-C quits", func(t *testing.T) {
		onTerminal(t, runArgs("permission", "Go.")).see("Allow?").ctrlC().see("Press Ctrl-C again").ctrlC().exits(130)
	})
	t.Run("a countdown", func(t *testing.T) {
		onTerminal(t, runArgs(throttled, "--retry", "Go.")).see("Attempt 2 in ").ctrlC().see("interrupt sent").exits(1)
	})
}
