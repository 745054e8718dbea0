package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/gate"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/session"
	"github.com/claudeturns/claudeturns/turns"
)

// Recover rebuilds from a thread's stored events what outlives a process: the
// numbering, the gate, the totals, and what is open. Call [Translator.Exited]
// next, to close all that.
//
// The events must start with the thread's first. Deltas may be missing. It
// fails if the others break the grammar.
func Recover(events []turns.Event, opts Options) (*Translator, error) {
	t := New(opts)
	var previous turns.Event
	checker := turns.Checker{AllowGaps: true}
	for _, e := range events {
		// A text does not start with its deltas if only some of them were stored.
		checked := e
		if delta, ok := e.Body.(*turns.ItemDelta); ok {
			checked.Body = &turns.ItemDelta{ItemID: delta.ItemID}
		}
		if err := checker.Check(checked); err != nil {
			return nil, fmt.Errorf("recover: %w", err)
		}
		t.recoverEvent(e)
		t.content.Recover(e, previous)
		t.tasks.Recover(e)
		t.requests.Recover(e)
		t.events, previous = output.Buffer{Seq: e.Seq}, e
	}
	if err := t.snapshotBody().restoreInto(New(opts)); err != nil { // it must pass what a snapshot must
		return nil, fmt.Errorf("recover: %w", err)
	}
	return t, nil
}

// recoverEvent takes a stored event through the transition that gave it. The caller discards the events that this gives again.
func (t *Translator) recoverEvent(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		t.tracker.RecoverInput(b)
		t.gate = t.gate.After(gate.InputAccepted)
	case *turns.InputDropped:
		t.drop(*b)
	case *turns.InputJoined:
		t.tracker.JoinTurn(b.Input)
	case *turns.InterruptRequested:
		t.tracker.NoteInterrupt()
	case *turns.TurnStarted:
		output.RaiseCounter(&t.turnCount, e.Turn, output.TurnPrefix)
		t.openTurn(e.Turn, attribution.Decision{TakeUp: b.Inputs})
	case *turns.TurnCompleted:
		t.tracker.Requeue(b.Requeued)
		t.closeTurn(b)
	case *turns.ItemStarted:
		t.usage.NoteModelCall()
	case *turns.SessionUpdated:
		t.session = session.Ledger{}
		t.session.Update(t.out(), *b)
	case *turns.UsageUpdated:
		t.usage.Recover(b)
	case *turns.LimitsUpdated:
		t.limits.MergeWindows(b.Windows)
	case *turns.ProcessExited:
		t.usage.NoteExit(t.out(), false)
		t.forgetProcess()
		t.exitSeq = e.Seq
	case *turns.Notice:
		if b.Kind == turns.NoticeContextCleared {
			t.clearContext(t.out())
		}
	case *turns.DrainSuppressed:
		if b.Kind == turns.DrainReset {
			t.clearContext(t.out())
		} else if b.Kind == turns.DrainMessage && b.Item != nil {
			t.usage.NoteModelCall()
		}
	}
}
