package sqlstore

import (
	"database/sql"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/turns"
)

// database is an empty one, of the engine under test.
type database struct {
	t testing.TB
	scratch.Database
}

func newDatabase(t testing.TB) database {
	t.Helper()
	d, drop, err := scratch.New(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, drop()) })
	return database{t, d}
}

// tryOpen has a pool of its own, as another process would.
func (d database) tryOpen() (*Store, error) {
	db, err := sql.Open(d.Driver, d.Source)
	if err != nil {
		return nil, err
	}
	d.t.Cleanup(func() { must(d.t, db.Close()) })
	if d.IsSQLite() {
		return OpenSQLite(d.t.Context(), db)
	}
	return OpenPostgreSQL(d.t.Context(), db)
}

func (d database) open() *Store {
	d.t.Helper()
	s, err := d.tryOpen()
	must(d.t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func acquire(t testing.TB, s *Store, thread, owner string) *Lease {
	t.Helper()
	l, err := s.Acquire(t.Context(), thread, owner, time.Minute)
	must(t, err)
	return l
}

// lapse ends every lease on the database's clock, and on no other.
func lapse(t testing.TB, s *Store) {
	t.Helper()
	_, err := s.pool.db.ExecContext(t.Context(), `UPDATE claudeturns_threads SET lease_ends = lease_ends - 61000`)
	must(t, err)
}

func delta(seq int64) turns.Event {
	return turns.Event{Seq: seq, Turn: "t1", Body: &turns.ItemDelta{ItemID: "i1", Text: "some words"}}
}

// count is of the events of the thread "t".
func count(t testing.TB, s *Store) int {
	t.Helper()
	events, err := s.Find(t.Context(), "t", turns.Query{})
	must(t, err)
	return len(events)
}
