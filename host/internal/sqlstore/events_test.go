package sqlstore

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func TestTheStoreAnswersAQueryAsTheLogDoes(t *testing.T) {
	s, threads := newDatabase(t).open(), 0
	bodies := []func(string) turns.Body{
		func(text string) turns.Body { return &turns.ItemDelta{ItemID: "i1", Text: text} },
		func(text string) turns.Body { return &turns.InputAccepted{Input: text, Text: text} },
		func(text string) turns.Body { return &turns.ProcessExited{Reason: text} },
	}
	types := []turns.Type{turns.TypeItemDelta, turns.TypeInputAccepted, turns.TypeProcessExited, turns.TypeNotice, "", "'; --"}
	rapid.Check(t, func(r *rapid.T) {
		threads++
		name := fmt.Sprint("thread ", threads)
		var (
			log    turns.Log
			events []turns.Event
			seq    int64
		)
		for range rapid.IntRange(0, 70).Draw(r, "events") {
			seq += rapid.Int64Range(1, 2).Draw(r, "step")
			body := rapid.SampledFrom(bodies).Draw(r, "body")(rapid.String().Draw(r, "text"))
			events = append(events, turns.Event{Seq: seq, At: time.UnixMilli(seq).UTC(), Body: body})
		}
		must(t, log.Append(events...))
		must(t, acquire(t, s, name, "a").Append(t.Context(), Batch{Events: events}))
		for range 10 {
			q := turns.Query{
				Types: rapid.SliceOfN(rapid.SampledFrom(types), 0, 4).Draw(r, "types"), Descending: rapid.Bool().Draw(r, "descending"),
				After: rapid.Int64Range(-1, seq+1).Draw(r, "after"), Before: rapid.Int64Range(-1, seq+1).Draw(r, "before"),
				Limit: rapid.IntRange(-1, 9).Draw(r, "limit"),
			}
			got, err := s.Find(t.Context(), name, q)
			if diff := cmp.Diff(log.Find(q), got, cmpopts.EquateEmpty()); diff != "" || err != nil {
				r.Fatalf("%+v: %v\n%s", q, err, diff)
			}
		}
	})
}

// fill makes a thread of deltas, with 30 rare events spread over it.
func fill(t testing.TB, s *Store, name string, length int64) {
	t.Helper()
	var events []turns.Event
	for seq := range length {
		events = append(events, delta(seq+1))
		if seq%(length/30) == 0 {
			events[seq].Body = &turns.TurnCompleted{Status: turns.StatusCompleted}
		}
	}
	lease := acquire(t, s, name, "a")
	for batch := range slices.Chunk(events, 10_000) {
		must(t, lease.Append(t.Context(), Batch{Events: batch}))
	}
}

var rarePage = turns.Query{Types: []turns.Type{turns.TypeTurnCompleted}, Descending: true, Limit: 20}

func TestAPageOfOneTypeIsReadFromItsIndex(t *testing.T) {
	d := newDatabase(t)
	s := d.open()
	fill(t, s, "long", 6000)
	explain, want := "EXPLAIN (COSTS OFF) ", `(?s)Limit.*Index Scan Backward using claudeturns_events_by_type[^\n]*\n *Index Cond: [^\n]*type =[^\n]*seq \+ 0`
	if d.IsSQLite() {
		explain, want = "EXPLAIN QUERY PLAN ", `SEARCH claudeturns_events USING INDEX claudeturns_events_by_type \(thread=\? AND type=\? AND <expr>>\? AND <expr><\?\)`
	}
	for _, statistics := range []string{"SELECT 1", "ANALYZE claudeturns_events"} {
		_, err := s.pool.db.ExecContext(t.Context(), statistics)
		must(t, err)
		for _, kind := range []turns.Type{turns.TypeTurnCompleted, turns.TypeItemDelta} {
			q := rarePage
			q.Types = []turns.Type{kind}
			statement, args := selectEvents("long", q)
			var plan, step string
			must(t, s.query(t.Context(), func(rows *sql.Rows) error {
				columns := []any{&step}
				if d.IsSQLite() {
					columns = []any{new(int), new(int), new(int), &step}
				}
				defer func() { plan += step + "\n" }()
				return rows.Scan(columns...)
			}, explain+statement, args...))
			if !regexp.MustCompile(want).MatchString(plan) || strings.Count(plan, "B-TREE") > 1 { // SQLite sorts the one page
				t.Errorf("the plan for %s after %q is\n%s", kind, statistics, plan)
			}
		}
	}
}

func TestInputsAreKnownByThread(t *testing.T) {
	s := newDatabase(t).open()
	accepted := dialect.Input{ID: "u1", Text: "a\x00b", Files: []dialect.File{{MediaType: "image/png", Data: []byte{0xff, 0}}}}
	must(t, acquire(t, s, "one", "a").Append(t.Context(), Batch{Inputs: []dialect.Input{accepted}}))
	acquire(t, s, "two", "a")
	for pair, want := range map[[2]string]bool{{"one", "u1"}: true, {"one", "u2"}: false, {"two", "u1"}: false, {"none", "u1"}: false} {
		if got, err := s.HasInput(t.Context(), pair[0], pair[1]); got != want || err != nil {
			t.Errorf("%q: %v, %v", pair, got, err)
		}
		if in, found, err := s.Input(t.Context(), pair[0], pair[1]); found != want || found && !reflect.DeepEqual(in, accepted) || err != nil {
			t.Errorf("%q is read as %+v (%v)", pair, in, err)
		}
	}
}

func TestANameIsOnlyText(t *testing.T) {
	s := newDatabase(t).open()
	names := []string{"$1 {now}", "'; DROP TABLE claudeturns_events; --", "B", "a", `q"\`, strings.Repeat("é", 127), "線"}
	for _, name := range names {
		must(t, acquire(t, s, name, name).Append(t.Context(), Batch{Events: []turns.Event{delta(1)}}))
	}
	var listed []string
	for after := ""; ; after = listed[len(listed)-1] {
		page, err := s.List(t.Context(), after, 2)
		if must(t, err); len(page) == 0 {
			break
		}
		for _, thread := range page {
			listed = append(listed, thread.Name)
		}
	}
	found, err := s.Lookup(t.Context(), append(names, "none")...)
	if !slices.Equal(listed, names) || len(found) != len(names) || err != nil {
		t.Errorf("listed %q, and found %v (%v)", listed, found, err)
	}
	for _, name := range []string{"", "a\x00b", "\xff", strings.Repeat("a", 256)} {
		_, errTaking := s.Acquire(t.Context(), name, "a", time.Minute)
		_, errReading := s.Find(t.Context(), name, turns.Query{})
		if !errors.Is(errTaking, ErrBadName) || !errors.Is(errReading, ErrBadName) {
			t.Errorf("%q gives %v and %v", name, errTaking, errReading)
		}
	}
}

// The two threads are in databases of their own, and are read in turn.
func BenchmarkARarePage(b *testing.B) {
	stores := []*Store{newDatabase(b).open(), newDatabase(b).open()}
	fill(b, stores[0], "t", 3000)
	fill(b, stores[1], "t", 300_000)
	var spent [2]time.Duration
	for b.Loop() {
		for i, s := range stores {
			start := time.Now()
			if page, err := s.Find(b.Context(), "t", rarePage); len(page) != 20 {
				b.Fatal(len(page), err)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "300k/3k")
}
