// Package bridge runs the Claude Code CLI and feeds a translator: a whole
// adapter for one thread.
//
// [Open] a session, [Session.Send] prompts, and range over [Session.Events]. The
// CLI starts with the first prompt. If it exits, the next prompt or retry starts
// it again in the same conversation.
//
// Whatever goes wrong with the process is an event, not an error. A method
// returns an error only if the call itself was wrong.
package bridge

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// The errors that a session's methods return or wrap.
var (
	// ErrClosed means that the session was closed, or that its context ended.
	ErrClosed = errors.New("the session is closed")
	// ErrNoRequest means that the request is not open. The CLI may have cancelled it.
	ErrNoRequest = errors.New("no such open request")
)

// backlog is how many events may wait before the CLI's output is left unread.
const backlog = 256

// Options configures a session. The zero value runs "claude" from the PATH.
type Options struct {
	// Path is the CLI's program, and Dir the folder that it works in.
	Path, Dir string
	// Env is its whole environment. Nil means this process's.
	Env []string
	// Args come before the arguments of [dialect.Flags].
	Args []string
	// Record, if set, gets a recording. That holds prompts and the contents of
	// files, so create it private. [Session.Close] reports a failure to write it.
	Record io.Writer
	// Retry, if set, makes the session retry failed inputs by itself. An empty
	// planner is a good default, and one without a LoadZone gets the system's.
	Retry *retry.Planner
	// Scheduler times those retries. Share one, and run it, for all the threads
	// of an account. If it is nil, the session runs its own.
	Scheduler *schedule.Scheduler
	// Translator, if set, is a restored or recovered one whose thread goes on.
	// Call its Exited first. The session owns it, and Retry, until it is closed.
	Translator *translator.Translator
}

// Session is one thread. It is safe for concurrent use, and any method may be
// called from inside the loop over its events.
type Session struct {
	opts Options
	// shutdown begins to close the session, and done is closed when that is over.
	shutdown context.CancelFunc
	done     chan struct{}
	workers  sync.WaitGroup

	mu        sync.Mutex
	changed   *sync.Cond // anything below has
	tr        *translator.Translator
	player    *record.Player
	recorder  *record.Writer
	recordErr error
	thread    *schedule.Thread // nil without retries
	proc      *process         // nil between processes
	resume    string           // the conversation for the next process
	forgotten bool             // the CLI did not have the conversation
	requests  map[string]*turns.RequestOpened
	queue     []turns.Event
	unexited  bool // no exit has followed the last record
	closing   bool
	closed    bool
}

// Open returns a session, which must be closed. When the context ends, the CLI
// is stopped at once and the session closes.
func Open(ctx context.Context, opts Options) *Session {
	s := &Session{opts: opts, done: make(chan struct{}), tr: opts.Translator, requests: map[string]*turns.RequestOpened{}}
	s.changed = sync.NewCond(&s.mu)
	if s.tr == nil {
		s.tr = translator.New(translator.Options{})
	}
	s.player, s.resume = record.NewPlayer(s.tr), s.tr.State().SessionID
	if opts.Record != nil {
		s.recorder = record.NewWriter(opts.Record)
	}
	life, shutdown := context.WithCancel(ctx)
	s.shutdown = shutdown
	if opts.Retry != nil {
		s.startRetries(life)
	}
	go s.closeWhenDone(ctx, life)
	return s
}

// Send accepts a prompt under a fresh uuid, which it returns. It does not wait
// for the CLI.
func (s *Session) Send(text string) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return "", ErrClosed
	}
	return s.prompt(text, ""), nil
}

func (s *Session) prompt(text, retryOf string) string {
	id := newUUID()
	var failed error
	if s.proc == nil {
		failed = s.spawn()
	}
	s.write(dialect.EncodePrompt(id, text), retryOf)
	if failed != nil {
		s.apply(record.Record{Dir: record.Error, Text: failed.Error()})
		s.apply(record.Record{Dir: record.Exit, Status: statusNotStarted})
	}
	return id
}

// Interrupt asks the CLI to stop what it is doing, and ends a pending retry.
func (s *Session) Interrupt() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return ErrClosed
	}
	s.write(dialect.EncodeInterrupt(newUUID()), "")
	return nil
}

