package host_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// shortLease is for a test that waits for one to lapse. patience is how long any test waits for anything.
const (
	shortLease = 1500 * time.Millisecond
	patience   = time.Minute
)

// site is a database and the fake CLIs, which any number of hosts share.
type site struct {
	t        testing.TB
	ctx      context.Context
	database scratch.Database
	db       *sql.DB
	store    *store.Store
	fakes    *fakes
}

func newSite(t testing.TB) *site {
	t.Helper()
	s := newEmptySite(t)
	s.connect()
	return s
}

func newEmptySite(t testing.TB) *site {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	database, drop, err := scratch.New(t.TempDir())
	s := &site{t: t, ctx: ctx, database: database, fakes: &fakes{notes: filepath.Join(t.TempDir(), "notes")}}
	s.must(err)
	t.Cleanup(func() { s.must(drop()) })
	return s
}

func (s *site) connect() {
	s.t.Helper()
	db, threads, err := openStore(s.ctx, s.database)
	s.must(err)
	s.t.Cleanup(func() { s.must(db.Close()) })
	s.db, s.store = db, threads
}

// sqlStore is the store with the methods that only a host calls.
func (s *site) sqlStore() *sqlstore.Store { return (*sqlstore.Store)(s.store) }

func openStore(ctx context.Context, d scratch.Database) (*sql.DB, *store.Store, error) {
	db, err := sql.Open(d.Driver, d.Source)
	if err != nil {
		return nil, nil, err
	}
	open := store.OpenPostgreSQL
	if d.IsSQLite() {
		open = store.OpenSQLite
	}
	threads, err := open(ctx, db)
	return db, threads, err
}

func noJitter() float64 { return 0 }

func (s *site) host(opts host.Options) *host.Host {
	s.t.Helper()
	if opts.Configure == nil {
		opts.Configure = func(context.Context, string) (bridge.Options, error) { return bridge.Options{Transport: s.fakes}, nil }
	}
	opts.Schedule.Random, opts.Log = noJitter, slog.New(slog.NewTextHandler(s.t.Output(), nil))
	h, err := host.Open(s.ctx, s.store, opts)
	s.must(err)
	s.t.Cleanup(func() { _ = h.Close() }) // a test that cares has closed it
	return h
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) exec(statement string) {
	s.t.Helper()
	_, err := s.db.ExecContext(s.ctx, s.patiently(statement))
	s.must(err)
}

// patiently makes a statement wait for another writer, as the store's do.
func (s *site) patiently(statement string) string {
	if s.database.IsSQLite() {
		return "PRAGMA busy_timeout = 5000; " + statement
	}
	return statement
}

// staysUnstored makes a call while the store cannot write, and stops waiting for it.
func (s *site) staysUnstored(call func(context.Context) error) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, 300*time.Millisecond)
	defer cancel()
	if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) {
		s.t.Fatalf("a call that cannot be stored gives %v", err)
	}
}

func (s *site) eventually(what string, isTrue func() bool) {
	s.t.Helper()
	for start := time.Now(); !isTrue(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			s.t.Fatalf("it never came true that %s", what)
		}
	}
}

func (s *site) send(t *host.Thread, text string) string {
	s.t.Helper()
	id, err := t.Send(s.ctx, text)
	s.must(err)
	return id
}

// run sends a prompt, and waits for the end of its turn.
func (s *site) run(t *host.Thread, text string) {
	s.t.Helper()
	id := s.send(t, text)
	s.await(t, func(e turns.Event) bool {
		done, ok := e.Body.(*turns.TurnCompleted)
		return ok && slices.Contains(done.Inputs, id)
	})
}

// await follows a thread from its start, up to an event.
func (s *site) await(t *host.Thread, isLast func(turns.Event) bool) (events []turns.Event) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	for e, err := range t.Follow(ctx, 0) {
		if err != nil {
			s.t.Fatalf("%v, after: %s", err, outline(events))
		}
		if events = append(events, e); isLast(e) {
			break
		}
	}
	return events
}

func is(kind turns.Type) func(turns.Event) bool {
	return func(e turns.Event) bool { return e.Type() == kind }
}

func (s *site) status(t *host.Thread) host.Status {
	s.t.Helper()
	status, err := t.Status(s.ctx)
	s.must(err)
	return status
}

func (s *site) awaitRelease(t *host.Thread) {
	s.t.Helper()
	s.eventually("the thread was let go", func() bool { return s.status(t).Owner == "" })
}

// events returns all of a thread's, and checks their grammar.
func (s *site) events(name string) []turns.Event {
	s.t.Helper()
	events, err := s.store.Find(s.ctx, name, turns.Query{})
	s.must(err)
	var checker turns.Checker
	for _, e := range events {
		s.must(checker.Check(e))
	}
	return events
}

// outline tells what became of the inputs and the processes.
func outline(events []turns.Event) string {
	var words []string
	for _, e := range events {
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			words = append(words, strings.Fields(b.Text)[0])
		case *turns.InputDropped:
			words = append(words, "dropped")
		case *turns.ProcessExited:
			words = append(words, "exit")
		case *turns.TurnCompleted:
			if b.Error != nil {
				words = append(words, string(b.Error.Category))
			} else {
				words = append(words, string(b.Status))
			}
		}
	}
	return strings.Join(words, " ")
}

// expect waits until a thread has that outline.
func (s *site) expect(name, want string) {
	s.t.Helper()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		switch got := outline(s.events(name)); {
		case got == want:
			return
		case !strings.HasPrefix(want, got) || time.Since(start) > patience:
			snapshot, _ := s.sqlStore().Snapshot(s.ctx, name)
			s.t.Fatalf("%s has %q, want %q. Its snapshot is %s", name, got, want, snapshot)
		}
	}
}

// notes returns the lines in which the CLIs noted what they were sent, as far as they hold a text.
func (s *site) notes(text string) []string {
	data, _ := os.ReadFile(s.fakes.notes) // there is none before the first
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" || !strings.Contains(line, text) })
}

func (s *site) running() int {
	_, running, _ := s.fakes.counts()
	return running
}
