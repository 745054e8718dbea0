package turns

import "encoding/json"

// Status is the state of a turn, an item or a task.
type Status string

// The statuses.
const (
	StatusRunning     Status = "running"     // not over yet
	StatusCompleted   Status = "completed"   // ended well
	StatusFailed      Status = "failed"      // ended on an error
	StatusInterrupted Status = "interrupted" // cut short; for a task, stopped
	StatusWithdrawn   Status = "withdrawn"   // streamed text that the provider took back
)

// Item is one thing that an agent said or did.
type Item struct {
	// ID is unique in the thread: "i1", "i2", ….
	ID   string   `json:"id,omitempty"`
	Kind ItemKind `json:"kind"`
	// Parent is the id of the call that launched the subagent whose item this is.
	Parent string `json:"parent,omitempty"`
	Status Status `json:"status"`
	Text   string `json:"text,omitempty"`
	// Tool is set for every kind but message, reasoning and compaction.
	Tool *Tool `json:"tool,omitempty"`
	// Error is the API error that a delegation or a compaction died on. An
	// ordinary failed call has its output instead.
	Error *Error `json:"error,omitempty"`
	// MessageUUID is the provider's id of the message that holds the item.
	MessageUUID string `json:"message_uuid,omitempty"`
}

// ItemKind says what an item is, and so which fields of its [Tool] are set.
type ItemKind string

// The kinds of item.
const (
	KindMessage    ItemKind = "message"     // Item.Text
	KindReasoning  ItemKind = "reasoning"   // Item.Text
	KindCommand    ItemKind = "command"     // Command, Description, ExitCode
	KindFileRead   ItemKind = "file_read"   // Path
	KindFileChange ItemKind = "file_change" // Path, Edits, Hunks
	KindSearch     ItemKind = "search"      // Query, Path
	KindWebSearch  ItemKind = "web_search"  // Query, Links
	KindWebFetch   ItemKind = "web_fetch"   // URL, Query
	KindDelegation ItemKind = "delegation"  // Description, Prompt, Agent
	KindTool       ItemKind = "tool"        // any other call; Server for an MCP tool, Command for one that watches a command
	KindCompaction ItemKind = "compaction"  // the context is being summarised
)

// Tool is a tool call. Every call has a name and its raw input, and an output
// once it has returned. The other fields depend on the [ItemKind].
type Tool struct {
	Name string `json:"name,omitempty"`
	// CallID is the provider's id of the call.
	CallID      string          `json:"call_id,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	Description string          `json:"description,omitempty"`
	Command     string          `json:"command,omitempty"`
	// ExitCode is nil if the command did not run to its end within the call.
	ExitCode *int   `json:"exit_code,omitempty"`
	Path     string `json:"path,omitempty"`
	Edits    []Edit `json:"edits,omitempty"`
	// Hunks is what a call that has returned did to its file, if the provider says. It is truer than Edits:
	// it covers every occurrence, and is known for a file whose old text is not.
	Hunks []Hunk `json:"hunks,omitempty"`
	Query string `json:"query,omitempty"`
	URL   string `json:"url,omitempty"`
	// Agent is the type of subagent, and Prompt what it was asked.
	Agent  string `json:"agent,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Server string `json:"server,omitempty"`
	// Questions is what the model asks the user.
	Questions []Question `json:"questions,omitempty"`
	Output    string     `json:"output,omitempty"`
	// Attachments describes the images and documents that the call returned.
	Attachments []Attachment `json:"attachments,omitempty"`
	// Plan is the text of a plan that the model wants approved.
	Plan string `json:"plan,omitempty"`
	// Links lists the pages that a web search found.
	Links []Link `json:"links,omitempty"`
	// InputChanged is the provider's word that the call ran with another input than
	// the model gave. A completed call has the input that ran if the host gave it, and
	// otherwise the model's: the provider does not print what a hook script changed.
	InputChanged bool `json:"input_changed,omitempty"`
	// Denied says that the call did not run, since a person, a rule or a hook refused it. Its item has failed,
	// or was interrupted if the denial also stopped the turn.
	Denied bool `json:"denied,omitempty"`
}

// Link is a web page.
type Link struct {
	Title string `json:"title,omitempty"`
	URL   string `json:"url"`
}

// Edit is one replacement in a file.
type Edit struct {
	Old string `json:"old"`
	New string `json:"new"`
	// All says that every occurrence of Old is replaced.
	All bool `json:"all,omitempty"`
	// OldUnknown says that New takes the place of a whole file or notebook cell whose text is not recorded, so
	// an empty Old does not mean a new one. That is so until the call has returned, and for a subagent's overwrite.
	OldUnknown bool `json:"old_unknown,omitempty"`
}

// Hunk is one changed stretch of a file, as in a unified diff. Lines count from 1.
type Hunk struct {
	OldStart int `json:"old_start"`
	OldLines int `json:"old_lines"`
	NewStart int `json:"new_start"`
	NewLines int `json:"new_lines"`
	// Lines each begin with " ", "-" or "+", or with a backslash for a remark, and have no newline.
	Lines []string `json:"lines,omitempty"`
}

// Question is one question to the user.
type Question struct {
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	// Multiple says that several options may be chosen.
	Multiple bool `json:"multiple,omitempty"`
	// Header is a word or two that labels the question.
	Header string `json:"header,omitempty"`
	// Descriptions is empty, or has one for each of the Options.
	Descriptions []string `json:"descriptions,omitempty"`
}

// Step is one entry of a plan.
type Step struct {
	// ID is set in a task list, and empty in a to-do list.
	ID   string `json:"id,omitempty"`
	Text string `json:"text"`
	// Status is "pending", "in_progress" or "completed".
	Status string `json:"status"`
}
