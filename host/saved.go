package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

const savedFormat = 1

var errHostStopped = errors.New("its host stopped")

// saved is a thread's snapshot in the store.
type saved struct {
	Format int             `json:"format"`
	Bridge bridge.Snapshot `json:"bridge"`
	Resume savedResume     `json:"resume,omitzero"`
	// Closed says that no CLI ran, and nothing was open.
	Closed bool `json:"closed,omitempty"`
	// Unsent says that the pending inputs were waiting for a CLI. No line goes out before a later snapshot.
	Unsent bool `json:"unsent,omitempty"`
}

type savedResume struct {
	SessionID  string `json:"session_id,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	Fork       bool   `json:"fork,omitempty"`
}

func newSaved(snapshot bridge.Snapshot, resume bridge.Resume) saved {
	return saved{Format: savedFormat, Bridge: snapshot, Resume: savedResume(resume)}
}

// endsResume reports that the CLI has saved the rewind or fork that it was started with, or never will.
// From then on, the thread's own session is the one to resume.
func endsResume(e turns.Event) bool {
	switch b := e.Body.(type) {
	case *turns.ItemCompleted:
		return true
	case *turns.TurnCompleted:
		return b.Checkpoint != "" || b.Status == turns.StatusCompleted || b.Error != nil && b.Error.Code == dialect.CodeSessionNotFound
	}
	return false
}

// batchOf returns a batch with no events yet.
func (h *Host) batchOf(s saved) sqlstore.Batch {
	planner := retry.Planner{Options: h.opts.Retry}
	_ = planner.UnmarshalJSON(s.Bridge.Retry) // a planner has just written it
	plan, _ := h.planOf(&planner)             // with no plan, its time is zero
	data, _ := json.Marshal(s)                // its parts are bytes and valid JSON
	return sqlstore.Batch{Snapshot: data, RetryAt: plan.At}
}

func (h *Host) planOf(planner *retry.Planner) (retry.Plan, retry.Reason) {
	return planner.Plan(retry.Query{Now: time.Now(), Storm: h.scheduler.Storm()})
}

// reopened is a thread as the store has it.
type reopened struct {
	translator *translator.Translator
	planner    *retry.Planner
	session    json.RawMessage
	resume     bridge.Resume
	// seq is the number of its last event.
	seq                   int64
	isNew, closed, unsent bool
}

// readSnapshot needs no lease. It leaves out the deltas that came after.
func (h *Host) readSnapshot(ctx context.Context, name string) (*reopened, error) {
	state := &reopened{translator: translator.New(translator.Options{}), planner: &retry.Planner{Options: h.opts.Retry}}
	data, err := h.store.Snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	if data == nil {
		state.isNew, state.closed = true, true
	} else if err := state.decode(data); err != nil {
		return nil, fmt.Errorf("the snapshot of thread %q: %w", name, err)
	}
	return state, nil
}

func (r *reopened) decode(data []byte) error {
	var s saved
	err := json.Unmarshal(data, &s)
	switch {
	case s.Format > savedFormat:
		return fmt.Errorf("%w: it has format %d, and this one reads up to %d", translator.ErrNewerSnapshot, s.Format, savedFormat)
	case err != nil:
		return fmt.Errorf("%w: %w", translator.ErrDamagedSnapshot, err)
	}
	if r.translator, err = translator.Restore(s.Bridge.Translator, translator.Options{}); err != nil {
		return err
	}
	r.session, r.resume, r.seq = s.Bridge.Session, bridge.Resume(s.Resume), s.Bridge.Seq
	r.closed, r.unsent = s.Closed, s.Unsent
	return r.planner.UnmarshalJSON(s.Bridge.Retry)
}

// asClosed is its snapshot, for a thread in which nothing is open.
func (r *reopened) asClosed() saved {
	planner, _ := r.planner.MarshalJSON() // it has been through JSON, or has seen only events of this clock
	s := newSaved(bridge.Snapshot{Seq: r.seq, Translator: r.translator.Snapshot(), Retry: planner, Session: r.session}, r.resume)
	s.Closed = true
	return s
}

// reopen is for the holder of the lease. It closes what a crash left open, and stores that.
func (h *Host) reopen(ctx context.Context, name string, write func(sqlstore.Batch) error) (*reopened, error) {
	state, err := h.readSnapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	deltas, err := h.store.Find(ctx, name, turns.Query{After: state.seq, Limit: maxDeltasAfterSnapshot + 1})
	if err != nil {
		return nil, err
	}
	if err := state.translator.CatchUp(deltas); err != nil {
		return nil, fmt.Errorf("thread %q has events that no host stored: %w", name, err)
	}
	if state.closed || state.seq == 0 {
		return state, nil
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	missed := state.translator.Exited(errHostStopped)
	for i := range missed {
		missed[i].At = now
		state.planner.Observe(missed[i], now, rand.Float64())
	}
	cancelIfSentIsDropped(state.planner, missed, func(string) bool { return !state.unsent })
	state.seq = state.translator.State().Seq
	batch := h.batchOf(state.asClosed())
	batch.Events = missed
	return state, write(batch)
}

// cancelIfSentIsDropped takes the events with which a host's end closed a thread. If they drop a retry,
// that has brought its plan back: and if the CLI had got it, it would go twice.
func cancelIfSentIsDropped(planner *retry.Planner, closing []turns.Event, mayHaveSent func(inputID string) bool) {
	for _, e := range closing {
		if dropped, ok := e.Body.(*turns.InputDropped); ok && !dropped.Withdrawn && mayHaveSent(dropped.Input) {
			planner.Cancel()
		}
	}
}
