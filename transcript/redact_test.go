package transcript_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
)

// shipped visits each recording and session file. $TRANSCRIPTS can name a folder with more.
func shipped(t *testing.T, visit func(t *testing.T, source transcript.Source, text string)) {
	t.Helper()
	paths, _ := filepath.Glob("../fixtures/testdata/*/*.jsonl")
	if more := os.Getenv("TRANSCRIPTS"); more != "" {
		paths, _ = transcript.List(more)
	}
	if len(paths) < 30 {
		t.Fatalf("only %d transcripts were found", len(paths))
	}
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		if _, err := replay(transcript.File(path)); err == nil && utf8.Valid(data) {
			t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) { visit(t, transcript.File(path), string(data)) })
		}
	}
}

func redacted(t *testing.T, source transcript.Source) string {
	t.Helper()
	var out strings.Builder
	if err := source.Redact(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func fromText(text string) transcript.Source { return transcript.Reader(strings.NewReader(text)) }

func errorShape(e *turns.Error) string {
	if e == nil {
		return ""
	}
	return fmt.Sprint(e.Category, e.HTTPStatus, e.ResetsAt, e.ResetClock, e.RetryAfterMS)
}

func itemShape(item *turns.Item) string {
	if item == nil {
		return ""
	}
	shape := fmt.Sprintln(item.ID, item.Kind, item.Parent, item.Status, errorShape(item.Error))
	if item.Tool != nil && item.Tool.ExitCode != nil {
		shape += fmt.Sprint(*item.Tool.ExitCode)
	}
	return shape
}

// shapes is all that a redacted transcript must keep.
func shapes(events []turns.Event) (all []string) {
	for _, e := range events {
		var facts string
		switch b := e.Body.(type) {
		case *turns.Diagnostic, *turns.SessionUpdated:
			continue
		case *turns.InputAccepted:
			facts = fmt.Sprint(b.Command() != "", b.RetryOf != "", b.Attachments != nil)
		case *turns.TurnCompleted:
			facts = fmt.Sprintln(b.Status, len(b.Inputs), errorShape(b.Error), b.Local, b.Undelivered, b.Usage, b.Cost, len(b.RunningTasks))
		case *turns.ItemCompleted:
			facts = itemShape(&b.Item)
		case *turns.TaskCompleted:
			facts = fmt.Sprintln(b.Status, errorShape(b.Error), b.Usage)
		case *turns.PlanUpdated:
			facts = fmt.Sprint(len(b.Steps))
		case *turns.RequestResolved:
			facts = string(b.Outcome)
		case *turns.UsageUpdated:
			facts = fmt.Sprintln(spent([]turns.Event{e}), b.DrainCost, b.ContextUsed, b.ContextWindow)
		case *turns.ProviderError:
			facts = errorShape(&b.Error)
		case *turns.Notice:
			facts = fmt.Sprintln(b.Kind, errorShape(b.Error), b.Turns)
		case *turns.DrainSuppressed:
			facts = fmt.Sprintln(b.Source, b.Kind, errorShape(b.Error), b.Duplicate, itemShape(b.Item))
		}
		all = append(all, fmt.Sprintln(e.Type(), e.Turn, e.Task != "", e.At.UnixMilli(), facts))
	}
	return all
}

func asEvents(t *testing.T, events []turns.Event) string {
	t.Helper()
	var file bytes.Buffer
	for _, e := range events {
		line, err := e.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		file.Write(append(line, '\n'))
	}
	return file.String()
}

func sameShape(t *testing.T, source transcript.Source) {
	t.Helper()
	want, _ := replay(source)
	if diff := cmp.Diff(shapes(want), shapes(mustReplay(t, redacted(t, source)))); diff != "" {
		t.Errorf("as a recording (-want +got):\n%s", diff)
	}
	stillEvents := redacted(t, fromText(asEvents(t, want)))
	if diff := cmp.Diff(shapes(want), shapes(mustReplay(t, stillEvents))); diff != "" || !strings.HasPrefix(stillEvents, `{"seq":1,`) {
		t.Errorf("as events (-want +got):\n%s", diff)
	}
}

func TestARedactedTranscriptReplaysTheSame(t *testing.T) {
	shipped(t, func(t *testing.T, source transcript.Source, _ string) { sameShape(t, source) })
}

func TestEachWordingKeepsItsMeaning(t *testing.T) {
	places := []string{
		`{"type":"result","is_error":true,"result":@}`,
		`{"type":"result","is_error":true,"api_error_status":429,"result":@}`,
		`{"type":"result","subtype":"error_during_execution","errors":["[ede_diagnostic] x",@]}`,
		`{"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":@}]}}` + "\n" + with(badResult, `"api_error_status":400`),
		`{"type":"assistant","error":"unknown","message":{"model":"<synthetic>","content":@}}`,
		`{"type":"system","subtype":"task_notification","task_id":"k","status":"completed","summary":@}`,
		compacting + "\n" + `{"type":"system","subtype":"status","compact_result":"failed","compact_error":@}` + "\n" + okResult,
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Agent","input":{"prompt":"p"}},` +
			`{"type":"tool_use","id":"d","name":"Bash","input":{"command":"p"}}]}}` + "\n" + `{"type":"user","message":{"content":[` +
			`{"type":"tool_result","tool_use_id":"c","content":@},{"type":"tool_result","tool_use_id":"d","is_error":true,"content":@}]}}`,
	}
	for _, wording := range []string{
		"You've hit your SECRET limit · resets 3pm (Europe/Oslo)", "Weekly limit reached, SECRET · resets Feb 29, 9:05am (Asia/Tokyo)",
		"Claude AI usage limit reached|1800000000 SECRET", "You're out of extra usage SECRET", "API Error: 429 SECRET daily quota",
		"API Error: SECRET (not your usage limit)", "API Error: 529 SECRET", "API Error: SECRET overloaded", "API Error: 402 SECRET",
		"Credit balance is too low, SECRET", "Invalid API key SECRET", "Prompt is too long: SECRET", "Unable to connect to SECRET",
		"API Error: SECRET (error type server_error)", "No conversation found with SECRET", "Error: No messages to compact SECRET",
		"Agent terminated early due to an API error: API Error: 500 SECRET", "Exit code 7\nSECRET", "Exit code 3221225477", "[Request interrupted by user SECRET]", "SECRET",
	} {
		for i, place := range places {
			t.Run(fmt.Sprint(i, wording), func(t *testing.T) {
				source := folder(initLine+"\n"+strings.ReplaceAll(place, "@", fmt.Sprintf("%q", wording)), nil)
				if sameShape(t, source); strings.Contains(redacted(t, source), "SECRET") {
					t.Error(redacted(t, source))
				}
			})
		}
	}
}

const marker = "zqxjk"

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// planted puts the marker into some of a line's keys and values: at the start, at the end, or
// after a word. It also adds fields of its own.
func planted(random *rand.Rand, line string, share float64) string {
	line = jsonString.ReplaceAllStringFunc(line, func(s string) string {
		if random.Float64() > share {
			return s
		}
		places := []int{1, len(s) - 1}
		for i, c := range s {
			if strings.ContainsRune(" (/_-#|", c) {
				places = append(places, i+1)
			}
		}
		at := places[random.IntN(len(places))]
		return s[:at] + marker + s[at:]
	})
	return strings.ReplaceAll(line, `,"type":`, `,"`+marker+`":{"text":"`+marker+`"},"type":`)
}

// inEveryValue spares the strings that must be the protocol's for a line to be read at all.
func inEveryValue(line string) string {
	return regexp.MustCompile(`("\w+": ?)?`+jsonString.String()+`:?`).ReplaceAllStringFunc(line, func(s string) string {
		if key := gjson.Parse(s).Str; strings.HasSuffix(s, ":") || key == "type" || key == "subtype" || key == "dir" || key == "at" {
			return s
		}
		return s[:len(s)-1] + " " + marker + `"`
	})
}

func TestNoMarkerIsLeft(t *testing.T) {
	shipped(t, func(t *testing.T, source transcript.Source, text string) {
		random := rand.New(rand.NewPCG(1, uint64(len(text))))
		events, _ := replay(source)
		for _, file := range []string{text, asEvents(t, events)} {
			for _, marked := range []string{inEveryValue(file), planted(random, file, 0.02), planted(random, file, 0.2)} {
				var out strings.Builder
				err := fromText(marked).Redact(&out) // markers can leave no transcript, or two threads
				if at := strings.Index(out.String(), marker); at >= 0 {
					t.Fatalf("%s (%v)", out.String()[max(0, at-100):at+len(marker)], err)
				}
			}
		}
		if marked := inEveryValue(text); !strings.Contains(marked, marker) || redacted(t, fromText(marked)) == "" {
			t.Error("nothing was tried")
		}
	})
}

func TestNoNumberIsLeftButACount(t *testing.T) {
	got := redacted(t, fromText(`{"dir":"in","line":{"type":"control_response","response":{"response":{"content":{"to":4111,"index":4111}}}}}
		{"dir":"out","line":{"type":"user","uuid":"i4111","message":{"content":[`+
		`{"type":"tool_result","tool_use_id":4111,"content":[{"type":"x","from":4111}]},{"type":"tool_result","is_error":true,"content":"Exit code 4111"}]}}}`))
	if strings.Contains(got, "4111") || strings.Count(got, "tool_result") != 2 {
		t.Error(got)
	}
}

func TestOddLinesReplayTheSame(t *testing.T) {
	for _, lines := range []string{
		`{"type":"stream_event","event":{"type":"message_start","message":{"id":"m"}}}
		{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"\n\n"}}}
		{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"\n\n"}]}}` + "\n" + okResult,
		`{"type":"result","subtype":"error_credits_gone"}`,
		`{"type":"result","terminal_reason":"aborted"}`,
	} {
		sameShape(t, folder(initLine+"\n"+lines, nil))
	}
}

func TestADeferredInputReplaysTheSame(t *testing.T) {
	const rows = `{"dir":"defer","line":{"type":"user","uuid":"a","message":{"content":"One."},"priority":"later"}}
		{"dir":"defer","line":{"type":"user","uuid":"b","message":{"content":"Two."}}}
		{"dir":"drop","line":"b"}
		{"dir":"out","line":{"type":"system","subtype":"init"}}
		{"dir":"exit","line":0}`
	sameShape(t, folder(rows, nil))
	got := asEvents(t, mustReplay(t, redacted(t, fromText(rows))))
	for _, want := range []string{`"priority":"later"`, `"input":"id2","reason":"the host took it back"`, `"requeued":["id1"]`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}

func TestWhatIsKept(t *testing.T) {
	got := redacted(t, fromText(`{"type":"assistant","host":"h","message":{"id":"msg_7","model":"claude-opus-4-1","content":[`+
		`{"type":"tool_use","id":"c","name":"Read","input":{"file_path":"/home/a","offset":4111,"own":1}},`+
		`{"type":"tool_use","id":"d","name":"mcp__bank__pay","input":{"index":4111}}]}}`+"\n"+
		`{"type":"result","is_error":true,"result":"You've hit your limit · resets 3pm (My/Secret)"}`))
	want := `{"t_ms":0,"dir":"in","line":{"type":"user","message":{"role":"user","content":""},"parent_tool_use_id":null}}
{"t_ms":0,"dir":"out","line":{"type":"assistant","message":{"id":"id1","model":"claude-opus-4-1","content":[` +
		`{"type":"tool_use","id":"id2","name":"Read","input":{"file_path":"text 1","offset":0}},` +
		`{"type":"tool_use","id":"id3","name":"mcp__name1__name2","input":{}}]}}}
{"t_ms":0,"dir":"out","line":{"type":"result","is_error":true,"result":"You've hit your limit · resets 3:00pm (Unknown/Zone)"}}
{"t_ms":0,"dir":"exit","line":0}
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
