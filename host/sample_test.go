package host_test

import (
	"database/sql"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

var writeSample = flag.String("sample", "", "write a sample database to this new file, as in testdata/threads-v3.db or .sql")

// A released database must open in every later release, so these files never change.
func TestASampleOfEachVersionGoesOn(t *testing.T) {
	t.Parallel()
	for sample, checkRest := range map[string]func(*site, *host.Host){"threads-v1": checkRestOfVersion1, "threads-v2": checkRestOfVersion2} {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			s := newEmptySite(t, 3*patience)
			s.restore("testdata/" + sample)
			s.connect()
			checkRest(s, checkWhatEverySampleHas(s))
		})
	}
}

func checkWhatEverySampleHas(s *site) *host.Host {
	t := s.t
	if storm := s.storm("stormy"); !storm.Active(sampleStorm) {
		t.Errorf("the storm is %+v", storm)
	}
	policy := retry.Options{LongestOverdue: 200 * 365 * 24 * time.Hour}
	pending := s.status(s.host(host.Options{Retry: policy, Serves: only()}).Thread("limited")).Retry
	if stored, err := s.store.Lookup(s.ctx, "limited"); err != nil || pending.Attempt != 2 || !stored[0].RetryAt.Equal(pending.At) || stored[0].Owner != "" {
		t.Errorf("the retry is %+v, and the store has %+v (%v)", pending, stored, err)
	}
	checkListOfSample(s)
	// With the old name and RetryNow, it does not matter what this machine's clock says.
	h := s.host(host.Options{Name: "crashed", Retry: policy, Serves: only("limited", "cut", "done", "new")})
	_, err := h.Thread("limited").RetryNow(s.ctx)
	s.must(err)
	s.expect("limited", "limit usage_limit exit Please completed")
	s.await(h.Thread("cut"), is(turns.TypeProcessExited))
	texts, err := h.Thread("cut").Find(s.ctx, turns.Query{Types: []turns.Type{turns.TypeItemCompleted}, Limit: 1})
	if err != nil || len(texts) != 1 || len(strings.Fields(texts[0].Body.(*turns.ItemCompleted).Item.Text)) != 3 {
		t.Errorf("its three deltas give %+v (%v)", texts, err)
	}
	done := h.Thread("done")
	if _, err := done.Submit(s.ctx, dialect.Input{ID: "first", Text: "hello"}); !errors.Is(err, host.ErrDuplicate) {
		t.Errorf("its input again gives %v", err)
	}
	s.run(done, "again")
	s.expect("done", "hello completed exit again completed")
	if len(s.notes("set_model | ")) != 1 || !strings.Contains(s.notes("again")[0], "--resume=s1") {
		t.Errorf("the CLIs got %q", s.notes(""))
	}
	s.run(h.Thread("new"), "hello") // under an id that no thread has had
	s.expect("new", "hello completed")
	return h
}

// checkListOfSample looks before any host has taken a thread up.
func checkListOfSample(s *site) {
	h := s.host(host.Options{Serves: only()})
	if got := s.listed(h, host.ListQuery{Keep: only("done", "limited", "cut")}); got != "cut limited done" {
		s.t.Errorf("the list is %q", got)
	}
	if card := s.card(h.Thread("limited")); card.State != host.StateWaitsForRetry || card.Title != "limit 10" || card.ActiveAt.Year() != 2026 {
		s.t.Errorf("got %+v", card)
	}
	var unfilled int
	if s.row(`SELECT count(*) FROM claudeturns_cards WHERE card IS NULL AND active_at > 0`, &unfilled); unfilled > 0 {
		s.t.Errorf("%d cards are not stored", unfilled)
	}
	s.checkView(h.Thread("cut"), "cut", 1)
}

func checkRestOfVersion1(s *site, h *host.Host) {
	s.expect("cut", "stall cut exit stall") // it does not know that the model had answered
	if _, err := h.Thread("done").Input(s.ctx, "first"); !errors.Is(err, host.ErrNoInput) {
		s.t.Errorf("an input that it kept only the id of gives %v", err)
	}
}

// The thread "waiting" has settings, a conversation, and a large input with a file that no CLI has had.
func checkRestOfVersion2(s *site, h *host.Host) {
	s.expect("cut", "stall cut exit Please completed")
	in, err := h.Thread("waiting").Input(s.ctx, sampleInput.ID)
	s.must(err)
	settings, err := h.Thread("waiting").Settings(s.ctx)
	s.must(err)
	if diff := cmp.Diff(sampleInput, in) + cmp.Diff(sampleSettings, settings); diff != "" {
		s.t.Error(diff)
	}
	configDir := s.t.TempDir()
	waiting := s.host(s.remembersIn(configDir)).Thread("waiting")
	s.wait(waiting)
	answers, err := waiting.Find(s.ctx, turns.Query{Types: []turns.Type{turns.TypeItemCompleted}})
	s.must(err)
	if !slices.ContainsFunc(answers, func(e turns.Event) bool { return e.Body.(*turns.ItemCompleted).Item.Text == "heard #before #waits" }) {
		s.t.Errorf("the model has not heard both prompts: %s", outline(s.events("waiting")))
	}
}

