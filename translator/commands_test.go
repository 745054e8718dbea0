package translator_test

import (
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

var (
	aWake     = steps(initLine, says("x"), wakeOK)
	shownWake = "t3 starts []; t3: message x; usage; t3 completed"
	drainWake = "drain wake message; drain wake result; usage"
	skillTask = task("started", "s", `"task_type":"local_agent","description":"/survey","skip_transcript":true,"is_backgrounded":false`)
)

func skillEnds(status string) string {
	return task("notification", "s", `"skip_transcript":true,"status":"`+status+`"`)
}

func commandPrints(text string) string {
	return `{"type":"user","isReplay":true,"uuid":"o","message":{"content":"<local-command-stdout>` + text + `</local-command-stdout>"}}`
}

func TestWhichTurnsAreLocal(t *testing.T) {
	usage, plain := steps(sends("b", "/usage"), initLine), steps(sends("b", "Hello."), initLine)
	withSkills := with(initLine, `"skills":["survey"]`)
	hookBlocks := `{"type":"system","subtype":"informational","content":"No.","prevent_continuation":true}`
	zeroTokens := with(okResult, `"num_turns":26,"usage":{"input_tokens":0}`)
	for name, c := range map[string]struct {
		script []string
		local  bool
	}{
		"a command":                        {then(usage, synthetic("", "Cost."), noModelCall), true},
		"context only":                     {steps(sends("b", "Note.", `"shouldQuery":false`), initLine, rejection, noModelCall), true},
		"a blocked prompt":                 {then(plain, hookBlocks, noModelCall), true},
		"a command on an early CLI":        {then(usage, zeroTokens), true},
		"a command whose result is lost":   {then(usage, synthetic("", "Cost."), initLine), true},
		"a silent one":                     {then(usage, initLine), true},
		"a block whose result is lost":     {then(plain, hookBlocks, initLine), true},
		"a command while an agent is shut": {then(usage, rejection, synthetic("", "Cost."), noModelCall), true},
		"a compaction that is not tried":   {steps(sends("b", "/compact"), compacting, compactionFails("Not enough messages to compact."), noModelCall), true},
		"a skill that a hook blocks":       {steps(sends("b", "/survey"), withSkills, hookBlocks, noModelCall), true},
		"a prompt with no tokens":          {then(plain, zeroTokens), false},
		"a prompt whose result is lost":    {then(plain, initLine), false},
		"verbatim text with a lost result": {steps(sends("b", "/usage", `"client_composed":true`), initLine, initLine), false},
		"a command that the model answers": {then(usage, says("x"), noModelCall), false},
		"a command with a result alone":    {then(usage, with(okResult, `"num_turns":1,"usage":{"input_tokens":9}`)), false},
		"a compaction":                     {steps(sends("b", "/compact"), compacting, initLine, boundary, noModelCall), false},
		"a forked skill, by its task":      {steps(sends("b", "/survey"), skillTask, skillEnds("completed"), initLine, noModelCall), false},
		"by its lines":                     {then(usage, under("forked-command-x", says("x")), noModelCall), false},
		"by the layout of its output":      {then(usage, commandPrints(`\nDone.\n`), noModelCall), false},
		"by the list of skills":            {steps(sends("b", "/survey"), withSkills, synthetic("", "Done."), noModelCall), false},
	} {
		th := start(t, afterFailed...)
		done := bodies[*turns.TurnCompleted](th.do(c.script...))
		if len(done) != 1 || done[0].Status != turns.StatusCompleted || done[0].Local != c.local {
			t.Errorf("%s: the turns are %+v, want one that completes, and local: %t", name, done, c.local)
			continue
		}
		want := map[bool]string{true: drainWake, false: shownWake}[c.local]
		if got := briefs(th.do(says("x"), wakeOK)); got != want {
			t.Errorf("%s: the next wake gives %s, want %s", name, got, want)
		}
	}
}

func TestALocalTurnLeavesTheGateAsItWas(t *testing.T) {
	local := steps(sends("b", "/usage"), initLine, noModelCall)
	check(t, []scenario{
		{"open", then(then(inTurn, okResult), local...), aWake, shownWake},
		{"closed, after two", then(then(afterFailed, local...), sends("c", "/model"), initLine, noModelCall), aWake, drainWake},
		{"closed, by an interrupt", then(then(inTurn, aborted), local...), aWake, drainWake},
	})
}

func TestHowASlashCommandEnds(t *testing.T) {
	compact, survey := steps(sends("a", "/compact"), compacting), steps(sends("a", "/survey"))
	overload := "Error during compaction: API Error: Repeated 529 Overloaded errors."
	keepsOutput := `{"type":"system","subtype":"compact_boundary","compact_metadata":{"preserved_messages":{"uuids":["o"]}}}`
	check(t, []scenario{
		{"an overloaded compaction", compact, steps(compactionFails(overload), compactionFails(overload), initLine, synthetic("", overload), noModelCall),
			"t1: compaction failed overloaded; usage; t1 failed overloaded"},
		{"one with no status lines", compact, steps(initLine, commandPrints("Error: "+overload), noModelCall),
			"t1: compaction interrupted; usage; t1 failed overloaded"},
		{"one that fails by itself", compact, steps(compactionFails("No summary."), noModelCall), "t1: compaction failed unknown; usage; t1 failed unknown"},
		{"an aborted one", compact, steps(compactionFails(abortText), noModelCall), "t1: compaction interrupted; usage; t1 interrupted"},
		{"one that never finishes", then(compact, "interrupt"), steps(noModelCall), "t1: compaction interrupted; usage; t1 interrupted"},
		{"an interrupt that is too late", then(compact, "interrupt"), steps(boundary, noModelCall), "t1: compaction; notice compacted; usage; t1 completed"},
		{"a rejection that is lifted", then(inTurn, rejection, allowed), steps(okResult), "usage; t1 completed"},
		{"another agent's rejection", then(compact, boundary, rejection), steps(noModelCall), "usage; t1 completed"},
		{"an old error that is printed again", then(compact, keepsOutput), steps(commandPrints(limitText), noModelCall), "usage; t1 completed"},

		{"a skill's calls", then(survey, skillTask, skillEnds("completed"), initLine),
			steps(under("forked-command-survey", calls("c", "Bash")), under("forked-command-survey", returns("c"))), "t1: command"},
		{"a stopped skill", then(survey, skillTask), steps(skillEnds("stopped"), initLine, noModelCall), "usage; t1 interrupted"},
		{"a failed one", then(survey, skillTask), steps(skillEnds("failed"), initLine, noModelCall), "usage; t1 failed unknown"},
		{"a rejected one", then(survey, skillTask, rejection), steps(skillEnds("failed"), initLine, noModelCall), "usage; t1 failed usage_limit"},
		{"an answer that reads like an error", then(survey, skillTask, skillEnds("completed"), initLine),
			steps(synthetic("", "API Error: 500 is handled."), noModelCall), "t1: message API Error: 500 is handled.; usage; t1 completed"},
		{"an old CLI's refused skill", then(survey, initLine), steps(commandPrints(`\n`+limitText+`\n`), noModelCall), "usage; t1 failed usage_limit"},
		{"an old CLI's interrupted skill", then(survey, "interrupt"), steps(initLine, noModelCall), "t1 starts [a]; usage; t1 interrupted"},
		{"or one cut short by a prompt for now", then(survey, sends("b", "Go.", `"priority":"now"`)), steps(oldCLI, noModelCall), "t1 starts [a]; usage; t1 interrupted"},
		{"a command that printed before the interrupt", then(survey, "interrupt", initLine, synthetic("", "Done.")), steps(noModelCall),
			"usage; t1 completed local"},

		{"a refused automatic compaction", then(inTurn, says("x"), compacting, compactionFails(limitText)),
			steps(synthetic("invalid_request", "Prompt is too long"), with(okResult, `"is_error":true,"terminal_reason":"blocking_limit"`)),
			"usage; t1 failed usage_limit"},
		{"one that the turn survives", then(inTurn, compacting, compactionFails(limitText), says("x")),
			steps(synthetic("invalid_request", "Prompt is too long"), okResult), "usage; t1 failed context_too_long"},
		{"a command after a lost result", then(inTurn, says("x"), sends("b", "/compact")), steps(compacting, compactionFails(abortText), initLine, initLine),
			"t1 completed; t2 starts [b]; t2: compaction interrupted; t2 interrupted"},
		{"one before any output, while a command waits", then(inTurn, sends("b", "/compact")), steps(compacting, boundary), "t1: compaction; notice compacted"},
		{"one that fails by itself leaves the context too long", then(inTurn, compacting, compactionFails("No summary.")),
			steps(synthetic("invalid_request", "Prompt is too long"), okResult), "usage; t1 failed context_too_long"},
		{"a failure in drain counts once", then(afterFailed, compacting), steps(compactionFails(overload), compactionFails(overload)),
			"drain wake compaction overloaded; drain wake compaction overloaded again"},
		{"a skill that the model runs", then(inTurn, calls("c", "Skill")), steps(skillTask, skillEnds("failed"), returns("c"), okResult),
			"t1: tool; usage; t1 completed"},
		{"a cancelled compaction is no API error", then(compact, "interrupt"), steps(commandPrints("Error: "+abortText), noModelCall),
			"notice command_output; t1: compaction interrupted; usage; t1 interrupted"},
		{"a silent clear is not interrupted", steps(sends("a", "/clear"), "interrupt", initLine), steps(noModelCall),
			"notice context_cleared; usage; t1 completed local"},
		{"nor a command behind a suppressed wake", then(afterFailed, initLine, sends("b", "/x"), "interrupt", wakeOK, initLine), steps(noModelCall),
			"usage; t2 completed local"},
		{"an automatic compaction while one waits", then(inTurn, calls("c", "Bash"), returns("c"), sends("b", "/compact")), steps(compacting, boundary),
			"t1: compaction; notice compacted"},
	})
}

func TestAClearThatPrintsNoReset(t *testing.T) {
	first := steps("accept a", with(initLine, `"session_id":"s"`), okResult)
	renewed := with(initLine, `"session_id":"new"`)
	check(t, []scenario{
		{"shows in the session id", then(first, sends("b", "/clear")), steps(renewed, synthetic("", "(no content)"), noModelCall),
			"t2 starts [b]; notice context_cleared; usage; t2 completed local"},
		{"or in its silence", then(first, sends("b", "/clear"), initLine), steps(noModelCall), "notice context_cleared; usage; t2 completed local"},
		{"and only once", then(first, sends("b", "/clear"), reset), steps(renewed, noModelCall), "usage; t2 completed local"},
		{"a fork is none", then(first, "accept b"), steps(renewed), "t2 starts [b]"},
	})
}

func TestATurnThatAHookEnds(t *testing.T) {
	for fields, want := range map[string]string{
		`"terminal_reason":"hook_stopped"`:                                      "A hook stopped the turn.",
		`"terminal_reason":"stop_hook_prevented"`:                               "A hook stopped the turn.",
		`"terminal_reason":"tool_deferred","deferred_tool_use":{"name":"Bash"}`: "A hook deferred the call of Bash.",
	} {
		expect(t, start(t, then(inTurn, says("x"))...).do(with(okResult, fields)), &turns.Notice{Kind: turns.NoticeHookBlocked, Text: want})
	}
	check(t, []scenario{{"no verdict", inTurn, steps(naming(with(noModelCall, `"prompt_ending":{"kind":"no_verdict"}`), "a")),
		"usage; t1 failed bridge undelivered"}})
}
