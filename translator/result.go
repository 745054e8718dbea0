package translator

import (
	"encoding/json"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file acts on the end of a cycle. verdict.go decides whose end it is.

func (t *Translator) result(named []string, r *dialect.Result) {
	if r.InModelCall && t.cycle.phase == afterTool && t.cycle.owed == nothingOwed {
		t.foldIn(nil) // a prompt for "now" leaves no mark of its interrupt
	}
	var echoed []*input
	if !t.process.printsLifecycle && t.cycle.phase != idle && t.cycle.owed == nothingOwed {
		echoed = t.inputs.named.all() // no root line came between their echo and the cycle's end
	}
	t.takeUp(inOrder(t.inputs.find(named), echoed, t.guessAtResult(r)), promised)
	if t.cycle.failsWake(r) {
		t.showWake()
	}

	end := ending{result: r, failure: r.Failure, aborted: r.Aborted}
	switch t.classifyResult(r, named) {
	case ownResult:
		end.undelivered = r.Discarded || t.cycle.resultStandsAlone() && r.Unstarted && !t.turn.holdsAny(named...)
		t.endTurn(end)
	case strayResult:
		t.countStrayResult(r)
	case wakesResult:
		t.forgetWake(r)
	case earlierResult:
		t.endTurn(ending{})
		t.countStrayResult(r)
	case doubtfulResult:
		if r.FlagOnly { // had this cycle failed so, the turn would have seen the error as a message
			t.noticeLateResult(r, nil)
			end.failure = nil
		}
		end.ofEarlierCycle = t.describesEarlierCycle(r)
		t.endTurn(end)
	}
	t.endCycle(resultLine)
}

// endWithNoResponse is rule 10. The result, if one follows at all, is a trailing one.
func (t *Translator) endWithNoResponse() {
	if t.turn != nil {
		t.endTurn(ending{})
	} else if t.gate.closed() {
		t.suppress(nil, turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	t.endCycle(noResponse)
}

func (t *Translator) endCycle(move cycleMove) {
	t.cycle = t.cycle.after(move)
	t.inputs.cycleEnded()
	t.limits.cycleEnded()
	t.wakes.cycleEnded()
	t.closeEndedTasks()
	t.takeUpNamed()
}

// forgetWake is rule 6. The cycle was not the turn's after all, so the turn
// forgets it and waits for the next.
func (t *Translator) forgetWake(r *dialect.Result) {
	t.closeTurnItems()
	drain := t.resultAsDrain(r)
	failure := t.turn.failure(r.Failure)
	if failure != nil && !r.Aborted {
		// The wake's error message went to the turn, so no event has reported it yet.
		drain.Error, drain.Duplicate = t.limits.explain(*failure), drain.Duplicate && t.turn.seen.apiError == nil
	}
	t.suppress(nil, drain)
	t.spend(r.Totals, onDrain)
	t.wakes.woke()
	t.turn.seen = seen{}
	t.turn.moveClaim(wakeEndsInside)
}

// countStrayResult handles a result that ends no turn. The money was still spent.
func (t *Translator) countStrayResult(r *dialect.Result) {
	if !t.gate.closed() {
		t.noticeLateResult(r, r.StructuredOutput)
		t.spend(r.Totals, onShownWork)
		return
	}
	if !t.cycle.held || !r.Unstarted || r.Failure != nil {
		t.suppress(nil, t.resultAsDrain(r))
	}
	if t.answersMisplacedInput(r) {
		t.out.emit(&turns.Notice{Kind: turns.NoticeLateOutput, Text: r.Text})
	}
	t.spend(r.Totals, onDrain)
}

func (t *Translator) resultAsDrain(r *dialect.Result) turns.DrainSuppressed {
	drain := turns.DrainSuppressed{Kind: turns.DrainResult, StructuredOutput: r.StructuredOutput}
	if r.Failure != nil && !r.Aborted {
		drain.Error, drain.Duplicate = t.limits.explain(*r.Failure), t.cycle.hasPrinted(r.Failure)
	}
	return drain
}

// noticeLateResult reports what a result says that no turn will.
func (t *Translator) noticeLateResult(r *dialect.Result, output json.RawMessage) {
	if r.Failure != nil && !r.Aborted && !t.cycle.hasPrinted(r.Failure) {
		t.out.emit(&turns.Notice{Kind: turns.NoticeLateFailure, Text: r.Failure.Message, Error: t.limits.explain(*r.Failure)})
	}
	if output != nil {
		t.out.emit(&turns.Notice{Kind: turns.NoticeLateOutput, Text: "A structured output came after its turn.", StructuredOutput: output})
	}
}

// hasPrinted reports whether a result's failure came before, as a message. The
// CLI's own caps never do.
func (c cycle) hasPrinted(f *turns.Error) bool {
	return c.errorPrinted && f.Category != turns.CategoryMaxTurns && f.Category != turns.CategoryBudget
}

// spending says what money went on.
type spending int

const (
	onShownWork spending = iota
	onDrain
)

// spend takes in totals, and returns what the cost grew by, if one is given.
func (t *Translator) spend(totals dialect.Totals, on spending) *turns.Money {
	if !t.process.restartsTotals && t.tasks.work.len()+len(t.tasks.retired) == 0 {
		t.usage.checkForInheritedTotals(totals)
	}
	share := t.usage.add(totals, t.process.restartsTotals)
	if on == onDrain && share != nil {
		t.usage.drainCost = plus(t.usage.drainCost, *share)
	}
	t.usage.noteWindow(totals.Windows, t.session.Model)
	t.out.emit(t.usage.event())
	return share
}
