package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/usage"
	"github.com/claudeturns/claudeturns/turns"
)

// out returns a writer for the thread as it stands, with the gate's answer on whether output is drain.
func (t *Translator) out() output.Writer {
	return output.Writer{
		Buffer: &t.events, Turn: output.Scope{Turn: t.tracker.Turn().ID()}, TurnCount: t.turnCount,
		InDrain: t.gate.Suppresses(turns.SourceWake),
	}
}

// outFor is out for a line that a subagent may have printed.
func (t *Translator) outFor(m *dialect.Message) output.Writer {
	out := t.out()
	out.FromSubagent, out.SubagentTask = m.Child(), t.tasks.IDOf(m)
	return out
}

// route sends each message, read or written, to the room that owns it, or to a method if it spans
// several. It returns the events of the call.
func (t *Translator) route(message dialect.Message) []turns.Event {
	m := &message
	switch b := m.Body.(type) {
	case nil:
		if m.Delta.Text != "" && t.tracker.Turn().Begun() {
			t.content.ShowDelta(t.out(), m.Delta)
		}
	case *dialect.Invalid:
		t.out().Emit(&b.Diagnostic)
		if b.HadTotals {
			t.usage.NoteLostTotals()
		}
	case *dialect.Prompt:
		t.accept(b, "")
	case *dialect.Cancel:
		t.tracker.NoteCancel(b)
	case *dialect.Withdrawal:
		for _, id := range t.tracker.WithdrawnBy(b) {
			t.follow(t.tracker.Withdraw(id))
		}
	case *dialect.Echo:
		if !m.Child() {
			t.follow(t.tracker.Echo(b.ID))
		}
	case *dialect.Lifecycle:
		t.endIfPutBack(t.tracker.ShowsPutBack(b))
		t.follow(t.tracker.Lifecycle(b))
	case *dialect.Requesting:
		t.tracker.NoteCycleGoesOn()
	case *dialect.Interrupt:
		t.tracker.NoteInterrupt()
		if !t.tracker.Process().HostStops {
			t.out().Emit(&turns.InterruptRequested{})
		}
	case *dialect.Session:
		t.sessionLine(m, b)
	case *dialect.ModelCall:
		t.session.NoteModelCall(b)
	case *dialect.Reply:
		t.reply(b)
	case *dialect.StreamStart:
		t.streamStart(m, b)
	case *dialect.StreamAbandoned:
		t.content.AbandonStream(t.out(), b)
	case *dialect.Assistant:
		t.assistantLine(m, b)
	case *dialect.User:
		t.userLine(m, b)
	case *dialect.Result:
		t.result(m.Inputs, b)
	case *dialect.Totals:
		t.spend(*b, usage.OnShownWork)
	case *dialect.Task:
		t.taskLine(b)
	case *dialect.Request:
		t.openRequest(m, b)
	case *dialect.Response:
		t.answerRequest(b)
	case *dialect.RequestCancelled:
		t.requests.Close(t.out(), turns.OutcomeCancelled, b.Request)
	case *dialect.Retrying:
		t.out().EmitInTurn(&turns.ProviderError{Error: b.Failure, WillRetry: true, Attempt: b.Attempt})
	case *dialect.Limits:
		t.judge.NoteLimits(b)
		t.limits.Report(t.out(), b)
	case *dialect.Compaction:
		t.compaction(m, b)
	case *dialect.Reset:
		t.advance(t.tracker.PreludeMove(t.judge.HasShownOutput()), m.Inputs)
		t.usage.NoteReset()
		t.clearContext(t.outFor(m))
	case *dialect.Notice:
		t.notice(m, b)
	case *dialect.BridgeError:
		t.bridgeError(b.Text)
	}
	return t.events.Flush()
}
