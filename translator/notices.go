package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file shows what the CLI itself says, as opposed to an agent.

// showNotice suppresses the notice, as the given kind of drain, if the gate is closed.
func (t *Translator) showNotice(m *dialect.Message, as turns.DrainKind, n turns.Notice) {
	if t.gate.closed() {
		t.suppress(m, turns.DrainSuppressed{Kind: as, Text: n.Text})
		return
	}
	t.emitInTurn(&n)
}

func (t *Translator) notice(m *dialect.Message, b *dialect.Notice) {
	t.turn.noteKnownDenial(b.CallID)
	switch {
	case b.Kind == turns.NoticeCommandOutput:
		t.commandOutput(m, b)
		return
	case b.Kind == turns.NoticeRewound: // a person's doing, so never drain
		t.out.emit(&b.Notice)
		return
	case b.PromptKept && t.gate.closed() && t.cycle.phase == running && !t.cycle.held:
		t.reportHeld(m)
		return
	case t.turn == nil:
		// The rest is evidence for a turn.
	case b.Kind == turns.NoticeHookBlocked:
		t.turn.seen.silenceExplained, t.turn.seen.hookNoticed = true, true
	case b.Fallback != nil && t.turn.seen.fallbackTo == b.Fallback.To && len(b.Replaces) == 0 && b.Fallback.To != "":
		t.turn.seen.fallbackTo = "" // a block of the message has said the same
		return
	}
	t.showNotice(m, turns.DrainNotice, b.Notice)
}

// showFallback is for a change of model that the API announces inside a message.
func (t *Translator) showFallback(by owner, f *turns.Fallback) {
	if t.turn != nil {
		t.turn.seen.fallbackTo = f.To
	}
	t.out.emitIn(scope{turn: by.turn}, &turns.Notice{
		Kind: turns.NoticeModelFallback, Text: fmt.Sprintf("Switched from %s to %s", f.From, f.To), Fallback: f,
	})
}

func (t *Translator) limitsReported(b *dialect.Limits) {
	if t.turn != nil {
		t.turn.seen.rejection = rejectionIn(b)
	}
	t.out.emit(t.limits.report(b, t.gate.closed()))
}

// rejectionIn is nil unless the report is a rejection that no overage pays for.
func rejectionIn(b *dialect.Limits) *turns.Error {
	if !b.Hard {
		return nil
	}
	rejection := &turns.Error{Category: turns.CategoryRateLimit, Message: "the request was rejected by a limit"}
	if !b.ResetsAt.IsZero() {
		rejection.Category, rejection.ResetsAt = turns.CategoryUsageLimit, b.ResetsAt
	}
	return rejection
}
