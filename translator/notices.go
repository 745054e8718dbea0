package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file shows what the CLI itself does and says, as opposed to an agent.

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
	if t.turn != nil && (b.Kind == turns.NoticeHookBlocked || b.Kind == turns.NoticeCommandOutput) {
		t.turn.seen.explained = true
	}
	t.showNotice(m, turns.DrainNotice, b.Notice)
}

func (t *Translator) limitsReported(b *dialect.Limits) {
	if b.Hard && t.turn != nil {
		rejection := &turns.Error{Category: turns.CategoryRateLimit, Message: "the request was rejected by a limit"}
		if !b.ResetsAt.IsZero() {
			rejection.Category, rejection.ResetsAt = turns.CategoryUsageLimit, b.ResetsAt
		}
		t.turn.seen.rejection = rejection
	}
	t.out.emit(t.limits.report(b, t.gate.closed()))
}

func (t *Translator) reset(m *dialect.Message) {
	t.advance(preludeLine, m.Inputs)
	t.clearContext()
	t.showNotice(m, turns.DrainReset, turns.Notice{Kind: turns.NoticeContextCleared, Text: "The conversation starts anew."})
}

func (t *Translator) compaction(m *dialect.Message, b *dialect.Compaction) {
	if b.Stage == dialect.Started {
		t.advance(preludeLine, m.Inputs)
	}
	item := t.items.open.get(compactionRef)
	switch {
	case b.Stage == dialect.Reported:
		t.usage.contextUsed, t.cycle.kept = b.After, b.Kept
		t.endCompaction(item, nil)
		t.showNotice(m, turns.DrainCompaction, turns.Notice{Kind: turns.NoticeCompacted, Text: compacted(b)})
	case t.gate.closed():
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainCompaction, Error: t.limits.explainIfAny(b.Failure)})
	case b.Stage == dialect.Finished:
		t.endCompaction(item, b.Failure)
	case item == nil && t.turn != nil:
		t.startItem(compactionRef, owner{scope: t.turnScope()}, turns.Item{Kind: turns.KindCompaction})
	}
}

func (t *Translator) endCompaction(shown *openItem, failure *turns.Error) {
	switch {
	case shown == nil && failure != nil:
		t.emitInTurn(&turns.ProviderError{Error: *t.limits.explain(*failure)})
	case failure != nil:
		shown.item.Status, shown.item.Error = turns.StatusFailed, t.limits.explain(*failure)
		if failure.Category == turns.CategoryUsageLimit && t.turn != nil {
			t.turn.seen.rejection = failure // a rejection is not reported again for each refusal
		}
		t.items.complete(&t.out, shown)
	case shown != nil:
		shown.item.Status = turns.StatusCompleted
		t.items.complete(&t.out, shown)
	}
}

func compacted(b *dialect.Compaction) string {
	switch {
	case b.Before > 0 && b.After > 0:
		return fmt.Sprintf("The context went from %d to %d tokens.", b.Before, b.After)
	case b.Before > 0:
		return fmt.Sprintf("The context was summarised at %d tokens.", b.Before)
	}
	return "The context was summarised."
}
