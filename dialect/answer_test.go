package dialect_test

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	offerRule   = `{"type":"addRules","rules":[{"toolName":"Bash","ruleContent":"ls"}],"behavior":"allow","destination":"localSettings"}`
	offerDenial = `{"type":"addRules","rules":[{"toolName":"Bash"}],"behavior":"deny","destination":"session"}`
	offerFolder = `{"type":"addDirectories","directories":["/d"],"destination":"session"}`
	offerEdits  = `{"type":"setMode","mode":"acceptEdits","destination":"session"}`
	offerBypass = `{"type":"setMode","mode":"bypassPermissions","destination":"session"}`
)

func permissionFor(tool, input, offers string) *turns.RequestOpened {
	line := `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"` + tool + `","input":` + input +
		`,"permission_suggestions":[` + offers + `]}}`
	request, _ := dialect.Decode([]byte(line), 0).Body.(*dialect.Request)
	return &request.RequestOpened
}

// expectReply takes "" for an error.
func expectReply(t *testing.T, got []byte, err error, want string) {
	t.Helper()
	if want == "" && err == nil || want != "" && string(got) != `{"type":"control_response","response":{"subtype":`+want+"}}\n" {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

const success = `"success","request_id":"r","response":`

func TestEncodeAnswer(t *testing.T) {
	const (
		ls    = `{"command":"ls"}`
		allow = success + `{"behavior":"allow","updatedInput":`
	)
	var (
		bash     = permissionFor("Bash", ls, offerRule+","+offerFolder+","+offerEdits+","+offerDenial)
		question = permissionFor("AskUserQuestion", `{"questions":[{"question":"Q?"}]}`, "")
		plan     = permissionFor("ExitPlanMode", `{"plan":"Old."}`, "")
		other    = &turns.RequestOpened{Request: "r"}
		always   = dialect.Answer{Allow: true, Always: true}
	)
	for name, c := range map[string]struct {
		request *turns.RequestOpened
		answer  dialect.Answer
		want    string
	}{
		"the zero value":    {bash, dialect.Answer{}, success + `{"behavior":"deny","message":"The host denied the request."}`},
		"an interrupt":      {bash, dialect.Answer{Interrupt: true, Message: "No."}, success + `{"behavior":"deny","message":"No.","interrupt":true}`},
		"allow":             {bash, dialect.Answer{Allow: true}, allow + ls + `}`},
		"another input":     {bash, dialect.Answer{Allow: true, Input: []byte("{\n}")}, allow + `{}}`},
		"always, a command": {bash, always, allow + ls + `,"updatedPermissions":[` + strings.Replace(offerRule, "localSettings", "session", 1) + `]}`},
		"always, no rule":   {permissionFor("Bash", ls, offerFolder+","+offerEdits), always, allow + ls + `}`},
		"a pick":            {bash, dialect.Answer{Allow: true, Grant: bash.Suggestions[1:2]}, allow + ls + `,"updatedPermissions":[` + offerFolder + `]}`},
		"a rule of the host's": {bash, dialect.Answer{Allow: true, Grant: []turns.Suggestion{{Kind: turns.SuggestAddRules, Rules: []turns.Rule{{Tool: "Read"}}}}},
			allow + ls + `,"updatedPermissions":[{"type":"addRules","rules":[{"toolName":"Read"}],"behavior":"allow","destination":"session"}]}`},
		"a plan":              {plan, dialect.Answer{Allow: true, Plan: "New.", Mode: "acceptEdits"}, allow + `{"plan":"New."},"updatedPermissions":[` + offerEdits + `]}`},
		"a choice":            {question, dialect.Answer{Choices: map[string]string{"Q?": "A"}}, allow + `{"answers":{"Q?":"A"},"questions":[{"question":"Q?"}]}}`},
		"raw":                 {other, dialect.Answer{Raw: []byte("{\n\"k\": 1}")}, success + `{"k":1}`},
		"no answer for other": {other, dialect.Answer{Message: "No."}, `"error","request_id":"r","error":"No."`},

		"a choice for no question": {question, dialect.Answer{Choices: map[string]string{"Q?": "A", "Q": "A"}}, ""},
		"a choice for a command":   {bash, dialect.Answer{Choices: map[string]string{"Q?": "A"}}, ""},
		"a plan for a command":     {bash, dialect.Answer{Allow: true, Plan: "New."}, ""},
		"a mode with a denial":     {plan, dialect.Answer{Mode: "acceptEdits"}, ""},
		"allow and interrupt":      {bash, dialect.Answer{Allow: true, Interrupt: true}, ""},
		"allow what is no call":    {other, dialect.Answer{Allow: true}, ""},
		"broken raw":               {other, dialect.Answer{Raw: []byte("{")}, ""},
		"an input that is a list":  {bash, dialect.Answer{Allow: true, Input: []byte("[]")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := dialect.EncodeAnswer(c.request, c.answer)
			expectReply(t, got, err, c.want)
		})
	}
}

func TestEncodeHookAnswer(t *testing.T) {
	const (
		before = `"hookSpecificOutput":{"hookEventName":"PreToolUse",`
		asked  = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":`
	)
	input := []byte(`{"a": 1}`)
	for _, c := range []struct {
		event  string
		answer dialect.HookAnswer
		want   string
	}{
		{"PreToolUse", dialect.HookAnswer{}, `{}`},
		{"PreToolUse", dialect.HookAnswer{Input: input}, `{` + before + `"updatedInput":{"a":1}}}`},
		{"PreToolUse", dialect.HookAnswer{Allow: true}, `{` + before + `"permissionDecision":"allow"}}`},
		{"PreToolUse", dialect.HookAnswer{Stop: true, Reason: "R"},
			`{"continue":false,"stopReason":"R",` + before + `"permissionDecision":"deny","permissionDecisionReason":"R"}}`},
		{"PermissionRequest", dialect.HookAnswer{Allow: true, Input: input}, asked + `{"behavior":"allow","updatedInput":{"a":1}}}}`},
		{"PermissionRequest", dialect.HookAnswer{Deny: true, Reason: "R"}, asked + `{"behavior":"deny","message":"R"}}}`},
		{"Stop", dialect.HookAnswer{Deny: true, Reason: "R"}, `{"decision":"block","reason":"R"}`},
		{"PostToolUse", dialect.HookAnswer{Context: "C"}, `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"C"}}`},
		{"Stop", dialect.HookAnswer{Raw: input}, `{"a":1}`},
		{"Stop", dialect.HookAnswer{Raw: []byte("1")}, ""},
		{"Stop", dialect.HookAnswer{Allow: true}, ""},
		{"PreToolUse", dialect.HookAnswer{Allow: true, Deny: true}, ""},
		{"PreToolUse", dialect.HookAnswer{Input: []byte("[]")}, ""},
		{"PermissionRequest", dialect.HookAnswer{Input: input}, ""},
	} {
		got, err := dialect.EncodeHookAnswer(&dialect.HookRequest{Request: "r", Event: c.event}, c.answer)
		if c.want != "" {
			c.want = success + c.want
		}
		expectReply(t, got, err, c.want)
	}
}

func TestEncodeHold(t *testing.T) {
	root := &dialect.HookRequest{Request: "r", Event: "UserPromptSubmit"}
	expectReply(t, dialect.EncodeHold(root, true), nil, success+`{"continue":false,"stopReason":"Held until the next prompt."}`)
	expectReply(t, dialect.EncodeHold(root, false), nil, success+`{}`)
	expectReply(t, dialect.EncodeHold(&dialect.HookRequest{Request: "r", Event: root.Event, Agent: "k"}, true), nil, success+`{}`)
}

func TestGrantsForANewProcess(t *testing.T) {
	rules := func(kind turns.SuggestionKind, behavior, destination string, patterns ...string) turns.Suggestion {
		s := turns.Suggestion{Kind: kind, Behavior: behavior, Destination: destination}
		for _, pattern := range patterns {
			s.Rules = append(s.Rules, turns.Rule{Tool: "Bash", Pattern: pattern})
		}
		return s
	}
	others := []turns.Suggestion{{Kind: turns.SuggestSetMode, Mode: "plan"}, rules(turns.SuggestAddRules, "allow", "localSettings", "saved")}
	if call, added := dialect.PermissionsCall(nil).WithGrants(others); added {
		t.Errorf("a mode and a saved rule give %s", call.Fields)
	}
	got, _ := dialect.PermissionsCall(nil).WithGrants(append(others,
		rules(turns.SuggestAddRules, "", "", "ls", "gone"), rules(turns.SuggestAddRules, "allow", "session", "ls", `a\(b)`),
		rules(turns.SuggestRemoveRules, "allow", "", "gone"), rules(turns.SuggestAddRules, "deny", "", ""),
		rules(turns.SuggestAddRules, "ask", "", "rm"), rules(turns.SuggestReplaceRules, "ask", ""),
		turns.Suggestion{Kind: turns.SuggestAddDirectories, Directories: []string{"/a", "/b"}},
		turns.Suggestion{Kind: turns.SuggestRemoveDirectories, Directories: []string{"/a"}},
	))
	const want = `{"settings":{"permissions":{"additionalDirectories":["/b"],"allow":["Bash(ls)","Bash(a\\\\\\(b\\))"],"ask":[],"deny":["Bash"]}}}`
	if string(got.Fields) != want {
		t.Errorf("got %s", got.Fields)
	}
}

func TestGrantsJoinTheHostsOwnPermissions(t *testing.T) {
	grants := []turns.Suggestion{{Kind: turns.SuggestAddRules, Rules: []turns.Rule{{Tool: "Read"}}}}
	for fields, want := range map[string]string{
		`{"settings":{"model":"m","permissions":{"allow":["Glob"],"deny":["Bash"]}},"x":1}`: `{"settings":{"model":"m","permissions":{"allow":["Glob","Read"],"deny":["Bash"]}},"x":1}`,
		`{"settings":{"permissions":null}}`:                                                 `{"settings":{"permissions":{"allow":["Read"]}}}`,
		`{"settings":{"permissions":1}}`:                                                    `{"settings":{"permissions":1}}`,
		`{"settings":{"model":"m"}}`:                                                        `{"settings":{"model":"m"}}`,
	} {
		got, added := dialect.Call{Subtype: "apply_flag_settings", Fields: []byte(fields)}.WithGrants(grants)
		if string(got.Fields) != want || added != (want != fields) {
			t.Errorf("%s gives %s, %t", fields, got.Fields, added)
		}
	}
}

func TestMistakesThatTheCLIWouldIgnoreAreErrors(t *testing.T) {
	request := &turns.RequestOpened{Tool: &turns.Tool{Name: "Bash"}}
	for _, answer := range []dialect.Answer{{Allow: true, Mode: "acceptedits"}, {Allow: true, Grant: []turns.Suggestion{{}}}} {
		if line, err := dialect.EncodeAnswer(request, answer); err == nil {
			t.Errorf("it wrote %s", line)
		}
	}
}

func TestAHookThatStopsAtAPermissionInterrupts(t *testing.T) {
	line, err := dialect.EncodeHookAnswer(&dialect.HookRequest{Event: "PermissionRequest"}, dialect.HookAnswer{Stop: true})
	if err != nil || !strings.Contains(string(line), `"interrupt":true`) {
		t.Errorf("got %s and %v", line, err)
	}
}
