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
	// Done says that the thread is Quiet, and that no retry is pending, nor an input that waits for a CLI or for "later".
	Done bool
	// Quiet says that the thread has settled, and that a wake which may follow has had half a second
	// to come. A background shell may still run, since it may be a server that never ends.
	Quiet bool
	// AgentsDone is Quiet, except that it gives no time to the wake of a shell.
	AgentsDone bool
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
	p.AgentsDone = p.Quiet || state.Settled && !t.wake.hadAgent
	p.Done = p.Quiet && p.NoRetry != "" && len(state.Deferred) == 0
	return p
}

// Pause says that the CLI may be waiting for the driver, which is not reading its output or is storing a
// step. Its silence then shows nothing, so the wait for a wake stands still until each Pause has had its Unpause.
func (t *Thread) Pause() {
	if t.wake.pauses++; t.wake.pauses == 1 {
		t.wake.pausedAt = t.now
	}
}

// Unpause ends a Pause.
func (t *Thread) Unpause() {
	if t.wake.pauses--; t.wake.pauses == 0 {
		t.wake.until = t.wake.until.Add(t.now.Sub(t.wake.pausedAt))
	}
}

// IsPaused reports that some Pause has had no Unpause.
func (t *Thread) IsPaused() bool { return t.wake.pauses > 0 }

// wakeWait is the wait for a wake that may never come.
type wakeWait struct {
	expected bool
	// hadAgent says that a background agent has run since the latest input was accepted.
	hadAgent bool
	lastBusy time.Time
	// until is when it ends, less the length of a pause that is going on.
	until    time.Time
	pauses   int
	pausedAt time.Time
}

func (w *wakeWait) update(state translator.State, wasBusy bool, now time.Time) {
	clock := now
	if w.pauses > 0 {
		clock = w.pausedAt
	}
	if wasBusy || !state.Settled {
		w.lastBusy, w.until = now, clock.Add(WakeGrace)
	}
	w.expected = state.Settled && state.WakeMayFollow && clock.Before(w.until)
}

func (w *wakeWait) deadline() time.Time {
	if !w.expected || w.pauses > 0 {
		return time.Time{}
	}
	return w.until
}
