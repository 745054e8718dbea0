package translator

import (
	"cmp"
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// This file acts on what the host reports: inputs, interrupts, bridge errors and exits.

func (t *Translator) accept(in Input) {
	accepted := &turns.InputAccepted{Text: in.Text, RetryOf: in.RetryOf, Attachments: in.Attachments, Verbatim: in.Verbatim}
	row := newInput(in, accepted.Command())
	for row.anonymous && (row.id == "" || t.findInput(row.id) != nil) {
		row.id = t.inputs.nextID()
	}
	if t.findInput(row.id) != nil {
		t.out.diagnose(turns.CodeDuplicateID, fmt.Sprintf("input %.80q is already pending or in the open turn", row.id))
		return
	}
	full := t.inputs.pending.len() >= maxOpen
	if full {
		t.out.reportFull(maxOpen, "pending inputs")
	}
	t.addInput(row)
	accepted.Input = row.id
	t.out.emit(accepted)
	if full {
		t.drop(turns.InputDropped{Input: row.id, Reason: "too many inputs are pending"})
	}
}

func (t *Translator) drop(dropped turns.InputDropped) {
	if dropped.Reason != cancelledReason && dropped.Reason != repeatedReason {
		t.loseTrackOfInput()
	}
	t.removeInput(dropped.Input)
	t.out.emit(&dropped)
}

func (t *Translator) interrupt() {
	t.noteInterrupt()
	t.out.emit(&turns.InterruptRequested{})
}

// bridgeError is rule 8. The cycle is left running, so that its rest is drain.
func (t *Translator) bridgeError(text string) {
	failure := turns.Error{Category: turns.CategoryBridge, Message: cmp.Or(text, "the bridge failed")}
	switch {
	case t.turn != nil:
		if t.turn.endedByItself() {
			t.emitInTurn(&turns.ProviderError{Error: failure})
		}
		t.endTurn(ending{cutBy: &failure, undelivered: t.turn.claim == awaited})
	case t.gate == suppressing:
		t.suppress(nil, turns.DrainSuppressed{Source: turns.SourceBridge, Kind: turns.DrainError, Error: &failure})
	case t.gate.closed() || t.inputs.pending.len() == 0:
		t.out.emit(&turns.ProviderError{Error: failure})
	default:
		t.takeUp(t.inputs.pending.keys(), awaited)
		t.endTurn(ending{cutBy: &failure, undelivered: true})
	}
}

// exit is rule 9.
func (t *Translator) exit(cause string) {
	reason := "the process exited"
	if cause != "" {
		reason += ": " + cause
	}
	if t.turn != nil {
		t.endTurn(ending{cutBy: &turns.Error{Category: turns.CategoryExited, Message: reason}, undelivered: t.turn.claim == awaited})
	}
	agentWasRunning := t.tasks.agentRuns()
	t.stopTasks()
	t.requests.cancelAll(&t.out)
	for _, id := range t.inputs.pending.keys() {
		t.drop(turns.InputDropped{Input: id, Reason: "the process exited"})
	}
	if t.usage.loseUnreported(agentWasRunning) {
		t.out.emit(t.usage.event())
	}
	t.giveUpOnSchema()
	t.forgetProcess()
	repeated := t.out.seq > 0 && t.out.seq == t.exitSeq
	if !repeated {
		t.out.emit(&turns.ProcessExited{Reason: reason})
		t.exitSeq = t.out.seq
	}
}
