package bridge

import (
	"context"
	"errors"
	"slices"

	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has what a host of many threads needs of a session. See [Options.Store] for what makes one durable.

// Proceed ends [Options.Suspended], unless the session is winding down.
func (s *Session) Proceed() {
	_ = s.do(func() error { // a session that is closed has nothing to start
		if s.opts.Suspended {
			s.opts.Suspended = false
			s.thread.Proceed()
			s.timeRetries()
		}
		return nil
	})
}

// WindDown lets a durable session finish the turn that runs, and start nothing further. It takes queued inputs
// back from the CLI. They stay in the snapshot with any that come later, and so does a pending retry.
func (s *Session) WindDown() {
	_ = s.do(func() error { // a session that is closed starts nothing anyway
		if s.opts.isDurable() {
			s.opts.Suspended = false // or else a later Proceed would time its retries again
			s.stopRetries()
			s.thread.WindDown()
		}
		return nil
	})
}

// Settings are what [Session.Set] can change with no CLI running. They are in the [Snapshot], and overrule [Options.Args].
type Settings struct {
	// Model and Mode are as for [Session.SetModel] and [Session.SetMode]. Empty leaves them to the arguments.
	Model, Mode string
	// Budget is the most that a durable session's thread may spend, over all of its CLIs. Zero leaves that to a
	// --max-budget-usd in the arguments, which means the same.
	Budget turns.Money
}

// Settings returns the model, mode and budget as they stand, after [Session.SetModel] and [Session.SetMode] too.
func (s *Session) Settings() Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Settings(s.thread.Settings())
}

// Set replaces the settings. It starts no CLI, and waits for the replies of one that runs. If that refuses the
// model or the mode, the error is a [*dialect.Refusal], and that setting stays as it was.
func (s *Session) Set(ctx context.Context, settings Settings) error {
	defer s.delivery.backlog.readAhead()()
	var calls []*thread.Call
	err := s.do(func() (err error) {
		calls, err = s.thread.Set(thread.Settings(settings))
		return err
	})
	if err == nil {
		err = s.await(ctx, func() bool {
			return !slices.ContainsFunc(calls, func(c *thread.Call) bool { return !c.IsOver() })
		})
	}
	for _, c := range calls {
		if err == nil && !errors.Is(c.Err, ErrExited) { // the next CLI has it among its arguments
			err = c.Err
		}
	}
	return err
}
