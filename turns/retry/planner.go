// Package retry decides what work to retry, and when, from turn events.
//
// A [Planner] serves one thread, and gives a [Plan]: what to send, and when. A [Storm] watches one
// account for repeated 429s, which hold its retries back. Package schedule does the waiting.
// Package [turns] defines words such as input and wake, and docs/retry.md has the policy.
//
// It is pure: the time and a random number are arguments. Planners and storms are plain values
// that survive JSON, jitter included.
//
// Observe events, claim a plan and accept the input that it leads to all under
// the one lock that guards the thread's translator. Then a user's input can
// never come between the check and the send.
package retry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Options is a planner's policy. The zero value is a good default, but see LoadZone.
type Options struct {
	// Attempts is the most tries of one piece of work, the first included. Zero means 5.
	Attempts int
	// LongestWait is how long after a failure its usage limit may reset. Zero means 6 hours.
	LongestWait time.Duration
	// LongestOverdue is how long a plan lasts once it is due and has not been sent.
	// Zero means a day, and a negative value for ever.
	LongestOverdue time.Duration
	// Continuation is what a retry sends. Empty means "Please continue.". A slash
	// command is sent again as it was.
	Continuation string
	// LoadZone finds the zone of a reset that is given only as a clock time. Pass
	// [time.LoadLocation], as a scheduler does; this package reads no files. Without it only UTC is known.
	LoadZone func(name string) (*time.Location, error)
}

func (o Options) attempts() int { return cmp.Or(o.Attempts, 5) }

func (o Options) expired(due, now time.Time) bool {
	return o.LongestOverdue >= 0 && now.Sub(due) > cmp.Or(o.LongestOverdue, 24*time.Hour)
}

// Planner plans the retry of what one thread still owes: the work of the last turn that asked a model,
// be that a prompt's or a wake's. A local turn, a withdrawn input and a command such as /compact leave it owed.
//
// The zero value is ready. It is not safe for concurrent use. Its JSON holds all
// but the Options.
type Planner struct {
	Options Options
	s       state
}

// The versions of the JSON of a Planner and of a Storm.
const (
	plannerFormat = 2
	stormFormat   = 1
)

// Observe takes the thread's next event, in constant time. An event that it has
// seen, or that is drain, changes nothing.
//
// A failure happened at the event's time, or at now if it has none. random is a
// fresh number from 0 up to 1, which becomes the jitter of that failure's plan.
func (p *Planner) Observe(e turns.Event, now time.Time, random float64) {
	s := &p.s
	if e.Seq <= s.Seq {
		return
	}
	s.Seq, now = e.Seq, cmp.Or(e.At, now).UTC()
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		due, why := p.owed(now)
		s.accept(b, why == "" && !now.Before(due) && b.Text == p.text())
		s.notePush()
	case *turns.InputDropped:
		s.drop(b)
	case *turns.InputJoined:
		s.setInTurn([]string{b.Input}, true)
	case *turns.TurnStarted:
		s.Turn = turn{Open: true, Woken: len(b.Inputs) == 0}
		s.setInTurn(b.Inputs, true)
		s.notePush()
	case *turns.ItemStarted:
		if e.Turn != "" && b.Item.Kind != turns.KindCompaction {
			s.noteOutput()
		}
	case *turns.Notice:
		if s.Turn.Open && (b.Kind == turns.NoticeContextCleared || b.Kind == turns.NoticeHookBlocked) {
			s.Turn.Replaces = true
		}
	case *turns.TurnCompleted:
		p.complete(b, p.failureOf(b.Error, now, random))
	case *turns.InterruptRequested:
		s.stop(Interrupted)
	case *turns.ProcessExited:
		p.SetDeferred(true, b.Requeued...)
	}
}

func (p *Planner) failureOf(e *turns.Error, at time.Time, random float64) failure {
	f := failure{At: at, Category: turns.CategoryUnknown, Jitter: unit(random)}
	if e == nil {
		return f
	}
	f.Category, f.RetryAfterMS, f.Reset = e.Category, e.RetryAfterMS, e.ResetsAt.UTC()
	f.HostStopped = e.Category == turns.CategoryExited && e.Code == turns.CodeHostStopped
	if f.Reset.IsZero() && e.ResetClock.Zone != "" {
		zone := p.zone(e.ResetClock.Zone)
		if f.UnknownZone = zone == nil; zone != nil {
			f.Reset, f.ToTheMinute = resolve(e.ResetClock, zone, at), true
		}
	}
	return f
}

func (p *Planner) zone(name string) *time.Location {
	if name == "UTC" {
		return time.UTC
	}
	if p.Options.LoadZone != nil {
		if zone, err := p.Options.LoadZone(name); err == nil {
			return zone
		}
	}
	return nil
}

// Cancel ends the plan for every input so far, now or when it fails.
func (p *Planner) Cancel() { p.s.stop(Cancelled) }

// Manual plans a retry at now, as a person asks for one: whatever the error, the attempt or the storm. The
// last turn that counts must have failed or been interrupted. If that retry fails too, it has used no
// attempt and no reset, and a plan that was waiting still stands.
func (p *Planner) Manual(now time.Time) (Plan, Reason) {
	if p.s.inProgress() {
		return Plan{}, InProgress
	}
	if why := p.s.nothingToRetry(); why != "" {
		return Plan{}, why
	}
	w := &p.s.Work
	w.Manual, w.Claimed, w.Drops = now.UTC(), false, 0
	return p.Plan(Query{Now: now})
}

// Claim reports whether the plan is still the latest, and if so takes it, so that it is sent once. Accept its
// input next, under the same lock: that input counts as the retry. Claim does not look at the time.
func (p *Planner) Claim(plan Plan) bool {
	latest, why := p.Plan(Query{Now: plan.At})
	if why != "" || plan.RetryOf != latest.RetryOf || plan.Attempt != latest.Attempt {
		return false
	}
	p.s.Work.Claimed = true
	return true
}

// Unclaim gives back a plan whose input could not be accepted. That counts as a retry that was dropped.
func (p *Planner) Unclaim() {
	if w := &p.s.Work; w.Claimed {
		w.Claimed, w.Manual, w.Drops = false, time.Time{}, w.Drops+1
	}
}

// MarshalJSON writes the planner's state.
func (p Planner) MarshalJSON() ([]byte, error) {
	p.s.Format = plannerFormat
	return json.Marshal(p.s)
}

// UnmarshalJSON reads the state, and leaves the Options as they are.
func (p *Planner) UnmarshalJSON(data []byte) error {
	var s state
	err := json.Unmarshal(data, &s)
	switch {
	case err != nil:
	case s.Format == 1:
		s, err = upgradeFormat1(data)
	default:
		err = checkFormat(s.Format, plannerFormat)
	}
	if err != nil {
		return fmt.Errorf("retry state: %w", err)
	}
	s.Format = 0
	p.s = s
	return nil
}

func checkFormat(format, latest int) error {
	if format != latest {
		return fmt.Errorf("it has format %d, and this release reads up to format %d", format, latest)
	}
	return nil
}
