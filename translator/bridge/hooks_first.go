package bridge

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file lets the hooks for "PermissionRequest" decide before the host is asked. The CLI asks both at
// once and takes the first answer, so a quick Allow would get past a guard. A request therefore opens only
// when its hooks have answered, and not at all if one has denied it.

// lastHookGrace is how long a request waits for the call of the last hook, which follows within
// milliseconds unless the CLI calls no hook for it.
const lastHookGrace = 5 * time.Second

// guardedRequest is the request for one tool call's permission, and the calls of its hooks.
type guardedRequest struct {
	// line and request are nil until the CLI has printed them.
	line    []byte
	request *dialect.Request
	// hookCalls has the ids of those that have no answer yet, and allCalled says that no more will come.
	hookCalls []string
	allCalled bool
	denied    bool
}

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

// holdsBackForHooks is called with the lock held, for each line. It reports whether it has taken the line.
func (s *Session) holdsBackForHooks(l *link, line []byte, control dialect.Body) bool {
	if control == nil || !slices.ContainsFunc(s.opts.Hooks, isPermissionHook) {
		return false
	}
	switch b := control.(type) {
	case *dialect.Request:
		if b.Tool == nil || b.CallID == "" {
			return false
		}
		g := l.guardedRequestOf(b.CallID)
		g.line, g.request = bytes.Clone(line), b
		time.AfterFunc(lastHookGrace, func() {
			s.update(func() {
				g.allCalled = true
				s.openIfDecided(l)
			})
		})
		s.openIfDecided(l)
		return true
	case *dialect.HookRequest:
		if b.Event == dialect.PermissionEvent && b.Tool != nil {
			g := l.guardedRequestOf(b.Tool.CallID)
			g.hookCalls = append(g.hookCalls, b.Request)
			g.allCalled = g.allCalled || b.Callback == callbackName(len(s.opts.Hooks)-1)
		}
	case *dialect.RequestCancelled:
		for callID, g := range l.guarded {
			if g.request != nil && g.request.Request == b.Request {
				s.neverOpen(l, callID)
			}
		}
		s.hookCallEnded(l, b.Request, false)
	}
	return false
}

func (l *link) guardedRequestOf(callID string) *guardedRequest {
	if l.guarded[callID] == nil {
		l.guarded[callID] = new(guardedRequest)
	}
	return l.guarded[callID]
}

// hookCallEnded takes a call that was answered or withdrawn.
func (s *Session) hookCallEnded(l *link, id string, denied bool) {
	for _, g := range l.guarded {
		if i := slices.Index(g.hookCalls, id); i >= 0 {
			g.hookCalls, g.denied = slices.Delete(g.hookCalls, i, i+1), g.denied || denied
		}
	}
	s.openIfDecided(l)
}

func (s *Session) openIfDecided(l *link) {
	for callID, g := range l.guarded {
		switch {
		case s.link != l || g.request == nil || !g.allCalled || len(g.hookCalls) > 0:
		case g.denied: // the CLI withdraws it
			s.neverOpen(l, callID)
		default:
			delete(l.guarded, callID)
			s.thread.printed(g.line, g.request)
		}
	}
}

// neverOpen leaves the request in the recording, where it gives no event.
func (s *Session) neverOpen(l *link, callID string) {
	s.thread.apply(record.Record{Dir: record.Out, Line: l.guarded[callID].line, Handled: true})
	delete(l.guarded, callID)
}
