package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/store"
)

const (
	// pollInterval is how often the host looks for idle threads, and for what other hosts have stored.
	pollInterval = 100 * time.Millisecond
	// wakeGrace is how long a CLI gets to wake after a task, as in the bridge's Wait.
	wakeGrace = 500 * time.Millisecond
	// parallelTakeOvers leaves most of the store's connections to the threads that run.
	parallelTakeOvers = 4
)

// sweepInterval is how often it looks for lapsed leases, due retries and a storm.
func (h *Host) sweepInterval() time.Duration { return min(h.opts.Lease/4, time.Second) }

func (h *Host) startUpkeep(leftOpen []store.ThreadInfo) {
	var ctx context.Context
	ctx, h.endUpkeep = context.WithCancel(h.background)
	sweep := sweeper{host: h, putOff: map[string]time.Time{}}
	h.upkeep.Go(func() { _ = h.scheduler.Run(ctx) }) // its error is only that the context has ended
	h.upkeep.Go(func() {
		sweep.takeUp(ctx, leftOpen)
		h.repeat(ctx, "look for due threads", h.sweepInterval(), sweep.takeUpDue)
	})
	h.upkeep.Go(func() { h.repeat(ctx, "share the storm", h.sweepInterval(), h.shareStorm) })
	h.upkeep.Go(func() { h.repeat(ctx, "look for new events", pollInterval, h.pollForFollowers) })
	h.upkeep.Go(func() {
		for ; ctx.Err() == nil; pause(ctx, pollInterval) {
			h.letIdleThreadsGo()
		}
	})
}

// repeat logs the first of a run of failures.
func (h *Host) repeat(ctx context.Context, job string, interval time.Duration, do func(context.Context) error) {
	for failing := false; ctx.Err() == nil; pause(ctx, interval) {
		round, cancel := context.WithTimeout(ctx, h.opts.Lease)
		err := do(round)
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			h.opts.Log.Error("claudeturns: the host cannot "+job+", and keeps trying", "error", err)
		}
		failing = err != nil
	}
}

func (h *Host) shareStorm(ctx context.Context) error {
	storm, err := h.store.MergeStorm(ctx, h.opts.Account, h.scheduler.Storm())
	h.scheduler.MergeStorm(storm)
	return err
}

// sweeper gives an owner to each thread that needs one. Reopening it does the rest.
type sweeper struct {
	host *Host
	mu   sync.Mutex
	// putOff holds the threads that could not be opened, until their next try.
	putOff map[string]time.Time
}

func (s *sweeper) takeUpDue(ctx context.Context) error {
	due, err := s.host.store.Due(ctx, time.Now())
	maps.DeleteFunc(s.putOff, func(_ string, until time.Time) bool { return time.Now().After(until) })
	var chosen []store.ThreadInfo
	room := s.host.roomForRetries()
	for _, t := range due {
		isRetry := !t.RetryAt.IsZero() && !t.RetryAt.After(time.Now())
		if !s.putOff[t.Name].IsZero() || !s.host.opts.serves(t.Name) || isRetry && room <= 0 {
			continue
		}
		if chosen = append(chosen, t); isRetry {
			room--
		}
	}
	s.takeUp(ctx, chosen)
	return err
}

// roomForRetries counts the CLIs that could start at once. Further retries wait in the store, where a
// storm still holds them, and a host with room can take them.
func (h *Host) roomForRetries() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	room := h.opts.MaxCLIs
	for _, o := range h.owners {
		if !o.isIdle() || o.retriesSoon() {
			room--
		}
	}
	return room
}

func (s *sweeper) takeUp(ctx context.Context, threads []store.ThreadInfo) {
	var running sync.WaitGroup
	defer running.Wait()
	room := make(chan struct{}, parallelTakeOvers)
	for _, t := range threads {
		room <- struct{}{}
		if ctx.Err() != nil {
			return
		}
		running.Go(func() {
			defer func() { <-room }()
			s.takeUpOne(ctx, t.Name)
		})
	}
}

func (s *sweeper) takeUpOne(ctx context.Context, name string) {
	o, err := s.host.use(ctx, name)
	var lostRace *store.OwnedError
	switch {
	case err == nil:
		o.endUse()
	case ctx.Err() != nil, errors.As(err, &lostRace), errors.Is(err, ErrNotServed), errors.Is(err, ErrClosed):
	default:
		s.host.opts.Log.Error("claudeturns: the host cannot open a thread, and will try again", "thread", name, "error", err)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.putOff[name] = time.Now().Add(s.host.opts.Lease)
	}
}

// letIdleThreadsGo stops the owners that have nothing to do, and as many more as are wanted for
// their slots, the longest idle first.
func (h *Host) letIdleThreadsGo() {
	h.mu.Lock()
	defer h.mu.Unlock()
	var (
		idle        []*owner
		slotsWanted int
	)
	for _, o := range h.owners {
		if o.isIdle() && (h.closing || o.canBeLetGo()) {
			o.askToStop()
		}
		switch holdsSlot := o.cli.holdsSlot.Load(); {
		case o.stopping && holdsSlot:
			slotsWanted--
		case o.cli.waitsForSlot.Load():
			slotsWanted++
		case holdsSlot && o.isIdle():
			idle = append(idle, o)
		}
	}
	slices.SortFunc(idle, func(a, b *owner) int { return a.lastActive.Compare(b.lastActive) })
	for _, o := range idle[:min(max(slotsWanted, 0), len(idle))] {
		o.askToStop()
	}
}

// isIdle is called with the host's lock held. A host that shuts down waits for no background shell.
func (o *owner) isIdle() bool {
	if o.stopping || o.session == nil || o.users > 0 {
		return false
	}
	state := o.session.State()
	if state.Seq > o.storedSeq { // an event is not stored yet, so lastActive is stale
		return false
	}
	mayWake := state.WakeMayFollow && time.Since(o.lastActive) < wakeGrace
	return state.Settled && !mayWake && (len(state.Tasks) == 0 || o.host.closing)
}

// canBeLetGo is for an idle owner. A retry that is not due yet waits in the store, and not here.
func (o *owner) canBeLetGo() bool {
	return !o.retriesSoon() && (!o.cli.holdsSlot.Load() || time.Since(o.lastActive) >= o.host.opts.IdleAfter)
}

func (o *owner) retriesSoon() bool {
	plan, why := o.session.PendingRetry()
	return why == "" && time.Until(plan.At) < o.host.sweepInterval()
}
