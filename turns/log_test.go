package turns_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/turns"
)

func TestFindAgreesWithAScan(t *testing.T) {
	kinds := []turns.Body{&turns.ItemDelta{}, &turns.Notice{}, &turns.Unknown{Type: "x"}}
	type scenario struct {
		events []turns.Event
		query  turns.Query
	}
	generator := rapid.Custom(func(t *rapid.T) (s scenario) {
		var seq int64
		for range rapid.IntRange(0, 30).Draw(t, "events") {
			seq += rapid.Int64Range(1, 2).Draw(t, "gap")
			s.events = append(s.events, turns.Event{Seq: seq, Body: rapid.SampledFrom(kinds).Draw(t, "body")})
		}
		s.query = turns.Query{
			Types: rapid.SliceOfN(rapid.SampledFrom([]turns.Type{turns.TypeItemDelta, turns.TypeNotice, "x", "absent"}), 0, 3).Draw(t, "types"),
			After: rapid.Int64Range(0, 20).Draw(t, "after"), Before: rapid.Int64Range(0, 50).Draw(t, "before"),
			Descending: rapid.Bool().Draw(t, "descending"), Limit: rapid.IntRange(0, 5).Draw(t, "limit"),
		}
		return s
	})
	for seed := range 2000 {
		s := generator.Example(seed)
		q := s.query
		var log turns.Log
		if err := log.Append(s.events...); err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(s.events, func(e turns.Event) bool {
			return e.Seq <= q.After || q.Before > 0 && e.Seq >= q.Before || len(q.Types) > 0 && !slices.Contains(q.Types, e.Type())
		})
		if q.Descending {
			slices.Reverse(want)
		}
		if q.Limit > 0 {
			want = want[:min(len(want), q.Limit)]
		}
		if got := log.Find(q); !slices.Equal(got, want) {
			t.Fatalf("%+v: got %v, want %v", q, got, want)
		}
	}
}

func TestAppendRefusesAnOldNumber(t *testing.T) {
	var log turns.Log
	if err := log.Append(turns.Event{Seq: 2}, turns.Event{Seq: 2}, turns.Event{Seq: 3}); err == nil || log.Len() != 1 {
		t.Errorf("got %v, with %d events", err, log.Len())
	}
}

// BenchmarkSparsePage finds 20 of the 100 turn ends among deltas. It reports how
// much longer that takes in a log a hundred times the size.
func BenchmarkSparsePage(b *testing.B) {
	finder := func(size int64) func() float64 {
		var log turns.Log
		for seq := int64(1); seq <= size; seq++ {
			e := turns.Event{Seq: seq, Body: &turns.ItemDelta{}}
			if seq%(size/100) == 0 {
				e.Body = &turns.TurnCompleted{}
			}
			_ = log.Append(e)
		}
		q := turns.Query{Types: []turns.Type{turns.TypeTurnCompleted}, Before: size / 2, Descending: true, Limit: 20}
		return func() float64 {
			start := time.Now()
			for range 1000 {
				if len(log.Find(q)) != 20 {
					b.Fatal("the page is short")
				}
			}
			return time.Since(start).Seconds()
		}
	}
	small, large := finder(3000), finder(300_000)
	var inSmall, inLarge float64
	for b.Loop() {
		inSmall, inLarge = inSmall+small(), inLarge+large()
	}
	b.ReportMetric(inLarge/inSmall, "x-time")
}

// A client that saw event 1 reconnects, and wants no deltas.
func ExampleLog() {
	var log turns.Log
	_ = log.Append(
		turns.Event{Seq: 1, Turn: "t1", Body: &turns.TurnStarted{Initiator: turns.InitiatorProvider}},
		turns.Event{Seq: 2, Turn: "t1", Body: &turns.ItemDelta{ItemID: "i1", Text: "Hi"}},
		turns.Event{Seq: 3, Turn: "t1", Body: &turns.TurnCompleted{Status: turns.StatusCompleted}},
	)
	for _, e := range log.Find(turns.Query{After: 1, Types: []turns.Type{turns.TypeTurnStarted, turns.TypeTurnCompleted}}) {
		line, _ := e.MarshalJSON()
		fmt.Printf("%s\n", line)
	}
	// Output: {"seq":3,"type":"turn.completed","turn":"t1","status":"completed"}
}
