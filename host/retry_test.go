package host_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestNoHostOpensWithoutTheStorm(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.exec(`ALTER TABLE claudeturns_storms RENAME TO away`)
		if _, err := host.Open(s.ctx, s.store, host.Options{}); err == nil || !strings.Contains(err.Error(), "claudeturns_storms") {
			t.Errorf("it gives %v", err)
		}
	})
}

func TestARetryOutlivesItsHost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first, began := s.host(host.Options{}), time.Now()
		s.run(first.Thread("t"), "limit 30")
		s.run(first.Thread("later"), "limit 3600")
		s.must(first.Close())
		s.host(host.Options{Serves: func(name string) bool { return name != "t" }})
		second := s.host(host.Options{Name: "second"})
		if status, err := second.Thread("t").Wait(s.ctx); err != nil || status.Owner != "second" {
			t.Errorf("%+v, %v", status, err)
		}
		s.expect("t", "limit usage_limit exit Please completed")
		s.between("it was sent", s.timeOf("t", turns.TypeInputAccepted).Sub(began), 30*time.Second, 30*time.Second+soon)

		later := second.Thread("later")
		if status := s.status(later); status.Owner != "" || !status.Retry.At.Equal(began.Add(time.Hour)) {
			t.Errorf("%+v", status)
		}
		s.must(later.Interrupt(s.ctx))
		s.awaitRelease(later)
		if threads, _ := s.store.Lookup(s.ctx, "later"); s.status(later).NoRetry != retry.Interrupted || !threads[0].RetryAt.IsZero() {
			t.Errorf("after an interrupt: %+v, %+v", s.status(later), threads)
		}
	})
}

func TestARetryThatNoCLIHasStartedIsWrittenAgain(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = script{ignoresRetries: true}.run
		first := s.host(host.Options{})
		s.send(first.Thread("t"), "limit 0")
		s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
		s.must(first.Close())
		s.fakes.Script = script{}.run
		s.host(host.Options{})
		s.expect("t", "limit usage_limit Please exit completed")
		if sent := s.notes("Please"); len(sent) != 2 || strings.Fields(sent[0])[1] != strings.Fields(sent[1])[1] {
			t.Errorf("the CLIs got %q", sent)
		}
	})
}

func TestARetryIsSentOnTime(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h, began := s.host(host.Options{}), time.Now()
		s.run(h.Thread("kept"), "limit 60")
		s.run(h.Thread("let go"), "limit 400")
		pass(400*time.Second + soon)
		s.has("kept", "limit usage_limit Please completed exit")
		s.has("let go", "limit usage_limit exit Please completed") // which waited in the store, with no CLI
		s.between("the first was sent", s.timeOf("kept", turns.TypeInputAccepted).Sub(began), time.Minute, time.Minute)
		s.between("the second was sent", s.timeOf("let go", turns.TypeInputAccepted).Sub(began), 400*time.Second, 400*time.Second+soon)
	})
}

func TestARetryOutlivesAKillAndIsSentByOneOfManyHosts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		killed, began := s.host(host.Options{}), time.Now()
		s.run(killed.Thread("t"), "limit 60")
		s.kill(killed)
		for range 3 {
			s.host(host.Options{})
		}
		pass(time.Minute + lease)
		s.has("t", "limit usage_limit exit Please completed")
		s.between("it was sent", s.timeOf("t", turns.TypeInputAccepted).Sub(began), time.Minute, time.Minute+soon)
		if len(s.notes("Please")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestARetryExpiresADayAfterItWasDue(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("expired"), "limit 60")
		s.run(first.Thread("overdue"), "limit 180")
		s.must(first.Close())
		pass(24*time.Hour + 2*time.Minute)
		h := s.host(host.Options{})
		pass(2 * soon)
		s.has("overdue", "limit usage_limit exit Please completed")
		s.has("expired", "limit usage_limit exit")
		threads, err := s.store.Lookup(s.ctx, "expired")
		s.must(err)
		if why := s.status(h.Thread("expired")).NoRetry; why != retry.Expired || !threads[0].RetryAt.IsZero() {
			t.Errorf("the retry is %q, and the store has %+v", why, threads)
		}
	})
}

func TestWithOneAttemptOnlyAPersonRetries(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{Retry: retry.Options{Attempts: 1}}).Thread("t")
		s.run(thread, "limit 5")
		pass(time.Minute)
		s.has("t", "limit usage_limit")
		if why, err := thread.RetryNow(s.ctx); why != "" || err != nil {
			t.Errorf("a manual retry gives %q, %v", why, err)
		}
		s.expect("t", "limit usage_limit Please completed")
	})
}

