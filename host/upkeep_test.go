package host_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestOnlyAnIdleCLIIsStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{IdleAfter: 700 * time.Millisecond})
	s.run(h.Thread("task"), "shell")
	s.send(h.Thread("request"), "ask")
	s.run(h.Thread("idle"), "hello")
	s.awaitRelease(h.Thread("idle"))
	for name, want := range map[string]string{"task": "shell completed", "request": "ask", "idle": "hello completed exit"} {
		s.expect(name, want)
	}
	events := s.events("idle")
	if kept := events[len(events)-1].At.Sub(events[len(events)-2].At); kept < 699*time.Millisecond {
		t.Errorf("the CLI was kept for %v", kept)
	}
}

func TestACLIGetsTimeToWakeOnceItsTasksEndIsStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{IdleAfter: time.Millisecond}).Thread("t")
	s.run(thread, "job")
	s.exec(breakStore)
	s.must(os.WriteFile(s.fakes.notes+".end", nil, 0o600))
	time.Sleep(time.Second)
	mended := time.Now()
	s.exec(mendStore)
	events := s.await(thread, is(turns.TypeProcessExited))
	if kept := events[len(events)-1].At.Sub(mended); kept < 499*time.Millisecond {
		t.Errorf("the CLI was kept for %v", kept)
	}
}

func TestNoHostOpensWithoutTheStorm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec(`ALTER TABLE claudeturns_storms RENAME TO away`)
	if _, err := host.Open(s.ctx, s.store, host.Options{}); err == nil || !strings.Contains(err.Error(), "claudeturns_storms") {
		t.Errorf("it gives %v", err)
	}
}

func TestARetryOutlivesItsHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.host(host.Options{})
	s.run(first.Thread("t"), "limit 2")
	s.run(first.Thread("later"), "limit 3600")
	s.must(first.Close())
	s.host(host.Options{Lease: shortLease, Serves: func(name string) bool { return name != "t" }})
	second := s.host(host.Options{Name: "second"})
	if status, err := second.Thread("t").Wait(s.ctx); err != nil || status.Owner != "second" {
		t.Errorf("%+v, %v", status, err)
	}
	s.expect("t", "limit usage_limit exit Please completed")

	later := second.Thread("later")
	if status := s.status(later); status.Owner != "" || time.Until(status.Retry.At) < 59*time.Minute {
		t.Errorf("%+v", status)
	}
	s.must(later.Interrupt(s.ctx))
	s.awaitRelease(later)
	if threads, _ := s.store.Lookup(s.ctx, "later"); s.status(later).NoRetry != retry.Interrupted || !threads[0].RetryAt.IsZero() {
		t.Errorf("after an interrupt: %+v, %+v", s.status(later), threads)
	}
}

func TestARetryThatMayHaveBeenSentIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fakes.notes += "-deaf"
	first := s.host(host.Options{})
	s.send(first.Thread("t"), "limit 0")
	s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
	s.must(first.Close())
	thread := s.host(host.Options{}).Thread("t")
	if why := s.status(thread).NoRetry; why != retry.Cancelled {
		t.Errorf("the retry is %q", why)
	}
	if why, err := thread.RetryNow(s.ctx); why != "" || err != nil {
		t.Errorf("a manual retry gives %q, %v", why, err)
	}
	s.expect("t", "limit usage_limit Please dropped exit Please")
}

func TestShutdownLetsTurnsEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{})
	s.run(h.Thread("idle"), "shell")
	for _, name := range []string{"answered", "stuck"} {
		s.send(h.Thread(name), "ask")
		s.await(h.Thread(name), is(turns.TypeRequestOpened))
	}
	grace, endGrace := context.WithCancel(s.ctx)
	defer endGrace()
	closed := make(chan error)
	go func() { closed <- h.Shutdown(grace) }()
	s.expect("idle", "shell completed exit")
	if _, err := h.Thread("answered").Send(s.ctx, "hello"); !errors.Is(err, host.ErrClosed) {
		t.Errorf("an input gives %v", err)
	}
	s.must(h.Thread("answered").Answer(s.ctx, "r1", dialect.Answer{Allow: true}))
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
	if outline(events) != "ask exited exit" || !errors.Is(ending, host.ErrClosed) || s.running() != 0 || s.status(h.Thread("stuck")).Owner != "" {
		t.Errorf("a follower got %q and %v, and %d CLIs run", outline(events), ending, s.running())
	}
}
