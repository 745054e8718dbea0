package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file decides which work is a task, and when it opens and closes.

func (t *Translator) task(b *dialect.Task) {
	if b.Info.Error != nil {
		b.Info.Error = t.s.Limits.explain(*b.Info.Error)
	}
	w := t.s.Tasks.Work.get(b.ID)
	if w != nil && w.ended() && b.Stage == dialect.Started { // resumed before its report came
		t.endWork(w)
		w = nil
	}
	switch {
	case w != nil:
		t.updateWork(w, b)
	case b.Stage == dialect.Started:
		t.startWork(b)
	default:
		t.unknownWork(b)
	}
}

func (t *Translator) startWork(b *dialect.Task) {
	if t.full(t.s.Tasks.Work.len(), "tasks") {
		return
	}
	w := &work{ID: b.ID, CallID: b.CallID, Info: b.Info}
	w.Info.Status, w.Info.SpawnedBy = turns.StatusRunning, t.turnID()
	call := t.s.Items.call(b.CallID)
	if call != nil {
		w.Info.ItemID, w.Info.SpawnedBy = call.Item.ID, call.In.Turn
		if parent := t.s.Tasks.Work.get(call.In.Task); parent != nil {
			w.Info.SpawnedBy = parent.Info.SpawnedBy
		}
	}
	// With no word on it, work that no open call waits for is in the background.
	w.Background = b.Background || call == nil && !b.Foreground
	t.s.Tasks.add(w)
	if t.suppressing() {
		t.suppressWork(w, turns.DrainTaskStarted)
	}
	t.announce(w)
}

// announce opens a task, if the work is one and the gate lets it be shown.
func (t *Translator) announce(w *work) {
	if w.Background && !w.Announced && !w.ended() && !t.suppressing() {
		w.Announced = true
		t.emitIn(scope{Task: w.ID}, &turns.TaskStarted{TaskInfo: w.Info})
	}
}

func (t *Translator) announceHeldTasks() {
	for _, w := range t.s.Tasks.Work.where(func(w *work) bool { return !w.Announced }) {
		t.announce(w)
	}
}

func (t *Translator) updateWork(w *work, b *dialect.Task) {
	before, info := w.Info, &w.Info
	w.Background = w.Background || b.Background
	if !w.ended() && b.Info.Status != "" {
		info.Summary = "" // what it was doing is no report
	}
	info.Description, info.Usage = cmp.Or(b.Info.Description, info.Description), cmp.Or(b.Info.Usage, info.Usage)
	info.Status, info.Summary = cmp.Or(b.Info.Status, info.Status), cmp.Or(b.Info.Summary, info.Summary)
	w.Failure = cmp.Or(w.Failure, b.Info.Error)
	switch {
	case b.Stage == dialect.Reported:
		t.endWork(w)
	case w.Announced && w.Info != before:
		t.emitIn(scope{Task: w.ID}, &turns.TaskUpdated{TaskInfo: w.Info})
	case !w.Announced && t.suppressing():
		t.suppressWork(w, turns.DrainTaskProgress)
	default:
		t.announce(w)
	}
}

func (t *Translator) endWork(w *work) {
	t.s.Tasks.retire(w)
	if w.Announced {
		t.closeItems(scope{Task: w.ID})
		if w.Info.Error = w.Failure; w.Failure != nil && w.Info.Status == turns.StatusCompleted {
			w.Info.Status = turns.StatusFailed // up to 2.1.150, an agent that died has "completed"
		}
		t.emitIn(scope{Task: w.ID}, &turns.TaskCompleted{TaskInfo: w.Info})
		return
	}
	if call := t.s.Items.call(w.CallID); call != nil && call.Item.Kind == turns.KindDelegation {
		call.Item.Error, w.Failure = cmp.Or(call.Item.Error, w.Failure), nil
	}
	if t.suppressing() || w.Failure != nil {
		t.suppressWork(w, turns.DrainTaskEnded)
	}
}

// unknownWork is a report on work that ended, or that an earlier process began.
func (t *Translator) unknownWork(b *dialect.Task) {
	known := t.s.Tasks.retiredAt(b.ID) >= 0
	switch w := (&work{ID: b.ID, Info: b.Info}); {
	case t.suppressing() && b.Stage != dialect.Reported:
		t.suppressWork(w, turns.DrainTaskProgress)
	case t.suppressing():
		if !known {
			w.Failure = b.Info.Error
		}
		t.suppressWork(w, turns.DrainTaskEnded)
	case b.Stage == dialect.Reported && !known:
		t.emitInTurn(&turns.Notice{Kind: turns.NoticeTaskEnded, Text: cmp.Or(b.Info.Summary, "Task "+b.ID+" ended."), Error: b.Info.Error})
	}
}

// callReturned makes a task of work that outlives its call.
func (t *Translator) callReturned(callID string) {
	switch w := t.s.Tasks.ofCall(callID); {
	case w == nil || w.Announced:
	case w.ended():
		t.endWork(w)
	default:
		w.Background = true
		t.announce(w)
	}
}

// reportEndedTasks stops waiting for the report that follows the end of a task.
// 2.1.150 holds it back until its wake, and never prints it if that is folded.
func (t *Translator) reportEndedTasks() {
	for _, w := range t.s.Tasks.Work.where((*work).ended) {
		if t.s.Tasks.Work.get(w.ID) != nil { // ending a task can retire the work below it
			t.endWork(w)
		}
	}
}

func (t *Translator) stopTasks() {
	for _, w := range t.s.Tasks.Work.all() {
		if !w.Announced && w.Failure == nil {
			t.s.Tasks.retire(w)
		} else if !w.ended() {
			w.Info.Status, w.Info.Summary = turns.StatusInterrupted, ""
		}
	}
	t.reportEndedTasks()
	t.s.Tasks = tasks{}
}
