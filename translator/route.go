package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// route sends each message, read or written, to the code that owns it.
func (t *Translator) route(m *dialect.Message) {
	switch b := m.Body.(type) {
	case nil:
		t.delta(m.Delta)
	case *dialect.Invalid:
		t.out.emit(&b.Diagnostic)
	case *dialect.Prompt:
		t.accept(Input{
			ID: b.ID, Text: b.Text, Attachments: b.Attachments, Priority: b.Priority, ContextOnly: b.ContextOnly, Verbatim: b.Verbatim,
		})
	case *dialect.Cancel:
		t.noteCancel(b)
	case *dialect.Withdrawal:
		t.withdrawal(b)
	case *dialect.Echo:
		t.echo(m, b)
	case *dialect.Interrupt:
		t.interrupt()
	case *dialect.Response:
		t.respond(b)
	case *dialect.Session:
		t.sessionLine(m, b)
	case *dialect.Lifecycle:
		t.lifecycle(b)
	case *dialect.StreamStart:
		t.streamStart(m, b)
	case *dialect.StreamAbandoned:
		t.streamAbandoned(b)
	case *dialect.Assistant:
		t.assistant(m, b)
	case *dialect.User:
		t.user(m, b)
	case *dialect.Result:
		t.result(m.Inputs, b)
	case *dialect.Totals:
		t.spend(*b, onShownWork)
	case *dialect.Task:
		t.task(b)
	case *dialect.Request:
		t.openRequest(m, b)
	case *dialect.RequestCancelled:
		t.requests.close(&t.out, b.Request, turns.OutcomeCancelled)
	case *dialect.Retrying:
		t.emitInTurn(&turns.ProviderError{Error: b.Failure, WillRetry: true, Attempt: b.Attempt})
	case *dialect.Limits:
		t.limitsReported(b)
	case *dialect.Compaction:
		t.compaction(m, b)
	case *dialect.Reset:
		t.reset(m)
	case *dialect.Notice:
		t.notice(m, b)
	case *dialect.BridgeError:
		t.bridgeError(b.Text)
	}
}

func (t *Translator) sessionLine(m *dialect.Message, b *dialect.Session) {
	if b.Init {
		t.endOverlappedTurn()
	}
	lastID := t.session.SessionID
	if t.session.merge(b.SessionUpdated) {
		t.out.emit(t.session.event())
	}
	if !b.Init {
		return
	}
	t.process.readInit(b)
	t.advance(initLine, m.Inputs)
	t.rootLine(m.Inputs)
	if lastID != "" && lastID != t.session.SessionID && t.turn.clearsWithNoReset() {
		t.showCleared(m)
	}
}
