package turns

import "encoding/json"

// ProcessExited fires last when the provider's process is gone. Nothing is open
// then, and nothing is pending but what it lists. The thread can go on in a new process.
type ProcessExited struct {
	Reason string `json:"reason"`
	// Requeued lists the inputs that are still pending, since the host will send them to a later process.
	// It does so in the order of their acceptance, which this list need not have.
	Requeued []string `json:"requeued,omitempty"`
}

// InterruptRequested fires when the host asks the provider to stop. The turn,
// if there is one, ends only when the provider has stopped.
type InterruptRequested struct{}

// TurnStarted opens a turn. After a failed or interrupted turn it fires only for
// an accepted input.
type TurnStarted struct {
	Initiator Initiator `json:"initiator"`
	Inputs    []string  `json:"inputs,omitempty"`
}

// Initiator says who started a turn.
type Initiator string

// Who can start a turn.
const (
	InitiatorInput    Initiator = "input"    // an accepted input
	InitiatorProvider Initiator = "provider" // the provider, as when background work ends
)

// TurnCompleted closes a turn, after its items. It is the one event that
// carries the turn's failure.
type TurnCompleted struct {
	// Status is completed, failed or interrupted.
	Status Status `json:"status"`
	// Inputs lists all of them, joined ones too, but for those that are Requeued.
	Inputs []string `json:"inputs,omitempty"`
	// Requeued lists the inputs that the provider put back before any model saw them, to make way for a
	// more urgent one. They are pending again, and each will be in a later turn, or be dropped.
	Requeued []string `json:"requeued,omitempty"`
	// Error is set if, and only if, the turn failed.
	Error *Error `json:"error,omitempty"`
	// Undelivered says that the inputs are not in the conversation: the provider never began on
	// them, or an abort erased them as it did.
	Undelivered bool `json:"undelivered,omitempty"`
	// Usage counts the main agent's tokens. It is nil if they were not reported.
	Usage *Usage `json:"usage,omitempty"`
	// Cost is what the thread's total grew by at this turn's result, subagents
	// included. It is nil if no cost was reported. It is also nil for the first turn of a resumed
	// session, if the provider gives only a running total that includes the earlier turns.
	Cost *Money `json:"cost_usd,omitempty"`
	// Checkpoint is the uuid of the main agent's last message.
	Checkpoint       string          `json:"checkpoint,omitempty"`
	StructuredOutput json.RawMessage `json:"structured_output,omitempty"`
	// RunningTasks lists the tasks that outlive the turn.
	RunningTasks []string `json:"running_tasks,omitempty"`
	// Local marks a turn that completed with no call to a model, as for /usage or a
	// prompt that a hook blocked. It is no sign that a failure before it is over, so
	// if only an input could start this turn, only an input can start the next.
	Local bool `json:"local,omitempty"`
}

// ItemStarted opens an item in a turn or a task. A text item starts empty.
type ItemStarted struct {
	Item Item `json:"item"`
}

// ItemDelta adds text to an open item. It fires only if the provider streams,
// and [ItemCompleted] has the whole text anyway, so deltas need not be stored.
type ItemDelta struct {
	ItemID string `json:"item_id"`
	Text   string `json:"text"`
}

// ItemCompleted closes an item, and carries all of it.
type ItemCompleted struct {
	Item Item `json:"item"`
}

// PlanUpdated gives the whole plan after a to-do or task-list tool succeeded. If
// that was in drain, it fires at the start of the next turn.
type PlanUpdated struct {
	Steps []Step `json:"steps"`
	// Parent is the delegation whose subagent keeps this to-do list, if any.
	Parent string `json:"parent,omitempty"`
}

// TaskStarted opens a task: work that runs in the background. It does not fire
// for work that its call waits for. A resumed agent opens again under its old id.
type TaskStarted struct {
	TaskInfo
}

// TaskUpdated reports the progress of an open task.
type TaskUpdated struct {
	TaskInfo
}

// TaskCompleted closes a task, after its items.
type TaskCompleted struct {
	TaskInfo
}

