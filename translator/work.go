package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file decides which work is a task, and when it opens and closes.

func (t *Translator) task(b *dialect.Task) {
	b.Info.Error = t.limits.explainIfAny(b.Info.Error)
	w := t.tasks.work.get(b.ID)
	switch {
	case w == nil && b.Stage == dialect.Started:
		t.startWork(b)
	case w == nil:
		t.reportOnUnknownWork(b)
	case w.ended() && b.Stage == dialect.Started: // it was resumed before its report came
		t.endWork(w)
		t.startWork(b)
	default:
		t.updateWork(w, b)
	}
}

func (t *Translator) startWork(b *dialect.Task) {
	if t.tasks.work.len() >= maxOpen {
		t.out.reportFull(maxOpen, "tasks")
		return
	}
	w := &work{id: b.ID, callID: b.CallID, info: b.Info}
	w.info.Status, w.info.SpawnedBy = turns.StatusRunning, t.turnScope().turn
	call := t.items.call(b.CallID)
	if call != nil {
		w.info.ItemID, w.info.SpawnedBy = call.item.ID, call.in.turn
		if parent := t.tasks.work.get(call.in.task); parent != nil {
			w.info.SpawnedBy = parent.info.SpawnedBy
		}
	}
	// If the line does not say, work that no open call waits for is in the background.
	if b.Background || call == nil && !b.Foreground {
		w.moveToBackground()
	}
	t.tasks.add(w)
	if t.gate.closed() {
		t.suppressWork(w, turns.DrainTaskStarted)
	}
	t.announce(w)
}

// announce opens a task, if the work is one and the gate lets it be shown.
func (t *Translator) announce(w *work) {
	if w.standing == unannounced && !w.ended() && !t.gate.closed() {
		w.standing = announced
		t.out.emitIn(scope{task: w.id}, &turns.TaskStarted{TaskInfo: w.info})
	}
}

func (t *Translator) announceHeldTasks() {
	for w := range t.tasks.work.rows() {
		t.announce(w)
	}
}

func (t *Translator) updateWork(w *work, b *dialect.Task) {
	before := w.info
	w.merge(b)
	switch {
	case b.Stage == dialect.Reported:
		t.endWork(w)
	case w.isAnnounced() && w.info != before:
		t.out.emitIn(scope{task: w.id}, &turns.TaskUpdated{TaskInfo: w.info})
	case !w.isAnnounced() && t.gate.closed():
		t.suppressWork(w, turns.DrainTaskProgress)
	default:
		t.announce(w)
	}
}

// merge takes in what a line says of the work.
func (w *work) merge(b *dialect.Task) {
	info := &w.info
	if b.Background {
		w.moveToBackground()
	}
	if !w.ended() && b.Info.Status != "" {
		info.Summary = "" // what it was doing is no report
	}
	info.Description, info.Usage = cmp.Or(b.Info.Description, info.Description), cmp.Or(b.Info.Usage, info.Usage)
	info.Status, info.Summary = cmp.Or(b.Info.Status, info.Status), cmp.Or(b.Info.Summary, info.Summary)
	w.failure = cmp.Or(w.failure, b.Info.Error)
}

func (t *Translator) endWork(w *work) {
	t.tasks.retire(w)
	if w.isAnnounced() {
		t.closeItems(scope{task: w.id})
		w.info.Error = w.failure
		if w.failure != nil && w.info.Status == turns.StatusCompleted {
			w.info.Status = turns.StatusFailed // up to 2.1.150, an agent that died has "completed"
		}
		t.out.emitIn(scope{task: w.id}, &turns.TaskCompleted{TaskInfo: w.info})
		return
	}
	if call := t.items.call(w.callID); call != nil && call.item.Kind == turns.KindDelegation {
		call.item.Error, w.failure = cmp.Or(call.item.Error, w.failure), nil
	}
	if t.gate.closed() || w.failure != nil {
		t.suppressWork(w, turns.DrainTaskEnded)
	}
}

// reportOnUnknownWork is for work that has ended, or that an earlier process began.
func (t *Translator) reportOnUnknownWork(b *dialect.Task) {
	w := &work{id: b.ID, info: b.Info}
	known := t.tasks.retiredAt(b.ID) >= 0
	if !known {
		w.failure = b.Info.Error
	}
	switch {
	case t.gate.closed() && b.Stage != dialect.Reported:
		t.suppressWork(w, turns.DrainTaskProgress)
	case t.gate.closed():
		t.suppressWork(w, turns.DrainTaskEnded)
	case b.Stage == dialect.Reported && !known:
		t.emitInTurn(&turns.Notice{Kind: turns.NoticeTaskEnded, Text: cmp.Or(b.Info.Summary, "Task "+b.ID+" ended."), Error: w.failure})
	}
}

// workOutlivesCall makes a task of work that goes on after its call has returned.
func (t *Translator) workOutlivesCall(r dialect.ToolResult) {
	w := t.tasks.ofCall(r.CallID)
	switch {
	case w == nil || w.isAnnounced():
	case w.ended():
		t.endWork(w)
	default:
		w.moveToBackground()
		t.announce(w)
	}
}

// closeEndedTasks stops waiting for the report that follows the end of a task.
// 2.1.150 holds it back until its wake, and never prints it if that is folded.
func (t *Translator) closeEndedTasks() {
	for _, w := range t.tasks.work.where((*work).ended) {
		if t.tasks.work.get(w.id) != nil { // ending a task can retire the work below it
			t.endWork(w)
		}
	}
}

func (t *Translator) stopTasks() {
	for _, w := range t.tasks.work.all() {
		if !w.isAnnounced() && w.failure == nil {
			t.tasks.retire(w)
		} else if !w.ended() {
			w.info.Status, w.info.Summary = turns.StatusInterrupted, ""
		}
	}
	t.closeEndedTasks()
}
