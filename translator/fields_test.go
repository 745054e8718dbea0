package translator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// These tests pin what events carry for a user interface.

func lastTool(events []turns.Event) (turns.Status, *turns.Tool) {
	done := bodies[*turns.ItemCompleted](events)
	return done[len(done)-1].Item.Status, done[len(done)-1].Item.Tool
}

func TestSessionFields(t *testing.T) {
	full := with(initLine, `"permissionMode":"default","slash_commands":["compact"],"skills":["survey"],"tools":["Bash"]`,
		`"mcp_servers":[{"name":"calc","status":"pending"}]`)
	th := start(t)
	events := th.do(full)
	bodies[*turns.SessionUpdated](events)[0].Catalog.Tools[0] = "changed by a reader"
	catalog := func(command, status string) *turns.Catalog {
		return &turns.Catalog{Commands: []string{command}, Skills: []string{"survey"}, Tools: []string{"Bash"}, Servers: []turns.Server{{Name: "calc", Status: status}}}
	}
	expect(t, th.do(full, `{"type":"system","subtype":"status","status":null,"permissionMode":"plan"}`,
		`{"type":"system","subtype":"commands_changed","commands":[{"name":"review"}]}`,
		with(initLine, `"mcp_servers":[{"name":"calc","status":"connected"}]`)),
		&turns.SessionUpdated{PermissionMode: "plan", Catalog: catalog("compact", "pending")},
		&turns.SessionUpdated{PermissionMode: "plan", Catalog: catalog("review", "pending")},
		&turns.SessionUpdated{PermissionMode: "plan", Catalog: catalog("review", "connected")})
}

func TestAttachments(t *testing.T) {
	const content = `[{"type":"text","text":"Look."},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YWJjZA=="}},` +
		`{"type":"document","source":{"type":"text","media_type":"text/plain","data":"héllo"}},{"type":"image","source":{"type":"url","url":"x"}}]`
	want := &turns.InputAccepted{Input: "a", Text: "Look.", Attachments: []turns.Attachment{
		{Kind: "image", MediaType: "image/png", Size: 4}, {Kind: "document", MediaType: "text/plain", Size: 6}, {Kind: "image"},
	}}
	expect(t, start(t).do(`send {"type":"user","uuid":"a","message":{"content":`+content+`}}`), want)
	expect(t, start(t).Accepted(translator.Input{ID: "a", Text: "Look.", Attachments: want.Attachments}), want)
}

func TestRequestFields(t *testing.T) {
	request := func(fields string) *turns.RequestOpened {
		return bodies[*turns.RequestOpened](start(t).do(`{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool",` + fields + `}}`))[0]
	}
	asked := request(`"tool_name":"AskUserQuestion","input":{"questions":[{"question":"Which?","header":"Colour",` +
		`"options":[{"label":"Red","description":"Warm"},{"label":"Blue"}]}]}`)
	want := []turns.Question{{Text: "Which?", Header: "Colour", Options: []string{"Red", "Blue"}, Descriptions: []string{"Warm", ""}}}
	if diff := cmp.Diff(want, asked.Tool.Questions); diff != "" {
		t.Error(diff)
	}
	if got := request(`"tool_name":"ExitPlanMode","input":{"plan":"1. Go."}`).Tool.Plan; got != "1. Go." {
		t.Errorf("the plan is %q", got)
	}
	offered := request(`"tool_name":"Bash","permission_suggestions":[` +
		`{"type":"addRules","rules":[{"toolName":"Bash","ruleContent":"ls:*"}],"behavior":"allow","destination":"localSettings"},` +
		`{"type":"addDirectories","directories":["/srv"],"destination":"session"},{"type":"setMode","mode":"acceptEdits"},{"type":"newKind"}]`)
	if diff := cmp.Diff([]turns.Suggestion{
		{Kind: turns.SuggestAddRules, Behavior: "allow", Rules: []turns.Rule{{Tool: "Bash", Pattern: "ls:*"}}, Destination: "localSettings"},
		{Kind: turns.SuggestAddDirectories, Directories: []string{"/srv"}, Destination: "session"},
		{Kind: turns.SuggestSetMode, Mode: "acceptEdits"}, {Kind: "newKind"},
	}, offered.Suggestions); diff != "" {
		t.Error(diff)
	}
}

