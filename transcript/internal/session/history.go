package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// maxStanding bounds the turns that a rewind can name.
const maxStanding = 50_000

// history knows where each row of the main agent stands in the conversation. A place is the
// number of a cycle, and 0 is before the first.
type history struct {
	places  recent.Map[int]
	current int
	// linked says that rows name their parents, so that one with none starts a new root.
	linked bool

	// standing lists the turns that no rewind has abandoned.
	standing []standingTurn
	lastTurn string
	session  recent.Key

	// originals has the row that first held each block, for telling a copy under a new uuid.
	originals recent.Map[recent.Key]
	latest    time.Time
	copying   bool
}

type standingTurn struct {
	id      string
	place   int
	command bool
}

func (h *history) has(row recent.Key) bool { return h.places.Has(row) }

// enter puts a row where its parent is. One that is part of a cycle is then moved there.
func (h *history) enter(r *Row) {
	place := h.current
	if r.saysParent {
		place = h.placeOf(r.parent)
	}
	h.put(r.key, place)
	h.linked = h.linked || r.parent != 0
}

func (h *history) moveToCurrent(r *Row) { h.put(r.key, h.current) }

func (h *history) put(row recent.Key, place int) {
	if row != 0 {
		h.places.Put(row, place)
	}
}

// placeOf takes the parent that a row names, which is zero for a root.
func (h *history) placeOf(parent recent.Key) int {
	if parent == 0 && h.linked {
		return 0
	}
	place, known := h.places.Get(parent)
	if !known {
		place = h.current
		h.put(parent, place) // two prompts can share a parent that was never written
	}
	return place
}

func (h *history) cycleOpened() { h.current++ }

// cycleClosed is given the latest turn to have started, which is an earlier one if the cycle had none.
func (h *history) cycleClosed(turn string, command bool) {
	if turn != h.lastTurn {
		h.lastTurn = turn
		h.standing = append(h.standing[max(0, len(h.standing)+1-maxStanding):], standingTurn{turn, h.current, command})
	}
}

// rewindTo returns the turns that come after a row, and abandons them. A resume can pass over the slash commands
// at the end, and that alone is no rewind.
func (h *history) rewindTo(row recent.Key) (abandoned []string) {
	place, kept := h.placeOf(row), len(h.standing)
	for kept > 0 && h.standing[kept-1].place > place {
		kept--
	}
	gone := h.standing[kept:]
	h.standing = h.standing[:kept]
	if !slices.ContainsFunc(gone, func(t standingTurn) bool { return !t.command }) {
		return nil
	}
	for _, turn := range gone {
		abandoned = append(abandoned, turn.id)
	}
	return abandoned
}

// enterSession reports whether a prompt is of another session than the last, as in files that were joined.
func (h *history) enterSession(id string) bool {
	before := h.session
	h.session = cmp.Or(keyOfID(id), before)
	return before != 0 && before != h.session
}

// startAnew is for a conversation that is no branch of the one before it.
func (h *history) startAnew() { h.standing = nil }

// isCopy reports whether an earlier row had these blocks at the same time, and remembers them
// if none did. A copy of the history goes back in time, or starts a new root.
func (h *history) isCopy(r *Row, blocks ...recent.Key) bool {
	if r.at.IsZero() || len(blocks) == 0 {
		return false
	}
	stamp := recent.KeyOf(r.stamp)
	isCopy := h.copying || r.at.Before(h.latest) || r.isRoot()
	var original recent.Key
	for _, block := range blocks {
		row, known := h.originals.Get(stamp ^ block)
		if !known {
			h.originals.Put(stamp^block, r.key)
		}
		original, isCopy = row, isCopy && known
	}
	if h.copying = isCopy; r.at.After(h.latest) {
		h.latest = r.at
	}
	if place, known := h.places.Get(original); known && isCopy {
		h.put(r.key, place)
	}
	return isCopy
}
