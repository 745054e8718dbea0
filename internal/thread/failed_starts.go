package thread

import (
	"cmp"
	"slices"
	"time"
)

// This file spaces a durable thread's tries at a CLI that does not come up: its program or its folder is missing, its
// sandbox is late, or it refuses an argument. No input is to blame for that, so they wait, and use no attempt.

// The wait is as long as the trouble has lasted, within the first two.
const (
	shortestStartWait, longestStartWait = time.Second, 2 * time.Minute
	longestStartTrouble                 = 24 * time.Hour
)

// failedStarts is zero unless the latest CLI has ended with inputs, and with no line printed.
type failedStarts struct {
	Since   time.Time `json:"since"`
	NextTry time.Time `json:"next_try,omitzero"`
}

// noteFailure reports whether to try again.
func (f *failedStarts) noteFailure(now time.Time) bool {
	f.Since = cmp.Or(f.Since, now)
	if now.Sub(f.Since) >= longestStartTrouble {
		*f = failedStarts{}
		return false
	}
	f.NextTry = now.Add(min(max(now.Sub(f.Since), shortestStartWait), longestStartWait))
	return true
}

// nextStart is zero if a CLI runs, or may start now.
func (t *Thread) nextStart() time.Time {
	if t.cli != nil || !t.now.Before(t.failedStarts.NextTry) {
		return time.Time{}
	}
	return t.failedStarts.NextTry
}

// startAtOnce is for a person's call, who may have mended the cause.
func (t *Thread) startAtOnce() {
	if t.failedStarts.NextTry = (time.Time{}); len(t.inputs.open) == 0 {
		t.failedStarts = failedStarts{}
	}
}

// keepPendingAtExit comes before the exit's record.
func (t *Thread) keepPendingAtExit(gone *cli) {
	switch {
	case !gone.mayBeBlamed() || gone.hasPrinted || len(t.tr.State().Pending) == 0:
		t.keepPending(gone.mayBeBlamed())
	case t.failedStarts.noteFailure(t.stamp()):
		t.keepPending(false)
	default:
		t.dropDeferredUnless(nil) // and the exit drops those that are pending
	}
	t.step.NeedsSnapshot = true
}

// waitsOutFailedStart is false if each input has only just been sent by a person, who had better hear of it at once.
func (t *Thread) waitsOutFailedStart() bool {
	return t.isDurable() && !t.cli.hasPrinted && slices.ContainsFunc(t.tr.State().Pending, func(id string) bool {
		a := t.inputs.open[id]
		return a != nil && (a.hasWaited || a.retryOf != "")
	})
}

// noteWaitForSlot counts such a wait as one in the store, since the sender may have left by now.
func (t *Thread) noteWaitForSlot() {
	for _, a := range t.inputs.open {
		a.hasWaited = a.hasWaited || t.now.Sub(a.acceptedAt) >= shortestStartWait
	}
}
