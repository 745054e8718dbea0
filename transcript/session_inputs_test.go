package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
)

var (
	apiError = row("assistant", "e", `"isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[{"type":"text","text":"API Error: 500"}]}`)
	turnEnd  = systemRow("d", "turn_duration", "")
)

func TestWhatTheTerminalSendsByItself(t *testing.T) {
	const isMeta, goesOn = `"isMeta":true`, `"origin":{"kind":"auto-continuation"}`
	scheduled := userRow("w", "Look.", isMeta)
	runScenarios(t, trace, map[string]scenario{
		"its retry is an input":        {rows(ask, apiError, turnEnd, userRow("w", "Go on.", isMeta, goesOn), final), "A: server | Go on.: completed"},
		"and so is a plan":             {rows(ask, apiError, userRow("w", "Do it.", goesOn), final), "A: server | Do it.: completed"},
		"a scheduled prompt is a wake": {rows(ask, reply, turnEnd, scheduled, final), "A: completed | wake: completed"},
		"which mends no failure":       {rows(ask, apiError, systemRow("d", "scheduled_task_fire", ""), scheduled, final), "A: server"},
		"known by its id":              {rows(with(ask, `"promptId":"p"`), apiError, with(scheduled, `"promptId":"q"`), final), "A: server"},
		"or by the queue":              {rows(ask, apiError, queueRow("enqueue", "Look."), queueRow("dequeue", ""), scheduled, final), "A: server"},
		"a nudge is part of its turn":  {rows(with(ask, `"promptId":"p"`), apiError, with(scheduled, `"promptId":"p"`), final), "A: completed"},
		"nor is one in mid-turn":       {rows(with(ask, `"promptId":"p"`), stopsFor("tool_use", reply), with(scheduled, `"promptId":"q"`), final), "A: completed"},
		"or after an answer to one":    {rows(ask, reply, turnEnd, textRow("2", "Two."), scheduled, final), "A: completed"},
		"a wake's interrupt is its own": {
			rows(ask, reply, turnEnd, scheduled, userRow("i", "[Request interrupted by user]")), "A: completed | wake: interrupted",
		},
		"a retry's second row": {rows(ask, apiError, userRow("w", "Go on.", isMeta, goesOn), userRow("x", "[Image]", isMeta, goesOn), final), "A: server | Go on.: completed"},
		"a retry that is folded in": {
			rows(ask, call, back, attachment(`"type":"queued_command","prompt":"Go on.",`+isMeta+","+goesOn), final), "A + Go on.: completed",
		},
		"a resume that goes on": {
			rows(ask, apiError, userRow("w", "Continue from where you left off.", isMeta), final), "A: server | Continue from where you left off.: completed",
		},
		"and one that does not":         {rows(ask, reply, turnEnd, userRow("w", "Continue from where you left off.", isMeta), filler, again, final), "A: completed | B: completed"},
		"a note that nothing answers":   {rows(ask, reply, turnEnd, scheduled, again, final), "A: completed | B: completed"},
		"a person may paste its report": {rows(userRow("a", report, `"origin":{"kind":"human"},"promptSource":"typed"`), reply), report + ": completed"},
		"or its feedback": {
			rows(userRow("a", "Stop hook feedback: [x]", `"origin":{"kind":"human"},"promptSource":"typed"`), reply), "Stop hook feedback: [x]: completed",
		},
	})
}

