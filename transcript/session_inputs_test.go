package transcript_test

import (
	"fmt"
	"strings"
	"testing"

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
		"its retry is an input":         {rows(ask, apiError, turnEnd, userRow("w", "Go on.", isMeta, goesOn), final), "A: server | Go on.: completed"},
		"and so is a plan":              {rows(ask, apiError, userRow("w", "Do it.", goesOn), final), "A: server | Do it.: completed"},
		"a scheduled prompt is a wake":  {rows(ask, reply, turnEnd, scheduled, final), "A: completed | wake: completed"},
		"which mends no failure":        {rows(ask, apiError, systemRow("d", "scheduled_task_fire", ""), scheduled, final), "A: server"},
		"known by its id":               {rows(with(ask, `"promptId":"p"`), apiError, with(scheduled, `"promptId":"q"`), final), "A: server"},
		"or by the queue":               {rows(ask, apiError, queueRow("enqueue", "Look."), queueRow("dequeue", ""), scheduled, final), "A: server"},
		"a nudge is part of its turn":   {rows(with(ask, `"promptId":"p"`), apiError, with(scheduled, `"promptId":"p"`), final), "A: completed"},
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
		"a task's note":             {rows(ask, call, queued(note), queued("B"), back, folded, reply, folded), "A + B: completed"},
		"that gets a row":           {rows(ask, reply, queued(note), leaves, userRow("w", note), final), "A: completed | wake: completed"},
		"JSON of a person's":        {rows(ask, call, queued(`{"a":1}`), back, folded, reply), `A + {"a":1}: completed`},
		"an image behind a command": {rows(queued(""), queued("B"), shell, leaves, image, call, folded, back, reply), "! ls: local | ? + B: completed"},
		"which was queued itself": {
			rows(queued("ls"), queued(""), queued("B"), leaves, shell, leaves, image, call, folded, back, reply), "! ls: local | ? + B: completed",
		},
		"two in one row":        {rows(queued("A"), queued("B"), leaves, leaves, userRow("a", "A\nB"), reply), "A + B: completed"},
		"with more than theirs": {rows(queued("A"), queued("B"), leaves, leaves, userRow("a", "A\nB\nC"), reply), "A\nB\nC: completed"},
	})
}

func TestABudgetStopShowsInTheNextWordOnSpend(t *testing.T) {
	used := func(id string, dollars float64) string {
		return row("attachment", id, fmt.Sprintf(`"attachment":{"type":"budget_usd","used":%v,"total":1}`, dollars))
	}
	saved := func(dollars float64) string {
		return fmt.Sprintf(`{"type":"cost-state","sessionId":"s","totalCostUSD":%v}`, dollars)
	}
	agent := with(back, `"toolUseResult":{"isAsync":true,"agentId":"k","description":"K"}`)
	runScenarios(t, trace, map[string]scenario{
		"at the exit":                {rows(ask, used("u", 0), call, saved(1.5)), "A: budget"},
		"after an answer":            {rows(ask, used("u", 0), reply, saved(1)), "A: budget"},
		"at the next prompt":         {rows(ask, used("u", 0), call, again, used("v", 1.5)), "A: budget | B: budget"},
		"within the budget":          {rows(ask, used("u", 0), reply, again, used("v", 0.5), final, saved(0.9)), "A: completed | B: completed"},
		"an exit within it":          {rows(ask, used("u", 0), call, saved(0.5)), "A: exited"},
		"each process has its own":   {rows(ask, used("u", 0), reply, saved(0.9), again, used("v", 0), final, saved(1.8)), "A: completed | B: completed"},
		"and can spend it":           {rows(ask, used("u", 0), reply, saved(0.9), again, used("v", 0), final, saved(2)), "A: completed | B: budget"},
		"a fork's past is not in it": {rows(ask, reply, again, used("v", 0), final, saved(9)), "A: completed | B: completed"},
		"an agent may have spent it": {rows(ask, used("u", 0), call, agent, reply, saved(2)), "A: completed | task K interrupted"},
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
		"in mid-turn": {rows(ask, call, back, boundary("auto"), summary, reply), "t1 compacted: The context was summarised. | t1 summary: We read."},
		"by a command": {
			rows(ask, reply, boundary("manual"), summary, userRow("m", "<command-name>/compact</command-name>")),
			"t2 compacted: The context was summarised. | t2 summary: We read.",
		},
	})
}
