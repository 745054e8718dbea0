package dialect

import (
	"encoding/json"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file has the lines that a host writes to the CLI. message.go has those that it prints.

// Prompt is a user message written to the CLI.
type Prompt struct {
	// Text is as the host gave it to [EncodeInput], and does not hold [Input.Earlier].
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
type Priority = turns.Priority

// The priorities. The zero value means [PriorityNext].
const (
	PriorityNow   = turns.PriorityNow
	PriorityNext  = turns.PriorityNext
	PriorityLater = turns.PriorityLater
)

// Cancel is the host's request to take a queued input back.
type Cancel struct {
	// ID is the id of the request, and Input the uuid of the input.
	ID, Input string
}

// ModelCall is a call of the host that sets the model.
type ModelCall struct {
	// ID is the id of the request. Model is what a call of "set_model" asks for, if that is a full name and no alias.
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
	// Interrupts says that it is a denial which also stops the agent that asked.
	Interrupts bool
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
	if !root.IsObject() {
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
		ID: o.str("uuid"), Text: content.OwnText(), Priority: Priority(o.str("priority")),
		ContextOnly: o.isNot("shouldQuery"), Verbatim: o.is("client_composed"),
	}
	var texts []string
	for element := range content.elements {
		switch block := element.object(); {
		case block.peek("text") == EarlierMark:
			texts, p.Attachments = nil, nil
		case block.peek("type") == "text":
			texts = append(texts, block.str("text"))
		case isAttachment(block):
			p.Attachments = append(p.Attachments, describeAttachment(block))
		}
	}
	if last := len(texts) - 1; last > 0 && texts[last] == EndBlock {
		p.Text = strings.Join(texts[:last], "\n")
	} else {
		p.Text = textAsGiven(p.Text + strings.Join(texts, "\n"))
	}
	return p
}

func isAttachment(block object) bool {
	return block.peek("type") == "image" || block.peek("type") == "document"
}

func describeAttachment(block object) turns.Attachment {
	source := block.object("source")
	return turns.Attachment{Kind: block.str("type"), MediaType: source.str("media_type"), Size: sourceBytes(source)}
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
