package view

import (
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// Totals is what a thread has come to, or several. It is a value: a copy does not change.
type Totals struct {
	Turns, Completed, Failed, Interrupted int
	Dropped, Suppressed, Skipped          int
	Usage                                 turns.Usage
	// HasCost is false if no cost was reported.
	HasCost, Partial bool
	Cost, DrainCost  turns.Money
}

func (t *Totals) count(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		t.Turns++
	case *turns.TurnCompleted:
		t.CountOutcome(b.Status, 1)
	case *turns.InputDropped:
		t.Dropped++
	case *turns.DrainSuppressed:
		t.Suppressed++
	case *turns.Diagnostic:
		t.Skipped++
	case *turns.UsageUpdated:
		t.Usage, t.DrainCost, t.Partial = turns.Usage{}, b.DrainCost, b.Partial
		for _, used := range b.Models {
			t.Usage = Combine(t.Usage, used, plus)
		}
		if t.HasCost = b.TotalCost != nil; t.HasCost {
			t.Cost = *b.TotalCost
		}
	}
}

// CountOutcome adds to the turns that ended so.
func (t *Totals) CountOutcome(s turns.Status, n int) {
	switch s {
	case turns.StatusFailed:
		t.Failed += n
	case turns.StatusInterrupted:
		t.Interrupted += n
	default:
		t.Completed += n
	}
}

func plus(a, b int64) int64 { return a + b }

// Combine pairs each count of tokens with its like.
func Combine(a, b turns.Usage, how func(a, b int64) int64) turns.Usage {
	return turns.Usage{
		Input: how(a.Input, b.Input), Output: how(a.Output, b.Output),
		CacheRead: how(a.CacheRead, b.CacheRead), CacheWrite: how(a.CacheWrite, b.CacheWrite),
	}
}

// Plus returns the totals of both.
func (t Totals) Plus(u Totals) Totals {
	return Totals{
		Turns: t.Turns + u.Turns, Completed: t.Completed + u.Completed, Failed: t.Failed + u.Failed, Interrupted: t.Interrupted + u.Interrupted,
		Dropped: t.Dropped + u.Dropped, Suppressed: t.Suppressed + u.Suppressed, Skipped: t.Skipped + u.Skipped,
		Usage: Combine(t.Usage, u.Usage, plus), HasCost: t.HasCost || u.HasCost, Partial: t.Partial || u.Partial,
		Cost: t.Cost + u.Cost, DrainCost: t.DrainCost + u.DrainCost,
	}
}

// outcomes gives "3 turns: 2 completed, 1 failed".
func (t Totals) outcomes() string {
	outcomes := text.Join(", ", text.Some(t.Completed, "completed"), text.Some(t.Failed, "failed"), text.Some(t.Interrupted, "interrupted"))
	return text.Join(": ", text.Count(t.Turns, "turn"), outcomes)
}

// Facts puts the totals into words, but for the tokens. Some may be empty.
func (t Totals) Facts() []string {
	var cost string
	if t.HasCost {
		cost = text.Dollars(t.Cost)
	}
	if t.DrainCost > 0 {
		cost += " (" + text.Dollars(t.DrainCost) + " in drain)"
	}
	if t.Partial {
		cost = text.Join(" ", cost, "(partial)")
	}
	return []string{t.outcomes(), text.Some(t.Dropped, "dropped"), text.Some(t.Suppressed, "suppressed"), text.Some(t.Skipped, "skipped"), cost}
}

// AllFacts is [Totals.Facts] with the tokens.
func (t Totals) AllFacts() []string {
	if t.Usage.Total() == 0 {
		return t.Facts()
	}
	return append(t.Facts(), text.Tokens(t.Usage.Total())+" tokens")
}
