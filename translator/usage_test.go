package translator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// spent is a result with the running totals, and the cycle's own tokens.
func spent(dollars string, total, own int) string {
	return with(okResult, fmt.Sprintf(`"total_cost_usd":%s,"usage":{"input_tokens":%d},"modelUsage":{"opus":{"inputTokens":%d}}`, dollars, own, total))
}

func TestThreadTotals(t *testing.T) {
	first := spent("0.1", 100, 100)
	for name, c := range map[string]struct {
		script []string
		want   string
	}{
		"sums are exact":              {steps(first, spent("0.30000000000000004", 300, 200)), "0.3 300"},
		"a zero total is ignored":     {steps(first, spent("0", 0, 0), spent("0.2", 200, 100)), "0.2 200"},
		"a falling cost restarts":     {steps(first, spent("0.05", 50, 50)), "0.15 150"},
		"totals go on after an exit":  {steps(first, "exit", spent("0.2", 200, 100)), "0.2 200"},
		"or restart at the same cost": {steps(first, "exit", spent("0", 0, 0), first), "0.2 200"},
		"or at a higher one":          {steps(first, reset, spent("0.15", 150, 150)), "0.25 250"},
		"a held result repeats them":  {steps(first, first), "0.1 100"},
		"drain counts":                {then(afterFailed, first), "0.1 100"},
		"no cost is not zero":         {steps(spent("null", 100, 100), spent(`"1"`, 30, 30)), "<nil> 130"},
	} {
		updates := bodies[*turns.UsageUpdated](start(t).do(c.script...))
		last := updates[len(updates)-1]
		if got := fmt.Sprint(last.TotalCost, " ", last.Models["opus"].Input); got != c.want {
			t.Errorf("%s: the totals are %s, want %s", name, got, c.want)
		}
	}
}

func TestExactAndPartialTotals(t *testing.T) {
	grew := func(total, dollars string, tokens int) string {
		return with(spent(total, 999, 1), fmt.Sprintf(`"model_usage_since_last_result":{"opus":{"inputTokens":%d,"costUSD":%s}}`, tokens, dollars))
	}
	first, exact := spent("0.1", 100, 100), grew("5", "0.1", 100)
	for name, c := range map[string]struct {
		script []string
		want   string
	}{
		"a resumed session":          {steps(exact), "0.1 100 false 0"},
		"across a clear and a kill":  {steps(exact, reset, grew("0", "0.2", 1), "exit", grew("2", "0.3", 1)), "0.6 102 false 0"},
		"a growth with no cost":      {steps(with(first, `"model_usage_since_last_result":{"opus":{"inputTokens":1}}`)), "0.1 100 false 0"},
		"drain":                      {then(inTurn, with(exact, `"is_error":true`), initLine, grew("6", "0.2", 1)), "0.3 101 false 0.2"},
		"a wake in a guessed turn":   {then(inTurn, with(exact, `"origin":{"kind":"x"}`)), "0.1 100 false 0.1"},
		"an empty wake is no drain":  {steps(initLine, exact), "0.1 100 false 0"},
		"a kill in mid-turn":         {steps(exact, says("x"), "exit"), "0.1 100 true 0"},
		"stays partial":              {steps(under("c", says("x")), "exit", exact, exact), "0.2 200 true 0"},
		"a kill with an agent":       {steps(background("k", "c"), exact, "exit"), "0.1 100 true 0"},
		"a result that is cut short": {steps(`{"duration_api_ms":5,"total_cost`, exact), "0.1 100 true 0"},
		"another line that is":       {steps(`{"type":"assis`, exact), "0.1 100 false 0"},
		"an exit after a result":     {steps(says("x"), exact, "exit"), "0.1 100 false 0"},
		"a kill in a compaction":     {steps(exact, compacting, "exit"), "0.1 100 true 0"},
		"a past with no growth":      {steps(spent("50", 900, 100)), "50 900 true 0"},
		"is a subagent if one ran":   {steps(background("k", "c"), spent("50", 900, 100)), "50 900 false 0"},
		"an old CLI that restarts":   {steps(first, "exit", oldCLI, spent("0.4", 400, 100)), "0.5 500 false 0"},
		"a clear that zeroes":        {steps(first, reset, spent("0", 0, 0), spent("0.4", 400, 100)), "0.5 500 false 0"},
		"with spend before it":       {steps(first, under("c", says("x")), reset, spent("0", 0, 0)), "0.1 100 true 0"},
		"totals that plainly go on":  {steps(first, "exit", spent("0.2", 200, 100)), "0.2 200 false 0"},
		"or plainly restart":         {steps(first, "exit", first), "0.2 200 false 0"},
		"a subagent hides which":     {steps(first, "exit", spent("0.4", 400, 100)), "0.4 400 true 0"},
		"a fall to some earlier sum": {steps(spent("0.4", 400, 400), "exit", spent("0.2", 200, 100)), "0.6 600 true 0"},
	} {
		updates := bodies[*turns.UsageUpdated](start(t).do(c.script...))
		last := updates[len(updates)-1]
		if got := fmt.Sprint(last.TotalCost, " ", last.Models["opus"].Input, " ", last.Partial, " ", last.DrainCost); got != c.want {
			t.Errorf("%s: the cost, tokens, partial and drain are %s, want %s", name, got, c.want)
		}
	}
}

