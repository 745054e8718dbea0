package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
		SpareAgents: setup.SpareAgents, Hooks: map[string][]matcherFields{}, Servers: setup.Servers,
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
		fields.Hooks[hook.Event] = append(fields.Hooks[hook.Event], hook.fields())
	}
	text, err := json.Marshal(fields)
	if string(text) == "{}" {
		text = nil
	}
	return Call{"initialize", text}, err
}

// CheckStart says what part of the setup a process has passed over in silence: a schema that is not
// valid, or a hook for an event that came after its version. Stop the process if it fails.
//
// Give it each line that the process prints, until it reports that it has checked.
func (s Setup) CheckStart(line []byte) (checked bool, err error) {
	init, ok := Decode(line, 0).Body.(*Session)
	if !ok || !init.Init {
		return false, nil
	}
	for _, hook := range s.Hooks {
		if parseVersion(init.ProviderVersion).lacksHookEvent(hook.Event) {
			return true, fmt.Errorf("CLI %s would never call the hook for %s, which is a newer event", init.ProviderVersion, hook.Event)
		}
	}
	if listsTools := init.Catalog != nil && init.Catalog.Tools != nil; listsTools && len(s.Schema) > 0 && !WantsStructuredOutput(init.Catalog) {
		return true, errors.New("the CLI has passed over the schema, so it is not valid: give it to claude -p --json-schema to be told why")
	}
	return true, nil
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
	for _, event := range fields.object("hooks") {
		for matcher := range event.elements {
			for _, callback := range matcher.object().strings("hookCallbackIds") {
				setup.Hooks = append(setup.Hooks, HookMatcher{Callback: callback, Event: strings.Clone(event.key)})
			}
		}
	}
	return setup, true
}