// UsageUpdated gives the thread's totals at each result, suppressed or not.
// They never go down. It also fires at an exit that makes them Partial.
type UsageUpdated struct {
	// TotalCost is nil until the provider has reported a cost.
	TotalCost *Money           `json:"total_cost_usd,omitempty"`
	Models    map[string]Usage `json:"models,omitempty"`
	// ContextUsed and ContextWindow are in tokens, and zero if unknown.
	ContextUsed   int64 `json:"context_used,omitempty"`
	ContextWindow int64 `json:"context_window,omitempty"`
	// DrainCost is the part of TotalCost that came in at suppressed results.
	DrainCost Money `json:"drain_cost_usd,omitempty"`
	// Partial says that some of the totals is an estimate, or that some spend was
	// never reported, as when a process is killed. It then stays set.
	Partial bool `json:"partial,omitempty"`
}

// LimitsUpdated fires for each report on the account's usage limits. A status
// of "allowed" during drain is no evidence that a limit has lifted.
type LimitsUpdated struct {
	Status LimitStatus `json:"status,omitempty"`
	// Windows holds every window seen so far, by a key such as "five_hour".
	Windows map[string]Window `json:"windows,omitempty"`
	Overage *Overage          `json:"overage,omitempty"`
}

// ProviderError reports an error that ends no turn: one that the provider
// retries by itself or went on after, or a bridge error outside a turn.
type ProviderError struct {
	Error     Error `json:"error"`
	WillRetry bool  `json:"will_retry"`
	Attempt   int   `json:"attempt,omitempty"`
}

// Notice is something to show that is neither an item nor an outcome.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	Text string     `json:"text,omitempty"`
	// Error is set for [NoticeLateFailure], and for [NoticeTaskEnded] if an agent
	// died on an API error.
	Error *Error `json:"error,omitempty"`
	// StructuredOutput is set for [NoticeLateOutput].
	StructuredOutput json.RawMessage `json:"structured_output,omitempty"`
	// Replaces lists the [Item.MessageUUID] of items that the provider took back.
	Replaces []string `json:"replaces,omitempty"`
	// Fallback is set for [NoticeModelFallback].
	Fallback *Fallback `json:"fallback,omitempty"`
	// TaskID and OutputFile are set for [NoticeTaskEnded], whose Text is the report.
	TaskID     string `json:"task_id,omitempty"`
	OutputFile string `json:"output_file,omitempty"`
	// Turns and Restored are for [NoticeRewound]. Turns lists those that are abandoned, oldest first. Restored lists
	// those that count again, where the conversation returns to a branch that it had left.
	Turns    []string `json:"turns,omitempty"`
	Restored []string `json:"restored,omitempty"`
}

// Fallback is a change of model that the provider made by itself.
type Fallback struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Reason is the provider's word, such as "overloaded" or "refusal".
	Reason string `json:"reason,omitempty"`
}

// NoticeKind says what a notice is about.
type NoticeKind string

// The kinds of notice.
const (
	NoticeModelFallback    NoticeKind = "model_fallback"    // another model took over
	NoticeCompacted        NoticeKind = "compacted"         // the context was summarised
	NoticeSummary          NoticeKind = "summary"           // follows compacted; the text is what the model now has of the conversation
	NoticeContextCleared   NoticeKind = "context_cleared"   // the conversation starts anew
	NoticePermissionDenied NoticeKind = "permission_denied" // a call was refused without asking
	NoticeHookBlocked      NoticeKind = "hook_blocked"      // a hook blocked the prompt, or stopped or deferred the turn
	NoticeCommandOutput    NoticeKind = "command_output"    // what a slash command printed
	NoticeSuperseded       NoticeKind = "superseded"        // earlier messages are replaced
	NoticeTaskEnded        NoticeKind = "task_ended"        // a report on work that is no open task
	NoticeLateFailure      NoticeKind = "late_failure"      // a failure came after its turn had ended
	NoticeLateOutput       NoticeKind = "late_output"       // so did a structured output or an answer
	NoticeErased           NoticeKind = "erased"            // an abort erased a wake; the text, if known, is the news that the model has missed
	NoticeRewound          NoticeKind = "rewound"           // the conversation goes on from before some turns; only in a saved session
	NoticeInfo             NoticeKind = "info"              // the provider's own remark
	NoticeWarning          NoticeKind = "warning"           // the provider's own warning
)

