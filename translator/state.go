package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// state is everything that a translator remembers: the machines, and a ledger for
// each kind of thing that can be open.
//
// The methods in this file are the changes that span several of them. They give no
// events, so live calls and [Recover] both go through them.
type state struct {
	gate    gate
	cycle   cycle
	turn    *turn // nil between turns
	process process

	session  session
	inputs   inputs
	items    items
	stream   stream
	tasks    tasks
	wakes    wakes
	requests requests
	plan     plan
	usage    usage
	limits   limits

	turnCount int64
	exitSeq   int64 // of the latest process.exited
}

func newState() state { return state{gate: open, cycle: noCycle()} }

func (s *state) addInput(in *input) {
	if in.priority == dialect.PriorityNow {
		s.interruptCommand()
	}
	if in.anonymous {
		s.loseTrackOfInput()
	}
	s.inputs.add(in)
	s.gate = s.gate.after(inputAccepted)
}

func (s *state) loseTrackOfInput() { s.process.hasUntrackedInput = true }

func (s *state) removeInput(id string) {
	s.inputs.remove(id)
	if s.inputs.pending.len() == 0 {
		s.gate = s.gate.after(lastInputDropped)
	}
}

func (s *state) openTurn(id string, c claim, inputIDs []string) {
	s.gate = s.gate.after(turnOpens)
	s.turn = &turn{id: id, claim: c}
	for _, inputID := range inputIDs {
		s.joinTurn(inputID)
	}
}

func (s *state) joinTurn(inputID string) {
	in := s.inputs.pending.get(inputID)
	if in == nil { // another producer's events may accept one id twice
		in = newInput(Input{ID: inputID}, "")
	}
	s.inputs.remove(inputID)
	s.turn.inputs.add(in)
}

func (s *state) noteInterrupt() {
	s.inputs.interruptedUpTo = s.inputs.lastSerial
	if s.turn != nil {
		s.turn.interruptSent = true
	}
	s.interruptCommand()
}

// interruptCommand marks the command that the CLI is working on, if it is on one. A
// command can run for long before the first line of its cycle.
func (s *state) interruptCommand() {
	var current *input
	if s.turn != nil {
		current = s.turn.inputs.oldestRow()
	} else if s.cycle.phase == idle {
		current = s.inputs.pending.oldestRow()
	}
	if current != nil && current.kind.isCommand() {
		current.interrupted = true
	}
}

// markSkipped notes that the pending inputs were left out of a cycle on a guess. That can
// be wrong only for a CLI that merges inputs, and is not tried without its version.
func (s *state) markSkipped() {
	if s.process.queueing == allAtOnce || s.process.queueing == byKind {
		s.inputs.skippedUpTo = s.inputs.lastSerial
	}
}

func (s *state) closeTurn(done *turns.TurnCompleted) {
	if s.turn.hasInputs() && s.turn.claim != confirmed {
		s.loseTrackOfInput() // nothing has shown that the CLI took them up, so it may yet
	}
	move := gateMoveAtEnd(done)
	s.turn, s.gate = nil, s.gate.after(move)
	if move == turnCompletes {
		s.limits.forgetRejection() // a model has answered since
	}
}

func (s *state) clearContext() {
	s.usage.contextUsed, s.plan = 0, plan{}
}

// forgetProcess follows the closing of all that was open. The gate stays as it is.
func (s *state) forgetProcess() {
	s.process, s.cycle, s.tasks, s.wakes = process{}, noCycle(), tasks{}, wakes{}
	s.inputs.foldGuessed, s.plan.suppressedCalls = false, table[suppressedCall]{}
	s.usage.doubtBaseline(afterExit)
	s.limits.forgetRejection() // the next process may be another account's
}

// turnScope is the open turn, or else the thread.
func (s *state) turnScope() scope {
	if s.turn == nil {
		return scope{}
	}
	return scope{turn: s.turn.id}
}

func (s *state) settled() bool {
	return s.turn == nil && s.cycle.phase == idle && s.inputs.pending.len() == 0 && s.requests.open.len() == 0 && !s.tasks.agentRuns()
}
