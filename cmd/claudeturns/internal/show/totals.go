package show

import (
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns/view"
)

// outcomes gives "3 turns: 2 completed, 1 failed".
func outcomes(t view.Totals) string {
	each := text.Join(", ", text.Some(t.Completed, "completed"), text.Some(t.Failed, "failed"), text.Some(t.Interrupted, "interrupted"))
	return text.Join(": ", text.Count(t.Turns, "turn"), each)
}

// Facts puts the totals into words, but for the tokens. Some may be empty.
func Facts(t view.Totals) []string {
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
	return []string{outcomes(t), text.Some(t.Dropped, "dropped"), text.Some(t.Suppressed, "suppressed"), text.Some(t.Skipped, "skipped"), cost}
}

// AllFacts is [Facts] with the tokens.
func AllFacts(t view.Totals) []string {
	if t.Usage.Total() == 0 {
		return Facts(t)
	}
	return append(Facts(t), text.Tokens(t.Usage.Total())+" tokens")
}
