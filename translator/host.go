package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/gate"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/translator/internal/tasks"
	"github.com/claudeturns/claudeturns/turns"
)

// This file acts on what the host reports: inputs, bridge errors and exits.

const inputInUse = "input %.80q is already pending or in the open turn"

// accept takes an input that is about to be written.
func (t *Translator) accept(p *dialect.Prompt, retryOf string) {
	accepted, full := acceptanceOf(p, retryOf), t.tracker.WaitingCount() >= table.MaxOpen
	switch {
	case t.tracker.IsDeferred(p.ID):
		t.tracker.Accept(p, accepted.Command()) // it has had its event
	case t.tracker.Holds(p.ID):
		t.out().Diagnose(turns.CodeDuplicateID, inputInUse, p.ID)
	default:
		accepted.Input = t.tracker.Accept(p, accepted.Command())
		t.announce(accepted, full)
	}
}

// Deferred reports an input's line that the host has accepted and will write later, as when it waits
// behind a retry. It needs an id. Until [Translator.Sent] or [Translator.Dropped] has that, no cycle
// is taken for the input's, and an exit lists it as requeued.
func (t *Translator) Deferred(line []byte) []turns.Event {
	p, isPrompt := dialect.DecodeSent(line, t.opts.MaxLineBytes).Body.(*dialect.Prompt)
	switch {
	case !isPrompt || p.ID == "":
		t.out().Emit(&turns.Diagnostic{Code: turns.CodeMalformed, Message: "only an input with an id can be deferred"})
	case t.tracker.Holds(p.ID) || t.tracker.IsDeferred(p.ID):
		t.out().Diagnose(turns.CodeDuplicateID, inputInUse, p.ID)
	default:
		full := t.tracker.WaitingCount() >= table.MaxOpen
		t.tracker.Defer(p.ID)
		t.announce(acceptanceOf(p, ""), full)
	}
	return t.events.Flush()
}

func acceptanceOf(p *dialect.Prompt, retryOf string) *turns.InputAccepted {
	return &turns.InputAccepted{
		Input: p.ID, Text: p.Text, RetryOf: retryOf, Attachments: p.Attachments,
		Verbatim: p.Verbatim, Priority: p.Priority, ContextOnly: p.ContextOnly,
	}
}

// announce drops the input at once if there was no room for it.
func (t *Translator) announce(accepted *turns.InputAccepted, full bool) {
	out := t.out()
	if full {
		out.ReportFull(table.MaxOpen, "pending inputs")
	}
	t.gate = t.gate.After(gate.InputAccepted)
	out.Emit(accepted)
	if full {
		t.tracker.LoseTrackOfInput() // the host may write it all the same
		t.drop(turns.InputDropped{Input: accepted.Input, Reason: "too many inputs are pending"})
	}
}

func (t *Translator) drop(dropped turns.InputDropped) {
	t.tracker.Remove(dropped.Input)
	if t.tracker.WaitingCount() == 0 {
		t.gate = t.gate.After(gate.LastInputDropped)
	}
	t.out().Emit(&dropped)
}

// bridgeError fails the open turn, or else a turn for the pending inputs. The rest of the cycle is drain.
func (t *Translator) bridgeError(text string) {
	failure := &turns.Error{Category: turns.CategoryBridge, Message: cmp.Or(text, "the bridge failed")}
	switch out := t.out(); {
	case t.tracker.Turn() != nil:
		if seen := t.judge.Evidence(); seen.APIError != nil || seen.InterruptMark {
			out.ReportError(failure) // the turn's last message says how it ends
		}
		t.cutTurn(failure)
	case t.gate.Suppresses(turns.SourceBridge):
		out.Suppress(turns.DrainSuppressed{Source: turns.SourceBridge, Kind: turns.DrainError, Error: failure})
	case out.InDrain || t.tracker.PendingCount() == 0:
		out.ReportError(failure)
	default:
		t.startTurn(t.tracker.TakeUpAll())
		t.cutTurn(failure)
	}
}

func (t *Translator) cutTurn(by *turns.Error) {
	t.endTurn(outcome.Ending{CutBy: by, Undelivered: t.tracker.Turn().Undelivered()})
}

// Exited reports that the process is gone, and closes all that is open. The
// error, which may be nil, only words the reason. The gate stays as it is.
func (t *Translator) Exited(err error) []turns.Event {
	reason := "the process exited"
	if cause := wording(err); cause != "" {
		reason += ": " + cause
	}
	t.follow(t.tracker.TakeUpKept())
	if t.tracker.Turn() != nil {
		t.cutTurn(&turns.Error{Category: turns.CategoryExited, Message: reason})
	}
	out, agentWasRunning := t.out(), len(t.tasks.RunningAgents()) > 0
	t.tasks.StopAll(out, &t.content)
	t.requests.Close(out, turns.OutcomeCancelled, t.requests.IDs()...)
	for _, id := range t.tracker.Pending() {
		if !t.tracker.DeferIfKept(id) {
			t.drop(turns.InputDropped{Input: id, Reason: "the process exited"})
		}
	}
	t.usage.NoteExit(out, agentWasRunning)
	if t.tracker.Process().OwesStructuredOutput { // the wake that owed it cannot come now
		noticeLateFailure(out, turns.DrainSuppressed{Error: schemaFailure()})
	}
	t.forgetProcess()
	repeated := t.events.Seq > 0 && t.events.Seq == t.exitSeq
	if !repeated {
		out.Emit(&turns.ProcessExited{Reason: reason, Requeued: t.tracker.Deferred()})
		t.exitSeq = t.events.Seq
	}
	return t.events.Flush()
}

// forgetProcess follows the closing of all that was open. The gate stays as it is.
func (t *Translator) forgetProcess() {
	t.tracker.ForgetProcess()
	t.content.ForgetProcess()
	t.session.ForgetProcess()
	t.tasks = tasks.Ledger{}
	t.limits.ForgetRejection() // the next process may be another account's
}
