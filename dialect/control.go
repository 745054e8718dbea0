package dialect

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads the control protocol, in both directions.

func (m *Message) decodeRequest(o object) {
	request := o.object("request")
	opened := turns.RequestOpened{
		Request: o.str("request_id"), Kind: turns.RequestOther, Subtype: request.str("subtype"), Raw: o.get("request").raw(),
	}
	if opened.Request == "" {
		m.Body = lacks("request_id")
		return
	}
	if opened.Subtype == "can_use_tool" {
		opened.Kind, opened.Suggestions = turns.RequestPermission, decodeSuggestions(request.get("permission_suggestions"))
		opened.Tool = decodeToolCall(request.str("tool_name"), request.str("tool_use_id"), request.get("input")).Tool
		opened.Warning, opened.OnlyOnce, opened.DefaultNo = request.str("decision_reason"), isOnlyOnce(request), request.is("default_to_no")
		if opened.Tool.Name == questionTool {
			opened.Kind = turns.RequestQuestion
		}
	}
	m.Agent = request.str("agent_id")
	asked := &Request{RequestOpened: opened, CallID: cmp.Or(request.str("tool_use_id"), request.object("input").str("tool_use_id"))}
	if opened.Subtype == "hook_callback" {
		asked.Hook = decodeHookRequest(opened.Request, request)
	}
	m.Body = asked
}

// DecodeControl reads a line that the CLI printed, for a host that makes calls, or that
// has hooks or MCP servers. It returns a [Reply], a [HookRequest], an [MCPRequest], any
// other [Request], a [RequestCancelled], or nil. Most other lines cost only a search.
//
// Someone waits even for a line that is too large or too deep to read. If its id can be
// found, it gives a Request with nothing else, or a Reply with a Refusal.
func DecodeControl(line []byte) Body {
	if !bytes.Contains(line, []byte(`"control_`)) {
		return nil
	}
	root, bad := parse(line, 0)
	if bad != nil {
		return decodeUnreadable(line, bad)
	}
	o := root.object()
	id, request := o.str("request_id"), o.object("request")
	switch kind, subtype := o.peek("type"), request.peek("subtype"); {
	case kind == "control_response":
		return decodeCallReply(o.object("response"))
	case id == "":
		return nil
	case kind == "control_cancel_request":
		return &RequestCancelled{Request: id}
	case kind != "control_request":
		return nil
	case subtype == "hook_callback":
		return decodeHookRequest(id, request)
	case subtype == "mcp_message":
		return &MCPRequest{Request: id, Server: request.str("server_name"), Message: request.get("message").raw()}
	}
	var m Message
	m.decodeRequest(o)
	return m.Body
}

// controlHead matches the start of a request or a reply, as the CLI lays them out.
var controlHead = regexp.MustCompile(`^\{"type":"control_(request|response)",(?:"response":\{"subtype":"\w+",)?"request_id":"([\w-]{1,200})"`)

func decodeUnreadable(line []byte, bad *Invalid) Body {
	found := controlHead.FindSubmatch(line)
	switch {
	case found == nil:
		return nil
	case string(found[1]) == "request":
		return &Request{RequestOpened: turns.RequestOpened{Request: string(found[2]), Kind: turns.RequestOther}}
	}
	return &Reply{Request: string(found[2]), Refusal: &Refusal{Message: "its reply cannot be read: " + bad.Message}}
}

func (*Reply) body()       {}
func (*HookRequest) body() {}
func (*MCPRequest) body()  {}

// decodeReply sets apart the CLI's replies that take inputs back.
func decodeReply(o object) Body {
	reply := o.object("response")
	switch {
	case reply.is("cancelled"):
		w := &Withdrawal{Request: o.str("request_id")}
		if id := reply.str("message_uuid"); id != "" {
			w.Inputs = []string{id}
		}
		return w
	case reply.get("cancelled").IsArray():
		return &Withdrawal{Request: o.str("request_id"), Inputs: reply.strings("cancelled"), WholeQueue: true}
	}
	return decodeCallReply(o)
}

func decodeSentRequest(o object) Body {
	switch request := o.object("request"); request.peek("subtype") {
	case "interrupt":
		return &Interrupt{ID: o.str("request_id")}
	case "cancel_async_message":
		return &Cancel{ID: o.str("request_id"), Input: request.str("message_uuid")}
	case "set_model":
		call := &ModelCall{ID: o.str("request_id")}
		if strings.HasPrefix(request.peek("model"), "claude-") {
			call.Model = request.str("model")
		}
		return call
	case applySettings:
		if request.object("settings").get("model").JSON() != "" {
			return &ModelCall{ID: o.str("request_id")}
		}
	}
	return nil
}

func decodeResponse(o object) *Response {
	answer := o.object("response")
	r := &Response{RequestResolved: turns.RequestResolved{
		Request: o.str("request_id"), Outcome: turns.OutcomeAnswered, Response: o.get("response").raw(),
	}}
	switch hook := answer.object("hookSpecificOutput"); {
	case o.peek("subtype") == "error":
		r.Outcome = turns.OutcomeCancelled
	case answer.peek("behavior") == "allow":
		r.Outcome, r.Input = turns.OutcomeAllowed, updatedInput(answer)
	case answer.peek("behavior") == "deny":
		r.Outcome, r.Interrupts = turns.OutcomeDenied, answer.get("interrupt").JSON() == "true"
	case hook.object("decision").peek("behavior") == "allow":
		r.Input = updatedInput(hook.object("decision"))
	case hook.peek("permissionDecision") != "deny" && hook.peek("permissionDecision") != "defer":
		r.Input = updatedInput(hook)
	}
	return r
}

// updatedInput is nil for an empty object, for which the CLI keeps the model's input.
func updatedInput(answer object) []byte {
	if answer.object("updatedInput").isEmpty() {
		return nil
	}
	return answer.get("updatedInput").raw()
}

// Amend notes in a call that the answer has denied it, or gives it the input that the answer lets it run with.
func (r *Response) Amend(call *turns.Tool) {
	call.Denied = r.Outcome == turns.OutcomeDenied
	if input, bad := parse(r.Input, 0); bad == nil && input.IsObject() {
		server := call.Server
		*call = *decodeToolCall(call.Name, call.CallID, input).Tool
		call.Server = server
	}
}
