package content

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// Snapshot is the ledger's part of a snapshot, but for what is [Unshown].
type Snapshot struct {
	Items struct {
		Open  []*OpenItem `json:"open"`
		Count int64       `json:"count"`
	} `json:"items"`
	Stream stream `json:"stream"`
}

// Unshown is the part of a snapshot that drain changes too.
type Unshown struct {
	Plans
	Calls suppressedCalls `json:"calls,omitempty"`
}

// Snapshot shares memory with the ledger.
func (l *Ledger) Snapshot() (s Snapshot, u Unshown) {
	s.Items.Open, s.Items.Count, s.Stream = l.open.All(), l.count, l.stream
	return s, Unshown{l.plans, l.suppressed}
}

// Restore is the inverse of [Ledger.Snapshot]. Each item must be in the open turn or in an open task.
func (l *Ledger) Restore(s Snapshot, u Unshown, turnID string, isOpenTask func(id string) bool) error {
	l.count, l.stream, l.plans, l.suppressed = s.Items.Count, s.Stream, u.Plans, u.Calls
	for _, b := range l.stream.Blocks {
		if b == nil || turnID == "" {
			return errors.New("streamed text is null, or has no turn")
		}
		b.append(b.Text)
	}
	err := l.open.Restore(s.Items.Open)
	for o := range l.open.Rows() {
		inTurn := turnID != "" && o.In == output.Scope{Turn: turnID}
		inTask := o.In.Turn == "" && isOpenTask(o.In.Task)
		if !inTurn && !inTask {
			return fmt.Errorf("item %.40q has no open turn or task", o.Item.ID)
		}
		if o.Item.Tool == nil && strings.HasPrefix(o.Ref, callPrefix) || o.Item.Status != turns.StatusRunning {
			return fmt.Errorf("item %.40q is no running call", o.Item.ID)
		}
	}
	return err
}

// Recover takes in a stored event, and the one before it. A streaming text becomes an open item
// that nothing but the end of its turn completes.
func (l *Ledger) Recover(e, previous turns.Event) {
	switch b := e.Body.(type) {
	case *turns.ItemStarted:
		item := copyItem(b.Item)
		item.Status = turns.StatusRunning
		output.RaiseCounter(&l.count, item.ID, itemPrefix)
		l.open.Add(&OpenItem{Ref: item.ID, In: output.Scope{Turn: e.Turn, Task: e.Task}, Item: item, recovered: new(strings.Builder)})
	case *turns.ItemDelta:
		text := l.open.Get(b.ItemID)
		text.recovered.WriteString(b.Text)
		text.Item.Text = text.recovered.String()
	case *turns.ItemCompleted:
		l.open.Remove(b.Item.ID)
	case *turns.PlanUpdated:
		l.plans.recoverShown(b, writesTodo(previous))
	case *turns.DrainSuppressed:
		l.recoverSuppressed(b)
	}
}

func writesTodo(e turns.Event) bool {
	done, ok := e.Body.(*turns.ItemCompleted)
	if !ok || done.Item.Tool == nil {
		return false
	}
	change := dialect.ToolResult{}.Plan(done.Item.Tool)
	return change != nil && !change.Shared
}

// recoverShown goes by the ids of the steps, unless the plan is known to be a to-do list.
func (p *Plans) recoverShown(b *turns.PlanUpdated, isTodo bool) {
	switch {
	case b.Parent != "":
		// A subagent's to-do list needs no ledger.
	case isTodo || p.UnshownTodo != nil || len(b.Steps) > 0 && b.Steps[0].ID == "":
		p.UnshownTodo = nil
	default:
		p.Steps, p.StepsUnshown = slices.Clone(b.Steps), false
	}
}

func (l *Ledger) recoverSuppressed(b *turns.DrainSuppressed) {
	if b.Item == nil || b.Item.Tool == nil {
		return
	}
	switch call := b.Item.Tool; b.Kind {
	case turns.DrainMessage:
		l.suppressed.add(*b.Item, b.Source == turns.SourceWake)
	case turns.DrainToolResult:
		result := dialect.ToolResult{CallID: call.CallID, Output: call.Output, Failed: b.Item.Status != turns.StatusCompleted}
		l.plans.applyFromDrain(l.suppressed.take(call.CallID), result)
	}
}
