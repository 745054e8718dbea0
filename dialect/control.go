package dialect

import (
	"cmp"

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
		opened.Tool = decodeCall(request.str("tool_name"), request.str("tool_use_id"), request.get("input")).Tool
		if opened.Tool.Name == questionTool {
			opened.Kind = turns.RequestQuestion
		}
	}
	m.Agent = request.str("agent_id")
	m.Body = &Request{RequestOpened: opened, CallID: cmp.Or(request.str("tool_use_id"), request.object("input").str("tool_use_id"))}
}

func decodeSuggestions(list value) []turns.Suggestion {
	var suggestions []turns.Suggestion
	for element := range list.elements {
		o := element.object()
		s := turns.Suggestion{
			Kind: suggestionKind(o.str("type")), Behavior: o.str("behavior"), Mode: o.str("mode"),
			Directories: o.strings("directories"), Destination: o.str("destination"),
		}
		for element := range o.get("rules").elements {
			rule := element.object()
			s.Rules = append(s.Rules, turns.Rule{Tool: rule.str("toolName"), Pattern: rule.str("ruleContent")})
		}
		suggestions = append(suggestions, s)
	}
	return suggestions
}

func suggestionKind(word string) turns.SuggestionKind {
	switch word {
	case "addRules":
		return turns.SuggestAddRules
	case "replaceRules":
		return turns.SuggestReplaceRules
	case "removeRules":
		return turns.SuggestRemoveRules
	case "setMode":
		return turns.SuggestSetMode
	case "addDirectories":
		return turns.SuggestAddDirectories
	case "removeDirectories":
		return turns.SuggestRemoveDirectories
	}
	return turns.SuggestionKind(word)
}

// decodeReply keeps the CLI's replies that take inputs back. The rest are noise.
func decodeReply(o object) Body {
	reply := o.object("response")
	switch {
	case reply.is("cancelled"):
		w := &Withdrawal{Request: o.str("request_id")}
		if id := reply.str("message_uuid"); id != "" {
			w.Inputs = []string{id}
		}
		return w
	case reply.get("cancelled").isArray():
		return &Withdrawal{Request: o.str("request_id"), Inputs: reply.strings("cancelled"), WholeQueue: true}
	}
	return nil
}

func decodeSentRequest(o object) Body {
	switch request := o.object("request"); request.peek("subtype") {
	case "interrupt":
		return &Interrupt{ID: o.str("request_id")}
	case "cancel_async_message":
		return &Cancel{ID: o.str("request_id"), Input: request.str("message_uuid")}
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
		r.Outcome = turns.OutcomeDenied
	case hook.peek("permissionDecision") != "deny" && hook.peek("permissionDecision") != "defer":
		r.Input = updatedInput(hook)
	}
	return r
}

// updatedInput is nil for an empty object, for which the CLI keeps the model's input.
func updatedInput(answer object) []byte {
	if len(answer.object("updatedInput")) == 0 {
		return nil
	}
	return answer.get("updatedInput").raw()
}

// Amend writes the input that the answer lets a call run with into the call's item.
// The item keeps its kind.
func (r *Response) Amend(call *turns.Item) {
	input, bad := parse(r.Input, 0)
	if bad == nil && input.isObject() && call.Tool != nil {
		server := call.Tool.Server
		call.Tool = decodeCall(call.Tool.Name, call.Tool.CallID, input).Tool
		call.Tool.Server = server
	}
}
