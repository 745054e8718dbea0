package translator

import (
	"cmp"
	"slices"
	"strconv"
)

const unnamedPrefix = "input-"

type input struct {
	id string
	// anonymous says that the id is ours, so the CLI cannot name it.
	anonymous bool
	// serial is its place in the order of acceptance, from 1.
	serial int64
}

func (in input) key() string { return in.id }

// inputs is the ledger of accepted inputs that are in no turn yet. No line costs
// more for the inputs that it leaves pending.
type inputs struct {
	pending table[input]
	// anonymous and named are parts of pending. The CLI has taken the named ones
	// up, and they wait for the line that shows in which cycle (rule 1).
	anonymous, named table[input]

	lastSerial   int64
	unnamedCount int64
	// foldableUpTo is the last input to be accepted before the running cycle's
	// latest root tool result (rule 3).
	foldableUpTo int64
}

func (l *inputs) add(in *input) {
	l.remove(in.id)
	l.lastSerial++
	in.serial = l.lastSerial
	l.pending.add(in)
	if in.anonymous {
		l.anonymous.add(in)
	}
}

func (l *inputs) remove(id string) {
	l.pending.remove(id)
	l.anonymous.remove(id)
	l.named.remove(id)
}

func (l *inputs) nextID() string {
	l.unnamedCount++
	return unnamedPrefix + strconv.FormatInt(l.unnamedCount, 10)
}

// find returns the pending inputs among ids.
func (l *inputs) find(ids []string) []*input {
	var found []*input
	for _, id := range ids {
		if in := l.pending.get(id); in != nil {
			found = append(found, in)
		}
	}
	return found
}

func (l *inputs) markNamed(ids ...string) {
	for _, in := range l.find(ids) {
		l.named.add(in)
	}
}

func (l *inputs) toolReturned() { l.foldableUpTo = l.lastSerial }

func (l *inputs) cycleChanged() { l.foldableUpTo = 0 }

// untracked is rule 2: it leaves out the inputs that the CLI is going to name.
func (l *inputs) untracked(p process) *table[input] {
	if p.printsLifecycle {
		return &l.anonymous
	}
	return &l.pending
}

// guessForNewCycle is rule 3, for the start of a cycle.
func (l *inputs) guessForNewCycle(p process) []*input {
	var batch []*input
	for in := range l.untracked(p).rows() {
		batch = append(batch, in)
		if p.oneInputPerCycle {
			break
		}
	}
	return batch
}

// guessFolded is rule 3, for a cycle that goes on after a tool result.
func (l *inputs) guessFolded(p process) []*input {
	var folded []*input
	for in := range l.untracked(p).rows() {
		if in.serial > l.foldableUpTo {
			break
		}
		folded = append(folded, in)
	}
	return folded
}

// inOrder returns the ids of some inputs, oldest first and once each.
func inOrder(lists ...[]*input) []string {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b *input) int { return cmp.Compare(a.serial, b.serial) })
	return keysOf(slices.Compact(all))
}