var (
	sampleSettings = host.Settings{Dir: "/work", Model: "opus", Mode: "plan", Budget: 5 * turns.Dollar, Title: "Waits", Data: []byte(`{"team":"a"}`)}
	sampleInput    = dialect.Input{
		ID: "large", Text: "hello #waits" + strings.Repeat(" long", 100), Files: []dialect.File{{MediaType: "image/png", Data: []byte("\x89PNG")}},
	}
)

func (s *site) remembersIn(configDir string) host.Options {
	return host.Options{
		Serves: only("waiting"), MaxCLIs: 1, ConfigDir: func(string) string { return configDir },
		Configure: on(&fakecli.Transport{T: s.t, Script: remembering(configDir)}),
	}
}

// writeWaitingThread keeps the names of this machine's folders out of it.
func (s *site) writeWaitingThread() {
	s.t.Chdir(s.t.TempDir())
	opts := s.remembersIn("config")
	opts.Serves = nil
	h := s.host(opts)
	waiting := h.Thread("waiting")
	s.must(waiting.UpdateSettings(s.ctx, func(settings *host.Settings) { *settings = sampleSettings }))
	s.run(waiting, "hello #before")
	s.fill(h)
	_, err := waiting.Submit(s.ctx, sampleInput)
	s.must(errors.Join(err, h.Close()))
	s.must(s.host(host.Options{Serves: only("busy"), Retry: retry.Options{Attempts: 1}}).Thread("busy").Delete(s.ctx))
}

func (s *site) restore(sample string) {
	if s.database.IsSQLite() {
		data, err := os.ReadFile(sample + ".db")
		s.must(errors.Join(err, os.WriteFile(s.database.Source, data, 0o600)))
		return
	}
	dump, err := os.ReadFile(sample + ".sql")
	s.must(err)
	db, err := sql.Open(s.database.Driver, s.database.Source)
	s.must(err)
	_, err = db.ExecContext(s.ctx, string(dump))
	s.must(errors.Join(err, db.Close()))
}

// storm is an account's, as the store has it.
func (s *site) storm(account string) (storm retry.Storm) {
	s.t.Helper()
	var stored []byte
	if s.row(`SELECT (SELECT storm FROM claudeturns_storms WHERE account = '`+account+`')`, &stored); len(stored) > 0 {
		s.must(storm.UnmarshalJSON(stored))
	}
	return storm
}

var sampleStorm = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// It copies the database while a host runs, as a crash would leave it.
func TestWriteASample(t *testing.T) {
	if *writeSample == "" {
		t.Skip("give -sample FILE")
	}
	s := newSite(t)
	target, err := filepath.Abs(*writeSample)
	s.must(err)
	s.writeWaitingThread()
	first := s.host(host.Options{Name: "first", Serves: only("done", "limited")})
	s.must(first.Thread("done").SetModel(s.ctx, "sonnet"))
	_, err = first.Thread("done").Submit(s.ctx, dialect.Input{ID: "first", Text: "hello"})
	s.must(err)
	s.expect("done", "hello completed")
	s.run(first.Thread("limited"), "limit 10")
	s.must(first.Close())
	var storm retry.Storm
	for _, thread := range []string{"one", "two"} {
		storm.Observe(thread, turns.Event{Seq: 1, Body: &turns.ProviderError{Error: turns.Error{Category: turns.CategoryRateLimit}}}, sampleStorm)
	}
	encoded, err := storm.MarshalJSON()
	s.must(err)
	s.exec(`INSERT INTO claudeturns_storms (account, storm) VALUES ('stormy', '` + string(encoded) + `')`)
	s.send(s.host(host.Options{Name: "crashed", Serves: only("cut")}).Thread("cut"), "stall 3")
	s.eventually("it stalled", func() bool {
		deltas, _ := s.store.Find(s.ctx, "cut", turns.Query{Types: []turns.Type{turns.TypeItemDelta}})
		return len(deltas) == 3
	})
	if s.database.IsSQLite() {
		_, err = s.db.ExecContext(s.ctx, "VACUUM INTO ?", target)
		s.must(err)
		return
	}
	server, schema, _ := strings.Cut(s.database.Source, "&search_path=")
	dump, err := exec.CommandContext(s.ctx, "pg_dump", "--inserts", "--no-owner", "--schema", schema, server).Output()
	s.must(err)
	forOneSchema := regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA|$).*\n|` + schema + `\.`)
	s.must(os.WriteFile(target, forOneSchema.ReplaceAll(dump, nil), 0o600))
}
