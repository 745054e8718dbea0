package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// Flags returns the arguments that make the CLI speak this dialect on its
// standard input and output, with streamed text and permission requests.
func Flags() []string {
	return []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--include-partial-messages", "--permission-prompt-tool", "stdio",
	}
}

// EncodePrompt returns a user message, ending in a newline. The id should be a
// fresh uuid: the CLI ignores one that it has seen, and without one it cannot
// say which cycle answers the prompt.
func EncodePrompt(id, text string) []byte {
	uuid := ""
	if id != "" {
		uuid = `,"uuid":` + quote(id)
	}
	return fmt.Appendf(nil, `{"type":"user","message":{"role":"user","content":%s},"parent_tool_use_id":null%s}`+"\n", quote(text), uuid)
}

// EncodeInterrupt returns a request to stop the running cycle, ending in a
// newline. The id is any string that the host has not used for a request.
func EncodeInterrupt(id string) []byte {
	return fmt.Appendf(nil, `{"type":"control_request","request_id":%s,"request":{"subtype":"interrupt"}}`+"\n", quote(id))
}

// Answer is the host's reply to a request. The zero value denies it.
type Answer struct {
	// Allow lets the tool run.
	Allow bool
	// Always also applies the request's "always allow" suggestions.
	Always bool
	// Input, if set, is a JSON object that the tool runs with in place of its own.
	Input json.RawMessage
	// Choices answers a question, and implies Allow. It maps each
	// [turns.Question.Text] to an option, several joined by ", ", or free text.
	Choices map[string]string
	// Message tells the model why the request is denied.
	Message string
	// Raw, if set, is the whole response. A request of kind "other" needs it;
	// without it, such a request is answered with an error that holds Message.
	Raw json.RawMessage
}

type response struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Response  json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
}

type decision struct {
	Behavior    string                     `json:"behavior"`
	Input       map[string]json.RawMessage `json:"updatedInput,omitzero"`
	Permissions json.RawMessage            `json:"updatedPermissions,omitempty"`
	Message     string                     `json:"message,omitempty"`
}

// EncodeAnswer returns the reply to a request, ending in a newline. It fails if
// the answer holds invalid JSON, or allows what is no tool call.
func EncodeAnswer(request *turns.RequestOpened, answer Answer) ([]byte, error) {
	reply := response{Subtype: "success", RequestID: request.Request, Response: answer.Raw}
	message := cmp.Or(answer.Message, "The host denied the request.")
	var err error
	switch allow := answer.Allow || len(answer.Choices) > 0; {
	case len(answer.Raw) > 0:
	case request.Tool == nil && allow:
		err = errors.New("it is no tool call, so it needs a Raw answer")
	case request.Tool == nil:
		reply.Subtype, reply.Error = "error", message
	case allow:
		reply.Response, err = encodeAllow(request, answer)
	default:
		reply.Response, err = json.Marshal(decision{Behavior: "deny", Message: message})
	}
	var body []byte
	if err == nil {
		body, err = json.Marshal(reply)
	}
	if err != nil {
		return nil, fmt.Errorf("answer to request %q: %w", request.Request, err)
	}
	return fmt.Appendf(nil, `{"type":"control_response","response":%s}`+"\n", body), nil
}

func encodeAllow(request *turns.RequestOpened, answer Answer) ([]byte, error) {
	d, input := decision{Behavior: "allow"}, answer.Input
	if len(input) == 0 {
		input = request.Tool.Input
	}
	if len(input) > 0 {
		if err := json.Unmarshal(input, &d.Input); err != nil {
			return nil, fmt.Errorf("the tool's input: %w", err)
		}
	}
	if d.Input == nil {
		d.Input = map[string]json.RawMessage{} // older CLIs insist on the field
	}
	if len(answer.Choices) > 0 {
		d.Input["answers"], _ = json.Marshal(answer.Choices) // strings always encode
	}
	if answer.Always {
		raw, _ := parse(request.Raw, 0) // with no request to read, there are no suggestions
		d.Permissions = raw.object().get("permission_suggestions").raw()
	}
	return json.Marshal(d)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
