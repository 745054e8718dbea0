package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// owner is one stretch in which this host holds a thread: from taking its lease, to releasing or losing it.
//
//	opening    takes the lease, reopens and configures   calls wait for it
//	running    from ready on                              calls use its session
//	stopping   from stop on, even if it was never ready   calls wait for the next owner
//	ended      from done on                               the host has forgotten it
type owner struct {
	host *Host
	name string
	// ready is closed once session is set, stop to ask for an orderly end, and done at any end, with err set.
	ready, stop, done chan struct{}
	err               error
	session           *bridge.Session
	// madeThread says that there was none before its lease.
	madeThread bool
	// flushes takes a channel to close once all that the session has done so far is stored.
	flushes chan chan struct{}
	cli     *gatedTransport

	// submitting makes one step of looking for an input's id and sending it. It guards submitted,
	// which has the ids that may not be stored yet.
	submitting sync.Mutex
	submitted  map[string]bool

	// The host's lock guards the rest.
	users      int
	storedSeq  int64
	lastActive time.Time
	stopping   bool
}

// addOwner is called with the host's lock held.
func (h *Host) addOwner(name string) *owner {
	o := &owner{
		host: h, name: name, ready: make(chan struct{}), stop: make(chan struct{}), done: make(chan struct{}),
		flushes: make(chan chan struct{}), submitted: map[string]bool{}, lastActive: time.Now(),
	}
	o.cli = newGatedTransport(o)
	h.owners[name] = o
	return o
}

func (o *owner) run() {
	lease, err := o.acquire()
	if err == nil {
		life, kill := context.WithCancel(o.host.background)
		defer kill()
		err = o.hold(life, newWriter(o, lease, kill))
	}
	if errors.Is(err, ErrStopped) {
		o.host.opts.Log.Error("claudeturns: a thread has stopped", "thread", o.name, "error", err)
	}
	o.end(err)
}

func (o *owner) acquire() (*sqlstore.Lease, error) {
	ctx, cancel := context.WithTimeout(o.host.background, o.host.opts.Lease)
	defer cancel()
	return o.host.store.Acquire(ctx, o.name, o.host.opts.Name, o.host.opts.Lease)
}

// hold runs the thread until it is asked to stop, or life ends with the lease. After a failure of the
// store the lease is left to lapse, which is what makes a host close the thread's open turn.
func (o *owner) hold(life context.Context, w *writer) error {
	defer w.watchdog.Stop()
	state, err := o.host.reopen(life, o.name, func(b sqlstore.Batch) error { return w.append(life, b) })
	if err != nil {
		_ = w.lease.Abandon(life) // or else it lapses
		return err
	}
	opts, err := o.configure(life, w)
	if err == nil {
		defer o.closeRecording(opts.Record)
		err = o.openSession(life, opts, state)
	}
	if err != nil {
		if isClosed(o.stop) { // that is what ended Configure, and whyEnded says so
			err = nil
		}
		return errors.Join(err, letGo(life, w.lease, state.isNew))
	}
	if err := w.storeUntilStopped(life, state); err != nil {
		return err
	}
	if err := letGo(life, w.lease, o.isUnused()); err != nil { // all is stored, so the only harm is the wait for it to lapse
		o.host.opts.Log.Warn("claudeturns: a lease is left to lapse", "thread", o.name, "error", err)
	}
	return nil
}

// configure keeps the lease meanwhile, since the caller's function may have a sandbox to start.
func (o *owner) configure(life context.Context, w *writer) (bridge.Options, error) {
	ctx, cancel := context.WithCancel(life)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer cancel()
	renewing.Go(func() {
		defer cancel()
		for w.renewIfDue(life) == nil {
			select {
			case <-time.After(w.tickInterval()):
			case <-o.stop:
				return
			case <-ctx.Done():
				return
			}
		}
	})
	return o.host.opts.configure(ctx, o.name)
}

// isUnused reports that the thread exists only because its lease was taken. Its first call was refused,
// or it was deleted after a call or the upkeep had found it.
func (o *owner) isUnused() bool {
	return o.madeThread && o.session.State().Seq == 0 && !o.cli.holdsSlot.Load() && !o.cli.waitsForSlot.Load()
}

func letGo(ctx context.Context, lease *sqlstore.Lease, isUnused bool) error {
	if isUnused {
		return lease.Delete(ctx)
	}
	return lease.Release(ctx)
}

func (o *owner) openSession(life context.Context, opts bridge.Options, state *reopened) error {
	if state.translator.State().Seq == 0 && state.resume == (bridge.Resume{}) {
		state.resume = opts.Resume
	}
	o.cli.inner = opts.Transport
	opts.Transport, opts.Scheduler = o.cli, o.host.scheduler
	opts.Translator, opts.Retry, opts.Saved, opts.Resume = state.translator, state.planner, state.session, state.resume
	if err := opts.Check(); err != nil {
		return fmt.Errorf("open thread %q: %w", o.name, err)
	}
	session := bridge.Open(life, opts)
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	o.session, o.madeThread, o.storedSeq = session, state.isNew, state.seq
	close(o.ready)
	return nil
}

func (o *owner) closeRecording(recording io.Writer) {
	if file, ok := recording.(io.Closer); ok {
		o.logRecording(file.Close())
	}
}

func (o *owner) logRecording(err error) {
	if err != nil {
		o.host.opts.Log.Error("claudeturns: a recording is not whole", "thread", o.name, "error", err)
	}
}

// events passes the session's on, so that they can be waited for beside other things.
func (o *owner) events() <-chan turns.Event {
	events := make(chan turns.Event, 64)
	go func() {
		defer close(events)
		for e := range o.session.Events() {
			events <- e
		}
	}()
	return events
}

// flush returns once all that the session has done is stored, and the lease has been found to hold.
// If the owner ends first, ended is true.
func (o *owner) flush(ctx context.Context) (ended bool, err error) {
	stored := make(chan struct{})
	for request := o.flushes; ; request = nil {
		select {
		case request <- stored:
		case <-stored:
			return false, nil
		case <-o.done:
			return true, o.err
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// askToStop is called with the host's lock held.
func (o *owner) askToStop() {
	if !o.stopping {
		o.stopping = true
		close(o.stop)
	}
}

func (o *owner) endUse() {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	o.users--
	o.lastActive = time.Now()
}

func (o *owner) noteStored(seq int64) {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	o.storedSeq, o.lastActive = seq, time.Now()
}

func (o *owner) end(err error) {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	delete(o.host.owners, o.name)
	o.err = err
	close(o.done)
}

func (o *owner) awaitEnd(ctx context.Context) error {
	select {
	case <-o.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// whyEnded is for a call that came too late. An orderly end that cuts one short is the host's Close,
// or else the thread's Delete or Resume.
func (o *owner) whyEnded() error {
	if o.host.isClosing() {
		return cmp.Or(o.err, ErrClosed)
	}
	return cmp.Or(o.err, fmt.Errorf("thread %q was deleted or resumed during the call: %w", o.name, bridge.ErrClosed))
}
