package main

import (
	"bufio"
	"bytes"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/fixtures"
)

var update = flag.Bool("update", false, "write the golden timelines anew")

const (
	testdata  = "../../fixtures/testdata/"
	lateDrain = testdata + "cli-2.1.358/drain_agent_wake_fails.wire.jsonl"
	throttled = testdata + "cli-2.1.358/err_429_exhausted.wire.jsonl"
	hello     = testdata + "cli-2.1.358/text_plain.wire.jsonl"
)

// The test program is also the stand-in, and the command itself.
func TestMain(m *testing.M) {
	fixtures.StandInMain()
	if len(os.Args) > 1 && os.Args[1] == "replay" {
		main()
	}
	os.Exit(m.Run())
}

func testApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{
		stdin: stdin, stdout: bufio.NewWriter(stdout), unbuffered: stdout, stderr: stderr,
		getenv: func(string) string { return "" }, signals: func(chan<- os.Signal) func() { return func() {} },
	}
}

func execute(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = testApp(strings.NewReader(stdin), &out, &errs).main(args)
	return status, out.String(), errs.String()
}

func TestGoldenTimelines(t *testing.T) {
	paths, _ := filepath.Glob(testdata + "*/*.jsonl")
	if len(paths) < 50 {
		t.Fatalf("only %d recordings were found", len(paths))
	}
	for _, path := range paths {
		status, got, stderr := execute("", "replay", path)
		golden := strings.TrimSuffix(path, ".jsonl") + ".txt"
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := os.ReadFile(golden)
		if diff := cmp.Diff(string(want), got); status != 0 || diff != "" {
			t.Errorf("%s: status %d %s(-want +got):\n%s", path, status, stderr, diff)
		}
		_, events, _ := execute("", "replay", path, "--format", "json")
		if status, out, _ := execute(events, "check", "-"); status != 0 {
			t.Errorf("%s: %s", path, out)
		}
		if _, again, _ := execute(events, "replay", "-"); again != got {
			t.Errorf("%s: its events give another timeline:\n%s", path, again)
		}
	}
}

func TestCommands(t *testing.T) {
	const (
		wake    = `{"seq":1,"type":"turn.started","turn":"t1","initiator":"provider"}` + "\n"
		failed  = `{"seq":2,"type":"turn.completed","turn":"t1","status":"failed"}` + "\n"
		phantom = `{"seq":4,"type":"turn.started","turn":"t2","initiator":"provider"}`
		mixed   = `{"method":"error","params":{"threadId":"a"}}` + "\n" + `{"method":"error","params":{"threadId":"b","message":"mine"}}`
		oslo    = `{"type":"result","is_error":true,"result":"You've hit your limit · resets 1am (Europe/Oslo)"}`
		long    = `{"type":"result","result":"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14"}`
	)
	for _, c := range []struct {
		args, stdin string
		status      int
		has         string
	}{
		{"", "", 2, "Usage: claudeturns COMMAND"},
		{"--help", "", 0, "  replay "},
		{"help run", "", 0, "only you can read it"},
		{"storm -h", "", 0, "--wait"},
		{"version", "", 0, "format 1"},
		{"dance", "", 2, `unknown command "dance"`},
		{"replay", "", 2, "name a file"},
		{"replay - --retry", "", 2, "--retry needs --format json"},
		{"acp", `{"id":1,"method":5}`, 0, `"code":-32600`},
		{"replay a b", "", 2, `unexpected argument "b"`},
		{"replay - --format xml", "", 2, "want text or json or html"},
		{"replay - --types turn.done", "", 2, `no event has the type "turn.done"`},
		{"replay -- --absent", "", 1, "claudeturns: --absent: "},
		{"replay -", "a,b", 1, "standard input: no Claude Code transcript"},
		{"replay -", mixed, 1, "pick one with --thread"},
		{"replay --thread b -", mixed, 0, "bridge: mine"},
		{"replay -", long, 0, "│ 8\n│ … 3 lines left out (see --full)\n│ 12\n"},
		{"replay - --full", long, 0, "│ 11\n"},
		{"demo", "", 0, "1 turn: 1 failed · 7 suppressed · $0.0012 ($0.0008 in drain)\n"},
		{"demo --format json --types process.exited", "", 0, `{"seq":29,"type":"process.exited"`},
		{"demo --types usage.updated", "", 0, `usage.updated {"seq":`},
		{"demo --format html --types turn.completed", "", 2, "a page shows all types"},
		{"redact " + lateDrain, "", 0, `"result":"You've hit your limit · resets 9:49am (UTC)"`},
		{"redact -", "a,b", 1, "no Claude Code transcript"},
		{"help summary", "", 0, "  --since WHEN "},
		{"check -", wake + failed, 0, "ok: 2 events"},
		{"check -", wake + failed + phantom, 1, "-:3: event 4 breaks rule 0"},
		{"check - --allow-gaps", wake + failed + phantom, 1, "rule 3: phantom turn"},
		{"check -", "", 1, "no events"},
		{"check " + hello, "", 1, "line 1: not an event"},
		{"check -", `{"type":"result"}`, 1, "line 1: not an event"},
		{"retry --format json --now 2026-12-25T08:50:00Z " + lateDrain, "", 0, `{"retry":true,"at":"2026-12-25T09:50:`},
		{"retry --format json --now 2026-12-25T10:00:00Z " + lateDrain, "", 0, `"retry_of":"00000000-0000-4000-8000-000000000001","attempt":2,"text":"Please continue."}`},
		{"retry --format json --now 2026-12-27T01:00:00Z " + lateDrain, "", 0, `{"retry":false,"reason":"expired"}`},
		{"retry - --now 2026-06-01T21:30:00Z", oslo, 0, "Retry at 2026-06-01T23:00:"},
		{"retry " + hello, "", 0, "No retry (completed)"},
		{"retry --now noon -", "", 2, "want a time such as"},
		{"storm " + hello + " " + lateDrain, "", 0, "no request was throttled"},
		{"storm --now 2026-12-25T09:00:00Z --format json -", `{"type":"result","is_error":true,"api_error_status":429}`, 3,
			`{"safe":false,"storm":false,"last_429":"2026-12-25T09:00:00Z","safe_at":"2026-12-25T09:01:00Z"}`},
		{"storm --now 2026-12-25T08:51:00Z " + hello + " " + throttled, "", 3, "a storm of 429s"},
		{"storm --now 2026-12-25T12:00:00Z " + throttled, "", 0, "Safe to start: the last 429"},
		{"storm " + hello + " absent", "", 1, "absent: "},
	} {
		if status, stdout, stderr := execute(c.stdin, strings.Fields(c.args)...); status != c.status || !strings.Contains(stdout+stderr, c.has) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s%s", c.args, status, c.status, c.has, stdout, stderr)
		}
	}
}

