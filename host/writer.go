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
	deadline atomic.Pointer[time.Time]

	// locked is a mutex that can be held through an outage on a fake clock too. It guards the rest.
	locked chan struct{}
	lease  *sqlstore.Lease
	// snapshot is the latest that it has stored.
	snapshot []byte
	// failure wraps ErrStopped, once the lease is lost.
	failure error
}

func (h *Host) newWriter(name string, lease *sqlstore.Lease) *writer {
	w := &writer{host: h, name: name, lease: lease, locked: make(chan struct{}, 1)}
	w.life, w.kill = context.WithCancel(h.background)
	w.watchdog = time.AfterFunc(time.Until(lease.Deadline()), w.kill)
	w.noteRenewal()
	go w.keepRenewing()
	return w
}

func (w *writer) noteRenewal() {
	deadline := w.lease.Deadline()
	w.deadline.Store(&deadline)
	w.watchdog.Reset(time.Until(deadline))
}

func (w *writer) lock() (unlock func()) {
	w.locked <- struct{}{}
	return func() { <-w.locked }
}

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
	batch := sqlstore.Batch{Events: b.Events}
	if b.Snapshot != nil {
		if data := thread.Snapshot(*b.Snapshot).Encode(); !bytes.Equal(data, w.snapshot) {
			w.snapshot, batch.Snapshot, batch.RetryAt = data, data, b.RetryAt
		}
	}
	if len(batch.Events) == 0 && batch.Snapshot == nil && w.holdsLease() {
		return nil
	}
	return w.append(batch)
}

// write is append for a caller that does not hold the lock.
func (w *writer) write(b sqlstore.Batch) error {
	defer w.lock()()
	return w.append(b)
}

// holdsLease goes by this host's clock too, since the watchdog of a process that was frozen has yet to run.
func (w *writer) holdsLease() bool {
	return w.life.Err() == nil && time.Now().Before(*w.deadline.Load())
}

// append tries for as long as the lease lasts, so that a restart of the database ends no turn.
func (w *writer) append(b sqlstore.Batch) error {
	failure := sqlstore.ErrLeaseLost
	for w.holdsLease() {
		err := w.lease.Append(w.life, b)
		switch {
		case err == nil:
			w.noteRenewal()
			if len(b.Events) > 0 {
				w.host.followers.wake(w.name)
			}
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
