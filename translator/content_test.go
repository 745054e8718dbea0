package translator_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

func TestStreaming(t *testing.T) {
	streaming := then(inTurn, begins("m"), delta("He"))
	abandon := func(from string) string {
		return `{"type":"stream_event","event":{"type":"message_stop"},"abandoned_blocks":{"api_message_id":"m","from_block_index":` + from + `}}`
	}
	check(t, []scenario{
		{"the whole message completes it", streaming, steps(delta("l"), says("Hello")), "+l; t1: message Hello"},
		{"the same text again is new", then(streaming, says("He")), steps(says("He")), "t1: message He"},
		{"abandoned", streaming, steps(abandon("1")), "t1: message He withdrawn"},
		{"a later block abandoned", streaming, steps(abandon("2")), ""},
		{"another message begins", streaming, steps(begins("n")), "t1: message He withdrawn"},
		{"another comes whole", streaming, steps(strings.Replace(says("Hello"), `"m"`, `"n"`, 1)), "t1: message He withdrawn; t1: message Hello"},
		{"the whole one differs", streaming, steps(says("Bye")), "t1: message He withdrawn; t1: message Bye"},
		{"aborted", streaming, steps(with(says("He"), `"aborted":true`)), "t1: message He interrupted"},
		{"the turn ends", streaming, steps(badResult), "t1: message He interrupted; usage; t1 failed server"},
		{"a subagent's deltas", streaming, steps(under("c", delta("x"))), ""},
		{"superseded", inTurn, steps(with(says("x"), `"supersedes":["u"]`)), "notice superseded; t1: message x"},
		{"an answer in the result alone", inTurn, steps(with(okResult, `"result":"x"`)), "t1: message x; usage; t1 completed"},
	})
}

func TestTasksAndSubagents(t *testing.T) {
	delegating := then(inTurn, calls("c", "Agent"))
	foreground := then(delegating, task("started", "k", `"tool_use_id":"c","is_backgrounded":false`))
	running := then(delegating, background("k", "c"), returns("c"))
	died := task("notification", "k", `"status":"failed","summary":"Agent terminated early due to an API error: Oh (error type rate_limit, HTTP 429)"`)
	check(t, []scenario{
		{"foreground work is no task", foreground, steps(under("c", says("x")), task("notification", "k"), returns("c")),
			"t1: message x under i1; t1: delegation"},
		{"until it is backgrounded", foreground, steps(task("updated", "k", `"patch":{"is_backgrounded":true}`)), "task k starts"},
		{"or outlives its call", foreground, steps(returns("c")), "task k starts; t1: delegation"},
		{"a task owns its lines", running, steps(okResult, under("c", says("x"))), "usage; t1 completed; k: message x under i1"},
		{"by its agent id first", running, steps(with(under("z", says("x")), `"agent_id":"k"`)), "k: message x under i1"},
		{"and its agents' lines", then(running, under("c", calls("d", "Agent"))), steps(under("d", says("x"))), "k: message x under i2"},
		{"a resumed agent", then(running, task("notification", "k"), calls("s", "SendMessage")), steps(background("k", "s"), under("c", says("x"))),
			"task k starts; k: message x under i2"},
		{"no open owner", then(running, task("notification", "k")), steps(under("c", says("x"))), "drain task message"},
		{"a report that never comes", running, steps(task("updated", "k", `"patch":{"status":"killed"}`), okResult),
			"task; task k interrupted; usage; t1 completed"},
		{"a report from an earlier process", nil, steps(task("notification", "old")), "notice task_ended"},
		{"a task dies", running, steps(died), "task k failed rate_limit"},
		{"and is said to have completed", running, steps(under("c", synthetic("overloaded", "x")), task("notification", "k")), "task k failed overloaded"},
		{"or goes on", running, steps(under("c", synthetic("overloaded", "x")), under("c", says("y")), task("notification", "k")),
			"error overloaded; k: message y under i1; task k completed"},
		{"in drain its error counts once", then(running, badResult), steps(under("c", synthetic("rate_limit", "x")), died),
			"drain task error rate_limit again; task k failed rate_limit"},
		{"a delegation dies", foreground, steps(died, returns("c")), "t1: delegation failed rate_limit"},
	})
}

