package bridge

import (
	"context"
	"time"

	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// The reasons for no retry that only a session gives.
const (
	// RetryOff is for a session without [Options.Retry], or with options that are not valid.
	RetryOff = thread.RetryOff
	// RetryUnsent is for a [Session.RetryNow] whose input was refused. The log says why, and the plan stands.
	RetryUnsent = thread.RetryUnsent
)

// startRetries is called with the lock held.
func (s *Session) startRetries() {
	if s.opts.Scheduler == nil {
		s.workers.Go(func() { _ = s.scheduler.Run(s.life) }) // its error is only that life has ended
	}
	if s.timeRetries(); s.opts.Suspended {
		s.stopRetries()
	}
}

func (s *Session) timeRetries() {
	s.retries = s.scheduler.Thread(schedule.ThreadOptions{Name: newUUID(), Lock: &s.mu, Planner: s.opts.Retry, Send: s.sendRetry})
	s.retries.Refresh() // a restored planner may have a plan
}

// stopRetries leaves a plan as it is, for whoever goes on with the thread.
func (s *Session) stopRetries() {
	if s.retries != nil {
		s.retries.Close()
	}
}

// sendRetry is called with the lock held, for a plan that has been claimed.
func (s *Session) sendRetry(plan retry.Plan) {
	s.thread.Advance(time.Now())
	s.thread.Retry(plan)
	s.takeStep()
	s.retries.Refresh() // if it could not be sent, no event says that the plan is back
}

// PendingRetry returns the retry that the session will send by itself, or the
// reason why there is none. [Session.Interrupt] and a prompt that is answered end it.
func (s *Session) PendingRetry() (retry.Plan, retry.Reason) {
	progress := s.Progress()
	return progress.Retry, progress.NoRetry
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

// RetryNow retries unfinished work at once, as a person asks for it, whatever it failed on. It returns
// the reason if it cannot, and "" if it has. If it fails again, a retry that was waiting still stands.
func (s *Session) RetryNow() (why retry.Reason) {
	s.awaitExitIfDying(context.Background())
	s.update(func() {
		if why = s.retriesUnavailable(); why == "" {
			why = s.thread.RetryNow()
		}
	})
	return why
}
