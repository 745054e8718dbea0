package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
)

func TestARequestShowsThatAnEditReplacesAll(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin(fakecli.PermissionFor("r", "Edit", `"file_path":"/w/a.go","old_string":"false","new_string":"true","replace_all":true`))
		mustHave(t, c.untilText("request_permission").Get("params.toolCall.title").Str, "at every occurrence")
	})
}

func TestARequestThatTheCLIGivesUpIsWithdrawn(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin(fakecli.PermissionFor("r", "Bash", `"command":"make"`))
		p.say(fakecli.CancelRequest("r"))
		c.sawAfter(0, "…session/request_permission", "…$/cancel_request…")
	})
}

func TestAnAnswerGrantsNoMoreThanItSays(t *testing.T) {
	once := open(t, "permission", "", Options{})
	once.reply = choose("allow_once")
	if once.prompt(); strings.Contains(once.sent(), "updatedPermissions") {
		t.Error("to allow once has granted something")
	}
	for option, want := range map[string]string{"allow_once": `"mode":"default"`, "allow_always": `"mode":"acceptEdits"`, "reject_once": `"behavior":"deny"`} {
		withPuppet(t, Options{}, "", func(c *client, p *puppet) {
			c.reply = choose(option)
			c.start("session/prompt", aPrompt)
			p.begin(fakecli.PermissionFor("r", "ExitPlanMode", `"plan":"Do it."`))
			c.untilText("request_permission")
			mustHave(t, <-p.answers, want)
		})
	}
}

func TestWhatTheCLIIsToldOfARequest(t *testing.T) {
	for _, c := range []struct{ recording, reply, want string }{
		{"permission", choose("allow_once"), `"behavior":"allow"`},
		{"permission", choose("allow_always"), `"updatedPermissions"`},
		{"permission", choose("reject_once"), `"behavior":"deny","message":"The user denied it."`},
		{"permission", choose("no such option"), `"behavior":"deny"`},
		{"permission", `"result":{"outcome":{"outcome":"cancelled"}}`, `"behavior":"deny"`},
		{"permission", `"error":{"code":-32601,"message":"No."}`, `"behavior":"deny","message":"The user could not be asked`},
		{"question", `"result":{"action":"accept","content":{"question_1":"Blue","question_1_other":"dark"}}`, `"Which colour?":"Blue, dark"`},
		{"question", `"result":{"action":"decline","content":{"question_1":"Blue"}}`, `"behavior":"deny"`},
	} {
		editor := open(t, c.recording, forms, Options{})
		editor.reply = c.reply
		editor.prompt()
		mustHave(t, editor.sent(), c.want)
		if args := <-editor.starts; strings.Contains(args, "AskUserQuestion") {
			t.Errorf("a client with forms gets no questions: %s", args)
		}
	}
}

func TestARequestInDrainHasACallOfItsOwn(t *testing.T) {
	c := open(t, "cli-2.1.358/drain_agent_asks_permission", "", Options{})
	c.reply = choose("allow_once")
	c.start("session/prompt", aPrompt)
	call := c.untilText("session/request_permission").Get("params.toolCall.toolCallId").Raw
	mustHave(t, c.untilText(call).Raw, `"status":"completed"`)
	c.saw("…", "tool_call execute touch made.txt pending", "…")
}

func TestACallIsPendingUntilItIsAllowed(t *testing.T) {
	c := open(t, "permission", "", Options{})
	c.reply = choose("allow_once")
	c.prompt()
	c.saw("…tool_call … pending…", "session/request_permission", "tool_call_update in_progress", "tool_call_update completed…")
}

func TestARequestKeepsToTheCLIsWordOnIt(t *testing.T) {
	const request = `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"Write",` +
		`"input":{"file_path":"/w/a","content":"b"},"decision_reason":"It is risky.","permission_suggestions":[{"type":"setMode","mode":"acceptEdits"}]%s}}`
	for fields, want := range map[string]string{
		"":                                   `["Allow","Always allow Edit(//w/**) in this session","Reject"]`,
		`,"suppress_always_allow_rule":true`: `["Allow","Reject"]`,
		`,"requires_user_interaction":true,"default_to_no":true`: `["Reject","Allow"]`,
	} {
		withPuppet(t, Options{}, "", func(c *client, p *puppet) {
			c.start("session/prompt", aPrompt)
			p.begin(fmt.Sprintf(request, fields))
			asked := c.untilText("request_permission").Get("params")
			mustHave(t, asked.Get("options.#.name").Raw, want)
			mustHave(t, asked.Get("toolCall.content").Raw, "It is risky.", `"type":"diff"`)
		})
	}
}
