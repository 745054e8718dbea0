package dialect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Flags returns all the arguments of a CLI: the host's own, and then those that make it speak this
// dialect on its standard input and output, with streamed text and permission requests.
//
// Unless the host's own have a --permission-mode, it adds the mode "default", so that no settings file chooses one.
func Flags(own ...string) []string {
	const modeFlag = "--permission-mode"
	all := append(slices.Clone(own),
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--include-partial-messages", "--permission-prompt-tool", "stdio")
	if _, given := FlagValue(own, modeFlag); !given {
		all = append(all, modeFlag, "default")
	}
	return all
}

// FlagValue returns the last value that a CLI's arguments give a flag, as in "--model haiku" or
// "--model=haiku", and whether they have the flag at all.
func FlagValue(args []string, flag string) (value string, given bool) {
	for i, arg := range args {
		name, joined, isJoined := strings.Cut(arg, "=")
		if name != flag {
			continue
		}
		given = true
		if isJoined {
			value = joined
		} else if i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value, given
}

// EncodePrompt returns a user message, ending in a newline. The id should be a
// fresh uuid: the CLI ignores one that it has seen, and without one it cannot
// say which cycle answers the prompt. An "@path" in the text stays text; see [Input.Mentions].
func EncodePrompt(id, text string) []byte {
	line, _ := EncodeInput(Input{ID: id, Text: text}) // text alone always encodes
	return line
}

// EncodeInterrupt returns a request to stop the running cycle, ending in a
// newline. The id is any string that the host has not used for a request.
func EncodeInterrupt(id string) []byte {
	line, _ := EncodeCall(id, InterruptCall(false)) // an interrupt always encodes
	return line
}

// EncodeError returns the reply that the host cannot answer one of the CLI's
// requests, ending in a newline.
func EncodeError(requestID, message string) []byte {
	return fmt.Appendf(nil, `{"type":"control_response","response":{"subtype":"error","request_id":%s,"error":%s}}`+"\n",
		quote(requestID), quote(message))
}

// encodeSuccess fails if the response is not valid JSON.
func encodeSuccess(requestID string, response json.RawMessage) ([]byte, error) {
	oneLine, err := json.Marshal(response)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}`+"\n",
		quote(requestID), oneLine), nil
}

// checkObject lets nothing pass but a JSON object, or no JSON at all.
func checkObject(text json.RawMessage) error {
	if len(text) > 0 && (!json.Valid(text) || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))) {
		return errors.New("it is not a JSON object")
	}
	return nil
}

// objectOf reads JSON that the host holds. What is no object has no fields.
func objectOf(text json.RawMessage) object {
	root, _ := parse(text, 0)
	return root.object()
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
