//go:build unix

package bridge_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// This test has no bridge. It is here for the sandbox and the scripted API.
func TestLiveTypeScriptExample(t *testing.T) {
	example := os.Getenv("TYPESCRIPT_EXAMPLE")
	if example == "" {
		t.Skip("set TYPESCRIPT_EXAMPLE to a folder with the built example and the command")
	}
	wrapper := filepath.Join(t.TempDir(), "claude")
	if err := os.WriteFile(wrapper, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\nexec \"$REAL_CLI\" \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	failed, reset := make(chan struct{}), sync.OnceValue(func() time.Time { return time.Now().Add(2 * time.Second) })
	opts := newSandbox(t, func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent():
			return apiReply{text: "The notes have three lines.", after: failed}
		case r.mentions("Please continue.") && (!r.mentions("Survey the notes.") || !r.mentions(agentReport)):
			return apiReply{text: "The conversation is lost."}
		case r.mentions("Please continue."):
			return apiReply{text: "The helper counted three lines."}
		case r.mentions("The notes have three lines."):
			return apiReply{text: "A phantom."}
		case r.mentions("tool_result"):
			return apiReply{limitedUntil: reset()}
		}
		return apiReply{tool: "Agent", input: `{"description":"Survey","prompt":"` + agentPrompt + `","subagent_type":"general-purpose","run_in_background":true}`}
	}).options(bridge.Options{Env: []string{"PATH=" + example + ":/usr/bin:/bin", "CLAUDE_BIN=" + wrapper, "REAL_CLI=" + os.Getenv("CLAUDE_BIN")}})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	host := exec.CommandContext(ctx, "node", filepath.Join(example, "host.js"), "Survey the notes.")
	host.Dir, host.Env, host.Stderr = opts.Dir, opts.Env, os.Stderr
	stdout, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if printed.WriteString(lines.Text() + "\n"); strings.HasPrefix(lines.Text(), "t1 failed") {
			close(failed) // so the CLI prints nothing more until this event has come
		}
		if lines.Text() == "suppressed: wake held" {
			terminate(t, wrapper+".pid")
		}
	}
	want := regexp.MustCompile(`^t1 failed usage_limit\nattempt 2 is at \S+\nsuppressed: task message\nsuppressed: wake held\n` +
		`The helper counted three lines.\nt2 completed \n$`)
	if err := host.Wait(); err != nil || !want.MatchString(printed.String()) {
		t.Errorf("it ended with %v, after:\n%s", err, &printed)
	}
}

// terminate ends the process that wrote its id to the file.
func terminate(t *testing.T, pidFile string) {
	written, _ := os.ReadFile(pidFile)
	pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
	if err != nil || pid <= 1 {
		t.Fatalf("%s has %q", pidFile, written)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		t.Error(err)
	}
}
