package thread

import (
	"time"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// WakeGrace is how long the CLI gets to wake after background work. It does so within milliseconds or
// never, and nothing that it prints says which.
const WakeGrace = 500 * time.Millisecond

// Progress says whether a thread's work is done, and if not, what it waits for.
type Progress struct {
	// Seq is the number of the last event that it covers. That one may not have been read yet.
	Seq int64
	// Done says that the thread is Quiet, and no retry is pending.
	Done bool
	// Quiet says that the thread has settled, and that a wake which may follow has had half a second
	// to come. A background shell may still run, since it may be a server that never ends.
	Quiet bool
	// BackgroundRuns says that stopping the CLI would end some background work.
	BackgroundRuns bool
	// LastBusy is when the thread last had an event or was not settled, or zero.
	LastBusy time.Time
	// Retry is the one that is pending, unless NoRetry says why there is none.
	Retry   retry.Plan
	NoRetry retry.Reason
	CLI     CLIState
	// LatestInput is the id of the input or retry that the session accepted last.
	LatestInput string
}

// Progress is as of the latest step. The query has the time and the storm, which a plan depends on.
func (t *Thread) Progress(q retry.Query) Progress {
	state := t.tr.State()
	p := Progress{
		Seq: state.Seq, Quiet: state.Settled && !t.wake.expected, BackgroundRuns: state.BackgroundRuns, LastBusy: t.wake.lastBusy,
		NoRetry: RetryOff, CLI: t.cliState(), LatestInput: t.inputs.latest,
	}
	if t.planner != nil {
		p.Retry, p.NoRetry = t.planner.Plan(q)
	}
	p.Done = p.Quiet && p.NoRetry != ""
	return p
}

// Pause says that the CLI may be waiting for the driver, which is not reading its output or is storing a
// step. Its silence then shows nothing, so no wait for a wake runs out until each Pause has had its Unpause.
func (t *Thread) Pause() { t.wake.pauses++ }

// Unpause gives a wake that is expected its whole time again.
func (t *Thread) Unpause() {
	if t.wake.pauses--; t.wake.expected {
		t.wake.lastBusy = t.now
	}
}

// IsPaused reports that some Pause has had no Unpause.
func (t *Thread) IsPaused() bool { return t.wake.pauses > 0 }

// wakeWait is the wait for a wake that may never come.
type wakeWait struct {
	expected bool
	lastBusy time.Time
	pauses   int
}

func (w *wakeWait) update(state translator.State, wasBusy bool, now time.Time) {
	if wasBusy || !state.Settled {
		w.lastBusy = now
	}
	hasTimeLeft := now.Before(w.lastBusy.Add(WakeGrace)) || w.expected && w.pauses > 0
	w.expected = state.Settled && state.WakeMayFollow && hasTimeLeft
}

func (w *wakeWait) deadline() time.Time {
	if !w.expected || w.pauses > 0 {
		return time.Time{}
	}
	return w.lastBusy.Add(WakeGrace)
}
