package dialect

import (
	"encoding/json"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file has the lines that a host writes to the CLI. message.go has those that it prints.

// Prompt is a user message written to the CLI.
type Prompt struct {
	// Text is as the host gave it to [EncodeInput].
	ID, Text string
	// Attachments is nil if it is only text.
	Attachments []turns.Attachment
	Priority    Priority
	// ContextOnly says that the model is not asked about it.
	ContextOnly bool
	// Verbatim says that the CLI looks for no slash command or @file in it.
	Verbatim bool
}

// Priority says when the CLI takes up a prompt that comes during a turn.
type Priority string

// The priorities. The zero value means [PriorityNext].
const (
	PriorityNow   Priority = "now"   // it ends the turn, and gets the next
	PriorityNext  Priority = "next"  // it joins the turn after a tool call, or else gets the next
	PriorityLater Priority = "later" // it waits for a turn of its own
)

// Cancel is the host's request to take a queued input back.
type Cancel struct {
	// ID is the id of the request, and Input the uuid of the input.
	ID, Input string
}

// ModelCall is a call of the host that sets the model.
type ModelCall struct {
	// ID is the id of the request. Model is what a [SetModelCall] asks for, if that is a full name and no alias.
	ID, Model string
}

// Interrupt is an interrupt written to the CLI.
type Interrupt struct {
	// ID is the id of the host's request.
	ID string
}

// Response is an answer to a request, written to the CLI.
type Response struct {
	turns.RequestResolved
	// Input is what the answer lets a call run with, if it says. See [Response.Amend].
	Input json.RawMessage
}

func (*Prompt) body()    {}
func (*Cancel) body()    {}
func (*ModelCall) body() {}
func (*Interrupt) body() {}
func (*Response) body()  {}

// DecodeSent reads one line that was written to the CLI. Its body is a [Prompt], an
// [Interrupt], a [Cancel], a [ModelCall], a [Response] or [Invalid]; other controls are noise.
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
		return Message{Body: decodePrompt(o)}
	case "control_request":
		return Message{Body: decodeSentRequest(o)}
	case "control_response":
		return Message{Body: decodeResponse(o.object("response"))}
	case "control_cancel_request", "keep_alive", "update_environment_variables":
		return Message{}
	default:
		bad = unknown("type", kind)
		bad.Excerpt = excerpt(line)
		return Message{Body: bad}
	}
}

func decodePrompt(o object) *Prompt {
	content := o.object("message").get("content")
	p := &Prompt{
		ID: o.str("uuid"), Text: contentText(content), Priority: Priority(o.str("priority")),
		ContextOnly: o.isNot("shouldQuery"), Verbatim: o.is("client_composed"),
	}
	hasEndBlock := false
	for element := range content.elements {
		block := element.object()
		hasEndBlock = block.peek("text") == EndBlock
		if kind := block.str("type"); kind == "image" || kind == "document" {
			source := block.object("source")
			p.Attachments = append(p.Attachments, turns.Attachment{Kind: kind, MediaType: source.str("media_type"), Size: sourceBytes(source)})
		}
	}
	if hasEndBlock {
		p.Text = strings.TrimSuffix(p.Text, "\n"+EndBlock)
	} else {
		p.Text = textAsGiven(p.Text)
	}
	return p
}

func sourceBytes(source object) int64 {
	data := source.peek("data")
	if source.peek("type") == "base64" {
		return int64(len(strings.TrimRight(data, "="))) * 3 / 4
	}
	return int64(len(data))
}

// ClearsContext reports whether a slash command, named without its slash, starts the
// conversation anew. Older CLIs print no reset for it.
func ClearsContext(command string) bool {
	return command == "clear" || command == "reset" || command == "new"
}
