package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file follows a tool call: its start, the host's permission, and its result.

func (s *state) itemsFull() bool { return s.items.open.len()+len(s.stream.blocks) >= maxOpen }

func (t *Translator) startItem(ref string, by owner, item turns.Item) {
	if t.itemsFull() {
		t.out.reportFull(maxOpen, "open items")
		return
	}
	t.items.start(&t.out, ref, by, item)
}

func (t *Translator) startCall(by owner, item turns.Item) {
	switch id := item.Tool.CallID; {
	case id == "":
		t.startItem("", by, item)
	case t.items.call(id) != nil:
		t.out.diagnose(turns.CodeDuplicateID, fmt.Sprintf("call %.80q is already open", id))
	default:
		t.startItem(callPrefix+id, by, item)
	}
}

func (t *Translator) openRequest(m *dialect.Message, b *dialect.Request) {
	if t.requests.open.get(b.Request) != nil {
		t.out.diagnose(turns.CodeDuplicateID, fmt.Sprintf("request %.80q is already open", b.Request))
		return
	}
	if t.requests.open.len() >= maxOpen {
		t.out.reportFull(maxOpen, "open requests")
		return
	}
	opened := &b.RequestOpened
	r := &request{id: b.Request, kind: b.Kind, callID: b.CallID}
	if call := t.items.call(r.callID); call != nil {
		opened.ItemID, opened.TaskID = call.item.ID, call.in.task
	}
	if w := t.tasks.of(m); w.isAnnounced() {
		opened.TaskID = w.id
	}
	if r.kind != turns.RequestOther {
		t.turn.noteKnownDenial(r.callID)
	}
	t.requests.add(r)
	t.out.emit(opened)
}

// respond takes the host's answer to a request, which may change the call's input.
func (t *Translator) respond(b *dialect.Response) {
	if r := t.requests.open.get(b.Request); r != nil {
		t.amend(r.callID, b)
	}
	t.requests.answer(&t.out, b.RequestResolved)
}

func (t *Translator) amend(callID string, b *dialect.Response) {
	if call := t.items.call(callID); call != nil && b.Input != nil {
		b.Amend(&call.item)
	}
}

func (t *Translator) toolResult(m *dialect.Message, r dialect.ToolResult) {
	t.requests.callReturned(&t.out, r.CallID)
	call := t.items.call(r.CallID)
	if call == nil {
		item := turns.Item{Kind: turns.KindTool}
		r.Complete(&item)
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainToolResult, Item: &item})
		t.workOutlivesCall(r)
		t.plan.resultSuppressed(r)
		if t.turn != nil {
			t.plan.showUnshown(&t.out, t.turnScope())
		}
		return
	}
	r.Complete(&call.item)
	call.item.Error = t.limits.explainIfAny(call.item.Error)
	change := r.Plan(call.item.Tool)
	t.workOutlivesCall(r)
	t.items.complete(&t.out, call)
	if change == nil {
		return
	}
	updated, overflow := t.plan.apply(change, call.item.Parent)
	if overflow {
		t.out.reportFull(maxSteps, "steps in a plan")
	}
	if updated != nil {
		t.out.emitIn(call.in, updated)
	}
}

// closeItems interrupts what a turn or task has open, the newest first, so that
// a subagent's items complete before its delegation.
func (t *Translator) closeItems(in scope) {
	for _, left := range slices.Backward(t.items.open.where(func(o *openItem) bool { return o.in == in })) {
		left.item.Status = turns.StatusInterrupted
		if tool := left.item.Tool; tool != nil {
			t.tasks.callAbandoned(tool.CallID)
			t.plan.callSuppressed(tool, left.item.Parent == "") // its result may still come, as drain
		}
		t.items.complete(&t.out, left)
	}
}
