package thread

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file takes work back from the CLI. An abort is an interrupt, or a prompt for "now".

// The longest that an abort waits for a cycle to begin: for a hook of the host's, whose call it can end
// safely, and for anything else. That is more than the CLI gives a project's hook by default.
const (
	ownHookGrace = 1500 * time.Millisecond
	startGrace   = time.Minute
)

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
		t.dropDeferredUnless(nil)
	}
	_, err := t.CallInterrupt(false)
	return err
}

// CallInterrupt drops the queue one input at a time, since the CLI's own way also discards the reports in it.
func (t *Thread) CallInterrupt(dropQueue bool) (c *Call, err error) {
	var withdrawals []*Call
	if dropQueue {
		withdrawals = t.withdrawAll()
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

// abortRisk is what an abort does to a CLI whose call of the host's prompt hook has no answer yet.
type abortRisk int

const (
	mayExit abortRisk = iota // it has not shown which kind it is
	survives
	exits
)

func (t *Thread) noteAbortRisk(exitsAtAbort bool) {
	t.cli.abortRisk = survives
	if exitsAtAbort {
		t.cli.abortRisk = exits
	}
}

// writeAbort calls write, for one line. An older CLI takes an abort badly while it calls its prompt hooks: it exits
// if one is the host's, and passes over a project's, which may be a guard. So that line waits until a cycle which is about to
// begin has done so. Another may have begun by the time it is read, so it also takes the host's hook off.
func (t *Thread) writeAbort(write func()) {
	if t.cli == nil || t.cli.abortRisk == survives {
		write()
		return
	}
	state := t.tr.State()
	cycleBegins := !state.Busy && (state.Turn != "" || len(state.Pending) > 0)
	if t.cli.abortRisk == exits && cycleBegins && t.cli.awaitsStart == nil {
		t.cli.awaitsStart = &startWait{pending: state.Pending, since: t.now}
	}
	mayCallHook := cycleBegins || len(state.Pending) > 0 || state.WakeMayFollow
	if !t.config.Setup.HasPromptHook() || !mayCallHook {
		write()
		return
	}
	before, after := t.config.Setup.AroundAbort()
	queue := t.cli.queue(false)
	first := len(*queue)
	t.sendOwn(&Call{request: before})
	write()
	t.sendOwn(&Call{request: after})
	*queue = append((*queue)[:first], inOneWrite((*queue)[first:]))
}

// inOneWrite names no input, since only a retry's is followed to its writing, and no retry is for "now".
func inOneWrite(lines []Line) (one Line) {
	for _, line := range lines {
		one.Bytes = append(one.Bytes, line.Bytes...)
	}
	return one
}

// startWait is an abort's wait for the cycle of the open turn, or of one of some pending inputs.
type startWait struct {
	pending []string
	since   time.Time
}

func (t *Thread) startWaitIsOver(state translator.State) bool {
	stillPending := slices.ContainsFunc(t.cli.awaitsStart.pending, func(id string) bool { return slices.Contains(state.Pending, id) })
	return state.Busy || !t.now.Before(t.abortDeadline()) || state.Turn == "" && !stillPending
}

func (t *Thread) abortDeadline() time.Time {
	switch {
	case t.cli == nil || t.cli.awaitsStart == nil:
		return time.Time{}
	case len(t.cli.promptHooks) > 0:
		return t.cli.awaitsStart.since.Add(ownHookGrace)
	}
	return t.cli.awaitsStart.since.Add(startGrace)
}
