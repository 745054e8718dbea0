package bridge

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
)

// Hook is a function that the CLI calls, and waits for, as it works. Its calls and answers give
// no events.
type Hook struct {
	// Event is the CLI's name, such as "PreToolUse", "PostToolUse", "UserPromptSubmit" or "Stop".
	Event string
	// Matcher narrows it to some tools, as in "Bash" or "Edit|Write". Empty means all.
	Matcher string
	// Timeout is how long the CLI waits. After it, the tool fails or the prompt is discarded.
	// Zero means the CLI's default, which is 30 s for a prompt.
	Timeout time.Duration
	// BlockOnFailure makes an error or a panic count as a denial, where it would count as no
	// opinion. Set it for a hook that guards something.
	BlockOnFailure bool
	// Func runs in a goroutine of its own for each call, and may call the session. Its context
	// ends when the CLI withdraws the call or stops.
	Func func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error)
}

// runHook is called with the lock held.
func (s *Session) runHook(l *link, request *dialect.HookRequest) {
	ctx, cancel := context.WithCancel(l.ctx)
	l.hooks[request.Request] = cancel
	var line []byte
	s.runHandler(func() error {
		hook := s.hookNamed(request.Callback)
		if hook == nil {
			return fmt.Errorf("the host has no hook %q", request.Callback)
		}
		answer, err := hook.Func(ctx, *request)
		if err == nil {
			line, err = dialect.EncodeHookAnswer(request, answer)
		}
		return err
	}, func(err error) {
		defer cancel()
		if err != nil {
			line = dialect.EncodeError(request.Request, err.Error())
		}
		s.update(func() {
			delete(l.hooks, request.Request)
			// A CLI that is being stopped would take the error of a cancelled guard for no objection.
			if ctx.Err() == nil {
				s.writeHandled(l, line)
			}
		})
		s.logFailure(ctx, "the hook for "+request.Event, err)
	})
}

func (s *Session) hookNamed(callback string) *Hook {
	for i := range s.opts.Hooks {
		if callbackName(i) == callback {
			return &s.opts.Hooks[i]
		}
	}
	return nil
}

func (l *link) withdrawHook(requestID string) {
	if cancel := l.hooks[requestID]; cancel != nil {
		delete(l.hooks, requestID)
		cancel()
	}
}

// writeHandled is called with the lock held. It drops the line if its process is gone.
func (s *Session) writeHandled(l *link, line []byte) {
	if s.link == l {
		s.thread.writeHandled(line)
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
		err = handler()
	}()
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
