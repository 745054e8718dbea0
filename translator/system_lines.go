package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// This file takes what the CLI itself says: of the session, tasks, compactions and slash commands.

func (t *Translator) sessionLine(m *dialect.Message, b *dialect.Session) {
	if !b.Init {
		t.session.Update(t.out(), b.SessionUpdated)
		return
	}
	lastID := t.session.Known().SessionID
	t.endIfPutBack(t.tracker.WasPutBack())
	t.endOverlappedTurn(attribution.InitLine) // under the session that it ran in
	t.session.Update(t.out(), b.SessionUpdated)
	t.tracker.NoteInit(b)
	t.advance(attribution.InitLine, m.Inputs)
	t.follow(t.tracker.AttributeMainAgentLine(m.Inputs))
	if lastID != "" && lastID != t.session.Known().SessionID && t.judge.ClearsWithNoReset(t.tracker.Turn()) {
		t.clearContext(t.outFor(m))
	}
}

func (t *Translator) clearContext(out output.Writer) {
	t.usage.SetContextUsed(0)
	t.content.ClearPlans()
	t.judge.NoteSilenceExplained()
	out.ShowNotice(turns.Notice{Kind: turns.NoticeContextCleared, Text: "The conversation starts anew."}, turns.DrainReset)
}

func (t *Translator) taskLine(b *dialect.Task) {
	b.Info.Error = t.limits.Explain(b.Info.Error)
	if t.tasks.IsForkedSkill(b) {
		if b.Stage == dialect.Started { // it comes before the init of its command's cycle
			t.advance(t.tracker.PreludeMove(t.judge.HasShownOutput()), nil)
			t.usage.NoteModelCall()
		}
		t.judge.NoteSkill(b)
	}
	news := t.tasks.Apply(t.out(), &t.content, b)
	if news.Ended != "" {
		t.tracker.NoteWorkEnded(news.Ended)
	}
	if news.Reported {
		t.tracker.NoteReport(news.OfEarlierProcess)
	}
}

func (t *Translator) compaction(m *dialect.Message, b *dialect.Compaction) {
	if b.Stage == dialect.Started {
		t.advance(t.tracker.PreludeMove(t.judge.HasShownOutput()), m.Inputs)
		t.usage.NoteModelCall()
	}
	out, cycle, failure, inTurn := t.outFor(m), &t.tracker.Cycle, t.limits.Explain(b.Failure), t.tracker.Turn() != nil
	switch {
	case out.InDrain && b.Stage != dialect.Reported:
		repeated := failure != nil && cycle.ErrorPrinted // some CLIs print the status twice
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainCompaction, Error: failure, Duplicate: repeated})
		cycle.ErrorPrinted = cycle.ErrorPrinted || failure != nil
	case b.Stage == dialect.Finished || b.Stage == dialect.Reported:
		repeated := inTurn && t.judge.NoteCompactionEnd(b)
		t.content.EndCompaction(out, b, failure, repeated)
	case inTurn && t.content.StartCompaction(out):
		t.judge.NoteSideCall()
	}
	if b.Stage == dialect.Reported {
		cycle.Kept = b.Kept
		t.usage.SetContextUsed(b.After)
		out.ShowNotice(turns.Notice{Kind: turns.NoticeCompacted, Text: compactedText(b)}, turns.DrainCompaction)
	}
}

func compactedText(b *dialect.Compaction) string {
	switch {
	case b.Before > 0 && b.After > 0:
		return fmt.Sprintf("The context went from %d to %d tokens.", b.Before, b.After)
	case b.Before > 0:
		return fmt.Sprintf("The context was summarised at %d tokens.", b.Before)
	}
	return "The context was summarised."
}

func (t *Translator) notice(m *dialect.Message, b *dialect.Notice) {
	out, cycle, turn := t.outFor(m), &t.tracker.Cycle, t.tracker.Turn()
	t.judge.NoteKnownDenial(b.CallID)
	t.session.NoteNotice(b)
	if b.Kind == turns.NoticeHookBlocked {
		t.tracker.NoteCycleGoesOn()
	}
	switch {
	case b.UUID != "" && slices.Contains(cycle.Kept, b.UUID):
		// /compact prints the output of the commands before it again, and the notes of hooks.
	case b.Kind == turns.NoticeSummary && (out.InDrain || m.Child()):
		// A subagent's context is its own, and drain has had the compaction.
	case b.Kind == turns.NoticeRewound: // a person's doing, so never drain
		out.Emit(&b.Notice)
	case b.PromptKept && out.InDrain && cycle.Running() && !cycle.Held:
		// A hook has stopped a suppressed cycle before any call to the model. Its result says nothing more.
		cycle.Held = true
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainHeld, Text: "The model hears of it with the next prompt."})
	case turn == nil || t.judge.NoteNotice(turn, b):
		out.ShowNotice(b.Notice, turns.DrainNotice)
	}
}

func (t *Translator) reply(b *dialect.Reply) {
	t.session.ApplyReply(t.out(), b)
	if totals := b.Totals(); totals != nil {
		t.usage.AddLive(t.out(), *totals)
	}
}
