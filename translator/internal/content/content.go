// Package content decides which items an agent's messages, streamed text and tool calls become,
// when each completes, and what they do to the plans. It is told whose they are.
package content

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Ledger holds the open items and the plans.
type Ledger struct {
	// open holds calls and compactions. Streaming text is in stream.
	open table.Table[OpenItem]
	// count numbers every item, so that no id repeats whatever ids the CLI uses.
	count      int64
	stream     stream
	plans      Plans
	suppressed suppressedCalls
}

// OpenItem is a call or a compaction that has not completed, and its row in a snapshot.
type OpenItem struct {
	// Ref is how the stream refers to the item.
	Ref  string       `json:"key"`
	In   output.Scope `json:"in"`
	Item turns.Item   `json:"item"`
	// recovered gathers the stored deltas of a text; see [Ledger.Recover].
	recovered *strings.Builder
}

// Key is for [table.Table].
func (o OpenItem) Key() string { return o.Ref }

// Owner is where an item goes: its turn or task, and the item of the call above it.
type Owner struct {
	output.Scope
	Parent string
}

const (
	itemPrefix    = "i"
	callPrefix    = "call " // before a call's id, in a Ref
	compactionRef = "compaction"
)

func (l *Ledger) nextID() string {
	l.count++
	return itemPrefix + strconv.FormatInt(l.count, 10)
}

// hasRoom gives a diagnostic if no more items may open.
func (l *Ledger) hasRoom(out output.Writer) bool {
	full := l.open.Len()+len(l.stream.Blocks) >= table.MaxOpen
	if full {
		out.ReportFull(table.MaxOpen, "open items")
	}
	return !full
}

// start opens an item. With no ref, only the end of its owner closes it.
func (l *Ledger) start(out output.Writer, ref string, by Owner, item turns.Item) {
	if l.hasRoom(out) {
		item.ID, item.Parent, item.Status = l.nextID(), by.Parent, turns.StatusRunning
		l.open.Add(&OpenItem{Ref: cmp.Or(ref, item.ID), In: by.Scope, Item: item})
		out.EmitIn(by.Scope, &turns.ItemStarted{Item: copyItem(item)})
	}
}

func (l *Ledger) complete(out output.Writer, done *OpenItem) {
	l.open.Remove(done.Ref)
	out.EmitIn(done.In, &turns.ItemCompleted{Item: done.Item})
}

// ShowMessage shows a whole message: its notices, its texts and the start of its calls.
func (l *Ledger) ShowMessage(out output.Writer, by Owner, a *dialect.Assistant) {
	if f := a.Fallback; f != nil {
		out.EmitIn(output.Scope{Turn: by.Turn}, &turns.Notice{
			Kind: turns.NoticeModelFallback, Text: fmt.Sprintf("Switched from %s to %s", f.From, f.To), Fallback: f,
		})
	}
	if len(a.Supersedes) > 0 {
		out.EmitIn(output.Scope{Turn: by.Turn}, &turns.Notice{
			Kind: turns.NoticeSuperseded, Text: "The next message replaces earlier ones.", Replaces: a.Supersedes,
		})
	}
	for _, item := range a.Items {
		switch {
		case item.Tool != nil:
			l.startCall(out, by, item)
		case by.Parent == "" && by.Task == "":
			l.showMainAgentText(out, item)
		default:
			l.ShowText(out, by, item)
		}
	}
}

// ShowText starts and completes a text that was not streamed.
func (l *Ledger) ShowText(out output.Writer, by Owner, item turns.Item) {
	item.ID, item.Parent = l.nextID(), by.Parent
	out.EmitIn(by.Scope, &turns.ItemStarted{Item: turns.Item{ID: item.ID, Kind: item.Kind, Parent: by.Parent, Status: turns.StatusRunning}})
	out.EmitIn(by.Scope, &turns.ItemCompleted{Item: item})
}

// Call returns the item of an open call, or nil.
func (l *Ledger) Call(id string) *OpenItem { return l.open.Get(callPrefix + id) }