func TestNoQueuedPromptIsLostToAnotherEntry(t *testing.T) {
	const note = `{"task_id":"k","tool_use_id":"c","description":"Lint","task_type":"local_bash"}`
	var (
		image          = row("user", "i", `"message":{"content":[{"type":"image","source":{}}]}`)
		shell          = userRow("m", "<bash-input>ls</bash-input>")
		queued, leaves = func(text string) string { return queueRow("enqueue", text) }, queueRow("dequeue", "")
		folded         = queueRow("remove", "")
	)
	runScenarios(t, trace, map[string]scenario{
		"a task's note":   {rows(ask, call, queued(note), queued("B"), back, folded, reply, folded), "A + B: completed"},
		"that gets a row": {rows(ask, reply, queued(note), leaves, userRow("w", note), final), "A: completed | wake: completed"},
		"one of its time, with no type": {
			rows(with(ask, `"version":"2.1.49"`), call, queued(`{"task_id":"k"}`), back, folded, reply), "A: completed",
		},
		"a program's prompt that is like it": {rows(userRow("a", `{"task_id":"k","description":"Fix"}`), reply), `{"task_id":"k","description":"Fix"}: completed`},
		"or has more":                        {rows(userRow("a", `{"task_id":"k","task_type":"local_x","n":1}`), reply), `{"task_id":"k","task_type":"local_x","n":1}: completed`},
		"an image behind a renamed command": {
			rows(queued("/cost"), queued(""), queued("B"), leaves, userRow("m", "<command-name>/usage</command-name>"), leaves, image, call, folded, back, reply),
			"/usage: local | ? + B: completed",
		},
		"a shell command that only the queue has left": {rows(queued("ls"), shell), "! ls: local"},
		"a prompt in one row with a report":            {rows(queued("A"), queued(report), leaves, leaves, userRow("a", "A\n"+report), reply), "A\n" + report + ": completed"},
		"two in one row with an image": {
			rows(queued("A"), queued("B"), leaves, leaves, row("user", "i", `"message":{"content":[{"type":"image"},{"type":"text","text":"A\nB"}]}`), reply),
			"A\nB: completed",
		},
		"whose row is damaged": {
			rows(ask, apiError, queued("B"), leaves, `{"type":"us}`, final), "skipped the line is not valid JSON, or is cut short | A: server | B: completed",
		},
		"or any row after a turn's end": {
			rows(ask, apiError, turnEnd, `{"type":"us}`, final), "skipped the line is not valid JSON, or is cut short | A: server | ?: completed",
		},
		"JSON of a person's":        {rows(ask, call, queued(`{"a":1}`), back, folded, reply), `A + {"a":1}: completed`},
		"an image behind a command": {rows(queued(""), queued("B"), shell, leaves, image, call, folded, back, reply), "! ls: local | ? + B: completed"},
		"which was queued itself": {
			rows(queued("ls"), queued(""), queued("B"), leaves, shell, leaves, image, call, folded, back, reply), "! ls: local | ? + B: completed",
		},
		"two in one row":        {rows(queued("A"), queued("B"), leaves, leaves, userRow("a", "A\nB"), reply), "A + B: completed"},
		"with more than theirs": {rows(queued("A"), queued("B"), leaves, leaves, userRow("a", "A\nB\nC"), reply), "A\nB\nC: completed"},
	})
}

