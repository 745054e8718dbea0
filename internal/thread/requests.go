package thread

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// This file takes the CLI's lines, and decides who answers each of its requests.

// Printed takes a line of the CLI's output. control is what [dialect.DecodeControl] made of it.
func (t *Thread) Printed(line []byte, control dialect.Body) {
	t.cli.hasPrinted, t.failedStarts = true, failedStarts{}
	if !t.takeMirror(line) && !t.keepsBackForHooks(line, control) {
		t.takeLine(line, control)
	}
}

func (t *Thread) takeLine(line []byte, control dialect.Body) {
	handled := t.isHandled(control)
	t.apply(record.Record{Dir: record.Out, Line: line, Handled: handled})
	t.checkStart(line)
	if t.cli.isTakingBack {
		t.lineUpRequeued()
	}
	switch b := control.(type) {
	case *dialect.Reply:
		t.replied(b)
	case *dialect.Request:
		t.refuseIfUnanswerable(b.Request, b.Kind)
	case *dialect.HookRequest:
		if b.IsForPrompt() {
			t.missed.reports.hookCalled(b.Prompt, t.tr.State().Busy)
			t.noteJoining(b.Prompt)
		}
		switch {
		case !handled:
			t.refuseIfUnanswerable(b.Request, turns.RequestOther)
		case !t.config.AllowWakes && b.Callback == dialect.HoldHook().Callback:
			t.WriteHandled(dialect.EncodeHold(b, t.tr.MayHoldWake()))
		case b.IsForPrompt():
			t.step.ForHost, t.cli.promptHooks = b, append(t.cli.promptHooks, b.Request)
		default:
			t.step.ForHost = b
		}
	case *dialect.MCPRequest:
		if handled {
			t.step.ForHost = b
		} else {
			t.refuseIfUnanswerable(b.Request, turns.RequestOther)
		}
	case *dialect.RequestCancelled:
		t.step.ForHost = b
		t.promptHookEnded(b.Request)
	}
}

func (t *Thread) promptHookEnded(request string) {
	t.cli.promptHooks = slices.DeleteFunc(t.cli.promptHooks, func(id string) bool { return id == request })
}

// isHandled reports that a line is for the host's hooks or servers, and not for its loop over
// events. A host that has none may still have asked for such requests in its arguments.
func (t *Thread) isHandled(control dialect.Body) bool {
	switch b := control.(type) {
	case *dialect.HookRequest:
		return t.hasHooks()
	case *dialect.MCPRequest:
		return len(t.config.Setup.Servers) > 0
	case *dialect.RequestCancelled:
		return t.requests[b.Request] == nil && (t.hasHooks() || len(t.config.Setup.Servers) > 0)
	}
	return false
}

// refuseIfUnanswerable keeps the CLI from waiting for ever.
func (t *Thread) refuseIfUnanswerable(id string, kind turns.RequestKind) {
	switch {
	case t.requests[id] == nil: // it gave a diagnostic in place of a request.opened
		t.WriteHandled(dialect.EncodeError(id, "The host could not take this request."))
	case kind == turns.RequestOther && t.config.RefuseOther:
		t.write(record.Record{Line: dialect.EncodeError(id, "The host does not answer this kind of request.")}, "")
	}
}

// WriteHandled writes a line for one of the host's servers, or another that gives no event.
func (t *Thread) WriteHandled(line []byte) { t.write(record.Record{Line: line, Handled: true}, "") }

// Answer replies to a request that is open.
func (t *Thread) Answer(requestID string, answer dialect.Answer) error {
	request := t.requests[requestID]
	if request == nil {
		return fmt.Errorf("%w: %q", ErrNoRequest, requestID)
	}
	line, err := dialect.EncodeAnswer(request, answer)
	if err == nil {
		err = t.checkSent(line)
	}
	if err != nil {
		return fmt.Errorf("%w to request %q: %w", ErrBadAnswer, requestID, err)
	}
	grants := answer.Grants(request)
	t.settings.noteGrants(grants)
	if t.cli != nil && t.cli.permissions.holdGrants && len(grants) > 0 {
		t.sendGrants()
	}
	t.write(record.Record{Line: line}, "")
	return nil
}

// AnswerHook writes the answer of one of the host's hooks.
func (t *Thread) AnswerHook(request *dialect.HookRequest, line []byte) {
	t.WriteHandled(line)
	t.promptHookEnded(request.Request)
	t.hookCallEnded(request.Request, dialect.DeniesPermission(line))
}

// FailHook answers in the place of a hook that has failed.
func (t *Thread) FailHook(request *dialect.HookRequest, ignoreFailure bool, failure error) {
	t.AnswerHook(request, dialect.EncodeHookFailure(request, ignoreFailure, failure.Error(), t.cli.setup.Reply))
}
