package schedule

import (
	"slices"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// ThreadOptions connects one thread to a scheduler. Every field is needed.
type ThreadOptions struct {
	// Name is unique among the account's threads.
	Name string
	// Lock guards the thread's translator, and with it the planner.
	Lock    sync.Locker
	Planner *retry.Planner
	// Send is called with Lock held, for a plan that has just been claimed. It must
	// accept the retry under a fresh id, pass the events to [Thread.Observe], and
	// write the prompt or queue it. Other threads' retries wait until it returns.
	Send func(retry.Plan)
}

// Thread is one thread's place in a scheduler. Hold its lock to call any method.
type Thread struct {
	s    *Scheduler
	opts ThreadOptions

	// Guarded by the thread's lock.
	closed   bool
	sending  bool   // Send is in progress
	inFlight string // the input that holds a slot
	inTurn   bool   // it is in the open turn
	release  func() // frees that slot; nil while it is still Run's

	// Guarded by the scheduler's.
	at     time.Time
	index  int
	queued bool
}

// Thread adds a thread, and calls [UseSystemZones] on its planner. If that was restored with a plan, call
// [Thread.Refresh].
func (s *Scheduler) Thread(opts ThreadOptions) *Thread {
	UseSystemZones(opts.Planner)
	return &Thread{s: s, opts: opts}
}

// UseSystemZones lets a planner that has no LoadZone find time zones as [time.LoadLocation] does.
func UseSystemZones(planner *retry.Planner) {
	if planner.Options.LoadZone == nil {
		planner.Options.LoadZone = time.LoadLocation
	}
}

// Observe takes every event of the thread, in order, in place of the planner.
func (t *Thread) Observe(events ...turns.Event) {
	for _, e := range events {
		if e.Type() == turns.TypeItemDelta {
			continue // most events are, and they bear on no plan
		}
		random := 0.0
		if e.Type() == turns.TypeTurnCompleted {
			random = t.s.Jitter()
		}
		t.opts.Planner.Observe(e, t.s.now(), random)
		t.Track(e)
	}
}

// Track is [Thread.Observe] for events that the planner has been given already.
func (t *Thread) Track(events ...turns.Event) {
	for _, e := range events {
		if e.Type() == turns.TypeItemDelta {
			continue
		}
		t.followRetry(e)
		now := t.s.now()
		t.s.mu.Lock()
		t.s.storm.Observe(t.opts.Name, e, now)
		t.s.mu.Unlock()
		t.Refresh()
	}
}

// followRetry frees a retry's slot at its first model output, or at its end.
func (t *Thread) followRetry(e turns.Event) {
	if accepted, ok := e.Body.(*turns.InputAccepted); ok && t.sending && t.inFlight == "" {
		t.inFlight, t.inTurn = accepted.Input, false
	}
	if t.inFlight == "" {
		return
	}
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		t.inTurn = slices.Contains(b.Inputs, t.inFlight)
	case *turns.InputJoined:
		t.inTurn = t.inTurn || b.Input == t.inFlight
	case *turns.InputDropped:
		if b.Input == t.inFlight {
			t.releaseSlot()
		}
	case *turns.ItemStarted, *turns.TurnCompleted:
		if t.inTurn && e.Turn != "" {
			t.releaseSlot()
		}
	}
}

func (t *Thread) releaseSlot() {
	if t.release != nil {
		t.release()
	}
	t.inFlight, t.release = "", nil
}

// Plan returns the pending retry, with the account's storm taken into account,
// or the reason why there is none. Spacing and the cap can make it leave later.
func (t *Thread) Plan() (retry.Plan, retry.Reason) {
	return t.opts.Planner.Plan(retry.Query{Now: t.s.now(), Storm: t.s.Storm()})
}

// Refresh sets the timer anew. Call it after changing the planner directly, as
// with its Cancel or Manual.
func (t *Thread) Refresh() {
	plan, _ := t.Plan() // with no plan the time is zero, which clears the timer
	if t.closed {
		plan = retry.Plan{}
	}
	t.s.place(t, plan.At)
}

// Close takes the thread out of the scheduler. Send is not called afterwards.
func (t *Thread) Close() {
	t.closed = true
	t.releaseSlot()
	t.Refresh()
}

// fire sends the retry if it is still due. One that is in flight keeps the slot.
// Checking and sending are one step under the thread's lock.
func (t *Thread) fire() (inFlight, sent bool) {
	t.opts.Lock.Lock()
	defer t.opts.Lock.Unlock()
	plan, why := t.Plan()
	if t.closed || why != "" || plan.At.After(t.s.now()) || !t.opts.Planner.Claim(plan) {
		t.Refresh()
		return false, false
	}
	t.releaseSlot() // an earlier retry that a newer input has overtaken
	t.sending = true
	t.opts.Send(plan)
	t.sending = false
	if t.inFlight != "" {
		t.release = t.s.keepSlot()
	}
	return t.inFlight != "", true
}
