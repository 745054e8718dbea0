package fuzz

import (
	"errors"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// This file spells out calls and wire lines. It shares no line with the dialect.

// class is what a call is, as far as the table of the closed gate cares.
type class string

const (
	hostCall     class = "host"
	bridgeError  class = "bridge error"
	exitCall     class = "exit"
	message      class = "message" // or a compacting status, or a reset
	toolResult   class = "tool result"
	streamEvent  class = "stream event"
	taskStart    class = "task start"
	taskReport   class = "task report"
	resultLine   class = "result"
	retryLine    class = "retry"
	limitLine    class = "limit"
	requestLine  class = "request"
	controlLine  class = "control" // an init or a lifecycle line, which shows nothing by itself
	rejectedLine class = "rejected"
)

// call is one call to a translator: a line, or else a method.
type call struct {
	class  class
	line   string
	name   string
	method func(*translator.Translator) []turns.Event
	child  bool
	// gap marks a point after a failure at which the CLI could run a whole wake.
	gap bool
	// wakeDue says that the simulated CLI has a wake queued before this call.
	wakeDue bool
	// hook is set if the simulated CLI calls the hook for prompts just before this call.
	hook hookCall
}

func (c call) apply(tr *translator.Translator) []turns.Event {
	if c.method != nil {
		return c.method(tr)
	}
	return tr.Received([]byte(c.line))
}

func (c call) String() string { return c.name + c.line }

// GoString keeps rapid's report of a failing case readable.
func (c call) GoString() string { return "\n" + c.String() }

func accept(id string) call {
	return call{class: hostCall, name: "accept " + id, method: func(tr *translator.Translator) []turns.Event {
		return tr.Accepted(translator.Input{ID: id, Text: "A request."})
	}}
}

// sends is a line that the host writes.
func sends(text string) call {
	return call{class: hostCall, name: "send " + text, method: func(tr *translator.Translator) []turns.Event { return tr.Sent([]byte(text)) }}
}

// prompt has no uuid if the id is empty.
func prompt(id, text string, fields ...string) call {
	body := fmt.Sprintf(`"message":{"content":%q}`, text)
	return sends(line(hostCall, append([]string{`"type":"user"`, body, when(id != "", str("uuid", id))}, fields...)...).line)
}

func cancels(id string) call {
	return sends(`{"type":"control_request","request_id":"cancel","request":{"subtype":"cancel_async_message",` + str("message_uuid", id) + `}}`)
}

func echo(id string) call {
	return line(controlLine, `"type":"user","message":{"content":"A request."},"isReplay":true`, str("uuid", id))
}

func version(number string) string { return str("claude_code_version", number) }

func compactionFails(why string) call {
	return system(message, "status", `"compact_result":"failed"`, str("compact_error", why))
}

func skillEnds(id, status string) call {
	return system(taskReport, "task_notification", str("task_id", id), str("status", status), `"skip_transcript":true`)
}

// skillStarts is a control line because it begins a cycle, as an init does.
func skillStarts(id string) call {
	return system(controlLine, "task_started", str("task_id", id), `"task_type":"local_agent","description":"/survey","skip_transcript":true`)
}

func commandPrints(text string) call { return assistant("output", "<synthetic>", textBlock(text)) }

func drop(id string) call {
	return call{class: hostCall, name: "drop " + id, method: func(tr *translator.Translator) []turns.Event { return tr.Dropped(id) }}
}

func resolve(id string) call {
	return call{class: hostCall, name: "resolve " + id, method: func(tr *translator.Translator) []turns.Event {
		return tr.Resolved(id, turns.OutcomeAllowed)
	}}
}

var (
	interrupt = call{class: hostCall, name: "interrupt", method: (*translator.Translator).InterruptSent}
	exit      = call{class: exitCall, name: "exit", method: func(tr *translator.Translator) []turns.Event { return tr.Exited(nil) }}
	// brokenPipe is a bridge error.
	brokenPipe = call{class: bridgeError, name: "bridge error", method: func(tr *translator.Translator) []turns.Event {
		return tr.BridgeFailed(errors.New("the pipe broke"))
	}}
)

// line makes an object of fields, leaving out those that are empty.
func line(c class, fields ...string) call {
	var present []string
	for _, field := range fields {
		if field != "" {
			present = append(present, field)
		}
	}
	text := "{" + strings.Join(present, ",") + "}"
	return call{class: c, line: text, child: strings.Contains(text, `"parent_tool_use_id":"`)}
}

func str(key, value string) string { return fmt.Sprintf("%q:%q", key, value) }

func when(condition bool, field string) string {
	if condition {
		return field
	}
	return ""
}

func names(ids ...string) string {
	return when(len(ids) > 0, `"user_message_uuids":["`+strings.Join(ids, `","`)+`"]`)
}

const (
	fromWake         = `"origin":{"kind":"task-notification"}`
	noModelCall      = `"num_turns":0`
	now              = `"priority":"now"`
	putsBack         = `"capabilities":["interrupt_requeue_taken_v1"]`
	hookReplacedText = "UserPromptSubmit operation blocked by hook:\nThe SDK host reconnected before its prompt hook answered, so this prompt was not submitted."
	abortText        = "API Error: Request was aborted."
	resetEpoch       = `1798200000`
	limitText        = "You've hit your session limit · resets 12pm (UTC)"
)

func system(c class, subtype string, fields ...string) call {
	return line(c, append([]string{`"type":"system"`, str("subtype", subtype)}, fields...)...)
}

func initLine(fields ...string) call { return system(controlLine, "init", fields...) }

func lifecycle(id, state string) call {
	return line(controlLine, `"type":"command_lifecycle"`, str("command_uuid", id), str("state", state))
}

func assistant(id, model, block string, fields ...string) call {
	body := fmt.Sprintf(`"message":{"id":%q,"model":%q,"content":[%s]}`, id, model, block)
	return line(message, append([]string{`"type":"assistant"`, body}, fields...)...)
}

func textBlock(text string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }

func says(id, text string, fields ...string) call {
	return assistant(id, "sonnet", textBlock(text), fields...)
}

func calls(id, tool string, fields ...string) call {
	block := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{"command":"make","prompt":"Look."}}`, id, tool)
	return assistant("m-"+id, "sonnet", block, fields...)
}

func apiError(label, text string, fields ...string) call {
	return assistant("error", "<synthetic>", textBlock(text), append(fields, str("error", label))...)
}

func returns(id string, fields ...string) call {
	body := fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":"Done."}]}`, id)
	return line(toolResult, append([]string{`"type":"user"`, body}, fields...)...)
}

