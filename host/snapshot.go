package host

import (
	"context"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// restore returns a thread as of its snapshot, without the deltas that came after. It needs no lease.
// isNew says that there was no snapshot.
func (h *Host) restore(ctx context.Context, name string) (t *thread.Thread, isNew bool, err error) {
	data, err := h.store.Snapshot(ctx, name)
	if err != nil {
		return nil, false, err
	}
	parts, err := thread.Decode(data)
	if err == nil {
		parts.Planner.Options = h.opts.Retry
		schedule.UseSystemZones(parts.Planner)
		t, err = thread.New(thread.Config{Parts: parts, Jitter: h.scheduler.Jitter})
	}
	if err != nil {
		return nil, false, fmt.Errorf("the snapshot of thread %q: %w", name, err)
	}
	return t, data == nil, nil
}

// reopen is restore for the holder of the lease. It closes what a crash left open, and stores that.
func (h *Host) reopen(ctx context.Context, name string, write func(sqlstore.Batch) error) (t *thread.Thread, isNew bool, err error) {
	if t, isNew, err = h.restore(ctx, name); err != nil {
		return nil, false, err
	}
	deltas, err := h.store.Find(ctx, name, turns.Query{After: t.State().Seq, Limit: thread.MaxDeltasAfterSnapshot + 1})
	if err != nil {
		return nil, false, err
	}
	if err := t.CatchUp(deltas); err != nil {
		return nil, false, fmt.Errorf("thread %q has events that no host stored: %w", name, err)
	}
	t.Advance(time.Now())
	t.CloseWhatWasCut()
	if step := t.TakeStep(); step.NeedsSnapshot {
		err = write(h.batchOf(t, step.Events()))
	}
	return t, isNew, err
}

// batchOf is for a thread that has no session.
func (h *Host) batchOf(t *thread.Thread, events []turns.Event) sqlstore.Batch {
	return sqlstore.Batch{Events: events, Snapshot: t.Snapshot().Encode(), RetryAt: t.DueAt(h.query())}
}

func (h *Host) query() retry.Query { return retry.Query{Now: time.Now(), Storm: h.scheduler.Storm()} }
