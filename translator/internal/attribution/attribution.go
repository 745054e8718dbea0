// Package attribution decides whose cycle it is: which inputs the CLI takes up and when, and whose
// result a line is. It gives no events. A [Tracker] follows the stream, and returns a [Decision]
// or a [Verdict] for its caller to act on.
//
// Three small machines say where things stand. Each has all of its transitions in a method named after.
//
//	cycle.go   where the CLI is in its loop, and which results it owes
//	turn.go    how sure it is that the cycle is the open turn's
//	doubt.go   what a guess has left in doubt
//
// This file follows the inputs that the stream names, guess.go places the others, and aborts.go follows a
// cycle that is stopped as it begins. A parameter called named is always the ids that a line says it answers.
package attribution

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Tracker follows a thread's inputs through the CLI's cycles. The zero value is a new thread's.
type Tracker struct {
	Cycle   Cycle
	turn    *Turn // nil between turns
	inputs  inputs
	process Process
	wakes   Wakes
}

// Decision is what the caller must do before it tells the tracker anything else. The zero value is nothing.
type Decision struct {
	// TakeUp lists inputs, oldest first, that join the open turn or else start one.
	TakeUp []string
	// Folded says that the CLI adds them to a running cycle, after a tool result.
	Folded bool
	// Drop is a pending input that the CLI will not run.
	Drop *turns.InputDropped
	// AbandonTurn says that the CLI will run none of the open turn's inputs.
	AbandonTurn bool
	// claim is that of the turn, if one starts.
	claim claim
}

// Advance moves the cycle on by a line that is not its last. If [Cycle.BeginsAt] that line,
// the caller has ended the turn of the cycle before.
func (a *Tracker) Advance(move Move, named []string) Decision {
	if move == MainAgentOutput && a.Cycle.phase == afterTool {
		a.markPendingLeftOut() // one that came after the tool result may have been in time
		a.wakes.markReportsDelivered()
	}
	begins := a.Cycle.BeginsAt(move)
	if begins && a.Cycle.phase != idle {
		a.inputs.cycleEnded() // at some point, though no result has said so
	}
	a.Cycle = a.Cycle.after(move)
	a.Cycle.onlyInit = begins && move == InitLine && a.process.PutsBack
	if move != InitLine {
		a.NoteCycleGoesOn()
	}
	if !begins {
		return Decision{}
	}
	d := a.AttributeMainAgentLine(named)
	if len(d.TakeUp) == 0 {
		d.claim = guessed
	}
	batch, doubt := a.guessNewCycle()
	d.TakeUp = inOrder(a.inputs.named.All(), batch)
	a.Cycle.doubt, a.inputs.foldGuessed = doubt, false
	a.wakes.Order, a.wakes.Stopped, a.wakes.EndedInCycle = noReport, false, false
	if len(batch) > 0 {
		a.markPendingLeftOut()
	}
	if a.turn == nil && len(d.TakeUp) == 0 && doubt != untilEcho {
		a.wakes.countWake()
	}
	return d
}

// EndCycle takes up the inputs that were named during the cycle, and are still in no turn.
func (a *Tracker) EndCycle(move Move) Decision {
	a.Cycle, a.wakes.EndedByToolResult = a.Cycle.after(move), 0
	a.inputs.cycleEnded()
	a.NoteCycleGoesOn()
	return a.takeUpNamed()
}

// markPendingLeftOut notes that the pending inputs were left out of a cycle on a guess. That can
// be wrong only for a CLI that merges inputs, and is not tried without its version.
func (a *Tracker) markPendingLeftOut() {
	if a.process.Queueing == allAtOnce || a.process.Queueing == byKind {
		a.inputs.leftOutUpTo = a.inputs.lastSerial
	}
}

// PreludeMove tells whose a compaction, a reset or a forked skill is. Inside a cycle it is that cycle's
// own, unless the cycle looks finished and a command is next: its result is then held
// back or lost, and the command has begun.
func (a *Tracker) PreludeMove(turnHasShownOutput bool) Move {
	isCommand := func(in *Input) bool { return in.Kind.IsCommand() }
	next := a.untracked().Oldest()
	looksFinished := a.Cycle.phase == running && (a.turn == nil || turnHasShownOutput)
	if a.inputs.named.First(isCommand) != nil || looksFinished && next != nil && isCommand(next) {
		return commandLine
	}
	return preludeLine
}

// takeUpNamed leaves open which cycle the turn is in. The running one may be
// over, with its result held back, and then the turn's own init is still to come.
func (a *Tracker) takeUpNamed() Decision {
	if a.inputs.named.Len() == 0 {
		return Decision{}
	}
	a.turn.moveClaim(inputNamed)
	return Decision{TakeUp: inOrder(a.inputs.named.All()), claim: promised}
}

// AttributeMainAgentLine takes up the inputs that any line of the main agent names. The line shows
// that the running cycle goes on, so the inputs that waited to see that belong to it too.
func (a *Tracker) AttributeMainAgentLine(named []string) Decision {
	a.inputs.markNamed(named...)
	d := a.takeUpNamed()
	if a.Cycle.phase != idle {
		a.turn.moveClaim(cycleRuns)
		d.claim = confirmed
	}
	if a.turn.holdsAny(named...) {
		a.turn.moveClaim(inputNamed)
	}
	return d
}

