package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// memoryStore takes its delay for each batch, and then fails if it is broken.
type memoryStore struct {
	mu      sync.Mutex
	delay   time.Duration
	broken  error
	batches []bridge.Batch
}

var errDiskFull = errors.New("the disk is full")

func (m *memoryStore) set(delay time.Duration, broken error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.delay, m.broken = delay, broken
}

func (m *memoryStore) store(_ context.Context, b bridge.Batch) error {
	m.mu.Lock()
	delay := m.delay
	m.mu.Unlock()
	time.Sleep(delay)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken == nil {
		m.batches = append(m.batches, b)
	}
	return m.broken
}

func (m *memoryStore) all() []bridge.Batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.batches
}

// afterBatches returns what a host would find after a crash that left so many batches stored.
func (m *memoryStore) afterBatches(count int) (saved bridge.Snapshot, events []turns.Event) {
	for _, b := range m.all()[:count] {
		if events = append(events, b.Events...); b.Snapshot != nil {
			saved = *b.Snapshot
		}
	}
	return saved, events
}

func TestNothingIsWrittenOrPublishedBeforeItIsStored(t *testing.T) {
	m := &memoryStore{delay: time.Second}
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		start := time.Now()
		s.send("One.")
		if synctest.Wait(); len(s.clis.Started()) > 0 {
			t.Error("a CLI has started")
		}
		if await[*turns.InputAccepted](s.run); time.Since(start) != time.Second {
			t.Errorf("the event came after %v", time.Since(start))
		}
		s.must(s.AwaitStored(t.Context()))
		p := s.cli()
		p.Expect("One.")
		s.send("Two.")
		time.Sleep(time.Second - time.Nanosecond)
		p.ExpectNothing()
		time.Sleep(time.Nanosecond)
		p.Expect("Two.")
		s.must(s.Close())
		for more := true; more; _, more = s.read() {
			continue
		}
		if saved, events := m.afterBatches(len(m.all())); !cmp.Equal(events, s.events) || !cmp.Equal(saved, s.Snapshot()) {
			t.Errorf("the store has %d of %d events, and a snapshot as of %d", len(events), len(s.events), saved.Seq)
		}
	})
}

func TestDeltasAloneNeedNoSnapshot(t *testing.T) {
	m := new(memoryStore)
	onHoldingStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Delta("a"))
		before, snapshots := len(m.all()), 0
		for range 5000 {
			p.Print(fakecli.Delta("b"))
		}
		for _, b := range m.all()[before:] {
			if b.Snapshot != nil {
				snapshots++
			}
		}
		if snapshots != 1 {
			t.Errorf("5,000 deltas took %d snapshots", snapshots)
		}
	})
}

func TestAStoreThatFailsEndsTheSession(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Stay()
		m.set(0, errDiskFull)
		s.send("Unstored.")
		if err := s.AwaitStored(t.Context()); !errors.Is(err, errDiskFull) {
			t.Errorf("waiting gives %v", err)
		}
		p.ExpectNothing()
		if _, err := s.Send("Later."); !errors.Is(err, bridge.ErrClosed) || !p.HasExited() {
			t.Errorf("a later prompt gives %v, and the CLI has exited: %t", err, p.HasExited())
		}
		if err := s.Close(); !errors.Is(err, errDiskFull) {
			t.Errorf("closing gives %v", err)
		}
		for more := true; more; _, more = s.read() {
			continue
		}
		if _, events := m.afterBatches(len(m.all())); !cmp.Equal(events, s.events) {
			t.Errorf("%d events were stored, and %d published", len(events), len(s.events))
		}
	})
}

func TestASessionWithBadOptionsStoresNothing(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store, Saved: []byte(`{"format":3}`)}, func(t *testing.T, s stage) {
		if s.must(s.Close()); len(m.all()) > 0 {
			t.Errorf("it stored %+v", m.all())
		}
	})
}

// retriesAfter reopens a thread, and counts the retries that its CLIs get within an hour.
func retriesAfter(t *testing.T, reopen func(bridge.Options) (*bridge.Session, error)) (count int) {
	t.Helper()
	clis := &fakecli.Transport{T: t, Settle: synctest.Wait}
	session, err := reopen(bridge.Options{Transport: clis})
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Hour)
	for _, p := range clis.Started() {
		for _, line := range p.Heard() {
			count += strings.Count(line.Text, "Please continue.")
		}
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestARetryGoesOnceWhereverTheHostCrashes(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store, Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Overloaded)
		planned := len(m.all())
		if plan, _ := s.PendingRetry(); plan.At.IsZero() || !m.all()[planned-1].RetryAt.Equal(plan.At) {
			t.Errorf("the plan is for %v, and the batch says %v", plan.At, m.all()[planned-1].RetryAt)
		}
		time.Sleep(time.Minute)
		p.Expect("Please continue.")
		for count := planned; count <= len(m.all()); count++ {
			saved, events := m.afterBatches(count)
			reopenWith := func(store func(context.Context, bridge.Batch) error) int {
				return retriesAfter(t, func(opts bridge.Options) (*bridge.Session, error) {
					opts.Store = store
					return reopen(t.Context(), opts, saved, events[saved.Seq:])
				})
			}
			byHand := retriesAfter(t, func(opts bridge.Options) (*bridge.Session, error) { return reopenByHand(t.Context(), opts, saved) })
			want := [3]int{1, 0, 0} // only a durable session can know that no CLI has started it
			if count == planned {
				want = [3]int{1, 1, 1}
			}
			if got := [3]int{reopenWith(new(memoryStore).store), reopenWith(nil), byHand}; got != want {
				t.Errorf("after %d batches it goes %v times, want %v", count, got, want)
			}
		}
	})
}

