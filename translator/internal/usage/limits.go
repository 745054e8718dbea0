package usage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Limits remembers what the CLI has said of usage limits, because it does not
// say it again for each refusal.
type Limits struct {
	known KnownLimits
}

// KnownLimits is all that [Limits] knows, and its part of a snapshot.
type KnownLimits struct {
	Windows map[string]turns.Window `json:"windows,omitempty"`
	// Reset is that of the latest hard rejection, and Rejection its standing.
	Reset     time.Time `json:"reset,omitzero"`
	Rejection rejection `json:"rejection,omitempty"`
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

// Report takes in a line on limits, and gives its event.
func (l *Limits) Report(out output.Writer, b *dialect.Limits) {
	l.MergeWindows(b.Windows)
	switch {
	case b.Hard && b.ResetsAt.IsZero():
		l.ForgetRejection()
	case b.Hard && out.InDrain && l.known.Rejection != armed:
		l.known.Rejection, l.known.Reset = noted, b.ResetsAt
	case b.Hard:
		l.known.Rejection, l.known.Reset = armed, b.ResetsAt
	case !out.InDrain && l.known.Rejection != noRejection: // an "allowed" in drain is no evidence
		l.known.Rejection = lifted
	}
	out.Emit(&turns.LimitsUpdated{Status: b.Status, Windows: maps.Clone(l.known.Windows), Overage: b.Overage})
}

// CycleEnded forgets a rejection that was lifted in the cycle.
func (l *Limits) CycleEnded() {
	if l.known.Rejection == lifted {
		l.ForgetRejection()
	}
}

// ForgetRejection keeps the latest rejection from explaining any later failure.
func (l *Limits) ForgetRejection() { l.known.Rejection, l.known.Reset = noRejection, time.Time{} }

// MergeWindows keeps the windows, and the resets, that a report leaves out.
func (l *Limits) MergeWindows(windows map[string]turns.Window) {
	for _, key := range slices.Sorted(maps.Keys(windows)) {
		if old, known := l.known.Windows[key]; known || len(l.known.Windows) < maxNames {
			window := windows[key]
			window.ResetsAt = cmp.Or(window.ResetsAt, old.ResetsAt)
			table.Put(&l.known.Windows, key, window)
		}
	}
}

// Explain returns a copy of a failure, with what earlier lines say of it: that a plain 429 is
// a usage limit, and when that resets. It returns nil for nil.
func (l *Limits) Explain(failure *turns.Error) *turns.Error {
	if failure == nil {
		return nil
	}
	e := *failure
	if e.Category == turns.CategoryRateLimit && !dialect.Throttled(e) && l.known.Rejection == armed {
		e.Category = turns.CategoryUsageLimit
	}
	if e.Category == turns.CategoryUsageLimit && e.ResetsAt.IsZero() && l.resetFits(e.ResetClock) {
		e.ResetsAt, e.ResetClock = l.known.Reset, turns.ResetClock{}
	}
	return &e
}

// resetFits reports whether the rejection's reset is the one that a failure means. A
// time of day in the failure's own message is the newer fact.
func (l *Limits) resetFits(c turns.ResetClock) bool {
	at := l.known.Reset.UTC()
	switch {
	case l.known.Rejection == noRejection:
		return false
	case c.Zone == "UTC":
		return dateFits(c, at) && c.Hour == at.Hour() && c.Minute == at.Minute()
	case c.Zone != "":
		// No zone can be loaded here, but each differs from UTC by quarters of an hour.
		return l.known.Rejection != lifted && c.Minute%15 == at.Minute()%15 && dateFits(c, at.AddDate(0, 0, -1), at, at.AddDate(0, 0, 1))
	}
	return l.known.Rejection != lifted
}

func dateFits(c turns.ResetClock, days ...time.Time) bool {
	return c.Month == 0 || slices.ContainsFunc(days, func(day time.Time) bool { return c.Month == day.Month() && c.Day == day.Day() })
}

// Snapshot shares memory with the limits.
func (l *Limits) Snapshot() KnownLimits { return l.known }

// Restore is the inverse of [Limits.Snapshot].
func (l *Limits) Restore(known KnownLimits) { l.known = known }
