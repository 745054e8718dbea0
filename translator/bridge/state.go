package bridge

import (
	"cmp"
	"context"
	"time"

	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file is how a host looks at a session. Each answer can be ahead of the events that have been
// read, so each has a Seq to compare with theirs.

type (
	// Progress says whether a thread's work is done, and if not, what it waits for. Its fields are
	// documented with [thread.Progress], and in docs/adapter.md.
	Progress = thread.Progress
	// Account is what has become of an input, over all of its retries. Its fields are
	// documented with [thread.Account], and in docs/adapter.md.
	Account = thread.Account
	// Stage is how far an input has got.
	Stage = thread.Stage
	// CLIState says whether a session has a CLI.
	CLIState = thread.CLIState
)

// The stages of an [Account].
const (
	Queued  = thread.Queued  // it or its retry is accepted, and in no turn yet
	Running = thread.Running // its turn is open
	Ended   = thread.Ended   // its latest turn has ended, well or badly
	Dropped = thread.Dropped // it will be in no turn
)

// The states of the CLI in a [Progress].
const (
	NoCLI        = thread.NoCLI        // none runs
	WaitsForSlot = thread.WaitsForSlot // one is wanted, and all of [Options.Slots] are taken
	HasCLI       = thread.HasCLI       // one is starting or running
)

// State returns the translator's state. It can be ahead of the events that have
// been read: compare its Seq with theirs.
func (s *Session) State() translator.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thread.State()
}

// Progress says whether the work is done, without waiting.
func (s *Session) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress()
}

func (s *Session) progress() Progress {
	progress := s.thread.Progress(s.query())
	if why := s.retriesUnavailable(); why != "" {
		progress.Retry, progress.NoRetry, progress.Done = retry.Plan{}, why, progress.Quiet
	}
	return progress
}

func (s *Session) query() retry.Query {
	return retry.Query{Now: time.Now(), Storm: s.scheduler.Storm()}
}

// Account says what has become of an input that this session has sent. It takes the id of the input, or
// of any of its retries. Of the inputs from before a restart, it knows only the last prompt.
func (s *Session) Account(inputID string) Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thread.Account(inputID)
}

// Wait returns when the work is done: the thread has settled, no retry is pending, and a wake that
// may follow has had half a second of silence to come. A background shell is not waited for. The
// state's Seq is that of the last event so far, which [Options.Store] has by then.
//
// A request that is open keeps it waiting, so answer those from another goroutine. It returns
// [ErrClosed] if the session closes first.
func (s *Session) Wait(ctx context.Context) (state translator.State, err error) {
	defer s.delivery.backlog.readAhead()()
	closed := false
	err = s.await(ctx, func() bool {
		state, closed = s.thread.State(), s.closing
		return closed || s.progress().Done
	})
	if closed {
		return state, ErrClosed
	}
	return state, cmp.Or(err, s.AwaitStored(ctx))
}

// PID returns the id of the CLI's process, which on Unix is also that of its group. It is zero
// while none runs, and for a moment after the call that starts one.
func (s *Session) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil || s.link.process == nil {
		return 0
	}
	return s.link.process.PID
}
