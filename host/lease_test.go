package host_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func TestACallOnAnothersThreadNamesTheOwner(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		a, b := s.host(host.Options{Name: "a"}), s.host(host.Options{})
		s.send(a.Thread("t"), "ask")
		s.await(b.Thread("t"), is(turns.TypeRequestOpened))
		pass(4 * lease) // it is renewed while nothing happens
		_, errSend := b.Thread("t").Send(s.ctx, "hello")
		for _, err := range []error{errSend, b.Thread("t").Interrupt(s.ctx), b.Thread("t").Delete(s.ctx)} {
			if owned := new(store.OwnedError); !errors.As(err, &owned) || owned.Owner != "a" {
				t.Error(err)
			}
		}
		if err := a.Thread("t").Answer(s.ctx, "r2", dialect.Answer{}); !errors.Is(err, bridge.ErrNoRequest) {
			t.Error(err)
		}
		s.allow(a.Thread("t"))
		if status, err := b.Thread("t").Wait(s.ctx); err != nil || status.Owner != "a" || outline(s.events("t")) != "ask completed" {
			t.Errorf("%+v, %v", status, err)
		}
	})
}

func TestAnOwnerWhoseLeaseIsTakenStopsItsCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{Name: "a"}).Thread("t")
		s.send(thread, "drip 60000")
		s.await(thread, is(turns.TypeItemDelta))
		s.host(host.Options{Name: "a"})
		s.eventually("the CLI was stopped", s.fakes.Started()[0].HasExited)
		s.expect("t", "drip cut exit Please completed")

		var streamed, completed string
		for _, e := range s.events("t") {
			switch b := e.Body.(type) {
			case *turns.ItemDelta:
				streamed += b.Text
			case *turns.ItemCompleted:
				completed += b.Item.Text
			}
			if e.At.IsZero() {
				t.Errorf("event %d has no time", e.Seq)
			}
		}
		if completed != streamed+"Done." {
			t.Errorf("the deltas are %q, and the text %q", streamed, completed)
		}
	})
}

func TestACrashInALongAnswerLosesNoDelta(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		thread := s.host(host.Options{Name: "a"}).Thread("t")
		s.send(thread, "stall 20000")
		deltas := 0
		s.await(thread, func(e turns.Event) bool {
			if e.Type() == turns.TypeItemDelta {
				deltas++
			}
			return deltas == 20000
		})
		s.host(host.Options{Name: "a"})
		s.await(thread, is(turns.TypeProcessExited))
		s.expect("t", "stall cut exit Please completed")
	})
}

func TestConfigureMayOutlastALeaseAndEndsWithTheHost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		isStuck := make(chan struct{})
		h := s.host(host.Options{Configure: func(ctx context.Context, name string) (bridge.Options, error) {
			if name == "stuck" {
				close(isStuck)
				<-ctx.Done()
			} else {
				time.Sleep(3 * lease)
			}
			return bridge.Options{Transport: s.fakes}, ctx.Err()
		}})
		sent := s.sending(h.Thread("stuck"), "hello")
		s.run(h.Thread("slow"), "hello")
		<-isStuck
		s.must(h.Close())
		if err := <-sent; !errors.Is(err, host.ErrClosed) {
			t.Errorf("the call gives %v", err)
		}
	})
}

func TestTheNextOwnerTakesOverWhenTheLeaseLapses(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		killed, next := s.host(host.Options{Name: "killed"}), s.host(host.Options{})
		s.ask(killed.Thread("t"))
		s.send(killed.Thread("t"), "queued")
		s.kill(killed)
		pass(lease - time.Millisecond)
		_, err := next.Thread("t").Send(s.ctx, "early")
		if owned := new(store.OwnedError); !errors.As(err, &owned) || owned.Owner != "killed" {
			t.Errorf("just before the lease lapses, a call gives %v", err)
		}
		s.has("t", "ask queued")
		pass(soon)
		s.has("t", "ask queued cut exit ask")
		s.allow(next.Thread("t"))
		s.expect("t", "ask queued cut exit ask completed completed")
	})
}

func TestAHostOfTheSameNameTakesOverAtOnce(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		killed := s.host(host.Options{Name: "a"})
		s.ask(killed.Thread("t"))
		s.kill(killed)
		s.host(host.Options{Name: "a"})
		synctest.Wait()
		s.has("t", "ask cut exit ask")
	})
}

func TestOnlyAHostThatServesAThreadTakesItOver(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		killed := s.host(host.Options{Name: "a"})
		s.ask(killed.Thread("t"))
		s.kill(killed)
		other := s.host(host.Options{Name: "a", Serves: only("other")})
		pass(2 * lease)
		for _, err := range []error{other.Thread("t").Delete(s.ctx), other.Thread("t").Resume(s.ctx, bridge.Resume{})} {
			if !errors.Is(err, host.ErrNotServed) {
				t.Errorf("a call gives %v", err)
			}
		}
		s.has("t", "ask")
	})
}

func TestAThreadThatCannotBeOpenedIsTriedAgainALeaseLater(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("t"), "limit 5")
		s.must(first.Close())
		var tries []time.Time
		s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			if tries = append(tries, time.Now()); len(tries) == 1 {
				return bridge.Options{}, errors.New("no sandbox yet")
			}
			return bridge.Options{Transport: s.fakes}, nil
		}})
		s.expect("t", "limit usage_limit exit Please completed")
		s.between("it was tried again", tries[1].Sub(tries[0]), lease, lease+soon)
	})
}

// stuckInput takes a line, and then blocks, as a full pipe does.
type stuckInput struct {
	io.Writer
	until <-chan struct{}
}

