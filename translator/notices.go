package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file shows what the CLI itself does and says, as opposed to an agent.

func (t *Translator) notice(m *dialect.Message, as turns.DrainKind, n turns.Notice) {
	if t.suppressing() {
		t.suppress(m, turns.DrainSuppressed{Kind: as, Text: n.Text})
		return
	}
	t.emitInTurn(&n)
}

func (t *Translator) remark(m *dialect.Message, b *dialect.Notice) {
	t.s.Turn.mention(b.CallID)
	if t.s.Turn != nil && (b.Kind == turns.NoticeHookBlocked || b.Kind == turns.NoticeCommandOutput) {
		t.s.Turn.Explained = true
	}
	t.notice(m, turns.DrainNotice, b.Notice)
}

func (t *Translator) reset(m *dialect.Message) {
	t.beginPrelude(m.Inputs)
	t.s.Usage.MayRestart, t.s.Usage.ContextUsed, t.s.Plan = true, 0, plan{}
	t.notice(m, turns.DrainReset, turns.Notice{Kind: turns.NoticeContextCleared, Text: "The conversation starts anew."})
}

func (t *Translator) compaction(m *dialect.Message, b *dialect.Compaction) {
	if b.Stage == dialect.Started {
		t.beginPrelude(m.Inputs)
	}
	open := t.s.Items.Open.get(compactionKey)
	switch {
	case b.Stage == dialect.Reported:
		t.s.Usage.ContextUsed, t.s.Cycle.Kept = b.After, b.Kept
		t.endCompaction(open, nil)
		t.notice(m, turns.DrainCompaction, turns.Notice{Kind: turns.NoticeCompacted, Text: compacted(b)})
	case t.suppressing():
		drain := turns.DrainSuppressed{Kind: turns.DrainCompaction}
		if b.Failure != nil {
			drain.Error = t.s.Limits.explain(*b.Failure)
		}
		t.suppress(m, drain)
	case b.Stage == dialect.Finished:
		t.endCompaction(open, b.Failure)
	case open == nil && t.s.Turn != nil:
		t.startItem(compactionKey, owner{scope: scope{Turn: t.turnID()}}, turns.Item{Kind: turns.KindCompaction})
	}
}

func (t *Translator) endCompaction(open *openItem, failure *turns.Error) {
	switch {
	case open == nil && failure != nil:
		t.emitInTurn(&turns.ProviderError{Error: *t.s.Limits.explain(*failure)})
	case failure != nil:
		open.Item.Status, open.Item.Error = turns.StatusFailed, t.s.Limits.explain(*failure)
		if failure.Category == turns.CategoryUsageLimit && t.s.Turn != nil {
			t.s.Turn.Rejection = failure // a rejection is not reported again for each refusal
		}
		t.completeItem(open)
	case open != nil:
		open.Item.Status = turns.StatusCompleted
		t.completeItem(open)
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
