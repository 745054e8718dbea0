package dialect

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads the CLI's replies to calls. What a reply lacks is left zero.

// Reply is the CLI's answer to a [Call].
type Reply struct {
	// Request is the id that the call was written with.
	Request string
	// Response is what a success says. It may be nil.
	Response json.RawMessage
	// Refusal is set if it is no success.
	Refusal *Refusal
}

// Refusal is the CLI's error for a call.
type Refusal struct {
	// Code is a word such as "not_found" or "unsupported_request", if the CLI gives one.
	Code    string
	Message string
}

// Error returns the CLI's words.
func (r *Refusal) Error() string {
	return "the CLI refused: " + cmp.Or(r.Message, r.Code, "it gave no reason")
}

func decodeCallReply(o object) *Reply {
	r := &Reply{Request: o.str("request_id"), Response: o.get("response").raw()}
	if o.peek("subtype") == "error" {
		r.Refusal = &Refusal{Code: o.str("error_code"), Message: o.str("error")}
	}
	return r
}

// TookEffect reports whether a [WithdrawCall] or a call of "background_tasks" found its target.
func (r *Reply) TookEffect() bool {
	o := objectOf(r.Response)
	return o.is("cancelled") || o.is("backgrounded")
}

// Model reads the full name in the reply to a call of "set_model". Older CLIs give it only in [Notice.ModelSet].
func (r *Reply) Model() string { return objectOf(r.Response).str("model") }

// ExitsAtAbort says what [Session.ExitsAtAbort] will, if the reply to a [SetupCall] shows that. Only newer CLIs give their version there.
func (r *Reply) ExitsAtAbort() (exits, isShown bool) {
	o := objectOf(r.Response)
	isNewer := o.hasString("claude_code_version")
	return !isNewer, isNewer || o.is("hooks_applied")
}

// Totals reads the CLI's running totals in the reply to a call of "get_usage". It is nil for any other reply.
func (r *Reply) Totals() *Totals {
	session := objectOf(r.Response).object("session")
	totals := &Totals{Cost: money(session, "total_cost_usd"), Models: map[string]turns.Usage{}}
	if totals.Cost == nil {
		return nil
	}
	for name, model := range session.object("model_usage").fields {
		totals.Models[strings.Clone(name)] = modelTokens(model.object())
	}
	return totals
}

// Receipt says what an interrupt did to the inputs that were waiting.
type Receipt struct {
	// Queued lists the ids of those that will still run, and Withdrawn of those that will not.
	Queued, Withdrawn []string
}

// Receipt reads the reply to an [InterruptCall].
func (r *Reply) Receipt() Receipt {
	o := objectOf(r.Response)
	return Receipt{Queued: o.strings("still_queued"), Withdrawn: o.strings("cancelled")}
}

// ContextUse says what fills the model's context, in tokens.
type ContextUse struct {
	Used, Window int64
	Parts        []ContextPart
}

// ContextPart is a share of the context, such as "System prompt" or "Free space".
type ContextPart struct {
	Name   string
	Tokens int64
}

// ContextUse reads the reply to a call of "get_context_usage".
func (r *Reply) ContextUse() ContextUse {
	o := objectOf(r.Response)
	use := ContextUse{Used: o.count("totalTokens"), Window: o.count("maxTokens")}
	for element := range o.get("categories").elements {
		part := element.object()
		use.Parts = append(use.Parts, ContextPart{Name: part.str("name"), Tokens: part.count("tokens")})
	}
	return use
}

// MCPStatus describes one MCP server.
type MCPStatus struct {
	Name string
	// Status is a word such as "connected", "pending", "failed" or "disabled".
	Status string
	// Error says why it failed.
	Error string
	Tools []string
}

// MCPStatus reads the reply to a call of "mcp_status".
func (r *Reply) MCPStatus() []MCPStatus {
	var servers []MCPStatus
	for element := range objectOf(r.Response).get("mcpServers").elements {
		o := element.object()
		servers = append(servers, MCPStatus{Name: o.str("name"), Status: o.str("status"), Error: o.str("error"), Tools: names(o.get("tools"))})
	}
	return servers
}

// Rewind is what a rewind of files would change. Only a dry run says.
type Rewind struct {
	Files                 []string
	Insertions, Deletions int64
}

// Rewind reads the reply to a call of "rewind_files". The CLI may refuse that one inside a
// success, and the error is then a [Refusal].
func (r *Reply) Rewind() (Rewind, error) {
	o := objectOf(r.Response)
	if o.isNot("canRewind") {
		return Rewind{}, &Refusal{Message: o.str("error")}
	}
	return Rewind{Files: o.strings("filesChanged"), Insertions: o.count("insertions"), Deletions: o.count("deletions")}, nil
}

// Info is what a CLI says of itself when it is set up.
type Info struct {
	Commands []CommandInfo
	Models   []ModelInfo
	Agents   []AgentInfo
	// Mode is the permission mode at that time.
	Mode string
	// Raw is the whole response, which also describes the account.
	Raw json.RawMessage
}

// CommandInfo describes a slash command. Its Name has no slash.
type CommandInfo struct {
	Name, Description, ArgumentHint string
}

// ModelInfo describes a model on offer.
type ModelInfo struct {
	// Name is for setting the model, and Title for people.
	Name, Title, Description string
	// Efforts lists the levels of effort that it can be set to.
	Efforts []string
	// FullName is the model that Name stands for, as events give it. An older CLI does not say.
	FullName string
}

// AgentInfo describes a kind of subagent.
type AgentInfo struct {
	Name, Description string
}

// Info reads the reply to a [SetupCall].
func (r *Reply) Info() Info {
	o := objectOf(r.Response)
	info := Info{Mode: o.str("current_permission_mode"), Raw: append(json.RawMessage(nil), r.Response...)}
	for element := range o.get("commands").elements {
		c := element.object()
		info.Commands = append(info.Commands, CommandInfo{c.str("name"), c.str("description"), c.str("argumentHint")})
	}
	for element := range o.get("models").elements {
		m := element.object()
		info.Models = append(info.Models, ModelInfo{
			m.str("value"), m.str("displayName"), m.str("description"), m.strings("supportedEffortLevels"), m.str("resolvedModel"),
		})
	}
	for element := range o.get("agents").elements {
		a := element.object()
		info.Agents = append(info.Agents, AgentInfo{a.str("name"), a.str("description")})
	}
	return info
}
