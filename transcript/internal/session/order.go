package session

import (
	"slices"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// A row waits for its parent this long. The CLI writes rows only a few places out of order,
// and some parents are never written at all.
const (
	maxWaitingRows  = 32
	maxWaitingBytes = 16 << 20
)

// order lets a row go before one that names it as its parent. All others keep their order.
type order struct {
	waiting []Row
	current Row
	bytes   int
}

type patience int

const (
	mayWait patience = iota
	noMoreRows
)

func (o *order) add(r *Row) {
	o.waiting, o.bytes = append(o.waiting, *r), o.bytes+r.size()
}

func (o *order) hasRoom() bool { return len(o.waiting) < maxWaitingRows && o.bytes < maxWaitingBytes }

// next returns the row to read now, or nil. It is valid until the next call.
func (o *order) next(hasRead func(recent.Key) bool, p patience) *Row {
	if len(o.waiting) == 0 {
		return nil
	}
	first := 0
	for range o.waiting { // no further, since parents can form a ring
		parent := o.waiting[first].parent
		if parent == 0 || hasRead(parent) {
			break
		}
		i := slices.IndexFunc(o.waiting, func(r Row) bool { return r.key == parent })
		if i >= 0 {
			first = i
		} else if p == mayWait && o.hasRoom() {
			return nil
		}
	}
	o.current = o.waiting[first]
	o.waiting, o.bytes = slices.Delete(o.waiting, first, first+1), o.bytes-o.current.size()
	return &o.current
}
