package turns

import "time"

// Error describes a failure. It is data in an event, not a Go error.
type Error struct {
	Category Category `json:"category"`
	// Message is for people. Its wording is no promise.
	Message string `json:"message"`
	// Code is the most specific label that the provider gave.
	Code         string `json:"code,omitempty"`
	HTTPStatus   int    `json:"http_status,omitempty"`
	RetryAfterMS int64  `json:"retry_after_ms,omitempty"`
	// ResetsAt is when a usage limit lifts, if that is known as an instant.
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// ResetClock is set instead if the reset is known only as a time of day.
	ResetClock ResetClock `json:"reset_clock,omitzero"`
}

// CodeHostStopped is the [Error.Code] of a turn that failed as "exited" because its host was shut down or died.
const CodeHostStopped = "host_stopped"

// ResetClock is a reset as a person would read it: "Jun 9 at 1am (Europe/Oslo)".
// It takes the date of the failure to make an instant of it.
type ResetClock struct {
	// Month and Day are zero if no date was given.
	Month  time.Month `json:"month,omitempty"`
	Day    int        `json:"day,omitempty"`
	Hour   int        `json:"hour"`
	Minute int        `json:"minute"`
	// Zone is a name from the IANA database. It is never empty.
	Zone string `json:"zone"`
}

// Category is the class of a failure, which decides whether a retry can help.
type Category string

// The categories.
const (
	CategoryMaxTurns        Category = "max_turns"         // the cap on model calls
	CategoryBudget          Category = "budget"            // the cap on cost
	CategoryUsageLimit      Category = "usage_limit"       // the plan's allowance, until a reset
	CategoryRateLimit       Category = "rate_limit"        // throttling
	CategoryRefusal         Category = "refusal"           // the model declined
	CategoryMaxOutputTokens Category = "max_output_tokens" // the answer is too long
	CategoryContextTooLong  Category = "context_too_long"  // the prompt is too long
	CategoryBilling         Category = "billing"           // no credit
	CategoryAuth            Category = "auth"              // a bad or expired credential
	CategoryOverloaded      Category = "overloaded"        // the API is at capacity
	CategoryConnection      Category = "connection"        // the API was not reached
	CategoryServer          Category = "server"            // a fault in the API
	CategoryBadRequest      Category = "bad_request"       // the API refused the request
	CategorySchema          Category = "schema"            // the model did not give the structured output
	CategoryBridge          Category = "bridge"            // whatever runs the provider failed
	CategoryExited          Category = "exited"            // the process ended in mid-turn
	CategoryUnknown         Category = "unknown"           // anything else
)
