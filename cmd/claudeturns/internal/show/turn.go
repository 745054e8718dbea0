package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// Turn is a turn without its items.
type Turn struct {
	ID string
	// Prompt has those that it started with, or says that the CLI woke.
	Prompt       string
	Woken        bool
	Began, Ended time.Time
	// End is nil while it is open.
	End *turns.TurnCompleted
}

func (t *Thread) startTurn(e turns.Event, b *turns.TurnStarted) Entry {
	var prompts []string
	for _, id := range b.Inputs {
		if in := t.prompts[id]; t.firstPrompt == "" && in != nil && in.Command() == "" && (in.Text != "" || in.Attachments != nil) {
			t.firstPrompt = PromptText(in)
		}
		prompts = append(prompts, PromptText(t.prompts[id]))
	}
	t.LastTurn = &Turn{ID: e.Turn, Prompt: cmp.Or(strings.Join(prompts, "\n"), "(woken by the CLI)"), Woken: prompts == nil, Began: e.At}
	t.opening = cmp.Or(t.opening, t.LastTurn.Prompt)
	return Entry{Kind: TurnStart}
}

// Title is the first prompt that is no slash command, or else whatever began the thread.
func (t *Thread) Title() string { return cmp.Or(t.firstPrompt, t.opening) }

// HasTitle reports that no later event can change the title.
func (t *Thread) HasTitle() bool { return t.firstPrompt != "" }

func (t *Thread) endTurn(e turns.Event, b *turns.TurnCompleted) Entry {
	t.LastTurn = cmp.Or(t.OpenTurn(), &Turn{ID: e.Turn}) // a file of events can start anywhere
	t.LastTurn.End, t.LastTurn.Ended = b, e.At
	for _, id := range b.Inputs {
		delete(t.prompts, id)
	}
	if b.Error != nil {
		t.lastError = b.Error.Message
	}
	return Entry{Kind: TurnEnd, Turn: t.LastTurn}
}

// Status is "running" while the turn is open.
func (t *Turn) Status() turns.Status {
	if t.End == nil {
		return turns.StatusRunning
	}
	return t.End.Status
}

// Verdict gives "completed" or "failed: usage limit".
func (t *Turn) Verdict() string {
	if t.End == nil || t.End.Error == nil {
		return string(t.Status())
	}
	return string(t.Status()) + ": " + text.Words(t.End.Error.Category)
}

// Facts lists the cost, the tokens, the time and the like of a turn that has ended.
func (t *Turn) Facts() (facts []string) {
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
