package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

type retryReport struct {
	Retry bool `json:"retry"`
	*retry.Plan
	Reason retry.Reason `json:"reason,omitempty"`
}

func (a *app) retry(args []string) error {
	var given time.Time
	flags := newFlags()
	format := formatFlag(flags, "json")
	nowFlag(flags, &given)
	thread, planner := threadFlag(flags), plannerFlags(flags)
	files, err := parse(flags, args, 1, 1)
	if err != nil {
		return err
	}
	var (
		storm retry.Storm
		last  *turns.TurnCompleted
	)
	schedule.UseSystemZones(planner)
	untimed := cmp.Or(given, written(files[0]))
	err = a.eachEvent(files[0], *thread, func(e turns.Event) error {
		var jitter float64
		if done, ok := e.Body.(*turns.TurnCompleted); ok && len(done.Requeued) == 0 {
			// The same file always gives the same answer, and other files another.
			jitter = float64(crc32.ChecksumIEEE([]byte(cmp.Or(done.Inputs...)+done.Checkpoint))) / (1 << 32)
			if !done.Local {
				last = done
			}
		}
		planner.Observe(e, untimed, jitter)
		storm.Observe("", e, untimed)
		return nil
	})
	if err != nil {
		return err
	}
	now := cmp.Or(given, time.Now())
	plan, why := planner.Plan(retry.Query{Now: now, Storm: storm})
	switch {
	case *format == "json" && why != "":
		return sayJSON(a, retryReport{Reason: why})
	case *format == "json":
		return sayJSON(a, retryReport{Retry: true, Plan: &plan})
	case why != "":
		a.say(noRetry(why))
	default:
		a.say(fmt.Sprintf("Retry at %s (%s): attempt %d of input %s.\nIt would send: %s\n",
			instant(plan.At), fromNow(plan.At, now), plan.Attempt, plan.RetryOf, plan.Text))
	}
	if last != nil && last.Error != nil {
		a.say(fmt.Sprintf("The last failure was %s: %s\n", last.Error.Category, last.Error.Message))
	}
	return nil
}

// written stands in for the times of a file that has none.
func written(name string) time.Time {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return info.ModTime()
	}
	return time.Now()
}

func noRetry(why retry.Reason) string {
	return fmt.Sprintf("No retry (%s): %s.\n", why, cmp.Or(map[retry.Reason]string{
		bridge.RetryOff:    "only a run with --retry waits out a usage limit, throttling or a server fault",
		retry.NoInput:      "the transcript has no input",
		retry.InProgress:   "a turn or an input has not finished",
		retry.Completed:    "the last turn completed",
		retry.Interrupted:  "an interrupt ended it",
		retry.Cancelled:    "the run is ending",
		retry.Dropped:      "the last input was dropped",
		retry.NotRetryable: "waiting does not help with this error",
		retry.AttemptsUsed: "all attempts are used",
		retry.NoReset:      "the usage limit gives no time for its reset",
		retry.UnknownZone:  "the reset is in an unknown time zone",
		retry.ResetTooFar:  "the limit resets too long after the failure; see --longest-wait",
		retry.Expired:      "it has been due for over a day",
		retry.ResetUsed:    "an attempt has already waited for this reset",
	}[why], "the planner declined"))
}

func instant(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func fromNow(t, now time.Time) string {
	if wait := t.Sub(now).Round(time.Second); wait > 0 {
		return "in " + wait.String()
	}
	return "due now"
}

func sayJSON[T retryReport | stormReport](a *app, report T) error {
	data, err := json.Marshal(report)
	if err == nil {
		_, err = a.stdout.Write(append(text.SafeJSON(data), '\n'))
	}
	return err
}
