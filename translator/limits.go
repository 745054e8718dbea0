package translator

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// limits remembers what the CLI has said of usage limits, because it does not
// say it again for each refusal.
type limits struct {
	Windows map[string]turns.Window `json:"windows,omitempty"`
	// Reset is that of the latest hard rejection, if it had one.
	Reset time.Time `json:"reset,omitzero"`
	// Stands says that this rejection has not been followed by better news.
	Stands bool `json:"stands,omitempty"`
}

func (t *Translator) limitsReported(b *dialect.Limits) {
	l := &t.s.Limits
	l.merge(b.Windows)
	if b.Hard {
		l.Reset = b.ResetsAt
	}
	// Drain arms no rejection, and its "allowed" is no evidence either.
	if !t.suppressing() {
		l.Stands = b.Hard
	}
	if b.Hard && t.s.Turn != nil {
		t.s.Turn.Rejection = &turns.Error{Category: turns.CategoryRateLimit, Message: "the request was rejected by a limit"}
		if !b.ResetsAt.IsZero() {
			t.s.Turn.Rejection.Category, t.s.Turn.Rejection.ResetsAt = turns.CategoryUsageLimit, b.ResetsAt
		}
	}
	t.emit(&turns.LimitsUpdated{Status: b.Status, Windows: maps.Clone(l.Windows), Overage: b.Overage})
}

func (l *limits) merge(windows map[string]turns.Window) {
	for _, key := range slices.Sorted(maps.Keys(windows)) {
		old, known := l.Windows[key]
		if !known && len(l.Windows) >= maxNames {
			continue
		}
		if l.Windows == nil {
			l.Windows = map[string]turns.Window{}
		}
		window := windows[key]
		window.ResetsAt = cmp.Or(window.ResetsAt, old.ResetsAt)
		l.Windows[key] = window
	}
}

// explain adds what earlier lines say of a failure: that a plain 429 is a usage
// limit, and when that resets.
func (l *limits) explain(e turns.Error) *turns.Error {
	if e.Category == turns.CategoryRateLimit && !dialect.Throttled(e) && l.Stands && !l.Reset.IsZero() {
		e.Category = turns.CategoryUsageLimit
	}
	if e.Category == turns.CategoryUsageLimit && e.ResetsAt.IsZero() && !l.Reset.IsZero() {
		e.ResetsAt, e.ResetClock = l.Reset, turns.ResetClock{}
	}
	return &e
}
