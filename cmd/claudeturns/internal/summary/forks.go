package summary

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"unique"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// This file finds the turns that a fork has copied from another thread. Its file says so only if it has given them new uuids.
//
// Take threads with the turns A B and A C. Both start with A, so the one whose next turn is the
// later inherits it, whichever is really the fork. If A C was forked after B, its saved totals
// have B in them too, though it has no row of B. That shows as tokens that no turn of its own explains.

// mark is what is kept of each turn.
type mark struct {
	// key is the same for a turn and its copy, and zero if the turn has nothing to know it by.
	key uint64
	// end is a key of its last message, which is all that a fork may have of it.
	end     uint64
	began   int64 // in milliseconds
	outcome unique.Handle[outcome]
	// These are the thread's totals when the next turn began, or at its end.
	usage           turns.Usage
	cost, drainCost turns.Money
	suppressed      int
}

// identity is what a key is made of.
type identity struct {
	id    string
	began int64
}

type outcome struct {
	status   turns.Status
	category turns.Category
}

var (
	seed = maphash.MakeSeed()
	// numbered matches the ids of redacted transcripts, which all of them share.
	numbered = regexp.MustCompile(`^(00000000-0000-|id\d)`)
)

// markOf knows a turn by its first prompt's uuid and time, or else by its last message.
func markOf(t *view.Turn) mark {
	m := mark{began: t.Began.UnixMilli(), outcome: unique.Make(outcome{t.End.Status, cmp.Or(t.End.Error, &turns.Error{}).Category})}
	id := t.End.Checkpoint
	if id != "" && !numbered.MatchString(id) {
		m.end = maphash.String(seed, id)
	}
	if len(t.End.Inputs) > 0 && !strings.HasPrefix(t.End.Inputs[0], "input-") && !t.Began.IsZero() {
		id = t.End.Inputs[0]
	}
	if id != "" && (!t.Began.IsZero() || !numbered.MatchString(id)) {
		m.key = maphash.Comparable(seed, identity{id, m.began})
	}
	return m
}

func (r *Row) closeMark(now view.Totals) {
	if len(r.history) > 0 {
		m := &r.history[len(r.history)-1]
		m.usage, m.cost, m.drainCost, m.suppressed = now.Usage, now.Cost, now.DrainCost, now.Suppressed
	}
}

// restoreKeys gives each turn that was copied under a new uuid the key of its original, which it knows by its time.
// Where that is not among the rows, the copies in the forks of one session get one key.
func restoreKeys(rows []*Row) {
	bySession, restored := map[string]*Row{}, map[*Row]bool{}
	for _, r := range rows {
		bySession[r.SessionID] = r
	}
	var restore func(r *Row)
	restore = func(r *Row) {
		if r.forkedFrom == "" || restored[r] {
			return
		}
		restored[r] = true
		originals := map[int64]uint64{}
		parent, isListed := bySession[r.forkedFrom]
		if isListed {
			restore(parent)
			for _, m := range parent.history {
				originals[m.began] = m.key
			}
		}
		for i, m := range r.history {
			if key, isCopy := originals[m.began]; isCopy {
				r.history[i].key = key
			} else if !isListed {
				r.history[i].key = maphash.Comparable(seed, identity{r.forkedFrom, m.began})
			}
		}
	}
	for _, r := range rows {
		restore(r)
	}
}

// completeFirstTurns is for a fork that was made after a compaction, and starts in the middle of a turn. That turn
// gets the key and the time of the earliest that ends on the same message.
func completeFirstTurns(rows []*Row) {
	whole := map[uint64]mark{}
	for _, r := range rows {
		whole[r.history[0].end] = r.history[0]
	}
	delete(whole, 0)
	for _, r := range rows {
		for _, m := range r.history {
			if other, wanted := whole[m.end]; wanted && m.began < other.began {
				whole[m.end] = m
			}
		}
	}
	for _, r := range rows {
		if m, found := whole[r.history[0].end]; found {
			r.history[0].key, r.history[0].began = m.key, m.began
		}
	}
}

// forkRank puts a session before its fork.
func (r *Row) forkRank() int {
	if r.forkedFrom != "" {
		return 1
	}
	return 0
}

// findInherited takes the rows in the order of their turns' times.
// A fork starts with turns of its parent, though after a compaction not with the first.
func findInherited(rows []*Row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return len(r.history) == 0 })
	completeFirstTurns(rows)
	restoreKeys(rows)
	slices.SortStableFunc(rows, func(a, b *Row) int {
		return cmp.Or(slices.CompareFunc(a.history, b.history, func(a, b mark) int { return cmp.Compare(a.began, b.began) }),
			cmp.Compare(a.forkRank(), b.forkRank()),
			cmp.Compare(b.Usage.Total(), a.Usage.Total())) // a fork has no files of subagents
	})
	// found has, for each turn that some thread starts with, the histories from that turn on.
	found := map[uint64][][]mark{}
	for _, r := range rows {
		found[r.history[0].key] = nil
	}
	delete(found, 0)
	for _, r := range rows {
		var best overlap
		for _, other := range slices.Backward(found[r.history[0].key]) {
			if o := overlapOf(other, r.history); o.turns >= best.turns {
				best = o
			}
		}
		r.inherit(best)
		for i, m := range r.history {
			if others, wanted := found[m.key]; wanted && r.Inherited.Turns < len(r.history) {
				found[m.key] = append(others, r.history[i:])
			}
		}
	}
}

// overlap is how many of a fork's first turns its parent has, and the parent's turns from the last of those on.
type overlap struct {
	turns    int
	fromLast []mark
}

// overlapOf goes by the last turn that both have. Before it they can differ: a fork leaves out what a rewind
// has abandoned, and one of the two rows that a terminal saves of a /compact.
func overlapOf(parent, fork []mark) (o overlap) {
	for i, j := 0, 0; i < len(parent) && j < len(fork); {
		switch theirs, ours := parent[i], fork[j]; {
		case theirs.began < ours.began:
			i++
		case theirs.began > ours.began:
			j++
		case theirs.key == ours.key:
			o, i, j = overlap{j + 1, parent[i:]}, i+1, j+1
		default:
			return o
		}
	}
	return o
}

func (r *Row) inherit(parent overlap) {
	r.Inherited = view.Totals{Turns: parent.turns}
	old := &r.Inherited
	if old.Turns == 0 {
		return
	}
	for _, m := range r.history[:old.Turns] {
		countOutcome(old, m.outcome.Value().status)
	}
	last := r.history[old.Turns-1]
	old.Usage, old.Cost, old.DrainCost, old.Suppressed = last.usage, last.cost, last.drainCost, last.suppressed
	if r.forkedFrom != "" { // such a fork counts its cost from zero
		old.Cost = 0
		return
	}
	// The totals that a fork saves go on from all that its parent had spent by then, later turns too.
	atFork := parent.fromLast[0]
	for _, m := range parent.fromLast[1:] {
		if old.Turns < len(r.history) && m.began < r.history[old.Turns].began {
			atFork = m
		}
	}
	if later := atFork.usage.Total() - parent.fromLast[0].usage.Total(); later > r.Usage.Total()-r.turnTokens {
		atFork = parent.fromLast[0]
	}
	if r.HasCost && atFork.cost > 0 && atFork.cost >= old.Cost {
		old.Cost = min(atFork.cost, r.Cost)
		old.Usage = combine(combine(old.Usage, atFork.usage, func(a, b int64) int64 { return max(a, b) }), r.Usage,
			func(a, b int64) int64 { return min(a, b) })
	}
}
