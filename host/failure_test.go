package host_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// With the table away, events can be read and none that changes the state can be stored.
const (
	breakStore = `ALTER TABLE claudeturns_snapshots RENAME TO away`
	mendStore  = `ALTER TABLE away RENAME TO claudeturns_snapshots`
)

func TestWhenTheStoreFailsNothingIsSentOrPublished(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{Lease: shortLease}).Thread("t")
	s.send(thread, "ask")
	before := s.await(thread, is(turns.TypeRequestOpened))
	s.exec(breakStore)
	answered := make(chan error)
	go func() { answered <- thread.Answer(s.ctx, "r1", dialect.Answer{Allow: true}) }()
	_, errSend := thread.Send(s.ctx, "unstored")
	for _, err := range []error{errSend, <-answered} {
		if !errors.Is(err, host.ErrStopped) || !strings.Contains(err.Error(), "claudeturns_snapshots") {
			t.Errorf("the call gives %v", err)
		}
	}
	if diff := cmp.Diff(before, s.events("t")); diff != "" || len(s.notes("")) != 1 || s.running() != 0 {
		t.Errorf("%d CLIs run, and got %q\n%s", s.running(), s.notes(""), diff)
	}
	s.exec(mendStore)
	s.expect("t", "ask exited exit")
	s.run(thread, "hello")
	s.expect("t", "ask exited exit hello completed")
}

func TestAShortFailureOfTheStoreOnlyDelays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{}).Thread("t")
	s.run(thread, "first")
	s.exec(breakStore)
	sent := make(chan error)
	go func() {
		_, err := thread.Send(s.ctx, "second")
		sent <- err
	}()
	time.Sleep(300 * time.Millisecond)
	if early := s.notes("second"); len(early) > 0 {
		t.Errorf("the CLI got %q", early)
	}
	s.exec(mendStore)
	s.must(<-sent)
	s.expect("t", "first completed second completed")
}

func TestAnOwnerWhoseLeaseIsTakenStopsItsCLI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{Name: "a"}).Thread("t")
	s.send(thread, "drip 60000")
	s.await(thread, is(turns.TypeItemDelta))
	s.host(host.Options{Name: "a"})
	s.eventually("the CLI was stopped", func() bool { return s.running() == 0 })
	s.expect("t", "drip exited exit")

	var streamed, completed string
	for _, e := range s.events("t") {
		switch b := e.Body.(type) {
		case *turns.ItemDelta:
			streamed += b.Text
		case *turns.ItemCompleted:
			completed = b.Item.Text
		}
		if e.At.IsZero() {
			t.Errorf("event %d has no time", e.Seq)
		}
	}
	if completed != streamed {
		t.Errorf("the deltas are %q, and the text %q", streamed, completed)
	}
}

// It is not parallel, since the other tests share the server.
func TestTheDatabaseRestartsInMidTurn(t *testing.T) {
	restart := os.Getenv("TEST_POSTGRES_RESTART")
	if restart == "" {
		t.Skip("it needs a server, and a command that restarts it: see .ci/postgres")
	}
	s := newSite(t)
	thread := s.host(host.Options{}).Thread("t")
	s.send(thread, "drip 1500")
	restarted := make(chan error, 1)
	seen := s.await(thread, func(e turns.Event) bool {
		if e.Seq == 100 {
			go func() { restarted <- exec.Command("sh", "-c", restart).Run() }()
		}
		return e.Type() == turns.TypeTurnCompleted
	})
	s.must(<-restarted)
	s.run(thread, "hello")
	s.expect("t", "drip completed hello completed")
	if diff := cmp.Diff(s.events("t")[:len(seen)], seen); diff != "" || len(seen) < 1500 {
		t.Errorf("the follower got %d events\n%.2000s", len(seen), diff)
	}
}

func TestAWriteThatHangsStopsTheCLI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{Lease: shortLease}).Thread("t")
	s.send(thread, "ask")
	s.await(thread, is(turns.TypeRequestOpened))
	blocker, err := s.db.BeginTx(s.ctx, nil)
	s.must(err)
	defer func() { _ = blocker.Rollback() }()
	s.eventually("the thread was locked", func() bool {
		_, err := blocker.ExecContext(s.ctx, `UPDATE claudeturns_threads SET seq = seq`)
		return err == nil
	})
	s.eventually("the CLI was stopped", func() bool { return s.running() == 0 })
}

func TestACrashInALongAnswerLosesNoDelta(t *testing.T) {
	t.Parallel()
	s := newSite(t)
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
	s.expect("t", "stall exited exit")
}

func TestConfigureMayOutlastALeaseAndEndsWithTheHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	isStuck := make(chan struct{})
	h := s.host(host.Options{Lease: shortLease, Configure: func(ctx context.Context, name string) (bridge.Options, error) {
		if name == "stuck" {
			close(isStuck)
			<-ctx.Done()
		} else {
			time.Sleep(shortLease + shortLease/2)
		}
		return bridge.Options{Transport: s.fakes}, ctx.Err()
	}})
	sent := make(chan error)
	go func() {
		_, err := h.Thread("stuck").Send(s.ctx, "hello")
		sent <- err
	}()
	s.run(h.Thread("slow"), "hello")
	<-isStuck
	s.must(h.Close())
	if err := <-sent; !errors.Is(err, host.ErrClosed) {
		t.Errorf("the call gives %v", err)
	}
}
