package translator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
		r.t.s.Items.Open.get(id).Item.Text = text.String()
	}
	if err := r.t.s.validate(); err != nil {
		return nil, fmt.Errorf("recover: %w", err)
	}
	return r.t, nil
}

type recovery struct {
	t     *Translator
	texts map[string]*strings.Builder // what was streamed, by open item
}

func (r *recovery) apply(e turns.Event) {
	s := &r.t.s
	s.Seq = e.Seq
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		s.Session = *b
	case *turns.ProcessExited:
		s.ExitSeq = e.Seq
	case *turns.UsageUpdated:
		s.Usage = recoveredUsage(b)
	case *turns.LimitsUpdated:
		s.Limits.merge(b.Windows)
	case *turns.PlanUpdated:
		if len(b.Steps) == 0 || b.Steps[0].ID != "" {
			s.Plan.Steps = slices.Clone(b.Steps)
		}
	default:
		r.applyTurn(e)
		r.applyOpen(e)
	}
}

// recoveredUsage takes the CLI's last totals to be the thread's, which they are
// unless they have restarted. Events do not hold the CLI's own.
func recoveredUsage(b *turns.UsageUpdated) usage {
	u := usage{
		Cost: copyOf(b.TotalCost), Models: maps.Clone(b.Models), LastModels: maps.Clone(b.Models),
		ContextUsed: b.ContextUsed, ContextWindow: b.ContextWindow,
	}
	if u.Cost != nil {
		u.LastCost = *u.Cost
	}
	return u
}

func (r *recovery) applyTurn(e turns.Event) {
	s := &r.t.s
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		s.Inputs.Unnamed = highest(s.Inputs.Unnamed, b.Input, unnamedPrefix)
		s.Inputs.Pending.remove(b.Input)
		s.Inputs.Pending.add(&input{ID: b.Input})
		s.Gate.inputAccepted()
	case *turns.InputDropped:
		s.forgetInput(b.Input)
	case *turns.InputJoined:
		s.Inputs.Pending.remove(b.Input)
		s.Turn.Inputs = append(s.Turn.Inputs, b.Input)
	case *turns.InterruptRequested:
		if s.Turn != nil {
			s.Turn.Asked = true
		}
	case *turns.TurnStarted:
		for _, id := range b.Inputs {
			s.Inputs.Pending.remove(id)
		}
		s.TurnCount = highest(s.TurnCount, e.Turn, turnPrefix)
		s.Turn = &turn{ID: e.Turn, Inputs: slices.Clone(b.Inputs), progress: progress{Begun: true}}
		s.Gate.turnOpened()
	case *turns.TurnCompleted:
		s.Turn = nil
		s.Gate.turnEnded(b.Status)
	}
}

func (r *recovery) applyOpen(e turns.Event) {
	s := &r.t.s
	switch b := e.Body.(type) {
	case *turns.ItemStarted:
		item := copyItem(b.Item)
		item.Status, s.Items.Count = turns.StatusRunning, highest(s.Items.Count, item.ID, itemPrefix)
		s.Items.Open.add(&openItem{Key: item.ID, In: scope{e.Turn, e.Task}, Item: item})
	case *turns.ItemDelta:
		if r.texts[b.ItemID] == nil {
			r.texts[b.ItemID] = new(strings.Builder)
		}
		r.texts[b.ItemID].WriteString(b.Text)
	case *turns.ItemCompleted:
		s.Items.Open.remove(b.Item.ID)
		delete(r.texts, b.Item.ID)
	case *turns.TaskStarted:
		s.Tasks.Work.add(&work{ID: e.Task, Background: true, Announced: true, Info: b.TaskInfo})
	case *turns.TaskUpdated:
		s.Tasks.Work.get(e.Task).Info = b.TaskInfo
	case *turns.TaskCompleted:
		s.Tasks.Work.remove(e.Task)
	case *turns.RequestOpened:
		s.Requests.add(requestOf(b))
	case *turns.RequestResolved:
		s.Requests.remove(b.Request)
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
