package dialect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

func (m *Message) decodeSystem(o object) {
	switch subtype := o.peek("subtype"); subtype {
	case "init":
		m.attribute(o)
		if !m.Child() {
			m.Body = decodeInit(o)
		}
	case "status", "compact_boundary":
		m.attribute(o)
		if !m.Child() { // a subagent's context is its own affair
			m.Body = decodeCompaction(o)
		}
	case "api_retry":
		m.Body = &Retrying{Failure: *retryFailure(o), Attempt: o.small("attempt")}
	case "task_started", "task_progress", "task_updated", "task_notification":
		m.Body = decodeTask(subtype, o)
	case "thinking_tokens", "background_tasks_changed", "session_state_changed", "post_turn_summary",
		"hook_started", "hook_progress", "hook_response", "control_request_progress", "plugin_install",
		"commands_changed", "files_persisted", "memory_recall", "elicitation_complete":
	default:
		m.Agent, m.Body = o.str("agent_id"), decodeNotice(subtype, o)
	}
}

func decodeInit(o object) *Session {
	cli := o.str("claude_code_version")
	return &Session{
		SessionUpdated: turns.SessionUpdated{
			SessionID: o.str("session_id"), Model: o.str("model"), CWD: o.str("cwd"), ProviderVersion: cli,
		},
		Init:             true,
		OneInputPerCycle: predates(cli, firstMerging),
		UnmarkedWakes:    predates(cli, firstOrigin) && !predates(cli, firstWaking),
	}
}

func decodeCompaction(o object) Body {
	switch {
	case o.peek("subtype") == "compact_boundary":
		facts := o.object("compact_metadata")
		return &Compaction{
			Stage: Reported, Before: facts.count("pre_tokens"), After: facts.count("post_tokens"),
			Kept: facts.object("preserved_messages").strings("uuids"),
		}
	case o.peek("status") == "compacting":
		return &Compaction{Stage: Started}
	case o.peek("compact_result") == "failed":
		return &Compaction{Stage: Finished, Failure: classify(evidence{text: cmp.Or(o.str("compact_error"), "the compaction failed")})}
	case o.peek("compact_result") != "":
		return &Compaction{Stage: Finished}
	}
	return nil
}

func decodeTask(subtype string, o object) Body {
	t := &Task{ID: o.str("task_id"), CallID: o.str("tool_use_id"), Stage: Running}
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
	case "task_progress":
		t.Info.Summary = cmp.Or(o.str("summary"), o.str("description"))
	case "task_updated":
		patch := o.object("patch")
		t.Background, t.Info.Description = patch.is("is_backgrounded"), patch.str("description")
		if t.Info.Status = endStatus(patch.peek("status")); t.Info.Status != "" {
			t.Stage, t.Info.Summary = Finished, patch.str("error")
		}
	case "task_notification":
		t.Stage, t.Info.Summary = Reported, o.str("summary")
		t.Info.Status = cmp.Or(endStatus(o.peek("status")), turns.StatusCompleted)
	}
	t.Info.Error = taskFailure(t.Info, o.object("failure"))
	return t
}

// taskFailure finds the API error that an agent died on, in any CLI's report.
func taskFailure(info turns.TaskInfo, failure object) *turns.Error {
	switch info.Status {
	case turns.StatusCompleted:
		return agentFailure(info.Summary)
	case turns.StatusFailed:
		// A session file has the agent's name before the cause.
		e := agentFailure(info.Summary[max(0, strings.Index(info.Summary, agentDied)):])
		if e == nil && failure != nil {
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

func decodeNotice(subtype string, o object) Body {
	content := o.str("content")
	switch subtype {
	case "model_fallback", "model_refusal_fallback":
		return &Notice{Notice: turns.Notice{
			Kind:     turns.NoticeModelFallback,
			Text:     cmp.Or(content, fmt.Sprintf("Switched from %s to %s", o.peek("original_model"), o.peek("fallback_model"))),
			Replaces: o.strings("retracted_message_uuids"),
		}}
	case "model_refusal_no_fallback":
		return notice(turns.NoticeWarning, cmp.Or(content, o.str("api_refusal_explanation")))
	case "permission_denied":
		return &Notice{CallID: o.str("tool_use_id"), Notice: turns.Notice{
			Kind: turns.NoticePermissionDenied,
			Text: o.peek("tool_name") + ": " + cmp.Or(o.peek("decision_reason"), o.peek("message"), "not permitted"),
		}}
	case "informational":
		switch {
		case o.is("prevent_continuation"):
			return notice(turns.NoticeHookBlocked, content)
		case o.peek("level") == "warning":
			return notice(turns.NoticeWarning, content)
		}
		return notice(turns.NoticeInfo, content)
	case "local_command_output":
		return notice(turns.NoticeCommandOutput, content)
	case "notification":
		return notice(turns.NoticeInfo, o.str("text"))
	case "mirror_error":
		return notice(turns.NoticeWarning, "The transcript could not be mirrored: "+o.peek("error"))
	case "session_writes_lost":
		return notice(turns.NoticeWarning, "The session could not be saved: "+o.peek("error_code"))
	case "worker_shutting_down":
		return notice(turns.NoticeWarning, "The worker is shutting down: "+o.peek("reason"))
	}
	return unknown("system subtype", subtype)
}

// notice is noise if there is nothing to say.
func notice(kind turns.NoticeKind, text string) Body {
	if text == "" {
		return nil
	}
	return &Notice{Notice: turns.Notice{Kind: kind, Text: text}}
}
