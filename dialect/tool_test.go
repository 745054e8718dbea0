package dialect_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func call(t *testing.T, name, input string) turns.Item {
	t.Helper()
	return body[*dialect.Assistant](t, fmt.Sprintf(
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":%q,"input":%s}]}}`, name, input)).Items[0]
}

func TestToolKinds(t *testing.T) {
	for _, c := range []struct {
		name, input string
		kind        turns.ItemKind
		want        turns.Tool
	}{
		{"Bash", `{"command":"ls","description":"List"}`, turns.KindCommand, turns.Tool{Command: "ls", Description: "List"}},
		{"Read", `{"file_path":"f"}`, turns.KindFileRead, turns.Tool{Path: "f"}},
		{"Write", `{"file_path":"f","content":""}`, turns.KindFileChange, turns.Tool{Path: "f", Edits: []turns.Edit{{OldUnknown: true}}}},
		{"Edit", `{"file_path":"f","old_string":"a","new_string":"b","replace_all":true}`, turns.KindFileChange,
			turns.Tool{Path: "f", Edits: []turns.Edit{{Old: "a", New: "b", All: true}}}},
		{"MultiEdit", `{"file_path":"f","edits":[{"old_string":"a","new_string":"b"},{"old_string":"c","new_string":""}]}`, turns.KindFileChange,
			turns.Tool{Path: "f", Edits: []turns.Edit{{Old: "a", New: "b"}, {Old: "c"}}}},
		{"NotebookEdit", `{"notebook_path":"n","new_source":"x"}`, turns.KindFileChange, turns.Tool{Path: "n", Edits: []turns.Edit{{New: "x", OldUnknown: true}}}},
		{"Grep", `{"pattern":"a","path":"src"}`, turns.KindSearch, turns.Tool{Query: "a", Path: "src"}},
		{"Glob", `{"pattern":"*.go"}`, turns.KindSearch, turns.Tool{Query: "*.go"}},
		{"WebSearch", `{"query":"q"}`, turns.KindWebSearch, turns.Tool{Query: "q"}},
		{"WebFetch", `{"url":"u","prompt":"p"}`, turns.KindWebFetch, turns.Tool{URL: "u", Query: "p"}},
		{"Agent", `{"description":"d","prompt":"p","subagent_type":"Plan"}`, turns.KindDelegation, turns.Tool{Description: "d", Prompt: "p", Agent: "Plan"}},
		{"Task", `{"prompt":"p"}`, turns.KindDelegation, turns.Tool{Prompt: "p"}},
		{"mcp__my_calc__add__two", `{}`, turns.KindTool, turns.Tool{Server: "my_calc"}},
		{"AskUserQuestion", `{"questions":[{"question":"Q?","multiSelect":true,"options":[{"label":"A"}]}]}`, turns.KindTool,
			turns.Tool{Questions: []turns.Question{{Text: "Q?", Options: []string{"A"}, Multiple: true}}}},
		{"Bash", `{"command":7,"description":"d"}`, turns.KindTool, turns.Tool{}},
		{"Edit", `{"file_path":"f","new_string":"b"}`, turns.KindTool, turns.Tool{}},
		{"MultiEdit", `{"file_path":"f","edits":[]}`, turns.KindTool, turns.Tool{}},
		{"Read", `"f"`, turns.KindTool, turns.Tool{}},
	} {
		c.want.Name, c.want.CallID, c.want.Input = c.name, "c", []byte(c.input)
		if diff := cmp.Diff(turns.Item{Kind: c.kind, Status: turns.StatusRunning, Tool: &c.want}, call(t, c.name, c.input)); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.name, c.input, diff)
		}
	}
}

