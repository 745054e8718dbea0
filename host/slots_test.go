package host_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

func TestTheCapHoldsAndTheLongestIdleMakesRoom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 2})
		for _, name := range []string{"old", "young", "third"} {
			s.run(h.Thread(name), "hello")
			pass(time.Second)
		}
		s.expect("old", "hello completed exit")
		s.expect("young", "hello completed")
		for i := range 8 {
			s.send(h.Thread(fmt.Sprint(i)), "drip 20")
		}
		for i := range 8 {
			s.await(h.Thread(fmt.Sprint(i)), is(turns.TypeTurnCompleted))
		}
		if started, peak := len(s.fakes.Started()), s.fakes.Peak(); started != 11 || peak != 2 {
			t.Errorf("%d CLIs ran, %d at once", started, peak)
		}
	})
}

// fill takes a host's only slot, until the request is answered.
func (s *site) fill(h *host.Host) {
	s.t.Helper()
	s.ask(h.Thread("busy"))
}

// fullHost returns one in which thread "t" has a retry that waits for a slot.
func (s *site) fullHost() *host.Host {
	s.t.Helper()
	h := s.host(host.Options{Name: "a", MaxCLIs: 1})
	s.run(h.Thread("t"), "limit 3600")
	s.fill(h)
	_, err := h.Thread("t").RetryNow(s.ctx)
	s.must(err)
	pass(soon)
	return h
}

func TestARetryThatWaitedForRoomOutlivesItsHost(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*site, *host.Host){
		"closed": func(s *site, h *host.Host) { s.must(h.Close()) },
		"killed": (*site).kill,
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *site) {
				end(s, s.fullHost())
				s.host(host.Options{Name: "a"})
				s.expect("t", "limit usage_limit exit Please exit completed")
				if pass(2 * lease); len(s.notes("Please")) != 1 {
					t.Errorf("the CLIs got %q", s.notes(""))
				}
			})
		})
	}
}

func TestTheRoomThatCloseMakesStartsNoCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		s.send(h.Thread("waits"), "hello")
		pass(soon)

		// While the store is held, the thread cannot get round to its own end.
		s.fault(h, scratch.WritesHang)
		s.staysUnstored(func(ctx context.Context) error {
			_, err := h.Thread("waits").Send(ctx, "again")
			return err
		})
		closed := meanwhile(h.Close)
		pass(soon)
		s.fault(h, scratch.Healthy)
		s.must(<-closed)
		if started := len(s.fakes.Started()); started != 1 {
			t.Errorf("%d CLIs were started", started)
		}
	})
}

func TestAThreadThatIsSlowToStopPassesItsRoomOn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.fullHost()
		s.fault(h, scratch.Down)
		pass(lease / 3) // until it is stuck in renewing its lease
		stopped := meanwhile(func() error { return h.Thread("t").Resume(s.ctx, bridge.Resume{SessionID: "s1"}) })
		synctest.Wait()
		s.fakes.Latest().Crash()
		pass(lease / 4) // in which a retry that was dropped would be tried again
		s.fault(h, scratch.Healthy)
		s.must(<-stopped)
		s.run(h.Thread("next"), "hello")
		s.expect("t", "limit usage_limit exit Please exit dropped")
		if started := len(s.fakes.Started()); started != 3 {
			t.Errorf("%d CLIs were started", started)
		}
	})
}

func TestAFullHostClosesWhatACrashLeftOpen(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fill(s.host(host.Options{MaxCLIs: 1}))
		killed := s.host(host.Options{Serves: only("t")})
		s.ask(killed.Thread("t"))
		s.kill(killed)
		pass(lease + soon)
		s.has("t", "ask cut exit ask") // the retry waits for the slot
		if started := len(s.fakes.Started()); started != 2 {
			t.Errorf("%d CLIs were started", started)
		}
	})
}

func TestAnInterruptRightAfterAnInputFindsIt(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		for i := range 100 {
			name := fmt.Sprint(i)
			s.must(h.Thread(name).Resume(s.ctx, bridge.Resume{SessionID: "s1"}))
			interrupted := meanwhile(func() error { return h.Thread(name).Interrupt(s.ctx) })
			s.send(h.Thread(name), "hello")
			s.must(<-interrupted)
			if slices.IndexFunc(s.events(name), is(turns.TypeInterruptRequested)) > 0 { // or else it came first
				s.eventually("it was dropped", func() bool { return strings.HasPrefix(outline(s.events(name)), "hello dropped") })
			}
		}
	})
}

