package thread

import (
	"time"

	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/turns"
)

// This file asks a durable thread's CLI what it has spent, while it works. The translator counts each reply, so
// the cost can be read during a long turn, a budget can stop that, and a kill hides little of it.

const (
	// costDelay is the time from a model's output to the question, unless there is a budget.
	costDelay = 500 * time.Millisecond
	// costShare keeps a CLI that is slow to answer from spending more than a tenth of its time on that.
	costShare = 10
)

type costWatch struct {
	// call is the latest, and took is how long the latest reply took, but for the first, which waits for the CLI to start.
	call    *Call
	askedAt time.Time
	took    time.Duration
	// isAnswered says that the latest has had a reply with totals. A CLI that does not know the call gives none.
	isAnswered bool
	// dueAt is zero while nothing can have been spent since.
	dueAt time.Time
}

func (w *costWatch) noteReply(c *Call, now time.Time) {
	if c != w.call {
		return
	}
	if w.isAnswered = c.Reply.Totals() != nil; !w.askedAt.IsZero() {
		w.took = now.Sub(w.askedAt)
	}
}

func (t *Thread) askForCost() {
	w := &t.cli.cost
	if w.call != nil {
		w.askedAt = t.now
	}
	w.call, w.isAnswered, w.dueAt = &Call{request: control.Usage()}, false, time.Time{}
	t.sendOwn(w.call)
}

func (t *Thread) noteSpending(e turns.Event) {
	w := &t.cli.cost
	switch {
	case e.Type() == turns.TypeTurnCompleted && !t.cli.ranAgent && !t.cli.hasCleared: // its result has all
		w.dueAt = time.Time{}
	case !followsCallOfModel(e):
	case t.budget() > 0:
		w.dueAt = t.now
	case w.dueAt.IsZero():
		w.dueAt = t.now.Add(max(costDelay, costShare*w.took))
	}
}

func followsCallOfModel(e turns.Event) bool {
	switch b := e.Body.(type) {
	case *turns.ItemStarted: // the tool may run for long
		return b.Item.Tool != nil
	case *turns.ItemCompleted, *turns.TaskUpdated, *turns.TaskCompleted, *turns.DrainSuppressed:
		return true
	}
	return false
}

func (t *Thread) askForCostIfDue() {
	if at := t.costDeadline(); !t.closing && !at.IsZero() && !t.now.Before(at) {
		t.askForCost()
	}
}

func (t *Thread) costDeadline() time.Time {
	if t.cli == nil || t.cli.ending || !t.cli.cost.isAnswered {
		return time.Time{}
	}
	return t.cli.cost.dueAt
}
