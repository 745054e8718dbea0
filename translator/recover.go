package translator

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Recover rebuilds from a thread's stored events what outlives a process: the
// numbering, the gate, the totals, and what is open. Call [Translator.Exited]
// next, to close all that.
//
// The events must start with the thread's first. Deltas may be missing. It
// fails if the others break the grammar.
func Recover(events []turns.Event, opts Options) (*Translator, error) {
	r := recovery{t: New(opts), texts: map[string]*strings.Builder{}}
	checker := turns.Checker{AllowGaps: true}
	for _, e := range events {
		// A text does not start with its deltas if only some of them were stored.
		checked := e
		if delta, ok := e.Body.(*turns.ItemDelta); ok {
			checked.Body = &turns.ItemDelta{ItemID: delta.ItemID}
		}
		if err := checker.Check(checked); err != nil {
			return nil, fmt.Errorf("recover: %w", err)
		}
		r.apply(e)
	}
	for id, text := range r.texts {
		r.t.items.open.get(id).item.Text = text.String()
	}
	if err := r.t.validate(); err != nil {
		return nil, fmt.Errorf("recover: %w", err)
	}
	return r.t, nil
}

// recovery takes each event through the transition that gave it.
type recovery struct {
	t     *Translator
	texts map[string]*strings.Builder // what was streamed, by open item
	// wroteTodo says that the event before this one completed a call that wrote a to-do list.
	wroteTodo bool
}

func (r *recovery) apply(e turns.Event) {
	r.t.out.seq = e.Seq
	r.applyToThread(e)
	r.applyToTurn(e)
	r.applyToLedgers(e)
	r.wroteTodo = writesTodo(e)
}

func writesTodo(e turns.Event) bool {
	done, ok := e.Body.(*turns.ItemCompleted)
	if !ok || done.Item.Tool == nil {
		return false
	}
	change := dialect.ToolResult{}.Plan(done.Item.Tool)
	return change != nil && !change.Shared
}

func (r *recovery) applyToThread(e turns.Event) {
	s := &r.t.state
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		s.session = session{}
		s.session.merge(*b)
	case *turns.ProcessExited:
		s.usage.loseUnreported(false)
		s.forgetProcess()
		s.exitSeq = e.Seq
	case *turns.UsageUpdated:
		s.usage = recoveredUsage(b)
	case *turns.LimitsUpdated:
		s.limits.merge(b.Windows)
	case *turns.PlanUpdated:
		s.plan.shown(b, r.wroteTodo)
	case *turns.Notice:
		if b.Kind == turns.NoticeContextCleared {
			s.clearContext()
		}
	case *turns.DrainSuppressed:
		r.applyDrain(b)
	}
}

func (r *recovery) applyDrain(b *turns.DrainSuppressed) {
	s := &r.t.state
	switch {
	case b.Kind == turns.DrainReset:
		s.clearContext()
	case b.Item == nil:
	case b.Kind == turns.DrainMessage:
		s.usage.unreported = true
		s.plan.callSuppressed(b.Item.Tool, b.Source == turns.SourceWake)
	case b.Kind == turns.DrainToolResult && b.Item.Tool != nil:
		call := b.Item.Tool
		s.plan.resultSuppressed(dialect.ToolResult{CallID: call.CallID, Output: call.Output, Failed: b.Item.Status != turns.StatusCompleted})
	}
}

// recoveredUsage takes the CLI's last totals to be the thread's, which they are
// unless they have restarted. Events do not hold the CLI's own.
func recoveredUsage(b *turns.UsageUpdated) usage {
	u := usage{
		cost: copyOf(b.TotalCost), models: maps.Clone(b.Models), lastModels: maps.Clone(b.Models),
		contextUsed: b.ContextUsed, contextWindow: b.ContextWindow, drainCost: b.DrainCost, partial: b.Partial,
	}
	if u.cost != nil {
		u.lastCost = *u.cost
	}
	return u
}

func (r *recovery) applyToTurn(e turns.Event) {
	s := &r.t.state
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		s.inputs.unnamedCount = highest(s.inputs.unnamedCount, b.Input, unnamedPrefix)
		s.addInput(newInput(Input{ID: b.Input}, b.Command()))
	case *turns.InputDropped:
		s.removeInput(b.Input)
	case *turns.InputJoined:
		s.joinTurn(b.Input)
	case *turns.InterruptRequested:
		s.noteInterrupt()
	case *turns.TurnStarted:
		s.turnCount = highest(s.turnCount, e.Turn, turnPrefix)
		s.openTurn(e.Turn, confirmed, b.Inputs)
	case *turns.TurnCompleted:
		s.closeTurn(b)
	}
}

func (r *recovery) applyToLedgers(e turns.Event) {
	s := &r.t.state
	switch b := e.Body.(type) {
	case *turns.ItemStarted:
		item := copyItem(b.Item)
		s.usage.unreported = true
		item.Status, s.items.count = turns.StatusRunning, highest(s.items.count, item.ID, itemPrefix)
		s.items.open.add(&openItem{ref: item.ID, in: scope{e.Turn, e.Task}, item: item})
	case *turns.ItemDelta:
		if r.texts[b.ItemID] == nil {
			r.texts[b.ItemID] = new(strings.Builder)
		}
		r.texts[b.ItemID].WriteString(b.Text)
	case *turns.ItemCompleted:
		s.items.open.remove(b.Item.ID)
		delete(r.texts, b.Item.ID)
	case *turns.TaskStarted:
		s.tasks.add(&work{id: e.Task, standing: announced, info: copyTask(b.TaskInfo)})
	case *turns.TaskUpdated:
		s.tasks.work.get(e.Task).info = copyTask(b.TaskInfo)
	case *turns.TaskCompleted:
		s.tasks.retire(s.tasks.work.get(e.Task))
	case *turns.RequestOpened:
		s.requests.add(&request{id: b.Request, kind: b.Kind})
	case *turns.RequestResolved:
		s.requests.remove(b.Request)
	}
}

// highest raises a counter to the number in an id that it may have issued.
func highest(counter int64, id, prefix string) int64 {
	digits, ours := strings.CutPrefix(id, prefix)
	if n, err := strconv.ParseInt(digits, 10, 48); ours && err == nil {
		return max(counter, n)
	}
	return counter
}