func TestNoEscapeReachesTheTerminal(t *testing.T) {
	const evil = `\u001b]0;x\u0007\u009b2J\r\u007f\u202e`
	transcript := strings.ReplaceAll(`{"dir":"in","line":{"type":"user","uuid":"@","message":{"content":"@"}}}
		{"type":"system","subtype":"init","model":"@","cwd":"@"}
		{"type":"assistant","message":{"content":[{"type":"text","text":"@"},{"type":"tool_use","id":"@","name":"@","input":{"a":"@"}}]}}
		{"type":"system","subtype":"task_started","task_id":"@","tool_use_id":"@","description":"@"}
		{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"@","content":"@"}]}}
		{"type":"result","is_error":true,"result":"@","api_error_status":500}
		{"type":"@"}`+"\n\x1b]0;x\a", "@", evil)
	for _, args := range []string{"replay -", "replay - --full", "replay - --format json", "retry -", "retry - --format json",
		"replay - --format html", "summary -", "summary - --format json"} {
		_, stdout, stderr := execute(transcript, strings.Fields(args)...)
		if strings.ContainsFunc(stdout+stderr, func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Bidi_Control) }) || !strings.Contains(stdout, "]0;x") {
			t.Errorf("%s printed %q", args, stdout+stderr)
		}
	}
}

func TestColourIsForTerminalsOnly(t *testing.T) {
	for _, c := range []struct {
		terminal bool
		noColor  string
		want     bool
	}{{true, "", true}, {true, "1", false}, {false, "", false}} {
		var out bytes.Buffer
		a := testApp(nil, &out, &out)
		a.terminal.out, a.getenv = c.terminal, func(name string) string { return map[string]string{"NO_COLOR": c.noColor}[name] }
		if a.main([]string{"demo"}); strings.Contains(out.String(), "\x1b[31m") != c.want {
			t.Errorf("%+v: got %q", c, &out)
		}
	}
}

// The first line must come while the input is open, and a closed pipe must end it.
func TestALivePipeAndAClosedOne(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "replay", "-")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	const line = `{"type":"assistant","message":{"content":"Hi."}}` + "\n"
	_, _ = io.WriteString(stdin, line)
	first, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = stdout.Close()
	for err := error(nil); err == nil; {
		_, err = io.WriteString(stdin, line)
	}
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 || !strings.HasPrefix(first, "┌ t1") {
		t.Errorf("it began with %q, and ended with %v and %q", first, err, &stderr)
	}
}
