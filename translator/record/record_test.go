package record_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// A live adapter writes each record and applies it, so its replay cannot differ.
func Example() {
	file, player := record.NewWriter(os.Stdout), record.NewPlayer(translator.New(translator.Options{}))
	r := record.Record{Dir: record.In, Line: []byte(`{"type":"user","uuid":"u1"}`)}
	if err := file.Write(r); err != nil {
		panic(err)
	}
	fmt.Println(player.Apply(r)[0].Type())
	// Output:
	// {"t_ms":0,"dir":"in","line":{"type":"user","uuid":"u1"}}
	// input.accepted
}

// Later releases must open the sample whole, so it never changes.
func TestFormat1OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/recording-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var (
		decoder record.Decoder
		again   bytes.Buffer
		got     []string
	)
	writer, player := record.NewWriter(&again), record.NewPlayer(translator.New(translator.Options{}))
	for row := range bytes.Lines(data) {
		r, err := decoder.Decode(row)
		if err = errors.Join(err, writer.Write(r)); err != nil {
			t.Fatal(err)
		}
		for _, e := range player.Apply(r) {
			text := e.At.Format("05.000 ") + string(e.Type())
			switch b := e.Body.(type) {
			case *turns.InputAccepted:
				text += " " + b.Text + " retries " + b.RetryOf
			case *turns.ProcessExited:
				text += " " + b.Reason
			}
			got = append(got, text)
		}
	}
	want := []string{
		"00.005 input.accepted <b> retries z", "00.006 diagnostic", "00.007 turn.started", "00.009 turn.completed",
		"00.009 process.exited the process exited: signal 9: out of memory", "02.001 drain.suppressed", "02.002 process.exited the process exited",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(string(data), again.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAnyLineComesBackVerbatim(t *testing.T) {
	for _, line := range []string{"", " {}", "{\n}", "null", "[{}]", `{"a":t}`, "{\"a\":\"\xff\"}", `{"a":` + strings.Repeat("[", 20_000) + "}"} {
		var row bytes.Buffer
		if err := record.NewWriter(&row).Write(record.Record{Dir: record.Out, Line: []byte(line)}); err != nil {
			t.Fatal(err)
		}
		if r, err := new(record.Decoder).Decode(row.Bytes()); err != nil || string(r.Line) != line || bytes.Count(row.Bytes(), []byte("\n")) != 1 {
			t.Errorf("%.20q came back as %.20q (%v)", line, r.Line, err)
		}
	}
}

func TestRowsFromTheFuture(t *testing.T) {
	var decoder record.Decoder
	if _, err := decoder.Decode([]byte(`{"dir":"start","line":{"format":2}}`)); !errors.Is(err, record.ErrNewerFormat) {
		t.Errorf("got %v, want a newer format", err)
	}
	r, err := decoder.Decode([]byte(`{"dir":"sideways","line":{"type":"result"}}`))
	if events := record.NewPlayer(translator.New(translator.Options{})).Apply(r); err != nil || len(events) > 0 {
		t.Errorf("an unknown dir gave %v and %v", events, err)
	}
}

func TestWholeNumbersWithAPoint(t *testing.T) {
	var decoder record.Decoder
	_, err1 := decoder.Decode([]byte(`{"t_ms":0.0,"dir":"start","line":{"format":1.0}}`))
	if r, err2 := decoder.Decode([]byte(`{"dir":"exit","line":-9.0}`)); errors.Join(err1, err2) != nil || r.Status != -9 {
		t.Errorf("got status %d, %v and %v", r.Status, err1, err2)
	}
}

func TestOnlyTheTailOfStderrIsQuoted(t *testing.T) {
	player := record.NewPlayer(translator.New(translator.Options{}))
	for n := range 1000 {
		player.Apply(record.Record{Dir: record.Stderr, Text: fmt.Sprint("warning ", n)})
	}
	exit, _ := player.Apply(record.Record{Dir: record.Exit, Status: 1})[0].Body.(*turns.ProcessExited)
	if len(exit.Reason) > 2100 || !strings.HasSuffix(exit.Reason, "warning 998\nwarning 999") {
		t.Errorf("got %q", exit.Reason)
	}
}

func TestAStartEndsAProcessThatHasNoExit(t *testing.T) {
	out := func(line string) record.Record { return record.Record{Dir: record.Out, Line: []byte(line)} }
	start, exit := record.Record{Dir: record.Start}, record.Record{Dir: record.Exit}
	prompt := record.Record{Dir: record.In, Line: []byte(`{"type":"user","uuid":"a"}`)}
	init := out(`{"type":"system","subtype":"init"}`)
	for name, c := range map[string]struct {
		before    []record.Record
		newPlayer bool
		want      string
	}{
		"the first":              {nil, false, "[]"},
		"after an exit":          {[]record.Record{start, prompt, init, exit}, false, "[]"},
		"after its own prompt":   {[]record.Record{out("A banner."), prompt}, false, "[]"},
		"in a turn":              {[]record.Record{start, prompt, init}, false, "[turn.completed process.exited]"},
		"before any output":      {[]record.Record{start, prompt}, false, "[input.dropped process.exited]"},
		"of a restored thread":   {[]record.Record{start, prompt, init}, true, "[turn.completed process.exited]"},
		"that had no start line": {[]record.Record{out(`{"type":"result"}`)}, false, "[process.exited]"},
	} {
		tr := translator.New(translator.Options{})
		player := record.NewPlayer(tr)
		for _, r := range c.before {
			player.Apply(r)
		}
		if c.newPlayer {
			player = record.NewPlayer(tr)
		}
		var types []turns.Type
		for _, e := range player.Apply(start) {
			types = append(types, e.Type())
		}
		if got := fmt.Sprint(types); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAHandledHookGivesNoEventButAmendsItsCall(t *testing.T) {
	player := record.NewPlayer(translator.New(translator.Options{}))
	player.Apply(record.Record{Dir: record.Out, Line: []byte(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}`)})
	for _, r := range []record.Record{
		{Dir: record.Out, Handled: true, Line: []byte(`{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","tool_use_id":"c",` +
			`"input":{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"c","tool_input":{"command":"ls"}}}}`)},
		{Dir: record.In, Handled: true, Line: []byte(`{"type":"control_response","response":{"subtype":"success","request_id":"h",` +
			`"response":{"hookSpecificOutput":{"updatedInput":{"command":"pwd"}}}}}`)},
	} {
		if events := player.Apply(r); events != nil {
			t.Errorf("%s gives %v", r.Line, events)
		}
	}
	events := player.Apply(record.Record{Dir: record.Out, Line: []byte(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}`)})
	if call := events[0].Body.(*turns.ItemCompleted).Item.Tool; call.Command != "pwd" {
		t.Errorf("the call ran %q", call.Command)
	}
}
