package translator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file shows what agents say, streamed or whole, in the turn or task that owns it.

func (t *Translator) streamStart(m *dialect.Message, b *dialect.StreamStart) {
	t.attributeOutput(m.Inputs)
	t.usage.unreported = true
	if t.cycle.doubt != untilEcho { // an echo can come as late as just before the whole message
		t.showWake()
	}
	if t.turn == nil {
		return // the whole message follows, and is reported then
	}
	t.withdrawStreamed(0)
	t.demoteLastError()
	t.stream.messageID = b.MessageID
	t.turn.noteModelOutput()
}

func (t *Translator) streamAbandoned(b *dialect.StreamAbandoned) {
	if t.stream.isOf(b.MessageID) {
		t.withdrawStreamed(b.From)
	}
}

func (t *Translator) withdrawStreamed(fromIndex int) {
	t.stream.closeFrom(&t.out, t.turnScope(), fromIndex, turns.StatusWithdrawn)
}

// delta opens an item at its first text, so an empty block shows nothing.
func (t *Translator) delta(d dialect.Delta) {
	if d.Text == "" || !t.turn.begun() {
		return
	}
	b := t.stream.find(d)
	if b == nil {
		if t.itemsFull() {
			t.out.reportFull(maxOpen, "open items")
			return
		}
		b = t.stream.startBlock(&t.out, t.turnScope(), t.items.nextID(), d)
	}
	b.append(&t.out, t.turnScope(), d.Text)
}

func (t *Translator) assistant(m *dialect.Message, a *dialect.Assistant) {
	switch {
	case m.Child():
		t.childMessage(m, a)
	case a.Synthetic && slices.Contains(t.cycle.kept, a.UUID):
		// /compact prints the output of the commands before it again.
	default:
		t.rootMessage(m, a)
	}
	for _, r := range a.Results {
		t.toolResult(m, r)
	}
	if a.UnknownBlock != "" {
		t.out.diagnose(turns.CodeUnknownMessage, fmt.Sprintf("unknown content block %.60q", a.UnknownBlock))
	}
}

func (t *Translator) rootMessage(m *dialect.Message, a *dialect.Assistant) {
	t.attributeOutput(m.Inputs)
	if a.NoResponse {
		t.endWithNoResponse()
		return
	}
	if t.cycle.doubt == untilEcho && t.turn == nil {
		t.cycle.doubt = t.cycle.doubt.after(messageWithNoEcho)
		t.wakes.woke()
	}
	if a.Failure != nil && a.Failure.Code == "" && t.turn.commandSucceeded() {
		a.Items = []turns.Item{{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: a.Failure.Message, MessageUUID: a.UUID}}
		a.Failure = nil
	}
	if a.Failure != nil {
		t.cycle.errorPrinted = true
	}
	if !a.Synthetic {
		t.usage.noteMessage(a.Model, a.Usage)
	}
	t.showWake()
	if t.turn == nil {
		t.suppressMessage(m, a, false)
		return
	}
	if a.Synthetic || !t.stream.isOf(a.MessageID) {
		t.withdrawStreamed(0)
	}
	t.demoteLastError()
	seen := &t.turn.seen
	seen.rootMessage, seen.apiError = true, a.Failure
	seen.checkpoint = cmp.Or(a.UUID, seen.checkpoint)
	if !a.Synthetic {
		t.turn.noteModelOutput()
	}
	t.showMessage(owner{scope: t.turnScope()}, a)
}

func (t *Translator) childMessage(m *dialect.Message, a *dialect.Assistant) {
	t.usage.unreported = t.usage.unreported || !a.Synthetic
	if m.Forked && t.turn != nil {
		t.forkedMessage(a)
		return
	}
	by := t.subagentOf(m)
	if earlier := by.replaceFailure(t.limits.explainIfAny(a.Failure)); earlier != nil {
		t.out.emit(&turns.ProviderError{Error: *earlier}) // the agent went on after it
	}
	if by.owner() == (owner{}) || t.gate.closed() {
		t.suppressMessage(m, a, by.known())
		return
	}
	t.showMessage(by.owner(), a)
}

// forkedMessage shows what a forked skill does as the turn's own. How it ended, and its
// last words, come as the output of the command.
func (t *Translator) forkedMessage(a *dialect.Assistant) {
	if t.turn.seen.sideCall == noSideCall {
		t.turn.noteSideCall(sideCallRuns, nil)
	}
	if a.Failure != nil {
		t.turn.noteSideCall(sideCallFailed, a.Failure)
	}
	t.showMessage(owner{scope: t.turnScope()}, a)
}

func (t *Translator) showMessage(by owner, a *dialect.Assistant) {
	if a.Fallback != nil {
		t.showFallback(by, a.Fallback)
	}
	if len(a.Supersedes) > 0 {
		t.out.emitIn(scope{turn: by.turn}, &turns.Notice{
			Kind: turns.NoticeSuperseded, Text: "The next message replaces earlier ones.", Replaces: a.Supersedes,
		})
	}
	for _, item := range a.Items {
		switch {
		case item.Tool != nil:
			t.startCall(by, item)
		case by.parent == "" && by.task == "":
			t.showRootText(by, item)
		default:
			t.items.showText(&t.out, by, item)
		}
	}
}

// showRootText completes the item that the text was streamed as, if it was.
func (t *Translator) showRootText(by owner, whole turns.Item) {
	if whole.Kind == turns.KindMessage {
		t.turn.seen.lastText = digest(whole.Text)
	}
	streamed := t.stream.take(whole.Kind)
	if streamed != nil && strings.HasPrefix(whole.Text, streamed.text.String()) {
		whole.ID = streamed.itemID
		t.emitInTurn(&turns.ItemCompleted{Item: whole})
		return
	}
	if streamed != nil {
		streamed.close(&t.out, by.scope, turns.StatusWithdrawn)
	}
	t.items.showText(&t.out, by, whole)
}

func (t *Translator) user(m *dialect.Message, u *dialect.User) {
	if !m.Child() {
		t.rootUserLine(m, u)
	}
	for _, r := range u.Results {
		t.toolResult(m, r)
	}
}

func (t *Translator) rootUserLine(m *dialect.Message, u *dialect.User) {
	t.rootLine(m.Inputs)
	if len(u.Results) > 0 {
		t.openFoldGap()
	} else if u.Interrupted && !u.InToolUse && t.cycle.phase == afterTool {
		t.foldIn(nil)
	}
	if u.Interrupted && t.cycle.phase != idle && t.cycle.doubt != untilEcho {
		t.showWake() // a wake that is stopped before it says anything still closes the gate
	}
	if t.turn == nil {
		return
	}
	t.turn.seen.checkpoint = cmp.Or(u.UUID, t.turn.seen.checkpoint)
	if u.Interrupted {
		t.demoteLastError()
		t.turn.seen.interruptMark = true
	}
}
