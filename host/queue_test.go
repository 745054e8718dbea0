package host_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// This file is about inputs that wait: behind many others, or for a CLI that does not come up.

func TestALongQueueDoesNotDoubleTheCutPrompt(t *testing.T) {
	for _, queued := range []int{70} {
		t.Run(fmt.Sprint(queued), func(t *testing.T) {
			eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
				first := s.hostAt(t.TempDir())
				s.send(first.Thread("t"), "work 30 #1")
				pass(time.Second)
				for range queued {
					s.send(first.Thread("t"), "hello")
				}
				end(first)
				next := s.hostAt(t.TempDir()).Thread("t")
				s.wait(next)
				s.remembers(next, "#1")
			})
		})
	}
}

func TestALongQueueStillHasACapOnAttempts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = crashesAfter(time.Second)
		h := s.host(host.Options{})
		for range 70 {
			s.send(h.Thread("t"), "hello")
		}
		if pass(12500 * time.Millisecond); strings.Count(outline(s.events("t")), "dropped") != 2 {
			t.Errorf("%d CLIs were started: %s", len(s.fakes.Started()), outline(s.events("t")[70:]))
		}
	})
}

// crashesAfter is a CLI that comes up, and starts no input.
func crashesAfter(wait time.Duration) fakecli.Script {
	return func(cli *fakecli.CLI) {
		cli.Write(`{"type":"keep_alive"}`)
		time.AfterFunc(wait, func() { cli.Exit(1) })
		cli.Wait()
	}
}

// lateUntil has no CLI before a time, and counts the tries.
func (s *site) lateUntil(ready time.Time, tries *int) host.Options {
	return host.Options{MaxCLIs: 1, Serves: only("t", "other"), Configure: func(_ context.Context, name string) (bridge.Options, error) {
		return bridge.Options{Transport: bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
			if name == "t" && time.Now().Before(ready) {
				*tries++
				return nil, os.ErrNotExist
			}
			return s.fakes.Start(ctx, args)
		})}, nil
	}}
}

func TestWorkWaitsForACLIThatDoesNotComeUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(named)
		for _, prompt := range []string{"stall 1", "second", "third"} {
			s.send(first.Thread("t"), prompt)
		}
		pass(0)
		s.must(first.Close())
		var tries int
		next := s.host(s.lateUntil(time.Now().Add(5*time.Minute), &tries))
		pass(time.Minute)
		s.run(next.Thread("other"), "hello") // the thread that waits holds no place
		if stats, _ := next.Stats(s.ctx); s.status(next.Thread("t")).Done || stats.WaitingInputs != 3 {
			t.Errorf("it is done, or %d inputs wait", stats.WaitingInputs)
		}
		pass(7 * time.Minute)
		if got := outline(s.events("t")); strings.Count(got, "completed") != 3 || strings.Contains(got, "dropped") || tries > 12 {
			t.Errorf("after %d tries it has %q", tries, got)
		}
	})
}

func TestRetryNowEndsTheWaitForACLIThatDidNotComeUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(s.lateUntil(time.Now().Add(45*time.Second), new(int))).Thread("t")
		s.send(thread, "hello")
		pass(46 * time.Second)
		if why, err := thread.RetryNow(s.ctx); why != "" || err != nil {
			t.Errorf("it gives %q and %v", why, err)
		}
		if pass(0); len(s.notes("hello")) != 1 {
			t.Errorf("it has %q", outline(s.events("t")))
		}
	})
}

func TestAnInterruptDropsAnInputForLaterThatWaitsForACLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		for _, name := range []string{"waits-here", "waits-in-the-store"} {
			_, err := h.Thread(name).Submit(s.ctx, dialect.Input{Text: "hello " + name, Priority: dialect.PriorityLater})
			s.must(err)
		}
		pass(soon)
		s.must(h.Thread("waits-in-the-store").Interrupt(s.ctx))
		s.must(h.Thread("waits-here").Interrupt(s.ctx))
		s.allow(h.Thread("busy"))
		if pass(lease); len(s.notes("hello")) > 0 {
			t.Errorf("it ran: %q", s.notes("hello"))
		}
	})
}

func TestAnInterruptEndsARetryThatTheCLIHasNotStarted(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		s.fakes.Script = script{ignoresRetries: true}.run
		first := s.host(named)
		s.run(first.Thread("t"), "limit 30")
		s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
		s.must(first.Thread("t").Interrupt(s.ctx))
		end(first)
		s.fakes.Script = script{}.run
		s.host(named)
		if pass(lease); len(s.notes("Please")) != 1 {
			t.Errorf("the retry was sent again after the interrupt: %s", outline(s.events("t")))
		}
	})
}

func TestAnInputThatHasWaitedForASlotOutlastsAFailedStart(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		opts := s.lateUntil(time.Now().Add(time.Hour+10*time.Second), new(int))
		h := s.host(opts)
		s.ask(h.Thread("other"))
		s.send(h.Thread("t"), "hello")
		pass(time.Hour)
		s.allow(h.Thread("other"))
		pass(10 * time.Minute)
		if got := outline(s.events("t")); !strings.Contains(got, "completed") {
			t.Errorf("it has %q, and Done is %t", got, s.status(h.Thread("t")).Done)
		}
	})
}

func TestARetryOutlastsAFailedStart(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		first := s.host(named)
		s.run(first.Thread("t"), "limit 600")
		s.must(first.Close())
		s.host(s.lateUntil(time.Now().Add(11*time.Minute), new(int)))
		pass(time.Hour)
		s.has("t", "limit usage_limit exit Please exit completed exit")
	})
}
