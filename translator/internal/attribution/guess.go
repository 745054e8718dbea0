package attribution

import (
	"iter"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/table"
)

// This file guesses where inputs go that the CLI does not name: at the start of a cycle, in its
// middle, and at its result. It goes by a model of the CLI's queue, and changes nothing.

// guessNewCycle returns the inputs that a cycle which begins now is taken to answer,
// besides the named ones, and what is left in doubt.
func (a *Tracker) guessNewCycle() ([]*Input, doubt) {
	hasInput := a.cycleHasInput()
	batch := a.nextBatch(hasInput)
	if len(batch) == 0 {
		if a.inputs.foldGuessed && !hasInput && a.wakes.AwaitingWake == 0 {
			return nil, afterGuessedFold
		}
		return nil, noDoubt
	}
	first := batch[0]
	willBeEchoed := a.process.echoesAll() && !first.Kind.IsCommand()
	allWereLeftOut := !slices.ContainsFunc(batch, func(in *Input) bool { return in.serial > a.inputs.leftOutUpTo })
	switch {
	case !hasInput && willBeEchoed && a.wakes.AwaitingWake > 0:
		return nil, untilEcho
	case !hasInput && a.wakeComesBefore(first):
		return nil, takenForWake
	case a.process.echoesAll() && !first.Anonymous:
		return batch[:1], noDoubt // the echo names the others
	case allWereLeftOut:
		return batch, inputsMayBeAnsweredAlready
	}
	return batch, noDoubt
}

// cycleHasInput reports that the cycle to come already belongs to an input.
func (a *Tracker) cycleHasInput() bool { return a.turn != nil || a.inputs.named.Len() > 0 }

// wakeComesBefore goes by the order of lines. It does so only for a CLI whose result
// will say if that was wrong.
func (a *Tracker) wakeComesBefore(in *Input) bool {
	switch {
	case !a.process.MarksWakes:
		return false
	case a.process.Queueing == byKind && !in.Anonymous:
		return false // this CLI is about to name it
	case a.process.Queueing == byKind || in.Kind.IsCommand():
		// These reports are not held back for a wake. A forked skill prints those of its own work.
		return a.wakes.Order == reportBeforeInput
	}
	return a.wakes.Order != noReport
}

// guessFolded returns the inputs that a cycle takes up as it goes on after a tool result.
func (a *Tracker) guessFolded() []*Input {
	if a.process.echoesAll() || a.inputs.foldableUpTo == 0 {
		return nil
	}
	var folded []*Input
	for in := range foldable(a.untracked()) {
		if in.serial > a.inputs.foldableUpTo {
			break
		}
		folded = append(folded, in)
	}
	return folded
}

// wouldFoldTurn reports that, if the open turn is only watching a wake, the CLI folds its
// input into that wake unseen. With echoes it would be seen.
func (a *Tracker) wouldFoldTurn() bool {
	return a.turn != nil && a.turn.claim == guessed && !a.process.echoesAll() && a.turn.inputs.First((*Input).canFold) != nil
}

// guessEchoed returns the inputs with no uuid that an echo of an unknown one stands for.
func (a *Tracker) guessEchoed() []*Input {
	if a.Cycle.phase == afterTool {
		for in := range foldable(&a.inputs.anonymous) {
			if a.inputs.named.Get(in.ID) == nil {
				return []*Input{in}
			}
		}
	}
	if a.Cycle.phase != running || a.cycleHasInput() {
		return nil
	}
	return slices.DeleteFunc(a.nextBatch(false), func(in *Input) bool { return !in.Anonymous })
}

// guessAtResult returns the inputs that a result takes up without naming them.
func (a *Tracker) guessAtResult(r *dialect.Result) []*Input {
	switch {
	case r.Wake || a.Cycle.owed != nothingOwed:
		return nil
	case a.Cycle.phase == idle: // the result is a whole cycle by itself
		return a.nextBatch(a.cycleHasInput())
	case a.Cycle.doubt.passedOverInput() && !a.turn.HasInputs():
		// No origin, from a CLI that marks its wakes: the cycle was the input's after all.
		return a.nextBatch(false)
	case a.Cycle.doubt == inputsMayBeAnsweredAlready && a.inputs.leftOutUpTo > a.inputs.dueUpTo:
		return a.untracked().Where(func(in *Input) bool {
			return in.serial > a.inputs.dueUpTo && in.serial <= a.inputs.leftOutUpTo && in.canFold()
		})
	}
	return nil
}

// maxPassedOver is how many inputs a guess looks past for one that fits, so that a long
// queue does not make every line slow.
const maxPassedOver = 64

// untracked holds the pending inputs that a guess may take: not those that lifecycle lines will name.
func (a *Tracker) untracked() *table.Table[Input] {
	if a.process.PrintsLifecycle {
		return &a.inputs.anonymous
	}
	return &a.inputs.pending
}

// nextBatch is what the CLI takes from its queue for a cycle: the inputs that were waiting
// when the last one ended. If none were, it was idle, and began on the first to come.
// alreadyBegun says that it has begun on another input, which is not in the queue.
func (a *Tracker) nextBatch(alreadyBegun bool) []*Input {
	var queue []*Input
	q, passedOver := a.process.Queueing, 0
	for in := range a.untracked().Rows() {
		if a.inputs.named.Get(in.ID) != nil {
			continue
		}
		first := len(queue) == 0 && !alreadyBegun
		// With no version to go by, a burst is kept together, so that none is left waiting.
		inBurst := q == unknownQueueing && in.Priority != dialect.PriorityNow
		if in.serial > a.inputs.dueUpTo && !first && !inBurst {
			break
		}
		queue = append(queue, in)
		if passedOver > 0 || !q.merges(queue[0], in) {
			passedOver++
		}
		if q == oneAtATime || passedOver > maxPassedOver {
			break
		}
	}
	return q.head(queue)
}

// head returns the inputs of the highest priority that go into one cycle.
func (q queueing) head(queue []*Input) []*Input {
	if q == unknownQueueing {
		return queue
	}
	order := []dialect.Priority{dialect.PriorityNow, dialect.PriorityNext, dialect.PriorityLater}
	slices.SortStableFunc(queue, func(a, b *Input) int { return slices.Index(order, a.Priority) - slices.Index(order, b.Priority) })
	for i, in := range queue {
		if !q.merges(queue[0], in) {
			return queue[:i]
		}
	}
	return queue
}

// merges reports whether an input can share the cycle of the first in a batch.
func (q queueing) merges(first, in *Input) bool {
	switch {
	case q == unknownQueueing || in == first:
		return true
	case q == byKind:
		return in.Kind == first.Kind && in.Priority == first.Priority && !in.Kind.IsCommand()
	}
	return (in.Kind == ContextOnly) == (first.Kind == ContextOnly)
}

// foldable ranges over the inputs in a queue that the CLI would add to a running cycle.
func foldable(queue *table.Table[Input]) iter.Seq[*Input] {
	return func(yield func(*Input) bool) {
		passedOver := 0
		for in := range queue.Rows() {
			if !in.canFold() {
				passedOver++
			} else if !yield(in) {
				return
			}
			if passedOver > maxPassedOver {
				return
			}
		}
	}
}
