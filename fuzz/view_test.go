package fuzz

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

func TestEveryWayToAViewGivesTheSameForAnyCalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := play(t, senseless.Draw(t, "calls")).events
		if len(events) > 0 {
			checkViews(t, events, 1+evenly(t, "cut", len(events)))
		}
	})
}

func TestEveryWayToAViewGivesTheSameForTheRecordings(t *testing.T) {
	files, _ := filepath.Glob("../fixtures/testdata/*/*.jsonl")
	if len(files) < 50 {
		t.Fatalf("%d recordings were found", len(files))
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var events []turns.Event
			for e, err := range transcript.File(file).Events() {
				if err != nil {
					t.Skip(err) // it has several threads
				}
				events = append(events, e)
			}
			for part := 1; part <= 4; part++ {
				checkViews(t, events, max(len(events)*part/5, 1))
			}
		})
	}
}

// checkViews compares the view of all events with those that are built in other ways, some of them from a cut on.
func checkViews(t failer, events []turns.Event, cut int) {
	t.Helper()
	live, client := new(view.Thread), newViewClient()
	for _, e := range events {
		client.take(t, live.Apply(e))
		if e.Type() == turns.TypeProcessExited {
			checkNothingRuns(t, live)
		}
	}
	sameJSON(t, "a client that takes each change", live, client.thread)
	sameJSON(t, "the stored events", live, viewOfStored(t, live, events))

	first := applyAll(new(view.Thread), events[:cut])
	sameJSON(t, "a view that was decoded", live, applyAll(throughJSON[view.Thread](t, first), events[cut:]))

	small := applyAll(&view.Thread{OpenOnly: true}, events[:cut])
	mark := throughJSON[view.Mark](t, small.Mark())
	var needed []turns.Event
	for _, seq := range mark.Needs {
		needed = append(needed, events[seq-1])
	}
	resumed := applyAll(view.From(*mark, needed), events[cut:])
	sameJSON(t, "a view from a mark", turnsAfter(live, mark.Seq), turnsAfter(resumed, mark.Seq))
	sameJSON(t, "the marks of a view that has only what is open", live.Mark(), applyAll(small, events[cut:]).Mark())
}

// viewOfStored leaves out each delta but those of the texts that are still open.
func viewOfStored(t failer, live *view.Thread, events []turns.Event) *view.Thread {
	isOpen := map[string]bool{}
	for entry := range live.All() {
		if entry.Item != nil && entry.IsRunning() {
			isOpen[entry.Item.ID] = true
		}
	}
	stored := new(view.Thread)
	for _, e := range events {
		if delta, ok := e.Body.(*turns.ItemDelta); !ok || isOpen[delta.ItemID] {
			stored.Apply(*throughJSON[turns.Event](t, e))
		}
	}
	return stored
}

func checkNothingRuns(t failer, thread *view.Thread) {
	for entry := range thread.All() {
		if entry.IsRunning() || entry.Request != nil && entry.Request.Outcome == "" {
			t.Fatalf("after an exit, %+v is open", entry)
		}
	}
	if len(thread.Tasks)+len(thread.Requests) > 0 || thread.OpenTurn() != nil {
		t.Fatalf("after an exit, the view has %+v", thread)
	}
}

func applyAll(thread *view.Thread, events []turns.Event) *view.Thread {
	for _, e := range events {
		thread.Apply(e)
	}
	return thread
}

func turnsAfter(thread *view.Thread, seq int64) *view.Thread {
	later := slices.DeleteFunc(slices.Clone(thread.Turns), func(turn *view.Turn) bool { return turn.Seq <= seq })
	return &view.Thread{Head: thread.Head, Queued: thread.Queued, Requests: thread.Requests, Turns: later}
}

func throughJSON[T any](t failer, from any) *T {
	data, err := json.Marshal(from)
	decoded := new(T)
	if err == nil {
		err = json.Unmarshal(data, decoded)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return decoded
}

func sameJSON(t failer, what string, want, got any) {
	t.Helper()
	if a, b := *throughJSON[any](t, want), *throughJSON[any](t, got); !reflect.DeepEqual(a, b) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(a, b))
	}
}

type object = map[string]any

// viewClient knows only JSON, and takes changes as docs/view.md says.
type viewClient struct {
	thread object
	byID   map[any]object
}

func newViewClient() *viewClient {
	c := &viewClient{thread: object{"turns": []any{}, "queued": []any{}, "requests": []any{}, "tasks": []any{}, "plan": []any{}}}
	c.thread["totals"], c.byID = view.Totals{}, map[any]object{nil: c.thread}
	return c
}

func (c *viewClient) take(t failer, change view.Change) {
	var decoded struct {
		Seq            int64
		Set            object
		Turns, Entries []object
		Delta          *view.Delta
	}
	data, err := json.Marshal(change)
	if err != nil || json.Unmarshal(data, &decoded) != nil {
		t.Fatalf("%v: %s", err, data)
	}
	maps.Copy(c.thread, decoded.Set)
	c.thread["seq"] = decoded.Seq
	for _, turn := range decoded.Turns {
		if c.byID[turn["id"]] == nil {
			turn["entries"] = []any{}
		}
		c.put(turn, c.thread, "turns")
	}
	for _, entry := range decoded.Entries {
		c.put(entry, c.byID[entry["in"]], entry["list"].(string))
	}
	if d := decoded.Delta; d != nil {
		item := c.byID[d.Entry]["item"].(object)
		text, _ := item["text"].(string)
		item["text"] = text + d.Text
	}
}

func (c *viewClient) put(part, holder object, list string) {
	if known := c.byID[part["id"]]; known != nil {
		maps.Copy(known, part)
		return
	}
	held, _ := holder[list].([]any)
	holder[list], c.byID[part["id"]] = append(held, part), part
}
