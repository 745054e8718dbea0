package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file puts inputs into turns as a cycle runs: rules 1 to 5, and the start of
// rule 7. named is always the ids that a line says it answers.

// advance moves the cycle on by a line that is not its last.
func (t *Translator) advance(move cycleMove, named []string) {
	if !t.cycle.beginsAt(move) {
		t.cycle = t.cycle.after(move)
		return
	}
	t.endOverlappedTurn()
	t.closeEndedTasks()
	t.cycle = t.cycle.after(move)
	t.inputs.cycleChanged()
	t.inputs.markNamed(named...)

	taken := t.inputs.named.all()
	t.takeUp(inOrder(taken, t.inputs.guessForNewCycle(t.process)), awaited)
	if len(taken) > 0 {
		t.turn.learn(inputNamed)
	}
	t.rootLine(named)
}

// endOverlappedTurn is rule 7: a new cycle ends the turn of the cycle before it.
func (t *Translator) endOverlappedTurn() {
	if t.cycle.phase != prelude && t.turn.begun() {
		t.endTurn(ending{})
	}
}

// takeUp joins inputs to the open turn, or starts one with the given claim.
func (t *Translator) takeUp(ids []string, c claim) {
	if t.turn == nil && len(ids) > 0 {
		t.startTurn(ids, c)
		return
	}
	for _, id := range ids {
		t.joinTurn(id)
		t.emitInTurn(&turns.InputJoined{Input: id})
	}
}

// takeUpNamed leaves open which cycle the turn is in. The running one may be
// over, with its result held back, and then the turn's own init is still to come.
func (t *Translator) takeUpNamed() {
	if t.inputs.named.len() > 0 {
		t.takeUp(inOrder(t.inputs.named.all()), promised)
		t.turn.learn(inputNamed)
	}
}

// rootLine is rule 1, for any line of the main agent. The line shows that the
// running cycle goes on, so the inputs that waited to see that belong to it.
func (t *Translator) rootLine(named []string) {
	t.inputs.markNamed(named...)
	t.takeUpNamed()
	if t.cycle.phase != idle {
		t.turn.learn(cycleRuns)
	}
	if t.turn.holdsAny(named...) {
		t.turn.learn(inputNamed)
	}
}

// rootToolResult opens the one gap in which the CLI folds inputs into a cycle.
func (t *Translator) rootToolResult() {
	if t.cycle.phase != idle {
		t.inputs.toolReturned()
		t.turn.learn(toolReturns)
	}
}

// attributeOutput settles whose cycle a root message is in. It starts no wake's turn.
func (t *Translator) attributeOutput(named []string) {
	t.advance(rootOutput, named)
	t.takeUp(keysOf(t.inputs.guessFolded(t.process)), promised)
	t.rootLine(named)
	t.turn.learn(modelGoesOn)
}

// showWake is rule 4: a cycle that has no turn gets one, unless the gate is closed.
func (t *Translator) showWake() {
	if t.turn == nil {
		t.startTurn(nil, confirmed)
	}
}

func (t *Translator) lifecycle(b *dialect.Lifecycle) {
	t.process.printsLifecycle = true
	switch {
	case b.Stage == dialect.Queued:
	case t.turn.holdsAny(b.Input):
		t.lifecycleInTurn(b.Stage)
	case t.inputs.pending.get(b.Input) == nil:
		// It has finished already, or it is the CLI's own, as for a cron wake.
	case b.Stage == dialect.Started:
		t.inputs.markNamed(b.Input)
		if !t.turn.begun() {
			t.takeUpNamed()
		}
	case t.inputs.named.get(b.Input) != nil:
		// It started and ended with no init in between, so it was folded into this cycle.
		t.rootLine(nil)
	case b.Stage == dialect.Cancelled:
		t.drop(turns.InputDropped{Input: b.Input, Reason: "the CLI cancelled it"})
	}
}

func (t *Translator) lifecycleInTurn(stage dialect.Stage) {
	switch {
	case stage == dialect.Started:
		t.turn.learn(inputNamed)
	case stage == dialect.Cancelled && t.turn.claim == awaited && t.turn.inputs.len() == 1:
		// The turn waits (rule 6) for a cycle that will now never come.
		t.endTurn(ending{aborted: true, undelivered: true})
	default:
		t.turn.learn(inputFinished)
	}
}
