package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// Thread is a conversation, by name. It holds nothing, needs no closing, and is safe for concurrent use.
//
// A method that changes the thread returns once the change is stored. If its context ends first, the
// change may still be made. One that may start the CLI also creates the thread; the others give
// [ErrNoThread] if there is none.
type Thread struct {
	host *Host
	name string
}

// Thread returns the thread with a name, which is 1 to 255 bytes of UTF-8. It reads and starts nothing.
func (h *Host) Thread(name string) *Thread { return &Thread{host: h, name: name} }

// Send is [Thread.Submit] for plain text, under a fresh id.
func (t *Thread) Send(ctx context.Context, text string) (id string, err error) {
	return t.Submit(ctx, dialect.Input{Text: text})
}

// Submit stores an input and sends it, as [bridge.Session.Submit] does, and returns its id. From then on it
// outlives a deploy or a crash: some host runs it, unless you take it back.
//
// Give the input a uuid of your own, and the call is safe to repeat, on any host: an id that the
// thread has had is not sent again, even if that input was dropped. The error then wraps [ErrDuplicate].
func (t *Thread) Submit(ctx context.Context, in dialect.Input) (id string, err error) {
	if in.ID != "" { // first without the lease, which another host may hold
		if err := t.checkIsNew(ctx, in.ID); err != nil {
			return in.ID, err
		}
	}
	if t.host.isClosing() {
		return in.ID, ErrClosed
	}
	id = in.ID
	err = t.withOwner(ctx, func(o *owner) (err error) {
		o.admitIfRoom()
		s := o.session
		if in.ID == "" {
			id, err = s.Submit(in)
			return err
		}
		if err = t.checkIsNew(ctx, in.ID); err != nil { // again, since an earlier owner may have stored it meanwhile
			return err
		}
		if _, err = s.Submit(in); err != nil && s.Account(in.ID).Stage != "" {
			return duplicate(in.ID)
		}
		return err
	})
	return id, err
}

func (t *Thread) checkIsNew(ctx context.Context, id string) error {
	seen, err := t.host.store.HasInput(ctx, t.name, id)
	if seen {
		return duplicate(id)
	}
	return err
}

func duplicate(id string) error { return fmt.Errorf("%w: %q", ErrDuplicate, id) }

// Find returns one page of the thread's stored events. It starts nothing.
func (t *Thread) Find(ctx context.Context, q turns.Query) ([]turns.Event, error) {
	return t.host.readers.Find(ctx, t.name, q)
}

// Input returns an input or a retry as it was accepted, with its files. The error wraps [ErrNoInput] if the thread
// has had none with that id, or had it from a release that kept only its event.
func (t *Thread) Input(ctx context.Context, id string) (dialect.Input, error) {
	in, found, err := t.host.readers.Input(ctx, t.name, id)
	if err == nil && !found {
		err = fmt.Errorf("%w: %q", ErrNoInput, id)
	}
	return in, err
}

// Status is a thread as the store has it.
type Status struct {
	// ID tells the thread from an earlier one of the same name. A [Cursor] has it too.
	ID int64
	// State may be behind by some deltas, so follow the thread from its Seq to miss nothing.
	State translator.State
	// Done says that the work is done, as in a [bridge.Progress].
	Done bool
	// Retry is the one that is pending, unless NoRetry says why there is none.
	Retry   retry.Plan
	NoRetry retry.Reason
	// Owner is the [Options.Name] of the host that is running the thread, if any is.
	Owner string
}

// Status returns the thread's open work, its pending retry and its owner. It starts nothing, and works whichever host runs the thread.
func (t *Thread) Status(ctx context.Context) (Status, error) {
	info, err := t.mustExist(ctx, t.host.readers)
	if err != nil {
		return Status{}, err
	}
	stored, err := t.host.restoreToRead(ctx, t.name)
	if err != nil {
		return Status{}, err
	}
	progress := stored.Progress(t.host.query())
	return Status{
		ID: info.ID, State: stored.State(), Done: progress.Done, Retry: progress.Retry, NoRetry: progress.NoRetry, Owner: info.Owner,
	}, nil
}

