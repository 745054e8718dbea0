package turns_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

func TestWhatIsASlashCommand(t *testing.T) {
	for text, want := range map[string]string{
		"/compact": "compact", "/model\tsonnet": "model", "/plugin:do-it.v2 now": "plugin:do-it.v2",
		"/etc/hosts is wrong": "", "/": "", "/ x": "", "// a comment": "", "use /compact": "",
	} {
		if got := (&turns.InputAccepted{Text: text}).Command(); got != want {
			t.Errorf("%q is the command %q, want %q", text, got, want)
		}
	}
	if got := (&turns.InputAccepted{Text: "/compact", Verbatim: true}).Command(); got != "" {
		t.Errorf("verbatim text is the command %q", got)
	}
}

func TestALocalTurnDoesNotLetAWakeThrough(t *testing.T) {
	failed, completed := turns.TurnCompleted{Status: turns.StatusFailed}, turns.TurnCompleted{Status: turns.StatusCompleted}
	local := turns.TurnCompleted{Status: turns.StatusCompleted, Local: true}
	for _, c := range []struct {
		before  []turns.TurnCompleted
		phantom bool
	}{
		{[]turns.TurnCompleted{failed, local}, true},
		{[]turns.TurnCompleted{failed, local, local}, true},
		{[]turns.TurnCompleted{failed, completed}, false},
		{[]turns.TurnCompleted{failed, completed, local}, false},
	} {
		var checker turns.Checker
		var seq int64
		check := func(turn string, body turns.Body) error {
			seq++
			return checker.Check(turns.Event{Seq: seq, Turn: turn, Body: body})
		}
		for n, done := range c.before {
			id := fmt.Sprint(n)
			done.Inputs = []string{id}
			started := &turns.TurnStarted{Initiator: turns.InitiatorInput, Inputs: done.Inputs}
			if err := errors.Join(check("", &turns.InputAccepted{Input: id}), check(id, started), check(id, &done)); err != nil {
				t.Fatal(err)
			}
		}
		var violation *turns.Violation
		if got := errors.As(check("wake", &turns.TurnStarted{Initiator: turns.InitiatorProvider}), &violation) && violation.Rule == 3; got != c.phantom {
			t.Errorf("after %+v a wake breaks rule 3: %t", c.before, got)
		}
	}
}