func TestABudgetStopShowsInTheNextReading(t *testing.T) {
	used := func(id string, dollars float64) string {
		return row("attachment", id, fmt.Sprintf(`"attachment":{"type":"budget_usd","used":%v,"total":1}`, dollars))
	}
	saved := func(dollars float64) string {
		return fmt.Sprintf(`{"type":"cost-state","sessionId":"s","totalCostUSD":%v}`, dollars)
	}
	savedTokens := func(input int) string {
		return with(saved(2), fmt.Sprintf(`"modelUsage":{"opus":{"inputTokens":%d}}`, input))
	}
	usage := userRow("m", "<command-name>/usage</command-name>")
	agent := with(back, `"toolUseResult":{"isAsync":true,"agentId":"k","description":"K"}`)
	runScenarios(t, trace, map[string]scenario{
		"at the exit":                 {rows(ask, used("u", 0), call, saved(1.5)), "A: budget"},
		"after an answer":             {rows(ask, used("u", 0), reply, saved(1)), "A: budget"},
		"at the next prompt":          {rows(ask, used("u", 0), call, again, used("v", 1.5)), "A: budget | B: budget"},
		"within the budget":           {rows(ask, used("u", 0), reply, again, used("v", 0.5), final, saved(0.9)), "A: completed | B: completed"},
		"an exit within it":           {rows(ask, used("u", 0), call, saved(0.5)), "A: exited"},
		"each process has its own":    {rows(ask, used("u", 0), reply, saved(0.9), again, used("v", 0), final, saved(1.8)), "A: completed | B: completed"},
		"and can spend it":            {rows(ask, used("u", 0), reply, saved(0.9), again, used("v", 0), final, saved(2)), "A: completed | B: budget"},
		"a fork's past is not in it":  {rows(ask, reply, again, used("v", 0), final, saved(9)), "A: completed | B: completed"},
		"but its open call is":        {rows(ask, reply, again, used("v", 0), call, saved(9)), "A: completed | B: budget"},
		"a CLI that counts from zero": {rows(ask, reply, saved(5), again, used("v", 0), final, saved(1.5)), "A: completed | B: budget"},
		"an agent has spent it later": {rows(ask, used("u", 0), call, agent, reply, savedTokens(30)), "A: completed | task K interrupted"},
		"or has spent nothing":        {rows(ask, used("u", 0), call, agent, reply, savedTokens(20)), "A: budget | task K interrupted"},
		"or a call was open":          {rows(ask, used("u", 0), call, agent, bashRow("d"), savedTokens(30)), "A: budget | task K interrupted"},
		"or it was an earlier process's": {
			rows(ask, call, agent, reply, saved(0.5), again, used("u", 0), final, savedTokens(90)), "A: completed | B: budget | task K interrupted",
		},
		"past a local command":           {rows(ask, used("u", 0), reply, usage, saved(1)), "A: budget | /usage: local"},
		"a compaction may have spent it": {rows(ask, used("u", 0), reply, boundary("manual"), userRow("m", "<command-name>/compact</command-name>"), saved(1)), "A: completed | /compact: completed"},
		"another cap comes first":        {rows(ask, used("u", 0), call, back, attachment(`"type":"max_turns_reached"`), saved(1)), "A: max_turns"},
	})
}

func TestASummaryFollowsItsCompaction(t *testing.T) {
	notices := func(events []turns.Event) string {
		var all []string
		for _, e := range events {
			if n, ok := e.Body.(*turns.Notice); ok {
				all = append(all, fmt.Sprint(e.Turn, " ", n.Kind, ": ", n.Text))
			}
		}
		return strings.Join(all, " | ")
	}
	summary := userRow("s", "We read.", `"isCompactSummary":true`)
	runScenarios(t, notices, map[string]scenario{
		"in mid-turn":        {rows(ask, call, back, boundary("auto"), summary, reply), "t1 compacted: The context was summarised. | t1 summary: We read."},
		"that quotes a mark": {rows(ask, userRow("s", "[Request interrupted by user]", `"isCompactSummary":true`), reply), " summary: [Request interrupted by user]"},
		"by a command": {
			rows(ask, reply, boundary("manual"), summary, userRow("m", "<command-name>/compact</command-name>")),
			"t2 compacted: The context was summarised. | t2 summary: We read.",
		},
	})
}

func TestABudgetStopNamesItsBudgetAndItsSubagentsCalls(t *testing.T) {
	session := chained(ask, attachment(`"type":"budget_usd","used":0,"total":0.25`), callRow("c", "Look."), `{"type":"cost-state","sessionId":"s","totalCostUSD":1}`)
	agent := chained(userRow("k0", "Look.", ofAgent, at(50)), bashRow("k1", ofAgent, at(51)))
	for _, e := range checked(t, folder(session, map[string]string{"s/subagents/agent-k.jsonl": agent, "s/subagents/agent-k.meta.json": `{"toolUseId":"c"}`})) {
		switch b := e.Body.(type) {
		case *turns.DrainSuppressed:
			t.Errorf("%+v is suppressed", b)
		case *turns.TurnCompleted:
			if b.Error.Message != "Reached maximum budget ($0.25)" {
				t.Errorf("the message is %q", b.Error.Message)
			}
		}
	}
}

func TestAPlanThatGoesOnInAnotherFileHasNotFailed(t *testing.T) {
	const saved = `{"type":"cost-state","sessionId":"s"}`
	runScenarios(t, trace, map[string]scenario{
		"in the terminal": {rows(ask, toolRow("c", "ExitPlanMode", "{}", `"entrypoint":"cli"`), saved), "A: completed"},
		"but for a host":  {rows(ask, toolRow("c", "ExitPlanMode", "{}", `"entrypoint":"sdk-ts"`), saved), "A: exited"},
	})
}

