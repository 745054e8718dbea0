package host

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is what an operator sees: the log, and the counts. Neither has a word of a prompt or of an answer.

// Stats is a host at one moment, for a metrics library.
type Stats struct {
	// Threads counts those that this host holds, CLIs those that it runs, and Followers the loops over [Thread.Follow].
	Threads, CLIs, Followers int
	// WaitingInputs counts those that wait for a CLI, and PendingRetries the threads that wait for a retry. Both are of the whole store.
	WaitingInputs, PendingRetries int
	// InStorm says that the account has a storm of 429s, which holds its retries back.
	InStorm bool
	// StoreDelay is how long the latest write took, or how long one has been waiting if that is longer.
	StoreDelay time.Duration

	// These only grow, from Open on. TakeOvers counts the threads that it took from a host that had died,
	// CutTurns the turns that a host's stopping has cut, and Failures the threads that it stopped with [ErrStopped].
	TakeOvers, CutTurns, Retries, DroppedInputs, Failures int64
}

type counts struct {
	takeOvers, cutTurns, retries, droppedInputs, failures atomic.Int64
	lastWrite                                             atomic.Int64 // a duration
}

// Stats makes one query. If that fails, it returns the error with all the counts but the store's two.
func (h *Host) Stats(ctx context.Context) (Stats, error) {
	c := &h.counts
	stats := Stats{
		Followers: h.feeds.countFollowers(), InStorm: h.scheduler.Storm().Active(time.Now()), StoreDelay: time.Duration(c.lastWrite.Load()),
		TakeOvers: c.takeOvers.Load(), CutTurns: c.cutTurns.Load(), Retries: c.retries.Load(),
		DroppedInputs: c.droppedInputs.Load(), Failures: c.failures.Load(),
	}
	for _, s := range h.survey() {
		if s.progress.CLI == bridge.HasCLI {
			stats.CLIs++
		}
	}
	for _, w := range h.writers.list() {
		stats.Threads++
		if since := w.writingSince.Load(); since != nil {
			stats.StoreDelay = max(stats.StoreDelay, time.Since(*since))
		}
	}
	var err error
	stats.WaitingInputs, stats.PendingRetries, err = h.readers.Backlog(ctx)
	return stats, err
}

func (h *Host) reportTakeOver(name, from string) {
	if from != "" {
		h.counts.takeOvers.Add(1)
		h.opts.Log.Info("claudeturns: took a thread over", "thread", name, "from", from)
	}
}

// report leaves out the reason for an exit, which quotes what the CLI printed.
func (h *Host) report(name string, e turns.Event) {
	log := h.opts.Log
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		if b.RetryOf != "" {
			h.counts.retries.Add(1)
			log.Info("claudeturns: sent a retry", "thread", name, "input", b.Input, "retry_of", b.RetryOf)
		}
	case *turns.InputDropped:
		h.counts.droppedInputs.Add(1)
		level := slog.LevelWarn
		if b.Withdrawn {
			level = slog.LevelInfo
		}
		log.Log(h.background, level, "claudeturns: dropped an input", "thread", name, "input", b.Input, "reason", b.Reason)
	case *turns.TurnCompleted:
		switch {
		case b.Error == nil:
		case b.Error.Code == turns.CodeHostStopped:
			h.counts.cutTurns.Add(1)
			log.Info("claudeturns: a turn was cut by its host's stopping", "thread", name, "turn", e.Turn)
		default:
			log.Warn("claudeturns: a turn has failed", "thread", name, "turn", e.Turn, "category", b.Error.Category)
		}
	case *turns.ProcessExited:
		log.Info("claudeturns: a CLI has stopped", "thread", name, "waiting_inputs", len(b.Requeued))
	}
}
