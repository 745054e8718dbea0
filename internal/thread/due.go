package thread

import (
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// beforeAnyInput is how long a cut turn is said to have waited, so that work which has begun goes before any that has not.
func beforeAnyInput() time.Time { return time.UnixMilli(1) }

// Due says when a thread that is stored now has to be opened again. bridge.Batch says what each field means.
type Due struct {
	RetryAt, WaitingSince time.Time
	WaitingInputs         int
}

// Due is as of the latest step.
func (t *Thread) Due(q retry.Query) Due {
	progress := t.Progress(q)
	due := Due{RetryAt: progress.Retry.At}
	if progress.CLI == HasCLI && !t.closing {
		return due
	}
	if progress.Retry.Cut {
		due.WaitingSince = beforeAnyInput()
	}
	laterWaitsForRetry := progress.NoRetry == "" && !progress.Retry.Cut
	for _, a := range t.inputs.open {
		if a.ID == "" || t.inputs.accounts[a.ID].Stage != Queued {
			continue
		}
		if due.WaitingInputs++; a.Priority != dialect.PriorityLater || !laterWaitsForRetry {
			due.WaitingSince = earlier(due.WaitingSince, a.acceptedAt)
		}
	}
	if next := t.nextStart(); !next.IsZero() && !due.WaitingSince.IsZero() {
		due.RetryAt, due.WaitingSince = next, time.Time{}
	}
	return due
}
