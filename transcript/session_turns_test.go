package transcript_test

import (
	"fmt"
	"strings"
	"testing"
)

var (
	ask, reply   = userRow("a", "A"), textRow("1", "One.")
	again, final = userRow("b", "B"), textRow("9", "Nine.")
	call, back   = bashRow("c"), resultRow("c", "ok")
	filler       = row("assistant", "f", `"message":{"model":"<synthetic>","content":[{"type":"text","text":"No response requested."}]}`)
	caveat       = userRow("v", "<local-command-caveat>Caveat</local-command-caveat>", `"isMeta":true`)
)

func stopsFor(reason, text string) string {
	return strings.Replace(text, `"model"`, fmt.Sprintf(`"stop_reason":%q,"model"`, reason), 1)
}

func boundary(trigger string) string {
	return systemRow("k", "compact_boundary", "Compacted", newRoot, fmt.Sprintf(`"compactMetadata":{"trigger":%q}`, trigger))
}

func attachment(fields string) string { return row("attachment", "t", `"attachment":{`+fields+`}`) }

func TestATurnIsExitedOnlyOnEvidence(t *testing.T) {
	const both = "A: completed | B: completed"
	runScenarios(t, trace, map[string]scenario{
		"a result before its call": {rows(ask, with(back, childOf("c")), bashRow("c", childOf("a")), textRow("1", "One.", childOf("r-c")), again, final), both},
		"a result that a compaction lost": {
			rows(ask, call, boundary("auto"), userRow("s", "Summary.", `"isCompactSummary":true`), reply, again, final), both,
		},
		"a result that is missing before a response": {rows(ask, call, reply, again, final), both},
		"a tool of the API's own":                    {rows(ask, toolRow("srvtoolu_1", "advisor", "{}"), again, final), both},
		"a tool that ends the turn":                  {rows(ask, call, with(back, `"toolEndsTurn":true`), again, final), both},
		"a filler after a finished turn":             {rows(ask, reply, filler, again, final), both},
		"a call that never returned":                 {rows(ask, call, again, final), "A: exited | B: completed"},
		"a filler after a result":                    {rows(ask, call, back, filler, again, final), "A: exited | B: completed"},
		"no answer at the end":                       {rows(ask, reply, again), "A: completed | B: exited"},
		"a steer after a result":                     {rows(ask, stopsFor("tool_use", call), back, again, final), "A: interrupted | B: completed"},
		"a steer in mid-message":                     {rows(ask, with(reply, `"isAbortedMidStream":true`), again, final), "A: interrupted | B: completed"},
		"a wake during a call":                       {rows(ask, call, userRow("w", report), back, reply), "A: completed"},
		"a wake after a death":                       {rows(ask, call, userRow("w", report), reply), "A: exited"},
		"a command during a call": {
			rows(ask, call, systemRow("m", "local_command", "<command-name>/status</command-name>"), back, reply, again, final),
			"A: completed | /status: local | B: completed",
		},
		"a wake cuts nothing short":      {rows(ask, call, back, userRow("w", report), reply), "A: completed | wake: completed"},
		"a compaction, then a steer":     {rows(ask, call, boundary("auto"), again, final), "A: interrupted | B: completed"},
		"totals while an answer is owed": {rows(ask, call, back, `{"type":"cost-state"}`), "A: exited"},
		"a death ends what was queued or running": {
			rows(ask, call, with(back, `"toolUseResult":{"backgroundTaskId":"k"}`), bashRow("d"), queueRow("enqueue", "Lost"),
				queueRow("enqueue", ""), queueRow("dequeue", ""), again, final, queueRow("enqueue", report)),
			"A: exited | task ls interrupted | dropped Lost | B: completed",
		},
		"max turns":               {rows(ask, call, back, attachment(`"type":"max_turns_reached"`)), "A: max_turns"},
		"a hook stops the prompt": {rows(ask, userRow("h", "Operation stopped by hook: No."), again, final), "A: local | B: completed"},
	})
}

