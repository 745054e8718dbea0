package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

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
	// ErrNoInput means that the thread has no input with the id.
	ErrNoInput = errors.New("no such input")
	// ErrNotServed means that [Options.Serves] rules the thread out.
	ErrNotServed = errors.New("this host does not serve the thread")
	// ErrStopped means that the host could not store the thread's events, and has stopped its CLI. What
	// was not stored is lost, and was neither published nor sent. The thread goes on once the store does.
	ErrStopped = errors.New("the thread has stopped")
)

// Host runs threads. It is safe for concurrent use.
type Host struct {
	// store is for running threads, and readers for those who only look. Each has connections of its own.
	store, readers *sqlstore.Store
	opts           Options
	scheduler      *schedule.Scheduler
	slots          *bridge.Slots
	feeds          feeds
	watchers       watchers
	writers        writers
	sessionLocks   sessionLocks
	counts         counts
	openedAt       time.Time

	// background is the context of Open, without its end.
	background context.Context
	endUpkeep  context.CancelFunc
	upkeep     sync.WaitGroup
	closeOnce  func() error
	// closed is closed once the last event is stored.
	closed chan struct{}
	// sweepNow cuts the sweeper's pause short.
	sweepNow chan struct{}

	mu     sync.Mutex
	owners map[string]*owner
	// closing says that no further thread is taken up.
	closing bool
	// hasBacklog says that threads which it could run may be waiting in the store for a CLI.
	hasBacklog bool
}

// Open starts a host, which must be closed. It begins at once to go on with the work that a crash or a deploy
// has left, and to send the retries that are due. The context only bounds the opening.
func Open(ctx context.Context, threads *store.Store, opts Options) (*Host, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("open the host: %w", err)
	}
	all, patience := (*sqlstore.Store)(threads), max(opts.Lease/5, time.Second)
	h := &Host{
		store: all.ForOwners(patience), readers: all.ForReaders(patience), sweepNow: make(chan struct{}, 1),
		opts: opts, scheduler: schedule.New(opts.Schedule), slots: bridge.NewSlots(opts.MaxCLIs),
		background: context.WithoutCancel(ctx), closed: make(chan struct{}), owners: map[string]*owner{}, openedAt: time.Now(),
	}
	h.watchers.polling, h.watchers.all = newMutex(), map[*watcher]bool{}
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

// Shutdown is [Host.Close] for a deploy. It takes no more inputs and starts no further turn, lets each thread
// go as it settles, and closes when none is left or the context ends. Requests can be answered meanwhile.
func (h *Host) Shutdown(ctx context.Context) error {
	for _, o := range h.beginClosing() {
		select {
		case <-o.done:
		case <-ctx.Done():
		}
	}
	return h.Close()
}

// Close stops every CLI, stores what that ends, and lets the threads go. A running turn fails with
// [turns.CodeHostStopped]. The next host goes on with it, and with the inputs and retries that are pending.
// Close fails if some events could not be stored, after trying for as long as a lease.
func (h *Host) Close() error { return h.closeOnce() }

func (h *Host) close() error {
	defer close(h.closed)
	owners := h.beginClosing()
	h.endUpkeep()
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
	h.slots.Close()
	for _, o := range h.owners {
		o.applyAdmission()
	}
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
	o.calls, o.users, o.wasIdle = o.calls+1, o.users+1, false
	return o, false, nil
}

// stopping says which owners [Host.whileStopped] may stop. For another, it fails with errInUse.
type stopping int

const (
	evenInUse stopping = iota
	onlyUnused
)

var errInUse = errors.New("the thread is in use")

// whileStopped stops a thread, and keeps it from starting until change has had its lease.
func (h *Host) whileStopped(ctx context.Context, name string, which stopping, change func(*sqlstore.Lease) error) error {
	if !h.opts.serves(name) {
		return fmt.Errorf("%w: %q", ErrNotServed, name)
	}
	placeholder, err := h.reserve(ctx, name, which)
	if err != nil {
		return err
	}
	defer placeholder.end(nil)
	lease, err := h.store.Acquire(ctx, name, h.opts.Name, h.opts.Lease)
	if err != nil {
		return err
	}
	if lease.TakenFrom != h.opts.Name {
		h.reportTakeOver(name, lease.TakenFrom)
	}
	defer h.keepRenewed(name, lease)() // Configure may take its time
	if err = change(lease); err != nil {
		_ = lease.Abandon(ctx) // or else it lapses
	}
	return err
}

// reserve returns an owner that never runs. Calls wait for its end as they do for any that is stopping.
func (h *Host) reserve(ctx context.Context, name string, which stopping) (*owner, error) {
	for {
		o, isOurs, err := h.stopOrAdd(name, which)
		if err != nil || isOurs {
			return o, err
		}
		if err := o.awaitEnd(ctx); err != nil {
			return nil, err
		}
	}
}

func (h *Host) stopOrAdd(name string, which stopping) (o *owner, isNew bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o = h.owners[name]
	switch {
	case o != nil && which == onlyUnused && o.isInUse():
		return nil, false, errInUse
	case h.closing:
		return nil, false, ErrClosed
	case o == nil:
		o, isNew = h.addOwner(name), true
	}
	o.keepsLease = true
	o.stop()
	return o, isNew, nil
}
