package dialect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file writes the host's requests. reply.go reads what the CLI says to them.

// Call is a request of the host's, to which the CLI prints a [Reply].
type Call struct {
	// Subtype is the CLI's name for it, such as "mcp_reconnect".
	Subtype string
	// Fields is a JSON object with the rest of it, such as {"serverName":"db"}, or nil.
	Fields json.RawMessage
}

// EncodeCall returns a call, ending in a newline. The id is any string that the host has
// not used for a request. It fails if there is no subtype, or the fields are no object.
func EncodeCall(id string, call Call) ([]byte, error) {
	if call.Subtype == "" {
		return nil, errors.New("the call has no subtype")
	}
	if err := checkObject(call.Fields); err != nil {
		return nil, fmt.Errorf("the fields of %s: %w", call.Subtype, err)
	}
	if objectOf(call.Fields).hasString("subtype") {
		return nil, fmt.Errorf("the fields of %s hold another subtype", call.Subtype)
	}
	rest := []byte("}")
	var fields bytes.Buffer
	if json.Compact(&fields, call.Fields) == nil && fields.String() != "{}" {
		rest = append([]byte(","), fields.Bytes()[1:]...)
	}
	return fmt.Appendf(nil, `{"type":"control_request","request_id":%s,"request":{"subtype":%s%s}`+"\n", quote(id), quote(call.Subtype), rest), nil
}

// DecodeCall reads a line that was written to the CLI. The id is "" if it is no call.
func DecodeCall(line []byte) (id string, call Call) {
	o := objectOf(line)
	if o.peek("type") != "control_request" {
		return "", Call{}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(o.get("request").raw(), &fields) // what is no object has no fields
	delete(fields, "subtype")
	call.Subtype = o.object("request").str("subtype")
	if len(fields) > 0 {
		call.Fields, _ = json.Marshal(fields) // they were just read
	}
	return o.str("request_id"), call
}

func callWith(subtype, key, value string) Call {
	return Call{subtype, fmt.Appendf(nil, `{%q:%s}`, key, value)}
}

// InterruptCall stops the running cycle, and with dropQueue also the inputs that wait.
// Read its reply with [Reply.Receipt].
func InterruptCall(dropQueue bool) Call {
	if dropQueue {
		return callWith("interrupt", "cancel_queued", "true")
	}
	return Call{Subtype: "interrupt"}
}

// WithdrawCall takes a queued input back. Read its reply with [Reply.TookEffect].
func WithdrawCall(inputID string) Call {
	return callWith("cancel_async_message", "message_uuid", quote(inputID))
}

// Setting names what a call sets for the rest of its process, or is "" if it sets
// nothing. Of two calls with one name, the later replaces the earlier. If a slash command
// sets the same thing, the name is that command's.
func (c Call) Setting() string {
	fields := objectOf(c.Fields)
	switch c.Subtype {
	case "set_model":
		return "model"
	case "set_permission_mode", "set_max_thinking_tokens", "mcp_set_servers":
		return c.Subtype
	case "mcp_toggle":
		return c.Subtype + " " + fields.peek("serverName")
	case applySettings:
		var keys []string
		for key := range fields.object("settings").fields {
			keys = append(keys, key)
		}
		if slices.Equal(keys, []string{"effortLevel"}) {
			return "effort"
		}
		slices.Sort(keys)
		return c.Subtype + " " + strings.Join(keys, " ")
	}
	return ""
}
