// Package tasks decides which of the CLI's work is a task, when each task opens and closes, and
// which task or call a subagent's line belongs to. It closes a task's items in [content].
package tasks

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// News is what a line says of whether the CLI will wake the main agent.
type News struct {
	// Ended is the status of background work that has just ended, or "".
	Ended turns.Status
	// Reported says that the line is a report of a kind that a wake follows.
	Reported bool
	// OfEarlierProcess says that the work was begun before this process was.
	OfEarlierProcess bool
}

// pointsToWake is for a report on work of this process. Work that was stopped seldom wakes the CLI.
func pointsToWake(b *dialect.Task) bool { return !b.Hidden && b.Info.Status != turns.StatusInterrupted }

// Apply takes in a line about some work.
func (l *Ledger) Apply(out output.Writer, items *content.Ledger, b *dialect.Task) News {
	switch w := l.work.Get(b.ID); {
	case w == nil && b.Stage == dialect.Started:
		l.start(out, items, b)
	case w == nil:
		return l.applyToRetired(out, b)
	case w.isFromEarlierRun(b):
		return applyToEarlierRun(out, w, b)
	case b.Stage == dialect.Started && (w.ended() || w.Run != "" && b.Run > w.Run):
		// It was resumed before its report came, so that run is over.
		w.finish(turns.StatusCompleted)
		l.end(out, items, w, dialect.Finished)
		l.start(out, items, b)
	default:
		return l.update(out, items, w, b)
	}
	return News{}
}

func (l *Ledger) start(out output.Writer, items *content.Ledger, b *dialect.Task) {
	if l.work.Len() >= table.MaxOpen {
		out.ReportFull(table.MaxOpen, "tasks")
		return
	}
	w := &work{ID: b.ID, CallID: b.CallID, Run: b.Run, Info: b.Info, ForkedSkill: b.Forked, Housekeeping: b.Hidden && !b.Forked}
	w.Info.Status, w.Info.SpawnedBy = turns.StatusRunning, out.Turn.Turn
	call := items.Call(b.CallID)
	if call != nil {
		w.Info.ItemID, w.Info.SpawnedBy = call.Item.ID, call.In.Turn
		if parent := l.work.Get(call.In.Task); parent != nil {
			w.Info.SpawnedBy = parent.Info.SpawnedBy
		}
	}
	if b.Background || call == nil && !b.Foreground { // if the line does not say, go by whether a call waits
		w.moveToBackground()
	}
	l.add(w)
	announceOrSuppress(out, w, turns.DrainTaskStarted)
}

// announce opens a task, if the work is one and may be shown.
func announce(out output.Writer, w *work) {
	if w.Background && !w.Announced && !w.ended() && !out.InDrain {
		w.Announced = true
		out.EmitIn(w.scope(), &turns.TaskStarted{TaskInfo: copyInfo(w.Info)})
	}
}

func announceOrSuppress(out output.Writer, w *work, as turns.DrainKind) {
	if out.InDrain && !w.Announced {
		suppress(out, w, as)
	}
	announce(out, w)
}

func suppress(out output.Writer, w *work, as turns.DrainKind) {
	drain := turns.DrainSuppressed{Source: turns.SourceTask, Kind: as, TaskID: w.ID, Text: cmp.Or(w.Info.Summary, w.Info.Description)}
	if as == turns.DrainTaskEnded {
		drain.Error = output.Copy(w.Failure)
	}
	out.Suppress(drain)
}

// AnnounceFromDrain opens a task for the work that began in drain, and still runs.
func (l *Ledger) AnnounceFromDrain(out output.Writer) {
	for w := range l.work.Rows() {
		announce(out, w)
	}
}

func (l *Ledger) update(out output.Writer, items *content.Ledger, w *work, b *dialect.Task) (news News) {
	before := w.Info
	w.merge(b)
	if w.ended() && before.Status == turns.StatusRunning && w.endMayWake() {
		news.Ended = w.Info.Status
	}
	switch {
	case b.Stage == dialect.Reported:
		news.Reported = w.endMayWake() && pointsToWake(b)
		l.end(out, items, w, dialect.Reported)
	case w.Announced && w.Info != before:
		out.EmitIn(w.scope(), &turns.TaskUpdated{TaskInfo: copyInfo(w.Info)})
	default:
		announceOrSuppress(out, w, turns.DrainTaskProgress)
	}
	return news
}

