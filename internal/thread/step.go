package thread

import (
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// MaxDeltasAfterSnapshot bounds what reopening a thread has to read.
const MaxDeltasAfterSnapshot = 4096

// Step is what the driver has to do.
type Step struct {
	// Entries are for the recording, and their events for the store and then for the reader.
	Entries []Entry
	// Inputs are those that a durable thread has accepted, and Mirror is what its CLI has saved. Both are for the store.
	Inputs []dialect.Input
	Mirror []dialect.Mirror
	// NeedsSnapshot says that more has changed than deltas tell. Store [Thread.Snapshot] with the events.
	NeedsSnapshot bool
	// Start holds the arguments of a CLI to start. Find it a slot, and call [Thread.GotSlot].
	Start []string
	// Lines are to be written to the CLI, once the step is stored.
	Lines []Line
	// Stop says to stop the CLI.
	Stop bool
	// Next is when to call [Thread.Advance] if nothing else happens, or zero.
	Next time.Time

	// ForHost is a call of a hook, a message for a server, or the withdrawal of either.
	ForHost dialect.Body
	// Problem is for the log, since no caller waits to be told.
	Problem error
	// TaskStarted says that the CLI may have a new child process.
	TaskStarted bool
}

// Events returns those of all its entries.
func (s Step) Events() (all []turns.Event) {
	for _, entry := range s.Entries {
		all = append(all, entry.Events...)
	}
	return all
}

// Entry is a record, and the events that it gave. The record's line may be the caller's. The record is
// empty for the events that close what was cut.
type Entry struct {
	Record record.Record
	Events []turns.Event
}

// Line is one write to the CLI, which ends in a newline. It is one line, unless several must arrive together.
type Line struct {
	Bytes []byte
	// Input is the id of the input that it holds, if any. Call [Thread.Writing] with it first.
	Input string
}

// outline is the part of a snapshot that can change with no event, and that a reader of the store waits for.
type outline struct {
	settled, expectsWake bool
	cli                  CLIState
}

func (t *Thread) outlineOf(state translator.State) outline {
	return outline{settled: state.Settled, expectsWake: t.wake.expected, cli: t.cliState()}
}

// TakeStep returns all that has been decided since it was last called.
func (t *Thread) TakeStep() Step {
	step, state, before := t.step, t.tr.State(), t.outline
	t.step, step.Lines = Step{}, t.releaseLines(state)
	hasEvents := false
	for _, entry := range step.Entries {
		for _, e := range entry.Events {
			hasEvents, t.deltas = true, t.deltas+1
			step.NeedsSnapshot = step.NeedsSnapshot || e.Type() != turns.TypeItemDelta
		}
	}
	t.wake.update(state, hasEvents || !before.settled, t.now)
	t.followUnsaved(step, state)
	t.outline = t.outlineOf(state)
	if step.NeedsSnapshot || len(step.Lines) > 0 || t.outline != before || t.deltas > MaxDeltasAfterSnapshot {
		step.NeedsSnapshot, t.deltas = true, 0
	}
	if step.Next = t.handOverDeadline(); !t.closing {
		step.Next = earlier(earlier(t.wake.deadline(), t.costDeadline()), earlier(t.guardDeadline(), t.abortDeadline()))
		step.Next = earlier(step.Next, t.nextStart())
	}
	return step
}

func (t *Thread) followUnsaved(step Step, state translator.State) {
	t.missed.update(state.Busy, t.now)
	t.missed.reports.expire(state.Settled && !t.wake.expected, t.now)
	if !t.config.Setup.HasPromptHook() {
		t.missed.reports.guessOffers(step.Entries, state.Busy, len(t.inputs.running) > 0)
	}
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
