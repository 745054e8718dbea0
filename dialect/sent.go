package dialect

import (
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// DecodeSent reads one line that was written to the CLI. Its body is a [Prompt], an
// [Interrupt], a [Cancel], a [Response] or [Invalid]; other controls are noise.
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
	var attachments turns.Attachments
	for element := range content.elements {
		block := element.object()
		if kind := block.str("type"); kind == "image" || kind == "document" {
			source := block.object("source")
			attachments = append(attachments, turns.Attachment{Kind: kind, MediaType: source.str("media_type"), Size: sourceBytes(source)})
		}
	}
	if attachments != nil {
		p.Attachments = &attachments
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