// Wait returns when the work is done, as [bridge.Session.Wait] does: a pending retry is waited for. It
// looks at the thread's [Status] ten times a second, and so works whichever host runs it.
func (t *Thread) Wait(ctx context.Context) (Status, error) {
	for ; ; pause(ctx, pollInterval) {
		wasClosed := isClosed(t.host.closed)
		switch status, err := t.Status(ctx); {
		case err != nil || status.Done:
			return status, err
		case wasClosed:
			return status, ErrClosed
		}
	}
}

// Resume makes the thread's next CLI go on with an earlier conversation, or rewind or fork its own; see
// [bridge.Resume]. It stops the CLI that runs, with its turn, and ends a pending retry. Inputs that wait
// run in that conversation. The thread's events stay, and go on. To fork into a new thread, call it on that one with the other's SessionID.
//
// A fork begins with what its source has when the fork's first CLI starts. If the source is deleted before that, it begins
// with the source's last files if the machine has them, or else with what the source has now.
//
// An unknown checkpoint fails each prompt, until you call Resume again for that session with a good checkpoint, or none.
func (t *Thread) Resume(ctx context.Context, from bridge.Resume) error {
	if from.SessionID == "" {
		status, err := t.Status(ctx)
		if err != nil {
			return err
		}
		if from.SessionID = status.State.SessionID; from.SessionID == "" {
			return fmt.Errorf("resume thread %q: it has no conversation yet, so give a SessionID", t.name)
		}
	}
	return t.host.whileStopped(ctx, t.name, evenInUse, func(lease *sqlstore.Lease) error {
		write := t.host.writerOnce(ctx, t.name, lease)
		r, err := t.host.reopen(ctx, t.name, lease, write)
		if err != nil {
			return err
		}
		r.thread.Advance(time.Now())
		r.thread.ResumeFrom(thread.Resume(from))
		batch := t.host.batchOf(r.thread, r.thread.TakeStep().Events())
		if err := t.host.copyToResume(ctx, lease.ID, from, &batch); err != nil {
			return err
		}
		batch.Settings = r.settings.encode() // which gives a new thread its card
		if err := write(r.cards.complete(batch)); err != nil {
			return err
		}
		return lease.Release(ctx)
	})
}

func (t *Thread) mustExist(ctx context.Context, in *sqlstore.Store) (store.ThreadInfo, error) {
	found, err := in.Lookup(ctx, t.name)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%w: %q", ErrNoThread, t.name)
	}
	if err != nil {
		return store.ThreadInfo{}, err
	}
	return found[0], nil
}

// change runs a call that needs a CLI on the thread's session, and returns once what it did is stored.
func (t *Thread) change(ctx context.Context, call func(*bridge.Session) error) error {
	return t.withOwner(ctx, func(o *owner) error {
		o.admit()
		if err := call(o.session); !errors.Is(err, bridge.ErrSuspended) {
			return err
		}
		return ErrClosed
	})
}

func (t *Thread) withOwner(ctx context.Context, call func(*owner) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	o, err := t.host.use(ctx, t.name)
	if err != nil {
		return err
	}
	defer o.endUse()
	callErr := call(o)
	err = cmp.Or(o.session.AwaitStored(ctx), callErr)
	if o.writer.holdsLease() && !errors.Is(err, bridge.ErrClosed) {
		return err
	}
	if err := o.awaitEnd(ctx); err != nil { // an owner with no lease does not speak for the thread
		return err
	}
	if errors.Is(err, bridge.ErrClosed) {
		return o.whyEnded()
	}
	return cmp.Or(o.err, err)
}

// changeExisting asks the store only if this host is not running the thread, so that a call on one that
// it runs outlasts a restart of the database.
func (t *Thread) changeExisting(ctx context.Context, call func(*bridge.Session) error) error {
	return t.withExistingOwner(ctx, func(o *owner) error { return call(o.session) })
}

func (t *Thread) withExistingOwner(ctx context.Context, call func(*owner) error) error {
	t.host.mu.Lock()
	isRunning := t.host.owners[t.name] != nil && !t.host.owners[t.name].isStopping()
	t.host.mu.Unlock()
	if !isRunning {
		if _, err := t.mustExist(ctx, t.host.store); err != nil {
			return err
		}
	}
	return t.withOwner(ctx, func(o *owner) error {
		if o.isUnused() {
			return fmt.Errorf("%w: %q", ErrNoThread, t.name)
		}
		return call(o)
	})
}
