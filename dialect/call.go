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

// SetModelCall sets the model from the next request to the API on. "" is the default one.
func SetModelCall(model string) Call {
	if model == "" {
		return Call{Subtype: "set_model"}
	}
	return callWith("set_model", "model", quote(model))
}

// SetModeCall sets the permission mode.
func SetModeCall(mode string) Call { return callWith("set_permission_mode", "mode", quote(mode)) }

// SetEffortCall sets how hard the model thinks. "" is the default. The CLI takes a level that it
// does not know without complaint, and ignores it; [Reply.Info] lists those that it knows.
func SetEffortCall(level string) Call {
	if level == "" {
		return callWith(applySettings, "settings", `{"effortLevel":null}`)
	}
	return callWith(applySettings, "settings", `{"effortLevel":`+quote(level)+`}`)
}

// StopTaskCall stops a background task.
func StopTaskCall(taskID string) Call { return callWith("stop_task", "task_id", quote(taskID)) }

// BackgroundCall lets a running tool call go on as a task. Read its reply with
// [Reply.TookEffect].
func BackgroundCall(callID string) Call {
	return callWith("background_tasks", "tool_use_id", quote(callID))
}

// ContextUseCall asks what fills the context, without a request to the API. Read its
// reply with [Reply.ContextUse].
func ContextUseCall() Call { return callWith("get_context_usage", "detail", `"summary"`) }

// MCPStatusCall asks about the MCP servers. Read its reply with [Reply.MCPStatus].
func MCPStatusCall() Call { return Call{Subtype: "mcp_status"} }

// RewindFilesCall puts files back as they were before an input, or with dryRun only says
// what that would change. Read its reply with [Reply.Rewind].
func RewindFilesCall(inputID string, dryRun bool) Call {
	return Call{"rewind_files", fmt.Appendf(nil, `{"user_message_id":%s,"dry_run":%t}`, quote(inputID), dryRun)}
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
		for _, setting := range fields.object("settings") {
			keys = append(keys, setting.key)
		}
		if slices.Equal(keys, []string{"effortLevel"}) {
			return "effort"
		}
		slices.Sort(keys)
		return c.Subtype + " " + strings.Join(keys, " ")
	}
	return ""
}
