package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/turns"
)

// This file takes what agents say and do. Each line is first attributed, and then shown or suppressed.

func (t *Translator) streamStart(m *dialect.Message, b *dialect.StreamStart) {
	t.advance(attribution.MainAgentOutput, m.Inputs)
	t.usage.NoteModelCall()
	if !t.tracker.Cycle.AwaitsEcho() { // an echo can come as late as just before the whole message
		t.showWake()
	}
	if t.tracker.Turn() == nil {
		return // the whole message follows, and is reported then
	}
	t.content.StartStream(t.out(), b.MessageID)
	t.out().ReportError(t.limits.Explain(t.judge.NoteTurnGoesOn()))
	t.judge.NoteModelOutput()
}

func (t *Translator) assistantLine(m *dialect.Message, a *dialect.Assistant) {
	switch {
	case m.Child():
		t.subagentMessage(m, a)
	case a.Synthetic && slices.Contains(t.tracker.Cycle.Kept, a.UUID):
		// /compact prints the output of the commands before it again.
	case a.NoResponse:
		t.endWithNoResponse(m.Inputs)
	default:
		t.mainAgentMessage(m, a)
	}
	for _, r := range a.Results {
		t.toolResult(m, r)
	}
	if a.UnknownBlock != "" {
		t.out().Diagnose(turns.CodeUnknownMessage, "unknown content block %.60q", a.UnknownBlock)
	}
}

func (t *Translator) mainAgentMessage(m *dialect.Message, a *dialect.Assistant) {
	t.advance(attribution.MainAgentOutput, m.Inputs)
	t.tracker.NoteWholeMessage()
	if a.Failure != nil && a.Failure.Code == "" && t.judge.CommandSucceeded(t.tracker.Turn()) {
		a.Items = []turns.Item{{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: a.Failure.Message, MessageUUID: a.UUID}}
		a.Failure = nil
	}
	if a.Failure != nil {
		t.tracker.Cycle.ErrorPrinted = true
	}
	if !a.Synthetic {
		t.usage.NoteMessage(a)
	}
	t.showWake()
	out := t.out()
	if t.tracker.Turn() == nil {
		t.content.SuppressMessage(out, a, t.limits.Explain(a.Failure), false)
		return
	}
	t.content.WithdrawOtherStream(out, a)
	out.ReportError(t.limits.Explain(t.judge.NoteTurnGoesOn()))
	t.judge.NoteMessage(a)
	t.content.ShowMessage(out, content.Owner{Scope: out.Turn}, a)
}

func (t *Translator) subagentMessage(m *dialect.Message, a *dialect.Assistant) {
	out := t.outFor(m)
	if !a.Synthetic {
		t.usage.NoteModelCall()
	}
	if m.Forked && t.tracker.Turn() != nil {
		// What a forked skill does is the turn's own. Its last words come as the output of the command.
		t.judge.NoteSkillMessage(a)
		t.content.ShowMessage(out, content.Owner{Scope: out.Turn}, a)
		return
	}
	agent := t.tasks.SubagentOf(&t.content, m)
	if earlier := agent.ReplaceFailure(t.limits.Explain(a.Failure)); earlier != nil {
		out.Emit(&turns.ProviderError{Error: *earlier}) // the agent went on after it
	}
	if agent.Owner() == (content.Owner{}) || out.InDrain {
		t.content.SuppressMessage(out, a, t.limits.Explain(a.Failure), agent.Known())
		return
	}
	t.judge.NoteFallback(a.Fallback)
	t.content.ShowMessage(out, agent.Owner(), a)
}

// userLine takes tool results, or the mark of an interrupt.
func (t *Translator) userLine(m *dialect.Message, u *dialect.User) {
	if !m.Child() {
		t.follow(t.tracker.AttributeMainAgentLine(m.Inputs))
		if len(u.Results) > 0 {
			t.tracker.NoteToolResult()
		} else if u.Interrupted && !u.InToolUse && t.tracker.Cycle.AfterToolResult() {
			t.joinAfterToolResult(nil)
		}
		if u.Interrupted && t.tracker.Cycle.Busy() && !t.tracker.Cycle.AwaitsEcho() {
			t.showWake() // a wake that is stopped before it says anything still closes the gate
		}
		if u.Interrupted && t.tracker.Turn() != nil {
			t.out().ReportError(t.limits.Explain(t.judge.NoteTurnGoesOn()))
		}
		t.judge.NoteUserLine(u)
		if u.Interrupted {
			t.tracker.NoteInterruptMark()
		}
	}
	for _, r := range u.Results {
		t.toolResult(m, r)
	}
}

func (t *Translator) toolResult(m *dialect.Message, r dialect.ToolResult) {
	out := t.out()
	t.requests.CallReturned(out, r.CallID)
	if call := t.content.Call(r.CallID); call != nil {
		r.Complete(&call.Item)
		call.Item.Error = t.limits.Explain(call.Item.Error)
		t.tasks.CallReturned(out, &t.content, r)
		t.content.CompleteCall(out, call, r)
		return
	}
	t.content.SuppressResult(t.outFor(m), r)
	t.tasks.CallReturned(out, &t.content, r)
	if t.tracker.Turn() != nil {
		t.content.ShowPlansFromDrain(out)
	}
}

func (t *Translator) openRequest(m *dialect.Message, b *dialect.Request) {
	if b.Hook != nil {
		t.hookCalled(b.Hook)
		b.MayHold = b.Hook.IsForPrompt() && t.MayHoldWake()
	}
	if call := t.content.Call(b.CallID); call != nil {
		b.ItemID, b.TaskID = call.Item.ID, call.In.Task
	}
	if id := t.tasks.IDOf(m); t.tasks.IsOpen(id) {
		b.TaskID = id
	}
	if t.requests.Open(t.out(), b) && b.Kind != turns.RequestOther {
		t.judge.NoteKnownDenial(b.CallID)
	}
}

func (t *Translator) answerRequest(b *dialect.Response) {
	callID := t.requests.Answer(t.out(), b.RequestResolved)
	t.content.AmendCall(callID, b)
	if call := t.content.Call(callID); b.Interrupts && call != nil && call.In.Task == "" {
		t.tracker.NoteTurnStopped()
	}
}
