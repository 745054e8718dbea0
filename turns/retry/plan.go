package retry

import (
	"cmp"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Plan is a retry to send.
type Plan struct {
	// At is when to send it. It may be in the past.
	At time.Time `json:"at"`
	// RetryOf is the input that it retries. Send it under a fresh id.
	RetryOf string `json:"retry_of"`
	// Attempt counts the original request as 1, so the first retry is 2.
	Attempt int `json:"attempt"`
	// Text is the continuation, or the input's own text if that was undelivered or
	// is a slash command.
	Text string `json:"text"`
	// Verbatim says that Text was sent as no slash command, and must be sent so again.
	Verbatim bool `json:"verbatim,omitempty"`
}

// Reason says why there is no plan. It is empty if there is one. The set is open.
type Reason string

// The reasons to decline.
const (
	NoInput        Reason = "no_input"        // no input has been accepted
	InProgress     Reason = "in_progress"     // the latest input is pending or in the open turn
	Completed      Reason = "completed"       // its turn went well
	Interrupted    Reason = "interrupted"     // its turn was interrupted, or an interrupt was sent
	Dropped        Reason = "dropped"         // it was dropped, or as many of its retries as there are attempts
	Cancelled      Reason = "cancelled"       // [Planner.Cancel] was called
	Claimed        Reason = "claimed"         // [Planner.Claim] has taken the plan
	NotRetryable   Reason = "not_retryable"   // waiting does not help with this error
	AttemptsUsed   Reason = "attempts_used"   // [Options.Attempts] is reached
	NoReset        Reason = "no_reset"        // the usage limit gave no reset
	UnknownZone    Reason = "unknown_zone"    // the reset's zone was not found; see [Options.LoadZone]
	ResetTooFar    Reason = "reset_too_far"   // the reset is beyond [Options.LongestWait]
	ResetUsed      Reason = "reset_used"      // an attempt has already waited for this reset
	BeyondDeadline Reason = "beyond_deadline" // the wait and the attempt would not fit
	Expired        Reason = "expired"         // it has been due for over [Options.LongestOverdue]
)

// Query is what a plan depends on besides the thread's events.
type Query struct {
	Now time.Time
	// Storm is the account's. The zero value is calm.
	Storm Storm
	// Deadline, if not zero, is when the caller must be done, and AttemptTime is
	// how long it expects an attempt to take.
	Deadline    time.Time
	AttemptTime time.Duration
}

const (
	resetMargin    = 15 * time.Second // for the difference between two clocks
	resetJitter    = 30 * time.Second
	boundaryJitter = 15 * time.Second // leaves most of the minute's quota to use
	overloadedBase = 5 * time.Second
	serverBase     = time.Minute
	maxDoublings   = 10 // only a raised cap on attempts gets this far
)

// Plan returns the retry for the latest input, or the reason why there is none.
// It changes nothing, and gives the same plan until something is observed or the
// plan expires.
func (p *Planner) Plan(q Query) (Plan, Reason) {
	r := &p.s.Latest
	if why := cmp.Or(r.unfinished(), r.Stopped); why != "" {
		return Plan{}, why
	}
	if r.Drops >= p.Options.attempts() {
		return Plan{}, Dropped
	}
	at := r.Manual
	if at.IsZero() {
		due, why := p.due(r)
		if why != "" {
			return Plan{}, why
		}
		at = q.Storm.RetryAt(due, r.Failure.Jitter)
		if p.Options.expired(later(due, r.Failure.At), q.Now) {
			return Plan{}, Expired
		}
	}
	if !q.Deadline.IsZero() && later(at, q.Now).Add(q.AttemptTime).After(q.Deadline) {
		return Plan{}, BeyondDeadline
	}
	plan := Plan{At: at, RetryOf: r.ID, Attempt: r.Attempt + 1, Text: cmp.Or(p.Options.Continuation, "Please continue.")}
	input := turns.InputAccepted{Text: r.Text, Verbatim: r.Verbatim}
	if r.Failure.Undelivered && r.Text != "" || input.Command() != "" && !r.Failure.Merged {
		plan.Text, plan.Verbatim = r.Text, r.Verbatim
	}
	return plan, ""
}

// unfinished is the reason that rules out even a manual retry.
func (r *request) unfinished() Reason {
	switch {
	case r.ID == "":
		return NoInput
	case r.Dropped:
		return Dropped
	case r.Status == "" || r.Status == turns.StatusRunning:
		return InProgress
	case r.Status != turns.StatusFailed && r.Status != turns.StatusInterrupted:
		return Completed
	}
	return ""
}

// due is the policy: when to retry each kind of failure, storms aside.
func (p *Planner) due(r *request) (at time.Time, why Reason) {
	if r.Status == turns.StatusInterrupted {
		return at, Interrupted
	}
	f, doublings := r.Failure, min(max(r.Attempt-1, 0), maxDoublings)
	switch f.Category {
	case turns.CategoryUsageLimit:
		at, why = f.Reset.Add(resetMargin+part(resetJitter, f.Jitter)), p.resetProblem(r)
	case turns.CategoryRateLimit:
		at = nextMinute(f.At.Add(minWait)).Add(part(boundaryJitter, f.Jitter))
		if f.RetryAfterMS > 0 {
			at = f.At.Add(ClampRetryAfter(time.Duration(min(f.RetryAfterMS, maxWait.Milliseconds())) * time.Millisecond))
		}
	case turns.CategoryOverloaded:
		wait := overloadedBase << doublings
		at = f.At.Add(wait + part(wait, f.Jitter))
	case turns.CategoryServer, turns.CategoryConnection:
		wait := serverBase << doublings
		at = f.At.Add(wait + part(wait/4, f.Jitter))
	default:
		return at, NotRetryable
	}
	if r.Attempt >= p.Options.attempts() {
		why = AttemptsUsed
	}
	return at, why
}

func (p *Planner) resetProblem(r *request) Reason {
	switch f := r.Failure; {
	case f.UnknownZone:
		return UnknownZone
	case f.Reset.IsZero():
		return NoReset
	case slices.ContainsFunc(r.Resets, f.Reset.Equal):
		return ResetUsed
	case f.Reset.Sub(f.At) > cmp.Or(p.Options.LongestWait, 6*time.Hour):
		return ResetTooFar
	}
	return ""
}