func TestTaskFields(t *testing.T) {
	events := start(t, then(inTurn, calls("c", "Agent"))...).do(
		with(background("k", "c"), `"task_type":"local_agent","description":"Survey"`),
		task("progress", "k", `"description":"Reading","usage":{"total_tokens":7,"tool_uses":1,"duration_ms":30}`),
		okResult, task("notification", "k", `"status":"stopped"`))
	info := turns.TaskInfo{Kind: "agent", Description: "Survey", Status: turns.StatusRunning, SpawnedBy: "t1", ItemID: "i1"}
	expect(t, events, &turns.TaskStarted{TaskInfo: info})
	info.Summary, info.Step, info.Usage = "Reading", "Reading", turns.TaskUsage{Tokens: 7, ToolCalls: 1, DurationMS: 30}
	expect(t, events, &turns.TaskUpdated{TaskInfo: info})
	expect(t, events, &turns.TurnCompleted{Status: turns.StatusCompleted, Inputs: []string{"a"}, RunningTasks: []string{"k"}})
	info.Summary, info.Step, info.Status = "", "", turns.StatusInterrupted
	expect(t, events, &turns.TaskCompleted{TaskInfo: info})
}

func TestRequests(t *testing.T) {
	answer := func(body string) string {
		return `send {"type":"control_response","response":{"subtype":"success","request_id":"r","response":` + body + `}}`
	}
	question := strings.Replace(asks, "Bash", "AskUserQuestion", 1)
	check(t, []scenario{
		{"allowed", steps(asks), steps(answer(`{"behavior":"allow"}`)), "r allowed"},
		{"denied", steps(asks), steps(answer(`{"behavior":"deny"}`)), "r denied"},
		{"a question", steps(question), steps(answer(`{"behavior":"allow"}`)), "r answered"},
		{"cancelled", steps(asks), steps(`{"type":"control_cancel_request","request_id":"r"}`), "r cancelled"},
		{"answered out of sight", then(inTurn, calls("c", "Bash"), asks), steps(returns("c")), "r answered; t1: command"},
	})
	th := start(t, then(inTurn, calls("d", "Agent"), background("k", "d"), under("d", calls("c", "Bash")))...)
	expect(t, th.do(asks, `{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback"}}`),
		&turns.RequestOpened{
			Request: "r", Kind: turns.RequestPermission, ItemID: "i2", TaskID: "k", Subtype: "can_use_tool",
			Tool: &turns.Tool{Name: "Bash", CallID: "c", Input: json.RawMessage(`{"command":"ls"}`), Command: "ls"},
			Raw:  json.RawMessage(`{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"c","input":{"command":"ls"}}`),
		},
		&turns.RequestOpened{Request: "h", Kind: turns.RequestOther, Subtype: "hook_callback", Raw: json.RawMessage(`{"subtype":"hook_callback"}`)})
	want := translator.State{Seq: 7, Turn: "t1", Tasks: []string{"k"}, Requests: []string{"r", "h"}, Busy: true, Gate: translator.GateOpen, BackgroundRuns: true, WakeMayFollow: true}
	if diff := cmp.Diff(want, th.State()); diff != "" {
		t.Error(diff)
	}
}

func TestNotices(t *testing.T) {
	denied := with(okResult, `"permission_denials":[{"tool_name":"Bash","tool_use_id":"c"}]`)
	system := func(fields string) string { return `{"type":"system",` + fields + `}` }
	blocked := with(okResult, `"result":"No.","prompt_ending":{"kind":"blocked_by_hook"}`)
	keeps := system(`"subtype":"compact_boundary","compact_metadata":{"preserved_messages":{"uuids":["u"]}}`)
	output := func(uuid string) string { return with(synthetic("", "Cost."), `"uuid":"`+uuid+`"`) }
	check(t, []scenario{
		{"a command's output that is printed again", then(inTurn, keeps), steps(output("u"), output("v")), "t1: message Cost."},
		{"a model's message that is kept", then(inTurn, keeps), steps(with(says("x"), `"uuid":"u"`)), "t1: message x"},
		{"a compaction", inTurn, steps(compacting, compacting, system(`"subtype":"status","compact_result":"success"`), system(`"subtype":"compact_boundary"`)),
			"t1: compaction; notice compacted"},
		{"one that hits a limit", inTurn, steps(compacting, system(`"subtype":"status","compact_result":"failed","compact_error":"You've hit your limit"`), okResult),
			"t1: compaction failed usage_limit; usage; t1 failed usage_limit"},
		{"a fallback", inTurn, steps(system(`"subtype":"model_fallback"`)), "notice model_fallback"},
		{"a denial, once", inTurn, steps(system(`"subtype":"permission_denied","tool_use_id":"c"`), denied), "notice permission_denied; usage; t1 completed"},
		{"a denial in the result alone", inTurn, steps(denied), "notice permission_denied; usage; t1 completed"},
		{"the host's own denial", then(inTurn, asks, "resolve r"), steps(denied), "usage; t1 completed"},
		{"a hook, once", inTurn, steps(system(`"subtype":"informational","content":"No.","prevent_continuation":true`), blocked),
			"notice hook_blocked; usage; t1 completed"},
		{"a hook in the result alone", inTurn, steps(blocked), "notice hook_blocked; usage; t1 completed"},
	})
}

