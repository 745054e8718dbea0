package dialect

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

const questionTool = "AskUserQuestion"

func decodeToolCall(name, id string, input value) turns.Item {
	var buf [8]field
	in, plain := input.split(buf[:0]), turns.Tool{Name: name, CallID: id, Input: input.raw()}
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
		t.Path, t.Edits = in.str("file_path"), []turns.Edit{{New: in.str("content")}}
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
		t.Path, t.Edits = in.str("notebook_path"), []turns.Edit{{New: in.str("new_source")}}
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

// ToolResult is what a call returned. It keeps its line alive, so apply it with
// [ToolResult.Complete] and let it go.
type ToolResult struct {
	CallID string
	Output string
	Failed bool

	content      value
	detail       value // tool_use_result: an object, an array or a string
	inputChanged bool
}

func decodeToolResult(block object, detail value) ToolResult {
	r := ToolResult{CallID: block.str("tool_use_id"), content: block.get("content"), detail: detail}
	r.Output, r.Failed = resultText(r.content)
	r.Failed = r.Failed || block.is("is_error")
	return r
}

var outputFileWording = regexp.MustCompile(`(?:Output is being written to|output_file): (\S+?)\.?(?:\s|$)`)

// OutputFile returns where work that the call left running writes its output, or "".
func (r ToolResult) OutputFile() string {
	if file := r.detail.object().str("outputFile"); file != "" {
		return file
	}
	if found := outputFileWording.FindStringSubmatch(r.Output); found != nil {
		return strings.Clone(found[1])
	}
	return ""
}

// Complete writes the result into the item of its call: the status, the output
// and what else the kind has.
func (r ToolResult) Complete(call *turns.Item) {
	if call.Tool == nil {
		call.Tool = &turns.Tool{CallID: r.CallID}
	}
	call.Status, call.Tool.Output = turns.StatusCompleted, r.Output
	call.Tool.InputChanged = r.inputChanged
	if r.Failed {
		call.Status = turns.StatusFailed
	}
	switch call.Kind {
	case turns.KindCommand:
		r.completeCommand(call)
	case turns.KindFileChange:
		if name := call.Tool.Name; len(call.Tool.Edits) == 1 && (name == "Write" || name == "NotebookEdit") {
			detail := r.detail.object()
			call.Tool.Edits[0].Old = cmp.Or(detail.str("old_source"), detail.str("originalFile"))
		}
	case turns.KindDelegation:
		// The output wraps the agent's report in instructions for the model.
		call.Tool.Output = cmp.Or(contentText(r.detail.object().get("content")), r.Output)
		if call.Error = cmp.Or(call.Error, agentFailure(r.Output)); call.Error != nil {
			call.Status = turns.StatusFailed
		}
	}
	switch call.Tool.Name {
	case "WebSearch", "web_search":
		call.Tool.Links = r.links()
	case planTool:
		call.Tool.Plan = cmp.Or(r.detail.object().str("plan"), call.Tool.Plan) // as it was approved
	}
	if r.Failed && interruptedCall(r.Output) {
		call.Status = turns.StatusInterrupted
	}
}

// interruptedCall knows both wordings. The newer one reads like a denial, but a
// denial gives a reason where this tells the model to stop (interrupt_tool).
func interruptedCall(output string) bool {
	return strings.Contains(output, "[Request interrupted by user") ||
		strings.HasPrefix(output, "The user doesn't want to ") && strings.Contains(output, "STOP what you are doing")
}

func (r ToolResult) completeCommand(call *turns.Item) {
	if r.Failed {
		first, output, _ := strings.Cut(r.Output, "\n")
		digits, ran := strings.CutPrefix(first, "Exit code ")
		if code, err := strconv.Atoi(digits); ran && err == nil {
			call.Tool.ExitCode, call.Tool.Output = &code, output
		}
		return
	}
	var detail object
	if r.detail.mentions("true", "backgroundTaskId", "returnCodeInterpretation") { // it repeats all of the output
		detail = r.detail.object()
	}
	code := 0
	switch {
	case detail.is("interrupted"):
		call.Status = turns.StatusInterrupted
		return
	case detail.peek("backgroundTaskId") != "" || strings.HasPrefix(r.Output, "Command running in background"):
		return
	case detail.peek("returnCodeInterpretation") != "":
		code = 1 // what grep and diff exit with, and the CLI explains instead of failing
	}
	call.Tool.ExitCode = &code
	if r.Output == "(Bash completed with no output)" {
		call.Tool.Output = ""
	}
}