func TestWhoseWordsTheyAre(t *testing.T) {
	const (
		joined   = "A + Also: completed"
		teammate = `<teammate-message teammate_id="x">Hi</teammate-message>`
	)
	enqueue, folded := queueRow("enqueue", "Also"), attachment(`"type":"queued_command","prompt":"Also"`)
	beside := func(text string) string {
		return strings.Replace(back, "}]", fmt.Sprintf(`},{"type":"text","text":%q}]`, text), 1)
	}
	runScenarios(t, trace, map[string]scenario{
		"only in the queue":       {rows(ask, call, enqueue, back, queueRow("remove", ""), reply), joined},
		"removed by its text":     {rows(ask, call, queueRow("enqueue", "Later"), enqueue, back, queueRow("remove", "Also"), reply), joined + " | dropped Later"},
		"with an attachment too":  {rows(ask, call, enqueue, back, queueRow("remove", ""), folded, reply), joined},
		"the attachment is first": {rows(ask, call, enqueue, back, folded, queueRow("remove", ""), reply), joined},
		"the same words twice": {
			rows(ask, call, enqueue, enqueue, back, queueRow("remove", ""), queueRow("remove", ""), reply), "A + Also + Also: completed",
		},
		"dequeued":                  {rows(ask, queueRow("enqueue", "B"), reply, queueRow("dequeue", ""), again, final), "A: completed | B: completed"},
		"taken back":                {rows(ask, enqueue, queueRow("popAll", "Also"), reply), "A: completed"},
		"cancelled":                 {rows(ask, call, enqueue, queueRow("remove", "Also", `"reason":"cancelled"`), back, reply), "A: completed"},
		"a queued report":           {rows(ask, call, queueRow("enqueue", report), back, queueRow("remove", ""), reply), "A: completed"},
		"typed while approving":     {rows(ask, call, beside("Also"), reply), joined},
		"the CLI's note beside":     {rows(ask, call, beside("<system-reminder>Mind.</system-reminder>"), reply), "A: completed"},
		"an IDE's context":          {rows(userRow("a", "<ide_opened_file>f</ide_opened_file>\nA"), reply), "A: completed"},
		"a teammate":                {rows(ask, reply, userRow("w", teammate), final), "A: completed | wake: completed"},
		"an introduced teammate":    {rows(ask, reply, userRow("w", "Another session sent this:\n"+teammate), final), "A: completed | wake: completed"},
		"a person who quotes one":   {rows(userRow("a", "Why <teammate-message>?"), reply), "Why <teammate-message>?: completed"},
		"words around a quoted one": {rows(userRow("a", "Why:\n"+teammate+"\nFix it."), reply), "Why:\n" + teammate + "\nFix it.: completed"},
		"one that a person sent":    {rows(userRow("a", teammate, `"origin":{"kind":"human"}`), reply), teammate + ": completed"},
		"a teammate's block beside a person's": {
			rows(row("user", "a", fmt.Sprintf(`"message":{"content":[{"type":"text","text":%q},{"type":"text","text":"A"}]}`, teammate)), reply), "A: completed",
		},
		"words like the CLI's": {
			rows(userRow("a", "Stop hook feedback: why?"), reply, userRow("b", "<bash-input>ls</bash-input>?"), textRow("2", "Two."),
				userRow("d", "[Request interrupted by user]", `"promptSource":"sdk"`), final),
			"Stop hook feedback: why?: completed | <bash-input>ls</bash-input>?: completed | [Request interrupted by user]: completed",
		},
		"a tool's own remark": {rows(ask, call, beside("Tool loaded."), reply), "A: completed"},
		"a command waits while a prompt joins": {
			rows(ask, call, queueRow("enqueue", "/x"), enqueue, back, queueRow("remove", ""), reply, queueRow("popAll", "")), joined,
		},
		"an attachment corrects a guess": {
			rows(ask, call, queueRow("enqueue", "Later"), enqueue, back, queueRow("remove", ""), folded, reply), joined + " | dropped Later",
		},
		"an attachment takes its removal with it": {
			rows(ask, call, enqueue, queueRow("enqueue", "Later"), back, folded, queueRow("remove", ""), reply), joined + " | dropped Later",
		},
		"an attachment with context": {
			rows(ask, call, enqueue, back, queueRow("remove", ""), strings.Replace(folded, "Also", "<ide_x>f</ide_x> Also", 1), reply), joined,
		},
		"joined, and never answered": {rows(ask, call, enqueue, back, queueRow("remove", ""), again, final), "A + Also: interrupted | B: completed"},
		"removed after the answer":   {rows(ask, enqueue, queueRow("remove", "", at(9)), with(reply, at(5))), "A: completed"},
		"blocked by a hook in mid-turn": {
			rows(ask, call, back, systemRow("h", "informational", "UserPromptSubmit operation blocked by hook:\nNo.\n\nOriginal prompt: Also"), reply), joined,
		},
		"two that left together": {rows(with(ask, `"promptId":"p"`), with(again, `"promptId":"p"`), reply), "A + B: completed"},
	})
}