func TestPlans(t *testing.T) {
	created := func(call, id string) string { return with(returns(call), `"tool_use_result":{"task":{"id":"`+id+`"}}`) }
	events := start(t, inTurn...).do(
		callWith("a", "TodoWrite", `{"todos":[{"content":"Think","status":"in_progress"}]}`), returns("a"),
		callWith("b", "TaskCreate", `{"subject":"Write"}`), created("b", "1"),
		callWith("c", "TaskCreate", `{"subject":"Test"}`), strings.Replace(returns("c"), "ok", "Task #2 created successfully", 1),
		callWith("d", "TaskUpdate", `{"taskId":"2","status":"completed"}`), returns("d"),
		callWith("e", "TaskUpdate", `{"taskId":"9","status":"completed"}`), with(returns("e"), `"tool_use_result":{"success":false}`),
		callWith("f", "TaskUpdate", `{"taskId":"1","status":"deleted"}`), returns("f"),
		callWith("g", "TaskList", `{}`), with(returns("g"), `"tool_use_result":{"tasks":[{"id":"7","subject":"Ship","status":"pending"}]}`),
		reset, callWith("h", "TaskCreate", `{"subject":"Write"}`), created("h", "1"))
	write, tested := turns.Step{ID: "1", Text: "Write", Status: "pending"}, turns.Step{ID: "2", Text: "Test", Status: "completed"}
	plan := func(steps ...turns.Step) *turns.PlanUpdated { return &turns.PlanUpdated{Steps: steps} }
	expect(t, events, plan(turns.Step{Text: "Think", Status: "in_progress"}), plan(write),
		plan(write, turns.Step{ID: "2", Text: "Test", Status: "pending"}), plan(write, tested), plan(tested),
		plan(turns.Step{ID: "7", Text: "Ship", Status: "pending"}), plan(write))
}

func TestSessionFiresOnChange(t *testing.T) {
	first := with(initLine, `"session_id":"s","model":"opus","cwd":"/app","claude_code_version":"2.1.358"`)
	expect(t, start(t).do(first, first, `{"method":"thread/identity","params":{"providerThreadId":"s2"}}`),
		&turns.SessionUpdated{SessionID: "s", Model: "opus", CWD: "/app", ProviderVersion: "2.1.358"},
		&turns.SessionUpdated{SessionID: "s2", Model: "opus", CWD: "/app", ProviderVersion: "2.1.358"})
}

var resetTime = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func TestLimitsKeepEveryWindow(t *testing.T) {
	weekly := `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed_warning","rateLimitType":"seven_day","utilization":0.9,
		"overageStatus":"rejected","overageDisabledReason":"out_of_credits","unifiedWindows":{"opus":{"utilization":0.5}}}}`
	expect(t, start(t, rejection, allowed).do(weekly), &turns.LimitsUpdated{
		Status: turns.LimitWarning, Overage: &turns.Overage{Status: turns.LimitRejected, Reason: "out_of_credits"},
		Windows: map[string]turns.Window{
			"five_hour": {Status: turns.LimitAllowed, ResetsAt: resetTime},
			"seven_day": {Status: turns.LimitWarning, Utilization: 0.9},
			"opus":      {Utilization: 0.5},
		},
	})
}

func TestAFailureTakesItsResetFromTheLatestRejection(t *testing.T) {
	const text = "You've hit your limit · resets 12pm (UTC)"
	events := start(t, then(afterFailed, rejection, allowed, "accept b", initLine)...).do(with(synthetic("rate_limit", text), `"uuid":"u"`), plain429)
	expect(t, events, &turns.TurnCompleted{
		Status: turns.StatusFailed, Inputs: []string{"b"}, Checkpoint: "u",
		Error: &turns.Error{Category: turns.CategoryUsageLimit, Message: text, Code: "rate_limit", HTTPStatus: 429, ResetsAt: resetTime},
	})
}

