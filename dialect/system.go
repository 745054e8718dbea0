package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/internal/version"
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
			m.Body = decodeStatus(o)
		}
	case "commands_changed":
		m.Body = &Session{SessionUpdated: turns.SessionUpdated{Catalog: &turns.Catalog{Commands: names(o.get("commands"))}}}
	case "api_retry":
		m.Body = &Retrying{Failure: *retryFailure(o), Attempt: o.small("attempt")}
	case "task_started", "task_progress", "task_updated", "task_notification":
		m.Body = decodeTask(subtype, o)
	case "thinking_tokens", "background_tasks_changed", "session_state_changed", "post_turn_summary",
		"hook_started", "hook_progress", "hook_response", "control_request_progress", "plugin_install",
		"files_persisted", "memory_recall", "elicitation_complete", "session_title_changed":
	default:
		m.Agent, m.Body = o.str("agent_id"), decodeNotice(subtype, o)
	}
}

func decodeInit(o object) *Session {
	cli := o.str("claude_code_version")
	v, putsBack := version.Parse(cli), slices.Contains(o.strings("capabilities"), "interrupt_requeue_taken_v1")
	return &Session{
		SessionUpdated: turns.SessionUpdated{
			SessionID: o.str("session_id"), Model: o.str("model"), CWD: o.str("cwd"), ProviderVersion: cli,
			PermissionMode: o.str("permissionMode"), ForkedFrom: o.str(forkKey), Catalog: decodeCatalog(o),
		},
		Init:             true,
		OneInputPerCycle: v.Predates(firstMerging),
		UnmarkedWakes:    v.Predates(firstOrigin) && !v.Predates(firstWaking),
		MarksWakes:       v.Reaches(firstOrigin),
		BatchesByKind:    v.Reaches(firstLifecycle),
		RestartsTotals:   v.Predates(firstUntriedTotals),
		PutsBack:         putsBack,
		ExitsAtAbort:     cli != "" && !putsBack,
	}
}

// decodeCatalog leaves a list nil if the line lacks it, and empty if it is empty.
func decodeCatalog(o object) *turns.Catalog {
	c := &turns.Catalog{Commands: names(o.get("slash_commands")), Skills: names(o.get("skills")), Tools: names(o.get("tools"))}
	if servers := o.get("mcp_servers"); servers.IsArray() {
		c.Servers = []turns.Server{}
		for element := range servers.elements {
			server := element.object()
			c.Servers = append(c.Servers, turns.Server{Name: server.str("name"), Status: server.str("status")})
		}
	}
	if c.Commands == nil && c.Skills == nil && c.Tools == nil && c.Servers == nil {
		return nil
	}
	return c
}

// names reads a list of names, or of objects that have one.
func names(list value) []string {
	if !list.IsArray() {
		return nil
	}
	found := []string{}
	for element := range list.elements {
		if name := cmp.Or(element.Text(), element.object().peek("name")); name != "" {
			found = append(found, strings.Clone(name))
		}
	}
	return found
}

// declinedWording is the CLI's reason for not even trying a compaction.
var declinedWording = regexp.MustCompile(`(?i)(not enough|no) messages to compact|blocked by .*hook`)

func decodeStatus(o object) Body {
	switch {
	case o.peek("subtype") == "compact_boundary":
		facts := o.object("compact_metadata")
		return &Compaction{
			Stage: Reported, Before: facts.count("pre_tokens"), After: facts.count("post_tokens"),
			Kept: facts.object("preserved_messages").strings("uuids"),
		}
	case o.peek("status") == "requesting":
		return &Requesting{}
	case o.peek("status") == "compacting":
		return &Compaction{Stage: Started}
	case o.peek("compact_result") == "failed":
		text := cmp.Or(o.str("compact_error"), "the compaction failed")
		return &Compaction{
			Stage: Finished, Failure: classify(evidence{text: text}),
			Aborted: abortedCall(text), Declined: declinedWording.MatchString(headOf(text)),
		}
	case o.peek("compact_result") != "":
		return &Compaction{Stage: Finished}
	case o.peek("permissionMode") != "":
		return &Session{SessionUpdated: turns.SessionUpdated{PermissionMode: o.str("permissionMode")}}
	}
	return nil
}

func decodeNotice(subtype string, o object) Body {
	content := o.str("content")
	switch subtype {
	case "model_fallback", "model_refusal_fallback":
		return &Notice{Notice: turns.Notice{
			Kind:     turns.NoticeModelFallback,
			Text:     cmp.Or(content, fmt.Sprintf("Switched from %s to %s", o.peek("original_model"), o.peek("fallback_model"))),
			Replaces: o.strings("retracted_message_uuids"),
			Fallback: &turns.Fallback{From: o.str("original_model"), To: o.str("fallback_model"), Reason: o.str("trigger")},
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
		case hookWasReplaced(content):
			return nil // no hook has blocked anything, and the result says what happened
		case o.is("prevent_continuation") && content != "":
			return &Notice{Notice: turns.Notice{Kind: turns.NoticeHookBlocked, Text: content}, UUID: o.str("uuid"), PromptKept: keepsPrompt(o)}
		case o.peek("level") == "warning":
			return notice(turns.NoticeWarning, content)
		}
		return notice(turns.NoticeInfo, content)
	case "local_command_output":
		return commandOutput(o.str("uuid"), strings.TrimSpace(content))
	case "transcript_rewound":
		return decodeRewind(o)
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

// keepsPrompt goes by the wording for a CLI that does not state it.
func keepsPrompt(o object) bool {
	if outcome := o.object("prompt_submit_outcome"); outcome.exists() {
		return outcome.is("prompt_kept")
	}
	return strings.HasPrefix(o.peek("content"), "Operation stopped by hook")
}

// notice is noise if there is nothing to say.
func notice(kind turns.NoticeKind, text string) Body {
	if text == "" {
		return nil
	}
	return &Notice{Notice: turns.Notice{Kind: kind, Text: text}}
}