func (l *Ledger) startCall(out output.Writer, by Owner, item turns.Item) {
	switch id := item.Tool.CallID; {
	case id == "":
		l.start(out, "", by, item)
	case l.Call(id) != nil:
		out.Diagnose(turns.CodeDuplicateID, "call %.80q is already open", id)
	default:
		item.Tool.Denied = l.suppressed.take(id).Tool.Denied
		l.start(out, callPrefix+id, by, item)
	}
}

// AmendCall notes in a call what the host's answer does to it, whether or not it is shown.
func (l *Ledger) AmendCall(id string, answer *dialect.Response) {
	if call := l.Call(id); call != nil && call.Item.Tool != nil {
		answer.Amend(call.Item.Tool)
	} else if i := l.suppressed.index(id); i >= 0 {
		answer.Amend(&l.suppressed[i].Tool)
	} else if answer.Outcome == turns.OutcomeDenied { // a subagent's request can come before its call
		l.suppressed.add(turns.Item{Tool: &turns.Tool{CallID: id, Denied: true}}, false)
	}
}

// CompleteCall shows a call whose item holds its result, and then what that did to a plan.
func (l *Ledger) CompleteCall(out output.Writer, call *OpenItem, r dialect.ToolResult) {
	l.complete(out, call)
	change := r.Plan(call.Item.Tool)
	if change == nil {
		return
	}
	updated, overflow := l.plans.apply(change, call.Item.Parent)
	if overflow {
		out.ReportFull(maxSteps, "steps in a plan")
	}
	if updated != nil {
		out.EmitIn(call.In, updated)
	}
}

// StartCompaction reports false if one is shown already.
func (l *Ledger) StartCompaction(out output.Writer) bool {
	isNew := l.open.Get(compactionRef) == nil
	if isNew {
		l.start(out, compactionRef, Owner{Scope: out.Turn}, turns.Item{Kind: turns.KindCompaction})
	}
	return isNew
}

// EndCompaction completes the compaction that is shown. With none, a failure that is not
// repeated is a provider.error.
func (l *Ledger) EndCompaction(out output.Writer, b *dialect.Compaction, failure *turns.Error, repeated bool) {
	status := turns.StatusFailed
	switch {
	case failure == nil:
		status = turns.StatusCompleted
	case b.Aborted:
		status, failure = turns.StatusInterrupted, nil
	}
	if shown := l.open.Get(compactionRef); shown != nil {
		shown.Item.Status, shown.Item.Error = status, failure
		l.complete(out, shown)
	} else if !repeated && !b.Declined {
		out.ReportError(failure)
	}
}

// CloseItems interrupts what a turn or task has open, and returns the ids of the calls among
// that. The newest goes first, so that a subagent's items complete before its delegation.
func (l *Ledger) CloseItems(out output.Writer, in output.Scope) (abandonedCalls []string) {
	if in == out.Turn {
		l.stream.closeFrom(out, 0, turns.StatusInterrupted)
		l.stream = stream{}
	}
	for _, left := range slices.Backward(l.open.Where(func(o *OpenItem) bool { return o.In == in })) {
		left.Item.Status = turns.StatusInterrupted
		if tool := left.Item.Tool; tool != nil {
			abandonedCalls = append(abandonedCalls, tool.CallID)
			l.suppressed.add(left.Item, left.Item.Parent == "") // its result may still come, as drain
		}
		l.complete(out, left)
	}
	return abandonedCalls
}

func copyItem(item turns.Item) turns.Item {
	item.Error, item.Tool = output.Copy(item.Error), output.Copy(item.Tool)
	if tool := item.Tool; tool != nil {
		tool.Input, tool.Edits, tool.ExitCode = slices.Clone(tool.Input), slices.Clone(tool.Edits), output.Copy(tool.ExitCode)
		tool.Questions, tool.Links = slices.Clone(tool.Questions), slices.Clone(tool.Links)
		tool.Hunks = slices.Clone(tool.Hunks)
		for i := range tool.Hunks {
			tool.Hunks[i].Lines = slices.Clone(tool.Hunks[i].Lines)
		}
		for i := range tool.Questions {
			q := &tool.Questions[i]
			q.Options, q.Descriptions = slices.Clone(q.Options), slices.Clone(q.Descriptions)
		}
	}
	return item
}
