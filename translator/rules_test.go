package translator_test

import (
	"testing"

	"github.com/claudeturns/claudeturns/translator"
)

func TestFlagIsArmedByAFailureAndClearedByAnInputOrATurn(t *testing.T) {
	th := start(t, "accept a", initLine)
	for _, step := range []struct {
		do    string
		armed bool
		gate  translator.Gate
	}{
		{badResult, true, translator.GateSuppressing},
		{"accept b", false, translator.GateReserved}, // cleared by an input
		{initLine, false, translator.GateOpen},
		{"accept c", false, translator.GateOpen},
		{badResult, true, translator.GateSuppressing},
		{initLine, false, translator.GateOpen}, // cleared by the turn of an input that was waiting
	} {
		th.do(step.do)
		if s := th.State(); s.SuppressUnacceptedTurnStart != step.armed || s.Gate != step.gate {
			t.Fatalf("after %s the state is %+v, want flag %t and gate %s", step.do, s, step.armed, step.gate)
		}
	}
}

func TestGatePositions(t *testing.T) {
	for name, c := range map[string]struct {
		script []string
		want   translator.Gate
	}{
		"at first":                      {nil, translator.GateOpen},
		"after a completed turn":        {then(inTurn, okResult), translator.GateOpen},
		"after an interrupted turn":     {then(inTurn, marker, okResult), translator.GateSuppressing},
		"after a wake that succeeds":    {then(afterFailed, initLine, says("x"), wakeOK), translator.GateSuppressing},
		"after an exit":                 {then(afterFailed, "exit"), translator.GateSuppressing},
		"with one of two inputs left":   {then(afterFailed, "accept b", "accept c", "drop b"), translator.GateReserved},
		"with every input dropped":      {then(afterFailed, "accept b", "accept c", "drop b", "drop c"), translator.GateSuppressing},
		"with an input dropped by exit": {then(afterFailed, "accept b", "exit"), translator.GateSuppressing},
		"in a wake before the input's":  {then(afterFailed, "accept b", life("b", "queued"), initLine, says("x")), translator.GateReserved},
	} {
		if got := start(t, c.script...).State().Gate; got != c.want {
			t.Errorf("%s the gate is %s, want %s", name, got, c.want)
		}
	}
}

func TestWhileTheGateIsClosed(t *testing.T) {
	check(t, []scenario{
		{"a root message", afterFailed, steps(says("x")), "drain wake message"},
		{"a root error", afterFailed, steps(synthetic("rate_limit", "x"), wakeBad), "drain wake error rate_limit; drain wake result server again; usage"},
		{"a root tool result", afterFailed, steps(returns("z")), "drain wake tool_result"},
		{"a child message", withTask, steps(under("c", says("x"))), "drain task message"},
		{"a child tool result", withTask, steps(under("c", returns("z"))), "drain task tool_result"},
		{"a compacting status", afterFailed, steps(compacting), "drain wake compaction"},
		{"a reset", afterFailed, steps(reset), "drain wake reset"},
		{"stream events", afterFailed, steps(begins("m"), delta("x")), ""},
		{"a task that still runs at the next turn", afterFailed, steps(background("k", "z"), "accept b", initLine),
			"drain task task_started; accepted b; t2 starts [b]; task k starts"},
		{"a task that has ended by then", afterFailed, steps(background("k", "z"), task("notification", "k"), "accept b", initLine),
			"drain task task_started; drain task task_ended; accepted b; t2 starts [b]"},
		{"a result", afterFailed, steps(wakeBad), "drain wake result server; usage"},
		{"a bridge error", afterFailed, steps("bridge"), "drain bridge error bridge"},
		{"a bridge error while reserved", then(afterFailed, "accept b"), steps("bridge", initLine), "error bridge; t2 starts [b]"},
		{"a retry", afterFailed, steps(apiRetry), "error overloaded"},
		{"a rejection is not armed", afterFailed, steps(rejection, "accept b", initLine, okResult), "limits; accepted b; t2 starts [b]; usage; t2 completed"},
		{"an announced task", withTask, steps(task("progress", "k", `"description":"Reading"`), task("notification", "k")),
			"task; k: command interrupted under i1; task k completed"},
		{"the result of an open call", withTask, steps(under("c", returns("x"))), "k: command under i1"},
		{"a permission request", withTask, steps(asks), "request"},
	})
}

