package dialect

import (
	"cmp"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

func decodeTask(subtype string, o object) Body {
	t := &Task{ID: o.str("task_id"), CallID: o.str("tool_use_id"), Stage: Running, Run: o.str("run_id"), Hidden: o.is("skip_transcript")}
	if t.ID == "" {
		return lacks("task_id")
	}
	used := o.object("usage")
	t.Info.Usage = turns.TaskUsage{
		Tokens: used.count("total_tokens"), ToolCalls: used.count("tool_uses"),
		DurationMS: cmp.Or(used.count("duration_ms"), o.count("duration_ms")),
	}
	switch subtype {
	case "task_started":
		t.Stage, t.Info.Kind, t.Info.Description = Started, taskKind(o.str("task_type")), o.str("description")
		t.Background, t.Foreground = o.is("is_backgrounded"), o.isNot("is_backgrounded")
		t.Info.Ambient = o.is("ambient")
		t.Forked = t.Hidden && t.CallID == "" && t.Info.Kind == "agent" && strings.HasPrefix(t.Info.Description, "/")
		if name := o.str("workflow_name"); name != "" {
			t.Info.Workflow = &turns.Workflow{Name: name}
		}
	case "task_progress":
		t.Info.Summary = cmp.Or(o.str("summary"), o.str("description"))
		t.Info.Step, t.Info.LastTool = o.str("description"), o.str("last_tool_name")
		t.Info.Workflow = decodeWorkflow(o.get("workflow_progress"))
	case "task_updated":
		patch := o.object("patch")
		t.Background, t.Info.Description = patch.is("is_backgrounded"), patch.str("description")
		status := patch.peek("status")
		t.Info.Status, t.Info.Paused, t.Unpaused = endStatus(status), status == "paused", status == "running"
		if t.Info.Status != "" {
			t.Stage, t.Info.Summary = Finished, patch.str("error")
		}
	case "task_notification":
		t.Stage, t.Info.Summary, t.Orphaned = Reported, o.str("summary"), o.peek("reason") == "unfinished_at_resume"
		t.Info.Status = cmp.Or(endStatus(o.peek("status")), turns.StatusCompleted)
	}
	t.Info.OutputFile = o.str("output_file")
	t.Info.Error = taskFailure(t.Info, o)
	return t
}

// taskFailure finds the API error that an agent died on, in any CLI's report.
func taskFailure(info turns.TaskInfo, report object) *turns.Error {
	switch failure := report.object("failure"); {
	case info.Status == turns.StatusCompleted && report.object("usage").count("total_tokens") == 0:
		// Only a session file of an old CLI has an error as the report. One with tokens is a model's, which may quote any.
		return agentFailure(info.Summary)
	case info.Status == turns.StatusFailed:
		// A session file has the agent's name before the cause.
		e := agentFailure(info.Summary[max(0, strings.Index(info.Summary, agentDied)):])
		if e == nil && failure.exists() {
			e = classify(evidence{text: failure.str("message") + " (" + failure.str("details") + ")"})
		}
		return e
	}
	return nil
}

func taskKind(taskType string) string {
	switch taskType {
	case "local_agent", "remote_agent":
		return "agent"
	case "local_bash":
		return "command"
	}
	return taskType
}

// endStatus is empty for work that has not ended.
func endStatus(status string) turns.Status {
	switch status {
	case "completed":
		return turns.StatusCompleted
	case "failed":
		return turns.StatusFailed
	case "killed", "stopped":
		return turns.StatusInterrupted
	}
	return ""
}

// decodeWorkflow counts the agents of each phase. Each report lists all of them.
func decodeWorkflow(progress value) *turns.Workflow {
	if !progress.IsArray() {
		return nil
	}
	w, places := new(turns.Workflow), map[int]int{}
	for element := range progress.elements {
		if entry := element.object(); entry.peek("type") == "workflow_phase" {
			places[entry.small("index")] = len(w.Phases)
			w.Phases = append(w.Phases, turns.Phase{Title: entry.str("title")})
		}
	}
	for element := range progress.elements {
		entry := element.object()
		place, inPhase := places[entry.small("phaseIndex")]
		if entry.peek("type") != "workflow_agent" || !inPhase {
			continue
		}
		w.Phases[place].Agents++
		if state := entry.peek("state"); state == "done" || state == "error" {
			w.Phases[place].Ended++
		}
	}
	return w
}
