package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
)

const (
	// parallelTakeOvers leaves most of the store's connections to the threads that run.
	parallelTakeOvers = 4
	duePage           = 64
)

// sweeper gives an owner to each thread that needs one. Reopening it does the rest.
type sweeper struct {
	host *Host
	// reopening has a token for each thread that is being read and closed.
	reopening chan struct{}
	// retriesFirst changes with each round that has room, so that neither kind of work starves the other.
	retriesFirst bool
	// foundMore says that this round has had no room for some thread.
	foundMore bool

	mu sync.Mutex
	// putOff holds the threads that could not be opened, until their next try.
	putOff map[string]time.Time
}

// takeUpDue takes each thread whose owner is gone, and as many of the others as there is room for.
func (s *sweeper) takeUpDue(ctx context.Context) error {
	s.mu.Lock()
	maps.DeleteFunc(s.putOff, func(_ string, until time.Time) bool { return time.Now().After(until) })
	s.mu.Unlock()
	err := s.takeUpEach(ctx, sqlstore.Lapsed)
	if !s.host.hasRoom() {
		return err
	}
	needs := []sqlstore.Need{sqlstore.Waiting, sqlstore.Retrying}
	if s.retriesFirst {
		needs[0], needs[1] = needs[1], needs[0]
	}
	s.retriesFirst = !s.retriesFirst
	s.foundMore = false
	err = cmp.Or(err, s.takeUpEach(ctx, needs[0]), s.takeUpEach(ctx, needs[1]))
	s.host.setBacklog(s.foundMore) // a thread that was let go meanwhile waits for the next round
	return err
}

func (s *sweeper) takeUpEach(ctx context.Context, need sqlstore.Need) error {
	needsRoom, now := need != sqlstore.Lapsed, time.Now()
	for after := (sqlstore.DueThread{}); ctx.Err() == nil; {
		page, err := s.host.store.Due(ctx, need, now, after, duePage)
		for _, after = range page {
			switch {
			case !s.mayTake(after.Name):
			case needsRoom && !s.host.hasRoom():
				s.foundMore = true
				return nil
			default:
				s.takeUp(ctx, after.Name, needsRoom)
			}
		}
		if len(page) < duePage {
			return err
		}
	}
	return nil
}

func (s *sweeper) mayTake(name string) bool {
	s.mu.Lock()
	isPutOff := !s.putOff[name].IsZero()
	s.mu.Unlock()
	return !isPutOff && s.host.opts.serves(name)
}

// takeUp waits only for the work on the store. Configure may take its time, and holds up no other thread.
func (s *sweeper) takeUp(ctx context.Context, name string, isAdmitted bool) {
	select {
	case s.reopening <- struct{}{}:
	case <-ctx.Done():
		return
	}
	if o := s.host.startUnlessOwned(name, isAdmitted); o != nil {
		s.host.upkeep.Go(func() { s.watchOpening(o) })
	} else {
		<-s.reopening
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
func (h *Host) startUnlessOwned(name string, isAdmitted bool) *owner {
	serves := h.opts.serves(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !serves || h.closing || h.owners[name] != nil {
		return nil
	}
	o := h.addOwner(name)
	o.isAdmitted = isAdmitted
	go o.run()
	return o
}