func TestAForkSavesKeptMessagesAfterTheirCompaction(t *testing.T) {
	keeps := func(last string) string {
		return systemRow("k", "compact_boundary", "", at(9), `"compactMetadata":{"trigger":"manual","preservedSegment":{"tailUuid":"`+last+`"}}`)
	}
	summary, command := userRow("s", "Summary.", `"isCompactSummary":true`), userRow("m", "<command-name>/compact</command-name>")
	const want = "A: completed | /compact: completed"
	runScenarios(t, trace, map[string]scenario{
		"they come first":        {rows(ask, keeps("1"), summary, reply, command), want},
		"under uuids of its own": {rows(ask, keeps("gone"), summary, reply, command), want},
		"or never come":          {rows(ask, reply, keeps("gone"), summary, command), want},
	})
}

// A redacted copy must mean the same in all that only a session file has.
func TestRedactionKeepsWhatOnlyASessionFileHas(t *testing.T) {
	facts := func(events []turns.Event) (all []string) {
		for _, e := range events {
			switch b := e.Body.(type) {
			case *turns.SessionUpdated:
				all = append(all, fmt.Sprint("a fork: ", b.ForkedFrom != ""))
			case *turns.Notice:
				all = append(all, fmt.Sprint(b.Kind, b.Turns, b.Restored))
			case *turns.UsageUpdated:
				all = append(all, fmt.Sprint(b.ContextUsed, b.Partial))
			case *turns.TurnCompleted:
				all = append(all, fmt.Sprint(len(b.Inputs), b.Status))
			}
		}
		return all
	}
	advised := strings.Replace(reply, `"usage":{`, `"usage":{"iterations":[{"type":"message","input_tokens":3}],`, 1)
	for name, text := range map[string]string{
		"a fork that returns to a branch": chained(with(ask, `"forkedFrom":{"sessionId":"p"}`), advised, again, final, userRow("d", "C", childOf("1")), textRow("8", "Eight."),
			userRow("e", "D", childOf("9")), boundary("auto"), userRow("s", "[Request interrupted by user] it said.", `"isCompactSummary":true`), textRow("7", "Seven.")),
		"only a wake":  chained(userRow("w", "Hi.", `"origin":{"kind":"peer"}`), reply),
		"a cut result": strings.Join(rows(initLine, `{"duration_api_ms":1,"result":"Hi`, initLine, okResult), "\n"),
	} {
		var redacted strings.Builder
		if err := transcript.Reader(strings.NewReader(text)).Redact(&redacted); err != nil {
			t.Fatal(err)
		}
		if got, want := facts(mustReplay(t, redacted.String())), facts(mustReplay(t, text)); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestMergedPromptsKeepTheirRowsID(t *testing.T) {
	text := chained(queueRow("enqueue", "A"), queueRow("enqueue", "B"), userRow("a", "A\nB"), reply)
	if got := story(mustReplay(t, text)); got != "[a queued-2] completed" {
		t.Errorf("got %s", got)
	}
}

func TestTheWaitForAReadingIsBounded(t *testing.T) {
	all := slices.Concat(rows(ask, attachment(`"type":"budget_usd","used":0,"total":1`), reply, again), slices.Repeat(rows(`{"type":"note"}`), 100))
	in := strings.NewReader(chained(all...))
	for e, err := range transcript.Reader(iotest.OneByteReader(in)).Events() {
		if err != nil {
			t.Fatal(err)
		}
		if e.Type() == turns.TypeTurnCompleted {
			break
		}
	}
	if in.Len() == 0 {
		t.Error("the first turn ended only with the input")
	}
}

func TestATaskOfADeadProcessDoesNotEndAgain(t *testing.T) {
	text := chained(ask, call, with(back, `"toolUseResult":{"backgroundTaskId":"k"}`), bashRow("d"),
		again, toolRow("o", "TaskStop", `{"task_id":"k"}`), resultRow("o", "Stopped."), final)
	for _, e := range mustReplay(t, text) {
		if notice, is := e.Body.(*turns.Notice); is {
			t.Errorf("got %+v", notice)
		}
	}
}
