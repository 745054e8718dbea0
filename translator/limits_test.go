package translator_test

import (
	"fmt"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// The rejection in these scripts resets at 12:00 UTC on December 25.
func TestWhatARejectionSaysOfALaterFailure(t *testing.T) {
	limit := func(reset string) string {
		return with(okResult, `"is_error":true,"result":"You've hit your limit`+reset+`"`)
	}
	next := steps("accept b", initLine)
	rejected, rejectedInDrain := then(inTurn, rejection), then(afterFailed, rejection)
	const instant, clock, none = "usage_limit 12:00 ", "usage_limit 00:00 ", "rate_limit 00:00 "
	for name, c := range map[string]struct {
		script []string
		want   string
	}{
		"it gives the reset":           {then(rejected, limit("")), instant},
		"and the seconds of a clock":   {then(rejected, limit(" · resets 1pm (Europe/Oslo)")), instant},
		"another hour is newer":        {then(rejected, limit(" · resets 3pm (UTC)")), clock + "UTC"},
		"so is another date":           {then(rejected, limit(" · resets Dec 26, 12pm (UTC)")), clock + "UTC"},
		"and another minute, anywhere": {then(rejected, limit(" · resets 1:10pm (Europe/Oslo)")), clock + "Europe/Oslo"},
		"or a date days away":          {then(rejected, limit(" · resets Dec 30 at 1am (Europe/Oslo)")), clock + "Europe/Oslo"},
		"but not the next day":         {then(rejected, limit(" · resets Dec 26 at 1am (Pacific/Auckland)")), instant},
		"a local turn does not":        {then(then(then(rejected, plain429, sends("c", "/usage"), initLine, noModelCall), next...), plain429), instant},
		"a good turn forgets it":       {then(then(then(rejected, says("x"), okResult), next...), limit("")), clock},
		"an exit forgets it":           {then(then(then(rejected, "exit"), next...), limit("")), clock},
		"a plain rejection replaces it": {
			then(rejected, `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected"}}`, plain429), none,
		},
		"a lifted one gives none":       {then(rejected, allowed, limit(" · resets 1pm (Europe/Oslo)")), clock + "Europe/Oslo"},
		"unless the message agrees":     {then(rejected, allowed, limit(" · resets 12pm (UTC)")), instant},
		"in the same cycle":             {then(then(then(rejected, allowed, badResult), next...), limit(" · resets 12pm (UTC)")), clock + "UTC"},
		"it outlasts a failed turn":     {then(then(then(rejected, plain429), next...), plain429), instant},
		"not one that went well":        {then(then(then(rejected, says("x"), okResult), next...), plain429), none},
		"drain arms none":               {then(then(rejectedInDrain, next...), plain429), none},
		"though its reset is kept":      {then(then(rejectedInDrain, next...), limit("")), instant},
		"and drain clears none, either": {then(then(then(rejected, plain429, allowed), next...), plain429), instant},
	} {
		done := bodies[*turns.TurnCompleted](start(t).do(c.script...))
		e := done[len(done)-1].Error
		if got := fmt.Sprint(e.Category, " ", e.ResetsAt.Format("15:04"), " ", e.ResetClock.Zone); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
