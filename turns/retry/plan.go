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
	// RetryOf is the input that it retries, or for a wake the last input before it. Send it under a fresh id.
	RetryOf string `json:"retry_of"`
	// Attempt counts the original request as 1, so the first retry is 2.
	Attempt int `json:"attempt"`
	// Text is the continuation, unless Again is set and the input has a text.
	Text string `json:"text"`
	// Again says that the input itself has to be sent again, with any files that it had: it is a slash command,
	// or the conversation may lack it. If that holds for several inputs of the turn, Text has all of theirs.
	Again bool `json:"again,omitempty"`
	// Verbatim says that Text was sent as no slash command, and must be sent so again.
	Verbatim bool `json:"verbatim,omitempty"`
	// Cut says that the work was cut by its host's stopping, and not refused by the API. It is due at once, even in a storm.
	Cut bool `json:"cut,omitempty"`
}

// Reason says why there is no plan. It is empty if there is one. The set is open.
type Reason string

// The reasons to decline.
const (
	NoInput        Reason = "no_input"        // no input has been accepted
	InProgress     Reason = "in_progress"     // a turn is open, or an input is pending that is not deferred or for "later"
	Completed      Reason = "completed"       // the last turn that counts went well
	Interrupted    Reason = "interrupted"     // it was interrupted, or an interrupt was sent since it began
	Dropped        Reason = "dropped"         // the last input was dropped and nothing else is owed, or as many retries as there are attempts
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

// Plan returns the retry that is owed, or the reason why there is none. It changes
// nothing, and gives the same plan until something is observed or the plan expires.
func (p *Planner) Plan(q Query) (Plan, Reason) {
	w := &p.s.Work
	if p.s.inProgress() {
		return Plan{}, InProgress
	}
	at, why := p.owed(q.Now)
	switch {
	case why != "":
		return Plan{}, why
	case w.Claimed:
		return Plan{}, Claimed
	case w.Manual.IsZero() && !w.Failure.HostStopped:
		at = q.Storm.RetryAt(at, w.Failure.Jitter)
	}
	if !q.Deadline.IsZero() && later(at, q.Now).Add(q.AttemptTime).After(q.Deadline) {
		return Plan{}, BeyondDeadline
	}
	return Plan{
		At: at, RetryOf: w.ID, Attempt: w.Attempt + 1, Text: p.text(), Again: w.Again, Verbatim: w.Verbatim, Cut: w.Failure.HostStopped,
	}, ""
}

// Owes reports that a retry is planned or under way, or will be planned if the inputs in flight leave the plan
// standing. An input for "later" should wait while this holds.
func (p *Planner) Owes(now time.Time) bool {
	return p.stands(now) || slices.ContainsFunc(p.s.Open, func(in input) bool { return in.Sender != person })
}

// SendsAgain returns the input for which a plan would have [Plan.Again] set, or "". A host need keep no other input's files.
func (p *Planner) SendsAgain() string {
	if !p.s.Work.Again {
		return ""
	}
	return p.s.Work.ID
}

func (p *Planner) text() string {
	return cmp.Or(p.s.Work.Text, p.Options.Continuation, "Please continue.")
}

func (p *Planner) stands(now time.Time) bool {
	_, why := p.owed(now)
	return why == ""
}

// owed says when the work is due, whatever is in flight.
func (p *Planner) owed(now time.Time) (time.Time, Reason) {
	w := &p.s.Work
	switch why := p.s.nothingToRetry(); {
	case why != "":
		return time.Time{}, why
	case w.Stopped != "" && w.Manual.IsZero():
		return time.Time{}, w.Stopped
	case w.Drops >= p.Options.attempts():
		return time.Time{}, Dropped
	case !w.Manual.IsZero():
		return w.Manual, ""
	}
	due, why := p.due(w)
	if why == "" && p.Options.expired(later(due, w.Failure.At), now) {
		why = Expired
	}
	return due, why
}

// nothingToRetry is the reason that rules out even a manual retry.
func (s *state) nothingToRetry() Reason {
	switch {
	case s.Work.ID != "" && s.Work.isUnfinished():
		return ""
	case s.Lost:
		return Dropped
	case s.Work.ID == "":
		return NoInput
	}
	return Completed
}

// due is the policy: when to retry each kind of failure, storms aside.
func (p *Planner) due(w *work) (at time.Time, why Reason) {
	if w.Status == turns.StatusInterrupted {
		return at, Interrupted
	}
	f, doublings := w.Failure, min(max(w.Attempt-1, 0), maxDoublings)
	switch f.Category {
	case turns.CategoryUsageLimit:
		at, why = f.Reset.Add(resetMargin+part(resetJitter, f.Jitter)), p.resetProblem(w)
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
		if at = f.At; !f.HostStopped {
			return time.Time{}, NotRetryable
		}
	}
	if w.Attempt >= p.Options.attempts() {
		why = AttemptsUsed
	}
	return at, why
}

func (p *Planner) resetProblem(w *work) Reason {
	switch f := w.Failure; {
	case f.UnknownZone:
		return UnknownZone
	case f.Reset.IsZero():
		return NoReset
	case slices.ContainsFunc(w.Resets, f.Reset.Equal):
		return ResetUsed
	case f.Reset.Sub(f.At) > cmp.Or(p.Options.LongestWait, 6*time.Hour):
		return ResetTooFar
	}
	return ""
}
