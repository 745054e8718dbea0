package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// The errors that a thread's methods wrap, besides those of packages bridge and store. A call on a
// thread that another host is running gives a [*store.OwnedError].
var (
	// ErrClosed means that the host is closed, or is shutting down.
	ErrClosed = errors.New("the host is closed")
	// ErrDuplicate means that the thread has had an input with this id. It is not sent again.
	ErrDuplicate = errors.New("the thread has had this input already")
	// ErrNoThread means that the thread does not exist, or has been deleted.
	ErrNoThread = errors.New("no such thread")
	// ErrNotServed means that [Options.Serves] rules the thread out.
	ErrNotServed = errors.New("this host does not serve the thread")
	// ErrStopped means that the host could not store the thread's events, and has stopped its CLI. What
	// was not stored is lost, and was neither published nor sent. The thread goes on once the store does.
	ErrStopped = errors.New("the thread has stopped")
)

// Host runs threads. It is safe for concurrent use.
type Host struct {
	store     *sqlstore.Store
	opts      Options
	scheduler *schedule.Scheduler
	followers followers
	slots     *bridge.Slots

	// background is the context of Open, without its end.
	background context.Context
	endUpkeep  context.CancelFunc
	upkeep     sync.WaitGroup
	closeOnce  func() error
	// closed is closed once the last event is stored.
	closed chan struct{}

	mu     sync.Mutex
	owners map[string]*owner
	// closing says that no further thread is taken up.
	closing bool
}

// Open starts a host, which must be closed. It begins at once to close what a crash left open, and to
// send the retries that are due. The context only bounds the opening.
func Open(ctx context.Context, threads *store.Store, opts Options) (*Host, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("open the host: %w", err)
	}
	h := &Host{
		store: (*sqlstore.Store)(threads), opts: opts, scheduler: schedule.New(opts.Schedule), slots: bridge.NewSlots(opts.MaxCLIs),
		background: context.WithoutCancel(ctx), closed: make(chan struct{}), owners: map[string]*owner{},
	}
	h.closeOnce = sync.OnceValue(h.close)
	leftOpen, err := h.store.OwnedBy(ctx, opts.Name)
	if err == nil {
		err = h.shareStorm(ctx) // before any retry can leave
	}
	if err != nil {
		return nil, fmt.Errorf("open the host: %w", err)
	}
	h.startUpkeep(leftOpen)
	return h, nil
}

// Shutdown is [Host.Close] for a deploy. It takes no more inputs, lets each thread go as it settles, and
// closes when none is left or the context ends. Requests can be answered meanwhile.
func (h *Host) Shutdown(ctx context.Context) error {
	for _, o := range h.beginClosing() {
		select {
		case <-o.done:
		case <-ctx.Done():
		}
	}
	return h.Close()
}

// Close stops every CLI, stores what that ends, and lets the threads go. A running turn fails as exited.
// Pending retries stay in the store, for the next host. It fails if some events could not be stored,
// after trying for as long as a lease.
func (h *Host) Close() error { return h.closeOnce() }

func (h *Host) close() error {
	defer close(h.closed)
	owners := h.beginClosing()
	h.endUpkeep()
	h.slots.Close()
	h.stop(owners...)
	var failures []error
	for _, o := range owners {
		<-o.done
		if errors.Is(o.err, ErrStopped) {
			failures = append(failures, o.err)
		}
	}
	h.upkeep.Wait()
	ctx, cancel := context.WithTimeout(h.background, h.sweepInterval())
	defer cancel()
	_ = h.shareStorm(ctx) // at worst, the other hosts meet the storm for themselves
	return errors.Join(failures...)
}

func (h *Host) beginClosing() []*owner {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closing = true
	return slices.Collect(maps.Values(h.owners))
}

func (h *Host) stop(owners ...*owner) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, o := range owners {
		o.stop()
	}
}

func (h *Host) isClosing() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.closing
}

// use returns a thread's owner, which it starts if there is none. That is not idle until its endUse.
func (h *Host) use(ctx context.Context, name string) (*owner, error) {
	for {
		o, isStopping, err := h.findOrStart(name)
		if err != nil {
			return nil, err
		}
		if isStopping {
			if err := o.awaitEnd(ctx); err != nil {
				return nil, err
			}
			continue
		}
		select {
		case <-o.ready:
			return o, nil
		case <-o.done:
			err = o.whyEnded()
		case <-ctx.Done():
			err = ctx.Err()
		}
		o.endUse()
		return nil, err
	}
}

func (h *Host) findOrStart(name string) (o *owner, isStopping bool, err error) {
	if !h.opts.serves(name) {
		return nil, false, fmt.Errorf("%w: %q", ErrNotServed, name)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	o = h.owners[name]
	switch {
	case o == nil && h.closing:
		return nil, false, ErrClosed
	case o == nil:
		o = h.addOwner(name)
		go o.run()
	case o.isStopping():
		return o, true, nil
	}
	o.calls, o.users = o.calls+1, o.users+1
	return o, false, nil
}

// whileStopped stops a thread, and keeps it from starting until change has had its lease.
func (h *Host) whileStopped(ctx context.Context, name string, change func(*sqlstore.Lease) error) error {
	if !h.opts.serves(name) {
		return fmt.Errorf("%w: %q", ErrNotServed, name)
	}
	placeholder, err := h.reserve(ctx, name)
	if err != nil {
		return err
	}
	defer placeholder.end(nil)
	defer h.followers.wake(name)
	lease, err := h.store.Acquire(ctx, name, h.opts.Name, h.opts.Lease)
	if err != nil {
		return err
	}
	if err = change(lease); err != nil {
		_ = lease.Abandon(ctx) // or else it lapses
	}
	return err
}

// reserve returns an owner that never runs. Calls wait for its end as they do for any that is stopping.
func (h *Host) reserve(ctx context.Context, name string) (*owner, error) {
	for {
		h.mu.Lock()
		o, closing := h.owners[name], h.closing
		isOurs := o == nil
		if !closing {
			if isOurs {
				o = h.addOwner(name)
			}
			o.stop()
		}
		h.mu.Unlock()
		switch {
		case closing:
			return nil, ErrClosed
		case isOurs:
			return o, nil
		}
		if err := o.awaitEnd(ctx); err != nil {
			return nil, err
		}
	}
}
