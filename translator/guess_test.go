package translator_test

import (
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

const context = `"shouldQuery":false`

var (
	// oldCLI prints no lifecycle lines. newCLI prints none for inputs with no uuid.
	oldCLI, newCLI = initOf("2.1.190"), initOf("2.1.358")
	report         = task("notification", "k")
	// failedWithTask has a report still to come.
	failedWithTask = steps("accept a", oldCLI, calls("c", "Agent"), background("k", "c"), returns("c"), badResult)
	toolRound      = steps(calls("d", "Bash"), returns("d"))
)

func TestWhichInputsACycleIsGiven(t *testing.T) {
	running := steps("accept a", oldCLI)
	queue := steps(sends("", "First."), newCLI, sends("", "Later.", `"priority":"later"`), sends("", "b"), sends("", "c"), sends("", "/usage"),
		sends("", "d"), sends("", "Now.", `"priority":"now"`), aborted)
	check(t, []scenario{
		{"only the first of a burst", steps("accept a", "accept b", "accept c"), steps(oldCLI, okResult, oldCLI),
			"t1 starts [a]; usage; t1 completed; t2 starts [b c]"},
		{"not one that came after the result", then(running, "accept b", okResult, "accept c"), steps(oldCLI, okResult), "t2 starts [b]; usage; t2 completed"},
		{"but it joins those that may be answered", steps("accept a", "accept b", oldCLI, okResult, "accept c"), steps(oldCLI, okResult),
			"t2 starts [b]; c joins t2; usage; t2 completed"},
		{"or that came after a tool result", then(then(running, toolRound...), "accept b", says("x"), okResult, "accept c"), steps(oldCLI, okResult),
			"t2 starts [b]; c joins t2; usage; t2 completed"},
		{"not a command", steps("accept a", "accept b", oldCLI, okResult, sends("c", "/usage")), steps(oldCLI, okResult), "t2 starts [b]; usage; t2 completed"},
		{"nor on a CLI that takes one at a time", steps("accept a", "accept b", initOf("2.0.77"), okResult, "accept c"), steps(initOf("2.0.77"), okResult),
			"t2 starts [b]; usage; t2 completed"},
		{"all, after a lost result", then(running, "accept b", "accept c"), steps(oldCLI), "t1 completed; t2 starts [b c]"},
		{"now is not merged with the one before", steps("accept a", sends("b", "Now.", `"priority":"now"`)), steps(initLine, aborted, initLine),
			"t1 starts [a]; usage; t1 interrupted; t2 starts [b]"},
		{"context is merged only with context", then(running, "accept b", sends("c", "x", context), sends("d", "x", context), "accept e", okResult),
			steps(oldCLI, oldCLI, oldCLI), "t2 starts [b]; t2 completed; t3 starts [c d]; t3 completed local; t4 starts [e]"},
		{"a new CLI goes by priority and kind", queue, steps(newCLI, newCLI, newCLI, newCLI, newCLI),
			"t2 starts [input-7]; t2 completed; t3 starts [input-3 input-4]; t3 completed; t4 starts [input-5]; t4 completed local; " +
				"t5 starts [input-6]; t5 completed; t6 starts [input-2]"},
	})
}

func TestWhichInputsAreFoldedIn(t *testing.T) {
	calling := steps("accept a", oldCLI, calls("d", "Bash"))
	check(t, []scenario{
		{"no command, and no other priority", then(calling, sends("b", "/usage"), sends("c", "x", `"priority":"later"`),
			sends("n", "x", `"priority":"now"`), "accept e", returns("d")), steps(says("x")), "e joins t1; t1: message x"},
		{"a command is not, so a wake stays one", then(failedWithTask, sends("b", "/usage"), oldCLI, calls("d", "Bash"), returns("d"), says("x")),
			steps(wakeOK, oldCLI, noModelCall, oldCLI, says("y")), "drain wake result; usage; usage; t2 completed local; drain wake message"},
		{"nor a prompt that has had no echo", then(steps("accept a", oldCLI, echo("a"), badResult, "accept b", oldCLI), calls("d", "Bash"), returns("d"), says("x")),
			steps(wakeBad, oldCLI, echo("b"), says("Yes.")), "drain wake result server; usage; t2: message Yes."},
		{"context does not show a suppressed wake", then(failedWithTask, oldCLI, calls("d", "Bash"), sends("c", "x", context), returns("d")),
			steps(says("x")), "t2 starts [c]; t2 completed local; drain wake message"},
		{"even if it is named", then(failedWithTask, oldCLI, calls("d", "Bash"), sends("c", "x", context), returns("d")),
			steps(life("c", "started"), naming(says("x"), "c")), "t2 starts [c]; t2 completed local; drain wake message"},
		{"before an interrupt", then(calling, "accept b", returns("d"), "accept c"), steps(marker), "b joins t1"},
		{"before an abort with no mark", then(calling, "accept b", returns("d")), steps(aborted), "b joins t1; usage; t1 interrupted"},
		{"not of a tool", then(calling, "accept b", returns("d")), steps(with(okResult, `"terminal_reason":"aborted_tools"`)), "usage; t1 interrupted"},
		{"not before one in a tool", then(calling, "accept b", returns("d")),
			steps(`{"type":"user","message":{"content":"[Request interrupted by user for tool use]"}}`), ""},
	})
}

func TestAReportPointsToAWake(t *testing.T) {
	answered := with(okResult, `"result":"Yes."`)
	failedAnew := steps("accept", newCLI, calls("c", "Agent"), background("k", "c"), returns("c"), badResult)
	misfolded := steps("accept a", oldCLI, calls("d", "Bash"), "accept b", returns("d"), synthetic("rate_limit", "x"), badResult, oldCLI)
	check(t, []scenario{
		{"so the input waits", then(failedWithTask, "accept b", report), steps(oldCLI, says("x"), wakeOK, oldCLI),
			"drain wake message; drain wake result; usage; t2 starts [b]"},
		{"unless the result has no origin", then(failedWithTask, report, "accept b", oldCLI), steps(answered),
			"t2 starts [b]; t2: message Yes.; usage; t2 completed"},
		{"with an open gate it then joins", steps("accept a", oldCLI, okResult, report, "accept b", oldCLI, says("Yes.")), steps(answered),
			"b joins t2; usage; t2 completed"},
		{"not if the work was stopped", then(failedWithTask, task("notification", "k", `"status":"stopped"`), "accept b"), steps(oldCLI), "t2 starts [b]"},
		{"unless an earlier process left it", steps("accept a", task("notification", "old", `"status":"stopped"`)), steps(oldCLI), ""},
		{"nor before a command's init", then(failedWithTask, sends("b", "/survey"), report), steps(oldCLI), "t2 starts [b]"},
		{"not with no version", then(withTask, report, "accept b"), steps(initLine), "t2 starts [b]"},
		{"on a new CLI, if it came first", then(failedAnew, report, "accept"), steps(newCLI), ""},
		{"and only then", then(failedAnew, "accept", report), steps(newCLI), "t2 starts [input-2]"},
		{"an answer after a wrong fold is noticed", misfolded, steps(answered), "drain wake result; notice late_output; usage"},
		{"nor one that may be a wake's", steps("accept a", oldCLI, calls("d", "Bash"), "accept b", returns("d"), says("x"), background("k", "z"),
			becomes("completed"), badResult, oldCLI), steps(answered), "drain wake result; usage"},
		{"nor one in another process", then(misfolded[:len(misfolded)-1], "exit", oldCLI), steps(answered), "drain wake result; usage"},
		{"a folded input is enough for its result", then(failedWithTask, "accept b", report, oldCLI, calls("d", "Bash"), returns("d"), says("x"),
			sends("c", "/usage")), steps(answered), "usage; t2 completed"},
		{"a wake's is not", misfolded, steps(with(wakeOK, `"result":"Yes."`)), "drain wake result; usage"},
	})
}

func TestEchoes(t *testing.T) {
	echoing := steps("accept a", oldCLI, echo("a"))
	working := then(echoing, calls("c", "Agent"), background("k", "c"), returns("c"), says("x"), becomes("completed"))
	check(t, []scenario{
		{"name a fold", then(then(echoing, "accept b", "accept c"), toolRound...), steps(echo("b"), says("x")), "b joins t1; t1: message x"},
		{"also just before the result", then(echoing, "accept b"), steps(echo("b"), aborted), "b joins t1; usage; t1 interrupted"},
		{"name a batch", then(echoing, "accept b", "accept c", "accept d", okResult), steps(echo("b"), oldCLI, echo("c"), says("x")),
			"t2 starts [b]; c joins t2; t2: message x"},
		{"confirm a guess", echoing, steps(wakeOK), "usage; t1 completed"},
		{"are awaited if a wake may come", then(working, okResult, "accept b"), steps(oldCLI, begins("m"), delta("x"), echo("b"), says("y")),
			"t2 starts [b]; t2: message y"},
		{"and with none it is one", then(working, okResult, "accept b"), steps(oldCLI, says("y")), "t2 starts []; t2: message y"},
		{"a command has none to wait for", then(working, okResult, sends("b", "/usage")), steps(oldCLI), "t2 starts [b]"},
		{"nor is one awaited for a stopped agent", then(working[:len(working)-1], becomes("killed"), okResult, "accept b"), steps(oldCLI, delta("x")),
			"t2 starts [b]; +x"},
		{"the batch's last is the next in priority", then(echoing, sends("b", "x", `"priority":"later"`), "accept c", okResult), steps(oldCLI), "t2 starts [c]"},
		{"a synthetic prompt is none", then(steps("accept", oldCLI, echo("u1"), "accept"), toolRound...), steps(with(echo("n"), `"isSynthetic":true`), says("x")),
			"t1: message x"},
		{"stand for inputs with no uuid", then(steps("accept", oldCLI, echo("u1"), "accept", "accept"), toolRound...), steps(echo("u2"), says("x")),
			"input-2 joins t1; t1: message x"},
		{"give way to lifecycle lines", steps("accept a", life("a", "queued")), steps(echo("a")), ""},
		{"a notification is none", then(steps("accept", oldCLI, echo("u1"), "accept"), toolRound...),
			steps(`{"type":"user","isReplay":true,"uuid":"n","message":{"content":"<task-notification>"}}`, says("x")), "t1: message x"},
	})
}

func TestWithdrawals(t *testing.T) {
	queueCleared := `{"type":"control_response","response":{"request_id":"i","response":{"cancelled":[]}}}`
	check(t, []scenario{
		{"a confirmed cancel", then(inTurn, "accept b", "accept c", cancels("c")), steps(cancelConfirmed), "withdrawn c"},
		{"a refused one", then(inTurn, "accept b", cancels("b")), steps(`{"type":"control_response","response":{"request_id":"x","response":{"cancelled":false}}}`), ""},
		{"the reply to another", then(inTurn, "accept b"), steps(cancelConfirmed), ""},
		{"after its lifecycle line", then(inTurn, "accept b", cancels("b")), steps(life("b", "cancelled"), cancelConfirmed), "withdrawn b"},
		{"the CLI's own refusal", then(inTurn, "accept b"), steps(life("b", "refused")), "dropped b"},
		{"an input that a guess took", then(inTurn, cancels("a")), steps(cancelConfirmed, says("x")), "t1 interrupted undelivered; drain wake message"},
		{"not one that the CLI named", steps("accept a", naming(initLine, "a")),
			steps(`{"type":"control_response","response":{"response":{"cancelled":["a"]}}}`), ""},
		{"one of two that it took", steps("accept a", "accept b", initLine, cancels("a")), steps(cancelConfirmed), ""},
		{"a whole queue", then(inTurn, "accept", "interrupt", "accept"), steps(queueCleared), "withdrawn input-1"},
		{"not of an idle CLI", steps("accept", "interrupt"), steps(queueCleared), ""},
	})
}

func TestAnInterruptedWakeClosesTheGate(t *testing.T) {
	check(t, []scenario{{"", steps(initLine, "interrupt"), steps(marker, aborted, initLine, says("x")),
		"t1 starts []; usage; t1 interrupted; drain wake message"}})
}

func TestAHeldResultGivesItsTokensToNoOtherTurn(t *testing.T) {
	overlapped := steps(initLine, says("First."), initLine, says("Second."))
	counted := func(text string) string { return with(wakeOK, `"usage":{"input_tokens":7},"result":"`+text+`"`) }
	for name, c := range map[string]struct {
		script []string
		own    bool
	}{
		"its own text":      {then(overlapped, counted("Second.")), true},
		"an earlier text":   {then(overlapped, counted("First.")), false},
		"an unseen failure": {then(overlapped, with(wakeBad, `"usage":{"input_tokens":7}`)), false},
		"lifecycle lines":   {then(overlapped, life("z", "queued"), counted("Second.")), false},
	} {
		if got := bodies[*turns.TurnCompleted](start(t).do(c.script...))[1].Usage; (got != nil) != c.own {
			t.Errorf("with %s the second turn has the usage %v", name, got)
		}
	}
}

func TestSettledAndWakeMayFollow(t *testing.T) {
	launched := func(fields string) []string {
		return then(inTurn, calls("c", "Agent"), with(background("k", "c"), fields), returns("c"), says("x"))
	}
	agent, shell := launched(`"task_type":"local_agent"`), launched(`"task_type":"local_bash"`)
	for name, c := range map[string]struct {
		script             []string
		settled, mayFollow bool
	}{
		"at first":                 {nil, true, false},
		"a pending input":          {steps("accept a"), false, false},
		"a turn":                   {steps("accept a", life("a", "started")), false, false},
		"a suppressed cycle":       {then(afterFailed, initLine), false, false},
		"a request":                {steps(asks), false, false},
		"an agent":                 {then(agent, okResult), false, true},
		"an agent begun in drain":  {then(afterFailed, background("k", "z")), false, true},
		"a shell":                  {then(shell, okResult), true, true},
		"a watcher":                {then(launched(`"ambient":true`), okResult), true, false},
		"work that has ended":      {then(agent, okResult, report), true, true},
		"and has had its wake":     {then(agent, okResult, report, initLine, wakeOK), true, false},
		"one wake for two":         {then(agent, background("j", "z"), report, task("notification", "j"), okResult, initLine, wakeOK), true, true},
		"work that is folded in":   {then(then(then(agent, report), toolRound...), says("y"), okResult), true, false},
		"or ends too late for it":  {then(then(agent, toolRound...), report, says("y"), okResult), true, true},
		"a stopped shell":          {then(shell, okResult, task("notification", "k", `"status":"stopped"`)), true, false},
		"a stopped agent":          {then(agent, okResult, task("notification", "k", `"status":"stopped"`)), true, true},
		"until the next cycle":     {then(agent, okResult, becomes("killed"), "accept b", initLine, okResult), true, false},
		"a wake that a guess took": {then(agent, okResult, report, "accept b", initLine, wakeOK), false, false},
		"a watcher that has ended": {then(launched(`"ambient":true`), okResult, report), true, false},
		"unknown housekeeping":     {steps(with(report, `"skip_transcript":true`)), true, false},
		"an exit":                  {then(agent, okResult, report, "exit"), true, false},
	} {
		if s := start(t, c.script...).State(); s.Settled != c.settled || s.WakeMayFollow != c.mayFollow {
			t.Errorf("%s: settled is %t, and a wake may follow: %t", name, s.Settled, s.WakeMayFollow)
		}
	}
}

func TestBackgroundRuns(t *testing.T) {
	shell := with(background("k", "c"), `"task_type":"local_bash"`)
	inDrain := then(afterFailed, initLine, calls("c", "Bash"), shell, returns("c"), wakeOK)
	waitedFor := then(afterFailed, initLine, calls("c", "Bash"), task("started", "k", `"task_type":"local_bash","is_backgrounded":false,"tool_use_id":"c"`))
	for name, c := range map[string]struct {
		script []string
		want   bool
	}{
		"no work":                           {afterFailed, false},
		"a shell that is shown":             {then(inTurn, shell, okResult), true},
		"a shell that began in drain":       {inDrain, true},
		"an agent that began in drain":      {then(afterFailed, background("k", "c")), true},
		"a shell that its call waits for":   {waitedFor, false},
		"a shell that outlives such a call": {then(waitedFor, returns("c")), true},
		"a shell that has ended":            {then(inDrain, becomes("completed")), false},
		"a shell whose process is gone":     {then(inDrain, "exit"), false},
		"ambient work":                      {then(inTurn, with(shell, `"ambient":true`)), false},
	} {
		th := start(t, c.script...)
		th.restore()
		if got := th.State().BackgroundRuns; got != c.want {
			t.Errorf("%s: BackgroundRuns is %t", name, got)
		}
	}
}
