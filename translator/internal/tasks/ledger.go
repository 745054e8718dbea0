package tasks

import (
	"cmp"
	"errors"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// maxRetired bounds the memory of work that has ended. It only has to last
// until a late report on the work, or until its agent is resumed.
const maxRetired = 64

// Ledger holds all the work that one process has started.
type Ledger struct {
	work table.Table[work]
	// byCall finds work by the calls that its lines name as their parent.
	byCall  map[string]string
	retired []retired
}

type retired struct {
	ID        string `json:"id"`
	FirstCall string `json:"first_call,omitempty"`
	// ReportOwed says that it closed as a task before its report came.
	ReportOwed bool `json:"report_owed,omitempty"`
	// Failed says that an event has had the API error that it died on.
	Failed bool `json:"failed,omitempty"`
}

func (l *Ledger) add(w *work) {
	w.FirstCall = w.CallID
	if i := l.retiredAt(w.ID); i >= 0 {
		w.FirstCall, w.EarlierReportOwed = l.retired[i].FirstCall, l.retired[i].ReportOwed
		l.retired = slices.Delete(l.retired, i, i+1)
	}
	l.work.Add(w)
	table.Put(&l.byCall, w.CallID, w.ID)
	table.Put(&l.byCall, w.FirstCall, w.ID)
	delete(l.byCall, "")
}

// retire returns what is remembered of the work.
func (l *Ledger) retire(w *work) *retired {
	l.work.Remove(w.ID)
	delete(l.byCall, w.CallID)
	delete(l.byCall, w.FirstCall)
	l.retired = append(l.retired, retired{ID: w.ID, FirstCall: w.FirstCall, Failed: w.Failure != nil})
	l.retired = slices.Delete(l.retired, 0, max(0, len(l.retired)-maxRetired))
	return &l.retired[len(l.retired)-1]
}

func (l *Ledger) retiredAt(id string) int {
	return slices.IndexFunc(l.retired, func(r retired) bool { return r.ID == id })
}

func (l *Ledger) ofCall(id string) *work { return l.work.Get(l.byCall[id]) }

// IsEmpty reports that the process has started no work at all.
func (l *Ledger) IsEmpty() bool { return l.work.Len()+len(l.retired) == 0 }

// IsOpen reports that a task has been announced, and has not closed.
func (l *Ledger) IsOpen(id string) bool { return l.work.Get(id).isOpenTask() }

// IsForkedSkill reports that a line is about the skill that a slash command runs.
func (l *Ledger) IsForkedSkill(b *dialect.Task) bool {
	w := l.work.Get(b.ID)
	return b.Forked || w != nil && w.ForkedSkill
}

// Running lists the open tasks that still run, but for ambient ones.
func (l *Ledger) Running() []string {
	return table.KeysOf(l.work.Where(func(w *work) bool { return w.Announced && w.keepsRunning() }))
}

// RunningAgents lists the background work that runs, shown or suppressed, but for shells and ambient work.
func (l *Ledger) RunningAgents() []string { return table.KeysOf(l.work.Where((*work).isRunningAgent)) }

// AnyRuns reports that such work runs, or a background shell does.
func (l *Ledger) AnyRuns() bool { return l.work.First((*work).keepsRunning) != nil }

// Snapshot is the ledger's part of a snapshot.
type Snapshot struct {
	Work    []*work           `json:"work"`
	ByCall  map[string]string `json:"by_call,omitempty"`
	Retired []retired         `json:"retired,omitempty"`
}

// Snapshot shares memory with the ledger.
func (l *Ledger) Snapshot() Snapshot { return Snapshot{l.work.All(), l.byCall, l.retired} }

// Restore is the inverse of [Ledger.Snapshot].
func (l *Ledger) Restore(s Snapshot) error {
	l.byCall, l.retired = s.ByCall, s.Retired
	err := l.work.Restore(s.Work)
	if l.work.Get("") != nil {
		return errors.New("a task has no id")
	}
	return err
}

// Recover takes in a stored event.
func (l *Ledger) Recover(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.TaskStarted:
		l.add(&work{ID: e.Task, Background: true, Announced: true, Info: copyInfo(b.TaskInfo)})
	case *turns.TaskUpdated:
		l.work.Get(e.Task).Info = copyInfo(b.TaskInfo)
	case *turns.TaskCompleted:
		l.retire(l.work.Get(e.Task))
	}
}

// printerOf finds the work that printed a line.
func (l *Ledger) printerOf(m *dialect.Message) *work {
	return cmp.Or(l.work.Get(m.Agent), l.ofCall(m.Parent))
}

// IDOf names the work that printed a line. If that is not known, it is the id on the line, if any.
func (l *Ledger) IDOf(m *dialect.Message) string {
	if w := l.printerOf(m); w != nil {
		return w.ID
	}
	return m.Agent
}

// Subagent stands for the agent that printed a line: by its open delegation, or else by its work.
type Subagent struct {
	call *content.OpenItem
	work *work
}

// SubagentOf prefers an open task to the call that started it.
func (l *Ledger) SubagentOf(items *content.Ledger, m *dialect.Message) Subagent {
	w := l.printerOf(m)
	if w.isOpenTask() {
		return Subagent{work: w}
	}
	call := items.Call(m.Parent)
	if call == nil && w != nil {
		call = items.Call(w.CallID)
	}
	return Subagent{call, w}
}

// Known reports that the agent has a delegation or work that will carry its failure.
func (a Subagent) Known() bool { return a.call != nil || a.work != nil }

// Owner is where the agent's items go. It is zero if nothing open can hold them.
func (a Subagent) Owner() content.Owner {
	switch {
	case a.call != nil:
		return content.Owner{Scope: a.call.In, Parent: a.call.Item.ID}
	case a.work.isOpenTask():
		return content.Owner{Scope: a.work.scope(), Parent: a.work.Info.ItemID}
	}
	return content.Owner{}
}

// ReplaceFailure keeps the API error of the agent's latest message, or nil, for
// the end of its delegation or task. It returns the one that was kept before.
func (a Subagent) ReplaceFailure(latest *turns.Error) (earlier *turns.Error) {
	switch {
	case a.call != nil:
		earlier, a.call.Item.Error = a.call.Item.Error, latest
	case a.work != nil:
		earlier, a.work.Failure = a.work.Failure, latest
	}
	return earlier
}
