package dialect

import (
	"encoding/json"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Message is one decoded line. It shares no memory with the line. A line of
// noise, which is known and carries nothing of use, has no Body and no Delta.
type Message struct {
	// Body is what the line says, unless that is a delta.
	Body Body
	// Delta is held by value, because most lines are deltas.
	Delta Delta
	// Parent is the call, and Agent the task, of the subagent that printed the
	// line. Both are empty for the main agent.
	Parent, Agent string
	// Inputs lists the ids of the inputs that the line says it answers.
	Inputs []string
	// Forked says that the subagent is a skill that a slash command runs. Its Parent
	// is no call.
	Forked bool
}

// Child reports whether a subagent printed the line.
func (m *Message) Child() bool { return m.Parent != "" || m.Agent != "" }

// Body is a pointer to one of this package's message structs. Later releases
// may add more.
type Body interface {
	body()
}

// Delta is a fragment of streamed text or thinking, if Text is not empty.
type Delta struct {
	Kind turns.ItemKind
	// Index is the block's place in the streamed message.
	Index int
	// Text may keep a copy of the whole line alive. Copy it to keep it.
	Text string
}

// Invalid is a line that is malformed, too large, too deep or unknown.
type Invalid struct {
	turns.Diagnostic
	// HadTotals says that it is what is left of a result, so that a cost is lost with it.
	HadTotals bool
}

// Session describes the conversation. Fields that the line lacks are empty.
type Session struct {
	turns.SessionUpdated
	// Init says that the line opens a cycle.
	Init bool
	// OneInputPerCycle says that this CLI does not merge queued inputs.
	OneInputPerCycle bool
	// UnmarkedWakes says that this CLI wakes by itself, but never sets [Result.Wake].
	UnmarkedWakes bool
	// MarksWakes says that this CLI sets [Result.Wake] for every wake by a task.
	MarksWakes bool
	// BatchesByKind says that this CLI merges only plain prompts of one priority.
	// Older ones merge all that is queued, and print a task's report only when they wake for it.
	BatchesByKind bool
	// RestartsTotals says that this CLI counts from zero in a resumed session.
	RestartsTotals bool
	// PutsBack says that this CLI returns a cycle's prompts to its queue, if one for "now" comes as it starts.
	// ExitsAtAbort says that this one exits instead, if an abort comes while a host's prompt hook has not answered.
	PutsBack, ExitsAtAbort bool
}

// Requesting says that the main agent's request is going to the API. It is printed only with partial messages.
type Requesting struct{}

// Lifecycle says how far the CLI is with an input. It is no outcome.
type Lifecycle struct {
	Input string
	Stage Stage
	// Refused says that a cancelled input was given up by the CLI, not the host.
	Refused bool
}

// Echo is a prompt that the CLI prints again as it takes it up. It does so only
// with --replay-user-messages.
type Echo struct {
	// ID is the prompt's uuid, or one that the CLI made up if it had none.
	ID string
}

// Withdrawal is the CLI's reply that it has taken queued inputs back.
type Withdrawal struct {
	// Request is the id of the host's [Cancel] or [Interrupt].
	Request string
	// Inputs lists those that the reply names. Older CLIs name none.
	Inputs []string
	// WholeQueue says that inputs with no uuid are gone too.
	WholeQueue bool
}

// Stage is a step in the life of an input or of a compaction or task.
type Stage int

// The stages.
const (
	Queued    Stage = iota + 1 // an input was read, and waits
	Started                    // work began
	Running                    // work goes on
	Finished                   // work is over
	Cancelled                  // an input was given up, before or after it started
	Reported                   // the last word on a finished task or compaction
)

// StreamStart begins a streamed message of the main agent.
type StreamStart struct {
	MessageID string
}

// StreamAbandoned takes back the streamed blocks from an index on.
type StreamAbandoned struct {
	MessageID string
	From      int
}

// Assistant is a whole message, or one block of it.
type Assistant struct {
	UUID, MessageID, Model string
	// Items holds its text, thinking and tool calls, without ids.
	Items []turns.Item
	// Results holds those of tools that ran inside the API.
	Results []ToolResult
	// UnknownBlock is the type of a block that could not be read, if any.
	UnknownBlock string
	// Usage sums the requests to Model that the message took, and Context is the size of the last of them.
	Usage   turns.Usage
	Context int64
	// Advice is what an advisor used meanwhile, by its model. It is not in Usage.
	Advice map[string]turns.Usage
	// Synthetic says that the CLI wrote the message, not a model.
	Synthetic bool
	// Failure is set on the CLI's report of an API error, which has no items.
	Failure *turns.Error
	// NoResponse marks the CLI's "No response requested.", which has no items.
	NoResponse bool
	// Aborted says that the message was cut short.
	Aborted bool
	// Supersedes lists the uuids of messages that this one replaces.
	Supersedes []string
	// Fallback is set if the message says that the API changed the model.
	Fallback *turns.Fallback
}

// User is a line that the CLI adds to the conversation in the user's role.
type User struct {
	UUID    string
	Results []ToolResult
	// Interrupted marks the CLI's "[Request interrupted by user]".
	Interrupted bool
	// InToolUse says that this interrupt stopped a tool, not a call to the model.
	InToolUse bool
}

// Result ends a cycle.
type Result struct {
	Totals
	// Text is the final answer, if the cycle did not fail.
	Text string
	// Failure is set if the result is an error of any kind.
	Failure *turns.Error
	// FlagOnly says that nothing but is_error marks it as one.
	FlagOnly bool
	// Aborted says that the cycle was interrupted.
	Aborted bool
	// InModelCall says that this was in a call to the model, not in a tool.
	InModelCall bool
	// Wake says that the CLI began the cycle for something other than a person.
	Wake bool
	// Unstarted says that the CLI reports no model call at all.
	Unstarted bool
	// Blocked says that a hook refused the prompt.
	Blocked          bool
	StructuredOutput json.RawMessage
	// Denied lists the calls that were not permitted.
	Denied []turns.Tool
	// HookStop says, in words, that a hook stopped or deferred the cycle.
	HookStop string
	// Discarded says that the CLI threw the prompt away. Failure says why.
	Discarded bool
	// Erased says that an abort came as the cycle began, so that its prompts, or its wake's news, are not in the conversation.
	Erased bool
}

// Totals is what has been spent. Each part is nil if it is not given.
type Totals struct {
	// Usage is one cycle's, and the main agent's only.
	Usage *turns.Usage
	// UsageIsShort says that it lacks the last response, as it does when a budget has stopped the cycle.
	UsageIsShort bool
	// Cost and Models are running totals that include subagents.
	Cost   *turns.Money
	Models map[string]turns.Usage
	// Windows gives the size of each model's context.
	Windows map[string]int64
	// Growth is exactly what was spent since the last result.
	Growth *Growth
	// Partial says that more may have been spent.
	Partial bool
}

// Growth is a part of the totals, subagents included.
type Growth struct {
	Cost   turns.Money
	Models map[string]turns.Usage
}

// Task reports on work that may run in the background.
type Task struct {
	ID, CallID string
	// Stage is Started, Running, Finished or Reported.
	Stage Stage
	// Background and Foreground are both false if the line does not say.
	Background, Foreground bool
	// Info holds what the line gives, without SpawnedBy and ItemID.
	Info turns.TaskInfo
	// Run tells the runs of a resumed task apart. A later one sorts higher.
	Run string
	// Unpaused says that the task goes on after a pause.
	Unpaused bool
	// Orphaned says that a resumed CLI reports work which an earlier process left unfinished.
	Orphaned bool
	// Hidden marks the CLI's housekeeping. Forked marks the part of it that is a
	// skill which a slash command runs.
	Hidden, Forked bool
}

// Request asks the host for an answer. Message.Agent names the agent that asks.
type Request struct {
	turns.RequestOpened
	// CallID is the call that it is about, also for a hook, which has no Tool.
	CallID string
	// Hook is set if it is the call of a hook.
	Hook *HookRequest
}

// RequestCancelled withdraws a request.
type RequestCancelled struct {
	Request string
}

// Retrying says that the CLI will repeat a failed API call by itself.
type Retrying struct {
	Failure turns.Error
	Attempt int
}

// Limits reports on usage limits, with the windows that the line names.
type Limits struct {
	turns.LimitsUpdated
	// Hard marks a rejection that no overage pays for.
	Hard bool
	// ResetsAt is the reset of the window that the status is about.
	ResetsAt time.Time
}

// Compaction is a step in summarising the context.
type Compaction struct {
	// Stage is Started, Finished or Reported.
	Stage Stage
	// Failure is set if it finished badly.
	Failure *turns.Error
	// Before and After are the size of the context in tokens, where reported.
	Before, After int64
	// Kept lists the uuids of the messages that stay beside the summary.
	Kept []string
	// Aborted says that the failure is an interrupt. Declined says that it is the
	// CLI's refusal to begin, so that no model was called.
	Aborted, Declined bool
}

// Reset says that the conversation starts anew.
type Reset struct{}

// Notice is a remark by the CLI.
type Notice struct {
	turns.Notice
	// CallID is the call that it is about, if any.
	CallID string
	// UUID is that of a command's output, or of a hook's note that it stopped a prompt.
	UUID string
	// Failure is set if a command's output is an API error.
	Failure *turns.Error
	// Forked says that a command's output is the answer of a forked skill.
	Forked bool
	// PromptKept says that a hook stopped a prompt, which stays in the conversation.
	PromptKept bool
}

// BridgeError is an envelope that reports a failure of the bridge.
type BridgeError struct {
	Text string
}

func (*Invalid) body()          {}
func (*Session) body()          {}
func (*Requesting) body()       {}
func (*Lifecycle) body()        {}
func (*StreamStart) body()      {}
func (*StreamAbandoned) body()  {}
func (*Assistant) body()        {}
func (*User) body()             {}
func (*Result) body()           {}
func (*Totals) body()           {}
func (*Task) body()             {}
func (*Request) body()          {}
func (*RequestCancelled) body() {}
func (*Retrying) body()         {}
func (*Limits) body()           {}
func (*Compaction) body()       {}
func (*Reset) body()            {}
func (*Notice) body()           {}
func (*BridgeError) body()      {}
func (*Echo) body()             {}
func (*Withdrawal) body()       {}
