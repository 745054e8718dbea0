package translator

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has the ways in which a cycle ends: rules 6 to 10.

func (t *Translator) result(named []string, r *dialect.Result) {
	c := t.s.Cycle
	trailing := c.Phase == idle && c.Trailing
	alone := c.Phase == idle && !c.Trailing // a cycle by itself (rule 4)

	mine := func(in *input) bool { return slices.Contains(named, in.ID) }
	if alone && !r.Wake {
		mine = t.firstInCycle(mine)
	}
	t.takeUp(t.s.Inputs.take(mine))

	turn := t.s.Turn
	own := turn.holdsAny(named...)
	end := ending{failure: r.Failure, aborted: r.Aborted, undelivered: alone && r.Unstarted && !own, result: r}
	switch {
	case own:
		t.endTurn(end)
	case trailing || t.suppressing():
		t.strayResult(r)
	case turn != nil && r.Wake && (turn.Guess || !turn.Begun):
		t.wakeResult(r)
	case c.Overlaps:
		t.doubtfulResult(end, len(named) > 0)
	case turn != nil || r.Failure != nil && !r.Aborted && t.wake():
		t.endTurn(end)
	default:
		t.strayResult(r) // an empty wake
	}
	t.endCycle(trailing || c.Overlaps)
}

func (t *Translator) endCycle(resultsDue bool) {
	t.s.Cycle = cycle{Trailing: resultsDue, ErrorSeen: resultsDue && t.s.Cycle.ErrorSeen}
	t.s.Inputs.setFoldable(false)
	t.reportEndedTasks()
	t.takeUpNamed()
}

// wakeResult is rule 6. The cycle was not the turn's after all, so the turn
// forgets it and waits for the next.
func (t *Translator) wakeResult(r *dialect.Result) {
	turn := t.s.Turn
	t.closeTurnItems()
	drain := t.drainedResult(r)
	if failure := turn.failure(r.Failure); failure != nil && !r.Aborted {
		drain.Error, drain.Duplicate = t.s.Limits.explain(*failure), drain.Duplicate && turn.Error == nil
	}
	t.suppress(nil, drain)
	t.spend(r.Totals)
	turn.progress = progress{}
}

// doubtfulResult is rule 7, for the first result after cycles have overlapped.
// It ends the open turn, but what it says may be about an earlier cycle.
func (t *Translator) doubtfulResult(end ending, namesOthers bool) {
	r, turn := end.result, t.s.Turn
	if turn == nil && (r.Failure == nil || r.FlagOnly || r.Aborted || !r.Wake || !t.wake()) {
		t.strayResult(r)
		return
	}
	if namesOthers || len(t.s.Turn.Inputs) == 0 && !r.Wake { // certainly an earlier cycle's
		t.endTurn(ending{})
		t.strayResult(r)
		return
	}
	if r.FlagOnly {
		t.noticeLost(r, nil)
		end.failure = nil
	}
	t.endTurn(end)
}

// strayResult handles a result that ends no turn. The money was still spent.
func (t *Translator) strayResult(r *dialect.Result) {
	if t.suppressing() {
		t.suppress(nil, t.drainedResult(r))
	} else {
		t.noticeLost(r, r.StructuredOutput)
	}
	t.spend(r.Totals)
}

func (t *Translator) drainedResult(r *dialect.Result) turns.DrainSuppressed {
	drain := turns.DrainSuppressed{Kind: turns.DrainResult, StructuredOutput: r.StructuredOutput}
	if r.Failure != nil && !r.Aborted {
		drain.Error, drain.Duplicate = t.s.Limits.explain(*r.Failure), t.repeats(r.Failure)
	}
	return drain
}

// noticeLost reports what a result says that no turn will.
func (t *Translator) noticeLost(r *dialect.Result, output json.RawMessage) {
	if r.Failure != nil && !r.Aborted && !t.repeats(r.Failure) {
		t.emit(&turns.Notice{Kind: turns.NoticeLateFailure, Text: r.Failure.Message, Error: t.s.Limits.explain(*r.Failure)})
	}
	if output != nil {
		t.emit(&turns.Notice{Kind: turns.NoticeLateOutput, Text: "A structured output came after its turn.", StructuredOutput: output})
	}
}

// repeats reports whether a result's failure was printed before, as a message.
// The CLI's own caps never are.
func (t *Translator) repeats(f *turns.Error) bool {
	return t.s.Cycle.ErrorSeen && f.Category != turns.CategoryMaxTurns && f.Category != turns.CategoryBudget
}

// noResponse is rule 10. The result, if one follows at all, is a trailing one.
func (t *Translator) noResponse() {
	if t.s.Turn != nil {
		t.endTurn(ending{})
	} else if t.suppressing() {
		t.suppress(nil, turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	t.endCycle(true)
}

// bridgeError is rule 8. The cycle is left running, so that its rest is drain.
func (t *Translator) bridgeError(text string) {
	failure := turns.Error{Category: turns.CategoryBridge, Message: cmp.Or(text, "the bridge failed")}
	if t.s.Turn == nil && !t.s.Gate.closed() {
		if t.takeUp(t.s.Inputs.take(func(*input) bool { return true })); t.s.Turn != nil {
			t.endTurn(ending{cutBy: &failure, undelivered: true})
			return
		}
	}
	switch {
	case t.s.Turn != nil:
		if t.s.Turn.Error != nil || t.s.Turn.Marker {
			t.emitInTurn(&turns.ProviderError{Error: failure}) // the turn had ended for its own reason
		}
		t.endTurn(ending{cutBy: &failure, undelivered: t.s.Turn.waiting()})
	case t.s.Gate.suppressUnacceptedTurnStart:
		t.suppress(nil, turns.DrainSuppressed{Source: turns.SourceBridge, Kind: turns.DrainError, Error: &failure})
	default:
		t.emit(&turns.ProviderError{Error: failure})
	}
}

// exit is rule 9.
func (t *Translator) exit(cause string) {
	reason := "the process exited"
	if cause != "" {
		reason += ": " + cause
	}
	if turn := t.s.Turn; turn != nil {
		t.endTurn(ending{cutBy: &turns.Error{Category: turns.CategoryExited, Message: reason}, undelivered: turn.waiting()})
	}
	t.stopTasks()
	for _, id := range t.s.Requests.keys() {
		t.resolve(turns.RequestResolved{Request: id, Outcome: turns.OutcomeCancelled})
	}
	for _, id := range t.s.Inputs.Pending.keys() {
		t.drop(id, "the process exited")
	}
	t.s.Process, t.s.Cycle = process{}, cycle{}
	t.s.Usage.MayRestart, t.s.Limits.Stands = true, false
	if repeated := t.s.Seq > 0 && t.s.Seq == t.s.ExitSeq; !repeated {
		t.emit(&turns.ProcessExited{Reason: reason})
		t.s.ExitSeq = t.s.Seq
	}
}
