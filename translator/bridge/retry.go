package bridge

import (
	"context"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// RetryOff is the reason for having no plan without [Options.Retry], or with options that are not valid.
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
	s.retries = scheduler.Thread(schedule.ThreadOptions{Name: newUUID(), Lock: &s.mu, Planner: planner, Send: s.sendRetry})
	s.retries.Refresh()
}

// sendRetry is called with the lock held, for a plan that has been claimed.
func (s *Session) sendRetry(plan retry.Plan) {
	if err := s.thread.retry(plan); err != nil {
		s.thread.effects.problem = fmt.Errorf("send a retry: %w", err)
	}
	s.flush()
}

// PendingRetry returns the retry that the session will send by itself, or the
// reason why there is none. [Session.Interrupt] and a newer prompt end it.
func (s *Session) PendingRetry() (retry.Plan, retry.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pendingRetry()
}

func (s *Session) pendingRetry() (retry.Plan, retry.Reason) {
	if why := s.retriesUnavailable(); why != "" {
		return retry.Plan{}, why
	}
	return s.retries.Plan()
}

func (s *Session) retriesUnavailable() retry.Reason {
	switch {
	case s.retries == nil:
		return RetryOff
	case s.closing:
		return retry.Cancelled
	}
	return ""
}

// RetryNow retries the latest input at once, as a person asks for it, whatever
// it failed on. It returns the reason if it cannot, and "" if it has.
func (s *Session) RetryNow() retry.Reason {
	s.awaitExitIfDying(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	if why := s.retriesUnavailable(); why != "" {
		return why
	}
	plan, why := s.opts.Retry.Manual(time.Now())
	if why == "" && s.opts.Retry.Claim(plan) {
		s.sendRetry(plan)
	}
	return why
}