func TestACallShowsTheInputThatRan(t *testing.T) {
	const hook = `{"type":"control_request","request_id":"r","request":{"subtype":"hook_callback","tool_use_id":"c"}}`
	for _, c := range []struct{ request, answer, want string }{
		{asks, `{"behavior":"allow","updatedInput":{"command":"pwd"}}`, "pwd"},
		{asks, `{"behavior":"allow","updatedInput":{}}`, "ls"},
		{asks, `{"behavior":"deny","updatedInput":{"command":"pwd"}}`, "ls"},
		{hook, `{"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{"command":"pwd"}}}`, "pwd"},
		{hook, `{"hookSpecificOutput":{"permissionDecision":"deny","updatedInput":{"command":"pwd"}}}`, "ls"},
	} {
		_, tool := lastTool(start(t, then(inTurn, callWith("c", "Bash", `{"command":"ls"}`), c.request)...).do(
			`send {"type":"control_response","response":{"subtype":"success","request_id":"r","response":`+c.answer+`}}`, returns("c")))
		if tool.Command != c.want || string(tool.Input) != `{"command":"`+c.want+`"}` {
			t.Errorf("after %s the call is %+v", c.answer, tool)
		}
	}
	_, tool := lastTool(start(t, inTurn...).do(calls("c", "Bash"), with(returns("c"), `"tool_result_meta":[{"id":"c","input_changed":true}]`)))
	if !tool.InputChanged {
		t.Error("the CLI's word that the input changed is lost")
	}
	check(t, []scenario{{"a hook stays open after its call", then(inTurn, calls("c", "Bash"), hook), steps(returns("c")), "t1: command"}})
}

