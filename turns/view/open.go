package view

import (
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// openThings has the entries that a later event can change, whether or not a list still holds them.
type openThings struct {
	// items, tasks and requests are by the ids that events use. texts has what an item has streamed.
	items, tasks, requests map[string]*Entry
	texts                  map[string]*strings.Builder
	// joined has the prompts that joined the open turn, and suppressed the calls in drain that have no result.
	joined, suppressed []*Entry
}

// findOpen does its work once, for a thread that is new or has been decoded.
func (t *Thread) findOpen() {
	if t.open != nil {
		return
	}
	t.open = &openThings{items: map[string]*Entry{}, tasks: map[string]*Entry{}, requests: map[string]*Entry{}, texts: map[string]*strings.Builder{}}
	t.Queued, t.Requests, t.Turns = orEmpty(t.Queued), orEmpty(t.Requests), orEmpty(t.Turns)
	t.Plan, t.Tasks = orEmpty(t.Plan), orEmpty(t.Tasks)
	inView, openTurn := map[int64]*Entry{}, t.OpenTurn()
	for entry := range t.All() {
		switch {
		case entry.Task != nil || entry.Request != nil:
			inView[entry.Seq] = entry
		case entry.Kind == KindPrompt && openTurn != nil && entry.In == openTurn.ID:
			t.open.joined = append(t.open.joined, entry)
		case entry.IsRunning() && entry.Source != "":
			t.open.suppressed = append(t.open.suppressed, entry)
		case entry.IsRunning():
			t.open.items[entry.Item.ID] = entry
		}
	}
	entryAt := func(seq int64, kind Kind) *Entry {
		if entry := inView[seq]; entry != nil {
			return entry
		}
		return &Entry{ID: EntryID(seq), Kind: kind, Seq: seq, In: beforeTheView, List: ListEntries}
	}
	for _, task := range t.Tasks {
		t.open.tasks[task.ID] = entryAt(task.Seq, KindTask)
		t.open.tasks[task.ID].Task = task
	}
	for _, request := range t.Requests {
		t.open.requests[request.Request] = entryAt(request.Seq, KindRequest)
		t.open.requests[request.Request].Request = request
	}
}

// beforeTheView stands for the id of a turn that the view does not hold.
const beforeTheView = "out_of_view"

// orEmpty makes a list an array in JSON, and never null.
func orEmpty[T turns.Step | *Prompt | *Request | *Task | *Turn](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func without[T *Request | *Task](list []T, gone T) []T {
	return slices.DeleteFunc(list, func(one T) bool { return one == gone })
}
