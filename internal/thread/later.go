package thread

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file keeps an input for "later" from the CLI while a retry is owed. It would only be refused too, and take that retry's place.

func (t *Thread) owesRetry() bool { return t.planner != nil && t.planner.Owes(t.now) }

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

// sendDeferred leaves a CLI that is on its way out to go first.
func (t *Thread) sendDeferred() {
	for len(t.inputs.deferred) > 0 && !t.closing && !t.IsEnding() && !t.owesRetry() {
		in := t.inputs.open[t.inputs.deferred[0]].Input
		line, err := dialect.EncodeInput(in)
		if err == nil {
			err = t.ensureRunning()
		}
		if err != nil {
			t.step.Problem = fmt.Errorf("send an input that waited behind a retry: %w", err)
			t.dropDeferred(in.ID)
			continue
		}
		if t.inputs.deferred = t.inputs.deferred[1:]; in.IsPrompt() {
			t.inputs.lastPrompt = in.ID
		}
		t.writeInput(in, line, "")
	}
}

// dropDeferredUnless is for a thread that cannot send them: it is closing with no store, or was restored without them.
func (t *Thread) dropDeferredUnless(kept []string) {
	for _, id := range t.tr.State().Deferred {
		if !slices.Contains(kept, id) {
			t.dropDeferred(id)
		}
	}
}
