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
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Options is a planner's policy. The zero value is a good default, but see LoadZone.
type Options struct {
	// Attempts is the most tries of one request, the first included. Zero means 5.
	Attempts int
	// LongestWait is how far off a usage limit's reset may be. Zero means 6 hours.
	LongestWait time.Duration
	// Continuation is what a retry sends. Empty means "Please continue.".
	Continuation string
	// LoadZone finds the zone of a reset that is given only as a clock time. Pass
	// [time.LoadLocation]; this package reads no files. Without it only UTC is known.
	LoadZone func(name string) (*time.Location, error)
}

func (o Options) attempts() int { return cmp.Or(o.Attempts, 5) }

// Planner plans the retry of one thread's latest input. The zero value is ready.
// It is not safe for concurrent use. Its JSON holds all but the Options.
type Planner struct {
	Options Options
	s       state
}

// stateFormat is the version of the JSON of a Planner and of a Storm.
const stateFormat = 1

type state struct {
	Format   int     `json:"format"`
	Seq      int64   `json:"seq,omitempty"`
	TurnOpen bool    `json:"turn_open,omitempty"`
	Latest   request `json:"latest,omitzero"`
	// Retried is what Latest retries, until Latest is in a turn.
	Retried request `json:"retried,omitzero"`
}

// request is an accepted input, and what has become of it.
type request struct {
	ID      string `json:"id"`
	Text    string `json:"text,omitempty"`
	Attempt int    `json:"attempt"`
	// Resets holds those that the attempts before it waited for.
	Resets []time.Time `json:"resets,omitempty"`

	// Status is empty until it is in a turn.
	Status  turns.Status `json:"status,omitempty"`
	Failure failure      `json:"failure,omitzero"`

	Dropped bool `json:"dropped,omitempty"`
	// Drops counts its retries that were dropped.
	Drops int `json:"drops,omitempty"`
	// Stopped is why its plan has ended, if it has.
	Stopped Reason    `json:"stopped,omitempty"`
	Manual  time.Time `json:"manual,omitzero"`
}

type failure struct {
	At           time.Time      `json:"at"`
	Category     turns.Category `json:"category"`
	RetryAfterMS int64          `json:"retry_after_ms,omitempty"`
	Reset        time.Time      `json:"reset,omitzero"`
	UnknownZone  bool           `json:"unknown_zone,omitempty"`
	Undelivered  bool           `json:"undelivered,omitempty"`
	Jitter       float64        `json:"jitter,omitempty"`
}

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
		if b.Input == s.Latest.ID {
			s.drop()
		}
	case *turns.InputJoined:
		s.takenUp(b.Input)
	case *turns.TurnStarted:
		s.TurnOpen = true
		s.takenUp(b.Inputs...)
	case *turns.TurnCompleted:
		s.TurnOpen = false
		if s.Latest.ID != "" && slices.Contains(b.Inputs, s.Latest.ID) {
			s.Latest.Status, s.Retried = b.Status, request{}
			s.Latest.Failure = p.failureOf(b, cmp.Or(e.At, now).UTC(), random)
		}
	case *turns.InterruptRequested:
		// While the input waits behind another turn, it is that turn that is stopped.
		if s.Latest.Status != "" || !s.TurnOpen {
			s.stop(Interrupted)
		}
	}
}

func (s *state) accept(in *turns.InputAccepted) {
	last := s.Latest
	s.Latest, s.Retried = request{ID: in.Input, Text: in.Text, Attempt: 1}, request{}
	if in.RetryOf == "" {
		return
	}
	s.Latest.Attempt = 2 // at least, if what it retries was not seen
	if in.RetryOf == last.ID {
		s.Latest.Attempt, s.Latest.Resets, s.Retried = last.Attempt+1, last.Resets, last
		if reset := last.Failure.Reset; !reset.IsZero() && last.Manual.IsZero() {
			s.Latest.Resets = append(slices.Clip(last.Resets), reset)
		}
	}
}

func (s *state) takenUp(inputs ...string) {
	if s.Latest.ID != "" && slices.Contains(inputs, s.Latest.ID) {
		s.Latest.Status, s.Retried = turns.StatusRunning, request{}
	}
}

// drop restores the plan that a dropped retry came from, unless the retry was
// itself told to stop.
func (s *state) drop() {
	if s.Retried.ID == "" {
		s.Latest.Dropped = true
		return
	}
	s.Retried.Stopped = s.Latest.Stopped
	s.Retried.Drops++
	s.Latest, s.Retried = s.Retried, request{}
}

func (s *state) stop(why Reason) {
	if s.Latest.ID != "" {
		s.Latest.Stopped = why
	}
}

func (p *Planner) failureOf(done *turns.TurnCompleted, at time.Time, random float64) failure {
	f := failure{At: at, Category: turns.CategoryUnknown, Undelivered: done.Undelivered, Jitter: unit(random)}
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

// Cancel ends the plan for the latest input, now or when it fails.
func (p *Planner) Cancel() { p.s.stop(Cancelled) }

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
