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
		{"Write", `{"file_path":"f","content":""}`, turns.KindFileChange, turns.Tool{Path: "f", Edits: []turns.Edit{{}}}},
		{"Edit", `{"file_path":"f","old_string":"a","new_string":"b","replace_all":true}`, turns.KindFileChange,
			turns.Tool{Path: "f", Edits: []turns.Edit{{Old: "a", New: "b", All: true}}}},
		{"MultiEdit", `{"file_path":"f","edits":[{"old_string":"a","new_string":"b"},{"old_string":"c","new_string":""}]}`, turns.KindFileChange,
			turns.Tool{Path: "f", Edits: []turns.Edit{{Old: "a", New: "b"}, {Old: "c"}}}},
		{"NotebookEdit", `{"notebook_path":"n","new_source":"x"}`, turns.KindFileChange, turns.Tool{Path: "n", Edits: []turns.Edit{{New: "x"}}}},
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
