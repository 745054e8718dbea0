package dialect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/turns"
)

// MaxLineBytes is the default limit for one line. It leaves room for a tool
// result that holds several images or a large document.
const MaxLineBytes = 128 << 20

const (
	// maxDepth keeps gjson's recursive validator far from the end of the stack.
	maxDepth = 1000
	// excerptBytes is enough to recognise a line by.
	excerptBytes = 120
)

// Decode reads one line that the CLI printed, bare or in a bridge envelope. A
// line of over maxBytes is [Invalid]; zero means [MaxLineBytes].
func Decode(line []byte, maxBytes int) Message {
	root, bad := parse(line, maxBytes)
	if bad != nil {
		return Message{Body: bad}
	}
	var m Message
	if blank := !root.isObject(); blank || m.shortcut(root.text) {
		return m
	}
	var buf [16]field
	o := root.split(buf[:0])
	if o.hasString("type") || !o.hasString("method") {
		m.decode(o)
	} else {
		m.unwrap(o.peek("method"), o.object("params"))
	}
	if bad, ok := m.Body.(*Invalid); ok {
		bad.Excerpt = excerpt(line)
		return Message{Body: bad}
	}
	return m
}

// parse checks a line before gjson sees it, because gjson answers on invalid
// JSON too. It returns an object, or nothing at all for a blank line.
func parse(line []byte, maxBytes int) (value, *Invalid) {
	if maxBytes <= 0 {
		maxBytes = MaxLineBytes
	}
	var bad *Invalid
	text := bytes.TrimSpace(line)
	switch {
	case len(line) > maxBytes:
		bad = invalid(turns.CodeTooLarge, fmt.Sprintf("the line has over %d bytes", maxBytes))
	case len(text) == 0:
		return value{}, nil
	case text[0] != '{':
		bad = invalid(turns.CodeMalformed, "the line is not a JSON object")
	case tooDeep(text):
		bad = invalid(turns.CodeTooDeep, fmt.Sprintf("the line nests over %d levels deep", maxDepth))
	case !gjson.ValidBytes(text):
		bad = invalid(turns.CodeMalformed, "the line is not valid JSON, or is cut short")
	case !utf8.Valid(text):
		return value{gjson.JSON, strings.ToValidUTF8(string(text), "\uFFFD")}, nil
	default:
		return value{gjson.JSON, string(text)}, nil
	}
	bad.Excerpt = excerpt(line)
	return value{}, bad
}

func tooDeep(text []byte) bool {
	if len(text) <= maxDepth || bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= maxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxDepth
}

func invalid(code turns.DiagnosticCode, message string) *Invalid {
	return &Invalid{turns.Diagnostic{Code: code, Message: message}}
}

func unknown(what, name string) *Invalid {
	if name == "" {
		return invalid(turns.CodeUnknownMessage, "the line has no "+what)
	}
	return invalid(turns.CodeUnknownMessage, fmt.Sprintf("unknown %s %.60q", what, name))
}

func lacks(key string) *Invalid { return invalid(turns.CodeMalformed, "the message has no "+key) }

func excerpt(line []byte) string {
	if len(line) <= excerptBytes {
		return strings.ToValidUTF8(string(line), "\uFFFD")
	}
	return strings.ToValidUTF8(string(line[:excerptBytes]), "") + "…"
}

// unwrap reads a bridge envelope: a JSON-RPC notification.
func (m *Message) unwrap(method string, params object) {
	switch method {
	case "sdk/message":
		inner := params.object("message")
		if parent := params.get("parent_tool_use_id"); parent.peek() != "" && inner.peek("parent_tool_use_id") == "" {
			inner = append(inner, field{"parent_tool_use_id", parent})
		}
		m.decode(inner)
	case "error":
		m.Body = &BridgeError{Text: params.str("message")}
	case "thread/identity":
		m.Body = &Session{SessionUpdated: turns.SessionUpdated{SessionID: params.str("providerThreadId")}}
	default:
		m.Body = unknown("method", method)
	}
}

func (m *Message) decode(o object) {
	switch kind := o.peek("type"); kind {
	case "stream_event":
		m.decodeStream(o)
	case "assistant":
		m.attribute(o)
		m.Body = decodeAssistant(o)
	case "user":
		m.attribute(o)
		m.Body = decodeUser(o)
	case "result":
		m.Inputs, m.Body = namedInputs(o), decodeResult(o)
	case "system":
		m.decodeSystem(o)
	case "command_lifecycle":
		m.Body = decodeLifecycle(o)
	case "rate_limit_event":
		m.Body = decodeLimits(o.object("rate_limit_info"))
	case "conversation_reset":
		m.Inputs, m.Body = namedInputs(o), &Reset{}
	case "control_request":
		m.decodeRequest(o)
	case "control_cancel_request":
		m.Body = &RequestCancelled{Request: o.str("request_id")}
	case "auth_status":
		m.Body = notice(turns.NoticeWarning, o.str("error"))
	case "cost-state": // only in the CLI's session files
		m.Body = &Totals{Cost: money(o, "totalCostUSD")}
	case "control_response", "keep_alive", "tool_progress", "tool_use_summary", "prompt_suggestion", "active_goal":
	default:
		m.Body = unknown("type", kind)
	}
}