func TestToolResults(t *testing.T) {
	for _, c := range []struct{ name, block, detail, want string }{
		{"Bash", `"content":"hi"`, `{}`, `completed "hi" exit 0`},
		{"Bash", `"content":"Exit code 2\noops","is_error":true`, `"Error"`, `failed "oops" exit 2`},
		{"Bash", `"content":"Exit code 2"`, `null`, `completed "Exit code 2" exit 0`},
		{"Bash", `"content":"(Bash completed with no output)"`, `{"returnCodeInterpretation":"No matches found"}`, `completed "" exit 1`},
		{"Bash", `"content":"Denied.","is_error":true`, `null`, `failed "Denied."`},
		{"Bash", `"content":"Started."`, `{"backgroundTaskId":"b"}`, `completed "Started."`},
		{"Bash", `"content":"Exit code 137\n[Request interrupted by user]","is_error":true`, `null`, `interrupted "[Request interrupted by user]" exit 137`},
		{"Bash", `"content":"The user doesn't want to go on. STOP what you are doing.","is_error":true`, `null`,
			`interrupted "The user doesn't want to go on. STOP what you are doing."`},
		{"Bash", `"content":"The user doesn't want to go on. They said: use ls.","is_error":true`, `null`,
			`failed "The user doesn't want to go on. They said: use ls."`},
		{"Write", `"content":"Saved."`, `{"originalFile":"before"}`, `completed "Saved." old before`},
		{"NotebookEdit", `"content":"Saved."`, `{"old_source":"cell"}`, `completed "Saved." old cell`},
		{"mcp__a__b", `"content":[{"type":"text","text":"a"},{"type":"image"},{"type":"text","text":"b"}]`, `[]`, `completed "a\nb"`},
		{"Agent", `"content":"Notes for the model. Report."`, `{"content":[{"type":"text","text":"Report."}]}`, `completed "Report."`},
		{"Agent", `"content":"You've hit your limit · resets 1am (UTC)"`, `null`, `failed "You've hit your limit · resets 1am (UTC)" usage_limit`},
		{"Agent", `"content":"API Error: 429 is in the log."`, `{"status":"completed","totalTokens":9}`, `completed "API Error: 429 is in the log."`},
		{"Agent", `"content":"API Error: 429 is in the log."`, `{"status":"completed"}`, `completed "API Error: 429 is in the log."`},
		{"Agent", `"content":"API Error: 429\n<usage>total_tokens: 9"`, `null`, `completed "API Error: 429\n<usage>total_tokens: 9"`},
		{"Agent", `"content":"API Error: 429"`, `{"status":"completed","totalTokens":0}`, `failed "API Error: 429" rate_limit`},
		{"Agent", `"content":"You've reached your goal."`, `null`, `completed "You've reached your goal."`},
	} {
		item := call(t, c.name, `{"command":"x","prompt":"x","file_path":"f","notebook_path":"n","content":"x"}`)
		line := `{"type":"user","message":{"content":[{"type":"tool_result",` + c.block + `}]},"tool_use_result":` + c.detail + `}`
		body[*dialect.User](t, line).Results[0].Complete(&item)
		got := fmt.Sprintf("%s %q", item.Status, item.Tool.Output)
		switch {
		case item.Tool.ExitCode != nil:
			got += fmt.Sprint(" exit ", *item.Tool.ExitCode)
		case item.Tool.Edits != nil:
			got += " old " + item.Tool.Edits[0].Old
		case item.Error != nil:
			got += " " + string(item.Error.Category)
		}
		if got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.name, c.block, got, c.want)
		}
	}
}

func TestBlocksOfAMessage(t *testing.T) {
	a := body[*dialect.Assistant](t, `{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":""},
		{"type":"redacted_thinking"},{"type":"server_tool_use","id":"s","name":"web_search","input":{"query":"q"}},
		{"type":"web_search_tool_result","tool_use_id":"s"},{"type":"hologram"}]}}`)
	if len(a.Items) != 2 || a.Items[0].Kind != turns.KindReasoning || a.Items[1].Kind != turns.KindWebSearch ||
		len(a.Results) != 1 || a.Results[0].CallID != "s" || a.UnknownBlock != "hologram" {
		t.Errorf("got %+v", a)
	}
}

