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
	windows map[string]turns.Window
	// reset is that of the latest hard rejection, if it had one.
	reset time.Time
	// stands says that this rejection has not been followed by better news.
	stands bool
}

func (l *limits) report(b *dialect.Limits, inDrain bool) *turns.LimitsUpdated {
	l.merge(b.Windows)
	if b.Hard {
		l.reset = b.ResetsAt
	}
	// Drain arms no rejection, and its "allowed" is no evidence either.
	if !inDrain {
		l.stands = b.Hard
	}
	return &turns.LimitsUpdated{Status: b.Status, Windows: maps.Clone(l.windows), Overage: b.Overage}
}

func (l *limits) processEnded() { l.stands = false }

func (l *limits) merge(windows map[string]turns.Window) {
	for _, key := range slices.Sorted(maps.Keys(windows)) {
		old, known := l.windows[key]
		if !known && len(l.windows) >= maxNames {
			continue
		}
		if l.windows == nil {
			l.windows = map[string]turns.Window{}
		}
		window := windows[key]
		window.ResetsAt = cmp.Or(window.ResetsAt, old.ResetsAt)
		l.windows[key] = window
	}
}

// explain adds what earlier lines say of a failure: that a plain 429 is a usage
// limit, and when that resets.
func (l *limits) explain(e turns.Error) *turns.Error {
	if e.Category == turns.CategoryRateLimit && !dialect.Throttled(e) && l.stands && !l.reset.IsZero() {
		e.Category = turns.CategoryUsageLimit
	}
	if e.Category == turns.CategoryUsageLimit && e.ResetsAt.IsZero() && !l.reset.IsZero() {
		e.ResetsAt, e.ResetClock = l.reset, turns.ResetClock{}
	}
	return &e
}

func (l *limits) explainIfAny(e *turns.Error) *turns.Error {
	if e == nil {
		return nil
	}
	return l.explain(*e)
}