func TestARetryThatMayHaveRunDoesNotGoAgainAfterAClose(t *testing.T) {
	for wait, want := range map[time.Duration]int{0: 1, time.Minute: 0} {
		onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
			s.begin().Print(fakecli.Overloaded)
			time.Sleep(wait)
			s.must(s.Close())
			got := retriesAfter(t, func(opts bridge.Options) (*bridge.Session, error) {
				return reopen(t.Context(), opts, s.Snapshot(), nil)
			})
			if got != want {
				t.Errorf("after a close %v past the failure, the next session sends it %d times, want %d", wait, got, want)
			}
		})
	}
}

// reopenByHand closes what was open itself, before it opens the session.
func reopenByHand(ctx context.Context, opts bridge.Options, saved bridge.Snapshot) (s *bridge.Session, err error) {
	opts.Retry, opts.Saved = new(retry.Planner), saved.Session
	if opts.Translator, err = translator.Restore(saved.Translator, translator.Options{}); err != nil {
		return nil, err
	}
	err = json.Unmarshal(saved.Retry, opts.Retry)
	for _, e := range opts.Translator.Exited(errors.New("its host restarted")) {
		opts.Retry.Observe(e, time.Now(), 0)
	}
	return bridge.Open(ctx, opts), err
}

func TestAReopenedThreadBeginsByClosingWhatWasCut(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Delta("a"))
		p.Print(fakecli.Delta("b"))
		saved, events := m.afterBatches(len(m.all()))
		next := new(memoryStore)
		var recording lockedBuffer
		session, err := reopen(t.Context(), bridge.Options{Store: next.store, Record: &recording}, saved, events[saved.Seq:])
		s.must(err)
		s.must(session.Close())
		_, closing := next.afterBatches(len(next.all()))
		var checker turns.Checker
		for _, e := range append(events, closing...) {
			s.must(checker.Check(e))
		}
		if last := closing[len(closing)-1]; last.Type() != turns.TypeProcessExited || last.At.IsZero() || recording.String() != "" {
			t.Errorf("it ends with %+v, and records %q", last, recording.String())
		}
	})
}

func TestASnapshotHoldsARewindUntilTheCLIHasSavedIt(t *testing.T) {
	onStage(t, bridge.Options{Resume: bridge.Resume{SessionID: "old", Checkpoint: "c1"}}, func(t *testing.T, s stage) {
		s.send("Go.")
		p := s.cli()
		p.Print(fakecli.InitOf("old"))
		unsaved := s.Snapshot()
		p.Print(fakecli.Done)
		for want, saved := range map[string]bridge.Snapshot{"--resume=old --resume-session-at=c1": unsaved, "--resume=old": s.Snapshot()} {
			clis := &fakecli.Transport{T: t, Settle: synctest.Wait}
			session, err := reopen(t.Context(), bridge.Options{Transport: clis}, saved, nil)
			s.must(err)
			_, err = session.Send("Again.")
			if args := argsOf(clis.Next()); args != want {
				t.Errorf("the arguments are %q, want %q", args, want)
			}
			s.must(errors.Join(err, session.Close()))
		}
	})
}

func TestAReopenedThreadKnowsItsLastPrompt(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.submit(dialect.Input{ID: "u1", Text: "Go."})
		queued := s.Snapshot()
		s.cli().Print(fakecli.Init, fakecli.Overloaded)
		failed := s.Snapshot()
		s.retryNow()
		for want, saved := range map[string]bridge.Snapshot{"dropped u1 exited, dropped": queued, "ended u1 overloaded, ": failed, "ended u1 overloaded, cancelled": s.Snapshot()} {
			session, err := reopen(t.Context(), bridge.Options{}, saved, nil)
			s.must(err)
			if _, err := session.Submit(dialect.Input{ID: "u1", Text: "Go."}); !errors.Is(err, bridge.ErrBadInput) {
				t.Errorf("its id again gives %v", err)
			}
			a := session.Account("u1")
			if got := fmt.Sprintf("%s %s %s, %s", a.Stage, a.Attempt, a.Error.Category, session.Progress().NoRetry); got != want {
				t.Errorf("it has %q, want %q", got, want)
			}
			s.must(session.Close())
		}
	})
}

func TestWaitAlsoWaitsForTheStore(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		m.set(time.Second, errDiskFull)
		p.Print(fakecli.Done)
		if _, err := s.Wait(t.Context()); !errors.Is(err, errDiskFull) {
			t.Errorf("it gives %v", err)
		}
	})
}

func TestASessionThatMayNotWriteClosesAndKeepsItsRetry(t *testing.T) {
	m, start := new(memoryStore), time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // as in a bubble
	mayWrite := func() bool { return time.Now().Equal(start) }
	onStage(t, bridge.Options{Store: m.store, Retry: new(retry.Planner), MayWrite: mayWrite}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Overloaded)
		time.Sleep(time.Minute)
		p.ExpectNothing()
		if _, err := s.Send("Later."); !errors.Is(err, bridge.ErrClosed) || m.all()[len(m.all())-1].WaitingInputs != 1 {
			t.Errorf("a later prompt gives %v, and the last batch is %+v", err, m.all()[len(m.all())-1])
		}
	})
}

func TestACloseLetsTheLastLinesBeStoredAndWritten(t *testing.T) {
	onStage(t, bridge.Options{Store: (&memoryStore{delay: time.Second}).store}, func(_ *testing.T, s stage) {
		s.send("Go.")
		s.must(s.Interrupt())
		s.must(s.Close())
		p := s.cli()
		p.Expect("Go.")
		p.Expect("interrupt")
	})
}
