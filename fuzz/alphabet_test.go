package fuzz

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// core is the exhaustive search's alphabet for the gate, named inputs and tasks.
var core = []call{
	accept("a"), accept(""), drop("a"), interrupt, brokenPipe, exit,
	initLine(), lifecycle("a", "started"), lifecycle("a", "cancelled"),
	says("m", "Root text."), calls("call", "Agent"), returns("call"), apiError("rate_limit", "Throttled."), noResponse,
	says("c", "Child text.", under("call")), taskStarted("task", "call"), taskNotification("task", "completed"),
	result("success", false), result("success", true), result("success", true, fromWake), result("success", false, names("a")),
}

// commands is the search's alphabet for local turns, and for slash commands that fail
// or are interrupted.
var commands = []call{
	accept("a"), prompt("a", "/usage"), prompt("b", "/compact"), interrupt, exit,
	initLine(), lifecycle("b", "started"), says("m", "Root text."), commandPrints("Output."),
	compacting, compactionFails(limitText), compactionFails(abortText), skillStarts("skill"), skillEnds("skill", "completed"),
	result("success", false, noModelCall), result("success", true), result("success", false, fromWake),
}

// guesses is the search's alphabet for a CLI that prints no lifecycle lines.
var guesses = []call{
	accept("a"), prompt("b", "A request.", now), cancels("a"), cancelConfirmed, exit,
	initLine(version("2.1.190")), echo("a"), echo("b"), apiError("rate_limit", "Throttled."), returns("call"), interruptMarker,
	taskNotification("task", "completed"), result("success", false), result("success", false, fromWake),
}

// aborts is the search's alphabet for cycles that are put back or erased, and for an input that is deferred.
var aborts = []call{
	accept("a"), prompt("b", "A request.", now), defers("a"), drop("a"), exit, hookCalled,
	initLine(putsBack), lifecycle("a", "started"), lifecycle("b", "started"), lifecycle("a", "cancelled"), requesting,
	says("m", "Root text."), result("success", false), result("success", true), erasedResult(),
}

// stops has what a host does that outlives its CLI, and the replies to its questions about the cost.
var stops = []call{keeps("a"), keeps("b"), hostStops, budgetSpent, spentSoFar("0.5"), spentSoFar("3")}

// alphabet is everything that the senseless sequences are made of.
var alphabet = slices.Concat(core, commands, guesses, aborts, rejected, stops, []call{
	prompt("", "/clear"), prompt("c", "Context.", `"shouldQuery":false`), prompt("", "Later.", `"priority":"later"`), echo("unknown"),
	initLine(version("2.1.358"), str("session_id", "s"), `"skills":["compact"]`), initLine(str("session_id", "other")),
	line(controlLine, `"type":"control_response","response":{"request_id":"stop","response":{"cancelled":["b"]}}`),
	says("f", "Forked text.", under("forked-command-survey")), skillEnds("skill", "stopped"), skillEnds("skill", "failed"),
	taskStarted("task", "call", `"is_backgrounded":true,"run_id":"2"`), system(controlLine, "task_notification", `"task_id":"task","run_id":"1"`),
	calls("plan", "TodoWrite"), returns("plan"),
	sends(`{"type":"control_request","request_id":"model","request":{"subtype":"set_model","model":"claude-haiku-5"}}`),
	line(controlLine, `"type":"control_response","response":{"subtype":"success","request_id":"model"}`),
	result("success", false, `"total_cost_usd":2,"model_usage_since_last_result":{"m":{"inputTokens":1,"costUSD":0.5}}`),
	accept("b"), accept("input-1"), drop("b"), resolve("r"), asks("r", "call"),
	line(controlLine, `"type":"control_cancel_request","request_id":"r"`),
	initLine(names("a")), initLine(names("b"), str("claude_code_version", "2.0.77")),
	lifecycle("a", "queued"), lifecycle("a", "completed"), lifecycle("b", "started"), lifecycle("b", "cancelled"),
	messageStart("m"), messageStart("n", names("b")), delta("Root "), delta("other <&>"), abandoned("m"),
	says("m", "Root ", `"aborted":true`), says("n", "Another text.", names("a")), interruptMarker,
	calls("inner", "Bash", under("call")), returns("inner", under("call")), calls("call", "Bash"),
	calls("deep", "Agent", under("call"), str("agent_id", "task")), says("d", "Deep text.", under("deep")),
	apiError("rate_limit", limitText), apiError("overloaded", "Overloaded", under("call")),
	taskStarted("task", "call", `"is_backgrounded":true`), taskStarted("task", "other", `"is_backgrounded":true`),
	taskStarted("shell", "inner", `"is_backgrounded":false`), taskStarted("nested", "deep"),
	system(controlLine, "task_updated", `"task_id":"task","patch":{"status":"killed"}`),
	system(controlLine, "task_updated", `"task_id":"shell","patch":{"is_backgrounded":true}`),
	taskNotification("shell", "failed"), taskNotification("nested", "stopped"),
	system(message, "status", `"status":"compacting"`), system(message, "status", `"compact_result":"failed"`),
	system(message, "compact_boundary"), line(message, `"type":"conversation_reset"`),
	rateLimit("rejected"), rateLimit("allowed"), apiRetry,
	result("success", false, fromWake, `"total_cost_usd":0.25`), result("error_max_turns", true, `"total_cost_usd":0.5`),
	result("error_during_execution", true, `"terminal_reason":"aborted_streaming"`, names("b")),
	result("success", false, `"result":"Only here.","structured_output":{"k":"<v>"},"total_cost_usd":0.125`),
})

// rejected holds lines that must give one diagnostic and nothing else.
var rejected = []call{
	{class: rejectedLine, line: "Loading plugins..."},
	{class: rejectedLine, line: `{"type":"result","is_error":t}`},
	{class: rejectedLine, line: `{"type":"weather","user_message_uuid":"a"}`},
	{class: rejectedLine, line: `{"type":"command_lifecycle","command_uuid":"a","state":"pondered"}`},
	{class: rejectedLine, line: `{"type":"system","subtype":"task_started"}`},
	{class: rejectedLine, line: `{"type":"result","x":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + `}`},
}

// senseless draws calls with no regard for what a CLI would do.
var senseless = rapid.Custom(func(t *rapid.T) []call {
	one := rapid.Custom(func(t *rapid.T) call {
		if chance(t, "core", 40) {
			return core[evenly(t, "call", len(core))]
		}
		return alphabet[evenly(t, "call", len(alphabet))]
	})
	// Lists of lists are long, and still shrink by leaving calls out.
	return slices.Concat(rapid.SliceOfN(rapid.SliceOf(one), 5, -1).Draw(t, "calls")...)
})

// evenly draws from 0 to n-1, without rapid's bias to small numbers and bounds.
// It still shrinks to 0.
func evenly(t *rapid.T, label string, n int) int {
	const golden = 0x9E3779B97F4A7C15
	return int(rapid.Uint64().Draw(t, label) * golden >> 33 % uint64(n))
}

// chance shrinks to false.
func chance(t *rapid.T, label string, percent int) bool { return evenly(t, label, 100) >= 100-percent }

// anyRun draws a senseless sequence, or a run of the simulated CLI.
var anyRun = rapid.Custom(func(t *rapid.T) []call {
	if rapid.Bool().Draw(t, "simulated") {
		return simulate(t, generations, anyHost).script
	}
	return senseless.Draw(t, "calls")
})
