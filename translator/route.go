package translator

import (
	"cmp"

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
		t.accept(Input{ID: b.ID, Text: b.Text})
	case *dialect.Interrupt:
		t.interrupt()
	case *dialect.Response:
		t.requests.answer(&t.out, b.RequestResolved)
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
		t.spend(*b)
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
	old := t.session
	now := turns.SessionUpdated{
		SessionID: cmp.Or(b.SessionID, old.SessionID), Model: cmp.Or(b.Model, old.Model),
		CWD: cmp.Or(b.CWD, old.CWD), ProviderVersion: cmp.Or(b.ProviderVersion, old.ProviderVersion),
	}
	if now != old {
		t.session = now
		t.out.emit(&now)
	}
	if b.Init {
		t.process.oneInputPerCycle = b.OneInputPerCycle
		t.advance(initLine, m.Inputs)
		t.rootLine(m.Inputs)
	}
}