func TestWhatAResultSaysOfItsFile(t *testing.T) {
	const patch = `"structuredPatch":[{"oldStart":7,"oldLines":1,"newStart":8,"newLines":2,"lines":["-b","+B","+"]},5]`
	hunks := []turns.Hunk{{OldStart: 7, OldLines: 1, NewStart: 8, NewLines: 2, Lines: []string{"-b", "+B", "+"}}}
	for name, c := range map[string]struct {
		tool, output, rest string
		old                turns.Edit
		hunks              []turns.Hunk
	}{
		"an overwrite":           {"Write", "Saved.", `"tool_use_result":{"originalFile":"b",` + patch + `}`, turns.Edit{Old: "b"}, hunks},
		"of an empty file":       {"Write", "Saved.", `"tool_use_result":{"type":"update","originalFile":""}`, turns.Edit{}, nil},
		"of a long file, saved":  {"Write", "Saved.", `"tool_use_result":{"originalFile":null,` + patch + `}`, turns.Edit{OldUnknown: true}, hunks},
		"a new file":             {"Write", "Saved.", `"tool_use_result":{"type":"create","originalFile":null}`, turns.Edit{}, nil},
		"a subagent's overwrite": {"Write", "Saved.", `"tool_result_meta":[{"id":"c","write_kind":"update"}]`, turns.Edit{OldUnknown: true}, nil},
		"a subagent's new file":  {"Write", "Saved.", `"tool_result_meta":[{"id":"c","write_kind":"create"}]`, turns.Edit{}, nil},
		"and on an older CLI":    {"Write", "File created successfully at: f", `"uuid":"u"`, turns.Edit{}, nil},
		"a subagent's cell":      {"NotebookEdit", "Saved.", `"uuid":"u"`, turns.Edit{OldUnknown: true}, nil},
		"an edit":                {"Edit", "Saved.", `"tool_use_result":{"originalFile":"all",` + patch + `}`, turns.Edit{Old: "b"}, hunks},
	} {
		item := call(t, c.tool, `{"file_path":"f","notebook_path":"n","content":"","old_string":"b","new_string":""}`)
		line := `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"` + c.output + `"}]},` + c.rest + `}`
		body[*dialect.User](t, line).Results[0].Complete(&item)
		if item.Tool.Edits[0] != c.old || !cmp.Equal(item.Tool.Hunks, c.hunks) {
			t.Errorf("%s: got %+v and %+v", name, item.Tool.Edits, item.Tool.Hunks)
		}
	}
}

func TestWhichResultsAreDenials(t *testing.T) {
	for _, c := range []struct {
		output, note   string
		failed, denied bool
	}{
		{"Not today.", `"id":"c","permission_decision":{"decision":"reject","source":"user_reject"}`, true, true},
		{"Not today.", `"permission_decision":{"decision":"reject"}`, true, true},
		{"Not today.", `"id":"c","non_execution_kind":"permission-rule"`, true, true},
		{"Not today.", `"id":"other","permission_decision":{"decision":"reject"}`, true, false},
		{"Stopped.", `"id":"c","permission_decision":{"decision":"reject","source":"user_abort"}`, true, false},
		{"Stopped.", `"id":"c","non_execution_kind":"user-rejected"`, true, false},
		{"Claude requested permissions to write to f, but you haven't granted it yet.", "", true, true},
		{"Permission to use Bash with command rm has been denied.", "", true, true},
		{"Permission to use Bash has been denied.", "", false, false},
		{"Exit code 1\\nPermission to use it denied", "", true, false},
	} {
		item := call(t, "Bash", `{"command":"x"}`)
		line := fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"%s","is_error":%t}]},"tool_result_meta":[{%s}]}`,
			c.output, c.failed, c.note)
		if body[*dialect.User](t, line).Results[0].Complete(&item); item.Tool.Denied != c.denied {
			t.Errorf("%+v: denied is %t", c, item.Tool.Denied)
		}
	}
}

func TestAResultDescribesItsImages(t *testing.T) {
	item := call(t, "Read", `{"file_path":"a.png"}`)
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAAAAA="}}`
	body[*dialect.User](t, `{"type":"user","message":{"content":[{"type":"tool_result","content":[`+image+`]}]}}`).Results[0].Complete(&item)
	if got := fmt.Sprint(item.Tool.Attachments); got != "[{image image/png 5}]" {
		t.Errorf("got %s", got)
	}
}

func TestAFinishedAgentMayQuoteAnError(t *testing.T) {
	const report = `{"type":"system","subtype":"task_notification","task_id":"k","status":"completed","summary":"API Error: 429"`
	if got := body[*dialect.Task](t, report+`,"usage":{"total_tokens":9}}`).Info.Error; got != nil {
		t.Errorf("a model's report is the failure %+v", got)
	}
	if body[*dialect.Task](t, report+`}`).Info.Error == nil {
		t.Error("an error in place of a report is no failure")
	}
}

func TestASummaryIsWithoutTheCLIsAdvice(t *testing.T) {
	const opening = "This session is being continued from a previous conversation that ran out of context.\n\n"
	for text, want := range map[string]string{
		opening + "Summary:\nWe read.\n\nIf you need specific details from before compaction, read /a.jsonl":   "We read.",
		opening + "<system-reminder>\nx\n</system-reminder>\nSummary:\nWe read.":                               "We read.",
		opening + "Analysis:\nIt is long.\nSummary:\nWe read.\nPlease continue the conversation from where it": "Analysis:\nIt is long.\nSummary:\nWe read.",
	} {
		if got := body[*dialect.Notice](t, fmt.Sprintf(`{"type":"user","message":{"content":%q}}`, text)); got.Kind != turns.NoticeSummary || got.Text != want {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}
