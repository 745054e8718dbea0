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
	// rejection is the standing of the latest hard rejection, and reset its reset.
	rejection rejection
	reset     time.Time
}

// rejection is how far a hard rejection with a reset still counts.
type rejection string

const (
	noRejection rejection = ""
	// armed makes a plain 429 a usage limit, and gives a usage limit its reset.
	armed rejection = "armed"
	// noted only gives the reset. It came in drain.
	noted rejection = "noted"
	// lifted was followed by "allowed". That may have been another agent's, so until
	// the cycle ends it still gives the seconds of a reset that a message confirms.
	lifted rejection = "lifted"
)

func (l *limits) report(b *dialect.Limits, inDrain bool) *turns.LimitsUpdated {
	l.merge(b.Windows)
	switch {
	case b.Hard && b.ResetsAt.IsZero():
		l.forgetRejection()
	case b.Hard && inDrain && l.rejection != armed:
		l.rejection, l.reset = noted, b.ResetsAt
	case b.Hard:
		l.rejection, l.reset = armed, b.ResetsAt
	case !inDrain && l.rejection != noRejection: // an "allowed" in drain is no evidence
		l.rejection = lifted
	}
	return &turns.LimitsUpdated{Status: b.Status, Windows: maps.Clone(l.windows), Overage: b.Overage}
}

func (l *limits) cycleEnded() {
	if l.rejection == lifted {
		l.forgetRejection()
	}
}

func (l *limits) forgetRejection() { l.rejection, l.reset = noRejection, time.Time{} }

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
	if e.Category == turns.CategoryRateLimit && !dialect.Throttled(e) && l.rejection == armed {
		e.Category = turns.CategoryUsageLimit
	}
	if e.Category == turns.CategoryUsageLimit && e.ResetsAt.IsZero() && l.resetFits(e.ResetClock) {
		e.ResetsAt, e.ResetClock = l.reset, turns.ResetClock{}
	}
	return &e
}

// resetFits reports whether the rejection's reset is the one that a failure means. A
// time of day in the failure's own message is the newer fact.
func (l *limits) resetFits(c turns.ResetClock) bool {
	at := l.reset.UTC()
	switch {
	case l.rejection == noRejection:
		return false
	case c.Zone == "UTC":
		return dateFits(c, at) && c.Hour == at.Hour() && c.Minute == at.Minute()
	case c.Zone != "":
		// No zone can be loaded here, but each differs from UTC by quarters of an hour.
		return l.rejection != lifted && c.Minute%15 == at.Minute()%15 && dateFits(c, at.AddDate(0, 0, -1), at, at.AddDate(0, 0, 1))
	}
	return l.rejection != lifted
}

func dateFits(c turns.ResetClock, days ...time.Time) bool {
	return c.Month == 0 || slices.ContainsFunc(days, func(day time.Time) bool { return c.Month == day.Month() && c.Day == day.Day() })
}

func (l *limits) explainIfAny(e *turns.Error) *turns.Error {
	if e == nil {
		return nil
	}
	return l.explain(*e)
}
