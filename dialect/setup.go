package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/internal/version"
	"github.com/claudeturns/claudeturns/turns"
)

// This file writes the call that a process begins with, which the CLI names "initialize".

// Setup is what a host tells a CLI before the first prompt. It holds for one process.
type Setup struct {
	// SystemPrompt replaces the CLI's own, and AppendSystemPrompt follows it.
	SystemPrompt, AppendSystemPrompt string
	// Resumes says that the process goes on with a saved conversation. The CLI then uses this
	// process's system prompt, and not the one that it saved.
	Resumes bool
	// Agents adds kinds of subagent, by name.
	Agents map[string]Agent
	// Schema is a JSON Schema for the structured output of each turn. See [Setup.CheckStart].
	Schema json.RawMessage
	// SpareAgents lets background agents outlive an interrupt.
	SpareAgents bool
	// SubagentText makes the CLI print a foreground subagent's messages and thinking, as it does a background one's.
	SubagentText bool
	// Hooks and Servers are the host's own hooks, and the names of its MCP servers. The
	// CLI then waits for an answer to each [HookRequest] and [MCPRequest].
	Hooks   []HookMatcher
	Servers []string
}

// Agent defines a kind of subagent.
type Agent struct {
	// Description tells the model when to use it, and Prompt is its system prompt.
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	// Tools lists all that it may use. Nil means those of the main agent.
	Tools           []string `json:"tools,omitzero"`
	DisallowedTools []string `json:"disallowedTools,omitempty"`
	// Model and MaxTurns are optional.
	Model    string `json:"model,omitempty"`
	MaxTurns int    `json:"maxTurns,omitempty"`
}

// HookMatcher says when the CLI calls one of the host's hooks.
type HookMatcher struct {
	// Callback is the host's name for the hook. It comes back in each [HookRequest].
	Callback string
	// Event is the CLI's name, such as "PreToolUse", "UserPromptSubmit" or "Stop".
	Event string
	// Matcher narrows it to some tools, as in "Bash" or "Edit|Write". Empty means all.
	Matcher string
	// Timeout is how long the CLI waits. After it, the tool fails or the prompt is
	// discarded. Zero means [HookTimeout].
	Timeout time.Duration
	// IgnoreFailure makes an error count as no opinion, where it would deny a tool, a permission or a
	// prompt. Older CLIs take every error so: reply with [EncodeHookFailure].
	IgnoreFailure bool
}

// LongestHookTimeout is just below what the CLI's timers can hold, which is 2³¹ ms.
const LongestHookTimeout = 24 * 24 * time.Hour

type setupFields struct {
	SystemPrompt       []string                   `json:"systemPrompt,omitempty"`
	AppendSystemPrompt string                     `json:"appendSystemPrompt,omitempty"`
	UsesSavedPrompt    *bool                      `json:"systemPromptSnapshot,omitempty"`
	Agents             map[string]Agent           `json:"agents,omitempty"`
	Schema             json.RawMessage            `json:"jsonSchema,omitempty"`
	SpareAgents        bool                       `json:"perTaskStopAffordance,omitempty"`
	SubagentText       bool                       `json:"forwardSubagentText,omitempty"`
	Hooks              map[string][]matcherFields `json:"hooks,omitempty"`
	Servers            []string                   `json:"sdkMcpServers,omitempty"`
}

type matcherFields struct {
	Matcher   string   `json:"matcher,omitempty"`
	Callbacks []string `json:"hookCallbackIds"`
	Seconds   float64  `json:"timeout,omitempty"`
	OnFailure string   `json:"onFailure,omitempty"`
}

// SetupCall returns the call that sets a process up. Its Fields are nil if the setup is
// empty. A prompt may follow it at once. Read its reply with [Reply.Info].
//
// It fails if the schema is no JSON object, an agent is incomplete, or the CLI would never call a hook.
func SetupCall(setup Setup) (Call, error) {
	if err := checkObject(setup.Schema); err != nil {
		return Call{}, fmt.Errorf("the schema: %w", err)
	}
	for name, agent := range setup.Agents {
		if name == "" || strings.TrimSpace(agent.Description) == "" || strings.TrimSpace(agent.Prompt) == "" {
			return Call{}, fmt.Errorf("the agent %q needs a name, a description and a prompt", name)
		}
	}
	fields := setupFields{
		AppendSystemPrompt: setup.AppendSystemPrompt, Agents: setup.Agents, Schema: setup.Schema,
		SpareAgents: setup.SpareAgents, SubagentText: setup.SubagentText, Hooks: hookFields(setup.Hooks), Servers: setup.Servers,
	}
	if setup.SystemPrompt != "" {
		fields.SystemPrompt = []string{setup.SystemPrompt}
	}
	if setup.Resumes {
		fields.UsesSavedPrompt = new(bool)
	}
	for _, hook := range setup.Hooks {
		if err := hook.check(); err != nil {
			return Call{}, err
		}
	}
	text, err := json.Marshal(fields)
	if string(text) == "{}" {
		text = nil
	}
	return Call{"initialize", text}, err
}

