package thread

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file takes work back from the CLI. An abort is an interrupt, or a prompt for "now".

// Withdraw takes back an input that has not started. See [Call.Receipt].
func (t *Thread) Withdraw(id string) (*Call, error) {
	if t.dropDeferred(id) {
		return &Call{Reply: new(dialect.Reply), receipt: dialect.Receipt{Withdrawn: []string{id}}}, nil
	}
	c, err := t.CallIfRunning(dialect.WithdrawCall(id))
	if err == nil {
		c.withdraws = id
	}
	return c, err
}

func (t *Thread) withdrawalAnswered(c *Call) {
	wasTakenBack := t.dropDeferred(c.withdraws) // for a later CLI, at about the same time
	switch {
	case c.Reply.TookEffect():
		t.missed.forget(c.withdraws) // if a guess had given it a turn, that has ended as undelivered
	case wasTakenBack:
		c.receipt.Withdrawn = []string{c.withdraws}
	}
}

// Interrupt stops what the CLI is doing, and ends a pending retry. Inputs that wait for a CLI are dropped.
func (t *Thread) Interrupt() error {
	switch {
	case t.cliState() == WaitsForSlot && len(t.tr.State().Pending) > 0:
		t.stopBlamelessCLI()
		t.dropPendingIfDurable()
		t.dropDeferredUnless(nil)
	case t.cliState() != HasCLI && (t.inputs.firstInLine() != nil || !t.laterMustWait()):
		t.dropDeferredUnless(nil)
	}
	_, err := t.CallInterrupt(false)
	return err
}

// dropPendingIfDurable is for inputs that no CLI has got. Any other thread drops them at the exit.
func (t *Thread) dropPendingIfDurable() {
	if t.isDurable() {
		for _, id := range t.keepPending(false) { // only an input that is kept or deferred can be dropped by its host
			t.apply(record.Record{Dir: record.Drop, Text: id})
		}
	}
}

// CallInterrupt drops the queue one input at a time, since the CLI's own way also discards the reports in it.
func (t *Thread) CallInterrupt(dropQueue bool) (c *Call, err error) {
	var withdrawals []*Call
	if dropQueue {
		withdrawals = t.withdrawAll()
	}
	t.dropDeferredRetries()
	request := dialect.InterruptCall(false)
	if t.cli == nil { // it is reported all the same, since it also ends a pending retry
		line, _ := dialect.EncodeCall(t.config.NewID(), request) // an interrupt always encodes
		t.write(record.Record{Line: line}, "")
	}
	t.writeAbort(func() { c, err = t.CallIfRunning(request) })
	if err == nil {
		c.withdrawals, c.receipt.Queued = withdrawals, t.tr.State().Deferred
	}
	return c, err
}

func (t *Thread) withdrawAll() (calls []*Call) {
	for _, id := range t.mayBeQueued() {
		if c, err := t.Withdraw(id); err == nil { // or else its id is too long for a call, and it is still queued
			calls = append(calls, c)
		}
	}
	return calls
}

// mayBeQueued includes the open turn's inputs, if the CLI may be putting those back.
func (t *Thread) mayBeQueued() []string {
	state := t.tr.State()
	queued := slices.Concat(state.Pending, state.Deferred)
	isUrgent := func(id string) bool { a := t.inputs.open[id]; return a != nil && a.Priority == dialect.PriorityNow }
	if slices.ContainsFunc(state.Pending, isUrgent) {
		return append(queued, t.inputs.running...)
	}
	return queued
}

// Receipt says what an interrupt or a withdrawal did to the inputs that were waiting.
func (c *Call) Receipt() dialect.Receipt {
	var all dialect.Receipt
	for _, withdrawal := range c.withdrawals {
		all.Withdrawn = append(all.Withdrawn, withdrawal.Receipt().Withdrawn...)
	}
	if c.Reply == nil {
		return all
	}
	if c.withdraws != "" && c.Reply.TookEffect() {
		all.Withdrawn = append(all.Withdrawn, c.withdraws)
	}
	replied := c.Reply.Receipt()
	return dialect.Receipt{
		Queued:    slices.Concat(replied.Queued, c.receipt.Queued),
		Withdrawn: slices.Concat(all.Withdrawn, replied.Withdrawn, c.receipt.Withdrawn),
	}
}