func (m *Message) attribute(o object) {
	m.Parent, m.Agent = o.str("parent_tool_use_id"), o.str("agent_id")
	if !m.Child() {
		m.Inputs = namedInputs(o)
	}
}

func namedInputs(o object) []string {
	ids := o.strings("user_message_uuids")
	if id := o.peek("user_message_uuid"); id != "" && !slices.Contains(ids, id) {
		ids = append(ids, strings.Clone(id))
	}
	return ids
}

// decodeStream keeps the events that the whole message does not repeat in time.
func (m *Message) decodeStream(o object) {
	if o.peek("parent_tool_use_id") != "" || o.peek("agent_id") != "" {
		return // a subagent's text is shown whole
	}
	var eventBuf, deltaBuf [4]field
	event := o.get("event").split(eventBuf[:0])
	switch event.peek("type") {
	case "content_block_delta":
		m.Delta = decodeDelta(event.get("delta").split(deltaBuf[:0]), event)
	case "content_block_start":
		m.Delta = decodeDelta(event.get("content_block").split(deltaBuf[:0]), event)
	case "message_start":
		var buf [12]field
		m.Inputs = namedInputs(o)
		m.Body = &StreamStart{MessageID: event.get("message").split(buf[:0]).str("id")}
	default:
		if gone := o.object("abandoned_blocks"); gone != nil {
			m.Body = &StreamAbandoned{MessageID: gone.str("api_message_id"), From: gone.small("from_block_index")}
		}
	}
}

func decodeDelta(part, event object) Delta {
	switch part.peek("type") {
	case "text_delta", "text":
		return Delta{Kind: turns.KindMessage, Index: event.small("index"), Text: part.peek("text")}
	case "thinking_delta", "thinking":
		return Delta{Kind: turns.KindReasoning, Index: event.small("index"), Text: part.peek("thinking")}
	}
	return Delta{}
}

func decodeLifecycle(o object) Body {
	life := &Lifecycle{Input: o.str("command_uuid")}
	switch state := o.peek("state"); state {
	case "queued":
		life.Stage = Queued
	case "started":
		life.Stage = Started
	case "completed":
		life.Stage = Finished
	case "cancelled", "discarded", "refused":
		life.Stage = Cancelled
	default:
		return unknown("lifecycle state", state)
	}
	if life.Input == "" {
		return lacks("command_uuid")
	}
	return life
}

func (m *Message) decodeRequest(o object) {
	opened := turns.RequestOpened{Request: o.str("request_id"), Kind: turns.RequestOther, Raw: o.get("request").raw()}
	if opened.Request == "" {
		m.Body = lacks("request_id")
		return
	}
	request := o.object("request")
	if request.peek("subtype") == "can_use_tool" {
		opened.Kind = turns.RequestPermission
		opened.Tool = decodeCall(request.str("tool_name"), request.str("tool_use_id"), request.get("input")).Tool
		if opened.Tool.Name == questionTool {
			opened.Kind = turns.RequestQuestion
		}
	}
	m.Agent, m.Body = request.str("agent_id"), &Request{opened}
}

// DecodeSent reads one line that was written to the CLI. Its body is a
// [Prompt], an [Interrupt], a [Response] or [Invalid]; other controls are noise.
func DecodeSent(line []byte, maxBytes int) Message {
	root, bad := parse(line, maxBytes)
	if bad != nil {
		return Message{Body: bad}
	}
	if !root.isObject() {
		return Message{}
	}
	o := root.object()
	switch kind := o.peek("type"); kind {
	case "user":
		return Message{Body: &Prompt{ID: o.str("uuid"), Text: contentText(o.object("message").get("content"))}}
	case "control_request":
		if o.object("request").peek("subtype") == "interrupt" {
			return Message{Body: &Interrupt{ID: o.str("request_id")}}
		}
	case "control_response":
		return Message{Body: decodeResponse(o.object("response"))}
	case "control_cancel_request", "keep_alive", "update_environment_variables":
	default:
		bad = unknown("type", kind)
		bad.Excerpt = excerpt(line)
		return Message{Body: bad}
	}
	return Message{}
}

func decodeResponse(o object) *Response {
	outcome := turns.OutcomeAnswered
	switch behavior := o.object("response").peek("behavior"); {
	case o.peek("subtype") == "error":
		outcome = turns.OutcomeCancelled
	case behavior == "allow":
		outcome = turns.OutcomeAllowed
	case behavior == "deny":
		outcome = turns.OutcomeDenied
	}
	return &Response{turns.RequestResolved{Request: o.str("request_id"), Outcome: outcome, Response: o.get("response").raw()}}
}
