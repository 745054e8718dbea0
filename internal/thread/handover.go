package thread

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file carries a durable thread's work from one CLI to the next, on this host or on another. Inputs that a
// CLI has not started are deferred again, and a turn that the host's stopping cuts is retried at once.

// handOverGrace is how long a CLI gets to end its turn, and to say what that has cost, before it is stopped.
const handOverGrace = 1500 * time.Millisecond

// isDurable reports that the thread is stored step by step, and retries.
func (t *Thread) isDurable() bool { return t.config.IsStored && t.planner != nil }

func (t *Thread) isSuspended() bool { return t.config.Suspended || t.windsDown }

// Proceed ends [Config.Suspended].
func (t *Thread) Proceed() { t.config.Suspended = false }

// WindDown lets a running turn go on, and starts nothing further, for good.
func (t *Thread) WindDown() {
	if t.windsDown || !t.isDurable() {
		return
	}
	t.windsDown = true
	switch t.cliState() {
	case WaitsForSlot:
		t.stopBlamelessCLI()
	case HasCLI:
		t.takeBack()
	case NoCLI:
	}
}

func (t *Thread) stopBlamelessCLI() {
	t.stopCLI()
	t.cli.isBlameless = true
}

// takeBack keeps the CLI from starting the inputs in its queue. The last goes first, so that one which it starts meanwhile overtakes none.
func (t *Thread) takeBack() {
	t.cli.isTakingBack = true
	for _, id := range slices.Backward(t.keepPending(false)) {
		t.sendOwn(&Call{request: dialect.WithdrawCall(id)})
	}
}

// keepPending returns the pending inputs that a later CLI will get. If blames is set, the first may be what has
// ended this one or its host, and has used an attempt.
func (t *Thread) keepPending(blames bool) (kept []string) {
	blames = blames && len(t.inputs.running) == 0
	for i, id := range t.tr.State().Pending {
		a := t.inputs.open[id]
		if a == nil || a.ID == "" {
			continue
		}
		if usesAttempt := blames && i == 0; usesAttempt && !t.planner.Resend(id) {
			continue
		}
		t.apply(record.Record{Dir: record.Keep, Text: id})
		kept = append(kept, id)
	}
	return kept
}

// lineUpRequeued follows a withdrawal or an exit, at which the translator defers what was kept.
func (t *Thread) lineUpRequeued() {
	for _, id := range t.tr.State().Deferred {
		if a := t.inputs.open[id]; a != nil && !a.isDeferred {
			t.missed.lost, a.carried = slices.Concat(a.carried, t.missed.lost), nil
			t.inputs.lineUp(a)
			t.planner.SetDeferred(true, id)
			t.step.NeedsSnapshot = true
		}
	}
}

// handOver is a closing thread's wait for its CLI.
type handOver struct {
	until                    time.Time
	interrupts, askedForCost bool
}

// beginHandOver interrupts before it stops, since only a result says exactly what the turn has cost. It does not
// while a background agent runs: the next CLI would tell the model that the user has stopped that, and wants it left so.
func (t *Thread) beginHandOver() {
	if t.cli.ending || !t.cli.hasPrinted {
		t.stopBlamelessCLI()
		return
	}
	t.cli.handOver, t.cli.isBlameless = &handOver{until: t.now.Add(handOverGrace), interrupts: len(t.tr.RunningAgents()) == 0}, true
	if t.takeBack(); t.cli.handOver.interrupts {
		t.writeAbort(func() { t.sendOwn(&Call{request: dialect.InterruptCall(false)}) })
	}
}

func (t *Thread) goOnWithHandOver() {
	if !t.HandsOver() {
		return
	}
	h, state := t.cli.handOver, t.tr.State()
	isInTime := t.now.Before(h.until)
	switch {
	case isInTime && (len(t.cli.calls) > 0 || h.interrupts && (state.Turn != "" || state.Busy)):
	case isInTime && !h.askedForCost && t.cli.cost.isAnswered: // no result has had a background agent's
		h.askedForCost = true
		t.askForCost()
	default:
		t.stopCLI()
	}
}

// HandsOver reports that the thread is closing, and still has lines for its CLI. It stops that by itself.
func (t *Thread) HandsOver() bool { return t.cli != nil && t.cli.handOver != nil && !t.cli.ending }

func (t *Thread) handOverDeadline() time.Time {
	if !t.HandsOver() {
		return time.Time{}
	}
	return t.cli.handOver.until
}