func TestSlashCommandsEndAsTheyDoLive(t *testing.T) {
	command := func(name string) string { return userRow("m", "<command-name>"+name+"</command-name>") }
	output := func(text string) string {
		return userRow("o", "<local-command-stdout>"+text+"</local-command-stdout>")
	}
	runScenarios(t, trace, map[string]scenario{
		"local":        {rows(caveat, command("/usage"), output("None.")), "/usage: local"},
		"unknown":      {rows(caveat, userRow("m", "Unknown skill: nope")), "/nope: local"},
		"for a prompt": {rows(userRow("m", "<command-message>x</command-message><command-name>/x</command-name>"), reply), "/x: completed"},
		"a compaction": {rows(ask, reply, boundary("manual"), caveat, command("/compact"), output("Compacted")), "A: completed | /compact: completed"},
		"one that a terminal saves twice": {
			rows(ask, reply, userRow("b", "/compact"), with(boundary("manual"), `"logicalParentUuid":"1"`), caveat, command("/compact"), output("Compacted")),
			"A: completed | /compact: completed",
		},
		"with words on a line of their own": {rows(userRow("b", "/compact\nx"), boundary("manual"), command("/compact")), "/compact\nx: completed"},
		"one under another id": {
			rows(userRow("b", "/compact", `"promptId":"p"`), with(command("/compact"), `"promptId":"q"`)), "/compact: interrupted | /compact: local",
		},
		"one that is typed again": {rows(userRow("b", "/compact"), userRow("d", "/compact"), boundary("manual")), "/compact: interrupted | /compact: completed"},
		"and that was killed":     {rows(ask, reply, userRow("b", "/compact")), "A: completed | /compact: exited"},
		"one that fails": {
			rows(ask, reply, caveat, command("/compact"), output("Error during compaction: API Error: 529 Overloaded")), "A: completed | /compact: overloaded",
		},
	})
}

func TestRewindsAndCopies(t *testing.T) {
	const two = "A: completed | B: completed"
	third := func(fields ...string) string { return userRow("d", "C", fields...) }
	last := textRow("8", "Eight.")
	copied := func(text, id string, fields ...string) string {
		return with(uuidField.ReplaceAllString(text, `"uuid":"`+id+`"`), fields...)
	}
	runScenarios(t, trace, map[string]scenario{
		"two prompts with one parent": {rows(ask, reply, again, final, third(childOf("1")), last), two + " | rewound [t2] | C: completed"},
		"a new root":                  {rows(ask, reply, again, final, third(newRoot), last), two + " | rewound [t1 t2] | C: completed"},
		"a turn is abandoned once": {
			rows(ask, reply, again, final, third(childOf("1")), last, userRow("e", "D", childOf("1")), textRow("7", "Seven.")),
			two + " | rewound [t2] | C: completed | rewound [t3] | D: completed",
		},
		"a return to a branch that was left": {
			rows(ask, reply, again, final, third(childOf("1")), last, userRow("e", "D", childOf("9")), textRow("7", "Seven.")),
			two + " | rewound [t2] | C: completed | rewound [t3] | restored [t2] | D: completed",
		},
		"a plan that clears the context": {
			rows(ask, reply, userRow("b", "Implement the following plan:", newRoot), final), "A: completed | Implement the following plan:: completed",
		},
		"in whatever words": {rows(ask, reply, with(again, newRoot, `"planContent":"x"`), final), two},
		"a plan in mid-conversation can be rewound": {
			rows(ask, reply, with(again, `"planContent":"x"`), final, third(newRoot), last), two + " | rewound [t1 t2] | C: completed",
		},
		"a first plan that is edited": {
			rows(with(ask, `"planContent":"x"`), reply, with(again, newRoot, `"planContent":"y"`), final), "A: completed | rewound [t1] | B: completed",
		},
		"a second plan that is accepted": {
			rows(with(ask, `"planContent":"x"`), toolRow("c", "ExitPlanMode", "{}"), back, reply, with(again, newRoot, `"planContent":"y"`), final), two,
		},
		"a return to two turns": {
			rows(ask, reply, again, final, third(newRoot), last, userRow("e", "D", childOf("9")), textRow("7", "Seven.")),
			two + " | rewound [t1 t2] | C: completed | rewound [t3] | restored [t1 t2] | D: completed",
		},
		"a return to a command that was passed over": {
			rows(ask, reply, userRow("m", "<command-name>/exit</command-name>"), with(again, childOf("1")), final, third(childOf("m")), last),
			"A: completed | /exit: local | B: completed | rewound [t3] | C: completed",
		},
		"a summary of some messages": {
			rows(ask, reply, again, final, systemRow("k", "compact_boundary", "", `"logicalParentUuid":"1","compactMetadata":{"trigger":"manual","messagesSummarized":2}`)), two,
		},
		"a parent that was never written": {rows(ask, reply, with(again, childOf("gone")), final), two},
		"a parent inside the last turn":   {rows(ask, call, back, reply, with(again, childOf("r-c")), final), two},
		"past a local command": {
			rows(ask, reply, userRow("m", "<command-name>/exit</command-name>"), with(again, childOf("1")), final), "A: completed | /exit: local | B: completed",
		},
		"another session's file follows": {
			rows(ask, reply, strings.Replace(with(again, newRoot), `"s"`, `"s2"`, 1), final), two,
		},
		"then a /compact": {
			rows(ask, reply, again, final, with(boundary("manual"), `"logicalParentUuid":"1"`), userRow("m", "<command-name>/compact</command-name>")),
			two + " | rewound [t2] | /compact: completed",
		},
		"then a wake":            {rows(ask, reply, again, final, userRow("w", report, childOf("1")), last), two + " | rewound [t2] | wake: completed"},
		"a summary is no root":   {rows(ask, reply, userRow("s", "Summary.", `"isCompactSummary":true`, newRoot), again, final), two},
		"no row names a parent":  {rows(with(ask, newRoot), with(reply, newRoot), with(again, newRoot), with(final, newRoot)), two},
		"a warm-up before it":    {rows(userRow("k0", "Warmup", ofAgent), textRow("k1", "Ready.", ofAgent), with(ask, newRoot), reply), "A: completed"},
		"the same words at once": {rows(ask, with(reply, at(0)), copied(ask, "a2", at(0)), final), "A: completed | A: completed"},
		"the history again":      {rows(ask, reply, copied(ask, "a2", newRoot, at(0)), copied(reply, "12", at(1)), again, final), two},
		"the same words later": {
			rows(ask, reply, copied(ask, "a2", at(2)), final), "A: completed | A: completed",
		},
	})
}

