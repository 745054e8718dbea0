package dialect

import (
	"cmp"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

const questionTool = "AskUserQuestion"

func decodeToolCall(name, id string, input value) turns.Item {
	in, plain := input.object(), turns.Tool{Name: name, CallID: id, Input: input.raw()}
	tool := plain
	kind, complete := describeCall(&tool, in)
	if !complete {
		kind, tool = turns.KindTool, plain
	}
	return turns.Item{Kind: kind, Status: turns.StatusRunning, Tool: &tool}
}

// describeCall fills in the typed fields, and reports whether the input has
// what the kind needs.
func describeCall(t *turns.Tool, in object) (turns.ItemKind, bool) {
	switch t.Name {
	case "Bash", "PowerShell":
		t.Command, t.Description = in.str("command"), in.str("description")
		return turns.KindCommand, t.Command != ""
	case "Read":
		t.Path = in.str("file_path")
		return turns.KindFileRead, t.Path != ""
	case "Write":
		t.Path, t.Edits = in.str("file_path"), []turns.Edit{{New: in.str("content"), OldUnknown: true}}
		return turns.KindFileChange, t.Path != "" && in.hasString("content")
	case "Edit":
		t.Path = in.str("file_path")
		return turns.KindFileChange, addEdit(t, in) && t.Path != ""
	case "MultiEdit":
		t.Path = in.str("file_path")
		complete := t.Path != ""
		for edit := range in.get("edits").elements {
			complete = addEdit(t, edit.object()) && complete
		}
		return turns.KindFileChange, complete && len(t.Edits) > 0
	case "NotebookEdit":
		t.Path, t.Edits = in.str("notebook_path"), []turns.Edit{{New: in.str("new_source"), OldUnknown: in.peek("edit_mode") != "insert"}}
		return turns.KindFileChange, t.Path != ""
	case "Grep", "Glob":
		t.Query, t.Path = in.str("pattern"), in.str("path")
		return turns.KindSearch, t.Query != ""
	case "WebSearch", "web_search":
		t.Query = in.str("query")
		return turns.KindWebSearch, t.Query != ""
	case "WebFetch", "web_fetch":
		t.URL, t.Query = in.str("url"), in.str("prompt")
		return turns.KindWebFetch, t.URL != ""
	case "Agent", "Task":
		t.Description, t.Prompt, t.Agent = in.str("description"), in.str("prompt"), in.str("subagent_type")
		return turns.KindDelegation, t.Prompt != "" || t.Description != ""
	case "Monitor": // it is no item of the kind command, since its result does not say how the command went
		t.Command, t.Description = in.str("command"), in.str("description")
	case planTool:
		t.Plan = in.str("plan")
	case questionTool:
		t.Questions = decodeQuestions(in.get("questions"))
	}
	if rest, ok := strings.CutPrefix(t.Name, "mcp__"); ok {
		t.Server, _, _ = strings.Cut(rest, "__")
	}
	return turns.KindTool, true
}

func addEdit(t *turns.Tool, in object) bool {
	t.Edits = append(t.Edits, turns.Edit{Old: in.str("old_string"), New: in.str("new_string"), All: in.is("replace_all")})
	return in.hasString("old_string") && in.hasString("new_string")
}

func decodeQuestions(list value) []turns.Question {
	var questions []turns.Question
	for element := range list.elements {
		asked := element.object()
		q := turns.Question{Text: asked.str("question"), Multiple: asked.is("multiSelect"), Header: asked.str("header")}
		for element := range asked.get("options").elements {
			option := element.object()
			q.Options, q.Descriptions = append(q.Options, option.str("label")), append(q.Descriptions, option.str("description"))
		}
		if cmp.Or(q.Descriptions...) == "" {
			q.Descriptions = nil
		}
		questions = append(questions, q)
	}
	return questions
}
