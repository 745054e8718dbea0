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
	// parallelTakeOvers leaves most of the store's connections to the threads that run.
	parallelTakeOvers = 4
)

// sweepInterval is how often it looks for lapsed leases, due retries and a storm.
func (h *Host) sweepInterval() time.Duration { return min(h.opts.Lease/4, time.Second) }

func (h *Host) startUpkeep(leftOpen []store.ThreadInfo) {
	var ctx context.Context
	ctx, h.endUpkeep = context.WithCancel(h.background)
	sweep := sweeper{host: h, reopening: make(chan struct{}, parallelTakeOvers), putOff: map[string]time.Time{}}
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
	// reopening has a token for each thread that is being read and closed.
	reopening chan struct{}

	mu sync.Mutex
	// putOff holds the threads that could not be opened, until their next try.
	putOff map[string]time.Time
}

func (s *sweeper) takeUpDue(ctx context.Context) error {
	due, err := s.host.store.Due(ctx, time.Now())
	var chosen []store.ThreadInfo
	room := s.host.roomForRetries()
	s.mu.Lock()
	maps.DeleteFunc(s.putOff, func(_ string, until time.Time) bool { return time.Now().After(until) })
	due = slices.DeleteFunc(due, func(t store.ThreadInfo) bool { return !s.putOff[t.Name].IsZero() })
	s.mu.Unlock()
	for _, t := range due {
		if !s.host.opts.serves(t.Name) || hasDueRetry(t) && room <= 0 {
			continue
		}
		if chosen = append(chosen, t); hasDueRetry(t) {
			room--
		}
	}
	s.takeUp(ctx, chosen)
	return err
}

func hasDueRetry(t store.ThreadInfo) bool { return !t.RetryAt.IsZero() && !t.RetryAt.After(time.Now()) }

// takeUp waits only for the work on the store. Configure may take its time, and holds up no other thread.
func (s *sweeper) takeUp(ctx context.Context, threads []store.ThreadInfo) {
	for _, t := range threads {
		select {
		case s.reopening <- struct{}{}:
		case <-ctx.Done():
			return
		}
		o := s.host.startUnlessOwned(t)
		if o == nil {
			<-s.reopening
			continue
		}
		s.host.upkeep.Go(func() { s.watchOpening(o) })
	}
}

func (s *sweeper) watchOpening(o *owner) {
	select {
	case <-o.reopened:
	case <-o.done:
	}
	<-s.reopening
	select {
	case <-o.ready:
	case <-o.done:
	}
	var lostRace *store.OwnedError
	if isClosed(o.ready) || o.err == nil || errors.As(o.err, &lostRace) {
		return
	}
	s.host.opts.Log.Error("claudeturns: the host cannot open a thread, and will try again", "thread", o.name, "error", o.err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.putOff[o.name] = time.Now().Add(s.host.opts.Lease)
}

// startUnlessOwned returns nil if the thread has an owner here, or may not get one.
func (h *Host) startUnlessOwned(t store.ThreadInfo) *owner {
	serves := h.opts.serves(t.Name)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !serves || h.closing || h.owners[t.Name] != nil {
		return nil
	}
	o := h.addOwner(t.Name)
	o.isForRetry = hasDueRetry(t)
	go o.run()
	return o
}
