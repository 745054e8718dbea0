package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file guesses where inputs go that the CLI does not name (rule 3): at the start of a
// cycle, in its middle, and at its result. It changes nothing.

// guessNewCycle returns the inputs that a cycle which begins now is taken to answer,
// besides the named ones, and what is left in doubt.
func (s *state) guessNewCycle() ([]*input, doubt) {
	hasInput := s.cycleHasInput()
	batch := s.nextBatch(hasInput)
	if len(batch) == 0 {
		if s.inputs.foldGuessed && !hasInput && s.wakes.unheard == 0 {
			return nil, afterGuessedFold
		}
		return nil, noDoubt
	}
	first := batch[0]
	willBeEchoed := s.process.echoesAll() && !first.kind.isCommand()
	allSkipped := !slices.ContainsFunc(batch, func(in *input) bool { return in.serial > s.inputs.skippedUpTo })
	switch {
	case !hasInput && willBeEchoed && s.wakes.unheard > 0:
		return nil, untilEcho
	case !hasInput && s.wakeComesBefore(first):
		return nil, takenForWake
	case s.process.echoesAll() && !first.anonymous:
		return batch[:1], noDoubt // the echo names the others
	case allSkipped:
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

// guessFolded returns the inputs that a cycle takes up as it goes on after a tool result.
func (s *state) guessFolded() []*input {
	if s.process.echoesAll() || s.inputs.foldableUpTo == 0 {
		return nil
	}
	var folded []*input
	for in := range foldable(s.untracked()) {
		if in.serial > s.inputs.foldableUpTo {
			break
		}
		folded = append(folded, in)
	}
	return folded
}

// wouldFoldTurn reports that, if the open turn is only watching a wake, the CLI folds its
// input into that wake unseen. With echoes it would be seen.
func (s *state) wouldFoldTurn() bool {
	return s.turn != nil && s.turn.claim == guessed && !s.process.echoesAll() && s.turn.inputs.first((*input).canFold) != nil
}

// guessEchoed returns the inputs with no uuid that an echo of an unknown one stands for.
func (s *state) guessEchoed() []*input {
	if s.cycle.phase == afterTool {
		for in := range foldable(&s.inputs.anonymous) {
			if s.inputs.named.get(in.id) == nil {
				return []*input{in}
			}
		}
	}
	if s.cycle.phase != running || s.cycleHasInput() {
		return nil
	}
	return slices.DeleteFunc(s.nextBatch(false), func(in *input) bool { return !in.anonymous })
}

// guessAtResult returns the inputs that a result takes up without naming them.
func (s *state) guessAtResult(r *dialect.Result) []*input {
	switch {
	case r.Wake || s.cycle.owed != nothingOwed:
		return nil
	case s.cycle.phase == idle: // the result is a whole cycle by itself
		return s.nextBatch(s.cycleHasInput())
	case s.cycle.doubt.passedOverInput() && !s.turn.hasInputs():
		// No origin, from a CLI that marks its wakes: the cycle was the input's after all.
		return s.nextBatch(false)
	case s.cycle.doubt == behindSkipped && s.inputs.skippedUpTo > s.inputs.dueUpTo:
		return s.untracked().where(func(in *input) bool {
			return in.serial > s.inputs.dueUpTo && in.serial <= s.inputs.skippedUpTo && in.canFold()
		})
	}
	return nil
}
