package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file guesses where inputs go that the CLI does not name: rules 2 and 3. It
// changes nothing.

// doubt is why a cycle may yet prove to be that of an input which it was not given.
type doubt string

const (
	noDoubt doubt = ""
	// takenForWake: an input was waiting, but a task's report pointed to a wake.
	takenForWake doubt = "taken_for_wake"
	// untilEcho: an input was waiting, and its echo or the first message will tell.
	untilEcho doubt = "until_echo"
	// afterGuessedFold: the cycle before was given an input that may have missed it.
	afterGuessedFold doubt = "after_guessed_fold"
	// behindSkipped: it was given inputs that may have had their answer already. Those
	// that came after them join at its result, or every later answer would land one
	// input too early.
	behindSkipped doubt = "behind_skipped"
)

// untracked is rule 2: it leaves out the inputs that lifecycle lines will name.
func (s *state) untracked() *table[input] {
	if s.process.printsLifecycle {
		return &s.inputs.anonymous
	}
	return &s.inputs.pending
}

// guessNewCycle returns the inputs that a cycle which begins now is taken to answer,
// besides the named ones, or the reason to hold them back.
func (s *state) guessNewCycle() ([]*input, doubt) {
	batch := s.nextBatch()
	switch {
	case len(batch) == 0 && s.inputs.foldGuessed && !s.cycleHasInput() && s.wakes.unheard == 0:
		return nil, afterGuessedFold
	case len(batch) == 0:
		return nil, noDoubt
	case s.cycleHasInput():
	case s.process.echoesAll() && s.wakes.unheard > 0 && !batch[0].kind.isCommand():
		return nil, untilEcho
	case s.wakeComesBefore(batch[0]):
		return nil, takenForWake
	}
	switch {
	case s.process.echoesAll() && !batch[0].anonymous:
		return batch[:1], noDoubt // the echo names the others
	case !slices.ContainsFunc(batch, func(in *input) bool { return in.serial > s.inputs.skippedUpTo }):
		return batch, behindSkipped
	}
	return batch, noDoubt
}

// cycleHasInput reports that the cycle to come already belongs to an input.
func (s *state) cycleHasInput() bool { return s.turn != nil || s.inputs.named.len() > 0 }

// wakeComesBefore goes by the order of lines. It does so only for a CLI whose result
// will say if that was wrong.
func (s *state) wakeComesBefore(in *input) bool {
	switch {
	case !s.process.marksWakes:
		return false
	case s.process.queueing == byKind && !in.anonymous:
		return false // this CLI is about to name it
	case s.process.queueing == byKind || in.kind.isCommand():
		// These reports are not held back for a wake. A forked skill prints those of its own work.
		return s.wakes.order == reportBeforeInput
	}
	return s.wakes.order != noReport
}

// nextBatch is what the CLI takes from its queue: the inputs that were waiting when
// the last cycle ended. If none were, it was idle, and began on the first to come.
func (s *state) nextBatch() []*input {
	var batch []*input
	for in := range s.untracked().rows() {
		if s.inputs.named.get(in.id) != nil {
			continue
		}
		first := len(batch) == 0 && !s.cycleHasInput()
		// With no version to go by, a burst is kept together, so that none is left waiting.
		inBurst := s.process.queueing == unknownQueueing && in.priority != dialect.PriorityNow
		if in.serial > s.inputs.dueUpTo && !first && !inBurst {
			break
		}
		batch = append(batch, in)
		if s.process.queueing == oneAtATime {
			break
		}
	}
	if s.process.queueing == unknownQueueing {
		return batch
	}
	return mergeable(batch, s.process.queueing)
}

// mergeable sorts a queue by priority, and returns as much of its start as goes into one
// cycle. No CLI merges context with prompts.
func mergeable(queue []*input, q queueing) []*input {
	order := []dialect.Priority{dialect.PriorityNow, dialect.PriorityNext, dialect.PriorityLater}
	slices.SortStableFunc(queue, func(a, b *input) int { return slices.Index(order, a.priority) - slices.Index(order, b.priority) })
	for i, in := range queue {
		first := queue[0]
		otherKind := in.priority != first.priority || in.kind.isCommand() || first.kind.isCommand()
		if i > 0 && ((in.kind == contextOnly) != (first.kind == contextOnly) || q == byKind && otherKind) {
			return queue[:i]
		}
	}
	return queue
}

// guessFolded returns the inputs that a cycle takes up as it goes on after a tool result.
func (s *state) guessFolded() []*input {
	if s.process.echoesAll() {
		return nil
	}
	var folded []*input
	for in := range s.untracked().rows() {
		if in.serial > s.inputs.foldableUpTo {
			break
		}
		if in.canFold() {
			folded = append(folded, in)
		}
	}
	return folded
}

// guessEchoed returns the inputs with no uuid that an echo of an unknown one stands for.
func (s *state) guessEchoed() []*input {
	if s.cycle.phase == afterTool {
		for in := range s.inputs.anonymous.rows() {
			if in.canFold() && s.inputs.named.get(in.id) == nil {
				return []*input{in}
			}
		}
	}
	if s.cycle.phase != running || s.cycleHasInput() {
		return nil
	}
	return slices.DeleteFunc(s.nextBatch(), func(in *input) bool { return !in.anonymous })
}

// guessAtResult returns the inputs that a result takes up without naming them.
func (s *state) guessAtResult(r *dialect.Result) []*input {
	passedOver := s.cycle.doubt == takenForWake || s.cycle.doubt == untilEcho
	switch {
	case r.Wake || s.cycle.owed != nothingOwed:
		return nil
	case s.cycle.phase == idle: // the result is a whole cycle by itself
		return s.nextBatch()
	case passedOver && !s.turn.hasInputs():
		// No origin, from a CLI that marks its wakes: the cycle was the input's after all.
		waited := *s
		waited.turn = nil
		return waited.nextBatch()
	case s.cycle.doubt == behindSkipped:
		return s.untracked().where(func(in *input) bool {
			return in.serial > s.inputs.dueUpTo && in.serial <= s.inputs.skippedUpTo && in.canFold()
		})
	}
	return nil
}
