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
		t.emit(&b.Diagnostic)
	case *dialect.Prompt:
		t.accept(Input{ID: b.ID, Text: b.Text})
	case *dialect.Interrupt:
		t.interrupt()
	case *dialect.Response:
		t.answer(b.RequestResolved)
	case *dialect.Session:
		t.session(m, b)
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
		t.resolve(turns.RequestResolved{Request: b.Request, Outcome: turns.OutcomeCancelled})
	case *dialect.Retrying:
		t.emitInTurn(&turns.ProviderError{Error: b.Failure, WillRetry: true, Attempt: b.Attempt})
	case *dialect.Limits:
		t.limitsReported(b)
	case *dialect.Compaction:
		t.compaction(m, b)
	case *dialect.Reset:
		t.reset(m)
	case *dialect.Notice:
		t.remark(m, b)
	case *dialect.BridgeError:
		t.bridgeError(b.Text)
	}
}

func (t *Translator) session(m *dialect.Message, b *dialect.Session) {
	if b.Init {
		t.endOverlappedTurn()
	}
	old := t.s.Session
	now := turns.SessionUpdated{
		SessionID: cmp.Or(b.SessionID, old.SessionID), Model: cmp.Or(b.Model, old.Model),
		CWD: cmp.Or(b.CWD, old.CWD), ProviderVersion: cmp.Or(b.ProviderVersion, old.ProviderVersion),
	}
	if now != old {
		t.s.Session = now
		t.emit(&now)
	}
	if b.Init {
		t.s.Process.OneInputPerCycle = b.OneInputPerCycle
		t.initLine(m.Inputs)
	}
}
