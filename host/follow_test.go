package host_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/turns"
)

// follower reads a thread from its start, for as long as it can.
type follower struct {
	ended <-chan error
	mu    sync.Mutex
	seen  []turns.Event
}

func (s *site) follow(t *host.Thread) *follower {
	f := new(follower)
	f.ended = meanwhile(func() error {
		for e, err := range t.Follow(s.ctx, 0) {
			if err != nil {
				return err
			}
			f.mu.Lock()
			f.seen = append(f.seen, e)
			f.mu.Unlock()
		}
		return nil
	})
	return f
}

// events returns all that it can have got by now.
func (f *follower) events() []turns.Event {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.seen)
}

// followToExit is for any goroutine.
func (s *site) followToExit(t *host.Thread, onEvent func(turns.Event) (reconnects bool)) (seen []turns.Event) {
	for last := (turns.Event{}); last.Type() != turns.TypeProcessExited; {
		for e, err := range t.Follow(s.ctx, last.Seq) {
			if err != nil {
				s.t.Error(err)
				return seen
			}
			if seen, last = append(seen, e), e; onEvent(e) || e.Type() == turns.TypeProcessExited {
				break
			}
		}
	}
	return seen
}

func TestFollowersGetEveryEventOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		here, elsewhere := s.host(host.Options{}), s.host(host.Options{})
		var (
			all  sync.WaitGroup
			seen [4][]turns.Event
		)
		slow := make(chan struct{})
		for i, h := range []*host.Host{here, here, elsewhere, elsewhere} {
			all.Go(func() {
				seen[i] = s.followToExit(h.Thread("t"), func(e turns.Event) (reconnects bool) {
					if i == 0 {
						<-slow
					}
					return i%2 == 1 && e.Seq%97 == 0
				})
			})
		}
		s.run(here.Thread("t"), "stream 1200")
		s.run(here.Thread("t"), "drip 50")
		s.must(here.Close())
		close(slow)
		all.Wait()
		s.expect("t", "stream completed drip completed exit")
		for i := range seen {
			if diff := cmp.Diff(s.events("t"), seen[i]); diff != "" {
				t.Errorf("follower %d: %.2000s", i, diff)
			}
		}
	})
}

func TestAFollowerHearsAtOnceHereAndWithin100msElsewhere(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		here := s.host(host.Options{})
		near, far := s.follow(here.Thread("t")), s.follow(s.host(host.Options{}).Thread("t")) // before the thread exists
		for range 5 {
			pass(1234 * time.Millisecond)
			s.send(here.Thread("t"), "hello")
			if got, stored := near.events(), s.events("t"); len(got) != len(stored) || !strings.HasSuffix(outline(got), "completed") {
				t.Fatalf("on its host a follower has %q, of %q", outline(got), outline(stored))
			}
			pass(100 * time.Millisecond)
			if diff := cmp.Diff(s.events("t"), far.events()); diff != "" {
				t.Fatalf("on another host:\n%s", diff)
			}
		}
	})
}

func TestAFollowerGivesUpOnceTheStoreHasFailedForALease(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.run(s.host(host.Options{}).Thread("t"), "hello")
		reader := s.host(host.Options{})
		f := s.follow(reader.Thread("t"))
		pass(2 * lease) // which is no failure, though nothing comes
		s.fault(reader, scratch.Down)
		if pass(lease - time.Millisecond); len(f.ended) > 0 {
			t.Fatalf("it ended early, with %v", <-f.ended)
		}
		if pass(soon); len(f.ended) == 0 {
			t.Fatal("it still waits")
		}
		if err := <-f.ended; !errors.Is(err, scratch.ErrFault) {
			t.Errorf("it ended with %v", err)
		}
	})
}

func TestWaitGivesAWakeTimeToCome(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "shell")
		began := time.Now()
		_, err := thread.Wait(s.ctx)
		s.must(err)
		s.between("Wait returned", time.Since(began), wakeGrace, soon)
	})
}

func TestWaitEndsWithItsHost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "limit 3600")
		waited := meanwhile(func() error { _, err := h.Thread("t").Wait(s.ctx); return err })
		if pass(soon); len(waited) > 0 {
			t.Fatalf("it gave %v before the retry", <-waited)
		}
		s.must(h.Close())
		if pass(soon); len(waited) == 0 || !errors.Is(<-waited, host.ErrClosed) {
			t.Error("it did not say that the host is closed")
		}
	})
}

func TestStatusFollowsACycleThatGivesNoEvent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "fail 400")
		for _, line := range []string{fakecli.InitOf("s1"), fakecli.Done} {
			pass(soon)
			s.fakes.Latest().Print(line)
			if pass(soon); s.status(thread).State.Settled != (line == fakecli.Done) {
				t.Errorf("after %s the state is %+v", line, s.status(thread).State)
			}
		}
	})
}
