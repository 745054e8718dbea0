//go:build unix

package bridge_test

import (
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

var recordTo = flag.String("record", "", "write the recordings of the live tests into this folder")

// sandbox runs the real CLI from an empty environment, with a throw-away home and a
// made-up token, against a script on loopback.
type sandbox struct {
	api            *scriptedAPI
	cli, root, url string
}

func newSandbox(t *testing.T, script func(apiRequest) apiReply) *sandbox {
	t.Helper()
	return newSandboxOf(t, "CLAUDE_BIN", script)
}

// onBothCLIs also runs a test on a CLI that ignores the newer fields of the protocol. The test sets the script.
func onBothCLIs(t *testing.T, test func(*testing.T, *sandbox)) {
	t.Helper()
	t.Parallel()
	t.Run("new", func(t *testing.T) { test(t, newSandboxOf(t, "CLAUDE_BIN", nil)) })
	t.Run("old", func(t *testing.T) { test(t, newSandboxOf(t, "OLD_CLAUDE_BIN", nil)) })
}

func newSandboxOf(t *testing.T, variable string, script func(apiRequest) apiReply) *sandbox {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a Claude Code CLI to run the live tests", variable)
	}
	t.Parallel()
	box := &sandbox{api: &scriptedAPI{script: script}, cli: os.Getenv(variable), root: t.TempDir()}
	server := httptest.NewServer(box.api)
	t.Cleanup(server.Close)
	box.url = server.URL
	for _, dir := range []string{"home", "tmp", "project"} {
		if err := os.Mkdir(filepath.Join(box.root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return box
}

func (box *sandbox) options(opts bridge.Options) bridge.Options {
	opts.Path, opts.Dir = box.cli, box.path("")
	opts.Env = append([]string{
		"PATH=/usr/bin:/bin", "SHELL=/bin/bash", "TZ=UTC", "HOME=" + filepath.Join(box.root, "home"), "TMPDIR=" + filepath.Join(box.root, "tmp"),
		"ANTHROPIC_BASE_URL=" + box.url, "CLAUDE_CODE_OAUTH_TOKEN=made-up-for-a-test",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=2",
	}, opts.Env...)
	return opts
}

// path names a file in the CLI's working folder.
func (box *sandbox) path(name string) string { return filepath.Join(box.root, "project", name) }

// file returns the content of such a file, or "missing".
func (box *sandbox) file(name string) string {
	text, err := os.ReadFile(box.path(name))
	if err != nil {
		return "missing"
	}
	return string(text)
}

func (box *sandbox) writes(name, content string) apiReply {
	return uses("Write", `{"file_path":`+quote(box.path(name))+`,"content":`+quote(content)+`}`)
}

// live is a session in a sandbox.
type live struct {
	*run
	*sandbox
}

func openLive(t *testing.T, name string, opts bridge.Options, script func(apiRequest) apiReply) live {
	t.Helper()
	return newSandbox(t, script).open(t, name, opts)
}

func (box *sandbox) open(t *testing.T, name string, opts bridge.Options) live {
	t.Helper()
	l := live{open(t, box.options(opts)), box}
	t.Cleanup(func() {
		if *recordTo != "" {
			l.save(filepath.Join(*recordTo, name+".wire.jsonl"))
		}
	})
	return l
}

// put makes a file in the CLI's working folder.
func (l live) put(name, content string) {
	l.t.Helper()
	l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
	l.must(os.WriteFile(l.path(name), []byte(content), 0o600))
}

// save takes this machine's folder out of the recording, in both its spellings.
func (l live) save(path string) {
	dashed := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(l.root, "-")
	text := strings.NewReplacer(l.root, "/tmp/demo", dashed, "-tmp-demo").Replace(l.recording.String())
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		l.t.Error(err)
	}
}

func (r *run) kill() {
	r.t.Helper()
	pid := r.PID()
	if pid == 0 {
		r.t.Fatal("no CLI runs")
	}
	r.must(syscall.Kill(pid, syscall.SIGKILL))
}

// awaitSaved waits for the CLI to write a text to its session file, which it
// does a moment after printing it.
func (l live) awaitSaved(text string) {
	l.t.Helper()
	eventually(l.t, "the CLI saved "+text, func() bool {
		files, _ := filepath.Glob(filepath.Join(l.root, "home/.claude/projects/*/*.jsonl"))
		for _, file := range files {
			if saved, _ := os.ReadFile(file); strings.Contains(string(saved), text) {
				return true
			}
		}
		return false
	})
}

// awaitHeldWake reads up to the next one.
func (r *run) awaitHeldWake() {
	r.t.Helper()
	for await[*turns.DrainSuppressed](r).Kind != turns.DrainHeld {
		continue
	}
}
