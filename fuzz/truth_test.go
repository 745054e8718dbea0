package fuzz

import (
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// truth is what a host should show of a simulated run. The simulator tells it
// what really happens, so it never has to read a line.
type truth struct {
	turns   []outcome
	dropped []string

	waiting []string // accepted, and in no turn
	open    *outcome
	failed  bool // the latest turn went badly, and none is open
	// afterFailure says that the open turn began while that was so.
	afterFailure bool
}

func (t *truth) accept(id string) { t.waiting = append(t.waiting, id) }

// settle reports whether the input was still waiting. A bridge error may have
// failed it already, though the CLI goes on to read it.
func (t *truth) settle(id string) bool {
	i := slices.Index(t.waiting, id)
	if i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
	}
	return i >= 0
}

func (t *truth) drop(id string) {
	if t.settle(id) {
		t.dropped = append(t.dropped, id)
	}
}

func (t *truth) takeUp(ids []string) {
	for _, id := range ids {
		if !t.settle(id) {
			continue
		}
		if t.open == nil {
			t.open, t.afterFailure, t.failed = &outcome{}, t.failed, false
		}
		t.open.Inputs = append(t.open.Inputs, id)
	}
}

// output is the main agent's. After a failure, a wake's is drain.
func (t *truth) output(texts ...string) {
	if t.open == nil && !t.failed {
		t.open, t.afterFailure = &outcome{}, false
	}
	if t.open != nil {
		t.open.Says = append(t.open.Says, texts...)
	}
}

// conclude is the end of a cycle, which a host may not learn of until later.
func (t *truth) conclude(status turns.Status, category turns.Category) {
	if t.open != nil {
		t.open.Status, t.open.Category, t.open.Local = status, category, false
	}
}

// noModelWasAsked follows the conclusion of a command that the CLI handled itself.
func (t *truth) noModelWasAsked() {
	if t.open != nil && len(t.open.Inputs) > 0 {
		t.open.Local = true
	}
}

// putBack ends the open turn, whose inputs wait again.
func (t *truth) putBack() {
	if t.open != nil {
		t.open.Status, t.open.Inputs, t.open.Requeued = turns.StatusInterrupted, nil, t.open.Inputs
		t.waiting = slices.Concat(t.open.Requeued, t.waiting)
	}
	t.endShown()
}

// endShown is when it can: at a result, or at the start of another cycle.
func (t *truth) endShown() {
	if t.open != nil {
		t.failed = t.open.Status != turns.StatusCompleted || t.open.Local && t.afterFailure
		t.turns, t.open = append(t.turns, *t.open), nil
	}
}

// cut fails the open turn, unless it has gone badly by itself.
func (t *truth) cut(category turns.Category) {
	if t.open != nil && (t.open.Status == "" || t.open.Status == turns.StatusCompleted) {
		t.conclude(turns.StatusFailed, category)
	}
	t.endShown()
}

func (t *truth) bridgeError() {
	if t.open == nil && !t.failed {
		t.takeUp(slices.Clone(t.waiting))
	}
	t.cut(turns.CategoryBridge)
}

func (t *truth) exit() {
	t.cut(turns.CategoryExited)
	t.dropped, t.waiting = append(t.dropped, t.waiting...), nil
}
