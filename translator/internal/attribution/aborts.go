package attribution

import "github.com/claudeturns/claudeturns/dialect"

// This file follows a cycle that an interrupt or a prompt for "now" stops at its prompt hook. The CLI then
// prints an init, and either puts the cycle back into its queue with no result, or erases it with one.

// NoteCycleGoesOn is for a line which shows that the cycle is past the point at which that can happen.
func (a *Tracker) NoteCycleGoesOn() { a.Cycle.onlyInit, a.wakes.News = false, "" }

// NoteInterruptMark rules a put-back out, since that has no such mark. An erased cycle has one.
func (a *Tracker) NoteInterruptMark() { a.Cycle.onlyInit = false }

// WasPutBack is asked at a line that cannot follow a cycle's init directly: another init, the call of a
// prompt hook, or the start of any input. It reports that the running cycle is over.
func (a *Tracker) WasPutBack() bool {
	if !a.Cycle.onlyInit {
		return false
	}
	if a.turn == nil { // an empty wake whose result is held back looks the same
		return a.process.SentNow
	}
	return a.turn.OnlyHolds(func(in Input) bool { return a.process.Unfinished[in.ID] })
}

// ShowsPutBack is [Tracker.WasPutBack] for a lifecycle line. Only an input that is queued again can be
// cancelled before its cycle's result.
func (a *Tracker) ShowsPutBack(b *dialect.Lifecycle) bool {
	return (b.Stage == dialect.Started || b.Stage == dialect.Cancelled && a.turn.holdsAny(b.Input)) && a.WasPutBack()
}

// PutBack ends the running cycle, and makes the open turn's inputs pending again. It returns their ids.
func (a *Tracker) PutBack() (requeued []string) {
	if a.turn == nil {
		a.wakes.AwaitingWake++
	} else {
		requeued = a.turn.Inputs()
		a.Requeue(requeued)
	}
	a.Cycle, a.wakes.News = Cycle{}, ""
	a.inputs.cycleEnded()
	return requeued
}

// Requeue moves inputs of the open turn in front of the pending ones, which is where the CLI puts them.
func (a *Tracker) Requeue(ids []string) {
	var requeued []Input
	for _, id := range ids {
		if a.turn.holdsAny(id) {
			in := *a.turn.inputs.Get(id)
			in.Interrupted = false
			requeued = append(requeued, in)
			a.turn.inputs.Remove(id)
			delete(a.process.Unfinished, id)
		}
	}
	if len(requeued) > 0 { // the ledger is built anew, since its marks go by the order
		ledger := a.inputs.snapshot()
		ledger.Pending = append(requeued, ledger.Pending...)
		a.inputs = ledger.restore()
	}
}

// NotePromptHook keeps the text of the hook's call, if that is for a wake.
func (a *Tracker) NotePromptHook(text string) {
	if a.NextCycleIsWake() {
		a.wakes.News = text
	}
}

// News returns that text, until the wake is past its beginning.
func (a *Tracker) News() string { return a.wakes.News }

// RunsWake reports that the cycle which is beginning or running answers no input.
func (a *Tracker) RunsWake() bool { return !a.turn.HasInputs() && len(a.process.Unfinished) == 0 }
