package dialect_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/turns"
)

func TestEncodeCall(t *testing.T) {
	for fields, want := range map[string]string{"": `}`, " {\n} ": `}`, "{\"a\": [1,\n2]}": `,"a":[1,2]}`, "[]": "", "{": "", `{"subtype":"y"}`: ""} {
		line, err := dialect.EncodeCall("h", dialect.Call{Subtype: "x", Fields: []byte(fields)})
		if want == "" && err == nil || want != "" && string(line) != `{"type":"control_request","request_id":"h","request":{"subtype":"x"`+want+"}\n" {
			t.Errorf("%q: got %s (%v)", fields, line, err)
		}
	}
	if _, err := dialect.EncodeCall("h", dialect.Call{}); err == nil {
		t.Error("a call with no subtype was encoded")
	}
	want := control.SetModel(`"opus"`)
	line, _ := dialect.EncodeCall("h", want)
	if id, got := dialect.DecodeCall(line); id != "h" || !cmp.Equal(got, want) {
		t.Errorf("%s decodes as %q, %+v", line, id, got)
	}
}

func TestWhatACallSets(t *testing.T) {
	general := func(subtype, fields string) dialect.Call {
		return dialect.Call{Subtype: subtype, Fields: []byte(fields)}
	}
	seen := map[string]bool{"": true}
	for _, same := range [][2]dialect.Call{
		{control.SetModel("a"), control.SetModel("")},
		{control.SetMode("a"), control.SetMode("b")},
		{control.SetEffort("low"), control.SetEffort("")},
		{general("apply_flag_settings", `{"settings":{"a":1,"b":1}}`), general("apply_flag_settings", `{"settings":{"b":2,"a":2}}`)},
		{general("mcp_toggle", `{"serverName":"a","enabled":true}`), general("mcp_toggle", `{"serverName":"a"}`)},
		{general("mcp_toggle", `{"serverName":"b"}`), general("mcp_toggle", `{"serverName":"b"}`)},
	} {
		name := same[0].Setting()
		if seen[name] || same[1].Setting() != name {
			t.Errorf("%s sets %q, and its twin %q", same[0].Fields, name, same[1].Setting())
		}
		seen[name] = true
	}
	if name := control.RewindFiles("u", false).Setting(); name != "" {
		t.Errorf("a rewind would be repeated, as %q", name)
	}
}

func TestSetupCall(t *testing.T) {
	if empty, err := dialect.SetupCall(dialect.Setup{}); empty.Fields != nil || err != nil {
		t.Errorf("an empty setup is %s (%v)", empty.Fields, err)
	}
	call, err := dialect.SetupCall(dialect.Setup{
		Agents: map[string]dialect.Agent{"mute": {Description: "D", Prompt: "P", Tools: []string{}}},
		Hooks: []dialect.HookMatcher{
			{Callback: "a", Event: "PreToolUse", Matcher: "Bash", Timeout: 1500 * time.Millisecond},
			{Callback: "b", Event: "Stop", Timeout: 1000 * time.Hour}, dialect.HoldHook(),
		},
	})
	want := `{"agents":{"mute":{"description":"D","prompt":"P","tools":[]}},"hooks":{` +
		`"PreToolUse":[{"matcher":"Bash","hookCallbackIds":["a"],"timeout":1.5,"onFailure":"block"}],"Stop":[{"hookCallbackIds":["b"],"timeout":2073600}],` +
		`"UserPromptSubmit":[{"hookCallbackIds":["claudeturns-hold"],"timeout":2073600}]}}`
	if string(call.Fields) != want {
		t.Errorf("got %s (%v)\nwant %s", call.Fields, err, want)
	}
	for _, bad := range []dialect.Setup{
		{Schema: []byte("true")}, {Agents: map[string]dialect.Agent{"a": {Prompt: "P"}}}, {Hooks: []dialect.HookMatcher{{Callback: "a"}}},
	} {
		if _, err := dialect.SetupCall(bad); err == nil {
			t.Errorf("%+v was taken", bad)
		}
	}
}

func TestDecodeControl(t *testing.T) {
	const (
		request = `{"type":"control_request","request_id":"r","request":`
		reply   = `{"type":"control_response","response":{"subtype":`
		input   = `{"hook_event_name":"PostToolUse","agent_id":"k","tool_name":"Bash","tool_use_id":"c","tool_input":{"command":"ls"},"tool_response":{"a":1}}`
	)
	tooDeep := strings.Repeat("[", 2000)
	for line, want := range map[string]dialect.Body{
		`{"type":"assistant","text":"control_request"}`:                              nil,
		`{"type":"control_request","request":{}}`:                                    nil,
		`{"type":"control_cancel_request","request_id":"r"}`:                         &dialect.RequestCancelled{Request: "r"},
		reply + `"success","request_id":"h","response":{"a":1}}}`:                    &dialect.Reply{Request: "h", Response: []byte(`{"a":1}`)},
		reply + `"error","request_id":"h","error":"E","error_code":"c"}}`:            &dialect.Reply{Request: "h", Refusal: &dialect.Refusal{Code: "c", Message: "E"}},
		request + `{"subtype":"mcp_message","server_name":"s","message":{"id": 1}}}`: &dialect.MCPRequest{Request: "r", Server: "s", Message: []byte(`{"id":1}`)},
		request + `{"subtype":"hook_callback","callback_id":"a","input":` + input + `}}`: &dialect.HookRequest{
			Request: "r", Callback: "a", Event: "PostToolUse", Agent: "k", ToolResponse: []byte(`{"a":1}`), Raw: []byte(input),
			Tool: &turns.Tool{Name: "Bash", CallID: "c", Input: []byte(`{"command":"ls"}`), Command: "ls"},
		},
		request + tooDeep: &dialect.Request{RequestOpened: turns.RequestOpened{Request: "r", Kind: turns.RequestOther}},
		reply + `"success","request_id":"h","response":` + tooDeep: &dialect.Reply{
			Request: "h", Refusal: &dialect.Refusal{Message: "its reply cannot be read: the line nests over 1000 levels deep"},
		},
	} {
		if diff := cmp.Diff(want, dialect.DecodeControl([]byte(line))); diff != "" {
			t.Errorf("%.100s (-want +got):\n%s", line, diff)
		}
	}
}
