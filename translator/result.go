package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/usage"
	"github.com/claudeturns/claudeturns/turns"
)

// This file acts on the end of a cycle. The tracker decides whose end it is.

func (t *Translator) result(named []string, r *dialect.Result) {
	if r.InModelCall && t.tracker.Cycle.AfterToolResult() && !t.tracker.Cycle.OwesResult() {
		t.joinAfterToolResult(nil) // a prompt for "now" leaves no mark of its interrupt
	}
	t.follow(t.tracker.TakeUpAtResult(r, named))
	t.reportErasedWake(r)
	if t.tracker.Cycle.FailsWake(r) {
		t.showWake()
	}

	end := outcome.Ending{Result: r, Failure: r.Failure, Aborted: r.Aborted}
	switch t.tracker.ClassifyResult(r, named) {
	case attribution.OwnResult:
		end.Undelivered = t.tracker.NeverReachedModel(r, named)
		t.endTurn(end)
	case attribution.StrayResult:
		t.countStrayResult(r)
	case attribution.WakesResult:
		t.discardWakeMistakenForTurn(r)
	case attribution.EarlierResult:
		t.endTurn(outcome.Ending{})
		t.countStrayResult(r)
	case attribution.DoubtfulResult:
		if r.FlagOnly { // had this cycle failed so, the turn would have seen the error as a message
			noticeLateFailure(t.out(), t.resultAsDrain(r))
			end.Failure = nil
		}
		end.OfEarlierCycle = t.judge.DescribesEarlierCycle(r)
		t.endTurn(end)
	}
	t.endCycle(attribution.ResultLine)
}

// endWithNoResponse ends the cycle at "No response requested.". The result, if one follows at all, is a trailing one.
func (t *Translator) endWithNoResponse(named []string) {
	t.advance(attribution.MainAgentOutput, named)
	if t.tracker.Turn() != nil {
		t.endTurn(outcome.Ending{})
	} else if out := t.out(); out.InDrain {
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	t.endCycle(attribution.NoResponse)
}

func (t *Translator) endCycle(move attribution.Move) {
	t.limits.CycleEnded()
	t.tasks.CloseEnded(t.out(), &t.content)
	t.follow(t.tracker.EndCycle(move))
}

// discardWakeMistakenForTurn makes the turn forget the cycle that it has been watching, and wait for the next.
func (t *Translator) discardWakeMistakenForTurn(r *dialect.Result) {
	out, drain := t.out(), t.resultAsDrain(r)
	t.tasks.AbandonCalls(t.content.CloseItems(out, out.Turn))
	if t.judge.Evidence().APIError != nil && !r.Aborted {
		// The wake's error message went to the turn, so no event has reported it yet.
		drain.Error, drain.Duplicate = t.limits.Explain(t.judge.MergeFailure(r.Failure)), false
	}
	out.Suppress(drain)
	t.spend(r.Totals, usage.OnDrain)
	t.tracker.DiscardWake()
	t.judge = outcome.Judge{}
}

// countStrayResult handles a result that ends no turn. The money was still spent.
func (t *Translator) countStrayResult(r *dialect.Result) {
	out, drain := t.out(), t.resultAsDrain(r)
	if !out.InDrain {
		noticeLateFailure(out, drain)
		if r.StructuredOutput != nil {
			out.Emit(&turns.Notice{Kind: turns.NoticeLateOutput, Text: "A structured output came after its turn.", StructuredOutput: r.StructuredOutput})
		}
		t.spend(r.Totals, usage.OnShownWork)
		return
	}
	if !t.tracker.Cycle.Held || !r.Unstarted || r.Failure != nil {
		out.Suppress(drain)
	}
	if t.tracker.AnswersMisplacedInput(r) {
		out.Emit(&turns.Notice{Kind: turns.NoticeLateOutput, Text: r.Text})
	}
	t.spend(r.Totals, usage.OnDrain)
}

// resultAsDrain has the result's failure, if it has one, and says whether a message has reported that.
func (t *Translator) resultAsDrain(r *dialect.Result) turns.DrainSuppressed {
	drain := turns.DrainSuppressed{Kind: turns.DrainResult, StructuredOutput: r.StructuredOutput}
	if r.Failure != nil && !r.Aborted {
		drain.Error, drain.Duplicate = t.limits.Explain(r.Failure), t.tracker.Cycle.HasPrinted(r.Failure)
	}
	return drain
}

// noticeLateFailure reports a failure that no turn can carry, unless an event has had it.
func noticeLateFailure(out output.Writer, late turns.DrainSuppressed) {
	if late.Error != nil && !late.Duplicate {
		out.Emit(&turns.Notice{Kind: turns.NoticeLateFailure, Text: late.Error.Message, Error: late.Error})
	}
}

// spend takes in totals, and returns the cycle's share of the cost, if that is known.
func (t *Translator) spend(totals dialect.Totals, on usage.Spending) *turns.Money {
	restartsTotals := t.tracker.Process().RestartsTotals
	if !restartsTotals && t.tasks.IsEmpty() && t.usage.InheritsTotals(totals) {
		on = usage.OnEarlierSession
	}
	t.usage.NoteWindow(totals.Windows, t.session.Known().Model)
	return t.usage.Add(t.out(), totals, on, restartsTotals)
}
