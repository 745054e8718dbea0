package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator/bridge"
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
	// reopened is closed once what a crash left open is closed, ready once session is set, and done
	// at any end, with err set.
	reopened, ready, done chan struct{}
	err                   error
	session               *bridge.Session
	writer                *writer
	// madeThread says that there was none before its lease, and hasSettings that a call has given it some since.
	madeThread  bool
	hasSettings atomic.Bool
	// The writer's lock guards settings, once there is a session. updating is held for a whole update.
	settings storedSettings
	updating mutex
	// stopped ends at stop, which asks for an orderly end. Call that with the host's lock held.
	stopped context.Context
	stop    context.CancelFunc

	// The host's lock guards it.
	demand
}

// demand is what has been asked of an owner.
type demand struct {
	// calls counts all so far, and users those that have not returned.
	calls, users int
	lastUsed     time.Time
	// isAdmitted says that it may start a CLI. wasIdle says that it had nothing to do when last seen, and no call has come since.
	isAdmitted, wasIdle bool
	// keepsLease says that it was stopped for a change, which takes the lease over.
	keepsLease bool
	// makesRoom says that it was stopped with an idle CLI. It lasts until the next thread has had time to take that slot.
	makesRoom bool
}

// addOwner is called with the host's lock held.
func (h *Host) addOwner(name string) *owner {
	o := &owner{host: h, name: name, reopened: make(chan struct{}), ready: make(chan struct{}), done: make(chan struct{})}
	o.lastUsed, o.updating = time.Now(), newMutex()
	o.stopped, o.stop = context.WithCancel(h.background)
	h.owners[name] = o
	return o
}

func (o *owner) isStopping() bool { return o.stopped.Err() != nil }

func (o *owner) run() {
	lease, err := o.acquire()
	if err == nil {
		o.host.reportTakeOver(o.name, lease.TakenFrom)
		o.writer = o.host.newWriter(o.name, lease)
		err = o.hold()
	}
	if errors.Is(err, ErrStopped) {
		o.host.counts.failures.Add(1)
		o.host.opts.Log.Error("claudeturns: a thread has stopped", "thread", o.name, "error", err)
	}
	o.end(err)
}

func (o *owner) acquire() (*sqlstore.Lease, error) {
	ctx, cancel := context.WithTimeout(o.host.background, o.host.opts.Lease)
	defer cancel()
	return o.host.store.Acquire(ctx, o.name, o.host.opts.Name, o.host.opts.Lease)
}

// hold runs the thread until it is asked to stop, or the lease is lost. After a failure of the
// store the lease is left to lapse, which is what makes a host close the thread's open turn.
func (o *owner) hold() error {
	w := o.writer
	r, err := o.host.reopen(w.life, o.name, w.lease, w.write)
	if err != nil {
		_ = w.end((*sqlstore.Lease).Abandon) // or else it lapses
		return err
	}
	o.madeThread, o.settings = r.isNew, r.settings
	w.keepCards(r.cards)
	close(o.reopened)
	due := r.thread.Due(o.host.query())
	w.isWaiting = !due.WaitingSince.IsZero()
	needsCLI := w.isWaiting || !due.RetryAt.IsZero() && !due.RetryAt.After(time.Now())
	if !needsCLI && o.stopIfUnwanted() {
		return o.letGo()
	}
	opts, err := o.configure(r.thread)
	defer o.host.closeRecording(o.name, opts.Record)
	if err != nil {
		if o.isStopping() { // that is what ended Configure, and whyEnded says so
			err = nil
		}
		return errors.Join(err, o.letGo())
	}
	if err := o.runSession(w.life, opts, needsCLI); err != nil {
		return errors.Join(err, w.end(nil))
	}
	if err := o.letGo(); err != nil { // all is stored, so the only harm is the wait for it to lapse
		o.host.opts.Log.Warn("claudeturns: a lease is left to lapse", "thread", o.name, "error", err)
	}
	return nil
}

// configure returns the caller's options for the thread, with the host's own added.
func (o *owner) configure(t *thread.Thread) (bridge.Options, error) {
	ctx, cancel := context.WithCancel(o.writer.life)
	defer cancel()
	defer context.AfterFunc(o.stopped, cancel)()
	opts, err := o.host.opts.configure(ctx, o.name, o.settings.with(t.Settings()))
	if err != nil {
		return bridge.Options{}, err
	}
	transport := transportOf(opts)
	if t.State().SessionID != "" {
		if err := o.adoptFirstFolder(ctx, transport); err != nil {
			return opts, err
		}
	}
	if t.State().Seq > 0 || t.HasResume() {
		opts.Resume = bridge.Resume{}
	}
	parts := t.Parts()
	opts.Translator, opts.Retry, opts.Saved, opts.Inputs = parts.Translator, parts.Planner, parts.Saved, parts.Inputs
	opts.Transport, opts.Mirror, opts.Suspended = launcher{o, transport}, true, true
	opts.Store, opts.MayWrite, opts.Slots, opts.Scheduler = o.writer.store, o.writer.holdsLease, o.host.slots, o.host.scheduler
	if err := opts.Check(); err != nil {
		return opts, fmt.Errorf("open thread %q: %w", o.name, err)
	}
	return opts, nil
}

// runSession fails only if some of what the session did could not be stored.
func (o *owner) runSession(life context.Context, opts bridge.Options, needsCLI bool) error {
	o.session = bridge.Open(life, opts)
	o.host.mu.Lock()
	close(o.ready)
	isTakenOver := needsCLI && o.users == 0
	o.applyAdmission()
	o.host.mu.Unlock()
	if isTakenOver {
		o.admitIfRoom()
	}
	go func() {
		for range o.session.Events() { //nolint:revive // followers read them from the store, and here they only make room
		}
	}()
	select {
	case <-o.stopped.Done():
	case <-life.Done():
		o.host.stop(o) // so that further calls wait for the next owner
	}
	err := o.session.Close()
	if errors.Is(err, ErrStopped) {
		return err
	}
	o.host.logRecording(o.name, err)
	return nil
}

func (o *owner) letGo() error {
	o.host.mu.Lock()
	keepsLease := o.keepsLease
	o.host.mu.Unlock()
	switch {
	case o.isUnused():
		return o.writer.end((*sqlstore.Lease).Delete)
	case keepsLease: // or else another host could take up what is about to be deleted or resumed
		return o.writer.end(nil)
	}
	err := o.writer.end((*sqlstore.Lease).Release)
	if o.writer.isWaiting {
		o.host.setBacklog(true)
	}
	return err
}

// isUnused reports that the thread exists only because its lease was taken. Its first call was refused,
// or it was deleted after a call or the upkeep had found it.
func (o *owner) isUnused() bool {
	if !o.madeThread || o.hasSettings.Load() {
		return false
	}
	if o.session == nil {
		return true
	}
	progress := o.session.Progress()
	return progress.Seq == 0 && progress.CLI == bridge.NoCLI
}

func (h *Host) closeRecording(name string, recording io.Writer) {
	if file, ok := recording.(io.Closer); ok {
		h.logRecording(name, file.Close())
	}
}

func (h *Host) logRecording(name string, err error) {
	if err != nil {
		h.opts.Log.Error("claudeturns: a recording is not whole", "thread", name, "error", err)
	}
}

func (o *owner) endUse() {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	o.users--
	o.lastUsed = time.Now()
}

func (o *owner) end(err error) {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	delete(o.host.owners, o.name)
	o.stop()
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
