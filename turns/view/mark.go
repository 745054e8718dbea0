package view

import (
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// Mark is a place in a thread at which a view can begin, with few of the events before it. Store one now and
// then, and the latest turns of a long thread can be shown without reading the rest.
type Mark struct {
	Head
	// Needs has the numbers of the events that opened what is still open, in order.
	Needs []int64 `json:"needs,omitempty"`
	// Calls has the [Request.Call] of each open request, by its id, since that call may have ended.
	Calls map[string]string `json:"calls,omitempty"`
}

// Mark returns the place that the view has reached. Later events do not change it.
func (t *Thread) Mark() Mark {
	t.findOpen()
	var needs []int64
	prompts := t.Queued
	if turn := t.OpenTurn(); turn != nil {
		needs, prompts = append(needs, turn.Seq), slices.Concat(prompts, turn.Prompts)
	}
	for _, prompt := range prompts {
		needs = append(needs, prompt.Seq)
	}
	for _, entry := range t.open.joined {
		needs = append(needs, entry.Seq, entry.Prompt.Seq)
	}
	for _, entry := range t.open.suppressed {
		needs = append(needs, entry.Seq)
	}
	for _, entry := range t.open.items {
		needs = append(needs, entry.Seq)
	}
	calls := map[string]string{}
	for _, request := range t.Requests {
		needs, calls[request.Request] = append(needs, request.Seq), request.Call
	}
	slices.Sort(needs)
	return Mark{Head: t.copyOfHead(), Calls: calls, Needs: slices.DeleteFunc(needs, func(seq int64) bool { return seq == 0 })}
}

// From returns a view that goes on from a mark, given the events that [Mark.Needs] lists. Each turn that starts later is
// as it is in a view of the whole thread. A turn that is open at the mark has only what was open in it.
func From(mark Mark, needed []turns.Event) *Thread {
	t := &Thread{Head: mark.copyOfHead()}
	t.findOpen()
	for _, e := range needed {
		t.Apply(e)
	}
	for _, request := range t.Requests {
		request.Call = mark.Calls[request.Request]
	}
	head := mark.Head
	head.Tasks, head.Plan = t.Tasks, t.Plan // no such event changes them
	t.Head = head
	return t
}

// copyOfHead also copies the tasks, which are all of a head that is changed in place.
func (h Head) copyOfHead() Head {
	h.Tasks = slices.Clone(h.Tasks)
	for i, task := range h.Tasks {
		own := *task
		h.Tasks[i] = &own
	}
	return h
}