func hookFields(hooks []HookMatcher) map[string][]matcherFields {
	byEvent := map[string][]matcherFields{}
	for _, hook := range hooks {
		byEvent[hook.Event] = append(byEvent[hook.Event], hook.fields())
	}
	return byEvent
}

// AroundAbort returns the calls to put before and after an interrupt or a prompt for "now", all in one write,
// for a CLI that [Session.ExitsAtAbort]. They take [HoldHook] off and put it back, and end each hook call that
// has no answer yet. The host's other hooks stay on, since they may be guards.
func (s Setup) AroundAbort() (before, after Call) {
	withoutHold := slices.DeleteFunc(slices.Clone(s.Hooks), func(hook HookMatcher) bool { return hook == HoldHook() })
	return s.replacingHooks(withoutHold), s.replacingHooks(s.Hooks)
}

func (s Setup) replacingHooks(hooks []HookMatcher) Call {
	fields, _ := json.Marshal(struct { // it holds only strings and numbers
		SpareAgents  bool                       `json:"perTaskStopAffordance,omitempty"`
		SubagentText bool                       `json:"forwardSubagentText,omitempty"`
		Hooks        map[string][]matcherFields `json:"hooks"`
	}{s.SpareAgents, s.SubagentText, hookFields(hooks)})
	return Call{"initialize", fields}
}

// HasPromptHook reports that the CLI calls the host before each cycle.
func (s Setup) HasPromptHook() bool {
	return slices.ContainsFunc(s.Hooks, func(hook HookMatcher) bool { return hook.Event == onPrompt })
}

// AwaitsReply reports that no prompt may be written before [Setup.CheckReply] has passed. That is so with a
// guard on a skill's commands, which a CLI that lacks the event would run before it prints its version.
func (s Setup) AwaitsReply() bool {
	return slices.ContainsFunc(s.Hooks, func(hook HookMatcher) bool { return hook.Event == beforeSkillCommand })
}

// CheckReply takes the reply to the [SetupCall], and says which hook that process would never call.
// Stop the process if it fails.
func (s Setup) CheckReply(reply *Reply) error {
	cli := objectOf(reply.Response).str("claude_code_version")
	if cli == "" && s.AwaitsReply() { // each CLI that has the event gives its version here
		return fmt.Errorf("this CLI would never call the hook for %s, which is a newer event", beforeSkillCommand)
	}
	return s.checkEvents(cli)
}

func (s Setup) checkEvents(cli string) error {
	for _, hook := range s.Hooks {
		if lacksHookEvent(version.Parse(cli), hook.Event) {
			return fmt.Errorf("CLI %s would never call the hook for %s, which is a newer event", cli, hook.Event)
		}
	}
	return nil
}

// CheckStart says what part of the setup a process has passed over in silence: a schema that it does
// not take, or a hook for an event that came after its version. Stop the process if it fails.
//
// Only the line that begins the first cycle shows that. Give it each line, until isThatLine.
func (s Setup) CheckStart(line []byte) (isThatLine bool, err error) {
	init, ok := Decode(line, 0).Body.(*Session)
	if !ok || !init.Init {
		return false, nil
	}
	if listsTools := init.Catalog != nil && init.Catalog.Tools != nil; listsTools && len(s.Schema) > 0 && !WantsStructuredOutput(init.Catalog) {
		return true, errors.New(`the CLI has passed over the schema: it is not valid, or has a "$schema" or a "format" that this CLI does not know. ` +
			"Newer ones say why if you give it to claude -p --json-schema")
	}
	return true, s.checkEvents(init.ProviderVersion)
}

// WantsStructuredOutput reports whether a session has a schema for the model to fill. It takes nil.
func WantsStructuredOutput(catalog *turns.Catalog) bool {
	return catalog != nil && slices.Contains(catalog.Tools, "StructuredOutput")
}

func (h HookMatcher) fields() matcherFields {
	fields := matcherFields{Matcher: h.Matcher, Callbacks: []string{h.Callback}, Seconds: min(h.Timeout, LongestHookTimeout).Seconds()}
	if guards(h.Event) && !h.IgnoreFailure {
		fields.OnFailure = "block"
	}
	return fields
}

// Setup reads the hooks and the servers of a [SetupCall], as something that stands in for
// the CLI needs them. Each hook has only its Callback and its Event. It reports false for
// any other call.
func (c Call) Setup() (Setup, bool) {
	if c.Subtype != "initialize" {
		return Setup{}, false
	}
	fields := objectOf(c.Fields)
	setup := Setup{Servers: fields.strings("sdkMcpServers")}
	for name, event := range fields.object("hooks").fields {
		for matcher := range event.elements {
			for _, callback := range matcher.object().strings("hookCallbackIds") {
				setup.Hooks = append(setup.Hooks, HookMatcher{Callback: callback, Event: strings.Clone(name)})
			}
		}
	}
	return setup, true
}