func TestRule1NamedInputsAreTakenUp(t *testing.T) {
	queued := steps("accept a", life("a", "queued"))
	running := then(queued, life("a", "started"), initLine, says("x"), "accept b")
	check(t, []scenario{
		{"by started", queued, steps(life("a", "started")), "t1 starts [a]"},
		{"by an init", queued, steps(naming(initLine, "a")), "t1 starts [a]"},
		{"by a root line", then(queued, initLine), steps(naming(says("x"), "a")), "t1 starts [a]; t1: message x"},
		{"by a result", then(queued, initLine), steps(naming(okResult, "a")), "t1 starts [a]; usage; t1 completed"},
		{"not by a child line", queued, steps(under("z", naming(says("x"), "a"))), "drain task message"},
		{"two before the cycle", then(queued, "accept b"), steps(life("a", "started"), life("b", "started")), "t1 starts [a]; b joins t1"},
		{"a fold waits for a root line", running, steps(life("b", "started"), allowed, says("y")), "limits; b joins t1; t1: message y"},
		{"a fold that ends first", running, steps(life("b", "started"), life("b", "completed")), "b joins t1"},
		{"an init ends the turn first", running, steps(life("b", "started"), initLine), "t1 completed; t2 starts [b]"},
		{"in a suppressed wake", then(afterFailed, life("a", "cancelled"), initLine, "accept b"),
			steps(says("x"), life("b", "started"), says("y"), wakeOK), "drain wake message; t2 starts [b]; t2: message y; usage; t2 completed"},
	})
}

func TestRule2TrackedInputs(t *testing.T) {
	queued := steps("accept a", life("a", "queued"))
	check(t, []scenario{
		{"are not guessed", queued, steps(initLine, says("x")), "t1 starts []; t1: message x"},
		{"are dropped when cancelled", queued, steps(life("a", "cancelled")), "withdrawn a"},
		{"are not dropped once started", then(queued, life("a", "started")), steps(life("a", "cancelled")), ""},
		{"need an id", steps(life("z", "started"), "accept"), steps(initLine), "t1 starts [input-1]"},
		{"need this process's lifecycle", then(queued, "exit", "accept b"), steps(initLine), "t1 starts [b]"},
	})
}

func TestRule3UntrackedInputs(t *testing.T) {
	old := with(initLine, `"claude_code_version":"2.0.77"`)
	check(t, []scenario{
		{"go to the next cycle", steps("accept a", "accept b"), steps(initLine), "t1 starts [a b]"},
		{"one at a time on an old CLI", steps("accept a", "accept b"), steps(old, okResult, old), "t1 starts [a]; usage; t1 completed; t2 starts [b]"},
		{"a cycle can start with a compaction", steps("accept a"), steps(compacting, initLine, okResult),
			"t1 starts [a]; t1: compaction interrupted; usage; t1 completed"},
		{"or a reset", steps("accept a"), steps(reset, initLine, okResult), "t1 starts [a]; notice context_cleared; usage; t1 completed"},
		{"or root output", steps("accept a"), steps(says("x")), "t1 starts [a]; t1: message x"},
		{"not to the running one", then(inTurn, "accept b"), steps(says("x")), "t1: message x"},
		{"unless a tool returns first", then(inTurn, calls("c", "Bash"), "accept b"), steps(returns("c"), says("x")), "t1: command; b joins t1; t1: message x"},
		{"after they were accepted", then(inTurn, calls("c", "Bash"), returns("c"), "accept b"), steps(says("x")), "t1: message x"},
	})
}

func TestRule4Wakes(t *testing.T) {
	check(t, []scenario{
		{"start at root output", steps(initLine), steps(begins("m")), "t1 starts []"},
		{"or at their failure", steps(initLine), steps(wakeBad), "t1 starts []; usage; t1 failed server"},
		{"an empty one starts nothing", nil, steps(initLine, wakeOK), "usage"},
		{"a lone result is a cycle", steps("accept a"), steps(with(badResult, `"num_turns":0`)), "t1 starts [a]; usage; t1 failed server undelivered"},
		{"a lone wake's takes no input", steps("accept a"), steps(wakeOK), "usage"},
	})
}

