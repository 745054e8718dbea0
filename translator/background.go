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
	if b.Forked || w != nil && w.standing == forkedSkill {
		t.forkedSkill(b)
		w = t.tasks.work.get(b.ID) // a new cycle closes the work that has ended
	}
	switch {
	case w == nil && b.Stage == dialect.Started:
		t.startWork(b)
	case w == nil:
		t.reportOnRetiredWork(b)
	case w.isFromEarlierRun(b):
		t.reportOnEarlierRun(w, b)
	case b.Stage == dialect.Started && (w.ended() || w.run != "" && b.Run > w.run):
		// It was resumed before its report came, so that run is over.
		w.merge(&dialect.Task{Info: turns.TaskInfo{Status: endStatusOf(w)}})
		t.endWork(w, beforeReport)
		t.startWork(b)
	default:
		t.updateWork(w, b)
	}
}

func endStatusOf(w *work) turns.Status {
	if w.ended() {
		return w.info.Status
	}
	return turns.StatusCompleted
}

func (t *Translator) startWork(b *dialect.Task) {
	if t.tasks.work.len() >= maxOpen {
		t.out.reportFull(maxOpen, "tasks")
		return
	}
	w := &work{id: b.ID, callID: b.CallID, run: b.Run, standing: foreground, info: b.Info}
	w.info.Status, w.info.SpawnedBy = turns.StatusRunning, t.turnScope().turn
	call := t.items.call(b.CallID)
	if call != nil {
		w.info.ItemID, w.info.SpawnedBy = call.item.ID, call.in.turn
		if parent := t.tasks.work.get(call.in.task); parent != nil {
			w.info.SpawnedBy = parent.info.SpawnedBy
		}
	}
	switch {
	case b.Forked:
		w.standing = forkedSkill
	case b.Hidden:
		w.standing = housekeeping
	case b.Background || call == nil && !b.Foreground: // if the line does not say, go by whether a call waits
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
		t.out.emitIn(scope{task: w.id}, &turns.TaskStarted{TaskInfo: copyTask(w.info)})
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
	if w.ended() && before.Status == turns.StatusRunning && w.endMayWake() {
		t.wakes.workEnded(w.info.Status)
	}
	switch {
	case b.Stage == dialect.Reported:
		if w.endMayWake() {
			t.noteReport(b, thisProcess)
		}
		t.endWork(w, atReport)
	case w.isAnnounced() && w.info != before:
		t.out.emitIn(scope{task: w.id}, &turns.TaskUpdated{TaskInfo: copyTask(w.info)})
	case !w.isAnnounced() && t.gate.closed():
		t.suppressWork(w, turns.DrainTaskProgress)
	default:
		t.announce(w)
	}
}

// workOrigin says which process began some work.
type workOrigin int

const (
	thisProcess workOrigin = iota
	earlierProcess
)

// noteReport keeps a report on background work as evidence of the next cycle. Work that
// was stopped seldom wakes the CLI, unless it was an earlier process's.
func (s *state) noteReport(b *dialect.Task, from workOrigin) {
	stopped := b.Info.Status == turns.StatusInterrupted && from == thisProcess
	if s.cycle.phase != idle || b.Hidden || stopped {
		return
	}
	if from == earlierProcess || s.untracked().len() == 0 {
		s.wakes.reported(reportBeforeInput)
	} else {
		s.wakes.reported(reportAfterInput)
	}
}

// closing says whether work is closed by its report, or before that has come.
type closing int

const (
	atReport closing = iota
	beforeReport
)

func (t *Translator) endWork(w *work, when closing) {
	t.tasks.retire(w)
	if when == beforeReport && w.inBackground() {
		t.tasks.oweReport()
	}
	if w.isAnnounced() {
		t.closeItems(scope{task: w.id})
		w.info.Error = w.failure
		if w.failure != nil && w.info.Status == turns.StatusCompleted {
			w.info.Status = turns.StatusFailed // up to 2.1.150, an agent that died has "completed"
		}
		t.out.emitIn(scope{task: w.id}, &turns.TaskCompleted{TaskInfo: copyTask(w.info)})
		return
	}
	if call := t.items.call(w.callID); call != nil && call.item.Kind == turns.KindDelegation {
		call.item.Error, w.failure = cmp.Or(call.item.Error, w.failure), nil
	}
	if t.gate.closed() || w.failure != nil {
		t.suppressWork(w, turns.DrainTaskEnded)
	}
}

// reportOnRetiredWork is for work that has ended, or that an earlier process began.
func (t *Translator) reportOnRetiredWork(b *dialect.Task) {
	i := t.tasks.retiredAt(b.ID)
	if b.Stage != dialect.Reported {
		if t.gate.closed() {
			t.suppressWork(&work{id: b.ID, info: b.Info}, turns.DrainTaskProgress)
		}
		return
	}
	known, from := retired{reportOwed: !b.Hidden}, earlierProcess
	if i >= 0 {
		known, from = t.tasks.retired[i], thisProcess
		t.tasks.retired[i].reportOwed, t.tasks.retired[i].failed = false, known.failed || b.Info.Error != nil
	}
	if known.failed {
		b.Info.Error = nil
	}
	t.noteReport(b, from)
	if known.reportOwed || t.gate.closed() {
		t.showLateReport(b)
	}
}

func (t *Translator) reportOnEarlierRun(w *work, b *dialect.Task) {
	if b.Stage == dialect.Reported && (w.earlierReportOwed || t.gate.closed()) {
		w.earlierReportOwed, b.Info.Error = false, nil // the run's own end has had the error
		t.noteReport(b, thisProcess)
		t.showLateReport(b)
	}
}

// showLateReport shows a report that no open task is left to carry.
func (t *Translator) showLateReport(b *dialect.Task) {
	if t.gate.closed() {
		t.suppressWork(&work{id: b.ID, info: b.Info, failure: b.Info.Error}, turns.DrainTaskEnded)
		return
	}
	t.emitInTurn(&turns.Notice{
		Kind: turns.NoticeTaskEnded, Text: cmp.Or(b.Info.Summary, "Task "+b.ID+" ended."), Error: b.Info.Error,
		TaskID: b.ID, OutputFile: b.Info.OutputFile,
	})
}

// workOutlivesCall makes a task of work that goes on after its call has returned.
func (t *Translator) workOutlivesCall(r dialect.ToolResult) {
	w := t.tasks.ofCall(r.CallID)
	switch {
	case w == nil:
	case w.isAnnounced():
		t.updateWork(w, &dialect.Task{Info: turns.TaskInfo{OutputFile: r.OutputFile()}})
	case w.ended():
		t.endWork(w, beforeReport)
	case r.Failed: // the call was interrupted, and the work's own end is still to be printed
		t.tasks.callAbandoned(r.CallID)
	default:
		w.moveToBackground()
		w.info.OutputFile = cmp.Or(w.info.OutputFile, r.OutputFile())
		t.announce(w)
	}
}

// closeEndedTasks stops waiting for the report that follows the end of a task.
// 2.1.150 holds it back until its wake, and never prints it if that is folded.
func (t *Translator) closeEndedTasks() {
	for _, w := range t.tasks.work.where((*work).ended) {
		if t.tasks.work.get(w.id) != nil { // ending a task can retire the work below it
			t.endWork(w, beforeReport)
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
