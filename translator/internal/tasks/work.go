package tasks

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// work is an agent, a shell or the like that the CLI has started, and its row in a snapshot.
type work struct {
	ID     string `json:"id"`
	CallID string `json:"call_id,omitempty"`
	// FirstCall launched an agent that CallID resumed. Its lines still name it.
	FirstCall string `json:"first_call,omitempty"`
	// Background work is a task, which is Announced as soon as it may be shown.
	Background bool           `json:"background,omitempty"`
	Announced  bool           `json:"announced,omitempty"`
	Info       turns.TaskInfo `json:"info"`
	Failure    *turns.Error   `json:"failure,omitempty"`
	Run        string         `json:"run,omitempty"`
	// Housekeeping is the CLI's own, and a ForkedSkill is a slash command's. Neither becomes a task.
	Housekeeping bool `json:"hidden,omitempty"`
	ForkedSkill  bool `json:"forked,omitempty"`
	// EarlierReportOwed says that the run before this one has had no report.
	EarlierReportOwed bool `json:"earlier_report_owed,omitempty"`
}

func (w work) Key() string { return w.ID }

func (w *work) scope() output.Scope { return output.Scope{Task: w.ID} }

func (w *work) ended() bool { return w.Info.Status != turns.StatusRunning }

// isOpenTask may be called on nil.
func (w *work) isOpenTask() bool { return w != nil && w.Announced }

// inForeground reports that the work is part of the call that waits for it.
func (w *work) inForeground() bool { return !w.Background && !w.Housekeeping && !w.ForkedSkill }

func (w *work) moveToBackground() { w.Background = w.Background || w.inForeground() }

// keepsRunning is for background work that a host may want to wait for.
func (w *work) keepsRunning() bool { return w.Background && !w.ended() && !w.Info.Ambient }

// isRunningAgent counts any background work but a shell, which may never end.
func (w *work) isRunningAgent() bool { return w.keepsRunning() && w.Info.Kind != "command" }

// endMayWake is for work that has ended. The CLI does not wake for a shell that was stopped.
func (w *work) endMayWake() bool {
	stoppedShell := w.Info.Kind == "command" && w.Info.Status == turns.StatusInterrupted
	return w.Background && !w.Info.Ambient && !stoppedShell
}

// isFromEarlierRun reports that a line is about a run of the work before this one. A
// CLI that numbers no runs still names the call that began each.
func (w *work) isFromEarlierRun(b *dialect.Task) bool {
	if b.Run != "" && w.Run != "" {
		return b.Run < w.Run
	}
	return w.EarlierReportOwed && !w.ended() && b.Stage == dialect.Reported && b.CallID != w.CallID
}

// finish ends work that still runs, with no line that says so.
func (w *work) finish(status turns.Status) {
	if !w.ended() {
		w.merge(&dialect.Task{Info: turns.TaskInfo{Status: status}})
	}
}

// merge takes in what a line says of the work.
func (w *work) merge(b *dialect.Task) {
	info, news := &w.Info, &b.Info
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
	w.Failure = cmp.Or(w.Failure, news.Error)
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

func copyInfo(info turns.TaskInfo) turns.TaskInfo {
	info.Error, info.Workflow = output.Copy(info.Error), output.Copy(info.Workflow)
	if info.Workflow != nil {
		info.Workflow.Phases = slices.Clone(info.Workflow.Phases)
	}
	return info
}
