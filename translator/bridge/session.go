package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// The errors that a session's methods return or wrap.
var (
	// ErrClosed means that the session was closed, or that its context ended.
	ErrClosed = errors.New("the session is closed")
	// ErrNoRequest means that the request is not open. The CLI may have cancelled it.
	ErrNoRequest = thread.ErrNoRequest
	// ErrBadAnswer means that an answer does not fit its request, which is still open.
	ErrBadAnswer = thread.ErrBadAnswer
	// ErrBadInput means that an input was refused. Nothing was written, and it gives no event.
	ErrBadInput = thread.ErrBadInput
	// ErrExited means that the CLI exited, or could not start, before it replied to a call.
	ErrExited = thread.ErrExited
	// ErrSuspended means that a call needs a CLI, and the session may start none. See [Options.Suspended].
	ErrSuspended = thread.ErrSuspended
)

const (
	// handlerGrace is how long Close waits for hooks and servers whose contexts have ended.
	handlerGrace = 2 * time.Second
	// dyingGrace is how long a prompt waits for a process that is on its way out.
	dyingGrace = 5 * time.Second
)

// Session is one thread. It is safe for concurrent use, and any method may be
// called from inside the loop over its events.
type Session struct {
	opts Options
	// values is the session's context without its end.
	values   context.Context
	delivery *delivery
	workers  sync.WaitGroup
	// shutdown ends life, which begins to close the session. done is closed when that is over, with closeErr set.
	life      context.Context
	shutdown  context.CancelFunc
	done      chan struct{}
	closeErr  error
	scheduler *schedule.Scheduler
	// invalid is what is wrong with the options.
	invalid error

	mu      sync.Mutex
	thread  *thread.Thread
	retries *schedule.Thread // nil without retries
	link    *link            // nil between processes
	storing storing
	// alarm advances the thread at the time that its latest step named, which is alarmAt.
	alarm   *time.Timer
	alarmAt time.Time
	// handlers counts the hooks and servers that are running.
	handlers int
	closing  bool
	// changed is closed at the next change to any of these. It is nil while nobody waits.
	changed chan struct{}
}

// Open returns a session, which must be closed. When the context ends, the CLI
// is stopped at once and the session closes.
func Open(ctx context.Context, opts Options) *Session {
	opts.Hooks, opts.Servers, opts.Log = withLastPermissionHook(opts.Hooks), maps.Clone(opts.Servers), cmp.Or(opts.Log, slog.Default())
	if opts.Transport == nil {
		opts.Transport = Program{Path: opts.Path, Dir: opts.Dir, Env: opts.Env}
	}
	s := &Session{opts: opts, values: context.WithoutCancel(ctx), delivery: newDelivery(opts.Record), done: make(chan struct{})}
	if s.scheduler = opts.Scheduler; s.scheduler == nil {
		s.scheduler = schedule.New(schedule.Options{})
	}
	s.thread, s.invalid = opts.newThread(s.scheduler.Jitter)
	if opts.hasHooks() || len(opts.Servers) > 0 {
		s.delivery.backlog.readAhead() // the CLI may call at any time
	}
	s.life, s.shutdown = context.WithCancel(ctx)
	s.update(func() {
		if s.invalid != nil {
			return
		}
		s.thread.CloseWhatWasCut()
		if opts.Retry != nil {
			s.startRetries()
		}
	})
	context.AfterFunc(s.life, func() { s.close(ctx) })
	return s
}

// Send accepts a prompt under a fresh uuid, which it returns. It is [Session.Submit] for plain text,
// in which an "@path" stays text.
func (s *Session) Send(text string) (id string, err error) {
	return s.Submit(dialect.Input{Text: text})
}

// Submit accepts an input, and returns its id: the caller's, or else a fresh uuid. It does not
// wait for the CLI, except that it lets one that has just died finish, and starts another.
//
// It wraps [ErrBadInput] for an input that is too large for a line, has a file that the model
// cannot read, or has an id that the session has seen.
func (s *Session) Submit(in dialect.Input) (id string, err error) {
	in.ID = cmp.Or(in.ID, newUUID())
	line, err := dialect.EncodeInput(in)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	s.awaitExitIfDying(context.Background())
	if err := s.do(func() error { return s.thread.Submit(in, line) }); err != nil {
		return "", err
	}
	return in.ID, nil
}

// Answer replies to a permission request or a question. After an error other than
// [ErrNoRequest] the request is still open.
func (s *Session) Answer(requestID string, answer dialect.Answer) error {
	return s.do(func() error { return s.thread.Answer(requestID, answer) })
}

// Events yields the thread's events, with At set, and ends after the last one of
// a closed session. Each is yielded once, so a loop that is left can be taken up again.
//
// While they are not read, the CLI's output is soon left unread too, so none is lost. For the sake
// of a reply, a hook or a server, the session reads up to 16 MiB ahead.
func (s *Session) Events() iter.Seq[turns.Event] { return s.delivery.eachEvent }

