package host_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// The defaults, as the docs give them.
const (
	lease     = 15 * time.Second
	idleAfter = 5 * time.Minute
)

const (
	// soon is how long a host may take to notice something, where the docs name no time.
	soon = 2 * time.Second
	// patience is how long any test waits for anything.
	patience = time.Minute
)

// site is a database and the fake CLIs, which any number of hosts share.
type site struct {
	t        testing.TB
	ctx      context.Context
	database scratch.Database
	// db and store are the test's own way to it, which no fault breaks.
	db    *sql.DB
	store *store.Store
	// links has each host's way to it. It is nil on the real clock, where the hosts use store.
	links map[*host.Host]*scratch.Link
	fakes *fakecli.Transport
	// notesFile is where CLIs that are real processes note what they were sent.
	notesFile string
}

// onFakeClock runs a test in a bubble, whose clock the database has too.
func onFakeClock(t *testing.T, test func(*testing.T, *site)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newEmptySite(t, 72*time.Hour)
		s.links, s.fakes.Settle = map[*host.Host]*scratch.Link{}, synctest.Wait
		_, s.db, s.store = s.link()
		test(t, s)
	})
}

// newSite is on the real clock, for what takes real processes, real locks or real time.
func newSite(t testing.TB) *site {
	t.Helper()
	s := newEmptySite(t, 3*patience)
	s.connect()
	return s
}

func newEmptySite(t testing.TB, lifetime time.Duration) *site {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), lifetime)
	t.Cleanup(cancel)
	database, drop, err := scratch.New(t.TempDir())
	s := &site{
		t: t, ctx: ctx, database: database,
		fakes: &fakecli.Transport{T: t, Script: script{}.run}, notesFile: filepath.Join(t.TempDir(), "notes"),
	}
	s.must(err)
	t.Cleanup(func() { s.must(drop()) })
	return s
}

func (s *site) connect() {
	s.t.Helper()
	db, err := sql.Open(s.database.Driver, s.database.Source)
	s.must(err)
	s.db, s.store = db, s.storeIn(db)
}

func (s *site) link() (*scratch.Link, *sql.DB, *store.Store) {
	s.t.Helper()
	link, err := s.database.Link()
	s.must(err)
	db := sql.OpenDB(link)
	return link, db, s.storeIn(db)
}

func (s *site) storeIn(db *sql.DB) *store.Store {
	s.t.Helper()
	s.t.Cleanup(func() { s.must(db.Close()) })
	threads, err := openStore(s.ctx, s.database, db)
	s.must(err)
	return threads
}

func openStore(ctx context.Context, d scratch.Database, db *sql.DB) (*store.Store, error) {
	if d.IsSQLite() {
		return store.OpenSQLite(ctx, db)
	}
	return store.OpenPostgreSQL(ctx, db)
}

func noJitter() float64 { return 0 }

// on is a Configure that runs every thread on a transport.
func on(transport bridge.Transport) func(context.Context, string) (bridge.Options, error) {
	return func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Transport: transport}, nil
	}
}

// only is a Serves for some threads.
func only(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func (s *site) host(opts host.Options) *host.Host {
	s.t.Helper()
	if opts.Configure == nil {
		opts.Configure = on(s.fakes)
	}
	opts.Schedule.Random, opts.Log = noJitter, cmp.Or(opts.Log, slog.New(slog.NewTextHandler(s.t.Output(), nil)))
	var link *scratch.Link
	threads := s.store
	if s.links != nil {
		link, _, threads = s.link()
	}
	h, err := host.Open(s.ctx, threads, opts)
	s.must(err)
	if link != nil {
		s.links[h] = link
	}
	s.t.Cleanup(func() { _ = h.Close() }) // a test that cares has closed it
	return h
}

// altered runs the fakes, with a change to each process.
func (s *site) altered(alter func(*bridge.Process)) bridge.Transport {
	return bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
		p, err := s.fakes.Start(ctx, args)
		alter(p)
		return p, err
	})
}

// fault changes a host's link to the database, once all that can happen without time has.
func (s *site) fault(h *host.Host, fault scratch.Fault) {
	synctest.Wait()
	s.links[h].Set(fault)
}

// kill cuts a host off for good. To the store and the other hosts, that is a crash.
func (s *site) kill(h *host.Host) { s.fault(h, scratch.Down) }

// pass lets fake time go by, and returns once all that was due in it has happened.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// meanwhile runs something that blocks. Its result can be waited for, or looked for with len.
func meanwhile(do func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- do() }()
	return result
}

