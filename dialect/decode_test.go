package dialect_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func body[B dialect.Body](t *testing.T, line string) B {
	t.Helper()
	m := dialect.Decode([]byte(line), 0)
	b, ok := m.Body.(B)
	if !ok {
		t.Fatalf("%.200s gave %#v, want a %T", line, m.Body, b)
	}
	return b
}

func TestInvalidLines(t *testing.T) {
	nested := func(depth int) string {
		return `{"type":"keep_alive","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	wide := func(fields int) string { return `{"type":"keep_alive"` + strings.Repeat(`,"":0`, fields-1) + "}" }
	commas := `{"type":"keep_alive","x":"` + strings.Repeat(",", 2_000_000) + `"}`
	for line, want := range map[string]turns.DiagnosticCode{
		`{"type":"result","is_error":t}`:                    turns.CodeMalformed,
		`[{"type":"result"}]`:                               turns.CodeMalformed,
		`{"type":"result"} and more`:                        turns.CodeMalformed,
		`{"type":"control_request"}`:                        turns.CodeMalformed,
		nested(1001):                                        turns.CodeTooDeep,
		`{"x":` + strings.Repeat("[", 6_000_000):            turns.CodeTooDeep,
		wide(1_000_001):                                     turns.CodeTooLarge,
		`{"type":7}`:                                        turns.CodeUnknownMessage,
		`{"type":"system","subtype":"weather"}`:             turns.CodeUnknownMessage,
		`{"method":"weather"}`:                              turns.CodeUnknownMessage,
		`{"method":"sdk/message","params":{"message":"x"}}`: turns.CodeUnknownMessage,
	} {
		if got := body[*dialect.Invalid](t, line); got.Code != want || len(got.Excerpt) > 130 || got.Excerpt[0] != line[0] {
			t.Errorf("%.60s: got %+v, want %s", line, got, want)
		}
	}
	for _, line := range []string{"", " \r\n", nested(1000), wide(1_000_000), commas, `{"type":"keep_alive","x":"\"` + strings.Repeat("[", 2000) + `"}`} {
		if m := dialect.Decode([]byte(line), 0); m.Body != nil {
			t.Errorf("%.60s: got %#v, want noise", line, m.Body)
		}
	}
}

func TestWrongTypesCountAsAbsent(t *testing.T) {
	got := body[*dialect.Result](t, `{"type":"result","is_error":"true","subtype":5,"result":["x"],"origin":"wake","num_turns":"0",
		"total_cost_usd":1e999,"usage":{"input_tokens":"12","output_tokens":true,"cache_read_input_tokens":-1},"modelUsage":3,
		"permission_denials":"none","structured_output":null}`)
	if diff := cmp.Diff(&dialect.Result{Totals: dialect.Totals{Usage: &turns.Usage{}}}, got); diff != "" {
		t.Error(diff)
	}
	limits := body[*dialect.Limits](t, `{"type":"rate_limit_event","rate_limit_info":{"resetsAt":999999999999999}}`)
	if !limits.ResetsAt.IsZero() {
		t.Errorf("a reset in the year %d was kept", limits.ResetsAt.Year())
	}
}

func TestOddButValidJSON(t *testing.T) {
	r := body[*dialect.Result](t, "{\"type\":\"user\",\"is_error\":true,\"result\":\"a\xffb\\ud800\",\"is_error\":false,"+
		`"modelUsage":{"claude-3.5":{"inputTokens":4}},"t\u0079pe":"result"}`)
	if r.Failure != nil || r.Text != "a\uFFFDb\uFFFD" || r.Models["claude-3.5"].Input != 4 {
		t.Errorf("got %+v", r)
	}
}

func TestDeltas(t *testing.T) {
	const start = `{"type":"stream_event","event":{"type":"content_block_delta","index":2,"delta":`
	for rest, want := range map[string]dialect.Delta{
		`{"type":"text_delta","text":"a\"\\"}},"parent_tool_use_id":null}`:                 {Kind: turns.KindMessage, Index: 2, Text: `a"\`},
		`{"type":"thinking_delta","thinking":"b"}}}`:                                       {Kind: turns.KindReasoning, Index: 2, Text: "b"},
		`{"type":"text_delta","text":"a","text":"c"}}}`:                                    {Kind: turns.KindMessage, Index: 2, Text: "c"},
		`{"type":"input_json_delta","partial_json":"{"}}}`:                                 {},
		`{"type":"text_delta","text":"a"}},"parent_tool_use_id":"call"}`:                   {},
		`{"type":"text_delta","text":"a"}},"agent_id":"k"}`:                                {},
		`{"type":"text_delta","text":"a"}},"parent_tool_use_id":null,"type":"keep_alive"}`: {},
	} {
		if got := dialect.Decode([]byte(start+rest), 0).Delta; got != want {
			t.Errorf("%s: got %+v, want %+v", rest, got, want)
		}
	}
}

func TestAnEnvelopeCanNameTheParent(t *testing.T) {
	m := dialect.Decode([]byte(`{"method":"sdk/message","params":{"parent_tool_use_id":"c",
		"message":{"type":"assistant","parent_tool_use_id":null,"user_message_uuid":"a"}}}`), 0)
	if m.Parent != "c" || m.Inputs != nil {
		t.Errorf("got %+v", m)
	}
}

// The page lists every message type of the current CLI, as one or the other.
func TestDocumentedMessagesAreKnown(t *testing.T) {
	page, err := os.ReadFile("../docs/cli-versions.md")
	if err != nil {
		t.Fatal(err)
	}
	for heading, noise := range map[string]bool{"## Translated": false, "## Noise": true} {
		_, section, _ := strings.Cut(string(page), heading)
		section, _, _ = strings.Cut(section, "\n## ")
		var names []string
		for _, row := range regexp.MustCompile(`(?m)^\| ([^|]*) \|`).FindAllStringSubmatch(section, -1) {
			names = append(names, regexp.MustCompile("`[^`]+`").FindAllString(row[1], -1)...)
		}
		if len(names) < 14 {
			t.Errorf("%s lists only %q", heading, names)
		}
		for _, name := range names {
			kind, subtype, _ := strings.Cut(strings.Trim(name, "`"), "/")
			m := dialect.Decode([]byte(`{"type":"`+kind+`","subtype":"`+subtype+`","task_id":"k","request_id":"r","command_uuid":"a",
				"state":"queued","response":{"response":{"cancelled":true}},"status":"compacting","content":"x","text":"x","error":"x","event":{"type":"message_start"},
				"message":{"content":"[Request interrupted by user]"}}`), 0)
			if _, invalid := m.Body.(*dialect.Invalid); invalid || (m.Body == nil) != noise {
				t.Errorf("%s is under %q, but gives %#v", name, heading, m.Body)
			}
		}
	}
}

func TestWhichVersionsMergeQueuedInputs(t *testing.T) {
	for version, want := range map[string]bool{
		"1.0.128": false, "2.0.77": false, "2.1.9": false, "2.1.84": false, "2.1.84-dev.1": false,
		"2.1.85": true, "2.1.150": true, "2.2.0": true, "3.0.0": true, "": true, "next": true,
	} {
		init := body[*dialect.Session](t, `{"type":"system","subtype":"init","claude_code_version":"`+version+`"}`)
		if init.OneInputPerCycle == want {
			t.Errorf("%q: merges is %t, want %t", version, !want, want)
		}
	}
}
