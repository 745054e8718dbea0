package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// In a bubble time starts on a minute boundary, and a goroutine that is left
// fails the test.

const (
	initLine   = `{"type":"system","subtype":"init"}`
	answerLine = `{"type":"assistant","message":{"content":"Hi."}}`
	okLine     = `{"type":"result"}`
	busyLine   = `{"type":"result","is_error":true,"api_error_status":529}`
	limitLine  = `{"type":"result","is_error":true,"api_error_status":429}`
	noticeLine = `{"type":"system","subtype":"api_retry","error_status":429}`
)

// host is one thread of an adapter, with a real translator.
type host struct {
	mu      sync.Mutex
	tr      *translator.Translator
	planner retry.Planner
	thread  *schedule.Thread
	began   time.Time
	sent    []string // each input, and when
	onRetry func()
}

func newHost(s *schedule.Scheduler, name string) *host {
	h := &host{tr: translator.New(translator.Options{}), began: time.Now()}
	h.thread = s.Thread(schedule.ThreadOptions{Name: name, Lock: &h.mu, Planner: &h.planner, Send: func(plan retry.Plan) {
		if h.accept(plan.Text, plan.RetryOf); h.onRetry != nil {
			h.onRetry()
		}
	}})
	return h
}

func (h *host) accept(text, retryOf string) {
	h.sent = append(h.sent, fmt.Sprint(text, " at ", time.Since(h.began)))
	h.thread.Observe(h.tr.Accepted(translator.Input{ID: fmt.Sprint(len(h.sent)), Text: text, RetryOf: retryOf})...)
}

func (h *host) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *host) receive(lines ...string) {
	h.locked(func() {
		for _, line := range lines {
			h.thread.Observe(h.tr.Received([]byte(line))...)
		}
	})
}

func (h *host) fail(result string) *host {
	h.locked(func() { h.accept("Ask", "") })
	h.receive(initLine, result)
	return h
}

func (h *host) retries() (sent []string) {
	synctest.Wait()
	h.locked(func() { sent = slices.Clone(h.sent[1:]) })
	return sent
}

func expectRetries(t *testing.T, hosts []*host, want ...string) {
	t.Helper()
	var got []string
	for _, h := range hosts {
		got = append(got, h.retries()...)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

// bubble runs a test on virtual time, with a running scheduler that has no jitter.
func bubble(t *testing.T, maxInFlight int, test func(*testing.T, *schedule.Scheduler)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := schedule.New(schedule.Options{MaxInFlight: maxInFlight, Random: func() float64 { return 0 }})
		go func() {
			if err := s.Run(t.Context()); !errors.Is(err, context.Canceled) {
				t.Errorf("Run returned %v", err)
			}
		}()
		test(t, s)
	})
}

const again = "Please continue. at "

// failInOrder returns hosts that fail a nanosecond apart, and count time from the first.
func failInOrder(s *schedule.Scheduler, count int) (hosts []*host) {
	for n := range count {
		hosts = append(hosts, newHost(s, fmt.Sprint(n)).fail(busyLine))
		time.Sleep(time.Nanosecond)
		hosts[n].began = hosts[0].began
	}
	return hosts
}

func TestSpacingAndTheCap(t *testing.T) {
	bubble(t, 2, func(t *testing.T, s *schedule.Scheduler) {
		hosts := failInOrder(s, 5)
		time.Sleep(time.Minute - 5*time.Nanosecond)
		hosts[0].receive(initLine) // no model output yet
		expectRetries(t, hosts, again+"5s", again+"6s")

		hosts[0].receive(answerLine)
		time.Sleep(10 * time.Second)
		hosts[1].receive(initLine, `{"type":"result","is_error":true}`)
		time.Sleep(10 * time.Second)
		hosts[2].locked(hosts[2].thread.Close)
		expectRetries(t, hosts, again+"5s", again+"6s", again+"1m0s", again+"1m10s", again+"1m20s")
	})
}

func TestASilentRetryGivesUpItsSlot(t *testing.T) {
	bubble(t, 1, func(t *testing.T, s *schedule.Scheduler) {
		hosts := failInOrder(s, 3)
		time.Sleep(3 * time.Minute)
		hosts[0].receive(initLine, answerLine) // too late to free the slot that the next one holds
		expectRetries(t, hosts, again+"5s", again+"2m5s")
		time.Sleep(2 * time.Minute)
		expectRetries(t, hosts, again+"5s", again+"2m5s", again+"4m5s")
	})
}

