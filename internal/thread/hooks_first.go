package thread

import (
	"bytes"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file lets the hooks for "PermissionRequest" decide before the host is asked. The CLI asks both at
// once and takes the first answer, so a quick Allow would get past a guard. A request therefore opens only
// when its hooks have answered, and not at all if one has denied it.

// pairGrace is how long a request waits for the call of the last hook, and that call for its request. They
// come within milliseconds of each other, unless the CLI leaves one out.
const pairGrace = 5 * time.Second

// guardedRequest is the request for one tool call's permission, and the calls of its hooks.
type guardedRequest struct {
	callID string
	// line and request are nil until the CLI has printed them.
	line    []byte
	request *dialect.Request
	// hookCalls has the ids of those that have no answer yet, and allCalled says that no more will come.
	hookCalls []string
	allCalled bool
	denied    bool
	// giveUpAt ends the wait for what has not been printed.
	giveUpAt time.Time
}

// keepsBackForHooks takes each line, and reports whether it has kept it.
func (t *Thread) keepsBackForHooks(line []byte, control dialect.Body) bool {
	if t.config.LastPermissionHook == "" {
		return false
	}
	switch b := control.(type) {
	case *dialect.Request:
		if b.Tool == nil || b.CallID == "" {
			return false
		}
		g := t.guardOf(b.CallID)
		g.line, g.request = bytes.Clone(line), b
		t.openDecidedRequests()
		return true
	case *dialect.HookRequest:
		if b.Event == dialect.PermissionEvent && b.Tool != nil {
			g := t.guardOf(b.Tool.CallID)
			g.hookCalls = append(g.hookCalls, b.Request)
			g.allCalled = g.allCalled || b.Callback == t.config.LastPermissionHook
		}
	case *dialect.RequestCancelled:
		for _, g := range slices.Clone(t.cli.guarded) {
			if g.request != nil && g.request.Request == b.Request {
				t.endGuard(g, false)
			}
		}
		t.hookCallEnded(b.Request, false)
	}
	return false
}

// guardOf is for a call about which something has just been printed.
func (t *Thread) guardOf(callID string) *guardedRequest {
	i := slices.IndexFunc(t.cli.guarded, func(g *guardedRequest) bool { return g.callID == callID })
	if i < 0 {
		i, t.cli.guarded = len(t.cli.guarded), append(t.cli.guarded, &guardedRequest{callID: callID})
	}
	t.cli.guarded[i].giveUpAt = t.now.Add(pairGrace)
	return t.cli.guarded[i]
}

// hookCallEnded takes a call that was answered or withdrawn.
func (t *Thread) hookCallEnded(id string, denied bool) {
	for _, g := range t.cli.guarded {
		if i := slices.Index(g.hookCalls, id); i >= 0 {
			g.hookCalls, g.denied = slices.Delete(g.hookCalls, i, i+1), g.denied || denied
		}
	}
	t.openDecidedRequests()
}

func (t *Thread) openDecidedRequests() {
	if t.cli == nil {
		return
	}
	for _, g := range slices.Clone(t.cli.guarded) {
		isWhole := g.request != nil && g.allCalled
		if len(g.hookCalls) == 0 && (isWhole || !t.now.Before(g.giveUpAt)) {
			t.endGuard(g, !g.denied) // the CLI withdraws one that is denied
		}
	}
}

// endGuard leaves a request that does not open in the recording, where it gives no event.
func (t *Thread) endGuard(g *guardedRequest, opens bool) {
	t.cli.guarded = slices.DeleteFunc(t.cli.guarded, func(other *guardedRequest) bool { return other == g })
	switch {
	case g.request == nil:
	case opens:
		t.takeLine(g.line, g.request)
	default:
		t.apply(record.Record{Dir: record.Out, Line: g.line, Handled: true})
	}
}

func (t *Thread) guardDeadline() (first time.Time) {
	if t.cli == nil {
		return first
	}
	for _, g := range t.cli.guarded {
		if len(g.hookCalls) == 0 {
			first = earlier(first, g.giveUpAt)
		}
	}
	return first
}
