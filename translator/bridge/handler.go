package bridge

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// This file runs the host's functions, which are hooks and servers, so that they can harm nothing.

// writeHandled is called with the lock held. It drops the line if its process is gone.
func (s *Session) writeHandled(l *link, line []byte) {
	if s.link == l {
		s.thread.WriteHandled(line)
	}
}

// panicError is a panic in a function of the host's. The stack is for the log, not for the CLI.
type panicError struct {
	value string
	stack []byte
}

func (e *panicError) Error() string { return "panic: " + e.value }

// runHandler runs a function of the host's in a new goroutine, and then calls done there,
// however that function ended.
func (s *Session) runHandler(handler func() error, done func(error)) {
	s.handlers++
	go func() {
		err := errors.New("its goroutine was ended") // as by t.Fatal in a test
		defer s.update(func() { s.handlers-- })
		defer func() {
			if value := recover(); value != nil {
				err = &panicError{fmt.Sprint(value), debug.Stack()}
			}
			done(err)
		}()
		if failure := handler(); failure != nil {
			err = errors.New(failure.Error()) // that method is the host's too, and may panic or block
		} else {
			err = nil
		}
	}()
}

// logProblem is called with the lock held. The logger is the host's, so it runs as a handler does.
func (s *Session) logProblem(problem error) {
	s.runHandler(func() error { return problem }, func(err error) { s.logFailure(s.values, "the session", err) })
}

// logFailure passes over the error of a handler whose context had ended, but not its panic.
func (s *Session) logFailure(ctx context.Context, source string, err error) {
	var panicked *panicError
	switch {
	case errors.As(err, &panicked):
		s.opts.Log.ErrorContext(ctx, "claudeturns: a failure that no event shows", "in", source, "error", err, "stack", string(panicked.stack))
	case err != nil && ctx.Err() == nil:
		s.opts.Log.ErrorContext(ctx, "claudeturns: a failure that no event shows", "in", source, "error", err)
	}
}
