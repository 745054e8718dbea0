package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// screen is a terminal with a person at it.
type screen struct {
	t      *testing.T
	mu     sync.Mutex
	text   bytes.Buffer
	keys   *io.PipeWriter
	raw    atomic.Bool
	status chan int
	// onPrint, if set, runs before each write.
	onPrint func(printed []byte)
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onPrint != nil {
		s.onPrint(p)
	}
	s.text.Write(bytes.ReplaceAll(p, []byte("\r\n"), []byte("\n")))
	return len(p), nil
}

// withColumns makes all three of an app's files a terminal with no colours.
func withColumns(a *app, columns int) *app {
	size := func() int { return columns }
	a.terminal = terminal{in: true, out: true, err: true, outSize: size, errSize: size}
	a.getenv = func(name string) string { return map[string]string{"NO_COLOR": "1"}[name] }
	return a
}

func executeAt(columns int, stdin string, args ...string) string {
	var out strings.Builder
	withColumns(testApp(strings.NewReader(stdin), &out, io.Discard), columns).main(args)
	return out.String()
}

func onTerminal(t *testing.T, args []string) *screen {
	stdin, keys := io.Pipe()
	s := &screen{t: t, keys: keys, status: make(chan int, 1)}
	a := withColumns(testApp(stdin, s, s), 100)
	a.terminal.makeRaw = func() (func(), error) {
		s.raw.Store(true)
		return func() { s.raw.Store(false) }, nil
	}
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

func (s *screen) press(keys string) *screen {
	_, _ = io.WriteString(s.keys, keys)
	return s
}

func (s *screen) enter(line string) *screen { return s.press(line + "\r") }

func (s *screen) ctrlC() *screen { return s.press("\x03") }

func (s *screen) exits(want int) {
	s.t.Helper()
	if got := <-s.status; got != want || s.raw.Load() {
		s.t.Errorf("status %d, want %d, and that the terminal is raw is %t, after:\n%s", got, want, s.raw.Load(), &s.text)
	}
}

func TestRunOnATerminal(t *testing.T) {
	for name, use := range map[string]func(t *testing.T){
		"a permission": func(t *testing.T) {
			onTerminal(t, runArgs("permission", "Go.")).see("Bash wants to run:\n  │ touch made.txt\n").see("Allow?").enter("y").see("→ allowed").exits(0)
		},
		"a reason": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission", "--format", "json", "Go."))
			s.see("Allow?").enter("no, because it is late").see(`They said: because it is late"`).exits(0)
		},
		"keys before a request": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission", "Go.")).enter("y").see("? permission").enter("y").press("y")
			s.see("Allow?").enter("").see("→ denied").exits(0)
		},
		"a key while a long request is being printed": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission")).see("> ")
			s.mu.Lock()
			s.onPrint = func(printed []byte) {
				if bytes.Contains(printed, []byte("wants to run")) {
					s.press("y").press("\r") // the second returns once the first has been passed on
				}
			}
			s.mu.Unlock()
			s.enter("Go.").see("Allow?").enter("").see("→ denied").press("\x04").exits(0)
		},
		"typing puts a request off": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission", "Go.")).see("? permission")
			for range 200 {
				s.enter("y")
				time.Sleep(stillness / 100)
			}
			s.see("Allow?").enter("").see("→ denied").exits(0)
		},
		"a prompt that was begun is no answer, and is kept": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission")).see("> ").enter("Go.").press("y")
			s.see("Allow?").enter("").see("→ denied").see("> y").ctrlC().press("\x04").exits(0)
		},
		"nothing is printed between a request and its answer": func(t *testing.T) {
			s := onTerminal(t, runArgs("permission", "Go.")).see("Allow?").ctrlC().see("Press Ctrl-C again")
			time.Sleep(2 * tick)
			s.enter("y").see("Allow? [y/a/N] y\n").see("interrupt sent").see("→ allowed: Bash touch made.txt").exits(0)
		},
		"a question": func(t *testing.T) {
			s := onTerminal(t, runArgs("question", "--format", "json", "Go."))
			s.see("  2. Blue\n").enter("2").see(`"answers":{"Which colour?":"Blue"}`).exits(0)
		},
		"streaming, an interrupt and a second prompt": func(t *testing.T) {
			s := onTerminal(t, runArgs("interrupt")).see("> ").enter("Count.").see("three,").ctrlC().see("└ interrupted")
			s.see("> ").enter("Go on.").see("└ completed").see("> ").press("\x04").exits(0)
		},
		"a local command hides no failure": func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "run.jsonl")
			if err := os.WriteFile(path, []byte(failureThenUsage), 0o600); err != nil {
				t.Fatal(err)
			}
			s := onTerminal(t, runArgs(path)).see("> ").enter("Go.").see("└ failed")
			s.see("> ").enter("/usage").see("└ completed · local").press("\x04").exits(1)
		},
		"a paste": func(t *testing.T) {
			s := onTerminal(t, runArgs("hello")).see("> ").press("\x1b[200~One.\rTwo.\r\x1b[201~").see("One.↵Two.↵").enter("")
			s.see("┌ t1  One.\n│     Two.\n").see("└ completed").press("\x04").exits(0)
		},
		"a second Ctrl-C quits": func(t *testing.T) {
			onTerminal(t, runArgs("permission", "Go.")).see("Allow?").ctrlC().see("Press Ctrl-C again").ctrlC().exits(130)
		},
		"a countdown": func(t *testing.T) {
			onTerminal(t, runArgs(throttled, "--retry", "Go.")).see("Attempt 2 in ").ctrlC().see("The retry is cancelled.\n").exits(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			use(t)
		})
	}
}

