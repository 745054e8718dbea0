package host_test

import (
	"database/sql"
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

var writeSample = flag.String("sample", "", "write a sample database to this new file, as in testdata/threads-v2.db or .sql")

// A released database must open in every later release, so these files never change.
func TestASampleOfEachVersionGoesOn(t *testing.T) {
	t.Parallel()
	s := newEmptySite(t, 3*patience)
	s.restore("testdata/threads-v1")
	s.connect()
	if storm := s.storm("stormy"); !storm.Active(sampleStorm) {
		t.Errorf("the storm is %+v", storm)
	}
	policy := retry.Options{LongestOverdue: 200 * 365 * 24 * time.Hour}
	pending := s.status(s.host(host.Options{Retry: policy, Serves: only()}).Thread("limited")).Retry
	if stored, err := s.store.Lookup(s.ctx, "limited"); err != nil || pending.Attempt != 2 || !stored[0].RetryAt.Equal(pending.At) || stored[0].Owner != "" {
		t.Errorf("the retry is %+v, and the store has %+v (%v)", pending, stored, err)
	}
	// With the old name and RetryNow, it does not matter what this machine's clock says.
	h := s.host(host.Options{Name: "crashed", Retry: policy})
	_, err := h.Thread("limited").RetryNow(s.ctx)
	s.must(err)
	s.expect("limited", "limit usage_limit exit Please completed")
	s.expect("cut", "stall exited exit")
	texts, err := h.Thread("cut").Find(s.ctx, turns.Query{Types: []turns.Type{turns.TypeItemCompleted}})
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
	first := s.host(host.Options{Name: "first"})
	s.must(first.Thread("done").SetModel(s.ctx, "sonnet"))
	_, err := first.Thread("done").Submit(s.ctx, dialect.Input{ID: "first", Text: "hello"})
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
	s.send(s.host(host.Options{Name: "crashed"}).Thread("cut"), "stall 3")
	s.eventually("it stalled", func() bool {
		deltas, _ := s.store.Find(s.ctx, "cut", turns.Query{Types: []turns.Type{turns.TypeItemDelta}})
		return len(deltas) == 3
	})
	if s.database.IsSQLite() {
		_, err = s.db.ExecContext(s.ctx, "VACUUM INTO ?", *writeSample)
		s.must(err)
		return
	}
	server, schema, _ := strings.Cut(s.database.Source, "&search_path=")
	dump, err := exec.CommandContext(s.ctx, "pg_dump", "--inserts", "--no-owner", "--schema", schema, server).Output()
	s.must(err)
	forOneSchema := regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA|$).*\n|` + schema + `\.`)
	s.must(os.WriteFile(*writeSample, forOneSchema.ReplaceAll(dump, nil), 0o600))
}
