package turns_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

func TestCheckerFindsEachViolation(t *testing.T) {
	type events = []turns.Event
	in := func(turn string, body turns.Body) turns.Event { return turns.Event{Turn: turn, Body: body} }
	var (
		a         = []string{"a"}
		accepted  = in("", &turns.InputAccepted{Input: "a"})
		started   = in("t1", &turns.TurnStarted{Initiator: turns.InitiatorInput, Inputs: a})
		wake      = in("t2", &turns.TurnStarted{Initiator: turns.InitiatorProvider})
		item      = in("t1", &turns.ItemStarted{Item: turns.Item{ID: "i"}})
		delta     = in("t1", &turns.ItemDelta{ItemID: "i", Text: "x"})
		itemDone  = in("t1", &turns.ItemCompleted{Item: turns.Item{ID: "i"}})
		task      = turns.Event{Task: "k", Body: &turns.TaskStarted{}}
		taskDone  = turns.Event{Task: "k", Body: &turns.TaskCompleted{}}
		request   = in("", &turns.RequestOpened{Request: "r"})
		exited    = in("", &turns.ProcessExited{})
		ended     = func(s turns.Status) turns.Event { return in("t1", &turns.TurnCompleted{Status: s, Inputs: a}) }
		completed = ended(turns.StatusCompleted)
		putBack   = in("t1", &turns.TurnCompleted{Status: turns.StatusInterrupted, Requeued: a})
		keeps     = in("", &turns.ProcessExited{Requeued: a})
		dropped   = in("", &turns.InputDropped{Input: "a"})
		inTurn    = func(more ...turns.Event) events { return slices.Concat(events{accepted, started}, more) }
	)
	// In each case the last event, and only it, breaks the rule.
	for rule, cases := range [][]events{
		0: {{{}}, {accepted, {Seq: 3, Body: accepted.Body}}, {accepted, {Seq: 1, Body: accepted.Body}}},
		1: {inTurn(wake), inTurn(completed, completed), inTurn(completed, accepted, started), {in("", wake.Body)}, {in("t1", &turns.Notice{})}},
		2: {
			{started}, inTurn(in("", &turns.InputDropped{Input: "a"})), inTurn(in("t1", &turns.InputJoined{Input: "a"})),
			inTurn(in("t1", &turns.TurnCompleted{})), {in("t1", &turns.TurnStarted{Initiator: turns.InitiatorInput})},
			inTurn(putBack, dropped, dropped), inTurn(in("t1", &turns.TurnCompleted{Inputs: a, Requeued: a})), {accepted, keeps, dropped, dropped},
		},
		3: {inTurn(ended(turns.StatusFailed), wake), inTurn(ended(turns.StatusInterrupted), exited, accepted, wake)},
		4: {
			{in("", item.Body)}, inTurn(task, turns.Event{Turn: "t1", Task: "k", Body: item.Body}), inTurn(item, itemDone, item),
			inTurn(delta), inTurn(item, itemDone, itemDone), inTurn(item, delta, itemDone), inTurn(item, completed),
			inTurn(item, task, turns.Event{Task: "k", Body: delta.Body}), {task, {Task: "k", Body: item.Body}, taskDone},
		},
		5: {{task, task}, {task, taskDone, task, taskDone, taskDone}, {request, request}, {in("", &turns.RequestResolved{})}, {in("", task.Body)}},
		6: {{accepted, exited}, inTurn(exited), {task, exited}, {request, exited}, inTurn(putBack, exited), {keeps}, {accepted, keeps, exited}},
	} {
		for n, sequence := range cases {
			var checker turns.Checker
			for i, e := range sequence {
				if e.Seq == 0 {
					e.Seq = int64(i + 1)
				}
				var violation *turns.Violation
				if broke := errors.As(checker.Check(e), &violation); broke != (i == len(sequence)-1) || broke && violation.Rule != rule {
					t.Errorf("rule %d, case %d, event %d: got %v", rule, n, i, violation)
				}
			}
		}
	}
}