func TestServerTools(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"advisor", `{"type":"advisor_result","text":"Use a queue."}`, "completed Use a queue. []"},
		{"advisor", `{"type":"advisor_tool_result_error","error_code":"overloaded"}`, "failed overloaded []"},
		{"web_search", `[{"type":"web_search_result","title":"Go","url":"https://example.com/"}]`, "completed Go https://example.com/ [{Go https://example.com/}]"},
		{"web_fetch", `{"type":"web_fetch_result","url":"u","content":{"source":{"type":"text","data":"A page."}}}`, "completed A page. []"},
		{"ToolSearch", `[{"type":"tool_reference","tool_name":"a"},{"type":"tool_reference","tool_name":"b"}]`, "completed a\nb []"},
		{"tool_search", `{"type":"tool_search_tool_search_result","tool_references":[{"tool_name":"a"}]}`, "completed a []"},
		{"code", `{"type":"bash_code_execution_result","stdout":"a","stderr":"b","return_code":2}`, "failed ab []"},
	} {
		status, tool := lastTool(start(t, inTurn...).do(strings.Replace(callWith("c", c.name, `{}`), "tool_use", "server_tool_use", 1),
			`{"type":"assistant","message":{"content":[{"type":"some_tool_result","tool_use_id":"c","content":`+c.content+`}]}}`))
		if got := fmt.Sprint(status, " ", tool.Output, " ", tool.Links); got != c.want {
			t.Errorf("%s: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestFallbacks(t *testing.T) {
	const (
		block = `{"type":"assistant","message":{"content":[{"type":"fallback","from":{"model":"a"},"to":{"model":"b"},"trigger":{"type":"refusal"}}]}}`
		line  = `{"type":"system","subtype":"model_refusal_fallback","original_model":"a","fallback_model":"b","trigger":"refusal"}`
	)
	want := &turns.Notice{Kind: turns.NoticeModelFallback, Text: "Switched from a to b", Fallback: &turns.Fallback{From: "a", To: "b", Reason: "refusal"}}
	for _, script := range [][]string{{block}, {line}, {block, line}} {
		expect(t, start(t, inTurn...).do(script...), want)
	}
}

func TestAWorkflowsProgress(t *testing.T) {
	progress := task("progress", "k", `"description":"Reading","last_tool_name":"Read","workflow_progress":[`+
		`{"type":"workflow_phase","index":1,"title":"Find"},{"type":"workflow_phase","index":2,"title":"Check"},`+
		`{"type":"workflow_agent","phaseIndex":1,"state":"done"},{"type":"workflow_agent","phaseIndex":1,"state":"start"}]`)
	events := start(t, then(inTurn, calls("c", "Workflow"), with(background("k", "c"), `"workflow_name":"audit"`))...).do(
		with(returns("c"), `"tool_use_result":{"outputFile":"/out/k"}`), progress, progress, becomes("paused"), becomes("running"), report)
	launched := turns.TaskInfo{Status: turns.StatusRunning, SpawnedBy: "t1", ItemID: "i1", OutputFile: "/out/k", Workflow: &turns.Workflow{Name: "audit"}}
	working := launched
	working.Workflow = &turns.Workflow{Name: "audit", Phases: []turns.Phase{{Title: "Find", Agents: 2, Ended: 1}, {Title: "Check"}}}
	done := working
	working.Summary, working.Step, working.LastTool = "Reading", "Reading", "Read"
	paused := working
	paused.Paused, done.Status = true, turns.StatusCompleted
	expect(t, events, &turns.TaskUpdated{TaskInfo: launched}, &turns.TaskUpdated{TaskInfo: working},
		&turns.TaskUpdated{TaskInfo: paused}, &turns.TaskUpdated{TaskInfo: working})
	expect(t, events, &turns.TaskCompleted{TaskInfo: done})
}

func TestATaskThatEndsHasNoStep(t *testing.T) {
	working := then(inTurn, with(background("k", "c"), `"run_id":"1"`), task("progress", "k", `"description":"Reading","last_tool_name":"Read"`), becomes("paused"))
	check := func(how string, events []turns.Event) {
		if done := bodies[*turns.TaskCompleted](events); len(done) != 1 || done[0].Summary+done[0].Step+done[0].LastTool != "" || done[0].Paused {
			t.Errorf("%s gives %+v", how, done[0])
		}
	}
	for how, script := range map[string][]string{
		"an exit":       {"exit"},
		"its report":    {report},
		"a kill":        {becomes("killed"), okResult},
		"a resumed run": {with(background("k", "d"), `"run_id":"2"`)},
	} {
		check(how, start(t, working...).do(script...))
	}
	recovered, err := translator.Recover(start(t).do(working...), translator.Options{})
	if err != nil {
		t.Fatal(err)
	}
	check("an exit after Recover", recovered.Exited(nil))
}

func TestLateAndIdleWork(t *testing.T) {
	running := then(inTurn, calls("c", "Agent"), with(background("k", "c"), `"run_id":"1"`), returns("c"))
	failed := strings.Replace(returns("c"), `"content":"ok"`, `"is_error":true,"content":"[Request interrupted by user]"`, 1)
	run := func(line, id string) string { return with(line, `"run_id":"`+id+`"`) }
	byCall := func(id string) string { return with(report, `"tool_use_id":"`+id+`"`) }
	check(t, []scenario{
		{"a late report, once", then(running, becomes("completed"), okResult), steps(report, report), "notice task_ended"},
		{"an earlier run's report", then(running, becomes("completed"), run(background("k", "d"), "2")), steps(run(report, "1"), run(report, "2")),
			"notice task_ended; task k completed"},
		{"with no run ids", then(running, becomes("completed"), background("k", "d")), steps(byCall("c"), byCall("d")), "notice task_ended; task k completed"},
		{"a new run before the last has ended", running, steps(run(background("k", "d"), "2")), "task k completed; task k starts"},
		{"an interrupted foreground agent", then(inTurn, calls("c", "Agent"), task("started", "k", `"tool_use_id":"c"`)),
			steps(failed, becomes("killed"), report), "t1: delegation interrupted"},
		{"housekeeping", inTurn, steps(task("started", "k", `"skip_transcript":true`), report), ""},
	})
	late := start(t, then(running, becomes("failed"), okResult)...).do(with(report, `"summary":"It broke.","output_file":"/out/k"`))
	expect(t, late, &turns.Notice{Kind: turns.NoticeTaskEnded, Text: "It broke.", TaskID: "k", OutputFile: "/out/k"})

	watching := start(t, inTurn...).do(task("started", "k", `"ambient":true`), okResult)
	expect(t, watching, &turns.TaskStarted{TaskInfo: turns.TaskInfo{Status: turns.StatusRunning, SpawnedBy: "t1", Ambient: true}})
	expect(t, watching, &turns.TurnCompleted{Status: turns.StatusCompleted, Inputs: []string{"a"}})
}

func creates(id, text string) []string {
	return steps(callWith("p", "TaskCreate", `{"subject":"`+text+`"}`), strings.Replace(returns("p"), "ok", "Task #"+id+" created", 1))
}

func updates(fields string) []string { return steps(callWith("p", "TaskUpdate", fields), returns("p")) }

func plansIn(events []turns.Event) string {
	var plans []string
	for _, b := range bodies[*turns.PlanUpdated](events) {
		plans = append(plans, fmt.Sprint(b.Steps))
	}
	return strings.Join(plans, " ")
}

func TestPlansStayTrue(t *testing.T) {
	planned := then(inTurn, creates("1", "Write")...)
	drained := then(then(then(planned, badResult), updates(`{"taskId":"1","status":"completed"}`)...), creates("2", "Ship")...)
	todo := func(list string) []string {
		return steps(callWith("p", "TodoWrite", `{"todos":`+list+`}`), returns("p"))
	}
	next := steps(wakeOK, "accept b", initLine)
	for name, c := range map[string]struct {
		given, when []string
		want        string
	}{
		"through drain":       {drained, then(next, okResult, "accept c", initLine), "[{1 Write completed} {2 Ship pending}]"},
		"a to-do list too":    {then(afterFailed, todo(`[{"content":"Think","status":"pending"}]`)...), next, "[{ Think pending}]"},
		"an unknown step":     {planned, updates(`{"taskId":"7","status":"completed"}`), ""},
		"one that is gone":    {planned, steps(callWith("p", "TaskUpdate", `{"taskId":"7","subject":"x"}`), strings.Replace(returns("p"), "ok", "Task not found", 1)), ""},
		"odd steps in lists":  {inTurn, todo(`[{"id":"1","content":"a"},{"id":"1","content":"b"},{"content":" "},{"content":"c","status":"deleted"}]`), "[{1 a }]"},
		"an empty to-do list": {then(planned, todo(`[]`)...), creates("2", "Ship"), "[{1 Write pending} {2 Ship pending}]"},
		"after a clear":       {then(planned, reset), creates("1", "Anew"), "[{1 Anew pending}]"},
	} {
		if got := plansIn(start(t, c.given...).do(c.when...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		th := start(t)
		recovered, err := translator.Recover(th.do(c.given...), translator.Options{})
		if err != nil {
			t.Fatal(err)
		}
		th.Translator = recovered
		if got := plansIn(th.do(then(steps("exit", "accept z", initLine), c.when...)...)); got != c.want {
			t.Errorf("%s, recovered: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAPlanHasALimit(t *testing.T) {
	list, _ := json.Marshal(make([]struct {
		Content string `json:"content"`
	}, 1001))
	th := start(t, inTurn...)
	events := th.do(callWith("p", "TodoWrite", `{"todos":`+strings.ReplaceAll(string(list), `""`, `"x"`)+`}`), returns("p"))
	if got := briefs(events); got != "t1: tool; diagnostic too_many; plan" || len(bodies[*turns.PlanUpdated](events)[0].Steps) != 1000 {
		t.Errorf("a long to-do list gives %s", got)
	}
	for n := range 1000 {
		th.do(creates(fmt.Sprint(n), "Step")...)
	}
	if got := briefs(th.do(creates("more", "Step")...)); got != "t1: tool; diagnostic too_many" {
		t.Errorf("one step too many gives %s", got)
	}
}

func TestAnAbandonedStreamIsOnlyItsOwnMessage(t *testing.T) {
	abandons := func(id string) string {
		return `{"type":"stream_event","event":{"type":"message_stop"},"abandoned_blocks":{"api_message_id":"` + id + `"}}`
	}
	check(t, []scenario{{"", then(inTurn, begins("m"), delta("x")), steps(abandons("other"), delta("y"), abandons("m")), "+y; t1: message xy withdrawn"}})
}
