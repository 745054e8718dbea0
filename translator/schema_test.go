package translator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

func TestATurnThatLeavesItsSchemaUnfilledFails(t *testing.T) {
	var (
		begin     = with(initLine, `"tools":["StructuredOutput"]`)
		filled    = with(okResult, `"structured_output":{}`)
		withAgent = steps("accept a", begin, calls("c", "Agent"), background("k", "c"), returns("c"), says("I will wait."))
		report    = steps(task("notification", "k", `"status":"completed"`))
		wake      = steps(begin, says("Noted."))
	)
	for name, c := range map[string]struct {
		script []string
		want   string
	}{
		"filled":          {steps("accept a", begin, says("Hi."), filled), "completed"},
		"unfilled":        {steps("accept a", begin, says("Hi."), okResult), "schema"},
		"no schema":       {steps("accept a", with(initLine, `"tools":["Bash"]`), says("Hi."), okResult), "completed"},
		"another failure": {steps("accept a", begin, says("Hi."), badResult), "server"},
		"a local command": {steps(sends("a", "/usage"), begin, noModelCall), "completed"},
		"a lost result":   {steps("accept a", begin, says("Hi."), begin), "completed"},
		"an earlier turn's result": {
			steps("accept a", begin, says("A."), "accept b", begin, says("B."), with(okResult, `"result":"A."`)),
			"completed completed",
		},
		"left to a wake":          {slices.Concat(withAgent, steps(okResult), report, wake, steps(filled)), "completed completed"},
		"a report on its way":     {slices.Concat(withAgent, report, steps(okResult), wake, steps(filled)), "completed completed"},
		"nor by the wake":         {slices.Concat(withAgent, steps(okResult), report, wake, steps(wakeOK)), "completed schema"},
		"before its wake":         {slices.Concat(withAgent, steps(filled), report, wake, steps(wakeOK)), "completed completed"},
		"cut off before the wake": {slices.Concat(withAgent, steps(okResult, "exit")), "completed late schema"},
		"a report that was heard in the turn": {
			slices.Concat(withAgent, report, steps(calls("d", "Bash"), returns("d"), says("Noted."), okResult)), "schema",
		},
		"a wake that never came": {
			slices.Concat(withAgent, report, steps(filled, sends("b", "Go."), life("b", "started")), wake, steps(okResult)), "completed schema",
		},
	} {
		th := start(t)
		var ends []string
		for _, step := range c.script {
			for _, e := range th.do(step) {
				if done, ok := e.Body.(*turns.TurnCompleted); ok && done.Error != nil {
					ends = append(ends, string(done.Error.Category))
				} else if ok {
					ends = append(ends, string(done.Status))
				}
				if late, ok := e.Body.(*turns.Notice); ok && late.Kind == turns.NoticeLateFailure {
					ends = append(ends, "late "+string(late.Error.Category))
				}
			}
			var err error
			if th.Translator, err = translator.Restore(th.Snapshot(), translator.Options{}); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(ends, " "); got != c.want {
			t.Errorf("%s: the turns end as %q, want %q", name, got, c.want)
		}
	}
}