// A timer stands still while the machine is suspended, so the scheduler has to look at the clock.
func TestAPlanThatFallsDueInASuspendIsSentWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := schedule.New(schedule.Options{Random: func() float64 { return 0 }})
		var suspended atomic.Int64
		s.SetWallClock(func() time.Time { return time.Now().Add(time.Duration(suspended.Load())) })
		go func() { _ = s.Run(t.Context()) }()
		reset := time.Now().Add(3 * time.Hour).Unix()
		h := newHost(s, "a").fail(fmt.Sprintf(`{"type":"result","is_error":true,"result":"Claude AI usage limit reached|%d"}`, reset))
		time.Sleep(30 * time.Second)
		suspended.Store(int64(4 * time.Hour))
		time.Sleep(time.Minute)
		expectRetries(t, []*host{h}, again+"1m0s")
	})
}

func TestOnlyPendingThreadsAreTouched(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
		done, cancelled, closed, manual := newHost(s, "a").fail(okLine), newHost(s, "b").fail(busyLine), newHost(s, "c").fail(busyLine), newHost(s, "d")
		cancelled.locked(func() { cancelled.planner.Cancel(); cancelled.thread.Refresh() })
		closed.locked(closed.thread.Close)
		for _, h := range []*host{done, cancelled, closed} {
			h.mu.Lock() // were the scheduler to take it, time would stand still
			defer h.mu.Unlock()
		}
		manual.fail(`{"type":"result","is_error":true,"api_error_status":401}`)
		time.Sleep(time.Hour)
		manual.locked(func() { manual.planner.Manual(time.Now()); manual.thread.Refresh() })
		expectRetries(t, []*host{manual}, again+"1h0m0s")
	})
}

func TestStorms(t *testing.T) {
	for name, c := range map[string]struct {
		lasts time.Duration
		want  string
	}{
		"one 429 is no storm":           {0, "1m0s"},
		"it holds until a clean minute": {3*time.Minute + 30*time.Second, "5m0s"},
		"an endless one releases":       {time.Hour, "16m0s"}, // 15 minutes after it fell due
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
				h, other := newHost(s, "a").fail(limitLine), newHost(s, "b")
				for range c.lasts / (30 * time.Second) {
					time.Sleep(30 * time.Second)
					other.receive(noticeLine)
				}
				time.Sleep(time.Hour)
				expectRetries(t, []*host{h}, again+c.want)
			})
		})
	}
}

func TestAStormFromAnotherProcess(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
		h, elsewhere := newHost(s, "a").fail(busyLine), schedule.New(schedule.Options{})
		newHost(elsewhere, "b").receive(noticeLine, noticeLine)
		s.MergeStorm(elsewhere.Storm())
		time.Sleep(time.Hour)
		expectRetries(t, []*host{h}, again+"1m0s")
	})
}

func TestADroppedRetryIsSentAgain(t *testing.T) {
	bubble(t, 1, func(t *testing.T, s *schedule.Scheduler) {
		h := newHost(s, "a")
		h.onRetry = func() { h.thread.Observe(h.tr.Exited(nil)...) }
		h.fail(busyLine)
		time.Sleep(time.Hour)
		expectRetries(t, []*host{h}, again+"5s", again+"6s", again+"7s", again+"8s", again+"9s")
	})
}

// Each round, a user's input and the retry wake at the same instant.
func TestAnInputRacingADueRetry(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
		for round := range 500 {
			h := newHost(s, "a").fail(busyLine)
			time.Sleep(5 * time.Second)
			if round%2 == 0 {
				synctest.Wait() // so that the retry wins, too
			}
			h.locked(func() { h.accept("Mine", "") })
			time.Sleep(time.Minute)
			sent := h.retries()
			if !slices.Equal(sent, []string{again + "5s", "Mine at 5s"}) && (round%2 == 0 || !slices.Equal(sent, []string{"Mine at 5s"})) {
				t.Fatalf("round %d sent %q", round, sent)
			}
			h.locked(h.thread.Close)
		}
	})
}

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	scheduler := schedule.New(schedule.Options{})

	var (
		mu     sync.Mutex
		tr     = translator.New(translator.Options{})
		thread *schedule.Thread
	)
	thread = scheduler.Thread(schedule.ThreadOptions{
		Name: "thread-1", Lock: &mu, Planner: new(retry.Planner),
		Send: func(plan retry.Plan) {
			events := tr.Accepted(translator.Input{ID: "u2", Text: plan.Text, RetryOf: plan.RetryOf})
			thread.Observe(events...)
			accepted := events[0].Body.(*turns.InputAccepted)
			fmt.Println(accepted.Input, "retries", accepted.RetryOf, "with:", accepted.Text) // and write the prompt
			stop()
		},
	})

	mu.Lock()
	thread.Observe(tr.Accepted(translator.Input{ID: "u1"})...)
	// This limit was lifted long ago, so the retry is due at once.
	thread.Observe(tr.Received([]byte(`{"type":"result","is_error":true,"result":"Claude AI usage limit reached|1700000000"}`))...)
	mu.Unlock()

	_ = scheduler.Run(ctx)
	// Output: u2 retries u1 with: Please continue.
}