func (in stuckInput) Write(line []byte) (int, error) {
	defer func() { <-in.until }()
	return in.Writer.Write(line)
}

// Close leaves the CLI's input open, so that a line that comes too late is seen.
func (stuckInput) Close() error { return nil }

func TestAStoredLineDoesNotReachTheCLIOnceTheLeaseHasLapsed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		unstuck := make(chan struct{})
		h := s.host(host.Options{Configure: on(s.altered(func(p *bridge.Process) { p.Stdin = stuckInput{p.Stdin, unstuck} }))})
		s.send(h.Thread("t"), "late") // it waits behind the CLI's setup
		s.kill(h)
		s.fakes.Latest().IgnoreStop()
		pass(time.Until(s.leaseEnds()) + time.Millisecond)
		close(unstuck)
		if pass(soon); len(s.notes("late")) > 0 {
			t.Errorf("the CLI got %q", s.notes(""))
		}
		s.fakes.Latest().Crash()
	})
}

func TestAnOwnerThatFindsItsLeaseTakenGivesItsCLINoGrace(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = nil
		thread := s.host(host.Options{Name: "a"}).Thread("t")
		s.send(thread, "hello")
		cli := s.fakes.Next()
		cli.Stay()
		cli.Print(fakecli.Init, fakecli.Done)
		s.host(host.Options{Name: "a"})
		synctest.Wait()
		began := time.Now()
		if err := thread.SetModel(s.ctx, "haiku"); !errors.Is(err, host.ErrStopped) || len(s.notes("set_model")) > 0 {
			t.Errorf("a call gives %v, and the CLI got %q", err, s.notes(""))
		}
		cli.Wait()
		s.between("the CLI was stopped", time.Since(began), 0, 0)
	})
}

// thaw lets a lease lapse with no timer that tells its owner.
func (s *site) thaw(h *host.Host, name string) {
	pass(0)
	s.fault(h, scratch.WritesHang)
	h.StopWatchdog(name)
	pass(time.Until(s.leaseEnds()) + time.Millisecond)
}

func TestAThawedOwnerSendsNoFurtherLine(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		unstuck := make(chan struct{})
		h := s.host(host.Options{Configure: on(s.altered(func(p *bridge.Process) { p.Stdin = stuckInput{p.Stdin, unstuck} }))})
		s.send(h.Thread("t"), "late") // it is stored, and waits behind the CLI's setup
		s.thaw(h, "t")
		close(unstuck)
		if pass(soon); len(s.notes("late")) > 0 || s.fakes.Running() > 0 {
			t.Errorf("%d CLIs run, and got %q", s.fakes.Running(), s.notes(""))
		}
		s.fault(h, scratch.Healthy)
	})
}

func TestAThawedOwnerDoesNotSpeakForItsThread(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.ask(h.Thread("t"))
		s.thaw(h, "t")
		answered := meanwhile(func() error {
			_, err := h.Thread("t").RetryNow(s.ctx) // it is declined, so it has nothing to store
			return err
		})
		pass(soon)
		s.fault(h, scratch.Healthy)
		if err := <-answered; !errors.Is(err, host.ErrStopped) {
			t.Errorf("the call gives %v", err)
		}
	})
}

func TestASlowConfigureHoldsUpNoOtherThread(t *testing.T) {
	t.Parallel()
	// The next host finds the slow threads as its own, or else when their leases lapse.
	for _, name := range []string{"killed", "another"} {
		for _, slow := range []int{1, 8, 40} { // the last is more than twice its room for CLIs
			t.Run(fmt.Sprint(name, " with ", slow), func(t *testing.T) {
				onFakeClock(t, func(_ *testing.T, s *site) { goesOnBesideSlowThreads(s, name, slow) })
			})
		}
	}
}

func goesOnBesideSlowThreads(s *site, name string, slow int) {
	began := time.Now()
	killed := s.host(host.Options{Name: "killed", MaxCLIs: slow + 1})
	killedLater := s.host(host.Options{Serves: only("cut")})
	for i := range slow {
		s.ask(killed.Thread(fmt.Sprint("slow ", i)))
	}
	s.run(killed.Thread("waits"), "limit 30")
	s.ask(killedLater.Thread("cut"))
	s.kill(killed)
	s.host(host.Options{Name: name, Configure: func(ctx context.Context, thread string) (bridge.Options, error) {
		if strings.HasPrefix(thread, "slow") {
			<-ctx.Done()
		}
		return bridge.Options{Transport: s.fakes}, ctx.Err()
	}})
	pass(lease + soon)
	s.kill(killedLater)
	pass(lease + soon)
	if cut, waits := outline(s.events("cut")), outline(s.events("waits")); cut != "ask cut exit ask" || waits != "limit usage_limit exit Please completed" {
		s.t.Fatalf("the thread to take over has %q, and the one to retry %q", cut, waits)
	}
	s.between("the retry was sent", s.timeOf("waits", turns.TypeInputAccepted).Sub(began), 30*time.Second, 30*time.Second+soon)
}

func TestRetriesPassAConfigureThatHangsButDoNotPileUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.leaveDueRetries("a", "b", "c", "d")
		var hanging atomic.Int32
		s.host(host.Options{MaxCLIs: 1, Configure: func(ctx context.Context, _ string) (bridge.Options, error) {
			hanging.Add(1)
			<-ctx.Done()
			return bridge.Options{}, ctx.Err()
		}})
		pass(lease / 2)
		atFirst := hanging.Load()
		if pass(10 * lease); atFirst != 1 || hanging.Load() != 2 {
			t.Errorf("%d hung at first, and %d in the end", atFirst, hanging.Load())
		}
	})
}
