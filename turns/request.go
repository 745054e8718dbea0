package turns

import "encoding/json"

// RequestOpened fires when the provider waits for an answer from the host. It
// is never suppressed: an agent is blocked until someone answers.
type RequestOpened struct {
	Request string      `json:"request"`
	Kind    RequestKind `json:"kind"`
	// Tool is the call that needs permission or asks the question. If it has a
	// Plan, the permission is that plan's approval.
	Tool *Tool `json:"tool,omitempty"`
	// ItemID and TaskID name the call and its task, if they are shown.
	ItemID string `json:"item_id,omitempty"`
	TaskID string `json:"task_id,omitempty"`
	// Raw is the provider's own request.
	Raw json.RawMessage `json:"raw,omitempty"`
	// Subtype is the provider's word for the request, such as "can_use_tool",
	// "hook_callback" or "elicitation".
	Subtype string `json:"subtype,omitempty"`
	// Suggestions lists what the provider offers to change for "always allow".
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	// Warning is why the provider asks, if it says. Show it to whoever answers. It can hold
	// a terminal's escape codes.
	Warning string `json:"warning,omitempty"`
	// OnlyOnce says that no "always allow" is to be offered, whatever the Suggestions are.
	OnlyOnce bool `json:"only_once,omitempty"`
	// DefaultNo says that a stray key must not allow the call, so a dialog should open on its refusal.
	DefaultNo bool `json:"default_no,omitempty"`
	// MayHold marks the call of a prompt hook that is surely for a wake which would be suppressed.
	// A hook that stops it there keeps it from calling a model or running a tool.
	MayHold bool `json:"may_hold,omitempty"`
}

// Suggestion is one change to the permissions.
type Suggestion struct {
	Kind SuggestionKind `json:"kind"`
	// Behavior is what its Rules do: "allow", "deny" or "ask".
	Behavior    string   `json:"behavior,omitempty"`
	Rules       []Rule   `json:"rules,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	Directories []string `json:"directories,omitempty"`
	// Destination is the provider's word for where the change is kept, such as
	// "session" or "localSettings".
	Destination string `json:"destination,omitempty"`
}

// SuggestionKind says what a suggestion changes, and so which of its fields are set.
type SuggestionKind string

// The kinds of suggestion.
const (
	SuggestAddRules          SuggestionKind = "add_rules"          // Rules, Behavior
	SuggestReplaceRules      SuggestionKind = "replace_rules"      // Rules, Behavior
	SuggestRemoveRules       SuggestionKind = "remove_rules"       // Rules, Behavior
	SuggestSetMode           SuggestionKind = "set_mode"           // Mode
	SuggestAddDirectories    SuggestionKind = "add_directories"    // Directories
	SuggestRemoveDirectories SuggestionKind = "remove_directories" // Directories
)

// Rule matches tool calls.
type Rule struct {
	Tool string `json:"tool"`
	// Pattern narrows it to some calls, such as "npm test:*". Empty means all.
	Pattern string `json:"pattern,omitempty"`
}

// RequestKind says what a request asks for.
type RequestKind string

// The kinds of request.
const (
	RequestPermission RequestKind = "permission" // may this tool run?
	RequestQuestion   RequestKind = "question"   // the model asks the user
	RequestOther      RequestKind = "other"      // anything else; see Raw
)

// RequestResolved closes a request.
type RequestResolved struct {
	Request string  `json:"request"`
	Outcome Outcome `json:"outcome"`
	// Response is what the host wrote, if that is known.
	Response json.RawMessage `json:"response,omitempty"`
}

// Outcome says how a request ended.
type Outcome string

// The outcomes of a request.
const (
	OutcomeAllowed   Outcome = "allowed"   // the tool may run
	OutcomeDenied    Outcome = "denied"    // it may not
	OutcomeAnswered  Outcome = "answered"  // any other answer, or one that was not seen
	OutcomeCancelled Outcome = "cancelled" // no answer is wanted any more
)
