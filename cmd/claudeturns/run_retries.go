package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file is what a run says of its retries on the standard error. A terminal also has a countdown.

// retryNews is what the run has yet to say, or has said.
type retryNews struct {
	// waits says that a retry has been planned, and has neither gone nor ended. plan is the latest.
	waits bool
	plan  retry.Plan
	// failed says that a turn has failed, and that nothing has been said of its retry.
	failed bool
}

// followRetry says when a retry is due, or why there is none. It ends a run that would be over by then.
func (c *conversation) followRetry() {
	switch progress := c.session.Progress(); {
	case progress.Seq != c.seq, c.err != nil: // the events that explain it are still to come, or the run is ending
	case progress.NoRetry == retry.Claimed, progress.NoRetry == retry.InProgress:
	case progress.NoRetry != "":
		c.tellNoRetry(progress.NoRetry)
	case c.timeout.endsBefore(progress.Retry.At):
		c.stop(c.timeout.beforeRetry(progress.Retry.At))
	default:
		c.tellPlan(progress.Retry)
	}
}

func (c *conversation) tellPlan(plan retry.Plan) {
	if isNews := !c.retry.waits || plan != c.retry.plan; isNews && !c.terminal.err {
		c.interject(fmt.Sprintf("Retry at %s (%s): attempt %d.\n", instant(plan.At), fromNow(plan.At, time.Now()), plan.Attempt))
	}
	c.retry = retryNews{waits: true, plan: plan}
}

func (c *conversation) tellNoRetry(why retry.Reason) {
	switch {
	case c.retry.failed && !c.terminal.err:
		c.interject(noRetry(why))
	case c.retry.waits:
		c.interject("The retry is cancelled.\n")
	}
	c.retry = retryNews{}
}

func (c *conversation) noteForRetry(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.TurnCompleted:
		c.retry.failed = c.retry.failed || b.Status == turns.StatusFailed
	case *turns.Notice:
		c.retry.failed = c.retry.failed || b.Kind == turns.NoticeLateFailure
	case *turns.ProviderError: // the CLI may wait out a limit by itself
		wait := time.Duration(min(b.Error.RetryAfterMS, c.timeout.length.Milliseconds())) * time.Millisecond
		if at := cmp.Or(b.Error.ResetsAt, time.Now().Add(wait)); b.WillRetry && e.Turn != "" && c.timeout.endsBefore(at) {
			c.stop(fmt.Errorf("%s; %w", show.ErrorText(&b.Error), c.timeout.beforeRetry(at)))
		}
	case *turns.InputAccepted:
		if b.RetryOf != "" && !c.retry.waits && !c.terminal.err {
			c.interject("Retry now.\n") // it was due as soon as it was planned
		}
		if b.RetryOf != "" {
			c.retry = retryNews{}
		}
	}
}
