package translator

import (
	"iter"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file models the CLI's queue, for the inputs that it does not name. It changes nothing.

// maxPassedOver is how many inputs a guess looks past for one that fits, so that a long
// queue does not make every line slow.
const maxPassedOver = 64

// untracked is rule 2: it leaves out the inputs that lifecycle lines will name.
func (s *state) untracked() *table[input] {
	if s.process.printsLifecycle {
		return &s.inputs.anonymous
	}
	return &s.inputs.pending
}

// nextBatch is what the CLI takes from its queue for a cycle: the inputs that were waiting
// when the last one ended. If none were, it was idle, and began on the first to come.
// alreadyBegun says that it has begun on another input, which is not in the queue.
func (s *state) nextBatch(alreadyBegun bool) []*input {
	var queue []*input
	q, passedOver := s.process.queueing, 0
	for in := range s.untracked().rows() {
		if s.inputs.named.get(in.id) != nil {
			continue
		}
		first := len(queue) == 0 && !alreadyBegun
		// With no version to go by, a burst is kept together, so that none is left waiting.
		inBurst := q == unknownQueueing && in.priority != dialect.PriorityNow
		if in.serial > s.inputs.dueUpTo && !first && !inBurst {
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
func (q queueing) head(queue []*input) []*input {
	if q == unknownQueueing {
		return queue
	}
	order := []dialect.Priority{dialect.PriorityNow, dialect.PriorityNext, dialect.PriorityLater}
	slices.SortStableFunc(queue, func(a, b *input) int { return slices.Index(order, a.priority) - slices.Index(order, b.priority) })
	for i, in := range queue {
		if !q.merges(queue[0], in) {
			return queue[:i]
		}
	}
	return queue
}

// merges reports whether an input can share the cycle of the first in a batch.
func (q queueing) merges(first, in *input) bool {
	switch {
	case q == unknownQueueing || in == first:
		return true
	case q == byKind:
		return in.kind == first.kind && in.priority == first.priority && !in.kind.isCommand()
	}
	return (in.kind == contextOnly) == (first.kind == contextOnly)
}

// foldable ranges over the inputs in a queue that the CLI would add to a running cycle.
func foldable(queue *table[input]) iter.Seq[*input] {
	return func(yield func(*input) bool) {
		passedOver := 0
		for in := range queue.rows() {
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
