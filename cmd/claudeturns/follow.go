package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// retryNote is a line that "replay --retry" prints between the events.
type retryNote struct {
	Type string `json:"type"`
	*retry.Plan
	Reason retry.Reason `json:"reason,omitempty"`
}

// The types of note.
const (
	retryPlanned = "retry.planned"
	retryDue     = "retry.due"
	retryNone    = "retry.none"
)

// retryFollower times the retries of a host that runs the CLI itself.
type retryFollower struct {
	mu     sync.Mutex
	out    *bufio.Writer
	events printer
	thread *schedule.Thread
	// plan and why are what the planner said last.
	plan retry.Plan
	why  retry.Reason
}

func (a *app) replayWithRetries(name, thread string, planner *retry.Planner, events printer) error {
	ctx, stop := context.WithCancel(context.Background())
	scheduler, f := schedule.New(schedule.Options{}), &retryFollower{out: a.stdout, events: events, why: retry.NoInput}
	f.thread = scheduler.Thread(schedule.ThreadOptions{
		Name: name, Lock: &f.mu, Planner: planner,
		Send: func(plan retry.Plan) { f.why = retry.Claimed; f.print(retryNote{Type: retryDue, Plan: &plan}) },
	})
	var timing sync.WaitGroup
	timing.Go(func() { _ = scheduler.Run(ctx) }) // its error is only that the input has ended
	timing.Go(func() { f.watchForExpiry(ctx) })
	defer timing.Wait()
	defer stop()
	reader := *a
	reader.stdout = bufio.NewWriter(io.Discard) // only the follower flushes, under its lock
	return reader.eachEvent(name, thread, f.observe)
}

func (f *retryFollower) observe(e turns.Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.events.Print(e)
	f.thread.Observe(e)
	f.tellChange()
	return errors.Join(err, f.out.Flush())
}

// watchForExpiry is for a plan that ends with no event, as one does while the machine sleeps for days.
func (f *retryFollower) watchForExpiry(ctx context.Context) {
	for ticks := time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			f.mu.Lock()
			f.tellChange()
			f.mu.Unlock()
		}
	}
}

func (f *retryFollower) tellChange() {
	plan, why := f.thread.Plan()
	switch {
	case why == f.why && plan == f.plan, why == retry.InProgress, why == retry.Claimed:
	case why == "":
		f.print(retryNote{Type: retryPlanned, Plan: &plan})
	default:
		f.print(retryNote{Type: retryNone, Reason: why})
	}
	f.plan, f.why = plan, why
}

// print leaves a failure to show at the next event.
func (f *retryFollower) print(note retryNote) {
	line, _ := json.Marshal(note) // the dialect lets in no time that JSON cannot hold
	_, _ = f.out.Write(append(text.SafeJSON(line), '\n'))
	_ = f.out.Flush()
}
