package schedule

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry"
)

const (
	pollRound = 5 * time.Second
	pollLimit = 60 * time.Minute
)

// Throttled is the error with which a check reports a 429.
type Throttled struct {
	// RetryAfter is the response's Retry-After header, as it came.
	RetryAfter string
}

// Error says that the check was throttled.
func (*Throttled) Error() string { return "throttled with status 429" }

// Report says how far each operation got. The lists keep the caller's order.
type Report struct {
	Done    []string
	Failed  map[string]error
	Pending []string
}

// Poll waits for a set of operations. It checks those that are pending at once
// and then in a round every 5 s, under the cap on requests in flight, and gives
// up after 60 minutes. It does not need [Scheduler.Run].
//
// An error from check fails that operation, unless it is a [*Throttled]. That
// leaves it pending, and delays the next round by the round's longest
// Retry-After, kept within 10 s to 60 s.
//
// The error is nil if nothing is pending, and otherwise the context's, or
// [context.DeadlineExceeded] after the 60 minutes. Every check has returned by then.
func (s *Scheduler) Poll(ctx context.Context, ids []string, check func(ctx context.Context, id string) (done bool, err error)) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, pollLimit)
	defer cancel()
	operations := make([]operation, len(ids))
	for {
		var round sync.WaitGroup
		for i := range operations {
			if op := &operations[i]; op.pending() && s.acquire(ctx) {
				round.Go(func() {
					defer s.release()
					done, err := check(ctx, ids[i])
					*op = outcomeOf(ctx, done, err)
				})
			}
		}
		round.Wait()
		report, wait := summarise(ids, operations)
		if len(report.Pending) == 0 {
			return report, nil
		}
		if !sleep(ctx, wait) || ctx.Err() != nil {
			return report, ctx.Err()
		}
	}
}

type operation struct {
	done bool
	err  error
	wait time.Duration // that its latest 429 asked for
}

func (op *operation) pending() bool { return !op.done && op.err == nil }

func outcomeOf(ctx context.Context, done bool, err error) operation {
	var throttled *Throttled
	switch {
	case errors.As(err, &throttled):
		wait, _ := retry.ParseRetryAfter(throttled.RetryAfter, time.Now()) // garbage counts as absent
		return operation{wait: retry.ClampRetryAfter(wait)}
	case err != nil && errors.Is(err, ctx.Err()):
		return operation{} // the check was cut short; the operation has not failed
	}
	return operation{done: done && err == nil, err: err}
}

func summarise(ids []string, operations []operation) (Report, time.Duration) {
	report, wait := Report{Failed: map[string]error{}}, pollRound
	for i, op := range operations {
		switch {
		case op.err != nil:
			report.Failed[ids[i]] = op.err
		case op.done:
			report.Done = append(report.Done, ids[i])
		default:
			report.Pending, wait = append(report.Pending, ids[i]), max(wait, op.wait)
		}
	}
	return report, wait
}
