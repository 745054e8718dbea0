package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
)

// Hook is a function that the CLI calls, and waits for, as it works. Its calls and answers give
// no events.
//
// A hook fails if it returns an error, panics or runs out of time. That denies, if its event guards a
// tool, a permission or a prompt. On any other event it is no opinion.
type Hook struct {
	// Event is the CLI's name, such as "PreToolUse", "PostToolUse", "UserPromptSubmit" or "Stop".
	// One that the CLI lacks is refused.
	Event string
	// Matcher narrows it to some tools, as in "Bash" or "Edit|Write". Empty means all. It is a regular
	// expression of JavaScript for the tool's name, and no permission rule.
	Matcher string
	// Timeout is how long it may take. Zero means 30 seconds for "UserPromptSubmit", and otherwise 10 minutes.
	Timeout time.Duration
	// IgnoreFailure makes a failure count as no opinion on every event. Set it for a hook that only watches.
	IgnoreFailure bool
	// Func runs in a goroutine of its own for each call, and may call the session. Its context
	// ends when its time is up, or when the CLI withdraws the call or stops.
	Func func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error)
}

var errHookTimeout = errors.New("it gave no answer in time")

func isPermissionHook(hook Hook) bool { return hook.Event == dialect.PermissionEvent }

// withLastPermissionHook adds one that matches every tool. The CLI calls hooks in their order, so the
// call of this one shows that there is no other to wait for.
func withLastPermissionHook(hooks []Hook) []Hook {
	if !slices.ContainsFunc(hooks, isPermissionHook) {
		return slices.Clone(hooks)
	}
	noOpinion := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		return dialect.HookAnswer{}, nil
	}
	return slices.Concat(hooks, []Hook{{Event: dialect.PermissionEvent, IgnoreFailure: true, Func: noOpinion}})
}

// runHook is called with the lock held.
func (s *Session) runHook(l *link, request *dialect.HookRequest) {
	hook := s.hookNamed(request.Callback)
	ctx, cancel := context.WithTimeoutCause(l.ctx, cmp.Or(hook.Timeout, dialect.HookTimeout(request.Event)), errHookTimeout)
	l.hooks[request.Request] = cancel
	source := "the hook for " + request.Event
	context.AfterFunc(ctx, func() { // it does not wait for a function that ignores its context
		if errors.Is(context.Cause(ctx), errHookTimeout) {
			s.update(func() {
				if s.answerHook(l, request, hook, nil, errHookTimeout) {
					s.logProblem(fmt.Errorf("%s: %w", source, errHookTimeout))
				}
			})
		}
	})
	var line []byte
	s.runHandler(func() error {
		answer, err := hook.Func(ctx, *request)
		if err == nil {
			line, err = dialect.EncodeHookAnswer(request, answer)
		}
		return err
	}, func(err error) {
		defer cancel()
		s.update(func() {
			if ctx.Err() == nil {
				s.answerHook(l, request, hook, line, err)
			}
		})
		s.logFailure(ctx, source, err)
	})
}

// answerHook is called with the lock held. It reports false if the CLI wants no answer any more.
func (s *Session) answerHook(l *link, request *dialect.HookRequest, hook Hook, line []byte, failure error) bool {
	// A CLI that is being stopped is told nothing, so that it runs no further tool.
	if l.hooks[request.Request] == nil || l.ctx.Err() != nil {
		return false
	}
	delete(l.hooks, request.Request)
	if failure != nil {
		s.thread.FailHook(request, hook.IgnoreFailure, failure)
	} else {
		s.thread.AnswerHook(request, line)
	}
	return true
}

// hookNamed gives a hook that fails for a name that the host did not register.
func (s *Session) hookNamed(callback string) Hook {
	for i, hook := range s.opts.Hooks {
		if callbackName(i) == callback {
			return hook
		}
	}
	return Hook{Func: func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		return dialect.HookAnswer{}, fmt.Errorf("the host has no hook %q", callback)
	}}
}

func (l *link) withdrawHook(requestID string) {
	if cancel := l.hooks[requestID]; cancel != nil {
		delete(l.hooks, requestID)
		cancel()
	}
}