const failureThenUsage = `{"dir":"in","line":{"type":"user","uuid":"a","message":{"content":"Go."}}}
	{"dir":"out","line":{"type":"system","subtype":"init"}}
	{"dir":"out","line":{"type":"result","is_error":true,"result":"No."}}
	{"dir":"in","line":{"type":"user","uuid":"b","message":{"content":"/usage"}}}
	{"dir":"out","line":{"type":"system","subtype":"init"}}
	{"dir":"out","line":{"type":"result","subtype":"success","num_turns":0,"result":"Nothing."}}`

const wideTranscript = `{"dir":"in","line":{"type":"user","uuid":"u","message":{"content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}},{"type":"text","text":"@"}]}}}
	{"type":"system","subtype":"init","model":"m","cwd":"/srv/app"}
	{"type":"assistant","message":{"content":[{"type":"text","text":"@"},{"type":"tool_use","id":"a","name":"Read","input":{"file_path":"/srv/app/docs/@/end.txt"}}]}}
	{"type":"control_request","request_id":"r","request":{"subtype":"hook_callback","callback_id":"h"}}
	{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"@"}]}}
	{"type":"result","is_error":true,"result":"@"}`

func TestNothingIsWiderThanTheTerminal(t *testing.T) {
	wide := filepath.Join(t.TempDir(), strings.Repeat("長い名前", 10))
	if err := os.WriteFile(wide, []byte(strings.ReplaceAll(wideTranscript, "@", strings.Repeat("日本語の文", 40))), 0o600); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(testdata + "*/*.jsonl")
	all := [][]string{{"summary", testdata, wide}, {"help"}, {"help", "run"}, {"help", "summary"}}
	for _, path := range append(paths, wide) {
		all = append(all, []string{"replay", path}, []string{"replay", path, "--full"})
	}
	for _, columns := range []int{40, 120} {
		for _, args := range all {
			widest := 0
			for line := range strings.SplitSeq(executeAt(columns, "", args...), "\n") {
				widest = max(widest, text.Columns(line))
			}
			if widest > columns || widest < columns-1 && args[len(args)-1] == wide || widest == 0 {
				t.Errorf("%v at %d columns has a line of %d", args, columns, widest)
			}
		}
	}
}

func TestTheTimelineSaysWhatMatters(t *testing.T) {
	input := strings.ReplaceAll(wideTranscript, "@", strings.Repeat("long ", 20))
	brief, full := executeAt(40, input, "replay", "-"), executeAt(40, input, "replay", "-", "--full")
	for _, want := range []string{"┌ t1  [image] long", "│ Read docs/long l…ng long long /end.txt\n"} {
		if !strings.Contains(brief, want) {
			t.Errorf("%q is not in:\n%s", want, brief)
		}
	}
	if strings.Contains(brief, "? other") || strings.Contains(brief, "→ cancelled") || !strings.Contains(full, "? other") {
		t.Errorf("a hook's call should show only in the second:\n%s\n%s", brief, full)
	}
}
