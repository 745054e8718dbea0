package view_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// run numbers events, each of which is its type and then its other fields as JSON.
type run struct {
	view.Thread
	t *testing.T
}

func (r *run) add(events ...string) {
	r.t.Helper()
	for _, brief := range events {
		kind, fields, _ := strings.Cut(brief, " ")
		var e turns.Event
		if err := e.UnmarshalJSON(fmt.Appendf(nil, `{%s"seq":%d,"type":%q}`, strings.TrimPrefix(fields+",", ","), r.Seq+1, kind)); err != nil {
			r.t.Fatal(err)
		}
		r.Apply(e)
	}
}

func (r *run) expect(what string, entries []*view.Entry, want string) {
	r.t.Helper()
	if got := outline(entries); got != want {
		r.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func outline(entries []*view.Entry) string {
	var words []string
	for _, e := range entries {
		word := string(e.Kind)
		if e.Item != nil {
			word += ":" + string(e.Item.Status)
		}
		if e.Entries != nil {
			word += "(" + outline(e.Entries) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func inTurn(t *testing.T, prompt string) *run {
	r := &run{t: t}
	r.add(fmt.Sprintf(`input.accepted "input":"a","text":%q`, prompt), `turn.started "turn":"t1","initiator":"input","inputs":["a"]`)
	return r
}

const (
	fails     = `turn.completed "turn":"t1","status":"failed","inputs":["a"],"error":{"category":"usage_limit","message":"Limit."}`
	completes = `turn.completed "turn":"t1","status":"completed","inputs":["a"]`
	launches  = `task.started "task":"k","status":"running","item_id":"i1"`
	taskEnds  = `task.completed "task":"k","status":"completed"`
)

func callStarts(id, scope string) string {
	return fmt.Sprintf(`item.started %s"item":{"id":%q,"kind":"tool","status":"running","tool":{"name":"T"}}`, scope, id)
}

func callEnds(id string) string {
	return fmt.Sprintf(`item.completed "item":{"id":%q,"kind":"tool","status":"completed","tool":{"name":"T"}}`, id)
}

func editInDrain(by string) string {
	return `drain.suppressed ` + by + `,"kind":"message","item":{"kind":"file_change","status":"running","tool":{"name":"Edit","call_id":"c","path":"f"}}`
}

const byTask, byWake = `"source":"task","task_id":"k"`, `"source":"wake"`

func TestWorkIsNestedUnderItsCallOrTask(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(callStarts("i1", ""), `item.started "item":{"id":"i2","parent":"i1","kind":"message","status":"running"}`,
		`item.delta "item_id":"i2","text":"Hal"`, `item.delta "item_id":"i2","text":"f"`, launches, callEnds("i1"), completes, callStarts("i3", `"task":"k",`))
	entries := r.Turns[0].Entries
	r.expect("the turn", entries, "call:completed(message:running) task(call:running)")
	if said := entries[0].Entries[0]; said.Item.Text != "Half" || said.Depth != 1 || entries[0].Launched != entries[1].ID || entries[1].Entries[0].TaskNumber != 1 {
		t.Errorf("got %+v, %+v and %+v", said, entries[0], entries[1].Entries[0])
	}
	r.add(callEnds("i3"), taskEnds)
	if r.expect("after it", r.Turns[0].After, "task_end"); len(r.Tasks) > 0 || entries[1].Task.Status != turns.StatusCompleted {
		t.Errorf("the task is %+v", entries[1].Task)
	}
}

func TestEachCallInDrainEnds(t *testing.T) {
	const result = `drain.suppressed ` + byTask + `,"kind":"tool_result","item":`
	for name, c := range map[string]struct{ by, end, want string }{
		"by its result":       {byTask, result + `{"kind":"file_change","status":"failed","tool":{"name":"Edit","call_id":"c","path":"f"}}`, "call:failed"},
		"by a bare result":    {byTask, result + `{"kind":"tool","status":"completed","tool":{"call_id":"c","output":"Saved."}}`, "call:completed"},
		"with its task":       {byTask, taskEnds, "call:interrupted"},
		"with unshown work":   {byTask, `drain.suppressed ` + byTask + `,"kind":"task_ended"`, "call:interrupted suppressed"},
		"with its wake":       {byWake, `drain.suppressed ` + byWake + `,"kind":"result"`, "call:interrupted suppressed"},
		"with the process":    {byTask, `process.exited "reason":"Gone."`, "call:interrupted"},
		"not with a wake":     {byTask, `drain.suppressed ` + byWake + `,"kind":"result"`, "call:running suppressed"},
		"not with other work": {byTask, `task.completed "task":"other","status":"completed"`, "call:running"},
	} {
		r := inTurn(t, "Go.")
		r.add(launches, fails, editInDrain(c.by), c.end)
		drain := r.Turns[0].Drain
		if r.expect(name, drain, c.want); drain[0].Item.Kind != turns.KindFileChange || drain[0].Item.Tool.Path != "f" || len(r.Turns) != 1 {
			t.Errorf("%s: got %+v", name, drain[0].Item)
		}
	}
}

func TestACallOfAWakeEndsWithTheTurnThatTookItOver(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(fails, editInDrain(byWake), `turn.started "turn":"t2"`)
	r.expect("at its start", r.Turns[0].Drain, "call:running")
	r.add(`turn.completed "turn":"t2","status":"completed"`)
	r.expect("at its end", r.Turns[0].Drain, "call:interrupted")
}

func TestARequestInDrainNamesItsCall(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(launches, fails, editInDrain(byTask), `request.opened "request":"r","task_id":"k","tool":{"name":"Edit","call_id":"c"},"raw":{}`)
	if asked := r.Requests[0]; asked.Call != r.Turns[0].Drain[0].ID || asked.Raw != nil {
		t.Errorf("got %+v", asked)
	}
	r.add(`request.resolved "request":"r","outcome":"denied"`)
	if len(r.Requests) > 0 || r.Turns[0].After[0].Request.Outcome != turns.OutcomeDenied {
		t.Errorf("got %+v", r.Turns[0].After[0].Request)
	}
}

func TestARequestThatComesBeforeItsCallNamesItToo(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(`request.opened "request":"r","tool":{"call_id":"c"}`, `item.started "item":{"id":"i1","status":"running","tool":{"call_id":"c"}}`)
	if r.Requests[0].Call != r.Turns[0].Entries[1].ID {
		t.Errorf("got %+v", r.Requests[0])
	}
}

func TestPromptsThatArePutBackAreQueuedInTheirOrder(t *testing.T) {
	r := inTurn(t, "First.")
	r.add(`input.accepted "input":"b"`, `input.accepted "input":"c"`, `input.accepted "input":"d"`, `input.joined "turn":"t1","input":"b"`,
		`input.dropped "input":"d"`, `turn.completed "turn":"t1","status":"interrupted","requeued":["b","a"]`)
	var ids string
	for _, prompt := range r.Queued {
		ids += prompt.Input
	}
	if r.expect("the turn", r.Turns[0].Entries, "prompt dropped"); ids != "abc" || r.Queued[0].Text != "First." {
		t.Errorf("%s are queued", ids)
	}
}

func TestTheTitleIsTheFirstPromptThatIsNoCommand(t *testing.T) {
	r := inTurn(t, "/model opus")
	next := func(fields string) string {
		r.add(completes, `input.accepted "input":"a",`+fields, `turn.started "turn":"t","inputs":["a"]`)
		return r.Title
	}
	if got := next(`"text":"/usage"`); got != "/model opus" || r.HasTitle {
		t.Errorf("got %q", got)
	}
	want := "[image] " + strings.Repeat("界", 130) + "…"
	if got := next(`"attachments":[{"kind":"image"}],"text":"` + strings.Repeat("界", 200) + `"`); got != want || next(`"text":"Later."`) != want {
		t.Errorf("got %q, and then %q", got, r.Title)
	}
}

func TestALocalTurnLeavesAFailureStanding(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(fails, `turn.started "turn":"t2"`, `turn.completed "turn":"t2","status":"completed","local":true`)
	if r.Outcome.Error == nil || r.Totals != (view.Totals{Turns: 2, Completed: 1, Failed: 1}) {
		t.Errorf("got %+v and %+v", r.Outcome, r.Totals)
	}
}

func TestWhatTheProviderTakesBack(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(`item.completed "item":{"id":"i1","kind":"message","status":"completed","message_uuid":"m"}`, `plan.updated "steps":[{"text":"Do."}]`,
		`plan.updated "parent":"i9","steps":[]`, `notice "kind":"superseded","replaces":["m"]`, completes)
	if r.expect("the turn", r.Turns[0].Entries, "message:withdrawn plan notice"); len(r.Plan) != 1 {
		t.Errorf("the plan is %+v", r.Plan)
	}
	if r.add(`notice "kind":"rewound","turns":["t1"]`, `notice "kind":"context_cleared"`); !r.Turns[0].Abandoned || len(r.Plan) > 0 {
		t.Errorf("got %+v and %+v", r.Turns[0], r.Plan)
	}
	if r.add(`notice "kind":"rewound","restored":["t1"]`); r.Turns[0].Abandoned {
		t.Error("a turn that counts again is still abandoned")
	}
}

func TestAViewOfWhatIsOpenDoesNotGrow(t *testing.T) {
	r := &run{t: t, Thread: view.Thread{OpenOnly: true}}
	for range 3 {
		r.add(`input.accepted "input":"a"`, `turn.started "turn":"t1","inputs":["a"]`, callStarts("i1", ""), launches, callEnds("i1"), fails, editInDrain(byTask), taskEnds)
	}
	for entry := range r.All() {
		t.Errorf("it holds %+v", entry)
	}
	if len(r.Turns) != 1 || len(r.Mark().Needs) > 0 {
		t.Errorf("it has %d turns, and needs %v", len(r.Turns), r.Mark().Needs)
	}
}

func TestLaterEventsLeaveAMarkAsItWas(t *testing.T) {
	r := inTurn(t, "Go.")
	r.add(launches)
	mark := r.Mark()
	if r.add(taskEnds); mark.Tasks[0].Status != turns.StatusRunning {
		t.Errorf("got %+v", mark.Tasks[0])
	}
}
