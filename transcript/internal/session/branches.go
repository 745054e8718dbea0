package session

import (
	"slices"
	"sort"
)

// maxBranchTurns bounds the turns that a rewind can name.
const maxBranchTurns = 50_000

// branches is the tree of turns that rewinds make of a conversation.
type branches struct {
	// all is in the order of their places.
	all []*branchTurn
	// tip is the turn that the conversation goes on from, or nil.
	tip      *branchTurn
	lastTurn string
}

type branchTurn struct {
	// id is empty for the mark of a branch.
	id string
	// place is the number of its cycle, as in [history].
	place              int
	before             *branchTurn
	command, abandoned bool
}

// cycleClosed is given the latest turn to have started, which is an earlier one if the cycle had none.
func (b *branches) cycleClosed(turn string, place int, command bool) {
	if turn == b.lastTurn {
		b.markBranch(place)
		return
	}
	b.lastTurn = turn
	b.add(&branchTurn{id: turn, place: place, command: command})
}

// markBranch is for a place with no turn. If a rewind has come since the last turn, the place must not pass for that turn's.
func (b *branches) markBranch(place int) {
	if len(b.all) > 0 && b.tip != b.all[len(b.all)-1] {
		b.add(&branchTurn{place: place, command: true})
	}
}

func (b *branches) add(turn *branchTurn) {
	if len(b.all) == maxBranchTurns {
		b.all[0].before, b.all = nil, b.all[1:]
	}
	turn.before, b.tip, b.all = b.tip, turn, append(b.all, turn)
}

// goOnFrom returns the turns that are left behind, and those that count again. A resume can pass over the
// slash commands at the end, and that alone is no rewind.
func (b *branches) goOnFrom(place int) (abandoned, restored []string) {
	var target *branchTurn
	if later := sort.Search(len(b.all), func(i int) bool { return b.all[i].place > place }); later > 0 {
		target = b.all[later-1]
	}
	left, regained := pathsToCommonTurn(b.tip, target)
	b.tip = target
	for _, turn := range slices.Backward(regained) {
		if turn.abandoned {
			turn.abandoned, restored = false, append(restored, turn.id)
		}
	}
	if slices.ContainsFunc(left, func(t *branchTurn) bool { return !t.command }) {
		for _, turn := range slices.Backward(left) {
			if turn.id != "" {
				turn.abandoned, abandoned = true, append(abandoned, turn.id)
			}
		}
	}
	return abandoned, restored
}

// pathsToCommonTurn lists what only a, and what only b, comes after, the latest first.
func pathsToCommonTurn(a, b *branchTurn) (onlyA, onlyB []*branchTurn) {
	for a != b {
		if b == nil || a != nil && a.place > b.place {
			onlyA, a = append(onlyA, a), a.before
		} else {
			onlyB, b = append(onlyB, b), b.before
		}
	}
	return onlyA, onlyB
}

// startAnew is for a conversation that is no branch of the one before it.
func (b *branches) startAnew() { b.all, b.tip = nil, nil }