// NoteToolResult is for one of the main agent's, after which the CLI folds in what is queued.
func (a *Tracker) NoteToolResult() {
	if a.Cycle.phase != idle {
		a.Cycle = a.Cycle.after(mainAgentToolResult)
		a.Cycle.doubt = a.Cycle.doubt.after(toolResultComes)
		a.inputs.foldableUpTo, a.wakes.EndedByToolResult = a.inputs.lastSerial, a.wakes.AwaitingWake
	}
	if a.wouldFoldTurn() {
		a.turn.moveClaim(toolReturns)
	}
}

// JoinAfterToolResult folds in the inputs that were waiting at the last tool result, now that
// the model has been called again.
func (a *Tracker) JoinAfterToolResult() Decision {
	folded := a.guessFolded()
	a.inputs.foldGuessed = a.inputs.foldGuessed || len(folded) > 0 && a.process.MarksWakes
	a.turn.moveClaim(modelGoesOn)
	return Decision{TakeUp: table.KeysOf(folded), Folded: true, claim: promised}
}

// NoteWholeMessage stops waiting for an echo, which would have come before the message.
func (a *Tracker) NoteWholeMessage() {
	if a.Cycle.doubt == untilEcho && a.turn == nil {
		a.Cycle.doubt = a.Cycle.doubt.after(messageWithNoEcho)
		a.wakes.countWake()
	}
}

// TakeUpAtResult takes up the inputs that a result names, or is guessed to answer.
func (a *Tracker) TakeUpAtResult(r *dialect.Result, named []string) Decision {
	var echoed []*Input
	if !a.process.PrintsLifecycle && a.Cycle.phase != idle && a.Cycle.owed == nothingOwed {
		echoed = a.inputs.named.All() // no line of the main agent came between their echo and the cycle's end
	}
	return Decision{TakeUp: inOrder(a.inputs.find(named), echoed, a.guessAtResult(r)), claim: promised}
}

// TakeUpAll gives every pending input a turn, with no word from the CLI.
func (a *Tracker) TakeUpAll() Decision { return Decision{TakeUp: a.Pending(), claim: awaited} }

// DiscardWake follows a [WakesResult]. The open turn waits for the next cycle.
func (a *Tracker) DiscardWake() {
	a.wakes.countWake()
	a.turn.moveClaim(wakeEnds)
}

// Echo takes up an input that the CLI prints again, if no lifecycle line will name it.
func (a *Tracker) Echo(id string) Decision {
	a.process.Echoes = true
	switch {
	case !a.Holds(id):
		return a.anonymousEcho()
	case a.process.PrintsLifecycle:
		// Those lines name it, and more exactly.
	case a.turn.holdsAny(id):
		a.turn.moveClaim(inputNamed)
	default:
		return a.inputsStarted(id)
	}
	return Decision{}
}

func (a *Tracker) anonymousEcho() Decision {
	if echoed := a.guessEchoed(); len(echoed) > 0 {
		return a.inputsStarted(table.KeysOf(echoed)...)
	}
	if a.turn.Begun() && a.turn.claim.isGuess() && a.turn.OnlyHolds(func(in Input) bool { return in.Anonymous }) {
		a.turn.moveClaim(inputNamed)
	}
	return Decision{}
}

// inputsStarted waits for the main agent's next line if the open turn's cycle has begun. That
// cycle may be over, with its result held back, and an init would then end it first.
func (a *Tracker) inputsStarted(ids ...string) Decision {
	a.inputs.markNamed(ids...)
	if a.turn.Begun() {
		return Decision{}
	}
	d := a.takeUpNamed()
	d.Folded = a.Cycle.phase == afterTool
	return d
}

// Lifecycle takes in the CLI's word on how far it is with an input.
func (a *Tracker) Lifecycle(b *dialect.Lifecycle) Decision {
	isHosts, inTurn := a.Holds(b.Input), a.turn.holdsAny(b.Input)
	a.process.readLifecycle(b, isHosts)
	if b.Stage == dialect.Started {
		a.Cycle.onlyInit = false // the caller has asked ShowsPutBack
	}
	switch {
	case b.Stage == dialect.Queued && !isHosts:
		a.LoseTrackOfInput()
	case b.Stage == dialect.Queued || !isHosts:
		// It only waits, or it has finished already, or it is the CLI's own, as for a cron wake.
	case inTurn && b.Stage == dialect.Started:
		a.turn.moveClaim(inputNamed)
	case inTurn && b.Stage == dialect.Cancelled && a.turn.claim == awaited:
		return a.Withdraw(b.Input)
	case inTurn:
		a.turn.moveClaim(inputFinished)
		a.NoteCycleGoesOn()
	case b.Stage == dialect.Started:
		return a.inputsStarted(b.Input)
	case a.inputs.named.Get(b.Input) != nil:
		// It started and ended with no init in between, so it was folded into this cycle.
		return a.AttributeMainAgentLine(nil)
	case b.Stage == dialect.Cancelled:
		return Decision{Drop: &turns.InputDropped{Input: b.Input, Reason: cancelledReason, Withdrawn: !b.Refused}}
	case b.Stage == dialect.Finished: // with no start
		return Decision{Drop: &turns.InputDropped{Input: b.Input, Reason: repeatedReason}}
	}
	return Decision{}
}
