package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// recordings returns every shipped transcript, by its path.
func recordings(tb testing.TB) map[string][]byte {
	tb.Helper()
	paths, _ := filepath.Glob("../fixtures/testdata/*/*.jsonl")
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		files[path] = data
	}
	if len(files) < 50 {
		tb.Fatalf("only %d recordings were found", len(files))
	}
	return files
}

// eachRecord plays all the recordings, and shows each step to see.
func eachRecord(tb testing.TB, see func(r record.Record, events []turns.Event, tr *translator.Translator)) {
	tb.Helper()
	files := recordings(tb)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		tr := translator.New(translator.Options{})
		player := record.NewPlayer(tr)
		for r, err := range transcript.Reader(bytes.NewReader(files[path])).Records() {
			if err != nil {
				tb.Fatal(err)
			}
			see(r, player.Apply(r), tr)
		}
	}
}

// seeder adds one seed of each shape, since the recordings repeat themselves.
func seeder(f *testing.F) func(data []byte) {
	seen := map[string]bool{}
	return func(data []byte) {
		if shape := string(bytes.Join(keys.FindAll(data, -1), nil)); len(data) < 3000 && !seen[shape] {
			seen[shape] = true
			f.Add(data)
		}
	}
}

var keys = regexp.MustCompile(`"\w+":|type":"[\w.]+"|"name":"\w+"`)

func roundTrip(t *testing.T, e turns.Event) {
	t.Helper()
	first, err := e.MarshalJSON()
	if err != nil {
		t.Fatalf("%#v: %v", e.Body, err)
	}
	var back turns.Event
	if err := back.UnmarshalJSON(first); err != nil {
		t.Fatalf("%s: %v", first, err)
	}
	if second, _ := back.MarshalJSON(); !bytes.Equal(first, second) {
		t.Fatalf("a round trip changed\n%s\nto\n%s", first, second)
	}
}

// contexts are the states in which FuzzLine tries its line.
var contexts = [][]call{
	{accept("a"), initLine(), calls("call", "Agent"), taskStarted("task", "call"), messageStart("m"), delta("Text")},
	{accept("a"), initLine(), result("success", true), accept("b")},
}

func FuzzLine(f *testing.F) {
	add := seeder(f)
	eachRecord(f, func(r record.Record, _ []turns.Event, _ *translator.Translator) { add(r.Line) })
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, context := range contexts {
			run := func(text string) []turns.Event {
				m := play(t, context)
				sent := call{method: func(tr *translator.Translator) []turns.Event { return tr.Sent([]byte(text)) }}
				m.run(t, call{line: text}, call{line: text}, sent)
				if _, err := translator.Restore(m.tr.Snapshot(), translator.Options{}); err != nil {
					t.Fatal(err)
				}
				m.run(t, exit)
				for _, e := range m.events {
					if roundTrip(t, e); e.Type() == turns.TypeDiagnostic {
						e.Body.(*turns.Diagnostic).Excerpt = ""
					}
				}
				return m.events
			}
			events := run(string(data))
			// A space takes a line off the decoder's fixed layouts, and must change nothing.
			if rest, ok := bytes.CutPrefix(data, []byte("{")); ok {
				same(t, "events", run("{ "+string(rest)), events)
			}
		}
	})
}

// FuzzCalls reads each line as a call: a row of a recording's wire line, or else
// one call of the alphabet for each of its bytes.
func FuzzCalls(f *testing.F) {
	var script []byte
	eachRecord(f, func(r record.Record, _ []turns.Event, _ *translator.Translator) {
		switch {
		case r.Dir == record.In:
			script = fmt.Appendf(script, ">%s\n", r.Line)
		case r.Dir == record.Out && len(r.Line) < 800 && !bytes.Contains(r.Line, []byte("_block_")):
			script = fmt.Appendf(script, "%s\n", r.Line)
		case r.Dir == record.Out && bytes.Contains(r.Line, []byte(`"init"`)):
			script = fmt.Appendf(script, "%s\n", initLine().line)
		case r.Dir == record.Exit:
			f.Add(script)
			script = nil
		}
	})
	for i := range alphabet {
		f.Add([]byte{0, 6, byte(i), 18, byte(i), 0, byte(i)})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m := newMonitor()
		for text := range bytes.SplitSeq(data, []byte("\n")) {
			if sent, ok := bytes.CutPrefix(text, []byte(">")); ok {
				m.run(t, call{method: func(tr *translator.Translator) []turns.Event { return tr.Sent(sent) }})
			} else if bytes.HasPrefix(text, []byte("{")) {
				m.run(t, call{line: string(text)})
			} else {
				for _, b := range text {
					m.run(t, alphabet[int(b)%len(alphabet)])
				}
			}
		}
		m.run(t, exit)
	})
}

