package host

import (
	"context"
	"errors"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
)

// pollInterval is how often the host looks for idle threads, and for what other hosts have stored.
const pollInterval = 100 * time.Millisecond

// sweepInterval is how often it looks for lapsed leases, due retries and a storm.
func (h *Host) sweepInterval() time.Duration { return min(h.opts.Lease/4, time.Second) }

func (h *Host) startUpkeep(leftOpen []store.ThreadInfo) {
	var ctx context.Context
	ctx, h.endUpkeep = context.WithCancel(h.background)
	sweep := sweeper{host: h, reopening: make(chan struct{}, parallelTakeOvers), putOff: map[string]time.Time{}}
	h.upkeep.Go(func() { _ = h.scheduler.Run(ctx) }) // its error is only that the context has ended
	h.upkeep.Go(func() {
		for _, t := range leftOpen {
			sweep.takeUp(ctx, t.Name, false)
		}
		h.repeat(ctx, job{"look for due threads", h.sweepInterval(), h.sweepNow, sweep.takeUpDue})
	})
	for _, j := range []job{
		{"renew its leases", h.opts.Lease / renewalsPerLease, nil, h.renewLeases},
		{"share the storm", h.sweepInterval(), nil, h.shareStorm},
		{"look for new events", pollInterval, nil, h.pollForFollowers},
		{"finish deleting threads", h.opts.Lease, nil, h.finishDeleting},
		{"look for changed threads", watchInterval, nil, h.pollForWatchers},
		{"forget the names of deleted threads", h.opts.Lease, nil, h.forgetDeleted},
	} {
		h.upkeep.Go(func() { h.repeat(ctx, j) })
	}
	h.upkeep.Go(func() {
		for ; ctx.Err() == nil; pause(ctx, pollInterval) {
			h.letIdleThreadsGo()
			h.sweepIfRoomForBacklog()
		}
	})
}

// job is done again after an interval, or sooner at a signal.
type job struct {
	what     string
	interval time.Duration
	signal   <-chan struct{}
	do       func(context.Context) error
}

// repeat logs the first of a run of failures.
func (h *Host) repeat(ctx context.Context, j job) {
	for failing := false; ctx.Err() == nil; {
		err := j.do(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			h.opts.Log.Error("claudeturns: the host cannot "+j.what+", and keeps trying", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-j.signal:
		case <-time.After(j.interval):
		}
	}
}

func (h *Host) shareStorm(ctx context.Context) error {
	storm, err := h.store.MergeStorm(ctx, h.opts.Account, h.scheduler.Storm())
	h.scheduler.MergeStorm(storm)
	return err
}

// persist repeats a read for as long as a lease, so that a restart of the database fails nothing.
func (h *Host) persist(ctx context.Context, read func() error) error {
	for start := time.Now(); ; pause(ctx, retryPause) {
		err := read()
		if err == nil || ctx.Err() != nil || errors.Is(err, sqlstore.ErrBadName) || isClosed(h.closed) || time.Since(start) > h.opts.Lease {
			return err
		}
	}
}
