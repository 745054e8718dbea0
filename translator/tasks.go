package translator

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxRetired bounds the memory of work that has ended. It only has to last
// until a late report on the work, or until its agent is resumed.
const maxRetired = 64

// tasks is the ledger of all the work that the CLI has started.
type tasks struct {
	work table[work]
	// byCall finds work by the calls that its lines name as their parent.
	byCall  map[string]string
	retired []retired
}

// standing is how far work has come towards being a task.
type standing int

const (
	// housekeeping is the CLI's own, and never becomes a task.
	housekeeping standing = iota
	// forkedSkill is the housekeeping that stands for a slash command's skill.
	forkedSkill
	// foreground work is part of the call that waits for it.
	foreground
	// unannounced work is in the background, and the closed gate keeps it from being shown.
	unannounced
	// announced work is an open task.
	announced
)

type work struct {
	id, callID string
	// firstCall launched an agent that callID resumed. Its lines still name it.
	firstCall string
	run       string
	// earlierReportOwed says that the run before this one has had no report.
	earlierReportOwed bool
	standing          standing
	info              turns.TaskInfo
	failure           *turns.Error
}

type retired struct {
	id, firstCall string
	// reportOwed says that it closed as a task before its report came.
	reportOwed bool
	// failed says that an event has had the API error that it died on.
	failed bool
}

func (w work) key() string { return w.id }

func (w *work) ended() bool { return w.info.Status != turns.StatusRunning }

// isAnnounced may be called on nil.
func (w *work) isAnnounced() bool { return w != nil && w.standing == announced }

func (w *work) inBackground() bool { return w.standing == unannounced || w.standing == announced }

func (w *work) moveToBackground() {
	if w.standing == foreground {
		w.standing = unannounced
	}
}

// keepsRunning is for background work that a host may want to wait for.
func (w *work) keepsRunning() bool { return w.inBackground() && !w.ended() && !w.info.Ambient }

// endMayWake is for work that has ended. The CLI does not wake for a shell that was stopped.
func (w *work) endMayWake() bool {
	stoppedShell := w.info.Kind == "command" && w.info.Status == turns.StatusInterrupted
	return w.inBackground() && !w.info.Ambient && !stoppedShell
}

// isFromEarlierRun reports that a line is about a run of the work before this one. A
// CLI that numbers no runs still names the call that began each.
func (w *work) isFromEarlierRun(b *dialect.Task) bool {
	if b.Run != "" && w.run != "" {
		return b.Run < w.run
	}
	return w.earlierReportOwed && !w.ended() && b.Stage == dialect.Reported && b.CallID != w.callID
}

// merge takes in what a line says of the work.
func (w *work) merge(b *dialect.Task) {
	info, news := &w.info, &b.Info
	if b.Background {
		w.moveToBackground()
	}
	if !w.ended() && news.Status != "" {
		info.Summary, info.Step, info.LastTool, info.Paused = "", "", "", false // what it was doing is no report
	}
	info.Description, info.Usage = cmp.Or(news.Description, info.Description), cmp.Or(news.Usage, info.Usage)
	info.Status, info.Summary = cmp.Or(news.Status, info.Status), cmp.Or(news.Summary, info.Summary)
	info.OutputFile, info.Workflow = cmp.Or(news.OutputFile, info.OutputFile), mergeWorkflow(info.Workflow, news.Workflow)
	if !w.ended() {
		info.Step, info.LastTool = cmp.Or(news.Step, info.Step), cmp.Or(news.LastTool, info.LastTool)
		info.Paused = news.Paused || info.Paused && !b.Unpaused
	}
	w.failure = cmp.Or(w.failure, news.Error)
}

// mergeWorkflow returns old itself if nothing has changed.
func mergeWorkflow(old, news *turns.Workflow) *turns.Workflow {
	if old == nil || news == nil {
		return cmp.Or(old, news)
	}
	if len(news.Phases) == 0 || slices.Equal(old.Phases, news.Phases) {
		return old
	}
	return &turns.Workflow{Name: old.Name, Phases: news.Phases}
}

func (l *tasks) add(w *work) {
	w.firstCall = w.callID
	if i := l.retiredAt(w.id); i >= 0 {
		w.firstCall, w.earlierReportOwed = l.retired[i].firstCall, l.retired[i].reportOwed
		l.retired = slices.Delete(l.retired, i, i+1)
	}
	l.work.add(w)
	if l.byCall == nil {
		l.byCall = map[string]string{}
	}
	l.byCall[w.callID], l.byCall[w.firstCall] = w.id, w.id
	delete(l.byCall, "")
}

func (l *tasks) retire(w *work) {
	l.work.remove(w.id)
	delete(l.byCall, w.callID)
	delete(l.byCall, w.firstCall)
	l.retired = append(l.retired, retired{id: w.id, firstCall: w.firstCall, failed: w.failure != nil})
	l.retired = slices.Delete(l.retired, 0, max(0, len(l.retired)-maxRetired))
}

// oweReport is for the work that was retired last.
func (l *tasks) oweReport() { l.retired[len(l.retired)-1].reportOwed = true }

func (l *tasks) retiredAt(id string) int {
	return slices.IndexFunc(l.retired, func(r retired) bool { return r.id == id })
}

func (l *tasks) ofCall(id string) *work { return l.work.get(l.byCall[id]) }

// of finds the work that printed a line.
func (l *tasks) of(m *dialect.Message) *work {
	if w := l.work.get(m.Agent); w != nil {
		return w
	}
	return l.ofCall(m.Parent)
}

// callAbandoned forgets foreground work whose call will never be seen to return.
func (l *tasks) callAbandoned(callID string) {
	if w := l.ofCall(callID); w != nil && w.standing == foreground {
		l.retire(w)
	}
}

func (l *tasks) running() []string {
	return keysOf(l.work.where(func(w *work) bool { return w.isAnnounced() && w.keepsRunning() }))
}

func (l *tasks) anyRuns() bool { return l.work.first((*work).keepsRunning) != nil }

func (l *tasks) agentRuns() bool { return l.work.first((*work).isRunningAgent) != nil }

// isRunningAgent counts any background work but a shell, which may never end.
func (w *work) isRunningAgent() bool { return w.keepsRunning() && w.info.Kind != "command" }