func under(callID string) string { return str("parent_tool_use_id", callID) }

func streamed(event string, fields ...string) call {
	return line(streamEvent, append([]string{`"type":"stream_event"`, `"event":` + event, `"parent_tool_use_id":null`}, fields...)...)
}

func messageStart(id string, fields ...string) call {
	return streamed(fmt.Sprintf(`{"type":"message_start","message":{"id":%q}}`, id), fields...)
}

func delta(text string) call {
	return streamed(fmt.Sprintf(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}`, text))
}

func abandoned(id string) call {
	return streamed(`{"type":"message_stop"}`, fmt.Sprintf(`"abandoned_blocks":{"api_message_id":%q,"from_block_index":0}`, id))
}

func result(subtype string, isError bool, fields ...string) call {
	return line(resultLine, append([]string{str("subtype", subtype), fmt.Sprintf(`"is_error":%t`, isError), `"type":"result"`}, fields...)...)
}

// erasedResult ends a cycle that an interrupt has stopped at its prompt hook.
func erasedResult(fields ...string) call {
	return result("error_during_execution", true, append(fields, noModelCall, `"terminal_reason":"aborted_streaming"`)...)
}

func rateLimit(status string) call {
	return line(limitLine, `"type":"rate_limit_event"`,
		`"rate_limit_info":{`+str("status", status)+`,"rateLimitType":"five_hour","resetsAt":`+resetEpoch+`}`)
}

func taskStarted(id, callID string, fields ...string) call {
	return system(taskStart, "task_started", append([]string{str("task_id", id), str("tool_use_id", callID)}, fields...)...)
}

func taskNotification(id, status string) call {
	return system(taskReport, "task_notification", str("task_id", id), str("status", status), str("summary", "A report."))
}

func promptHook(id, text string) call {
	return line(requestLine, `"type":"control_request"`, str("request_id", id),
		`"request":{"subtype":"hook_callback","callback_id":"claudeturns-hold","input":{"hook_event_name":"UserPromptSubmit",`+str("prompt", text)+`}}`)
}

// hookCalled is the call of a prompt hook that the host answers by itself.
var hookCalled = call{class: hostCall, name: "a prompt hook is called", method: func(tr *translator.Translator) []turns.Event {
	return tr.HookCalled(&dialect.HookRequest{Event: "UserPromptSubmit", Prompt: "News."})
}}

func defers(id string) call {
	return call{class: hostCall, name: "defer " + id, method: func(tr *translator.Translator) []turns.Event {
		return tr.Deferred([]byte(`{"type":"user",` + str("uuid", id) + `}`))
	}}
}

func keeps(id string) call {
	return call{class: hostCall, name: "keep " + id, method: func(tr *translator.Translator) []turns.Event { return tr.Keep(id) }}
}

var (
	hostStops = call{class: hostCall, name: "the host stops", method: func(tr *translator.Translator) []turns.Event {
		tr.HostStops()
		return nil
	}}
	budgetSpent = call{class: hostCall, name: "the budget is spent", method: func(tr *translator.Translator) []turns.Event {
		return tr.BudgetSpent("It is spent.")
	}}
)

func spentSoFar(dollars string) call {
	return line(controlLine, `"type":"control_response"`,
		`"response":{"subtype":"success","request_id":"cost","response":{"session":{"total_cost_usd":`+dollars+`,"model_usage":{}}}}`)
}

func asks(id, callID string) call {
	return line(requestLine, `"type":"control_request"`, str("request_id", id),
		`"request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"make"},`+str("tool_use_id", callID)+`}`)
}

var (
	interruptMarker = line(controlLine, `"type":"user"`, `"message":{"content":[`+textBlock("[Request interrupted by user]")+`]}`)
	cancelConfirmed = line(controlLine, `"type":"control_response","response":{"request_id":"cancel","response":{"cancelled":true}}`)
	compacting      = system(message, "status", `"status":"compacting"`)
	requesting      = system(controlLine, "status", `"status":"requesting"`)
	compacted       = system(message, "compact_boundary")
	noResponse      = assistant("none", "<synthetic>", textBlock("No response requested."))
	// A held wake's result gives no drain of its own, so it is no resultLine.
	heldNotice = system(message, "informational", `"content":"Stopped.","prevent_continuation":true,"prompt_submit_outcome":{"prompt_kept":true}`)
	heldResult = line(controlLine, `"type":"result","subtype":"success"`, fromWake, noModelCall)
	apiRetry   = system(retryLine, "api_retry", `"attempt":1,"retry_delay_ms":500,"error_status":529,"error":"overloaded"`)
)
