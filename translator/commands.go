package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file follows what slash commands do: print, clear, compact and run skills.

// sideCall is the state of a turn's latest call to the API outside the main agent's
// loop: a compaction or a forked skill. A result says nothing of it.
type sideCall string

const (
	noSideCall      sideCall = ""
	sideCallRuns    sideCall = "runs"
	sideCallDone    sideCall = "done"
	sideCallFailed  sideCall = "failed"
	sideCallStopped sideCall = "stopped"
)

// noteSideCall may be called on nil. failure is set only with sideCallFailed.
func (u *turn) noteSideCall(now sideCall, failure *turns.Error) {
	if u != nil {
		u.seen.sideCall, u.seen.sideCallError = now, failure
	}
}

// noteModelOutput also forgets a side call that went badly: the turn has gone on.
func (u *turn) noteModelOutput() {
	u.seen.modelOutput = true
	u.noteSideCall(noSideCall, nil)
}

// commandSucceeded reports that the CLI has said so, which outweighs the wording of
// the command's output. A skill's answer can read like an error.
func (u *turn) commandSucceeded() bool {
	return u != nil && u.seen.sideCall == sideCallDone && !u.seen.modelOutput &&
		u.onlyHolds(func(in *input) bool { return in.kind.isCommand() })
}

func (t *Translator) commandOutput(m *dialect.Message, b *dialect.Notice) {
	switch {
	case b.UUID != "" && slices.Contains(t.cycle.kept, b.UUID):
		return // /compact prints the output of the commands before it again
	case t.turn == nil || t.turn.seen.modelOutput:
		// It is no turn's outcome, as when the host sets the model.
	case b.Failure != nil && !t.turn.commandSucceeded():
		t.turn.seen.apiError = b.Failure
		return
	case b.Forked:
		t.turn.noteSideCall(sideCallDone, nil)
	}
	if t.turn != nil {
		t.turn.seen.silenceExplained = true
	}
	t.showNotice(m, turns.DrainNotice, b.Notice)
}

// preludeMove tells whose a compaction, a reset or a forked skill is. Inside a cycle it is that cycle's
// own, unless the cycle looks finished and a command is next: its result is then held
// back or lost, and the command has begun.
func (s *state) preludeMove() cycleMove {
	isCommand := func(in *input) bool { return in.kind.isCommand() }
	next := s.untracked().oldestRow()
	looksFinished := s.cycle.phase == running && (s.turn == nil || s.turn.hasShownOutput())
	if s.inputs.named.first(isCommand) != nil || looksFinished && next != nil && isCommand(next) {
		return commandLine
	}
	return preludeLine
}

func (t *Translator) reset(m *dialect.Message) {
	t.advance(t.preludeMove(), m.Inputs)
	t.usage.doubtBaseline(afterReset)
	t.showCleared(m)
}

// clearsWithNoReset is for CLIs that print no reset. There a /clear shows only as a new
// session id, or as a turn that prints nothing.
func (u *turn) clearsWithNoReset() bool { return u.holdsKind(clearCommand) && !u.hasShownOutput() }

func (u *turn) markSkills(catalog *turns.Catalog) {
	if catalog == nil {
		return
	}
	for in := range u.inputs.rows() {
		if in.kind == command && slices.Contains(catalog.Skills, in.name) {
			in.kind = skill
		}
	}
}

func (t *Translator) showCleared(m *dialect.Message) {
	t.clearContext()
	if t.turn != nil {
		t.turn.seen.silenceExplained = true
	}
	t.showNotice(m, turns.DrainReset, turns.Notice{Kind: turns.NoticeContextCleared, Text: "The conversation starts anew."})
}

// forkedSkill takes the task lines of a skill that a slash command runs. They come
// before the init of its cycle.
func (t *Translator) forkedSkill(b *dialect.Task) {
	switch {
	case b.Stage == dialect.Started:
		t.advance(t.preludeMove(), nil)
		t.usage.unreported = true
		t.turn.noteSideCall(sideCallRuns, nil)
	case t.turn == nil || t.turn.seen.sideCall != sideCallRuns:
		// The skill's end was noted at an earlier line.
	case b.Info.Status == turns.StatusCompleted:
		t.turn.noteSideCall(sideCallDone, nil)
	case b.Info.Status == turns.StatusInterrupted:
		t.turn.noteSideCall(sideCallStopped, nil)
	case b.Info.Status == turns.StatusFailed && b.Info.Error != nil:
		t.turn.noteSideCall(sideCallFailed, copyOf(b.Info.Error))
	case b.Info.Status == turns.StatusFailed:
		t.turn.noteSideCall(sideCallFailed, &turns.Error{Category: turns.CategoryUnknown, Message: "the skill failed"})
	}
}

func (t *Translator) compaction(m *dialect.Message, b *dialect.Compaction) {
	if b.Stage == dialect.Started {
		t.advance(t.preludeMove(), m.Inputs)
		t.usage.unreported = true
	}
	switch {
	case b.Stage == dialect.Reported:
		t.usage.contextUsed, t.cycle.kept = b.After, b.Kept
		t.endCompaction(b)
		t.showNotice(m, turns.DrainCompaction, turns.Notice{Kind: turns.NoticeCompacted, Text: compactedText(b)})
	case t.gate.closed():
		repeated := b.Failure != nil && t.cycle.errorPrinted // some CLIs print the status twice
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainCompaction, Error: t.limits.explainIfAny(b.Failure), Duplicate: repeated})
		t.cycle.errorPrinted = t.cycle.errorPrinted || b.Failure != nil
	case b.Stage == dialect.Finished:
		t.endCompaction(b)
	case t.turn != nil && t.items.open.get(compactionRef) == nil:
		t.turn.noteSideCall(sideCallRuns, nil)
		t.startItem(compactionRef, owner{scope: t.turnScope()}, turns.Item{Kind: turns.KindCompaction})
	}
}

func (t *Translator) endCompaction(b *dialect.Compaction) {
	repeated := t.turn != nil && t.turn.seen.sideCall == sideCallFailed // some CLIs print the status twice
	status, failure := turns.StatusFailed, t.limits.explainIfAny(b.Failure)
	switch {
	case b.Failure == nil:
		status = turns.StatusCompleted
		t.turn.noteSideCall(sideCallDone, nil)
	case b.Aborted:
		status, failure = turns.StatusInterrupted, nil
		t.turn.noteSideCall(sideCallStopped, nil)
	case b.Declined:
		t.turn.noteSideCall(noSideCall, nil)
	default:
		t.turn.noteSideCall(sideCallFailed, b.Failure)
	}
	if shown := t.items.open.get(compactionRef); shown != nil {
		shown.item.Status, shown.item.Error = status, failure
		t.items.complete(&t.out, shown)
	} else if failure != nil && !repeated && !b.Declined {
		t.emitInTurn(&turns.ProviderError{Error: *failure})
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
