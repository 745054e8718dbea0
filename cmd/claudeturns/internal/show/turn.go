package show

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

const noPrompt = "(prompt not recorded)"

// PromptText marks a retry and what is attached.
func PromptText(in *view.Prompt) string {
	if in.Text == "" && in.Attachments == nil {
		return noPrompt
	}
	var marks []string
	if in.RetryOf != "" {
		marks = append(marks, "(retry)")
	}
	for _, a := range in.Attachments {
		marks = append(marks, "["+a.Kind+"]")
	}
	return text.Join(" ", append(marks, in.Text)...)
}

// Prompts gives those that a turn started with, or says that the CLI woke.
func Prompts(t *view.Turn) string {
	var prompts []string
	for _, prompt := range t.Prompts {
		prompts = append(prompts, PromptText(prompt))
	}
	return cmp.Or(strings.Join(prompts, "\n"), "(woken by the CLI)")
}

// Title is empty only for a thread with no turn.
func Title(t *view.Thread) string {
	if t.Totals.Turns == 0 {
		return ""
	}
	return cmp.Or(t.Title, noPrompt)
}

// Verdict gives "completed" or "failed: usage limit".
func Verdict(t *view.Turn) string {
	if t.End == nil || t.End.Error == nil {
		return string(t.Status)
	}
	return string(t.Status) + ": " + text.Words(t.End.Error.Category)
}

// TurnFacts lists the cost, the tokens, the time and the like of a turn that has ended.
func TurnFacts(t *view.Turn) (facts []string) {
	if t.End == nil {
		return nil
	}
	if t.End.Local {
		facts = append(facts, "local")
	}
	if t.End.Undelivered {
		facts = append(facts, "undelivered")
	}
	if n := len(t.End.Requeued); n > 0 {
		facts = append(facts, text.Count(n, "prompt")+" queued again")
	}
	if t.End.Cost != nil {
		facts = append(facts, text.Dollars(*t.End.Cost))
	}
	if u := t.End.Usage; u != nil && u.Total() > 0 {
		facts = append(facts, text.Tokens(u.Total()-u.Output)+" in, "+text.Tokens(u.Output)+" out")
	}
	if took := t.Ended.Sub(t.Began); !t.Began.IsZero() && took >= 100*time.Millisecond {
		facts = append(facts, text.Duration(took))
	}
	if n := len(t.End.RunningTasks); n > 0 {
		facts = append(facts, text.Count(n, "task")+" running")
	}
	return facts
}

// Reset says when the limit behind an error lifts, or nothing if that is not known.
func Reset(e *turns.Error, zone *time.Location) string {
	clock := e.ResetClock
	switch {
	case !e.ResetsAt.IsZero():
		return "The limit resets at " + text.Instant(e.ResetsAt.In(zone)) + "."
	case clock.Zone == "":
		return ""
	case clock.Month != 0:
		return fmt.Sprintf("The limit resets on %s %d at %02d:%02d (%s).", clock.Month, clock.Day, clock.Hour, clock.Minute, clock.Zone)
	}
	return fmt.Sprintf("The limit resets at %02d:%02d (%s).", clock.Hour, clock.Minute, clock.Zone)
}
