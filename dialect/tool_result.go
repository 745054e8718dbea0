package dialect

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// ToolResult is what a call returned. It keeps its line alive, so apply it with
// [ToolResult.Complete] and let it go.
type ToolResult struct {
	CallID string
	Output string
	Failed bool

	content value
	detail  value // tool_use_result: an object, an array or a string
	note    resultNote

	attachments []turns.Attachment
}

// resultNote is what a newer CLI says of a call beside its result.
type resultNote struct{ inputChanged, denied, madeFile bool }

// addNotes gives each result its entry of a tool_result_meta. One with no id is for the line's only result.
func addNotes(results []ToolResult, notes value) {
	if !notes.Exists() {
		return
	}
	byCall := map[string]resultNote{}
	for element := range notes.elements {
		note := element.object()
		decision, id := note.object("permission_decision"), note.peek("id")
		if id == "" && len(results) == 1 {
			id = results[0].CallID
		}
		isRefused := decision.peek("decision") == "reject" && decision.peek("source") != "user_abort"
		byCall[id] = resultNote{
			inputChanged: note.is("input_changed"), madeFile: note.peek("write_kind") == "create",
			denied: isRefused || note.peek("non_execution_kind") == "permission-rule",
		}
	}
	for i := range results {
		results[i].note = byCall[results[i].CallID]
	}
}

func decodeToolResult(block object, detail value) ToolResult {
	r := ToolResult{CallID: block.str("tool_use_id"), content: block.get("content"), detail: detail}
	r.readContent()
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
	call.Status, call.Tool.Output, call.Tool.Attachments = turns.StatusCompleted, r.Output, r.attachments
	call.Tool.InputChanged = r.note.inputChanged
	call.Tool.Denied = r.Failed && (call.Tool.Denied || r.note.denied || deniedCall(r.Output))
	if r.Failed {
		call.Status = turns.StatusFailed
	}
	switch call.Kind {
	case turns.KindCommand:
		r.completeCommand(call)
	case turns.KindFileChange:
		r.completeFileChange(call.Tool)
	case turns.KindDelegation:
		// The output wraps the agent's report in instructions for the model.
		call.Tool.Output = cmp.Or(contentText(r.detail.object().get("content")), r.Output)
		if call.Error == nil && !r.isAgentsOwnReport() {
			call.Error = agentFailure(r.Output)
		}
		if call.Error != nil {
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

var tokensOfAgent = regexp.MustCompile(`<usage>(?:total|subagent)_tokens: [1-9]`)

// isAgentsOwnReport is true if a model wrote the report, which may then quote any error. Where the CLI
// passes an API error off as a completed agent's report, it counts no tokens for it.
func (r ToolResult) isAgentsOwnReport() bool {
	if detail := r.detail.object(); detail.peek("status") == "completed" {
		tokens, counted := detail.number("totalTokens")
		return !r.Failed && (!counted || tokens > 0)
	}
	return !r.Failed && tokensOfAgent.MatchString(r.Output)
}

// interruptedCall knows both wordings. The newer one reads like a denial, but a
// denial gives a reason where this tells the model to stop (interrupt_tool).
func interruptedCall(output string) bool {
	return strings.Contains(output, "[Request interrupted by user") ||
		strings.HasPrefix(output, "The user doesn't want to ") && strings.Contains(output, "STOP what you are doing")
}

// denialWording is for a CLI that adds no note to a result, and for its session files.
var denialWording = regexp.MustCompile(`^(?:<tool_use_error>)?(?:Claude requested permissions? to |Permission (?:to use|for this) [^\n]*denied|` +
	`The user doesn't want to [^\n]*the user said:|This command requires approval|PreToolUse:\S+ hook (?:blocking )?error)`)

func deniedCall(output string) bool { return denialWording.MatchString(output) }

func (r ToolResult) completeFileChange(t *turns.Tool) {
	if r.Failed {
		return
	}
	detail := r.detail.object()
	for element := range detail.get("structuredPatch").elements {
		if hunk := element.object(); hunk.get("lines").IsArray() {
			t.Hunks = append(t.Hunks, turns.Hunk{
				OldStart: hunk.small("oldStart"), OldLines: hunk.small("oldLines"),
				NewStart: hunk.small("newStart"), NewLines: hunk.small("newLines"), Lines: hunk.strings("lines"),
			})
		}
	}
	if len(t.Edits) != 1 {
		return
	}
	switch edit := &t.Edits[0]; t.Name {
	case "Write":
		isNew := r.note.madeFile || detail.peek("type") == "create" || strings.HasPrefix(r.Output, "File created successfully")
		edit.Old, edit.OldUnknown = detail.str("originalFile"), !isNew && !detail.hasString("originalFile")
	case "NotebookEdit":
		edit.Old, edit.OldUnknown = detail.str("old_source"), edit.OldUnknown && !detail.hasString("old_source")
	}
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
	detail, code := r.detail.object(), 0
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
