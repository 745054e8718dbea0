package thread

import (
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file keeps inputs for "later" from the CLI until the work before each is done, retries included. In the
// CLI's own queue they would follow a failure at once, be refused too, and take that retry's place.

// laterMustWait is never true of a thread with no retries, which leaves them to the CLI.
func (t *Thread) laterMustWait() bool {
	if t.planner == nil {
		return false
	}
	state := t.tr.State()
	return state.Turn != "" || len(state.Pending) > 0 || t.planner.Owes(t.now)
}

func (t *Thread) deferInput(in dialect.Input, line []byte) {
	t.inputs.add(in, "")
	t.inputs.deferred = append(t.inputs.deferred, in.ID)
	t.apply(record.Record{Dir: record.Defer, Line: line[:len(line)-1]})
}

// dropDeferred reports false for an input that is not deferred.
func (t *Thread) dropDeferred(id string) bool {
	if !slices.Contains(t.tr.State().Deferred, id) {
		return false
	}
	t.apply(record.Record{Dir: record.Drop, Text: id})
	return true
}

// dropDeferredUnless is for a thread that will not send them, or was restored without them.
func (t *Thread) dropDeferredUnless(kept []string) {
	for _, id := range t.tr.State().Deferred {
		if !slices.Contains(kept, id) {
			t.dropDeferred(id)
		}
	}
}

// SendDeferred sends the next input for "later", if its time has come. It may start a CLI, so only a driver
// calls it, before each step. It lets a CLI that is on its way out go first.
func (t *Thread) SendDeferred() {
	for len(t.inputs.deferred) > 0 && !t.closing && !t.IsEnding() && !t.laterMustWait() {
		in := t.inputs.open[t.inputs.deferred[0]].Input
		t.inputs.deferred = t.inputs.deferred[1:]
		line, err := dialect.EncodeInput(in)
		if err == nil {
			err = t.ensureRunning()
		}
		if err != nil {
			t.step.Problem = fmt.Errorf("send an input for later: %w", err)
			t.dropDeferred(in.ID)
			continue
		}
		if in.IsPrompt() {
			t.inputs.lastPrompt = in.ID
		}
		t.writeInput(in, line, "")
	}
}

// DueAt says when a thread that is stored now has to be opened again, or is zero. That is for its
// retry, or else at once if an input for "later" is left with no CLI whose work it waits for.
func (t *Thread) DueAt(q retry.Query) time.Time {
	progress := t.Progress(q)
	if progress.NoRetry != "" && len(t.inputs.deferred) > 0 && (t.cli == nil || t.closing) {
		return q.Now
	}
	return progress.Retry.At
}
