package bridge

import (
	"context"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
)

// Hook is a function that the CLI calls, and waits for, as it works. Its calls and answers give
// no events.
type Hook struct {
	// Event is the CLI's name, such as "PreToolUse", "PostToolUse", "UserPromptSubmit" or "Stop".
	// The CLI takes any name and any Matcher without complaint, so test that a guard is called.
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
	hook := s.hookNamed(request.Callback)
	var line []byte
	s.runHandler(func() error {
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
			line = encodeFailure(hook, request, err)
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

// encodeFailure denies in so many words, because older CLIs take any error for no opinion.
func encodeFailure(hook *Hook, request *dialect.HookRequest, why error) []byte {
	if hook == nil || !hook.BlockOnFailure {
		return dialect.EncodeError(request.Request, why.Error())
	}
	line, _ := dialect.EncodeHookAnswer(request, dialect.HookAnswer{Deny: true, Reason: "The host's hook failed: " + why.Error()}) // a denial fits any event
	return line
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
