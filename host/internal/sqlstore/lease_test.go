package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestOneOfManyGetsTheLease(t *testing.T) {
	d := newDatabase(t)
	stores := make([]*Store, 4)
	var all sync.WaitGroup
	for i := range stores {
		all.Go(func() { // they also race to make the tables
			var err error
			if stores[i], err = d.tryOpen(); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	for round := range 10 {
		var winners atomic.Int32
		for i, s := range stores {
			all.Go(func() {
				var owned *OwnedError
				switch _, err := s.Acquire(t.Context(), fmt.Sprint(round/2), fmt.Sprint(round, "/", i), time.Minute); {
				case err == nil:
					winners.Add(1)
				case !errors.As(err, &owned) || owned.Owner[:1] != fmt.Sprint(round):
					t.Error(err)
				}
			})
		}
		if all.Wait(); winners.Load() != 1 {
			t.Errorf("round %d has %d winners", round, winners.Load())
		}
		lapse(t, stores[0])
	}
}

func TestAFormerOwnerChangesNothing(t *testing.T) {
	for name, end := range map[string]func(*Store, *Lease){
		"lapsed":     func(s *Store, _ *Lease) { lapse(t, s) },
		"taken":      func(s *Store, _ *Lease) { lapse(t, s); acquire(t, s, "t", "b") },
		"taken back": func(s *Store, _ *Lease) { acquire(t, s, "t", "a") },
		"released":   func(_ *Store, l *Lease) { must(t, l.Release(t.Context())) },
	} {
		s := newDatabase(t).open()
		l := acquire(t, s, "t", "a")
		must(t, l.Append(t.Context(), Batch{Events: []turns.Event{delta(1)}, Snapshot: []byte("\x00old")}))
		end(s, l)
		for _, err := range []error{
			l.Append(t.Context(), Batch{Events: []turns.Event{delta(2)}, Snapshot: []byte("new")}), l.Release(t.Context()), l.Delete(t.Context()),
		} {
			if !errors.Is(err, ErrLeaseLost) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if snapshot, err := s.Snapshot(t.Context(), "t"); string(snapshot) != "\x00old" || count(t, s) != 1 {
			t.Errorf("%s: the snapshot is %q (%v), with %d events", name, snapshot, err, count(t, s))
		}
	}
}

func TestABatchIsStoredWholeAndOnce(t *testing.T) {
	s := newDatabase(t).open()
	l, batch := acquire(t, s, "t", "a"), Batch{Events: []turns.Event{delta(1), delta(2)}, Snapshot: []byte("s")}
	_, err := s.pool.db.Exec(`ALTER TABLE claudeturns_snapshots RENAME TO away`)
	must(t, err)
	if err := l.Append(t.Context(), batch); err == nil || count(t, s) != 0 {
		t.Fatalf("%v, with %d events", err, count(t, s))
	}
	_, err = s.pool.db.Exec(`ALTER TABLE away RENAME TO claudeturns_snapshots`)
	must(t, err)

	unheard := *l // as if the reply to the commit were lost
	must(t, l.Append(t.Context(), batch))
	if err := unheard.Append(t.Context(), Batch{Events: []turns.Event{delta(3)}}); err == nil {
		t.Error("another batch was taken in place of the one in doubt")
	}
	must(t, unheard.Append(t.Context(), batch))
	if err := l.Append(t.Context(), batch); err == nil || count(t, s) != 2 {
		t.Errorf("old numbers give %v, and there are %d events", err, count(t, s))
	}
}

func TestWhichThreadsAreDue(t *testing.T) {
	s, now := newDatabase(t).open(), time.Now()
	retrying := func(name string, in time.Duration) *Lease {
		l := acquire(t, s, name, "a")
		must(t, l.Append(t.Context(), Batch{Snapshot: []byte("s"), RetryAt: now.Add(in)}))
		must(t, l.Append(t.Context(), Batch{Events: []turns.Event{delta(1)}})) // with no snapshot, the time stays
		return l
	}
	retrying("crashed", -time.Hour)
	lapse(t, s)
	retrying("held", -time.Hour)
	for name, in := range map[string]time.Duration{"a second": 0, "first": -time.Minute, "later": time.Second} {
		must(t, retrying(name, in).Release(t.Context()))
	}
	called := retrying("called off", -time.Hour)
	must(t, called.Append(t.Context(), Batch{Snapshot: []byte("s")}))
	must(t, called.Release(t.Context()))

	waiting := acquire(t, s, "waiting", "a")
	must(t, waiting.Append(t.Context(), Batch{Snapshot: []byte("s"), RetryAt: now, WaitingSince: now, WaitingInputs: 3}))
	must(t, waiting.Release(t.Context()))

	for need, want := range map[Need]string{Lapsed: "crashed,", Waiting: "waiting,", Retrying: "first,a second,"} {
		got := ""
		for after := (DueThread{}); ; { // a page of one at a time
			page, err := s.Due(t.Context(), need, now, after, 1)
			if must(t, err); len(page) != 1 {
				break
			}
			after, got = page[0], got+page[0].Name+","
		}
		if got != want {
			t.Errorf("%s are %s, want %s", need.condition, got, want)
		}
	}
	if owned, err := s.OwnedBy(t.Context(), "a"); len(owned) != 2 {
		t.Errorf("owned are %v (%v)", owned, err)
	}
	if inputs, retries, err := s.Backlog(t.Context()); inputs != 3 || retries != 6 {
		t.Errorf("%d inputs wait, and %d retries (%v)", inputs, retries, err)
	}
}

func TestOneStatementRenewsOnlyTheLeasesThatRun(t *testing.T) {
	s := newDatabase(t).open()
	lapsed := acquire(t, s, "lapsed", "a")
	lapse(t, s)
	running, released, replaced := acquire(t, s, "running", "a"), acquire(t, s, "released", "a"), acquire(t, s, "replaced", "a")
	must(t, released.Release(t.Context()))
	acquire(t, s, "replaced", "a")
	all := []*Lease{lapsed, running, released, replaced}
	must(t, s.Renew(t.Context(), "a", time.Hour, all))
	lapse(t, s)
	for _, l := range all {
		found, err := s.Lookup(t.Context(), l.name)
		if must(t, err); (time.Until(l.Deadline()) > time.Minute) != (l == running) || (found[0].Owner != "") != (l == running) {
			t.Errorf("%s lasts until %v, and is %+v", l.name, l.Deadline(), found[0])
		}
	}
}

func TestAStalledWriterHoldsUpNoTakeOver(t *testing.T) {
	d := newDatabase(t)
	if d.IsSQLite() {
		t.Skip("SQLite cannot end another process's transaction")
	}
	s, other := d.open(), d.open()
	l, err := s.Acquire(t.Context(), "t", "a", 300*time.Millisecond)
	must(t, err)
	err = s.write(t.Context(), l.longestStall(), func(_ context.Context, c connection) error {
		_, err := l.renew(t.Context(), c)
		must(t, err)
		time.Sleep(l.term)
		acquire(t, other, "t", "b")
		return nil
	})
	if err == nil {
		t.Error("the stalled transaction was committed")
	}
}

func TestStormsMergeByAccount(t *testing.T) {
	d, now := newDatabase(t), time.Now()
	var all sync.WaitGroup
	for i, s := range []*Store{d.open(), d.open()} {
		var seen retry.Storm
		seen.Observe(fmt.Sprint(i), turns.Event{Seq: 1, Body: &turns.ProviderError{Error: turns.Error{Category: turns.CategoryRateLimit}}}, now)
		all.Go(func() {
			if _, err := s.MergeStorm(t.Context(), "ours", seen); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	for account, want := range map[string]bool{"ours": true, "": false} {
		if storm, err := d.open().MergeStorm(t.Context(), account, retry.Storm{}); storm.Active(now) != want || err != nil {
			t.Errorf("%q: %+v, %v", account, storm, err)
		}
	}
}

func TestMigrations(t *testing.T) {
	d := newDatabase(t)
	s := d.open()
	must(t, acquire(t, s, "t", "a").Append(t.Context(), Batch{Events: []turns.Event{delta(1)}}))
	const addColumn = `ALTER TABLE claudeturns_events ADD COLUMN later TEXT`
	later := func(statements ...string) [][]string {
		return append(migrations[:len(migrations):len(migrations)], statements)
	}
	if err := s.migrate(t.Context(), later(addColumn, "nonsense")); err == nil {
		t.Error("a migration that fails gives no error")
	}
	d.open() // it was undone whole
	must(t, s.migrate(t.Context(), later(addColumn)))
	must(t, s.migrate(t.Context(), later(addColumn)))
	if _, err := d.tryOpen(); !errors.Is(err, ErrNewerSchema) || count(t, s) != 1 {
		t.Errorf("a newer schema gives %v", err)
	}
}

func TestSQLiteNeedsAFile(t *testing.T) {
	for _, name := range []string{"", ":memory:"} {
		db, _ := sql.Open("sqlite", name)
		if _, err := OpenSQLite(t.Context(), db); err == nil || !strings.Contains(err.Error(), "name of a file") {
			t.Errorf("%q gives %v", name, err)
		}
		_ = db.Close()
	}
}

func TestAWriteThatOutlastsItsRenewalIsUndone(t *testing.T) {
	s := newDatabase(t).open()
	l := acquire(t, s, "t", "a")
	l.term = time.Nanosecond
	err := l.Append(t.Context(), Batch{Snapshot: []byte("late")})
	if kept, _ := s.Snapshot(t.Context(), "t"); err == nil || kept != nil {
		t.Errorf("it gives %v, and %q is stored", err, kept)
	}
}