// DrainSuppressed reports output that is not shown, because it follows a failed
// or interrupted turn and answers no input, or because its owner has ended.
// Streamed fragments do not fire it; their whole message does.
type DrainSuppressed struct {
	// AfterTurn is the latest turn to have ended.
	AfterTurn string      `json:"after_turn,omitempty"`
	Source    DrainSource `json:"source"`
	Kind      DrainKind   `json:"kind"`
	TaskID    string      `json:"task_id,omitempty"`
	// Item is what would have been shown. It has no id. A result has its whole call, as that would have completed.
	Item *Item `json:"item,omitempty"`
	// Text describes what has no item, such as a notice or a task.
	Text  string `json:"text,omitempty"`
	Error *Error `json:"error,omitempty"`
	// Duplicate says that another event reports the same failure as Error.
	Duplicate        bool            `json:"duplicate,omitempty"`
	StructuredOutput json.RawMessage `json:"structured_output,omitempty"`
}

// DrainSource says where drain came from.
type DrainSource string

// The sources of drain.
const (
	SourceWake   DrainSource = "wake"   // the main agent
	SourceTask   DrainSource = "task"   // a subagent or other background work
	SourceBridge DrainSource = "bridge" // whatever runs the provider
)

// DrainKind says what was suppressed.
type DrainKind string

// The kinds of drain.
const (
	DrainMessage      DrainKind = "message"       // text, thinking or a tool call
	DrainToolResult   DrainKind = "tool_result"   // the result of a call that is not shown
	DrainError        DrainKind = "error"         // an API or bridge error
	DrainResult       DrainKind = "result"        // the end of a cycle
	DrainCompaction   DrainKind = "compaction"    // a step of a compaction
	DrainReset        DrainKind = "reset"         // the conversation starts anew
	DrainNotice       DrainKind = "notice"        // what would have been a notice
	DrainTaskStarted  DrainKind = "task_started"  // work began
	DrainTaskProgress DrainKind = "task_progress" // unannounced work went on
	DrainTaskEnded    DrainKind = "task_ended"    // unannounced work ended
	DrainHeld         DrainKind = "held"          // a whole wake, which a hook stopped before it called a model
)

// Diagnostic reports a line or a call that was not acted on.
type Diagnostic struct {
	Code    DiagnosticCode `json:"code"`
	Message string         `json:"message"`
	// Excerpt is the start of the offending text.
	Excerpt string `json:"excerpt,omitempty"`
	// Line is its line number, from 1, when a file is replayed.
	Line int `json:"line,omitempty"`
}

// DiagnosticCode says what was wrong.
type DiagnosticCode string

// The codes of a diagnostic.
const (
	CodeMalformed      DiagnosticCode = "malformed"       // no JSON object, or it lacks an id that it needs
	CodeTooLarge       DiagnosticCode = "too_large"       // over a limit for a line: bytes or fields
	CodeTooDeep        DiagnosticCode = "too_deep"        // over the limit for nesting
	CodeTooMany        DiagnosticCode = "too_many"        // over the limit for open things or steps
	CodeUnknownMessage DiagnosticCode = "unknown_message" // a type that this release does not know
	CodeDuplicateID    DiagnosticCode = "duplicate_id"    // the id is already open or pending
	CodeUnknownID      DiagnosticCode = "unknown_id"      // the id is not open or pending
)

// Unknown is an event of a type that this release does not know. It encodes to
// the fields that it was decoded from.
type Unknown struct {
	Type Type
	// Fields holds all but the envelope's fields.
	Fields map[string]json.RawMessage
}
