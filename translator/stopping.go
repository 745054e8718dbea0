package translator

import (
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is for a host that ends a process by itself, and whose thread goes on in a later one.

// Keep reports that the host will write a pending input to a later process, unless this one starts it. An exit
// or a withdrawal then makes it deferred, as by [Translator.Deferred], and does not drop it.
func (t *Translator) Keep(inputID string) []turns.Event {
	if id := clean(inputID); t.tracker.IsPending(id) {
		t.tracker.Keep(id)
	} else {
		t.out().Diagnose(turns.CodeUnknownID, "input %.80q is not pending", id)
	}
	return t.events.Flush()
}

// HostStops reports that the process is ending because its host is. From now on an interrupt gives no event, and
// a turn that an interrupt or the exit ends fails with [turns.CodeHostStopped]. One that had been interrupted stays so.
func (t *Translator) HostStops() { t.tracker.NoteHostStops() }

func (t *Translator) isCutByHost(status turns.Status, failure *turns.Error, end outcome.Ending) bool {
	wasPutBack := len(end.Requeued) > 0
	return t.tracker.IsCutByHost() && !wasPutBack && (status == turns.StatusInterrupted || isExit(failure))
}

func isExit(failure *turns.Error) bool {
	return failure != nil && failure.Category == turns.CategoryExited
}

func hostStopped() *turns.Error {
	return &turns.Error{Category: turns.CategoryExited, Code: turns.CodeHostStopped, Message: "its host stopped"}
}

// BudgetSpent reports that the host lets the thread spend no more. It fails the open turn, or else a turn for
// the pending inputs, or else gives a provider.error. The host has to stop the CLI.
func (t *Translator) BudgetSpent(message string) []turns.Event {
	if t.tracker.Turn() == nil && t.tracker.PendingCount() > 0 {
		t.startTurn(t.tracker.TakeUpAll())
	}
	if failure := (&turns.Error{Category: turns.CategoryBudget, Message: clean(message)}); t.tracker.Turn() != nil {
		t.cutTurn(failure)
	} else {
		t.out().ReportError(failure)
	}
	return t.events.Flush()
}
