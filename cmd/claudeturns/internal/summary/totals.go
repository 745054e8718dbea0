package summary

import (
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

func countOutcome(t *view.Totals, s turns.Status) {
	switch s {
	case turns.StatusFailed:
		t.Failed++
	case turns.StatusInterrupted:
		t.Interrupted++
	default:
		t.Completed++
	}
}

// combine pairs each count of tokens with its like.
func combine(a, b turns.Usage, how func(a, b int64) int64) turns.Usage {
	return turns.Usage{
		Input: how(a.Input, b.Input), Output: how(a.Output, b.Output),
		CacheRead: how(a.CacheRead, b.CacheRead), CacheWrite: how(a.CacheWrite, b.CacheWrite),
	}
}

func plus(t, u view.Totals) view.Totals {
	return view.Totals{
		Turns: t.Turns + u.Turns, Completed: t.Completed + u.Completed, Failed: t.Failed + u.Failed, Interrupted: t.Interrupted + u.Interrupted,
		Dropped: t.Dropped + u.Dropped, Suppressed: t.Suppressed + u.Suppressed, Skipped: t.Skipped + u.Skipped,
		Usage: t.Usage.Plus(u.Usage), HasCost: t.HasCost || u.HasCost, Partial: t.Partial || u.Partial,
		Cost: t.Cost + u.Cost, DrainCost: t.DrainCost + u.DrainCost,
	}
}
