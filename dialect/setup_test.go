package dialect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
)

func hookOn(event, matcher string) dialect.Setup {
	return dialect.Setup{Hooks: []dialect.HookMatcher{{Callback: "a", Event: event, Matcher: matcher}}}
}

func TestAHookThatWouldNeverBeCalledIsRefused(t *testing.T) {
	for _, c := range []struct {
		event, matcher string
		refused        bool
	}{
		{"PreTool", "", true}, {"pretooluse", "", true}, {"PreToolUse", "Bash(", true}, {"PreToolUse", "*Edit", true}, {"PreToolUse", "[a", true},
		{"PreToolUse", "(?i)bash", true}, {"PreToolUse", `\ABash\z`, true}, {"PreToolUse", "Edit|bash", true}, {"PermissionRequest", "Bash(touch *)", true},
		{"PreToolUse", "Bash(Output)?", false}, {"PreToolUse", "mcp__db__(read|write)", false}, {"UserPromptExpansion", "read", false},
		{"PreToolUse", "*", false}, {"PreToolUse", "^(?!Read).*", false}, {"PreToolUse", "Edit|Write", false},
		{"FileChanged", "*.go", false}, {"SessionStart", "", false},
	} {
		if _, err := dialect.SetupCall(hookOn(c.event, c.matcher)); (err != nil) != c.refused {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestWhatAProcessPassesOverIsFound(t *testing.T) {
	schema, guard := dialect.Setup{Schema: []byte("{}")}, hookOn("PreSkillShellCommand", "")
	for _, c := range []struct {
		setup      dialect.Setup
		init, want string
	}{
		{schema, `"tools":["Bash"]`, "schema"},
		{schema, `"tools":["StructuredOutput"]`, ""},
		{schema, `"skills":[]`, ""},
		{guard, `"claude_code_version":"2.1.331"`, "PreSkillShellCommand"},
		{guard, `"claude_code_version":"2.1.332","tools":[]`, ""},
		{guard, `"model":"m"`, ""},
		{hookOn("Stop", ""), `"claude_code_version":"2.0.77"`, ""},
	} {
		checked, err := c.setup.CheckStart([]byte(`{"type":"system","subtype":"init",` + c.init + `}`))
		if !checked || (err != nil) != (c.want != "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %t and %v, want %q", c.init, checked, err, c.want)
		}
	}
	if checked, _ := schema.CheckStart([]byte(`{"type":"system","subtype":"status","permissionMode":"plan"}`)); checked {
		t.Error("a status has passed for the start")
	}
}

func TestTheReplyToASetupShowsAnEventThatIsLacking(t *testing.T) {
	for _, c := range []struct {
		event, response string
		lacks           bool
	}{
		{"PreSkillShellCommand", `{}`, true}, {"PreSkillShellCommand", `{"claude_code_version":"2.1.330"}`, true},
		{"PreSkillShellCommand", `{"claude_code_version":"2.1.358"}`, false}, {"Interrupt", `{}`, false},
	} {
		if err := hookOn(c.event, "").CheckReply(&dialect.Reply{Response: []byte(c.response)}); (err != nil) != c.lacks {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestAHookOnAPromptHasLessTime(t *testing.T) {
	if prompt, tool := dialect.HookTimeout("UserPromptSubmit"), dialect.HookTimeout("PreToolUse"); prompt != 30*time.Second || tool != 10*time.Minute {
		t.Errorf("they have %v and %v", prompt, tool)
	}
}

func TestTheReplyForAHookThatFailed(t *testing.T) {
	newer := &dialect.Reply{Response: []byte(`{"hook_on_failure_supported":true}`)}
	const noOpinion = `"subtype":"error"`
	for _, c := range []struct {
		event  string
		ignore bool
		cli    *dialect.Reply
		want   string
	}{
		{"PreToolUse", false, newer, `"permissionDecision":"deny"`},
		{"PreSkillShellCommand", false, newer, `"permissionDecision":"deny"`},
		{"PermissionRequest", false, nil, `"behavior":"deny"`},
		{"UserPromptSubmit", false, new(dialect.Reply), `"decision":"block"`},
		{"UserPromptExpansion", false, nil, `"decision":"block"`},
		{"UserPromptSubmit", false, newer, `"subtype":"error"`}, // which that CLI was told to block on
		{"PreToolUse", true, nil, noOpinion},
		{"Stop", false, nil, noOpinion},
		{"SubagentStop", false, nil, noOpinion},
		{"PostToolUse", false, nil, noOpinion},
	} {
		if got := dialect.EncodeHookFailure(&dialect.HookRequest{Event: c.event}, c.ignore, "Why.", c.cli); !strings.Contains(string(got), c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestFlagsChooseTheModeUnlessTheHostHas(t *testing.T) {
	for own, want := range map[string]string{"": "default", "--model x": "default", "--permission-mode plan": "", "--permission-mode=plan": ""} {
		args := strings.Fields(own)
		all := dialect.Flags(args...)
		_, added, _ := strings.Cut(strings.Join(all[len(args):], " "), "--permission-mode ")
		if added != want || !slices.Equal(all[:len(args)], args) {
			t.Errorf("%q gives %q", own, all)
		}
	}
}