func TestRule5OnlyRootOutputStartsATurn(t *testing.T) {
	check(t, []scenario{{"", nil, steps(initLine, under("z", says("x")), background("k", "z"), apiRetry, rejection),
		"drain task message; task k starts; error overloaded; limits"}})
}

func TestRule6AWakesResultAndAGuessedTurn(t *testing.T) {
	check(t, []scenario{
		{"the turn forgets the error and waits", inTurn, steps(rejection, synthetic("rate_limit", "x"), wakeBad, initLine, okResult),
			"limits; drain wake result usage_limit; usage; usage; t1 completed"},
		{"not if the result names it", inTurn, steps(naming(wakeOK, "a")), "usage; t1 completed"},
		{"not if it was named", inTurn, steps(naming(says("x"), "a"), wakeOK), "t1: message x; usage; t1 completed"},
		{"not if it would be folded in", then(inTurn, calls("c", "Bash"), returns("c")), steps(says("x"), wakeOK), "t1: message x; usage; t1 completed"},
		{"a human's is no wake", inTurn, steps(with(okResult, `"origin":{"kind":"human"}`)), "usage; t1 completed"},
		{"its input is cancelled while it waits", then(inTurn, wakeOK), steps(life("a", "cancelled")), "t1 interrupted undelivered"},
		{"the process exits while it waits", then(inTurn, wakeOK), steps("exit"), "t1 failed exited undelivered; process"},
	})
}

func TestRule7HeldAndLostResults(t *testing.T) {
	overlapped := then(inTurn, says("x"), "accept b", initLine)
	tracked := then(inTurn, says("x"), "accept b", life("b", "started"), initLine)
	check(t, []scenario{
		{"an init ends the turn", then(inTurn, synthetic("overloaded", "x")), steps(initLine), "t1 failed overloaded"},
		{"is_error is ignored", overlapped, steps(badResult), "notice late_failure; usage; t2 completed"},
		{"unless it names the turn", overlapped, steps(naming(badResult, "b")), "usage; t2 failed server"},
		{"a failure that was shown is not again", then(inTurn, synthetic("overloaded", "x"), "accept b", initLine), steps(badResult), "usage; t2 completed"},
		{"a subtype still counts", overlapped, steps(`{"type":"result","subtype":"error_max_turns"}`), "usage; t2 failed max_turns"},
		{"unless it is another's", overlapped, steps(naming(`{"type":"result","subtype":"error_max_turns"}`, "a")), "t2 completed; notice late_failure; usage"},
		{"a CLI with lifecycle lines loses none: a cap", tracked, steps(`{"type":"result","subtype":"error_max_turns"}`),
			"t2 completed; notice late_failure; usage"},
		{"an abort", tracked, steps(aborted), "t2 completed; usage"},
		{"an answer", tracked, steps(with(okResult, `"result":"x","structured_output":{}`)), "t2 completed; notice late_output; usage"},
		{"later results only count", then(overlapped, okResult, "accept c"), steps(okResult, with(okResult, `"structured_output":{}`), badResult),
			"usage; notice late_output; usage; notice late_failure; usage"},
	})
}

func TestRule8BridgeErrors(t *testing.T) {
	check(t, []scenario{
		{"fail the turn, and the rest is drain", then(inTurn, calls("c", "Bash")), steps("bridge", says("x"), okResult),
			"t1: command interrupted; t1 failed bridge; drain wake message; drain wake result; usage"},
		{"fail pending inputs", steps("accept a", "accept b"), steps("bridge"), "t1 starts [a b]; t1 failed bridge undelivered"},
		{"with neither", nil, steps("bridge"), "error bridge"},
		{"in an envelope", inTurn, steps(`{"jsonrpc":"2.0","method":"error","params":{"message":"x"}}`), "t1 failed bridge"},
		{"do not hide the turn's own error", then(inTurn, synthetic("overloaded", "x")), steps("bridge"), "error t1 bridge; t1 failed overloaded"},
	})
}

