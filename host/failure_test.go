package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// With the table away, events can be read and none that changes the state can be stored.
const (
	breakStore = `ALTER TABLE claudeturns_snapshots RENAME TO away`
	mendStore  = `ALTER TABLE away RENAME TO claudeturns_snapshots`
)

func TestWhenTheStoreFailsNothingIsSentOrPublished(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.send(thread, "ask")
		before := s.await(thread, is(turns.TypeRequestOpened))
		synctest.Wait()
		s.exec(breakStore)
		answered := meanwhile(func() error { return thread.Answer(s.ctx, "r1", dialect.Answer{Allow: true}) })
		_, errSend := thread.Send(s.ctx, "unstored")
		for _, err := range []error{errSend, <-answered} {
			if !errors.Is(err, host.ErrStopped) || !strings.Contains(err.Error(), "claudeturns_snapshots") {
				t.Errorf("the call gives %v", err)
			}
		}
		if diff := cmp.Diff(before, s.events("t")); diff != "" || len(s.notes("")) != 1 || s.fakes.Running() != 0 {
			t.Errorf("%d CLIs run, and got %q\n%s", s.fakes.Running(), s.notes(""), diff)
		}
		s.exec(mendStore)
		s.expect("t", "ask cut exit ask")
		s.eventually("it asked again", func() bool { return len(s.status(thread).State.Requests) > 0 })
		s.allow(thread)
		s.wait(thread)
		s.run(thread, "hello")
		s.expect("t", "ask cut exit ask completed hello completed")
	})
}

// outages are the faults under which nothing can be stored.
var outages = map[string]scratch.Fault{"it is down": scratch.Down, "writes hang": scratch.WritesHang, "commits fail": scratch.CommitsFail}

func underEachOutage(t *testing.T, test func(*testing.T, *site, scratch.Fault)) {
	t.Parallel()
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *site) { test(t, s, outage) })
		})
	}
}

// shortOutage is one that every lease outlasts, whenever it was last renewed.
const shortOutage = lease * 2 / 3

func TestNoLineReachesTheCLIBeforeItIsStored(t *testing.T) {
	underEachOutage(t, func(t *testing.T, s *site, outage scratch.Fault) {
		h := s.host(host.Options{})
		for _, name := range []string{"input", "retry"} {
			s.run(h.Thread(name), "limit 3600")
		}
		s.ask(h.Thread("answer"))
		s.send(h.Thread("interrupt"), "work 3600")
		s.fault(h, outage)
		before := len(s.notes(""))
		calls := []<-chan error{
			s.sending(h.Thread("input"), "second"),
			meanwhile(func() error { _, err := h.Thread("retry").RetryNow(s.ctx); return err }),
			meanwhile(func() error { return h.Thread("answer").Answer(s.ctx, "r1", dialect.Answer{Allow: true}) }),
			meanwhile(func() error { return h.Thread("interrupt").Interrupt(s.ctx) }),
		}
		if pass(shortOutage); len(s.notes("")) != before {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
		for i, result := range calls {
			if len(result) > 0 {
				t.Fatalf("call %d returned %v before it was stored", i, <-result)
			}
		}
		s.fault(h, scratch.Healthy)
		pass(soon)
		for _, result := range calls {
			s.must(<-result)
		}
		s.has("input", "limit usage_limit second completed")
		s.has("retry", "limit usage_limit Please completed")
		s.has("answer", "ask completed")
		s.has("interrupt", "work interrupted")
	})
}

func TestARetryThatFallsDueIsStoredBeforeItIsSent(t *testing.T) {
	underEachOutage(t, func(t *testing.T, s *site, outage scratch.Fault) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "limit 3")
		s.fault(h, outage)
		if pass(shortOutage); len(s.notes("Please")) > 0 {
			t.Errorf("the CLI got %q", s.notes(""))
		}
		s.fault(h, scratch.Healthy)
		pass(soon)
		s.has("t", "limit usage_limit Please completed")
	})
}

