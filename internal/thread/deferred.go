package thread

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file has the inputs that are accepted, and that no CLI has. They are written in this order:
//
//  1. the retry of work that was cut;
//  2. once its turn has begun, those that an earlier CLI left, and all that have lined up behind them;
//  3. those for "later", one at a time, when the work before each is done, retries included. In the CLI's
//     own queue they would follow a failure at once, be refused too, and take that retry's place.

// mustDefer is for an input that is no retry.
func (t *Thread) mustDefer(in dialect.Input) bool {
	if in.Priority == dialect.PriorityLater && (len(t.inputs.deferred) > 0 || t.laterMustWait()) {
		return true
	}
	_, hasCutWork := t.cutWork()
	return t.isDurable() && (!t.mayWrite() || hasCutWork || t.inputs.firstInLine() != nil)
}

// mayWrite reports that an input could go to a CLI now, or fail for the budget.
func (t *Thread) mayWrite() bool {
	return !t.closing && !t.isSuspended() && !t.IsEnding() && t.nextStart().IsZero() && (t.cli == nil || !t.isOverBudget())
}

// laterMustWait is never true of a thread with no retries, which leaves them to the CLI.
func (t *Thread) laterMustWait() bool {
	if t.planner == nil {
		return false
	}
	state := t.tr.State()
	return state.Turn != "" || len(state.Pending) > 0 || t.planner.Owes(t.now)
}

func (t *Thread) cutWork() (plan retry.Plan, isOwed bool) {
	if t.planner == nil {
		return plan, false
	}
	plan, why := t.planner.Plan(retry.Query{Now: t.now})
	return plan, why == "" && plan.Cut
}

func (t *Thread) deferInput(in dialect.Input, line []byte) {
	t.inputs.lineUp(t.accept(in, ""))
	t.apply(record.Record{Dir: record.Defer, Line: line[:len(line)-1]})
	t.tellPlannerOfLine(in.ID, true)
}

func (t *Thread) tellPlannerOfLine(id string, isDeferred bool) {
	if t.planner != nil {
		t.planner.SetDeferred(isDeferred, id)
	}
}

// lineUp puts retries first, and the others in the order of their acceptance.
func (l *ledger) lineUp(a *attempt) {
	i := slices.IndexFunc(l.deferred, func(id string) bool {
		other := l.open[id]
		return other.retryOf == "" && (a.retryOf != "" || other.serial > a.serial)
	})
	if i < 0 {
		i = len(l.deferred)
	}
	l.deferred, a.isDeferred, a.hasWaited, a.reach = slices.Insert(l.deferred, i, a.ID), true, true, accepted
}

func (l *ledger) leaveLine(id string) {
	if a := l.open[id]; a != nil && a.isDeferred {
		l.deferred, a.isDeferred = slices.DeleteFunc(l.deferred, func(other string) bool { return other == id }), false
	}
}

// firstInLine passes over those for "later". It may be nil.
func (l *ledger) firstInLine() *attempt {
	for _, id := range l.deferred {
		if a := l.open[id]; a.Priority != dialect.PriorityLater {
			return a
		}
	}
	return nil
}

// dropDeferred reports false for an input that is not deferred.
func (t *Thread) dropDeferred(id string) bool {
	if !slices.Contains(t.tr.State().Deferred, id) {
		return false
	}
	t.apply(record.Record{Dir: record.Drop, Text: id})
	return true
}

// dropDeferredUnless is for a thread that will not send them, or was restored without them.
func (t *Thread) dropDeferredUnless(kept []string) {
	for _, id := range t.tr.State().Deferred {
		if !slices.Contains(kept, id) {
			t.dropDeferred(id)
		}
	}
}

func (t *Thread) dropDeferredRetries() {
	for _, id := range slices.Clone(t.inputs.deferred) {
		if t.inputs.open[id].retryOf != "" {
			t.dropDeferred(id)
		}
	}
}

// dropRetryThatIsCalledOff is for one that came back from a CLI after an interrupt. A retry is first in line.
func (t *Thread) dropRetryThatIsCalledOff() {
	if first := t.inputs.firstInLine(); first != nil && first.retryOf != "" && t.planner.IsCalledOff(first.ID) {
		t.dropDeferred(first.ID)
	}
}

// hasUrgent reports that a prompt for "now" waits or runs. It takes the place of the work before it.
func (l *ledger) hasUrgent() bool {
	for _, a := range l.open {
		if a.Priority == dialect.PriorityNow {
			return true
		}
	}
	return false
}

// makeWayForUrgentInput withdraws a retry that would run after that, and go on with what the person has just stopped.
func (t *Thread) makeWayForUrgentInput() {
	if !t.isDurable() || t.IsEnding() || !t.inputs.hasUrgent() {
		return
	}
	t.dropDeferredRetries()
	for _, id := range t.tr.State().Pending {
		if a := t.inputs.open[id]; a != nil && a.retryOf != "" && !a.isGivingWay {
			a.isGivingWay = t.sendOwn(&Call{request: dialect.WithdrawCall(id)})
		}
	}
}

func (t *Thread) sendDeferred() {
	t.dropRetryThatIsCalledOff()
	if plan, isOwed := t.cutWork(); isOwed && t.mayWrite() && !t.inputs.hasUrgent() && t.planner.Claim(plan) {
		t.Retry(plan)
	}
	for a := t.nextToWrite(); a != nil; a = t.nextToWrite() {
		line, err := dialect.EncodeInput(a.Input)
		if err == nil {
			err = t.startForInput()
		}
		if err != nil {
			t.step.Problem = fmt.Errorf("send an input that has waited: %w", err)
			t.dropDeferred(a.ID)
			continue
		}
		t.inputs.leaveLine(a.ID)
		if a.IsPrompt() {
			t.inputs.lastPrompt = a.ID
		}
		t.tellPlannerOfLine(a.ID, false)
		t.writeInput(a.Input, line, a.retryOf)
	}
}

func (t *Thread) nextToWrite() *attempt {
	if len(t.inputs.deferred) == 0 || !t.mayWrite() {
		return nil
	}
	switch first := t.inputs.firstInLine(); {
	case first != nil && !t.inputs.retryIsQueued(accepted):
		return first
	case first == nil && !t.laterMustWait():
		return t.inputs.open[t.inputs.deferred[0]]
	}
	return nil
}