func TestATurnReportsItsOwnShare(t *testing.T) {
	events := start(t).do("accept a", initLine, with(spent("0.1", 100, 100), `"is_error":true`),
		initLine, spent("0.4", 400, 300), // drain
		"accept b", initLine, spent("0.45", 450, 20))
	var got []string
	for _, done := range bodies[*turns.TurnCompleted](events) {
		got = append(got, fmt.Sprint(done.Cost, " ", done.Usage.Input))
	}
	if want := []string{"0.1 100", "0.05 20"}; !slices.Equal(got, want) {
		t.Errorf("the shares are %q, want %q", got, want)
	}
}

func TestContext(t *testing.T) {
	message := func(model string, cached int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"model":%q,"content":[],"usage":{"input_tokens":1,"output_tokens":2,`+
			`"cache_creation_input_tokens":4,"cache_read_input_tokens":%d}}}`, model, cached)
	}
	windows := with(okResult, `"modelUsage":{"opus[1m]":{"contextWindow":1000000},"haiku":{"contextWindow":200000}}`)
	th := start(t, with(initLine, `"model":"opus[1m]"`))
	for _, step := range []struct {
		script       []string
		used, window int64
	}{
		{steps(message("opus", 1000), under("c", message("haiku", 5000)), message("<synthetic>", 0), okResult), 1007, 0},
		{steps(message("opus", 2000), windows), 2007, 1_000_000},
		{steps(`{"type":"system","subtype":"compact_boundary","compact_metadata":{"post_tokens":300}}`, okResult), 300, 1_000_000},
		{steps(reset, okResult), 0, 1_000_000},
		{steps(message("haiku", 10), okResult), 17, 0},
		{steps(message("haiku", 10), windows), 17, 200_000},
	} {
		if got := bodies[*turns.UsageUpdated](th.do(step.script...))[0]; got.ContextUsed != step.used || got.ContextWindow != step.window {
			t.Errorf("after %s the context is %d of %d, want %d of %d", step.script, got.ContextUsed, got.ContextWindow, step.used, step.window)
		}
	}
}

func TestNoTurnIsChargedAResumedSessionsPast(t *testing.T) {
	lastResponse := `{"type":"assistant","message":{"model":"opus","content":"Hi.","usage":{"input_tokens":100}}}`
	const advice = `"iterations":[{"type":"advisor_message","model":"big","input_tokens":900}],`
	beside := func(model string) string {
		return strings.Replace(spent("0.1", 100, 100), `"modelUsage":{`, `"modelUsage":{"`+model+`":{"inputTokens":900},`, 1)
	}
	overBudget := func(result string) string { return with(result, `"terminal_reason":"budget_exhausted"`) }
	for name, c := range map[string]struct {
		script []string
		want   string
	}{
		"a new session":                 {steps(spent("0.1", 100, 100)), "[0.1]"},
		"with a helper's tokens":        {steps(lastResponse, beside("haiku")), "[0.1]"},
		"or an advisor's":               {steps(strings.Replace(lastResponse, `"usage":{`, `"usage":{`+advice, 1), beside("big")), "[0.1]"},
		"one resumed on another model":  {steps(lastResponse, beside("big")), "[<nil>]"},
		"a resumed one":                 {steps(spent("4", 9000, 100), "accept b", initLine, spent("4.5", 9100, 100)), "[<nil> 0.5]"},
		"a budget leaves out a request": {steps(lastResponse, overBudget(spent("0.1", 110, 0))), "[0.1]"},
		"of which there is no line":     {steps(overBudget(spent("0.1", 110, 0))), "[0.1]"},
		"but not a whole past":          {steps(lastResponse, overBudget(spent("4", 9000, 0))), "[<nil>]"},
	} {
		var costs []*turns.Money
		for _, done := range bodies[*turns.TurnCompleted](start(t).do(then(steps("accept a", initLine), c.script...)...)) {
			costs = append(costs, done.Cost)
		}
		if got := fmt.Sprint(costs); got != c.want {
			t.Errorf("%s: the turns cost %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAdvisorsRequestIsNotInTheContext(t *testing.T) {
	const message = `{"type":"assistant","message":{"model":"opus","content":"Hi.","usage":{"input_tokens":210,"iterations":[` +
		`{"type":"message","input_tokens":100},{"type":"advisor_message","input_tokens":500},{"type":"message","input_tokens":110}]}}}`
	updates := bodies[*turns.UsageUpdated](start(t).do("accept a", initLine, message, spent("0.1", 210, 210)))
	if got := updates[0].ContextUsed; got != 110 {
		t.Errorf("the context has %d tokens", got)
	}
}

func TestOnlyTheMainAgentsSummaryIsShown(t *testing.T) {
	const summary = `{"type":"user","message":{"content":"This session is being continued from a previous conversation.\nWe read."}}`
	events := start(t).do("accept a", initLine, summary, under("c", summary), with(okResult, `"is_error":true`), initLine, summary)
	if shown, hidden := bodies[*turns.Notice](events), bodies[*turns.DrainSuppressed](events); len(shown) != 1 || len(hidden) != 0 {
		t.Errorf("%d are shown, and %d suppressed", len(shown), len(hidden))
	}
}
