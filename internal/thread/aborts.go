package thread

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file takes work back from the CLI. An abort is an interrupt, or a prompt for "now".

// startGrace is the longest that an abort waits for a cycle to begin.
const startGrace = 1500 * time.Millisecond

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

// Interrupt stops what the CLI is doing, and ends a pending retry. Inputs that wait for a slot are dropped.
func (t *Thread) Interrupt() error {
	if t.cliState() == WaitsForSlot && len(t.tr.State().Pending) > 0 {
		t.stopCLI()
	}
	_, err := t.CallInterrupt(false)
	return err
}

// CallInterrupt drops the queue one input at a time, since the CLI's own way also discards the reports in it.
func (t *Thread) CallInterrupt(dropQueue bool) (c *Call, err error) {
	var withdrawals []*Call
	for _, id := range t.mayBeQueued() {
		if !dropQueue {
			break
		}
		if withdrawal, err := t.Withdraw(id); err == nil { // or else its id is too long for a call, and it is still queued
			withdrawals = append(withdrawals, withdrawal)
		}
	}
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

// abortRisk is what an abort does to a CLI whose call of a prompt hook has no answer yet.
type abortRisk int

const (
	mayExit abortRisk = iota // it has not shown which kind it is
	survives
	exits
)

// writeAbort calls write, for one line. For a CLI that it could end, that line waits until a cycle which is
// about to begin has done so. Another may have begun by the time it is read, so it also takes the hook off.
func (t *Thread) writeAbort(write func()) {
	state := t.tr.State()
	cycleBegins := !state.Busy && (state.Turn != "" || len(state.Pending) > 0)
	mayCallHook := cycleBegins || len(state.Pending) > 0 || state.WakeMayFollow
	if t.cli == nil || t.cli.abortRisk == survives || !t.config.Setup.HasPromptHook() || !mayCallHook {
		write()
		return
	}
	if t.cli.abortRisk == exits && cycleBegins && t.cli.awaitsStart == nil {
		t.cli.awaitsStart = &startWait{pending: state.Pending, until: t.now.Add(startGrace)}
	}
	before, after := t.config.Setup.AroundAbort()
	queue := t.cli.queue(false)
	first := len(*queue)
	t.sendOwn(&Call{request: before})
	write()
	t.sendOwn(&Call{request: after})
	*queue = append((*queue)[:first], inOneWrite((*queue)[first:]))
}

func inOneWrite(lines []Line) (one Line) {
	for _, line := range lines {
		one.Bytes, one.Input = append(one.Bytes, line.Bytes...), one.Input+line.Input
	}
	return one
}

// startWait is an abort's wait for the cycle of the open turn, or of one of some pending inputs.
type startWait struct {
	pending []string
	until   time.Time
}

func (w *startWait) isOver(state translator.State, now time.Time) bool {
	stillPending := slices.ContainsFunc(w.pending, func(id string) bool { return slices.Contains(state.Pending, id) })
	return state.Busy || !now.Before(w.until) || state.Turn == "" && !stillPending
}

func (t *Thread) abortDeadline() time.Time {
	if t.cli == nil || t.cli.awaitsStart == nil {
		return time.Time{}
	}
	return t.cli.awaitsStart.until
}