func FuzzEventJSON(f *testing.F) {
	add := seeder(f)
	eachRecord(f, func(_ record.Record, events []turns.Event, _ *translator.Translator) {
		for _, e := range events {
			data, _ := e.MarshalJSON()
			add(data)
		}
	})
	add([]byte(`{"seq":1,"type":"from.the.future","Turn":[1,{"a":null}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var e turns.Event
		if e.UnmarshalJSON(data) != nil {
			return
		}
		// Package time reads a few times that it will not write, such as an offset of 24 hours.
		if _, err := e.MarshalJSON(); err == nil || !strings.Contains(err.Error(), "Time.MarshalJSON") {
			roundTrip(t, e)
		}
	})
}

func FuzzTranscript(f *testing.F) {
	for _, data := range recordings(f) {
		var short, bare []byte
		for text := range bytes.Lines(data) {
			if len(text) < 1200 && len(short) < 6000 {
				short = append(short, text...)
				if _, inner, ok := bytes.Cut(text, []byte(`"dir":"out","line":`)); ok {
					bare = fmt.Appendf(bare, "2026-12-25T09:00:00Z %s\r\n", bytes.TrimSuffix(inner, []byte("}\n")))
				}
			}
		}
		f.Add(short)
		f.Add(bare)
	}
	f.Add([]byte(`{"type":"user","uuid":"a","parentUuid":null,"message":{"content":"A"}}
{"type":"assistant","uuid":"b","parentUuid":"a","message":{"id":"m","content":[{"type":"tool_use","id":"c","name":"Task","input":{"prompt":"P"}}]}}
{"type":"queue-operation","operation":"enqueue","content":"B"}
{"type":"user","uuid":"s","isSidechain":true,"message":{"content":"P"}}
{"type":"progress","parentToolUseID":"c","data":{"type":"agent_progress","message":{"type":"assistant","message":{"content":"S"}}}}
{"type":"user","uuid":"d","parentUuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]},"toolUseResult":{"isAsync":true,"agentId":"k"}}
{"type":"queue-operation","operation":"remove"}
{"type":"user","uuid":"e","parentUuid":null,"message":{"content":"<command-name>/compact</command-name>"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, err := range transcript.Reader(bytes.NewReader(data)).Records() {
			if err != nil {
				return // refused, or a file of events, which may say anything
			}
		}
		var (
			checker turns.Checker
			exited  bool
		)
		for e, err := range transcript.Reader(bytes.NewReader(data)).Events() {
			if err == nil {
				err = checker.Check(e)
			}
			if err != nil {
				t.Fatal(err)
			}
			if roundTrip(t, e); e.Type() != turns.TypeDiagnostic {
				exited = e.Type() == turns.TypeProcessExited
			}
		}
		if !exited {
			t.Fatal("the replay does not end with an exit")
		}
	})
}

// FuzzRestore also puts a right checksum on each input, or none would get past it.
func FuzzRestore(f *testing.F) {
	add := seeder(f)
	eachRecord(f, func(_ record.Record, _ []turns.Event, tr *translator.Translator) {
		_, body, _ := bytes.Cut(tr.Snapshot(), []byte("\n"))
		add(body)
	})
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, data := range [][]byte{body, fmt.Appendf(nil, "claudeturns-snapshot 1 %08x\n%s", crc32.ChecksumIEEE(body), body)} {
			tr, err := translator.Restore(data, translator.Options{})
			if errors.Is(err, translator.ErrDamagedSnapshot) || errors.Is(err, translator.ErrNewerSnapshot) {
				continue
			}
			if err != nil {
				t.Fatalf("an error of no known kind: %v", err)
			}
			again, err := translator.Restore(tr.Snapshot(), translator.Options{})
			if err != nil || !bytes.Equal(again.Snapshot(), tr.Snapshot()) {
				t.Fatalf("a round trip changed the snapshot: %v", err)
			}
			for _, c := range append(slices.Clone(alphabet[int(crc32.ChecksumIEEE(body)%uint32(len(alphabet))):]), exit) {
				c.apply(again)
			}
			tr.Exited(nil)
			for _, s := range []translator.State{tr.State(), again.State()} {
				if s.Turn != "" || s.Busy || len(s.Pending)+len(s.Tasks)+len(s.Requests) > 0 {
					t.Fatalf("after an exit the state is %+v", s)
				}
			}
		}
	})
}

func TestRestoringChangesNoEventOfAnyRecording(t *testing.T) {
	for path, data := range recordings(t) {
		steady, restored := translator.New(translator.Options{}), translator.New(translator.Options{})
		for r, err := range transcript.Reader(bytes.NewReader(data)).Records() {
			if err == nil {
				restored, err = translator.Restore(restored.Snapshot(), translator.Options{})
			}
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			same(t, path, record.NewPlayer(steady).Apply(r), record.NewPlayer(restored).Apply(r))
		}
	}
}