// Answer replies to a permission request or a question.
func (s *Session) Answer(requestID string, answer dialect.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := s.requests[requestID]
	switch {
	case s.closing:
		return ErrClosed
	case request == nil:
		return fmt.Errorf("%w: %q", ErrNoRequest, requestID)
	}
	line, err := dialect.EncodeAnswer(request, answer)
	if err == nil {
		s.write(line, "")
	}
	return err
}

// State returns the translator's state. It can be ahead of the events that have
// been read: compare its Seq with theirs.
func (s *Session) State() translator.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tr.State()
}

// Events yields the thread's events, with At set, and ends after the last one of
// a closed session. Each is yielded once, so a loop that is left can be taken up
// again. While they are not read, neither is the CLI's output.
func (s *Session) Events() iter.Seq[turns.Event] {
	return func(yield func(turns.Event) bool) {
		for {
			if e, ok := s.next(); !ok || !yield(e) {
				return
			}
		}
	}
}

func (s *Session) next() (turns.Event, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) == 0 && !s.closed {
		s.changed.Wait()
	}
	if len(s.queue) == 0 {
		return turns.Event{}, false
	}
	e := s.queue[0]
	s.queue[0], s.queue = turns.Event{}, s.queue[1:]
	s.changed.Broadcast()
	return e, true
}

// Close closes the CLI's input, gives it three seconds to exit, and then stops
// it. No process or goroutine is left when it returns. The last events can still
// be read. Its only error is one in writing the recording.
func (s *Session) Close() error {
	s.mu.Lock()
	s.beginClosing()
	s.mu.Unlock()
	s.shutdown()
	<-s.done
	return s.recordErr
}

func (s *Session) beginClosing() {
	s.closing = true
	if s.thread != nil {
		s.thread.Close()
	}
	s.changed.Broadcast()
}

func (s *Session) closeWhenDone(ctx, life context.Context) {
	<-life.Done()
	s.mu.Lock()
	s.beginClosing()
	proc := s.proc
	s.mu.Unlock()
	if proc != nil {
		proc.stop(ctx)
	}
	s.workers.Wait()

	s.mu.Lock()
	if s.unexited { // as a replay would, after an interrupt between processes
		s.apply(record.Record{Dir: record.Exit})
	}
	s.closed = true
	s.changed.Broadcast()
	s.mu.Unlock()
	close(s.done)
}

// write reports a line and queues it, so that no caller waits for the pipe.
func (s *Session) write(line []byte, retryOf string) {
	s.apply(record.Record{Dir: record.In, Line: line[:len(line)-1], RetryOf: retryOf})
	if s.proc != nil {
		s.proc.outbox = append(s.proc.outbox, line)
	}
}

// apply is the one way into the translator. The lock is held.
func (s *Session) apply(r record.Record) {
	r.At, s.unexited = time.Now().UTC().Truncate(time.Millisecond), r.Dir != record.Exit
	if s.recorder != nil && s.recordErr == nil {
		if err := s.recorder.Write(r); err != nil {
			s.recordErr = fmt.Errorf("write the recording: %w", err)
		}
	}
	events := s.player.Apply(r)
	for _, e := range events {
		s.note(e)
	}
	s.queue = append(s.queue, events...)
	if s.thread != nil {
		s.thread.Observe(events...)
	}
	s.changed.Broadcast()
}

// note keeps what later calls need from an event.
func (s *Session) note(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		s.resume = b.SessionID
	case *turns.RequestOpened:
		s.requests[b.Request] = keep(b)
	case *turns.RequestResolved:
		delete(s.requests, b.Request)
	case *turns.TurnCompleted:
		if b.Error != nil && b.Error.Code == dialect.CodeSessionNotFound {
			s.resume, s.forgotten = "", true // the failure says so; the next prompt starts afresh
		}
	}
}

// keep copies what an answer needs, since the event is its reader's to change.
func keep(b *turns.RequestOpened) *turns.RequestOpened {
	request := &turns.RequestOpened{Request: b.Request, Raw: bytes.Clone(b.Raw)}
	if b.Tool != nil {
		request.Tool = &turns.Tool{Input: bytes.Clone(b.Tool.Input)}
	}
	return request
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
