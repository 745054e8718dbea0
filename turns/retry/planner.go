// Package retry decides which request to retry, and when, from turn events.
//
// It is pure: the time and a random number are arguments. A [Planner] serves one
// thread and a [Storm] one account. Both are plain values that survive JSON,
// jitter included. Package schedule does the waiting.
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
	// Attempts is the most tries of one request, the first included. Zero means 5.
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

// Planner plans the retry of one thread's latest input. An input that ends as a
// local turn, or that the host withdraws, does not count as the latest.
//
// The zero value is ready. It is not safe for concurrent use. Its JSON holds all
// but the Options.
type Planner struct {
	Options Options
	s       state
}

// stateFormat is the version of the JSON of a Planner and of a Storm.
const stateFormat = 1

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
	s.Seq = e.Seq
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		s.accept(b)
	case *turns.InputDropped:
		s.drop(b)
	case *turns.InputJoined:
		s.takeUp(b.Input)
	case *turns.TurnStarted:
		s.TurnOpen = true
		s.takeUp(b.Inputs...)
	case *turns.Notice:
		if s.TurnOpen && (b.Kind == turns.NoticeContextCleared || b.Kind == turns.NoticeHookBlocked) {
			s.TurnReplaces = true
		}
	case *turns.TurnCompleted:
		s.complete(b, p.failureOf(b, cmp.Or(e.At, now).UTC(), random))
	case *turns.InterruptRequested:
		s.interrupt()
	}
}

func (p *Planner) failureOf(done *turns.TurnCompleted, at time.Time, random float64) failure {
	f := failure{At: at, Category: turns.CategoryUnknown, Undelivered: done.Undelivered, Merged: len(done.Inputs) > 1, Jitter: unit(random)}
	if e := done.Error; e != nil {
		f.Category, f.RetryAfterMS, f.Reset = e.Category, e.RetryAfterMS, e.ResetsAt.UTC()
		if f.Reset.IsZero() && e.ResetClock.Zone != "" {
			zone := p.zone(e.ResetClock.Zone)
			if f.UnknownZone = zone == nil; zone != nil {
				f.Reset = resolve(e.ResetClock, zone, at)
			}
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
func (p *Planner) Cancel() { p.s.cancel() }

// Manual plans a retry at now, as a person asks for one: whatever the error, the
// attempt or the storm. The latest input's turn must have failed or been interrupted.
func (p *Planner) Manual(now time.Time) (Plan, Reason) {
	r := &p.s.Latest
	if why := r.unfinished(); why != "" {
		return Plan{}, why
	}
	r.Manual, r.Stopped, r.Drops = now.UTC(), "", 0
	return p.Plan(Query{Now: now})
}

// Claim reports whether the plan is still the latest, and if so takes it, so
// that it is sent once. Accept its input next, with Plan.RetryOf, under the same
// lock. Claim does not look at the time.
func (p *Planner) Claim(plan Plan) bool {
	r := &p.s.Latest
	if plan.RetryOf != r.ID || plan.Attempt != r.Attempt+1 {
		return false
	}
	if _, why := p.Plan(Query{Now: plan.At}); why != "" {
		return false
	}
	r.Stopped = Claimed
	return true
}

// MarshalJSON writes the planner's state.
func (p Planner) MarshalJSON() ([]byte, error) {
	p.s.Format = stateFormat
	return json.Marshal(p.s)
}

// UnmarshalJSON reads the state, and leaves the Options as they are.
func (p *Planner) UnmarshalJSON(data []byte) error {
	var s state
	if err := json.Unmarshal(data, &s); err != nil {
		return fmt.Errorf("retry state: %w", err)
	}
	if err := checkFormat(s.Format); err != nil {
		return err
	}
	s.Format = 0
	p.s = s
	return nil
}

func checkFormat(format int) error {
	if format != stateFormat {
		return fmt.Errorf("retry state: it has format %d, and this release reads format %d", format, stateFormat)
	}
	return nil
}
