package bridge

import (
	"context"
	"sync/atomic"
)

// Slots caps how many CLIs run at once, over all the sessions that share it. A CLI that finds none free
// waits for one, first come first served, and its inputs wait with it. It is safe for concurrent use.
type Slots struct {
	taken  chan struct{}
	closed atomic.Bool
}

// NewSlots returns room for count CLIs, and for at least one.
func NewSlots(count int) *Slots { return &Slots{taken: make(chan struct{}, max(count, 1))} }

// Close gives no further slot out. Call it before you close the sessions, or the end of one CLI starts the next.
func (s *Slots) Close() { s.closed.Store(true) }

// tryTake and free take nil for no cap.
func (s *Slots) tryTake() bool {
	if s == nil {
		return true
	}
	select {
	case s.taken <- struct{}{}:
		return s.keepUnlessClosed()
	default:
		return false
	}
}

// take returns false only once the context has ended.
func (s *Slots) take(ctx context.Context) bool {
	select {
	case s.taken <- struct{}{}:
		if s.keepUnlessClosed() {
			return true
		}
		<-ctx.Done()
	case <-ctx.Done():
	}
	return false
}

func (s *Slots) keepUnlessClosed() bool {
	if s.closed.Load() {
		s.free()
		return false
	}
	return true
}

func (s *Slots) free() {
	if s != nil {
		<-s.taken
	}
}
