package fakecli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/dialect"
)

// Kind says what a line of the CLI's input is.
type Kind string

// The kinds of line: a prompt, a control call, and an answer to a request of the CLI's.
const (
	Prompt Kind = "user"
	Call   Kind = "control_request"
	Answer Kind = "control_response"
)

// Line is a line that a CLI was sent.
type Line struct {
	Raw  string
	Kind Kind
	// ID is that of the prompt, of the call, or of the request that is answered.
	ID string
	// Text is a plain prompt's own text, a call's subtype, or an answer's behavior, such as "allow".
	Text string
}

func parse(raw string) Line {
	fields := gjson.Parse(raw)
	line := Line{Raw: raw, Kind: Kind(fields.Get("type").Str)}
	switch line.Kind {
	case Prompt:
		line.ID, line.Text = fields.Get("uuid").Str, fields.Get("message.content").Str
		if strings.Contains(raw, dialect.EarlierMark) {
			line.Text = fields.Get("message.content|@reverse|0.text").Str
		}
	case Call:
		line.ID, line.Text = fields.Get("request_id").Str, fields.Get("request.subtype").Str
	case Answer:
		line.ID, line.Text = fields.Get("response.request_id").Str, fields.Get("response.response.behavior").Str
	}
	return line
}

// Lines for a CLI to print.
const (
	// Init begins a cycle. Done ends it well, Overloaded on a 529, and Aborted after an interrupt.
	Init       = `{"type":"system","subtype":"init"}`
	Done       = `{"type":"result"}`
	Overloaded = `{"type":"result","is_error":true,"api_error_status":529,"result":"API Error: 529 Overloaded"}`
	Aborted    = `{"type":"result","is_error":true,"subtype":"error_during_execution","terminal_reason":"aborted_streaming"}`
	// NoConversation is all that a CLI prints if it cannot find what it is to resume.
	NoConversation = `{"type":"result","is_error":true,"result":"No conversation found"}`

	// These start and end the background task "k".
	ShellStarted = `{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_bash","is_backgrounded":true}`
	AgentStarted = `{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_agent","is_backgrounded":true}`
	TaskEnded    = `{"type":"system","subtype":"task_notification","task_id":"k","status":"completed"}`
)

// With adds fields to a line, as in With(Init, `"model":"opus"`).
func With(line, fields string) string { return strings.TrimSuffix(line, "}") + "," + fields + "}" }

// InitOf is [Init] with the id of a session.
func InitOf(session string) string { return With(Init, `"session_id":`+quote(session)) }

// Result is [Done] with the text of the answer.
func Result(text string) string { return With(Done, `"result":`+quote(text)) }

// Failure ends a cycle with the text of an error.
func Failure(text string) string { return With(Result(text), `"is_error":true`) }

// APIError ends a cycle with an HTTP status of the API's.
func APIError(status int) string {
	return With(Failure(fmt.Sprint("API Error: ", status)), fmt.Sprint(`"api_error_status":`, status))
}

// Say is a whole message of the model's.
func Say(text string) string {
	return `{"type":"assistant","message":{"content":[{"type":"text","text":` + quote(text) + `}]}}`
}

// Delta is a piece of a message.
func Delta(text string) string {
	return `{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":` + quote(text) + `}}}`
}

// Lifecycle says that a prompt is "queued", "started", "completed" or "cancelled".
func Lifecycle(promptID, state string) string {
	return fmt.Sprintf(`{"type":"command_lifecycle","command_uuid":%q,"state":%q}`, promptID, state)
}

// Mode reports the permission mode.
func Mode(mode string) string {
	return fmt.Sprintf(`{"type":"system","subtype":"status","permissionMode":%q}`, mode)
}

// Request is any request of the CLI's, with its fields as JSON.
func Request(id, fields string) string {
	return fmt.Sprintf(`{"type":"control_request","request_id":%q,"request":{%s}}`, id, fields)
}

// CancelRequest takes a request back.
func CancelRequest(id string) string {
	return fmt.Sprintf(`{"type":"control_cancel_request","request_id":%q}`, id)
}

// Permission asks whether it may run ls.
func Permission(id string) string { return PermissionFor(id, "Bash", `"command":"ls"`) }

// PermissionFor asks whether it may use a tool, with the fields of its input as JSON.
func PermissionFor(id, tool, input string) string {
	return Request(id, fmt.Sprintf(`"subtype":"can_use_tool","tool_name":%q,"input":{%s}`, tool, input))
}

// Hook calls a PreToolUse hook for the tool call "c", which runs a command.
func Hook(id, callback, command string) string {
	return Request(id, fmt.Sprintf(`"subtype":"hook_callback","callback_id":%q,"input":{"hook_event_name":"PreToolUse",`+
		`"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":%s}}`, callback, quote(command)))
}

// PromptHook calls a UserPromptSubmit hook.
func PromptHook(id, callback string) string {
	return Request(id, fmt.Sprintf(`"subtype":"hook_callback","callback_id":%q,"input":{"hook_event_name":"UserPromptSubmit"}`, callback))
}

// MCPMessage passes a JSON-RPC message to one of the host's servers.
func MCPMessage(id, server, message string) string {
	return Request(id, fmt.Sprintf(`"subtype":"mcp_message","server_name":%q,"message":%s`, server, message))
}

// Response replies to a call with a JSON object.
func Response(callID, response string) string {
	return fmt.Sprintf(`{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":%s}}`, callID, response)
}

// Refusal replies to a call with an error.
func Refusal(callID, message string) string {
	return fmt.Sprintf(`{"type":"control_response","response":{"subtype":"error","request_id":%q,"error":%s}}`, callID, quote(message))
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