// end closes work at the last stage that the CLI has shown of it, which is Finished if its report has not come.
func (l *Ledger) end(out output.Writer, items *content.Ledger, w *work, at dialect.Stage) {
	l.retire(w).ReportOwed = at != dialect.Reported && w.Background
	if w.Announced {
		l.AbandonCalls(items.CloseItems(out, w.scope()))
		w.Info.Error = w.Failure
		if w.Failure != nil && w.Info.Status == turns.StatusCompleted {
			w.Info.Status = turns.StatusFailed // up to 2.1.150, an agent that died has "completed"
		}
		out.EmitIn(w.scope(), &turns.TaskCompleted{TaskInfo: copyInfo(w.Info)})
		return
	}
	if call := items.Call(w.CallID); call != nil && call.Item.Kind == turns.KindDelegation {
		call.Item.Error, w.Failure = cmp.Or(call.Item.Error, w.Failure), nil
	}
	if out.InDrain || w.Failure != nil {
		suppress(out, w, turns.DrainTaskEnded)
	}
}

// applyToRetired is for work that has ended, or that an earlier process began.
func (l *Ledger) applyToRetired(out output.Writer, b *dialect.Task) News {
	if b.Stage != dialect.Reported {
		announceOrSuppress(out, &work{ID: b.ID, Info: b.Info}, turns.DrainTaskProgress)
		return News{}
	}
	i := l.retiredAt(b.ID)
	if i < 0 {
		showLateReport(out, b, !b.Hidden)
		return News{Reported: !b.Hidden, OfEarlierProcess: true} // the CLI wakes for it even if it was stopped
	}
	known := &l.retired[i]
	if known.Failed {
		b.Info.Error = nil
	}
	showLateReport(out, b, known.ReportOwed)
	known.ReportOwed, known.Failed = false, known.Failed || b.Info.Error != nil
	return News{Reported: pointsToWake(b)}
}

func applyToEarlierRun(out output.Writer, w *work, b *dialect.Task) News {
	if b.Stage != dialect.Reported {
		return News{}
	}
	b.Info.Error = nil // the run's own end has had the error
	gaveEvent := showLateReport(out, b, w.EarlierReportOwed)
	w.EarlierReportOwed = false
	return News{Reported: gaveEvent && pointsToWake(b)}
}

// showLateReport is for a report that no open task is left to carry. Outside drain, one that
// is not owed only repeats what was shown.
func showLateReport(out output.Writer, b *dialect.Task, owed bool) (gaveEvent bool) {
	switch {
	case out.InDrain:
		suppress(out, &work{ID: b.ID, Info: b.Info, Failure: b.Info.Error}, turns.DrainTaskEnded)
	case owed:
		out.EmitInTurn(&turns.Notice{
			Kind: turns.NoticeTaskEnded, Text: cmp.Or(b.Info.Summary, "Task "+b.ID+" ended."), Error: b.Info.Error,
			TaskID: b.ID, OutputFile: b.Info.OutputFile,
		})
	default:
		return false
	}
	return true
}

// CallReturned makes a task of work that goes on after its call has returned.
func (l *Ledger) CallReturned(out output.Writer, items *content.Ledger, r dialect.ToolResult) {
	switch w := l.ofCall(r.CallID); {
	case w == nil:
	case w.Announced:
		l.update(out, items, w, &dialect.Task{Info: turns.TaskInfo{OutputFile: r.OutputFile()}})
	case w.ended():
		l.end(out, items, w, dialect.Finished)
	case r.Failed: // the call was interrupted, and the work's own end is still to be printed
		l.AbandonCalls([]string{r.CallID})
	default:
		w.moveToBackground()
		w.Info.OutputFile = cmp.Or(w.Info.OutputFile, r.OutputFile())
		announce(out, w)
	}
}

// AbandonCalls forgets the foreground work of calls that will never be seen to return.
func (l *Ledger) AbandonCalls(ids []string) {
	for _, id := range ids {
		if w := l.ofCall(id); w != nil && w.inForeground() {
			l.retire(w)
		}
	}
}

// CloseEnded stops waiting for the report that follows the end of a task.
// 2.1.150 holds it back until its wake, and never prints it if that is folded.
func (l *Ledger) CloseEnded(out output.Writer, items *content.Ledger) {
	for _, w := range l.work.Where((*work).ended) {
		if l.work.Get(w.ID) != nil { // ending a task can retire the work below it
			l.end(out, items, w, dialect.Finished)
		}
	}
}

// StopAll interrupts the work of a process that has exited.
func (l *Ledger) StopAll(out output.Writer, items *content.Ledger) {
	for _, w := range l.work.All() {
		if !w.Announced && w.Failure == nil {
			l.retire(w)
		} else {
			w.finish(turns.StatusInterrupted)
		}
	}
	l.CloseEnded(out, items)
}