// Close closes the CLI's input, gives it three seconds to exit, and then stops it. A CLI that may
// still call a hook, or have a wake held, is stopped at once. The last events can still be read.
//
// A durable session with work to do hands that over; see [Options.Store].
//
// No process or goroutine is left when it returns, but for a hook, a server or a recorder that is
// still stuck two seconds later. Its only errors are those of [Options.Store] and of writing the recording.
func (s *Session) Close() error {
	s.update(s.beginClosing)
	s.shutdown()
	<-s.done
	return s.closeErr
}

// beginClosing is called with the lock held.
func (s *Session) beginClosing() {
	if s.closing {
		return
	}
	s.closing = true
	s.thread.BeginClosing()
	s.stopRetries()
}

func (s *Session) close(ctx context.Context) {
	defer close(s.done)
	s.delivery.backlog.readAhead() // the CLI cannot exit while it waits to print
	var l *link
	s.update(func() {
		s.beginClosing()
		l = s.link
	})
	if l != nil {
		if s.await(ctx, func() bool { return !s.thread.HandsOver() || l.ctx.Err() != nil }) != nil {
			l.stop()
		}
		_ = s.AwaitStored(ctx)  // so that it gets the last lines; a failure is returned below
		if l.ctx.Err() == nil { // one that is being stopped keeps its input open
			l.outbox.close()
			l.exitsWithin(ctx, exitGrace)
		}
		l.stop()
	}
	s.workers.Wait()
	grace, cancel := context.WithTimeout(s.values, handlerGrace)
	defer cancel()
	_ = s.await(grace, func() bool { return s.handlers == 0 }) // one that ignores its context is left behind
	storeErr := s.AwaitStored(s.values)
	s.closeErr = cmp.Or(storeErr, s.delivery.end(ctx))
}

// do runs one of the host's calls on the thread, unless the session is closed or its options are not valid.
func (s *Session) do(action func() error) (err error) {
	s.update(func() {
		switch {
		case s.closing:
			err = ErrClosed
		case s.invalid != nil:
			err = s.invalid
		default:
			err = action()
		}
	})
	return err
}

// update makes a change to the thread under the lock, and carries out its step.
func (s *Session) update(change func()) thread.Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread.Advance(time.Now())
	change()
	return s.takeStep()
}

// takeStep is called with the lock held, so it only queues and starts goroutines.
func (s *Session) takeStep() thread.Step {
	s.thread.Act()
	step := s.thread.TakeStep()
	s.setAlarm(step.Next)
	if step.Start != nil {
		s.startLink(step.Start)
	}
	out := outgoing{link: s.link, lines: step.Lines, inputs: step.Inputs, mirror: step.Mirror}
	for _, entry := range step.Entries {
		if s.retries != nil {
			s.retries.Track(entry.Events...) // first, since an event is its reader's to change
		}
		out.events = s.delivery.take(entry, out.events)
	}
	s.storeThenSend(out, step.NeedsSnapshot)
	if step.Stop {
		s.link.stop()
	}
	if step.Problem != nil {
		s.logProblem(step.Problem)
	}
	s.passToHost(step.ForHost)
	if step.ForHost != nil || step.Start != nil { // the session may have answered it, or have found a slot
		s.takeStep()
	}
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	return step
}

func (s *Session) setAlarm(at time.Time) {
	if at.Equal(s.alarmAt) {
		return
	}
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if s.alarmAt = at; !at.IsZero() {
		s.alarm = time.AfterFunc(time.Until(at), func() { s.update(func() {}) })
	}
}

func (s *Session) passToHost(request dialect.Body) {
	switch b := request.(type) {
	case *dialect.HookRequest:
		s.runHook(s.link, b)
	case *dialect.MCPRequest:
		s.toServer(s.link, b)
	case *dialect.RequestCancelled:
		s.link.withdrawHook(b.Request)
		s.link.withdrawFromServers(b.Request)
	}
}

// await returns once isDone, which is called with the lock held, or with the context's error.
func (s *Session) await(ctx context.Context, isDone func() bool) error {
	for {
		s.mu.Lock()
		if isDone() {
			s.mu.Unlock()
			return nil
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitExitIfDying keeps a line from a process that would never read it.
func (s *Session) awaitExitIfDying(ctx context.Context) {
	s.mu.Lock()
	l := s.link
	dying := l != nil && (l.hasExited() || s.thread.IsEnding())
	var local *family
	if l != nil && l.process != nil {
		local = l.process.local
	}
	s.mu.Unlock()
	if !dying && !local.isDying() {
		return
	}
	defer s.delivery.backlog.readAhead()()
	ctx, cancel := context.WithTimeout(ctx, dyingGrace)
	defer cancel()
	_ = s.await(ctx, func() bool { return s.link != l || s.closing }) // or else the exit drops the line, and says so
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
