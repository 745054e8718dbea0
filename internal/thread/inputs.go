package thread

import (
	"fmt"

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
func (t *Thread) Submit(in dialect.Input, line []byte) error { return t.submit(in, line, "") }

func (t *Thread) submit(in dialect.Input, line []byte, retryOf string) error {
	if t.inputs.accounts[in.ID] != nil {
		return fmt.Errorf("%w: the id %q has been used", ErrBadInput, in.ID) // the CLI would ignore it
	}
	if err := t.checkSent(line); err != nil {
		return fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	if err := t.ensureRunning(); err != nil {
		return err
	}
	t.inputs.add(in, retryOf)
	t.write(record.Record{Line: line, RetryOf: retryOf}, in.ID)
	return nil
}

// keepForRetry keeps an input of a turn whole, if its retry needs more of it than a plan says.
func (l *ledger) keepForRetry(end *turns.TurnCompleted) {
	if !end.Local {
		l.toRepeat = dialect.Input{}
	}
	for _, id := range end.Inputs {
		a := l.open[id]
		if a == nil || len(a.Files) == 0 && !a.ContextOnly && !a.Mentions {
			continue
		}
		if end.Undelivered || l.accounts[id].Command != "" && end.Status != turns.StatusCompleted && len(end.Inputs) == 1 {
			l.toRepeat = a.Input // the last is the one that is retried
		}
	}
}

// Retry sends a plan that has been claimed, and reports whether it could.
func (t *Thread) Retry(plan retry.Plan) bool {
	in := t.inputs.toRepeat
	if in.ID != plan.RetryOf {
		in = dialect.Input{Text: plan.Text, Verbatim: plan.Verbatim}
	}
	in.ID = t.config.NewID()
	line, err := dialect.EncodeInput(in)
	if err == nil {
		err = t.submit(in, line, plan.RetryOf)
	}
	if err != nil {
		t.step.Problem, t.step.NeedsSnapshot = fmt.Errorf("send a retry: %w", err), true
	}
	return err == nil
}

// RetryNow retries the latest input, as a person asks for it. If it cannot, it says why, and the plan stands.
func (t *Thread) RetryNow() retry.Reason {
	if t.planner == nil {
		return RetryOff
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
