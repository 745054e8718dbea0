package dialect

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/turns"
)

const questionTool = "AskUserQuestion"

func decodeCall(name, id string, input value) turns.Item {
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
		q := turns.Question{Text: asked.str("question"), Multiple: asked.is("multiSelect")}
		for option := range asked.get("options").elements {
			q.Options = append(q.Options, option.object().str("label"))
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
	detail value // tool_use_result: an object, an array or a string
}

func decodeToolResult(block object, detail value) ToolResult {
	return ToolResult{
		CallID: block.str("tool_use_id"), Output: contentText(block.get("content")), Failed: block.is("is_error"), detail: detail,
	}
}

// Complete writes the result into the item of its call: the status, the output
// and what else the kind has.
func (r ToolResult) Complete(call *turns.Item) {
	if call.Tool == nil {
		call.Tool = &turns.Tool{CallID: r.CallID}
	}
	call.Status, call.Tool.Output = turns.StatusCompleted, r.Output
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
	var buf [12]field
	detail, code := r.detail.split(buf[:0]), 0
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

// PlanChange is what a to-do or task-list call did to a plan.
type PlanChange struct {
	// Steps replaces the plan if Whole is set. Otherwise each step is added or
	// updated by its id, and its empty fields stay as they are.
	Steps []turns.Step
	Whole bool
	// Deleted is the id of a step to remove.
	Deleted string
	// Shared marks the task list, which all agents share, unlike a to-do list.
	Shared bool
}

// Plan returns what the call did to a plan, or nil.
func (r ToolResult) Plan(call *turns.Tool) *PlanChange {
	if r.Failed || !strings.HasPrefix(call.Name, "Task") && call.Name != "TodoWrite" || !gjson.ValidBytes(call.Input) {
		return nil
	}
	input := gjson.ParseBytes(call.Input)
	in, detail := valueOf(&input).object(), r.detail.object()
	switch call.Name {
	case "TodoWrite":
		return wholePlan(in.get("todos"), "content", false)
	case "TaskList":
		return wholePlan(detail.get("tasks"), "subject", true)
	case "TaskCreate":
		id := detail.object("task").str("id")
		if rest, ok := strings.CutPrefix(r.Output, "Task #"); id == "" && ok { // a subagent's line has no details
			id, _, _ = strings.Cut(rest, " ")
		}
		return stepChange(turns.Step{ID: id, Text: in.str("subject"), Status: "pending"})
	case "TaskUpdate":
		if !detail.isNot("success") {
			return stepChange(turns.Step{ID: in.str("taskId"), Text: in.str("subject"), Status: in.str("status")})
		}
	}
	return nil
}

func wholePlan(list value, textKey string, shared bool) *PlanChange {
	if !list.isArray() {
		return nil
	}
	change := &PlanChange{Steps: []turns.Step{}, Whole: true, Shared: shared}
	for element := range list.elements {
		step := element.object()
		change.Steps = append(change.Steps, turns.Step{ID: step.str("id"), Text: step.str(textKey), Status: step.str("status")})
	}
	return change
}

func stepChange(step turns.Step) *PlanChange {
	switch {
	case step.ID == "":
		return nil
	case step.Status == "deleted":
		return &PlanChange{Deleted: step.ID, Shared: true}
	}
	return &PlanChange{Steps: []turns.Step{step}, Shared: true}
}
