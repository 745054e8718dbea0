package bridge

import (
	"context"
	"encoding/json"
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
	defer s.delivery.backlog.need()()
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
		left := wakeGrace - time.Since(s.thread.lastRecord)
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

// Snapshot is all that a host has to store to go on after its own restart.
type Snapshot struct {
	// Seq is the number of the last event that it covers. That one may not have been read yet.
	Seq int64
	// Translator is for [translator.Restore].
	Translator []byte
	// Retry is the planner's JSON, or nil without [Options.Retry].
	Retry json.RawMessage
}

// Snapshot returns the state of the translator and of the planner, both as of one moment.
func (s *Session) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := Snapshot{Seq: s.thread.tr.State().Seq, Translator: s.thread.tr.Snapshot()}
	if s.opts.Retry != nil {
		snapshot.Retry, _ = s.opts.Retry.MarshalJSON() // the dialect lets in no time that JSON cannot hold
	}
	return snapshot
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
