package acp

import (
	"strings"
	"testing"
)

const (
	notices = `"session":{"notices":{}}`
	forms   = `"elicitation":{"form":{}}`
)

func choose(option string) string {
	return `"result":{"outcome":{"outcome":"selected","optionId":"` + option + `"}}`
}

func TestWhatAPromptShows(t *testing.T) {
	for _, c := range []struct {
		recording, can string
		want           []string
	}{
		{"hello", "", []string{"agent: Hello! This is a plain answer, in a few chunks.", "end_turn"}},
		{"cli-2.1.358/tools_files", "", []string{
			"agent: Looking around.", "tool_call execute ls pending", "tool_call_update completed", "tool_call read Read notes.txt pending", "…",
			"tool_call edit Edit new.txt pending three", "tool_call_update completed three", "tool_call search Grep beta pending", "…", "end_turn",
		}},
		{"cli-2.1.358/tools_task_list", "", []string{"…", `plan ["pending"]`, "…", `plan ["in_progress"]`, "…", `plan ["completed"]`, "agent: Tracked.", "end_turn"}},
		{"cli-2.1.358/agent_background", "", []string{"tool_call think …", "agent: Launched.", "…", "tool_call_update completed", "agent: The helper says three lines.", "end_turn"}},
		{"cli-2.1.358/nested_foreground", "", []string{
			"tool_call think Agent Survey a file pending", "tool_call_update in_progress", "tool_call think Agent Survey a file pending",
			"tool_call_update completed", "tool_call_update completed", "agent: Both helpers are done.", "end_turn",
		}},
		{"cli-2.1.358/fallback_model", "", []string{"agent: From the fallback.", "end_turn"}},
		{"cli-2.1.358/fallback_model", notices, []string{"notice overloaded…", "notice Switched to Sonnet…", "agent: From the fallback.", "end_turn"}},
		{"cli-2.1.358/hook_blocks_prompt", "", []string{"agent_thought: A hook stopped it: …", "end_turn"}},
	} {
		t.Run(c.recording, func(t *testing.T) {
			editor := open(t, c.recording, c.can, Options{})
			editor.prompt()
			editor.saw(c.want...)
		})
	}
}

func TestAFailureIsOneErrorAndItsDrainIsNotShown(t *testing.T) {
	c := open(t, "late-drain", notices, Options{})
	mustHave(t, c.prompt().Get("error").Raw, `"code":-32603`, `"category":"usage_limit"`, "The limit resets at")
	c.leave()
	var shown []string
	for _, note := range c.notes {
		if !strings.HasPrefix(note, "tool_call_update") {
			shown = append(shown, note)
		}
	}
	c.notes = shown
	c.saw("agent: Starting a helper.", "tool_call think Agent Survey a file pending", "-32603 usage_limit")
	mustHave(t, c.sent(), "UserPromptSubmit")
}

func TestARetryKeepsThePromptOpen(t *testing.T) {
	c := open(t, "hold", "", Options{Retry: true})
	c.prompt()
	c.saw("…", "agent: …", "end_turn")
	mustHave(t, c.sent(), "Please continue.")
}

func TestCancelGivesCancelledAndTheSessionGoesOn(t *testing.T) {
	c := open(t, "interrupt", "", Options{})
	c.start("session/prompt", aPrompt)
	c.untilText("agent_message_chunk")
	c.cancel()
	c.answer()
	c.prompt()
	c.saw("agent: …", "cancelled", "agent: …", "end_turn")
}

func TestThePromptAfterACrashResumes(t *testing.T) {
	c := open(t, "crash", "", Options{})
	c.prompt()
	if c.notes = nil; c.prompt().Get("error").Exists() { // it may have gone to the CLI that was dying
		c.prompt()
	}
	c.saw("…agent: …", "end_turn")
	mustHave(t, <-c.starts, "--session-id="+c.session, "--disallowedTools=AskUserQuestion")
	if again := <-c.starts; !strings.Contains(again, "--resume") || strings.Contains(again, "--session-id") {
		t.Errorf("the second CLI got %s", again)
	}
}

func TestWhatAPromptCanHold(t *testing.T) {
	c := open(t, "hello", "", Options{})
	for _, bad := range []string{``, `{"type":"text","text":" "}`, `{"type":"audio","mimeType":"audio/wav","data":""}`,
		`{"type":"image","mimeType":"image/png","data":"?"}`, `{"type":"image","mimeType":"image/x-other","data":"AAAA"}`} {
		c.call("session/prompt", `"prompt":[`+bad+`]`)
		c.saw("-32602")
	}
	c.call("session/prompt", `"prompt":[{"type":"text","text":"See "},{"type":"resource_link","name":"a","uri":"file:///a%20b.go"},`+
		`{"type":"resource","resource":{"uri":"file:///c.txt","text":"/clear"}},{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="}]`)
	mustHave(t, c.sent(), `"See @\"/a b.go\"\nfile:///c.txt"`, `"data":"/clear"`, `"data":"iVBORw0KGgo="`)
}
