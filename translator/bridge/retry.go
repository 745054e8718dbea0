package bridge

import (
	"context"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// RetryOff is the reason for having no plan without [Options.Retry].
const RetryOff retry.Reason = "off"

func (s *Session) startRetries(life context.Context) {
	planner, scheduler := s.opts.Retry, s.opts.Scheduler
	if planner.Options.LoadZone == nil {
		planner.Options.LoadZone = time.LoadLocation
	}
	if scheduler == nil {
		scheduler = schedule.New(schedule.Options{})
		s.workers.Go(func() { _ = scheduler.Run(life) }) // its error is only that life has ended
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thread = scheduler.Thread(schedule.ThreadOptions{
		Name: newUUID(), Lock: &s.mu, Planner: planner,
		Send: func(plan retry.Plan) { s.prompt(plan.Text, plan.RetryOf) },
	})
	s.thread.Refresh()
}

// PendingRetry returns the retry that the session will send by itself, or the
// reason why there is none. [Session.Interrupt] and a newer prompt end it.
func (s *Session) PendingRetry() (retry.Plan, retry.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.thread == nil:
		return retry.Plan{}, RetryOff
	case s.closing:
		return retry.Plan{}, retry.Cancelled
	}
	return s.thread.Plan()
}

// RetryNow retries the latest input at once, as a person asks for it, whatever
// it failed on. It returns the reason if it cannot, and "" if it has.
func (s *Session) RetryNow() retry.Reason {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.thread == nil:
		return RetryOff
	case s.closing:
		return retry.Cancelled
	}
	plan, why := s.opts.Retry.Manual(time.Now())
	if why == "" && s.opts.Retry.Claim(plan) {
		s.prompt(plan.Text, plan.RetryOf)
	}
	return why
}
