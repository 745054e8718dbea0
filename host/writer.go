package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	// maxDeltasAfterSnapshot bounds what reopening a thread has to read.
	maxDeltasAfterSnapshot = 4096
	// retryPause is the time between two tries of a store that fails.
	retryPause = 100 * time.Millisecond
)

// writer stores an owner's events, and renews its lease. A batch is all that the session has done
// while the one before was stored, so a busy store gets fewer and larger ones.
type writer struct {
	owner *owner
	lease *sqlstore.Lease
	// kill stops the CLI at once. The watchdog calls it when the lease lapses, even if a write hangs.
	kill     context.CancelFunc
	watchdog *time.Timer

	events <-chan turns.Event
	// batch has been read and not stored. seq is the number of the last event that was read.
	batch []turns.Event
	seq   int64
	// resume is the rewind or fork that the CLI has not saved yet.
	resume bridge.Resume

	// These are of the latest snapshot.
	snapshot               []byte
	wasSettled, wasWaiting bool
	deltasSince            int
}

func newWriter(o *owner, lease *sqlstore.Lease, kill context.CancelFunc) *writer {
	return &writer{owner: o, lease: lease, kill: kill, watchdog: time.AfterFunc(time.Until(lease.Deadline()), kill)}
}

func (w *writer) tickInterval() time.Duration {
	return min(w.owner.host.opts.Lease/10, 250*time.Millisecond)
}

// storeUntilStopped closes the session, however it ends.
func (w *writer) storeUntilStopped(life context.Context, state *reopened) error {
	w.events, w.seq, w.resume, w.wasSettled = w.owner.events(), state.seq, state.resume, true
	ticker := time.NewTicker(w.tickInterval())
	defer ticker.Stop()

	err := w.storeWhileRunning(life, ticker.C)
	w.owner.host.mu.Lock()
	w.owner.askToStop() // so that further calls wait for the next owner
	w.owner.host.mu.Unlock()
	if err != nil {
		w.kill()
	}
	closed := make(chan error)
	go func() { closed <- w.owner.session.Close() }()
	for open := true; open; {
		select {
		case e, ok := <-w.events:
			if open = ok; ok {
				w.add(e)
			}
		case <-ticker.C:
			if err == nil {
				err = w.renewIfDue(life)
			}
		}
	}
	w.owner.logRecording(<-closed)
	if err != nil {
		return err
	}
	return w.storeLast(life, state)
}

func (w *writer) storeWhileRunning(life context.Context, ticks <-chan time.Time) (err error) {
	for err == nil {
		select {
		case e, ok := <-w.events:
			if !ok { // only the end of life closes the session
				return w.stopped(store.ErrLeaseLost)
			}
			w.add(e)
			err = w.storeEvents(life)
		case stored := <-w.owner.flushes:
			if err = w.storeWithSnapshot(life); err == nil {
				close(stored)
			}
		case <-ticks:
			// These two can change with no event.
			if w.owner.session.State().Settled != w.wasSettled || w.owner.cli.waitsForSlot.Load() != w.wasWaiting {
				err = w.storeWithSnapshot(life)
			} else {
				err = w.renewIfDue(life)
			}
		case <-w.owner.stop:
			return nil
		case <-life.Done():
			return w.stopped(store.ErrLeaseLost)
		}
	}
	return err
}

func (w *writer) add(e turns.Event) {
	w.batch, w.seq = append(w.batch, e), e.Seq
	if endsResume(e) {
		w.resume = bridge.Resume{}
	}
}

// readThrough does not wait for the CLI: the session has queued every event that its state covers.
func (w *writer) readThrough(seq int64) {
	for w.seq < seq {
		w.add(<-w.events)
	}
}

func (w *writer) storeEvents(life context.Context) error {
	w.readThrough(w.owner.session.State().Seq)
	w.deltasSince += len(w.batch)
	changesState := func(e turns.Event) bool { return e.Type() != turns.TypeItemDelta }
	if w.deltasSince > maxDeltasAfterSnapshot || slices.ContainsFunc(w.batch, changesState) {
		return w.storeWithSnapshot(life)
	}
	return w.appendBatch(life, sqlstore.Batch{})
}

// storeWithSnapshot writes nothing if nothing has changed, but still checks the lease on this clock.
func (w *writer) storeWithSnapshot(life context.Context) error {
	// Both are read before the snapshot, so that no change is missed.
	w.wasSettled, w.wasWaiting = w.owner.session.State().Settled, w.owner.cli.waitsForSlot.Load()
	snapshot := w.owner.session.Snapshot()
	w.readThrough(snapshot.Seq)
	latest := newSaved(snapshot, w.resume)
	latest.Unsent = w.wasWaiting
	batch := w.owner.host.batchOf(latest)
	if !bytes.Equal(batch.Snapshot, w.snapshot) {
		w.snapshot, w.deltasSince = batch.Snapshot, 0
		if err := w.appendBatch(life, batch); err != nil {
			return err
		}
	}
	if time.Now().After(w.lease.Deadline()) {
		return w.stopped(store.ErrLeaseLost)
	}
	return nil
}

// storeLast is for a session that is closed, and has given its planner back.
func (w *writer) storeLast(life context.Context, state *reopened) error {
	cancelIfSentIsDropped(state.planner, w.batch, w.owner.cli.hasSent)
	last := newSaved(w.owner.session.Snapshot(), w.resume)
	last.Closed = true
	return w.appendBatch(life, w.owner.host.batchOf(last))
}

func (w *writer) appendBatch(life context.Context, b sqlstore.Batch) error {
	b.Events, w.batch = w.batch, nil
	return w.append(life, b)
}

func (w *writer) renewIfDue(life context.Context) error {
	if time.Until(w.lease.Deadline()) > w.owner.host.opts.Lease*3/4 {
		return nil
	}
	return w.append(life, sqlstore.Batch{})
}

// append tries for as long as the lease lasts, so that a restart of the database ends no turn.
func (w *writer) append(life context.Context, b sqlstore.Batch) error {
	failure := store.ErrLeaseLost
	for life.Err() == nil && time.Now().Before(w.lease.Deadline()) {
		err := w.lease.Append(life, b)
		switch {
		case err == nil:
			w.watchdog.Reset(time.Until(w.lease.Deadline()))
			if len(b.Events) > 0 {
				w.owner.host.followers.wake(w.owner.name)
				w.owner.noteStored(b.Events[len(b.Events)-1].Seq)
			}
			return nil
		case errors.Is(err, store.ErrLeaseLost):
			return w.stopped(err)
		case life.Err() == nil: // or else the error only says that
			failure = fmt.Errorf("%w, since the store failed: %w", store.ErrLeaseLost, err)
		}
		pause(life, retryPause)
	}
	return w.stopped(failure)
}

func (w *writer) stopped(cause error) error {
	return fmt.Errorf("%w: %q: %w", ErrStopped, w.owner.name, cause)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