// between checks how long something took.
func (s *site) between(what string, took, least, most time.Duration) {
	s.t.Helper()
	if took < least || took > most {
		s.t.Errorf("%s after %v, want %v to %v", what, took, least, most)
	}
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

// row reads one, into pointers.
func (s *site) row(query string, into ...any) {
	s.t.Helper()
	s.must(s.db.QueryRowContext(s.ctx, query).Scan(into...))
}

// leaseEnds is when the lease of a site's only thread lapses, unless it is renewed.
func (s *site) leaseEnds() time.Time {
	s.t.Helper()
	var ms int64
	s.row(`SELECT lease_ends FROM claudeturns_threads`, &ms)
	return time.UnixMilli(ms)
}

// snapshot is that of the thread "t", or empty.
func (s *site) snapshot() string {
	s.t.Helper()
	var snapshot []byte
	s.row(`SELECT (SELECT snapshot FROM claudeturns_snapshots JOIN claudeturns_threads ON thread = id WHERE name = 't')`, &snapshot)
	return string(snapshot)
}

// staysUnstored makes a call while the store cannot write, and stops waiting for it.
func (s *site) staysUnstored(call func(context.Context) error) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, time.Second)
	defer cancel()
	if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) {
		s.t.Fatalf("a call that cannot be stored gives %v", err)
	}
}

// comesTrue polls. On the fake clock, it takes no time for what needs none.
func (s *site) comesTrue(isTrue func() bool) bool {
	step := 5 * time.Millisecond
	for start := time.Now(); time.Since(start) <= patience; time.Sleep(step) {
		if s.links != nil {
			step = 100 * time.Millisecond
			synctest.Wait()
		}
		if isTrue() {
			return true
		}
	}
	return false
}

func (s *site) eventually(what string, isTrue func() bool) {
	s.t.Helper()
	if !s.comesTrue(isTrue) {
		s.t.Fatalf("it never came true that %s", what)
	}
}

func (s *site) send(t *host.Thread, text string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	id, err := t.Send(ctx, text)
	s.must(err)
	return id
}

// sending is send for a call that may block or fail.
func (s *site) sending(t *host.Thread, text string) <-chan error {
	return meanwhile(func() error {
		_, err := t.Send(s.ctx, text)
		return err
	})
}

// ask starts a turn that stays open until [site.allow].
func (s *site) ask(t *host.Thread) {
	s.t.Helper()
	s.send(t, "ask")
	s.await(t, is(turns.TypeRequestOpened))
}

func (s *site) allow(t *host.Thread) {
	s.t.Helper()
	s.must(t.Answer(s.ctx, "r1", dialect.Answer{Allow: true}))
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

// wait is for work that takes no more than any test waits.
func (s *site) wait(t *host.Thread) {
	s.t.Helper()
	s.eventually("the work was done", func() bool { return s.status(t).Done })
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
			switch {
			case b.Error == nil:
				words = append(words, string(b.Status))
			case b.Error.Code == turns.CodeHostStopped:
				words = append(words, "cut")
			default:
				words = append(words, string(b.Error.Category))
			}
		}
	}
	return strings.Join(words, " ")
}

// expect waits until a thread has that outline.
func (s *site) expect(name, want string) {
	s.t.Helper()
	s.comesTrue(func() bool {
		got := outline(s.events(name))
		return got == want || !strings.HasPrefix(want, got)
	})
	s.has(name, want)
}

// has checks a thread's outline as it is now.
func (s *site) has(name, want string) {
	s.t.Helper()
	if got := outline(s.events(name)); got != want {
		s.t.Fatalf("%s has %q, want %q", name, got, want)
	}
}

// timeOf is that of a thread's last event of a type.
func (s *site) timeOf(name string, kind turns.Type) time.Time {
	s.t.Helper()
	last, err := s.store.Find(s.ctx, name, turns.Query{Types: []turns.Type{kind}, Descending: true, Limit: 1})
	if len(last) == 0 {
		s.t.Fatalf("%s has no %s (%v)", name, kind, err)
	}
	return last[0].At
}

// notes returns what the CLIs were sent, as [noteOf] has it, as far as that holds a text.
func (s *site) notes(text string) []string {
	notes, _ := os.ReadFile(s.notesFile) // there is none before the first
	for _, cli := range s.fakes.Started() {
		for _, line := range cli.Heard() {
			notes = append(notes, noteOf(fakecli.PID, cli, line)...)
		}
	}
	return slices.DeleteFunc(strings.Split(string(notes), "\n"), func(line string) bool { return line == "" || !strings.Contains(line, text) })
}
