package host_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestTheCapHoldsAndTheLongestIdleMakesRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{MaxCLIs: 2})
	for _, name := range []string{"old", "young", "third"} {
		s.run(h.Thread(name), "hello")
	}
	s.expect("old", "hello completed exit")
	s.expect("young", "hello completed")
	for i := range 8 {
		s.send(h.Thread(fmt.Sprint(i)), "drip 20")
	}
	for i := range 8 {
		s.await(h.Thread(fmt.Sprint(i)), is(turns.TypeTurnCompleted))
	}
	if started, _, peak := s.fakes.counts(); started != 11 || peak != 2 {
		t.Errorf("%d CLIs ran, %d at once", started, peak)
	}
}

// fill takes a host's only slot, until the request is answered.
func (s *site) fill(h *host.Host) {
	s.t.Helper()
	s.send(h.Thread("busy"), "ask")
	s.await(h.Thread("busy"), is(turns.TypeRequestOpened))
}

// fullHost returns one in which thread "t" has a retry that waits for a slot.
func (s *site) fullHost() *host.Host {
	s.t.Helper()
	h := s.host(host.Options{Name: "a", MaxCLIs: 1})
	s.run(h.Thread("t"), "limit 3600")
	s.fill(h)
	_, err := h.Thread("t").RetryNow(s.ctx)
	s.must(err)
	s.awaitWaiting("t")
	return h
}

func (s *site) awaitWaiting(name string) {
	s.t.Helper()
	s.eventually(name+" waited for a slot", func() bool {
		snapshot, _ := s.sqlStore().Snapshot(s.ctx, name)
		return strings.Contains(string(snapshot), `"unsent":true`)
	})
}

func TestARetryThatWaitedForRoomOutlivesItsHost(t *testing.T) {
	t.Parallel()
	for _, isOrderly := range []bool{true, false} {
		s := newSite(t)
		first := s.fullHost()
		if isOrderly {
			s.must(first.Close())
		}
		s.host(host.Options{Name: "a"}) // to a host that still runs, this is as good as a crash
		s.expect("t", "limit usage_limit exit Please dropped exit Please completed")
		_ = first.Close()
		if sent := s.notes("Please"); len(sent) != 1 {
			t.Errorf("the CLIs got %q", sent)
		}
	}
}

func TestTheRoomThatCloseMakesStartsNoCLI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{MaxCLIs: 1})
	s.fill(h)
	s.send(h.Thread("waits"), "hello")
	s.awaitWaiting("waits")

	// While the store is held, the thread cannot get round to its own end.
	held, err := s.db.BeginTx(s.ctx, nil)
	s.must(err)
	_, err = held.ExecContext(s.ctx, s.patiently(`UPDATE claudeturns_threads SET seq = seq WHERE name = 'waits'`))
	s.must(err)
	s.staysUnstored(func(ctx context.Context) error {
		_, err := h.Thread("waits").Send(ctx, "again")
		return err
	})
	closed := make(chan error)
	go func() { closed <- h.Close() }()
	time.Sleep(200 * time.Millisecond)
	s.must(held.Rollback())
	s.must(<-closed)
	if started, _, _ := s.fakes.counts(); started != 1 {
		t.Errorf("%d CLIs were started", started)
	}
}

func TestAThreadThatIsSlowToStopPassesItsRoomOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.fullHost()
	s.exec(`ALTER TABLE claudeturns_threads RENAME TO away`)
	time.Sleep(4200 * time.Millisecond) // until it is stuck in renewing its lease
	stopped := make(chan error)
	go func() { stopped <- h.Thread("t").Resume(s.ctx, bridge.Resume{SessionID: "s1"}) }()
	time.Sleep(300 * time.Millisecond)
	s.fakes.crashLatest()
	time.Sleep(1500 * time.Millisecond) // in which a retry that was dropped would be tried again
	s.exec(`ALTER TABLE away RENAME TO claudeturns_threads`)
	s.must(<-stopped)
	s.run(h.Thread("next"), "hello")
	s.expect("t", "limit usage_limit exit Please dropped exit")
	if started, _, _ := s.fakes.counts(); started != 3 {
		t.Errorf("%d CLIs were started", started)
	}
}

func TestAFullHostClosesWhatACrashLeftOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fill(s.host(host.Options{MaxCLIs: 1, Lease: shortLease}))
	crashed := s.host(host.Options{Serves: func(name string) bool { return name == "t" }, Lease: time.Hour}).Thread("t")
	s.send(crashed, "ask")
	s.await(crashed, is(turns.TypeRequestOpened))
	s.exec(`UPDATE claudeturns_threads SET lease_ends = 0 WHERE name = 't'`)
	s.expect("t", "ask exited exit")
}

func TestAnInterruptRightAfterAnInputFindsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{MaxCLIs: 1})
	s.fill(h)
	for i := range 100 {
		name := fmt.Sprint(i)
		s.must(h.Thread(name).Resume(s.ctx, bridge.Resume{SessionID: "s1"}))
		interrupted := make(chan error)
		go func() { interrupted <- h.Thread(name).Interrupt(s.ctx) }()
		s.send(h.Thread(name), "hello")
		s.must(<-interrupted)
		if slices.IndexFunc(s.events(name), is(turns.TypeInterruptRequested)) > 0 { // or else it came first
			s.expect(name, "hello dropped exit")
		}
	}
}

func TestARetryThatGotItsRoomIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fakes.notes += "-deaf"
	s.must(s.fullHost().Thread("busy").Answer(s.ctx, "r1", dialect.Answer{Allow: true}))
	s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
	thread := s.host(host.Options{Name: "a"}).Thread("t")
	s.expect("t", "limit usage_limit exit Please dropped exit")
	if why := s.status(thread).NoRetry; why != retry.Cancelled {
		t.Errorf("the retry is %q", why)
	}
}

func TestAnInterruptDropsWhatWaitsForRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.fullHost()
	s.send(h.Thread("new"), "hello")
	s.awaitWaiting("new")
	for name, want := range map[string]string{"new": "hello dropped exit", "t": "limit usage_limit exit Please dropped exit"} {
		s.must(h.Thread(name).Interrupt(s.ctx))
		s.expect(name, want)
		if why := s.status(h.Thread(name)).NoRetry; why == "" {
			t.Errorf("%s has a retry", name)
		}
	}
	s.must(h.Thread("busy").Answer(s.ctx, "r1", dialect.Answer{Allow: true}))
	s.run(h.Thread("new"), "later")
	if len(s.notes("hello"))+len(s.notes("Please")) != 0 {
		t.Errorf("the CLIs got %q", s.notes(""))
	}
}

func TestADueRetryWaitsInTheStoreForAHostWithRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fill(s.host(host.Options{MaxCLIs: 1, Lease: shortLease}))
	first := s.host(host.Options{Serves: func(name string) bool { return name == "t" }})
	s.run(first.Thread("t"), "limit 3")
	s.must(first.Shutdown(context.Background()))
	time.Sleep(time.Until(s.status(first.Thread("t")).Retry.At) + time.Second)
	s.expect("t", "limit usage_limit exit")
	s.host(host.Options{MaxCLIs: 1})
	s.expect("t", "limit usage_limit exit Please completed")
}
