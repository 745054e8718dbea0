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
	t.showWake()
	if t.turn == nil {
		return // the whole message follows, and is reported then
	}
	t.withdrawStreamed(0)
	t.demoteLastError()
	t.stream.messageID, t.turn.seen.modelOutput = b.MessageID, true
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
	case a.Synthetic && a.Failure == nil && slices.Contains(t.cycle.kept, a.UUID):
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
	if a.Failure != nil {
		t.cycle.errorPrinted = true
	}
	if !a.Synthetic {
		t.usage.noteContext(a.Model, a.Usage)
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
	seen.modelOutput = seen.modelOutput || !a.Synthetic
	seen.checkpoint = cmp.Or(a.UUID, seen.checkpoint)
	t.showMessage(owner{scope: t.turnScope()}, a)
}

func (t *Translator) childMessage(m *dialect.Message, a *dialect.Assistant) {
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

func (t *Translator) showMessage(by owner, a *dialect.Assistant) {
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
		t.rootToolResult()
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
