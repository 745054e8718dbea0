package dialect

import (
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/turns"
)

// Decode reads one line that the CLI printed, bare or in a bridge envelope. A
// line of over maxBytes is [Invalid]; zero means [MaxLineBytes].
func Decode(line []byte, maxBytes int) Message {
	if len(line) <= lineLimit(maxBytes) {
		if delta, matched := matchLayout(line); matched {
			return Message{Delta: delta}
		}
	}
	root, bad := parse(line, maxBytes)
	if bad != nil {
		return Message{Body: bad}
	}
	var m Message
	if blank := !root.IsObject(); blank {
		return m
	}
	o := root.object()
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

// DecodeFields is [Decode] for package transcript, which makes a bare line of the parts of a row. An [Invalid] has no excerpt.
func DecodeFields(fields []jsonwalk.Field) (m Message) {
	m.decode(object{added: fields})
	return m
}

// unwrap reads a bridge envelope: a JSON-RPC notification.
func (m *Message) unwrap(method string, params object) {
	switch method {
	case "sdk/message":
		inner := params.object("message")
		if parent := params.get("parent_tool_use_id"); parent.Text() != "" && inner.peek("parent_tool_use_id") == "" {
			inner.added = []jsonwalk.Field{{Key: "parent_tool_use_id", Value: parent.Value}}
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
	case "cost-state":
		m.Body = decodeSavedTotals(o)
	case "control_response":
		m.Body = decodeReply(o.object("response"))
	case "keep_alive", "tool_progress", "tool_use_summary", "prompt_suggestion", "active_goal", mirrorType:
	default:
		m.Body = unknown("type", kind)
	}
}

func (m *Message) attribute(o object) {
	m.Parent, m.Agent = o.str("parent_tool_use_id"), o.str("agent_id")
	if !m.Child() {
		m.Inputs = namedInputs(o)
	}
	m.Forked = strings.HasPrefix(m.Parent, "forked-command-")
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
	event := o.object("event")
	switch event.peek("type") {
	case "content_block_delta":
		m.Delta = decodeDelta(event.object("delta"), event)
	case "content_block_start":
		m.Delta = decodeDelta(event.object("content_block"), event)
	case "message_start":
		m.Inputs = namedInputs(o)
		m.Body = &StreamStart{MessageID: event.object("message").str("id")}
	default:
		if gone := o.object("abandoned_blocks"); gone.exists() {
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
	case "cancelled":
		life.Stage = Cancelled
	case "discarded", "refused":
		life.Stage, life.Refused = Cancelled, true
	default:
		return unknown("lifecycle state", state)
	}
	if life.Input == "" {
		return lacks("command_uuid")
	}
	return life
}
