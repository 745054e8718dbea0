package session

import (
	"cmp"
	"time"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// history knows where each row of the main agent stands in the conversation. A place is the
// number of a cycle, and 0 is before the first.
type history struct {
	places  recent.Map[int]
	current int
	// linked says that rows name their parents, so that one with none starts a new root.
	linked bool

	session recent.Key

	// originals has the row that first held each block, for telling a copy under a new uuid.
	originals recent.Map[recent.Key]
	latest    time.Time
	copying   bool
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

// enterSession reports whether a prompt is of another session than the last, as in files that were joined.
func (h *history) enterSession(id string) bool {
	before := h.session
	h.session = cmp.Or(keyOfID(id), before)
	return before != 0 && before != h.session
}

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
