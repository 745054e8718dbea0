package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// retryPause is the time between two tries of a store that fails.
const retryPause = 100 * time.Millisecond

// writer stores a thread's batches under its lease, and renews that when there are none.
type writer struct {
	host *Host
	name string
	// life ends when the lease is lost, and with it the CLI. The watchdog ends it when the lease lapses,
	// even if a write hangs.
	life     context.Context
	kill     context.CancelFunc
	watchdog *time.Timer
	lease    *sqlstore.Lease
	// writingSince is when the write that is under way began, or nil.
	writingSince atomic.Pointer[time.Time]

	// The mutex guards the rest, and can be held through an outage.
	mutex
	// snapshot is the latest that it has stored, and isWaiting says that its work lacks only a CLI.
	snapshot  []byte
	isWaiting bool
	// hasResume is as of that snapshot.
	hasResume bool
	// cards is nil until the thread has been reopened.
	cards *cardKeeper
	// failure wraps ErrStopped, once the lease is lost.
	failure error
}

func (h *Host) newWriter(name string, lease *sqlstore.Lease) *writer {
	w := &writer{host: h, name: name, lease: lease, mutex: newMutex()}
	w.life, w.kill = context.WithCancel(h.background)
	h.writers.add(w)
	context.AfterFunc(w.life, func() { h.writers.remove(w) })
	w.watchdog = time.AfterFunc(h.opts.Lease, w.killIfLapsed)
	w.watchdog.Reset(time.Until(lease.Deadline())) // which may be at once, so only now that the field is set
	go w.keepRenewing()
	return w
}

func (w *writer) killIfLapsed() {
	if w.holdsLease() {
		w.watchdog.Reset(time.Until(w.lease.Deadline()))
	} else {
		w.kill()
	}
}

// keepRenewing stands in for the host's renewal of all leases, and is what finds out that this one is lost.
func (w *writer) keepRenewing() {
	term := w.host.opts.Lease
	for w.life.Err() == nil {
		unlock := w.lock()
		untilDue := time.Until(w.lease.Deadline()) - term*3/4
		if untilDue <= 0 {
			_ = w.append(sqlstore.Batch{}) // a failure ends life
		}
		unlock()
		pause(w.life, untilDue)
	}
}

// store is a session's Store. A batch with nothing new is not written.
func (w *writer) store(_ context.Context, b bridge.Batch) error {
	defer w.lock()()
	batch := sqlstore.Batch{Events: b.Events, Inputs: b.Inputs, Mirror: b.Mirror}
	if b.Snapshot != nil {
		data, isWaiting := thread.Snapshot(*b.Snapshot).Encode(), !b.WaitingSince.IsZero()
		if !bytes.Equal(data, w.snapshot) || isWaiting != w.isWaiting {
			batch.Snapshot, batch.RetryAt, batch.WaitingSince, batch.WaitingInputs = data, b.RetryAt, b.WaitingSince, b.WaitingInputs
			isFirst := w.snapshot == nil
			w.snapshot, w.isWaiting = data, isWaiting
			if isFirst || w.hasResume { // a running thread gets no new one
				hasResume := thread.Snapshot(*b.Snapshot).HasResume()
				batch.DropsForkCopy, w.hasResume = w.hasResume && !hasResume, hasResume
			}
		}
	}
	if len(b.Events)+len(b.Mirror) == 0 && batch.Snapshot == nil && w.holdsLease() {
		return nil
	}
	return w.append(batch)
}

func (w *writer) keepCards(cards *cardKeeper) {
	defer w.lock()()
	w.cards = cards
}

// write is append for a caller that does not hold the lock.
func (w *writer) write(b sqlstore.Batch) error {
	defer w.lock()()
	return w.append(b)
}

// holdsLease goes by this host's clock too, since the watchdog of a process that was frozen has yet to run.
func (w *writer) holdsLease() bool {
	return w.life.Err() == nil && time.Now().Before(w.lease.Deadline())
}

// append tries for as long as a lease, so that a restart of the database ends no turn. It gives up then even
// if the host can still renew that, or else a write that can never succeed would hold the thread for good.
func (w *writer) append(b sqlstore.Batch) error {
	b = w.cards.complete(b)
	failure, start := sqlstore.ErrLeaseLost, time.Now()
	w.writingSince.Store(&start)
	defer w.writingSince.Store(nil)
	for w.holdsLease() && time.Since(start) < w.host.opts.Lease {
		err := w.lease.Append(w.life, b)
		switch {
		case err == nil:
			w.host.counts.lastWrite.Store(int64(time.Since(start)))
			w.host.afterWrite(w.life, w.name, w.lease.ID, b)
			return nil
		case errors.Is(err, sqlstore.ErrLeaseLost):
			return w.fail(err)
		case w.life.Err() == nil: // or else the error only says that
			failure = fmt.Errorf("%w, since the store failed: %w", sqlstore.ErrLeaseLost, err)
		}
		pause(w.life, retryPause)
	}
	return w.fail(failure)
}

// keepRenewed puts a lease among those that the host renews, and leaves all writing under it to the caller.
func (h *Host) keepRenewed(name string, lease *sqlstore.Lease) (stop func()) {
	w := h.newWriter(name, lease)
	unlock := w.lock()
	return func() {
		w.watchdog.Stop()
		w.kill()
		unlock()
	}
}

// writerOnce is for a short change under a lease, which is not tried again.
func (h *Host) writerOnce(ctx context.Context, name string, lease *sqlstore.Lease) func(sqlstore.Batch) error {
	return func(b sqlstore.Batch) error {
		err := lease.Append(ctx, b)
		if err == nil {
			h.afterWrite(ctx, name, lease.ID, b)
		}
		return err
	}
}

// afterWrite publishes a batch that has been stored, and removes the files that it has made needless.
func (h *Host) afterWrite(ctx context.Context, name string, id int64, b sqlstore.Batch) {
	h.feeds.stored(name, id, b.Events)
	for _, e := range b.Events {
		h.report(name, e)
	}
	if b.DropsForkCopy {
		if err := h.removeDeletedSources(ctx, name, id); err != nil {
			h.opts.Log.Warn("claudeturns: the CLI's files of a deleted thread stay until its fork is deleted", "thread", name, "error", err)
		}
	}
}

// fail keeps the first cause.
func (w *writer) fail(cause error) error {
	if w.failure == nil {
		w.failure = fmt.Errorf("%w: %q: %w", ErrStopped, w.name, cause)
	}
	w.kill()
	return w.failure
}

// end stops the writer, after it has ended the lease in the given way. With nil that is left to lapse.
func (w *writer) end(how func(*sqlstore.Lease, context.Context) error) (err error) {
	defer w.lock()()
	if how != nil {
		err = how(w.lease, w.life)
	}
	w.watchdog.Stop()
	w.kill()
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
