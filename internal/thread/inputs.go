package thread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// The reasons for having no plan that the planner does not know: there is no planner, or the retry's input was refused.
const (
	RetryOff    retry.Reason = "off"
	RetryUnsent retry.Reason = "unsent"
)

// Submit takes an input that has its id, and the line that encodes it.
func (t *Thread) Submit(in dialect.Input, line []byte) error {
	t.startAtOnce()
	return t.submit(in, line, "")
}

func (t *Thread) submit(in dialect.Input, line []byte, retryOf string) error {
	if t.inputs.accounts[in.ID] != nil {
		return fmt.Errorf("%w: the id %q has been used", ErrBadInput, in.ID) // the CLI would ignore it
	}
	if err := t.checkSent(line); err != nil {
		return fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	switch {
	case retryOf != "" && t.isSuspended():
		return ErrSuspended
	case retryOf == "" && t.mustDefer(in):
		t.deferInput(in, line)
		return nil
	}
	if err := t.startForInput(); err != nil {
		return err
	}
	t.accept(in, retryOf)
	t.writeInput(in, line, retryOf)
	return nil
}

func (t *Thread) accept(in dialect.Input, retryOf string) *attempt {
	a := t.inputs.add(in, retryOf)
	a.acceptedAt = t.stamp()
	if t.isDurable() {
		t.step.Inputs, t.inputs.storedSizes[in.ID] = append(t.step.Inputs, a.Input), sizeOf(in)
	}
	return a
}

// startForInput starts no CLI if the budget is spent.
func (t *Thread) startForInput() error {
	if t.isOverBudget() {
		return nil
	}
	return t.ensureRunning()
}

// writeInput is for one that has its account, after startForInput.
func (t *Thread) writeInput(in dialect.Input, line []byte, retryOf string) {
	write := func() { t.write(record.Record{Line: line, RetryOf: retryOf}, in.ID) }
	if t.cli == nil {
		write()
		t.failForBudget()
		return
	}
	if withMissed := t.carryMissed(in.ID); withMissed != nil {
		line = withMissed
	}
	if in.Priority == dialect.PriorityNow {
		t.writeAbort(write)
	} else {
		write()
	}
}

// carryMissed returns the line of an input with what the model has missed in front, or nil. That
// waits for another input if this is no prompt, or if a /clear is on its way.
func (t *Thread) carryMissed(id string) (line []byte) {
	if t.missed.giveUp() {
		t.step.Problem = errGaveUp
	}
	a := t.inputs.open[id]
	if len(t.missed.lost) == 0 || !a.IsPrompt() || t.inputs.clearIsUnderWay() {
		return nil
	}
	line, a.carried = t.missed.carry(a.Input, func(in dialect.Input) []byte {
		line, err := dialect.EncodeInput(in)
		if err != nil || t.checkSent(line) != nil {
			return nil
		}
		return line
	})
	return line
}

// plannersText is all that a durable thread's planner gets of a prompt, since the planner is in each snapshot.
const plannersText = 256

// forPlanner may clip a text, since keepForRetry has the whole.
func (t *Thread) forPlanner(e turns.Event) turns.Event {
	if b, ok := e.Body.(*turns.InputAccepted); ok && t.isDurable() && len(b.Text) > plannersText {
		clipped := *b
		clipped.Text = strings.ToValidUTF8(b.Text[:plannersText], "")
		e.Body = &clipped
	}
	return e
}

// keepForRetry keeps whole what a retry has to send again. The planner has seen the end of the turn, and the ledger has not.
func (l *ledger) keepForRetry(end *turns.TurnCompleted, sendsAgain string) {
	if l.toRepeat.ID != sendsAgain {
		l.toRepeat = dialect.Input{}
	}
	last := l.open[sendsAgain]
	if last == nil || last.ID == "" || !slices.Contains(end.Inputs, sendsAgain) {
		return
	}
	// The last input carries the others. After an exit, those that the CLI had not saved go with it as missed ones.
	var others []dialect.Input
	for _, id := range end.Inputs {
		if a := l.open[id]; a != nil && a != last && end.Undelivered && !a.isSaved {
			others = append(others, a.Input)
		}
	}
	l.toRepeat = last.Input
	if len(end.Inputs) > 1 && !last.IsPrompt() { // only a prompt can carry them
		l.toRepeat.ContextOnly, l.toRepeat.Verbatim = false, true
	}
	l.toRepeat.Earlier = slices.Concat(others, last.Earlier)
}

// Retry sends a plan that has been claimed, and reports whether it could. If not, the plan is given back.
func (t *Thread) Retry(plan retry.Plan) bool {
	in := t.inputs.toRepeat
	if !plan.Again || in.ID != plan.RetryOf {
		in = dialect.Input{Text: plan.Text, Verbatim: plan.Verbatim}
	}
	in.ID, in.Priority = t.config.NewID(), "" // or one for "later" would wait behind itself
	line, err := dialect.EncodeInput(in)
	if err == nil {
		err = t.submit(in, line, plan.RetryOf)
	}
	if err != nil {
		t.planner.Unclaim()
		t.step.Problem, t.step.NeedsSnapshot = fmt.Errorf("send a retry: %w", err), true
	}
	return err == nil
}

// RetryNow retries the work that is unfinished, as a person asks for it. If it cannot, it says why, and the plan stands.
func (t *Thread) RetryNow() retry.Reason {
	if t.planner == nil {
		return RetryOff
	}
	if !t.nextStart().IsZero() && len(t.inputs.deferred) > 0 {
		t.startAtOnce()
		return ""
	}
	if len(t.tr.State().Pending) > 0 { // the planner passes over one for "later", which the CLI has all the same
		return retry.InProgress
	}
	before := *t.planner
	plan, why := t.planner.Manual(t.now)
	if why != "" || t.planner.Claim(plan) && t.Retry(plan) {
		return why
	}
	*t.planner = before
	return RetryUnsent
}

// CancelRetry ends the plan for every input so far.
func (t *Thread) CancelRetry() {
	if t.planner != nil {
		t.planner.Cancel()
	}
}