func TestATaskEndsWhereverThatShows(t *testing.T) {
	started := with(back, `"toolUseResult":{"backgroundTaskId":"k"}`)
	asked := with(resultRow("o", "x"), `"toolUseResult":{"task":{"task_id":"k","status":"failed"}}`)
	queued, agent := queueRow("enqueue", report), with(back, `"toolUseResult":{"isAsync":true,"agentId":"k","description":"K"}`)
	quoting := userRow("w", "<task-notification><task-id>k</task-id><status>completed</status><result>API Error: 529</result><usage><total_tokens>9</total_tokens>")
	runScenarios(t, trace, map[string]scenario{
		"in the queue": {rows(ask, call, started, reply, queued), "A: completed | task ls completed"},
		"and then in a row": {
			rows(ask, call, started, reply, queued, queueRow("dequeue", ""), userRow("w", report), final),
			"A: completed | task ls completed | wake: completed",
		},
		"in a call's result": {rows(ask, call, started, toolRow("o", "TaskOutput", `{"task_id":"k"}`), asked, reply), "task ls failed | A: completed"},
		"with others that a process left": {
			rows(ask, call, started, bashRow("d"), with(resultRow("d", "ok"), `"toolUseResult":{"backgroundTaskId":"l"}`), reply,
				userRow("w", "<task-notification><task-id>k</task-id>\n<task-id>l</task-id><task-id>__orphan_summary__:shell</task-id><status>failed</status>")),
			"A: completed | task ls failed | task ls failed",
		},
		"also if it is not named, unless it lives": {
			rows(ask, call, started, bashRow("d"), with(resultRow("d", "ok"), `"toolUseResult":{"backgroundTaskId":"l"}`), reply,
				userRow("w", "<task-notification><task-id>__orphan_summary__:shell</task-id><task-id>__orphan_summary_live__:l</task-id><status>failed</status>")),
			"A: completed | task ls failed | task ls interrupted",
		},
		"a report on commands spares an agent": {
			rows(ask, call, agent, reply, userRow("w", "<task-notification><task-id>__orphan_summary__:shell</task-id><status>failed</status>")),
			"A: completed | task K interrupted",
		},
		"an agent may quote an error": {rows(with(ask, `"version":"2.1.238"`), call, agent, reply, quoting), "A: completed | task K completed"},
		"unless an old CLI says so":   {rows(with(ask, `"version":"2.1.150"`), call, agent, reply, quoting), "A: completed | task K failed"},
		"a workflow is named by its result": {
			rows(ask, toolRow("c", "Workflow", "{}"), with(back, `"toolUseResult":{"taskId":"k","summary":"Audit"}`), reply), "A: completed | task Audit interrupted",
		},
		"nowhere": {
			rows(ask, toolRow("c", "Bash", `{"command":"ls","description":"List"}`), started, reply), "A: completed | task List interrupted",
		},
	})
}

