package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/gate"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/usage"
	"github.com/claudeturns/claudeturns/turns"
)

// This file starts and ends turns, as the tracker decides and the gate allows.

// follow acts on a decision of the tracker.
func (t *Translator) follow(d attribution.Decision) {
	switch {
	case d.Drop != nil && d.Drop.Withdrawn && t.tracker.DeferIfKept(d.Drop.Input):
	case d.Drop != nil:
		t.drop(*d.Drop)
	case d.AbandonTurn:
		t.endTurn(outcome.Ending{Aborted: true, Undelivered: true})
	case t.tracker.Turn() != nil:
		for _, id := range d.TakeUp {
			t.tracker.JoinTurn(id)
			t.out().EmitInTurn(&turns.InputJoined{Input: id})
		}
	case len(d.TakeUp) > 0:
		intoSuppressedWake := d.Folded && t.out().InDrain
		t.startTurn(d)
		if intoSuppressedWake && t.tracker.Turn().IsOnlyContext() {
			t.endTurn(outcome.Ending{}) // it asks for no answer, so the wake stays drain
		}
	}
}

// advance moves the cycle on by a line that is not its last. named is the ids that the line says it answers.
func (t *Translator) advance(move attribution.Move, named []string) {
	if t.tracker.Cycle.BeginsAt(move) {
		t.endOverlappedTurn(move)
		t.tasks.CloseEnded(t.out(), &t.content)
	}
	t.follow(t.tracker.Advance(move, named))
	if move == attribution.MainAgentOutput {
		t.joinAfterToolResult(named)
	}
}

// joinAfterToolResult is for a line that shows that the model was called, and so has seen what was folded in.
func (t *Translator) joinAfterToolResult(named []string) {
	t.follow(t.tracker.JoinAfterToolResult())
	t.follow(t.tracker.AttributeMainAgentLine(named))
}

// showWake gives a cycle that has no turn one with no input, unless the gate refuses.
func (t *Translator) showWake() {
	if t.tracker.Turn() == nil {
		t.startTurn(attribution.Decision{})
	}
}

// startTurn is the only way in which a turn starts, and it asks the gate.
func (t *Translator) startTurn(d attribution.Decision) {
	initiator := turns.InitiatorInput
	if len(d.TakeUp) == 0 {
		initiator = turns.InitiatorProvider
	}
	if !t.gate.MayStartTurn(initiator) {
		return
	}
	t.turnCount++
	t.openTurn(output.TurnID(t.turnCount), d)
	out := t.out()
	out.EmitInTurn(&turns.TurnStarted{Initiator: initiator, Inputs: d.TakeUp})
	t.tasks.AnnounceFromDrain(out)
	t.content.ShowPlansFromDrain(out)
}

// endOverlappedTurn ends the turn of the cycle before, whose result is held back or lost, if a line begins a new one.
func (t *Translator) endOverlappedTurn(move attribution.Move) {
	if t.tracker.Cycle.BeginsAt(move) && t.tracker.Turn().Begun() {
		t.endTurn(outcome.Ending{})
	}
}

// endTurn is the only way in which a turn ends.
func (t *Translator) endTurn(end outcome.Ending) {
	out, turn, seen, catalog := t.out(), t.tracker.Turn(), t.judge.Evidence(), t.session.Known().Catalog
	status, failure, local := t.judge.Decide(turn, end, catalog)
	// The CLI calls a turn a success even if the model has ignored the schema.
	hadSchema := status == turns.StatusCompleted && end.HasOwnResult() && seen.ModelOutput && dialect.WantsStructuredOutput(catalog)
	if hadSchema && t.tracker.SettleStructuredOutput(end.Result, len(t.tasks.RunningAgents()) > 0) {
		status, failure = turns.StatusFailed, schemaFailure()
	}
	if t.isCutByHost(status, failure, end) {
		status, failure = turns.StatusFailed, hostStopped()
	}
	done := &turns.TurnCompleted{
		Status: status, Error: t.limits.Explain(failure), Local: local, Inputs: turn.Inputs(), Requeued: end.Requeued, Checkpoint: seen.Checkpoint,
		Undelivered: end.Undelivered && status != turns.StatusCompleted && turn.HasInputs(),
	}
	if local && t.judge.ClearsWithNoReset(turn) {
		t.clearContext(out)
	}
	t.tasks.AbandonCalls(t.content.CloseItems(out, out.Turn))
	t.tasks.CloseEnded(out, &t.content)
	if r := end.Result; r != nil {
		t.judge.ShowResult(out, &t.content, r, status)
		done.Cost, done.StructuredOutput = t.spend(r.Totals, usage.OnShownWork), r.StructuredOutput
		if !end.OfEarlierCycle {
			done.Usage = r.Usage
		}
	} else if end.CutBy != nil {
		done.Cost = t.usage.CostAhead()
	}
	done.RunningTasks = t.tasks.Running()
	out.EmitInTurn(done)
	t.closeTurn(done)
}

func schemaFailure() *turns.Error {
	return &turns.Error{Category: turns.CategorySchema, Message: "the model did not give the structured output that the schema asks for"}
}

// openTurn and closeTurn are the changes of state that [Recover] makes too.
func (t *Translator) openTurn(id string, d attribution.Decision) {
	t.gate = t.gate.After(gate.TurnOpens)
	t.tracker.OpenTurn(id, d)
	t.judge = outcome.Judge{}
}

func (t *Translator) closeTurn(done *turns.TurnCompleted) {
	move := gate.MoveAtEnd(done)
	t.gate = t.gate.After(move)
	t.tracker.CloseTurn()
	if move == gate.TurnCompletes {
		t.limits.ForgetRejection() // a model has answered since
	}
}
