// Package control is the part of the dialect that only the bridge needs: the calls behind a session's typed
// methods. A transport of your own writes a [dialect.Call] for any of them.
package control

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/dialect"
)

// call takes the inside of a JSON object, in which %s stands for the text, quoted.
func call(subtype, fields, text string) dialect.Call {
	quoted, _ := json.Marshal(text) // a string always encodes
	return dialect.Call{Subtype: subtype, Fields: fmt.Appendf(nil, "{"+fields+"}", quoted)}
}

// SetModel sets the model from the next request to the API on. "" is the default one.
func SetModel(model string) dialect.Call {
	if model == "" {
		return dialect.Call{Subtype: "set_model"}
	}
	return call("set_model", `"model":%s`, model)
}

// SetMode sets the permission mode.
func SetMode(mode string) dialect.Call { return call("set_permission_mode", `"mode":%s`, mode) }

// SetEffort sets how hard the model thinks. "" is the default. The CLI ignores a level that it does not know.
func SetEffort(level string) dialect.Call {
	if level == "" {
		return dialect.Call{Subtype: "apply_flag_settings", Fields: []byte(`{"settings":{"effortLevel":null}}`)}
	}
	return call("apply_flag_settings", `"settings":{"effortLevel":%s}`, level)
}

// StopTask stops a background task.
func StopTask(taskID string) dialect.Call { return call("stop_task", `"task_id":%s`, taskID) }

// MoveToBackground lets a running tool call go on as a task.
func MoveToBackground(callID string) dialect.Call {
	return call("background_tasks", `"tool_use_id":%s`, callID)
}

// ContextUse asks what fills the context, without a request to the API.
func ContextUse() dialect.Call { return call("get_context_usage", `"detail":%s`, "summary") }

// MCPStatus asks about the MCP servers.
func MCPStatus() dialect.Call { return dialect.Call{Subtype: "mcp_status"} }

// RewindFiles puts files back as they were before an input, or with dryRun only says what that would change.
func RewindFiles(inputID string, dryRun bool) dialect.Call {
	return call("rewind_files", `"user_message_id":%s,"dry_run":`+strconv.FormatBool(dryRun), inputID)
}

// Usage asks what the CLI has spent so far, without a request to the API.
func Usage() dialect.Call {
	return dialect.Call{Subtype: "get_usage", Fields: []byte(`{"skip_behaviors":true}`)}
}

// ModelSetBy is the inverse of [SetModel].
func ModelSetBy(c dialect.Call) (model string, sets bool) {
	return gjson.GetBytes(c.Fields, "model").String(), c.Subtype == SetModel("").Subtype
}

// ModeSetBy is the inverse of [SetMode].
func ModeSetBy(c dialect.Call) (mode string, sets bool) {
	return gjson.GetBytes(c.Fields, "mode").String(), c.Subtype == SetMode("").Subtype
}

// ConfirmsModel reports that a text is what "/model" prints when it has taken its argument.
func ConfirmsModel(output string) bool { return strings.HasPrefix(output, "Set model to ") }
