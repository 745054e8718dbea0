package host_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// exitSlowly takes a round time, so that on a fake clock the exit coincides with the host's own timers.
func exitSlowly(p *bridge.Process) {
	wait := p.Wait
	p.Wait = func() int {
		defer time.Sleep(time.Second)
		return wait()
	}
}

// closeWhileUnstored closes a host while a call's line waits for the store.
func (s *site) closeWhileUnstored(h *host.Host, call func(context.Context) error) {
	s.t.Helper()
	s.fault(h, scratch.CommitsFail)
	s.staysUnstored(call)
	closed := meanwhile(h.Close)
	pass(time.Second / 2)
	s.fault(h, scratch.Healthy)
	s.must(<-closed)
}

func TestAnInputThatWasNotWrittenOutlivesAClose(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{Configure: on(s.altered(exitSlowly))})
		s.run(h.Thread("t"), "hello")
		s.closeWhileUnstored(h, func(ctx context.Context) error {
			_, err := h.Thread("t").Send(ctx, "again")
			return err
		})
		s.wait(s.host(host.Options{}).Thread("t"))
		if got := outline(s.events("t")); strings.Count(got, "completed") != 2 || strings.Contains(got, "dropped") {
			t.Errorf("it has %q", got)
		}
	})
}

func TestARetryThatWasNotWrittenOutlivesAClose(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("t"), "limit 3600")
		s.closeWhileUnstored(first, func(ctx context.Context) error {
			_, err := first.Thread("t").RetryNow(ctx)
			return err
		})
		s.wait(s.host(host.Options{}).Thread("t"))
		if got := outline(s.events("t")); strings.Count(got, "Please") != 1 || strings.Count(got, "completed") != 1 {
			t.Errorf("it has %q", got)
		}
	})
}

// slowInput says when a line is being written, and takes its time.
type slowInput struct {
	io.WriteCloser
	writing chan struct{}
}

func (in slowInput) Write(line []byte) (int, error) {
	in.writing <- struct{}{}
	defer time.Sleep(time.Second)
	return in.WriteCloser.Write(line)
}

func TestARetryOutlivesACloseWhileItsCLIIsSetUp(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("t"), "limit 3600")
		s.must(first.Close())
		writing := make(chan struct{}, 10)
		second := s.host(host.Options{Configure: on(s.altered(func(p *bridge.Process) { p.Stdin = slowInput{p.Stdin, writing} }))})
		_, err := second.Thread("t").RetryNow(s.ctx)
		s.must(err)
		<-writing
		s.must(second.Close())
		s.host(host.Options{})
		s.expect("t", "limit usage_limit exit Please exit completed")
	})
}

func TestShutdownLetsTurnsEnd(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("idle"), "shell")
		for _, name := range []string{"answered", "stuck"} {
			s.ask(h.Thread(name))
		}
		grace, endGrace := context.WithCancel(s.ctx)
		defer endGrace()
		closed := meanwhile(func() error { return h.Shutdown(grace) })
		s.expect("idle", "shell completed exit")
		if _, err := h.Thread("answered").Send(s.ctx, "hello"); !errors.Is(err, host.ErrClosed) {
			t.Errorf("an input gives %v", err)
		}
		if _, err := h.Thread("answered").RetryNow(s.ctx); !errors.Is(err, host.ErrClosed) {
			t.Errorf("a retry gives %v", err)
		}
		if err := h.Thread("new").SetModel(s.ctx, "haiku"); !errors.Is(err, host.ErrClosed) {
			t.Errorf("a call on another thread gives %v", err)
		}
		s.allow(h.Thread("answered"))
		s.expect("answered", "ask completed exit")
		endGrace()
		var (
			events []turns.Event
			ending error
		)
		for e, err := range h.Thread("stuck").Follow(s.ctx, 0) {
			events, ending = append(events, e), err
		}
		s.must(<-closed)
		if outline(events) != "ask cut exit" || !errors.Is(ending, host.ErrClosed) || s.fakes.Running() != 0 || s.status(h.Thread("stuck")).Owner != "" {
			t.Errorf("a follower got %q and %v, and %d CLIs run", outline(events), ending, s.fakes.Running())
		}
	})
}

func TestShutdownEndsWithItsLastTurnOrItsContext(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		for _, c := range []struct {
			prompt, want string
			least, most  time.Duration
		}{
			{"work 40", "work completed exit", 40 * time.Second, 40*time.Second + soon},
			{"work 3600", "work cut exit", time.Minute, time.Minute},
		} {
			h, began := s.host(host.Options{}), time.Now()
			s.send(h.Thread(c.prompt), c.prompt)
			s.await(h.Thread(c.prompt), is(turns.TypeTurnStarted))
			grace, cancel := context.WithTimeout(s.ctx, time.Minute)
			s.must(h.Shutdown(grace))
			cancel()
			s.between("it returned", time.Since(began), c.least, c.most)
			s.has(c.prompt, c.want)
		}
	})
}

func TestAfterACloseAnotherHostGoesOnAtOnce(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		first := s.host(host.Options{})
		s.host(host.Options{})
		s.send(first.Thread("t"), "stall 1")
		s.await(first.Thread("t"), is(turns.TypeItemDelta))
		s.send(first.Thread("t"), "queued")
		s.must(first.Close())
		pass(soon)
		s.has("t", "stall queued cut exit Please completed completed")
	})
}

func TestTheLeaseIsKeptWhileACLIIsSlowToExit(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{Lease: time.Second / 2, Configure: on(s.altered(exitSlowly))})
		s.ask(h.Thread("t"))
		s.must(h.Close())
		s.has("t", "ask cut exit")
	})
}

func TestCloseTriesTheStoreForALeaseAndThenFails(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, began := s.host(host.Options{}), time.Now()
		s.ask(h.Thread("t"))
		s.fault(h, scratch.Down)
		if err := h.Close(); !errors.Is(err, host.ErrStopped) || s.fakes.Running() != 0 {
			t.Errorf("it gives %v, and %d CLIs run", err, s.fakes.Running())
		}
		s.between("it gave up", time.Since(began), lease, lease+soon)
	})
}
