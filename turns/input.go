package turns

import "regexp"

// InputAccepted fires when the host accepts a user message. The input then
// ends in exactly one turn, or is dropped.
type InputAccepted struct {
	// Input is its id. Inputs that have none count "input-1", "input-2", ….
	Input string `json:"input"`
	Text  string `json:"text,omitempty"`
	// RetryOf is the input that this one retries. It marks the input as the
	// system's, so a host can hide it.
	RetryOf string `json:"retry_of,omitempty"`
	// Attachments lists what it holds besides its text.
	Attachments []Attachment `json:"attachments,omitempty"`
	// Verbatim says that the text goes to the model as it is, so it is no slash command.
	Verbatim bool `json:"verbatim,omitempty"`
	// Priority is "now", "next" or "later", if the host gave one.
	Priority Priority `json:"priority,omitempty"`
	// ContextOnly says that it is added to the conversation, and asks the model nothing.
	ContextOnly bool `json:"context_only,omitempty"`
}

// Priority says when an input is taken up that comes while the thread has work.
type Priority string

// The priorities. The zero value means [PriorityNext].
const (
	PriorityNow   Priority = "now"   // it ends the turn, and gets the next
	PriorityNext  Priority = "next"  // it joins the turn after a tool call, or else gets the next
	PriorityLater Priority = "later" // it waits for a turn of its own, after the work before it and its retries
)

var slashCommand = regexp.MustCompile(`^/([\pL\pN_][\pL\pN_:.-]*)(?:\s|$)`)

// Command returns the name of the slash command that the text is written as, or "".
// "/compact now" gives "compact". A path, as in "/etc/hosts is wrong", is no command.
func (in *InputAccepted) Command() string {
	found := slashCommand.FindStringSubmatch(in.Text)
	if in.Verbatim || found == nil {
		return ""
	}
	return found[1]
}

// Attachment describes an image or a document. Events never hold its bytes.
type Attachment struct {
	// Kind is "image" or "document".
	Kind      string `json:"kind"`
	MediaType string `json:"media_type,omitempty"`
	// Size is in bytes, and zero if the message only refers to the data.
	Size int64 `json:"size,omitempty"`
}

// InputJoined fires when the open turn takes up one more input. It does not
// fire for the inputs that a turn starts with.
type InputJoined struct {
	Input string `json:"input"`
}

// InputDropped fires for an accepted input that will be in no turn.
type InputDropped struct {
	Input  string `json:"input"`
	Reason string `json:"reason,omitempty"`
	// Withdrawn says that the provider cancelled it in its queue, as it does when the
	// host takes an input back. It is not set for one that was lost or refused.
	Withdrawn bool `json:"withdrawn,omitempty"`
}
