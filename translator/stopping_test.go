package translator_test

import (
	"fmt"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// These tests are about a host that ends a process by itself.

func TestAnInputThatIsKept(t *testing.T) {
	queued := steps("accept a", life("a", "started"), initLine, "accept b", "keep b")
	check(t, []scenario{
		{"it outlives the exit", queued, steps("exit"), "t1 failed exited; process requeued [b]"},
		{"it outlives its withdrawal", queued, steps(life("b", "cancelled"), okResult, "exit"), "usage; t1 completed; process requeued [b]"},
		{"the next process runs it", then(queued, "exit"), steps(sends("b", "Again."), initLine), "t2 starts [b]"},
		{"this one starts it after all", then(queued, okResult), steps(life("b", "started"), "exit"), "t2 starts [b]; t2 failed exited; process"},
		{"it is kept only once", then(queued, "exit", sends("b", "Again.")), steps("exit"), "dropped b; process"},
		{"its sender takes it back", then(queued, "exit"), steps("drop b"), "withdrawn b"},
		{"it is not pending", inTurn, steps("keep a"), "diagnostic unknown_id"},
	})
}

func TestATurnThatItsHostCuts(t *testing.T) {
	for name, c := range map[string]struct {
		then []string
		want string
	}{
		"by an interrupt":                   {steps("stop", "interrupt", aborted), "failed host_stopped"},
		"by the exit":                       {steps("stop", "exit"), "failed host_stopped"},
		"it completes in time":              {steps("stop", "interrupt", okResult), "completed "},
		"a person had interrupted it":       {steps("interrupt", "stop", "interrupt", aborted), "interrupted "},
		"a later process's is not that one": {steps("stop", "exit", "accept b", initLine, "exit"), "failed "},
	} {
		ends := bodies[*turns.TurnCompleted](start(t, inTurn...).do(c.then...))
		last, code := ends[len(ends)-1], ""
		if last.Error != nil {
			code = last.Error.Code
		}
		if got := fmt.Sprint(last.Status, " ", code); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABudgetThatIsSpent(t *testing.T) {
	check(t, []scenario{
		{"it fails the turn, and the rest is drain", inTurn, steps("budget", says("More.")), "t1 failed budget; drain wake message"},
		{"it fails what is pending", then(afterFailed, "accept b"), steps("budget"), "t2 starts [b]; t2 failed budget undelivered"},
		{"it starts no turn that nobody asked for", afterFailed, steps("budget"), "error budget"},
	})
}

func TestOnlyADenialThatStopsTheTurnsOwnAgentInterruptsIt(t *testing.T) {
	const (
		agent  = `{"type":"system","subtype":"task_started","task_id":"k","tool_use_id":"parent","task_type":"local_agent","is_backgrounded":true}`
		call   = `{"type":"assistant","parent_tool_use_id":%s,"message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{}}]}}`
		asks   = `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"c","input":{}}}`
		denies = `{"type":"control_response","response":{"subtype":"success","request_id":"r","response":{"behavior":"deny","interrupt":%t}}}`
	)
	for _, c := range []struct {
		parent string
		stops  bool
		want   turns.Status
	}{{"null", true, turns.StatusInterrupted}, {"null", false, turns.StatusFailed}, {`"parent"`, true, turns.StatusFailed}} {
		r := start(t, inTurn...)
		r.do(agent, fmt.Sprintf(call, c.parent), asks, "send "+fmt.Sprintf(denies, c.stops))
		if got := bodies[*turns.TurnCompleted](r.do("exit"))[0].Status; got != c.want {
			t.Errorf("%+v: the turn is %s", c, got)
		}
	}
}
