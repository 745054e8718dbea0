package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// restoreToRead returns a thread as of its snapshot, without its large inputs or the deltas that came after. It needs no lease.
func (h *Host) restoreToRead(ctx context.Context, name string) (*thread.Thread, error) {
	data, err := h.readers.Snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	parts, err := decodeSnapshot(name, data)
	if err != nil {
		return nil, err
	}
	t, err := h.threadOf(name, parts)
	if errors.Is(err, thread.ErrMissingInput) {
		err = nil
	}
	return t, err
}

// restore is for the holder of the lease, and leaves nothing out. isNew says that there was no snapshot.
func (h *Host) restore(ctx context.Context, name string) (t *thread.Thread, isNew bool, err error) {
	data, err := h.store.Snapshot(ctx, name)
	if err != nil {
		return nil, false, err
	}
	parts, err := decodeSnapshot(name, data)
	if err != nil {
		return nil, false, err
	}
	for _, id := range thread.Needs(parts.Saved) {
		in, _, err := h.store.Input(ctx, name, id) // the thread reports one that is missing
		if err != nil {
			return nil, false, err
		}
		parts.Inputs = append(parts.Inputs, in)
	}
	if t, err = h.threadOf(name, parts); err != nil {
		return nil, false, err
	}
	deltas, err := h.store.Find(ctx, name, turns.Query{After: t.State().Seq, Limit: thread.MaxDeltasAfterSnapshot + 1})
	if err != nil {
		return nil, false, err
	}
	if err := t.CatchUp(deltas); err != nil {
		return nil, false, fmt.Errorf("thread %q has events that no host stored: %w", name, err)
	}
	return t, data == nil, nil
}

func decodeSnapshot(name string, data []byte) (thread.Parts, error) {
	parts, err := thread.Decode(data)
	return parts, aboutSnapshot(name, err)
}

func (h *Host) threadOf(name string, parts thread.Parts) (*thread.Thread, error) {
	parts.Planner.Options = h.opts.Retry
	schedule.UseSystemZones(parts.Planner)
	t, err := thread.New(thread.Config{Parts: parts, IsStored: true, Jitter: h.scheduler.Jitter})
	return t, aboutSnapshot(name, err)
}

func aboutSnapshot(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the snapshot of thread %q: %w", name, err)
}

type reopened struct {
	thread   *thread.Thread
	settings storedSettings
	// cards is to be given each further batch.
	cards *cardKeeper
	isNew bool
}

// reopen restores the thread of a lease, closes what a crash left open, and stores that.
func (h *Host) reopen(ctx context.Context, name string, lease *sqlstore.Lease, write func(sqlstore.Batch) error) (r reopened, err error) {
	r.cards = newCardKeeper()
	if r.thread, r.isNew, err = h.restore(ctx, name); err != nil || r.isNew {
		return r, err
	}
	if r.settings, err = readSettings(ctx, h.store, name); err != nil {
		return r, err
	}
	row, err := h.store.CardOf(ctx, name)
	if err == nil {
		r.cards, err = loadCardKeeper(ctx, h.store, row, r.settings.Title)
	}
	if err != nil {
		return r, err
	}
	t, wasCut, hadResume := r.thread, r.thread.WasCut(), r.thread.HasResume()
	if wasCut {
		if err := h.awaitFormerCLI(ctx, lease, r.settings); err != nil {
			return r, err
		}
	}
	var lastRows []dialect.Mirror
	if wasCut && t.HasUnsavedInputs() {
		if lastRows, err = h.lastRows(ctx, lease.ID, t.State().SessionID, r.settings); err != nil {
			return r, err
		}
	}
	t.Advance(time.Now())
	for _, part := range lastRows {
		t.TakeIn(part)
	}
	if t.CloseWhatWasCut(); wasCut && t.Progress(h.query()).NoRetry == retry.AttemptsUsed {
		h.opts.Log.Warn("claudeturns: gave up work that has used its attempts", "thread", name)
	}
	step := t.TakeStep()
	if !step.NeedsSnapshot {
		return r, nil
	}
	batch := h.batchOf(t, step.Events())
	batch.Mirror, batch.DropsForkCopy = lastRows, hadResume && !t.HasResume()
	return r, write(r.cards.complete(batch))
}

// batchOf is for a thread that has no session.
func (h *Host) batchOf(t *thread.Thread, events []turns.Event) sqlstore.Batch {
	due := t.Due(h.query())
	return sqlstore.Batch{
		Events: events, Snapshot: t.Snapshot().Encode(), RetryAt: due.RetryAt, WaitingSince: due.WaitingSince, WaitingInputs: due.WaitingInputs,
	}
}

func (h *Host) query() retry.Query { return retry.Query{Now: time.Now(), Storm: h.scheduler.Storm()} }