func TestRule9Exits(t *testing.T) {
	check(t, []scenario{
		{"with a synthetic error", then(inTurn, synthetic("overloaded", "x"), "interrupt"), steps("exit"), "t1 failed overloaded; process"},
		{"after an interrupt", then(inTurn, "interrupt"), steps("exit"), "t1 interrupted; process"},
		{"close everything in order", then(inTurn, calls("c", "Agent"), background("k", "c"), asks, "accept b"), steps("exit"),
			"t1: delegation interrupted; t1 failed exited; task k interrupted; r cancelled; dropped b; process"},
		{"twice", steps("exit"), steps("exit"), ""},
	})
}

func TestRule10NoResponseRequested(t *testing.T) {
	check(t, []scenario{
		{"ends the turn", inTurn, steps(noResponse), "t1 completed"},
		{"and its result takes no input", then(inTurn, noResponse, "accept b"), steps(okResult, initLine), "usage; t2 starts [b]"},
		{"starts no turn", nil, steps(initLine, noResponse), ""},
		{"is text if a model says it", inTurn, steps(says("No response requested.")), "t1: message No response requested."},
	})
}

func TestHowATurnEnds(t *testing.T) {
	check(t, []scenario{
		{"aborted", inTurn, steps(with(okResult, `"terminal_reason":"aborted_streaming"`)), "usage; t1 interrupted"},
		{"the marker", inTurn, steps(marker, badResult), "usage; t1 interrupted"},
		{"an echo of its words", inTurn, steps(with(marker, `"isReplay":true`), okResult), "usage; t1 completed"},
		{"asked, and an error", then(inTurn, "interrupt"), steps(badResult), "usage; t1 interrupted"},
		{"asked too late", then(inTurn, "interrupt"), steps(okResult), "usage; t1 completed"},
		{"asked before the turn", steps("interrupt", "accept a", initLine), steps(badResult), "usage; t1 failed server"},
		{"an error subtype", inTurn, steps(`{"type":"result","subtype":"error_max_budget_usd","is_error":false}`), "usage; t1 failed budget"},
		{"a synthetic error last", inTurn, steps(synthetic("billing_error", "x"), okResult), "usage; t1 failed billing"},
		{"one that is not last", inTurn, steps(synthetic("server_error", "x"), says("y"), okResult), "error t1 server; t1: message y; usage; t1 completed"},
		{"the result's status sharpens it", inTurn, steps(synthetic("server_error", "x"), with(okResult, `"is_error":true,"api_error_status":529`)),
			"usage; t1 failed overloaded"},
		{"a rejection and no answer", inTurn, steps(rejection, okResult), "limits; usage; t1 failed usage_limit"},
		{"a rejection and an answer", inTurn, steps(rejection, says("x"), okResult), "limits; t1: message x; usage; t1 completed"},
		{"a rejection that overage pays", inTurn,
			steps(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","overageStatus":"allowed"}}`, okResult), "limits; usage; t1 completed"},
		{"a 429 while a rejection stands", then(inTurn, rejection), steps(plain429), "usage; t1 failed usage_limit"},
		{"and after it is lifted", then(inTurn, rejection, allowed), steps(plain429), "usage; t1 failed rate_limit"},
		{"throttling is no usage limit", then(inTurn, rejection), steps(synthetic("rate_limit", "Limiting (not your usage limit)"), plain429),
			"usage; t1 failed rate_limit"},
	})
}

func TestReportingTwiceOrWrongly(t *testing.T) {
	check(t, []scenario{
		{"a pending id", steps("accept a"), steps("accept a"), "diagnostic duplicate_id"},
		{"an id in the turn", inTurn, steps("accept a", "drop a"), "diagnostic duplicate_id; diagnostic unknown_id"},
		{"a finished id is new", then(inTurn, okResult), steps("accept a"), "accepted a"},
		{"our ids avoid the host's", steps("accept input-1"), steps("accept"), "accepted input-2"},
		{"a request", nil, steps(asks, asks, "resolve r", "resolve r"), "request; diagnostic duplicate_id; r denied; diagnostic unknown_id"},
		{"a call", then(inTurn, calls("c", "Bash")), steps(calls("c", "Bash")), "diagnostic duplicate_id"},
	})
}
