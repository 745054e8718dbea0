package translator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file shows whole messages, in the turn or task that owns them.

func (t *Translator) assistant(m *dialect.Message, a *dialect.Assistant) {
	switch {
	case m.Child():
		t.childMessage(m, a)
	case a.Synthetic && a.Failure == nil && slices.Contains(t.s.Cycle.Kept, a.UUID):
		// /compact prints the output of the commands before it again.
	default:
		t.rootMessage(m, a)
	}
	for _, r := range a.Results {
		t.toolResult(m, r)
	}
	if a.UnknownBlock != "" {
		t.diagnose(turns.CodeUnknownMessage, fmt.Sprintf("unknown content block %.60q", a.UnknownBlock))
	}
}

func (t *Translator) rootMessage(m *dialect.Message, a *dialect.Assistant) {
	t.rootOutput(m.Inputs)
	if a.NoResponse {
		t.noResponse()
		return
	}
	t.s.Cycle.ErrorSeen = t.s.Cycle.ErrorSeen || a.Failure != nil
	if !a.Synthetic {
		t.s.Usage.noteContext(a.Model, a.Usage)
	}
	if !t.wake() {
		t.suppressMessage(m, a, false)
		return
	}
	turn := t.s.Turn
	if a.Synthetic || !t.s.Stream.isOf(a.MessageID) {
		t.closeStream(0, turns.StatusWithdrawn)
	}
	t.goOn()
	turn.Spoke, turn.Answered, turn.Checkpoint = true, turn.Answered || !a.Synthetic, cmp.Or(a.UUID, turn.Checkpoint)
	if a.Failure != nil {
		turn.Error = a.Failure
	}
	t.showMessage(owner{scope: scope{Turn: turn.ID}}, a)
}

func (t *Translator) childMessage(m *dialect.Message, a *dialect.Assistant) {
	by, slot := t.ownerOf(m)
	if slot != nil {
		// An agent's API error goes on its task or delegation, unless it goes on.
		if *slot != nil {
			t.emit(&turns.ProviderError{Error: **slot})
			*slot = nil
		}
		if a.Failure != nil {
			*slot = t.s.Limits.explain(*a.Failure)
		}
	}
	if by.scope == (scope{}) || t.suppressing() {
		t.suppressMessage(m, a, slot != nil)
		return
	}
	t.showMessage(by, a)
}

// ownerOf finds who shows a subagent's line, and where its API error is kept.
// The owner is empty if there is no open one.
func (t *Translator) ownerOf(m *dialect.Message) (owner, **turns.Error) {
	w, call := t.s.Tasks.of(m), t.s.Items.call(m.Parent)
	if w != nil && w.Announced {
		return owner{scope{Task: w.ID}, w.Info.ItemID}, &w.Failure
	}
	if call == nil && w != nil {
		call = t.s.Items.call(w.CallID)
	}
	switch {
	case call != nil:
		return owner{call.In, call.Item.ID}, &call.Item.Error
	case w != nil:
		return owner{}, &w.Failure
	}
	return owner{}, nil
}

func (t *Translator) showMessage(by owner, a *dialect.Assistant) {
	if len(a.Supersedes) > 0 {
		t.emitIn(scope{Turn: by.Turn}, &turns.Notice{
			Kind: turns.NoticeSuperseded, Text: "The next message replaces earlier ones.", Replaces: a.Supersedes,
		})
	}
	for _, item := range a.Items {
		switch root := by.Parent == "" && by.Task == ""; {
		case item.Tool != nil:
			t.startCall(by, item)
		case !root || !t.completeStreamed(item):
			t.showText(by, item)
		}
	}
}

func (t *Translator) user(m *dialect.Message, u *dialect.User) {
	if !m.Child() {
		t.rootLine(m.Inputs)
		if len(u.Results) > 0 {
			t.rootToolResult()
		}
		if turn := t.s.Turn; turn != nil {
			turn.Checkpoint = cmp.Or(u.UUID, turn.Checkpoint)
			if u.Interrupted {
				t.goOn()
				turn.Marker = true
			}
		}
	}
	for _, r := range u.Results {
		t.toolResult(m, r)
	}
}

func (t *Translator) toolResult(m *dialect.Message, r dialect.ToolResult) {
	t.callAnswered(r.CallID)
	call := t.s.Items.call(r.CallID)
	if call == nil {
		item := turns.Item{Kind: turns.KindTool}
		r.Complete(&item)
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainToolResult, Item: &item})
		t.callReturned(r.CallID)
		return
	}
	r.Complete(&call.Item)
	if call.Item.Error != nil {
		call.Item.Error = t.s.Limits.explain(*call.Item.Error)
	}
	change := r.Plan(call.Item.Tool)
	t.callReturned(r.CallID)
	t.completeItem(call)
	if change != nil {
		t.emitIn(call.In, t.s.Plan.apply(change, call.Item.Parent))
	}
}
