package bridge

import (
	"context"
	"encoding/json"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
)

// Snapshot is all that a host has to store to go on after its own restart.
type Snapshot struct {
	// Seq is the number of the last event that it covers. That one may not have been read yet.
	Seq int64 `json:"seq"`
	// Translator is for [translator.Restore].
	Translator []byte `json:"translator"`
	// Retry is the planner's JSON, or nil without [Options.Retry].
	Retry json.RawMessage `json:"retry,omitempty"`
	// Session is for [Options.Saved]. It holds what calls and answers have set, whether a retry may have
	// reached the CLI, and each input that has yet to be sent or to be sent again, with its files.
	Session json.RawMessage `json:"session,omitempty"`
}

// Needs returns the ids of the inputs to give as [Options.Inputs]. A durable session's snapshot has only
// the id of a large one, since a [Batch] has had it whole.
func (s Snapshot) Needs() []string { return thread.Needs(s.Session) }

// Snapshot returns the session's whole state, as of one moment.
func (s *Session) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Snapshot(s.thread.Snapshot())
}

// Batch is all that a session has done while the batch before it was stored, so a busy store gets fewer
// and larger ones. Store it whole or not at all.
type Batch struct {
	// Events go to the session's reader next, so do not change or keep them. There may be none.
	Events []turns.Event
	// Inputs are those that a durable session's events accept, with their files. Do not change them.
	Inputs []dialect.Input
	// Mirror is what the CLI has added to its session files; see [Options.Mirror].
	Mirror []dialect.Mirror
	// Snapshot is as of the last event. It is nil if they are all deltas, and nothing else has
	// changed. So the latest snapshot and the deltas after it are the whole state.
	Snapshot *Snapshot

	// These come with a Snapshot, and say when to open the thread again if it is the last. RetryAt is when its
	// pending retry is due. WaitingSince is set if it has work that lacks only a CLI, and is the earlier the
	// sooner that should get one. WaitingInputs counts the inputs that no CLI has.
	RetryAt, WaitingSince time.Time
	WaitingInputs         int
}

// outgoing is the part of a step that has to wait for the store.
type outgoing struct {
	events []queuedEvent
	link   *link
	lines  []thread.Line
	inputs []dialect.Input
	mirror []dialect.Mirror
}

// storing is what waits for [Options.Store]. The session's lock guards it.
type storing struct {
	waiting       []outgoing
	needsSnapshot bool
	// taken counts the steps that were to be stored, and stored those that are.
	taken, stored int
	err           error
}

// storeThenSend is called with the lock held.
func (s *Session) storeThenSend(out outgoing, needsSnapshot bool) {
	st := &s.storing
	switch {
	case s.opts.Store == nil:
		s.send(out)
	case s.invalid != nil, st.err != nil: // such a thread must not replace the stored one
	case needsSnapshot || len(out.events) > 0:
		st.waiting, st.needsSnapshot = append(st.waiting, out), st.needsSnapshot || needsSnapshot
		if st.taken++; st.taken == st.stored+1 {
			s.thread.Pause()
			go s.storeAll()
		}
	}
}

func (s *Session) send(out outgoing) {
	s.delivery.publish(out.events)
	for _, line := range out.lines {
		out.link.outbox.push(line)
	}
}

// storeAll ends when nothing is left to store.
func (s *Session) storeAll() {
	st := &s.storing
	for more := true; more; {
		steps, batch := s.nextBatch()
		err := s.opts.Store(s.values, batch)
		s.update(func() {
			if st.err = err; err != nil {
				more = false
				s.stopForGood()
				return
			}
			for _, out := range steps {
				s.send(out)
			}
			st.stored += len(steps)
			if more = st.stored < st.taken; !more {
				s.thread.Unpause()
			}
		})
	}
}

func (s *Session) nextBatch() (steps []outgoing, batch Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.storing
	if st.needsSnapshot {
		snapshot, due := Snapshot(s.thread.Snapshot()), s.thread.Due(s.query())
		batch = Batch{Snapshot: &snapshot, RetryAt: due.RetryAt, WaitingSince: due.WaitingSince, WaitingInputs: due.WaitingInputs}
	}
	steps, st.waiting, st.needsSnapshot = st.waiting, nil, false
	for _, out := range steps {
		batch.Inputs, batch.Mirror = append(batch.Inputs, out.inputs...), append(batch.Mirror, out.mirror...)
		for _, queued := range out.events {
			batch.Events = append(batch.Events, queued.Event)
		}
	}
	return steps, batch
}

// stopForGood is called with the lock held.
func (s *Session) stopForGood() {
	s.beginClosing()
	if s.link != nil {
		s.link.stop()
	}
	s.shutdown()
}

// AwaitStored returns once [Options.Store] has all that the session has done so far, or with the error
// of that function or of the context.
func (s *Session) AwaitStored(ctx context.Context) (err error) {
	st := &s.storing
	s.mu.Lock()
	wanted := st.taken
	s.mu.Unlock()
	if ended := s.await(ctx, func() bool { err = st.err; return err != nil || st.stored >= wanted }); ended != nil {
		return ended
	}
	return err
}