// Wherever a subagent's 429 is shown, it is judged as the main agent's would be.
func TestASubagentsFailureIsExplainedEverywhere(t *testing.T) {
	died := func(text string) string { return "Agent terminated early due to an API error: " + text }
	report := func(text string) []string {
		return steps(task("notification", "k", `"status":"failed"`, fmt.Sprintf(`"summary":%q`, died(text))))
	}
	delegated := then(inTurn, rejection, calls("c", "Agent"))
	for name, c := range map[string]struct {
		given []string
		when  func(text string) []string
	}{
		"on a task":                 {then(delegated, background("k", "c"), returns("c")), report},
		"on unknown work":           {then(inTurn, rejection), report},
		"on unknown work, in drain": {then(inTurn, rejection, badResult), report},
		"on a delegation, by its message": {delegated, func(text string) []string {
			return steps(under("c", synthetic("rate_limit", text)), returns("c"))
		}},
		"on a delegation, by its result": {delegated, func(text string) []string {
			return steps(strings.Replace(returns("c"), "ok", died(text), 1))
		}},
	} {
		for text, want := range map[string]turns.Error{
			"API Error: 429":                        {Category: turns.CategoryUsageLimit, ResetsAt: resetTime},
			"API Error: 429 (not your usage limit)": {Category: turns.CategoryRateLimit},
		} {
			var got *turns.Error
			switch b := start(t, c.given...).do(c.when(text)...)[0].Body.(type) {
			case *turns.TaskCompleted:
				got = b.Error
			case *turns.ItemCompleted:
				got = b.Item.Error
			case *turns.Notice:
				got = b.Error
			case *turns.DrainSuppressed:
				got = b.Error
			}
			if got == nil || got.Category != want.Category || !got.ResetsAt.Equal(want.ResetsAt) {
				t.Errorf("%s, %q gives %+v, want %s until %v", name, text, got, want.Category, want.ResetsAt)
			}
		}
	}
}

func TestRetryNoticeAndDrainFields(t *testing.T) {
	events := start(t, withTask...).do(apiRetry, under("c", says("Late.")))
	expect(t, events, &turns.ProviderError{WillRetry: true, Attempt: 2, Error: turns.Error{
		Category: turns.CategoryOverloaded, Message: "the API call failed with status 529", HTTPStatus: 529, RetryAfterMS: 600,
	}})
	expect(t, events, &turns.DrainSuppressed{
		AfterTurn: "t1", Source: turns.SourceTask, Kind: turns.DrainMessage, TaskID: "k",
		Item: &turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: "Late."},
	})
}

func TestLimitsOnWhatIsOpen(t *testing.T) {
	for name, c := range map[string]struct {
		open func(id string) string
		want string
	}{
		"items":    {func(id string) string { return calls(id, "Bash") }, "diagnostic too_many"},
		"tasks":    {func(id string) string { return background(id, id) }, "diagnostic too_many"},
		"requests": {func(id string) string { return strings.Replace(asks, `"r"`, `"`+id+`"`, 1) }, "diagnostic too_many"},
		"deferred": {func(id string) string { return "defer " + id }, "diagnostic too_many; accepted last; dropped last"},
		"inputs":   {func(id string) string { return "accept " + id }, "diagnostic too_many; accepted last; dropped last"},
	} {
		th := start(t, inTurn...)
		for n := range 10_000 {
			if got := briefs(th.do(c.open(strconv.Itoa(n)))); strings.Contains(got, "diagnostic") {
				t.Fatalf("%s: number %d gave %s", name, n, got)
			}
		}
		if got := briefs(th.do(c.open("last"))); got != c.want {
			t.Errorf("%s: one too many gave %q, want %q", name, got, c.want)
		}
		th.do("exit")
	}
}

func TestMaxLineBytes(t *testing.T) {
	for limit, want := range map[int]string{len(reset): "notice context_cleared", len(reset) - 1: "diagnostic too_large"} {
		if got := briefs(translator.New(translator.Options{MaxLineBytes: limit}).Received([]byte(reset))); got != want {
			t.Errorf("a limit of %d gives %q, want %q", limit, got, want)
		}
	}
}

func TestEventsOwnTheirMemory(t *testing.T) {
	th := start(t, "accept a")
	bodies[*turns.TurnStarted](th.do(initLine))[0].Inputs[0] = "changed"
	line := []byte(callWith("c", "Edit", `{"file_path":"f","old_string":"a","new_string":"b"}`))
	started := bodies[*turns.ItemStarted](th.Received(line))[0].Item.Tool
	clear(line)
	if started.Path != "f" {
		t.Errorf("reusing the line changed the path to %q", started.Path)
	}
	clear(started.Input)
	started.Edits[0].New, started.Path = "changed", "changed"
	tool := bodies[*turns.ItemCompleted](th.Received([]byte(returns("c"))))[0].Item.Tool
	if !json.Valid(tool.Input) || tool.Path != "f" || tool.Edits[0].New != "b" {
		t.Errorf("changing an event changed the next: %+v", tool)
	}
	expect(t, th.Received([]byte(okResult)), &turns.TurnCompleted{Status: turns.StatusCompleted, Inputs: []string{"a"}})
}