func TestEachResponseCountsOnce(t *testing.T) {
	block := func(id string, output int, fields ...string) string {
		return blockRow(id, "m", `{"type":"text","text":"`+id+`"}`, output, fields...)
	}
	longer := func(text string) string { return strings.Replace(text, `"input_tokens":10`, `"input_tokens":30`, 1) }
	advised := func(text string) string {
		return strings.Replace(text, `"usage":{`, `"usage":{"iterations":[{"type":"advisor_message","model":"big","input_tokens":500,"output_tokens":50}],`, 1)
	}
	calling := blockRow("c", "m", `{"type":"tool_use","id":"c","name":"Bash","input":{}}`, 2)
	saved := func(in int) string {
		return fmt.Sprintf(`{"type":"cost-state","sessionId":"s","totalCostUSD":0.5,"modelUsage":{"opus[1m]":{"inputTokens":%d,"outputTokens":1}}}`, in)
	}
	runScenarios(t, spent, map[string]scenario{
		"a row for each block":             {rows(ask, block("1", 2), block("2", 5)), "10/5"},
		"a result between its blocks":      {rows(ask, calling, back, block("2", 5)), "10/5"},
		"one id, two requests":             {rows(ask, block("1", 2, `"requestId":"x"`), block("2", 5, `"requestId":"y"`)), "20/7"},
		"one id, a longer request":         {rows(ask, calling, back, longer(block("2", 5))), "40/7"},
		"one id, two turns":                {rows(ask, block("1", 2), again, block("2", 2)), "20/4"},
		"one id, and a hook between":       {rows(ask, block("1", 2), userRow("h", "Stop hook feedback:\nNo."), longer(block("2", 5))), "40/7"},
		"an earlier block comes last":      {rows(ask, block("2", 5), block("1", 2)), "10/5"},
		"saved totals that lack a process": {rows(ask, reply, again, final, saved(10)), "20/2 $0.5 partial"},
		"a wake with no answer":            {rows(ask, reply, userRow("w", report), systemRow("e", "api_error", "")), "10/1"},
		"an advisor, in each row":          {rows(ask, advised(block("1", 2)), advised(block("2", 5))), "510/55"},
		"an advisor, and a later turn":     {rows(ask, advised(reply), again, final), "520/52"},
		"an advisor of a subagent":         {rows(ask, reply, advised(textRow("k", "Hi.", ofAgent))), "520/52"},
		"a block that was cut short":       {rows(ask, block("1", 2), blockRow("2", "msg_cut_m", `{"type":"text","text":"2"}`, 2)), "10/2"},
		"a fork's totals lack its history": {rows(ask, with(reply, `"forkedFrom":{"sessionId":"p"}`), again, final, saved(10)), "20/2 $0.5"},
		"a page that a model has read":     {rows(ask, toolRow("c", "WebFetch", "{}"), back, reply), "20/2 partial"},
		"a damaged row":                    {rows(ask, `{"type":"assis}`, reply), "10/1 partial"},
		"that saved totals make up for":    {rows(ask, `{"type":"assis}`, reply, saved(20)), "20/1 $0.5"},
		"a process that died":              {rows(ask, call), "10/1 partial"},
		"a compaction":                     {rows(ask, reply, boundary("auto"), final), "20/2 partial"},
		"saved totals":                     {rows(ask, reply, saved(10)), "10/1 $0.5"},
		"with calls that left no row":      {rows(ask, reply, saved(25)), "25/1 $0.5"},
		"a turn after them":                {rows(ask, reply, saved(10), again, final), "20/2 $0.5 partial"},
	})
}

func TestAWakeThatNamesNoParentRewindsNothing(t *testing.T) {
	file := chained(ask, reply) + each(rows(userRow("w", report), final), "", "\n")
	if got := trace(checked(t, folder(file, nil))); got != "A: completed | wake: completed" {
		t.Errorf("got %s", got)
	}
}