func TestNoEventIsPublishedBeforeItIsStored(t *testing.T) {
	underEachOutage(t, func(t *testing.T, s *site, outage scratch.Fault) {
		h := s.host(host.Options{})
		s.send(h.Thread("t"), "stall 1")
		early := s.follow(h.Thread("t"))
		s.fault(h, outage)
		stored := s.events("t")
		s.fakes.Latest().Print(fakecli.Delta("More."), fakecli.Result("Done."))
		late := s.follow(h.Thread("t"))
		pass(shortOutage)
		if diff := cmp.Diff(stored, early.events()); diff != "" || len(late.events()) > len(stored) {
			t.Errorf("a late follower has %d events of %d, and an early one:\n%s", len(late.events()), len(stored), diff)
		}
		if status, err := h.Thread("t").Status(s.ctx); err == nil && status.State.Settled {
			t.Errorf("the status is %+v", status)
		}
		s.fault(h, scratch.Healthy)
		pass(soon)
		s.has("t", "stall completed")
		for _, f := range []*follower{early, late} {
			if diff := cmp.Diff(s.events("t"), f.events()); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestATurnOutlastsAShortOutageAtAnyMoment(t *testing.T) {
	underEachOutage(t, func(_ *testing.T, s *site, outage scratch.Fault) {
		h := s.host(host.Options{})
		s.host(host.Options{}) // which would take over a lease that lapsed
		s.ask(h.Thread("t"))
		for healthy := time.Second; healthy < lease/2; healthy += time.Second {
			pass(healthy)
			s.fault(h, outage)
			pass(shortOutage)
			s.fault(h, scratch.Healthy)
		}
		s.allow(h.Thread("t"))
		s.expect("t", "ask completed")
	})
}

func TestTheCLIIsStoppedAsItsLeaseLapses(t *testing.T) {
	underEachOutage(t, func(t *testing.T, s *site, outage scratch.Fault) {
		h := s.host(host.Options{})
		s.ask(h.Thread("t"))
		pass(lease + time.Second/3)
		s.fault(h, outage)
		sent, ends := s.sending(h.Thread("t"), "unstored"), s.leaseEnds()
		if pass(time.Until(ends) - time.Millisecond); s.fakes.Running() != 1 || len(sent) > 0 {
			t.Fatal("it gave up before its lease had lapsed")
		}
		if pass(time.Millisecond); s.fakes.Running() != 0 {
			t.Fatal("the CLI has outlived the lease")
		}
		if err := <-sent; !errors.Is(err, host.ErrStopped) || !errors.Is(err, store.ErrLeaseLost) {
			t.Errorf("the call gives %v", err)
		}
		s.fault(h, scratch.Healthy)
		if s.expect("t", "ask cut exit ask"); len(s.notes("unstored")) > 0 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestABatchWhoseCommitSeemsToFailIsStoredAndSentOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "first")
		s.fault(h, scratch.RepliesAreLost)
		sent := s.sending(h.Thread("t"), "second")
		pass(shortOutage)
		s.fault(h, scratch.Healthy)
		s.must(<-sent)
		if s.expect("t", "first completed second completed"); len(s.notes("second")) != 1 {
			t.Errorf("the CLI got %q", s.notes(""))
		}
	})
}

func TestACLIThatIsToldToStopGetsNoUnstoredLine(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			return bridge.Options{Transport: s.fakes, MaxSilence: time.Second}, nil
		}})
		s.run(h.Thread("t"), "hello")
		s.fakes.Latest().IgnoreStop()
		s.fault(h, scratch.WritesHang)
		sent := s.sending(h.Thread("t"), "unstored")
		if pass(shortOutage); len(s.notes("unstored")) > 0 {
			t.Errorf("the CLI got %q", s.notes(""))
		}
		s.fault(h, scratch.Healthy)
		s.must(<-sent)
	})
}
