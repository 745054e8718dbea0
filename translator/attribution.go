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
	if t.cycle.phase != idle {
		t.inputs.cycleEnded() // at some point, though no result has said so
	}
	t.cycle = t.cycle.after(move)
	t.inputs.markNamed(named...)

	taken := t.inputs.named.all()
	guessed, doubt := t.guessNewCycle()
	t.cycle.doubt = doubt
	t.wakes.cycleBegan()
	t.inputs.foldGuessed = false
	if len(guessed) > 0 {
		t.markSkipped()
	}
	t.takeUp(inOrder(taken, guessed), awaited)
	if len(taken) > 0 {
		t.turn.moveClaim(inputNamed)
	}
	if t.turn == nil && doubt != untilEcho {
		t.wakes.woke()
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

// takeUpInGap is for inputs that are folded into a running cycle. Context alone asks for
// no answer, so it does not make a turn of a suppressed wake: its own ends at once.
func (t *Translator) takeUpInGap(ids []string) {
	suppressed := t.gate.closed()
	t.takeUp(ids, promised)
	if suppressed && t.turn.onlyHolds(func(in *input) bool { return in.kind == contextOnly }) {
		t.endTurn(ending{})
	}
}

// takeUpNamed leaves open which cycle the turn is in. The running one may be
// over, with its result held back, and then the turn's own init is still to come.
func (t *Translator) takeUpNamed() {
	if t.inputs.named.len() > 0 {
		t.takeUp(inOrder(t.inputs.named.all()), promised)
		t.turn.moveClaim(inputNamed)
	}
}

// rootLine is rule 1, for any line of the main agent. The line shows that the
// running cycle goes on, so the inputs that waited to see that belong to it.
func (t *Translator) rootLine(named []string) {
	t.inputs.markNamed(named...)
	t.takeUpNamed()
	if t.cycle.phase != idle {
		t.turn.moveClaim(cycleRuns)
	}
	if t.turn.holdsAny(named...) {
		t.turn.moveClaim(inputNamed)
	}
}

func (t *Translator) openFoldGap() {
	if t.cycle.phase != idle {
		t.cycle = t.cycle.after(rootToolResult)
		t.inputs.toolReturned()
		t.wakes.offer()
		t.cycle.doubt = t.cycle.doubt.after(foldGapOpens)
	}
	if t.wouldFoldTurn() {
		t.turn.moveClaim(toolReturns)
	}
}

// foldIn is for a line that shows that the model was called again after a tool result.
func (t *Translator) foldIn(named []string) {
	folded := t.guessFolded()
	t.inputs.foldGuessed = t.inputs.foldGuessed || len(folded) > 0 && t.process.marksWakes
	t.takeUpInGap(keysOf(folded))
	t.rootLine(named)
	t.turn.moveClaim(modelGoesOn)
}

// attributeOutput settles whose cycle a root message is in. It starts no wake's turn.
func (t *Translator) attributeOutput(named []string) {
	if t.cycle.phase == afterTool {
		t.markSkipped() // one that came in the gap may have been in time
		t.wakes.offerTaken()
	}
	t.advance(rootOutput, named)
	t.foldIn(named)
}

// echo is rule 1, for an input that has no lifecycle lines.
func (t *Translator) echo(m *dialect.Message, b *dialect.Echo) {
	if m.Child() {
		return
	}
	t.process.echoes = true
	in := t.findInput(b.ID)
	switch {
	case in == nil:
		t.anonymousEcho()
	case t.process.printsLifecycle:
		// Those lines name it, and more exactly.
	case t.turn.holdsAny(in.id):
		t.turn.moveClaim(inputNamed)
	default:
		t.inputsStarted(in.id)
	}
}

func (t *Translator) anonymousEcho() {
	if echoed := t.guessEchoed(); len(echoed) > 0 {
		t.inputsStarted(keysOf(echoed)...)
	} else if t.turn.begun() && t.turn.claim.isGuess() && t.turn.onlyHolds(func(in *input) bool { return in.anonymous }) {
		t.turn.moveClaim(inputNamed)
	}
}

// inputsStarted waits for the next root line if the open turn's cycle has begun. That
// cycle may be over, with its result held back, and an init would then end it first.
func (t *Translator) inputsStarted(ids ...string) {
	t.inputs.markNamed(ids...)
	if t.turn == nil && t.cycle.phase == afterTool {
		t.takeUpInGap(inOrder(t.inputs.named.all()))
	} else if !t.turn.begun() {
		t.takeUpNamed()
	}
}

// showWake is rule 4: a cycle that has no turn gets one, unless the gate is closed.
func (t *Translator) showWake() {
	if t.turn == nil {
		t.startTurn(nil, confirmed)
	}
}

func (t *Translator) lifecycle(b *dialect.Lifecycle) {
	isHosts := t.findInput(b.Input) != nil
	t.process.readLifecycle(b, isHosts)
	switch {
	case b.Stage == dialect.Queued && !isHosts:
		t.loseTrackOfInput()
	case b.Stage == dialect.Queued:
	case t.turn.holdsAny(b.Input):
		t.lifecycleInTurn(b)
	case t.inputs.pending.get(b.Input) == nil:
		// It has finished already, or it is the CLI's own, as for a cron wake.
	case b.Stage == dialect.Started:
		t.inputsStarted(b.Input)
	case t.inputs.named.get(b.Input) != nil:
		// It started and ended with no init in between, so it was folded into this cycle.
		t.rootLine(nil)
	case b.Stage == dialect.Cancelled:
		t.drop(turns.InputDropped{Input: b.Input, Reason: cancelledReason, Withdrawn: !b.Refused})
	case b.Stage == dialect.Finished: // with no start
		t.drop(turns.InputDropped{Input: b.Input, Reason: repeatedReason})
	}
}

func (t *Translator) lifecycleInTurn(b *dialect.Lifecycle) {
	switch {
	case b.Stage == dialect.Started:
		t.turn.moveClaim(inputNamed)
	case b.Stage == dialect.Cancelled && t.turn.claim == awaited:
		t.withdrawFromTurn(b.Input)
	default:
		t.turn.moveClaim(inputFinished)
	}
}
