// Package summary sums up many threads, a row for each.
package summary

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// keptBytes is how much of a prompt or an error a row keeps.
const keptBytes = 300

// Row is one thread. It holds none of its events.
type Row struct {
	File, SessionID, Prompt string
	// Began and Latest are zero if the transcript has no times.
	Began, Latest time.Time
	view.Totals
	// LastStatus is that of the last turn that was not local, and LastFailure of the last that failed.
	LastStatus  turns.Status
	LastFailure *turns.Error
	// Inherited is the part of the totals that an earlier row has too. [Total] sets it.
	Inherited view.Totals

	history []mark
	// forkedFrom is set if its first turns are copies under new uuids.
	forkedFrom string
	// turnTokens is what its turns account for.
	turnTokens int64
}

// Read folds the events of one thread into its row.
func Read(file string, events iter.Seq2[turns.Event, error]) (*Row, error) {
	thread := view.Thread{OpenOnly: true}
	row := &Row{File: file}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if e.Type() == turns.TypeTurnStarted {
			row.closeMark(thread.Totals)
		}
		if change := thread.Apply(e); e.Type() == turns.TypeTurnCompleted {
			row.endTurn(change.Turns[0])
		}
	}
	row.closeMark(thread.Totals)
	row.SessionID, row.Prompt, row.LastStatus = kept(thread.Session.SessionID), kept(show.Title(&thread)), thread.Outcome.Status
	row.forkedFrom = kept(thread.Session.ForkedFrom)
	row.Began, row.Latest, row.Totals, row.history = thread.Began, thread.Latest, thread.Totals, slices.Clone(row.history)
	return row, nil
}

func (r *Row) endTurn(t *view.Turn) {
	r.history = append(r.history, markOf(t))
	r.turnTokens += cmp.Or(t.End.Usage, &turns.Usage{}).Total()
	if t.End.Error != nil {
		failure := *t.End.Error
		failure.Message = kept(failure.Message)
		r.LastFailure = &failure
	}
}

func kept(words string) string {
	if len(words) > keptBytes {
		return strings.ToValidUTF8(words[:keptBytes], "") + "…"
	}
	return strings.Clone(words)
}

// Sum is all rows together, with what they share counted once.
type Sum struct {
	view.Totals
	// Unpriced counts the threads that have used tokens, and report no cost.
	Threads, Unpriced int
	// Failures counts the failed turns by their category.
	Failures       map[turns.Category]int
	InheritedTurns int
}

// Total adds the rows up, and sets what each has inherited.
func Total(rows []*Row) Sum {
	sum := Sum{Threads: len(rows), Failures: map[turns.Category]int{}}
	findInherited(rows)
	for _, r := range rows {
		sum.Totals = plus(sum.Totals, r.own())
		if !r.HasCost && r.Usage.Total() > 0 {
			sum.Unpriced++
		}
		sum.InheritedTurns += r.Inherited.Turns
		for _, m := range r.history[r.Inherited.Turns:] {
			if outcome := m.outcome.Value(); outcome.status == turns.StatusFailed {
				sum.Failures[outcome.category]++
			}
		}
	}
	return sum
}

func (r *Row) own() view.Totals {
	own, old := r.Totals, r.Inherited
	own.Turns, own.Completed, own.Failed, own.Interrupted = own.Turns-old.Turns, own.Completed-old.Completed, own.Failed-old.Failed, own.Interrupted-old.Interrupted
	own.Suppressed, own.Cost, own.DrainCost = own.Suppressed-old.Suppressed, own.Cost-old.Cost, own.DrainCost-old.DrainCost
	own.Usage = combine(own.Usage, old.Usage, func(a, b int64) int64 { return a - b })
	return own
}

// failures lists the categories, the most frequent first.
func (s Sum) failures() (counts []string) {
	byCount := func(a, b turns.Category) int { return cmp.Or(s.Failures[b]-s.Failures[a], cmp.Compare(a, b)) }
	for _, category := range slices.SortedFunc(maps.Keys(s.Failures), byCount) {
		counts = append(counts, text.Some(s.Failures[category], text.Safe(text.Words(category))))
	}
	return counts
}
