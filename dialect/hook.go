package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads the CLI's call of a host's hook, and writes the answer.

// HookRequest is the CLI's call of one of the host's hooks.
type HookRequest struct {
	// Request is the id to answer, and Callback and Event are those of the [HookMatcher].
	Request, Callback, Event string
	// Tool is the call, for an event that is about one.
	Tool *turns.Tool
	// ToolResponse is what that call returned, for "PostToolUse".
	ToolResponse json.RawMessage
	// Prompt is the text, for "UserPromptSubmit". The CLI's own wakes have one too.
	Prompt string
	// Agent is the task of the subagent that it is about, or "" for the main agent.
	Agent string
	// Raw is the whole input, whose fields depend on the event.
	Raw json.RawMessage
}

func decodeHookRequest(id string, request object) *HookRequest {
	input := request.object("input")
	hook := &HookRequest{
		Request: id, Callback: request.str("callback_id"), Event: input.str("hook_event_name"), Prompt: textAsGiven(input.str("prompt")),
		ToolResponse: input.get("tool_response").raw(), Agent: input.str("agent_id"), Raw: request.get("input").raw(),
	}
	if name := input.str("tool_name"); name != "" {
		hook.Tool = decodeToolCall(name, cmp.Or(input.str("tool_use_id"), request.str("tool_use_id")), input.get("tool_input")).Tool
	}
	return hook
}

// IsForPrompt reports that the main agent is about to take up a prompt, or the news of a wake.
func (r *HookRequest) IsForPrompt() bool { return r.Event == onPrompt && r.Agent == "" }

// HookAnswer is a hook's verdict. The zero value has no opinion.
type HookAnswer struct {
	// Allow lets a tool run without asking, for "PreToolUse" and "PermissionRequest".
	Allow bool
	// Deny refuses what is about to happen: the tool does not run, the prompt is discarded,
	// or, for "Stop", the model goes on. After a tool it only tells the model the Reason.
	Deny bool
	// Stop ends the turn. Before a tool it also denies, since the CLI would still run it.
	Stop bool
	// Reason explains any of the three.
	Reason string
	// Input is a JSON object that the tool runs with in place of its own, for "PreToolUse",
	// and with Allow for "PermissionRequest".
	Input json.RawMessage
	// Context is added to what the model reads.
	Context string
	// Raw, if set, is the whole response.
	Raw json.RawMessage
}

type hookOutput struct {
	Continue   json.RawMessage `json:"continue,omitempty"`
	StopReason string          `json:"stopReason,omitempty"`
	Decision   string          `json:"decision,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Specific   *eventOutput    `json:"hookSpecificOutput,omitempty"`
}

type eventOutput struct {
	Event      string          `json:"hookEventName"`
	Permission string          `json:"permissionDecision,omitempty"`
	Reason     string          `json:"permissionDecisionReason,omitempty"`
	Input      json.RawMessage `json:"updatedInput,omitempty"`
	Context    string          `json:"additionalContext,omitempty"`
	Decision   *hookDecision   `json:"decision,omitempty"`
}

type hookDecision struct {
	Behavior  string          `json:"behavior"`
	Input     json.RawMessage `json:"updatedInput,omitempty"`
	Message   string          `json:"message,omitempty"`
	Interrupt bool            `json:"interrupt,omitempty"`
}

// EncodeHookAnswer returns the reply to a hook's call, ending in a newline. It fails if
// the answer holds invalid JSON, contradicts itself, or does not fit the event.
func EncodeHookAnswer(request *HookRequest, answer HookAnswer) ([]byte, error) {
	response, err := answer.response(request.Event)
	if err != nil {
		return nil, fmt.Errorf("answer to a %s hook: %w", request.Event, err)
	}
	return encodeSuccess(request.Request, response)
}

func (a HookAnswer) response(event string) (json.RawMessage, error) {
	if len(a.Raw) > 0 {
		return a.Raw, checkObject(a.Raw)
	}
	if err := a.check(event); err != nil {
		return nil, err
	}
	var out hookOutput
	if a.Stop {
		out.Continue, out.StopReason = json.RawMessage("false"), a.Reason
	}
	specific, refuses, why := eventOutput{Event: event, Context: a.Context}, a.Deny || a.Stop, cmp.Or(a.Reason, "The host's hook refused it.")
	switch {
	case (event == beforeTool || event == beforeSkillCommand) && refuses:
		specific.Permission, specific.Reason = "deny", why
	case event == beforeTool && a.Allow:
		specific.Permission, specific.Reason, specific.Input = "allow", a.Reason, a.Input
	case event == beforeTool:
		specific.Input = a.Input
	case event == PermissionEvent && refuses:
		specific.Decision = &hookDecision{Behavior: "deny", Message: why, Interrupt: a.Stop}
	case event == PermissionEvent && a.Allow:
		specific.Decision = &hookDecision{Behavior: "allow", Input: a.Input}
	case a.Deny:
		out.Decision, out.Reason = "block", why
	}
	if specific.Permission != "" || len(specific.Input) > 0 || specific.Context != "" || specific.Decision != nil {
		out.Specific = &specific
	}
	return json.Marshal(out)
}

func (a HookAnswer) check(event string) error {
	switch {
	case a.Allow && (a.Deny || a.Stop):
		return errors.New("it cannot both allow and refuse")
	case event != beforeTool && event != PermissionEvent && (a.Allow || len(a.Input) > 0):
		return errors.New("only a tool that has not run yet can be allowed, or given another input")
	case event == PermissionEvent && len(a.Input) > 0 && !a.Allow:
		return errors.New("another input needs Allow")
	}
	if err := checkObject(a.Input); err != nil {
		return fmt.Errorf("the tool's input: %w", err)
	}
	return nil
}

// EncodeHookFailure returns the reply for a hook that gave no answer, ending in a newline. It denies what
// the hook guards, unless the hook has IgnoreFailure, and is otherwise no opinion. cli is the reply to the [SetupCall].
func EncodeHookFailure(request *HookRequest, ignoreFailure bool, why string, cli *Reply) []byte {
	// Where the CLI itself discards a prompt for an error, its result says that this is a failure. For a denial it would be a success.
	discardsPrompt := isAboutPrompt(request.Event) && cli != nil && objectOf(cli.Response).is("hook_on_failure_supported")
	if ignoreFailure || !guards(request.Event) || discardsPrompt {
		return EncodeError(request.Request, why)
	}
	line, _ := EncodeHookAnswer(request, HookAnswer{Deny: true, Reason: "The host's hook failed: " + why}) // a denial fits any event
	return line
}

// DeniesPermission reports whether a reply to a hook for [PermissionEvent] is a denial.
func DeniesPermission(reply []byte) bool {
	return objectOf(reply).object("response").object("response").object("hookSpecificOutput").object("decision").peek("behavior") == "deny"
}

// HoldHook returns the hook that a host holds wakes with. Answer its calls with [EncodeHold].
func HoldHook() HookMatcher {
	return HookMatcher{Callback: "claudeturns-hold", Event: onPrompt, Timeout: LongestHookTimeout, IgnoreFailure: true}
}

// EncodeHold returns the reply to a call of [HoldHook], ending in a newline. For hold, pass
// what the translator's MayHoldWake says once it has had every earlier line. A held wake
// calls no model, and its news reaches the model with the next prompt.
func EncodeHold(request *HookRequest, hold bool) []byte {
	answer := HookAnswer{Stop: hold && request.Agent == "", Reason: "Held until the next prompt."}
	line, _ := EncodeHookAnswer(request, answer) // that answer fits any event
	return line
}
