package bridge

import (
	"context"
	"time"

	"github.com/claudeturns/claudeturns/translator"
)

// This file is how a host looks at a session.

// wakeGrace is how long the CLI gets to wake after a task. It does so within milliseconds, or never.
const wakeGrace = 500 * time.Millisecond

// State returns the translator's state. It can be ahead of the events that have
// been read: compare its Seq with theirs.
func (s *Session) State() translator.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thread.tr.State()
}

// Wait returns when the work is done: the thread has settled, no retry is pending, and a wake that
// may follow has had half a second of silence to come. A background shell is not waited for. The
// state's Seq is that of the last event so far.
//
// A request that is open keeps it waiting, so answer those from another goroutine. It returns
// [ErrClosed] if the session closes first.
func (s *Session) Wait(ctx context.Context) (translator.State, error) {
	defer s.delivery.backlog.readAhead()()
	alarm := time.AfterFunc(wakeGrace, func() { s.update(func() {}) })
	defer alarm.Stop()
	var (
		state  translator.State
		closed bool
	)
	err := s.await(ctx, func() bool {
		state, closed = s.thread.tr.State(), s.closing
		if closed || !state.Settled {
			return closed
		}
		if _, why := s.pendingRetry(); why == "" {
			return false
		}
		left := wakeGrace - time.Since(s.thread.lastChange)
		if state.WakeMayFollow && left > 0 {
			alarm.Reset(left)
			return false
		}
		return true
	})
	if closed {
		return state, ErrClosed
	}
	return state, err
}

// PID returns the id of the CLI's process, which on Unix is also that of its group. It is zero
// while none runs, and for a moment after the call that starts one.
func (s *Session) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil || s.link.process == nil {
		return 0
	}
	return s.link.process.PID
}