// meetStorm fails two threads on a 429, and leaves neither a retry.
func (s *site) meetStorm(h *host.Host) {
	s.t.Helper()
	for _, name := range []string{"one", "two"} {
		s.run(h.Thread(name), "fail 429")
		s.must(h.Thread(name).Interrupt(s.ctx))
	}
}

func TestTheHostsOfAnAccountShareAStormWithinTwoSeconds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		began := time.Now() // on the minute
		stormy := s.host(host.Options{Serves: only("one", "two")})
		held := s.host(host.Options{Serves: only("held", "new")})
		apart := s.host(host.Options{Account: "another", Serves: only("apart")})
		s.run(held.Thread("held"), "limit 3")
		s.run(apart.Thread("apart"), "limit 3")
		pass(time.Second - time.Millisecond)
		s.meetStorm(stormy)
		pass(10 * time.Second)
		s.run(held.Thread("new"), "hello")
		s.has("apart", "limit usage_limit Please completed")
		s.has("held", "limit usage_limit")
		if at := s.status(held.Thread("held")).Retry.At; !at.Equal(began.Add(2 * time.Minute)) {
			t.Errorf("the retry is planned for %v", at)
		}
		pass(2 * time.Minute)
		s.has("held", "limit usage_limit Please completed")
		s.between("it was sent", s.timeOf("held", turns.TypeInputAccepted).Sub(began), 2*time.Minute, 2*time.Minute+soon)
	})
}

func TestAStormOutlivesItsHost(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		first, began := s.host(host.Options{}), time.Now()
		s.run(first.Thread("t"), "limit 3")
		s.must(first.Close())
		stormy := s.host(host.Options{})
		pass(time.Second / 3)
		s.meetStorm(stormy)
		s.must(stormy.Close())
		pass(10 * time.Second)
		s.host(host.Options{})
		pass(2 * time.Minute)
		s.has("t", "limit usage_limit exit Please completed")
		s.between("it was sent", s.timeOf("t", turns.TypeInputAccepted).Sub(began), 2*time.Minute, 2*time.Minute+soon)
	})
}

// leaveDueRetries stores a retry for each thread, each due a second after the one before, and all by now.
func (s *site) leaveDueRetries(names ...string) {
	s.t.Helper()
	h := s.host(host.Options{})
	for i, name := range names {
		s.run(h.Thread(name), fmt.Sprint("limit ", 5+i))
	}
	s.must(h.Close())
	pass(time.Minute)
}

func TestDueRetriesLeaveASecondApartAndAreTakenUpOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		names := []string{"a", "b", "c", "d"}
		s.leaveDueRetries(names...)
		var configured atomic.Int32
		s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			configured.Add(1)
			return bridge.Options{Transport: s.fakes}, nil
		}})
		pass(lease)
		var sent []time.Time
		for _, name := range names {
			s.has(name, "limit usage_limit exit Please completed")
			sent = append(sent, s.timeOf(name, turns.TypeInputAccepted))
		}
		slices.SortFunc(sent, time.Time.Compare)
		for i := range sent[1:] {
			s.between("the next was sent", sent[i+1].Sub(sent[i]), time.Second, time.Second)
		}
		if int(configured.Load()) != len(names) {
			t.Errorf("Configure was called %d times", configured.Load())
		}
	})
}

func TestARetryThatCannotBeSentSaysSoAndStands(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		tooLong := strings.Repeat("\x01", dialect.MaxLineBytes/len(`\u0001`)+1)
		thread := s.host(host.Options{Retry: retry.Options{Continuation: tooLong}}).Thread("t")
		s.run(thread, "limit 3600")
		before := s.status(thread)
		if why, err := thread.RetryNow(s.ctx); why == "" && err == nil {
			t.Error("it reports success")
		}
		s.has("t", "limit usage_limit")
		after := s.status(thread)
		if after.NoRetry != "" || after.Retry.Attempt != before.Retry.Attempt || !after.Retry.At.Equal(before.Retry.At) {
			t.Errorf("attempt %d at %v has become attempt %d at %v (%s)", before.Retry.Attempt, before.Retry.At, after.Retry.Attempt, after.Retry.At, after.NoRetry)
		}
	})
}