func TestAnInterruptDropsWhatWaitsForRoom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.fullHost()
		s.send(h.Thread("new"), "hello")
		pass(soon)
		for name, want := range map[string]string{"new": "hello dropped", "t": "limit usage_limit exit Please dropped exit"} {
			s.must(h.Thread(name).Interrupt(s.ctx))
			s.expect(name, want)
			if why := s.status(h.Thread(name)).NoRetry; why == "" {
				t.Errorf("%s has a retry", name)
			}
		}
		s.allow(h.Thread("busy"))
		s.run(h.Thread("new"), "later")
		if len(s.notes("hello"))+len(s.notes("Please")) != 0 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestADueRetryWaitsInTheStoreForAHostWithRoom(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.fill(s.host(host.Options{MaxCLIs: 1}))
		first := s.host(host.Options{Serves: only("t")})
		s.run(first.Thread("t"), "limit 3")
		s.must(first.Shutdown(context.Background()))
		pass(time.Minute)
		s.has("t", "limit usage_limit exit")
		s.host(host.Options{MaxCLIs: 1})
		s.expect("t", "limit usage_limit exit Please completed")
	})
}

func TestSixteenCLIsRunAndTheNextInputIsStoredAndWaits(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		for i := range 8 {
			s.ask(h.Thread(fmt.Sprint("asks ", i)))
			s.run(h.Thread(fmt.Sprint("shell ", i)), "shell")
		}
		s.send(h.Thread("waits"), "hello")
		pass(lease + soon)
		if s.has("waits", "hello"); len(s.fakes.Started()) != 16 || s.fakes.Running() != 16 {
			t.Errorf("%d CLIs were started, and %d run", len(s.fakes.Started()), s.fakes.Running())
		}
		s.allow(h.Thread("asks 3"))
		pass(soon)
		s.has("asks 3", "ask completed exit")
		s.has("waits", "hello completed")
	})
}

func TestOneInputThatWaitsStopsOneIdleCLI(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 3, Configure: on(s.altered(exitSlowly))})
		for _, name := range []string{"a", "b", "c", "a", "new"} {
			s.run(h.Thread(name), "hello")
			pass(time.Second)
		}
		pass(lease)
		s.has("a", "hello completed hello completed")
		s.has("b", "hello completed exit")
		s.has("c", "hello completed")
	})
}

func TestACLIThatCannotStartKeepsNoRoom(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1, Configure: func(_ context.Context, name string) (bridge.Options, error) {
			if name == "good" {
				return bridge.Options{Transport: s.fakes}, nil
			}
			return bridge.Options{Transport: bridge.TransportFunc(func(context.Context, []string) (*bridge.Process, error) {
				return nil, errors.New("no sandbox")
			})}, nil
		}})
		s.run(h.Thread("bad"), "hello")
		s.expect("bad", "hello bridge exit")
		s.run(h.Thread("good"), "hello")
	})
}

func TestAHostTakesNoMoreDueRetriesThanItHasRoomFor(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.leaveDueRetries("not served", "earlier", "later")
		s.fakes.Script = script{ignoresRetries: true}.run
		h := s.host(host.Options{MaxCLIs: 1, Serves: only("earlier", "later")})
		pass(time.Minute)
		s.has("earlier", "limit usage_limit exit Please")
		if s.has("later", "limit usage_limit exit"); s.status(h.Thread("later")).Owner != "" {
			t.Error("no other host could send the later one")
		}
	})
}

func TestAnIdleCLIMakesRoomForADueRetry(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.run(h.Thread("t"), "limit 30")
		s.run(h.Thread("idle"), "hello")
		pass(30*time.Second + soon)
		s.has("idle", "hello completed exit")
		s.has("t", "limit usage_limit exit Please completed")
	})
}

func TestARetryThatWaitsForItsTurnToLeaveCountsAsACLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.leaveDueRetries("sent", "waits", "left")
		s.fakes.Script = script{ignoresRetries: true}.run
		h := s.host(host.Options{MaxCLIs: 2, Schedule: schedule.Options{MaxInFlight: 1}})
		pass(lease)
		if len(s.notes("Please")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
		if owner := s.status(h.Thread("left")).Owner; owner != "" {
			t.Errorf("no other host could send the third, which is %s's", owner)
		}
	})
}
