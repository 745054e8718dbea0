package retry_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// These tests are about what later inputs, and time, do to a plan.

type bodies = []turns.Body

func accepts(id string) bodies { return bodies{&turns.InputAccepted{Input: id}} }

func withdraws(id string) bodies { return bodies{&turns.InputDropped{Input: id, Withdrawn: true}} }

// runs is the turn of an accepted input.
func runs(id string, end turns.TurnCompleted, during ...turns.Body) bodies {
	end.Inputs = []string{id}
	return slices.Concat(bodies{&turns.TurnStarted{Inputs: end.Inputs}}, during, bodies{&end})
}

var (
	local   = turns.TurnCompleted{Status: turns.StatusCompleted, Local: true}
	failure = turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded}
)

func TestWhatALaterInputDoesToAPlan(t *testing.T) {
	notice := func(kind turns.NoticeKind) turns.Body { return &turns.Notice{Kind: kind} }
	for name, c := range map[string]struct {
		then []bodies
		want string
	}{
		"it is pending":                       {[]bodies{accepts("b")}, "in_progress"},
		"it is local":                         {[]bodies{accepts("b"), runs("b", local)}, "7.5s"},
		"it is withdrawn":                     {[]bodies{accepts("b"), withdraws("b")}, "7.5s"},
		"one of each":                         {[]bodies{accepts("b"), accepts("c"), withdraws("b"), runs("c", local)}, "7.5s"},
		"one is still pending":                {[]bodies{accepts("b"), accepts("c"), withdraws("c")}, "in_progress"},
		"it is withdrawn from a guessed turn": {[]bodies{accepts("b"), runs("b", turns.TurnCompleted{Status: turns.StatusInterrupted, Undelivered: true})}, "7.5s"},
		"it clears":                           {[]bodies{accepts("b"), runs("b", local, notice(turns.NoticeContextCleared))}, "completed"},
		"a hook blocks it":                    {[]bodies{accepts("b"), runs("b", local, notice(turns.NoticeHookBlocked))}, "completed"},
		"a notice between turns":              {[]bodies{{notice(turns.NoticeHookBlocked)}, accepts("b"), runs("b", local)}, "7.5s"},
		"a model answers it":                  {[]bodies{accepts("b"), accepts("c"), runs("b", turns.TurnCompleted{Status: turns.StatusCompleted}), runs("c", local)}, "completed"},
		"it is lost":                          {[]bodies{accepts("b"), accepts("c"), {&turns.InputDropped{Input: "b"}}, withdraws("c")}, "7.5s"},
		"an interrupt meanwhile":              {[]bodies{accepts("b"), runs("b", local, &turns.InterruptRequested{})}, "interrupted"},
		"it has the same id":                  {[]bodies{accepts("a"), runs("a", local)}, "7.5s"},
		"the retry itself is local":           {[]bodies{{&turns.InputAccepted{Input: "b", RetryOf: "a"}}, runs("b", local)}, "completed"},
	} {
		newThread(t).fails("a", "", overloaded).see(slices.Concat(c.then...)...).expect(name, c.want)
	}

	newThread(t).fails("z", "", overloaded).see(&turns.InputAccepted{Input: "b", RetryOf: "unseen"}).see(runs("b", local)...).
		expect("a local retry does not go back to an older plan", "completed")
	th := newThread(t).fails("a", "", overloaded).see(accepts("b")...)
	th.Cancel()
	th.see(withdraws("b")...).expect("a cancel meanwhile", "cancelled")
	newThread(t).see(slices.Concat(accepts("a"), withdraws("a"))...).expect("the only input is withdrawn", "dropped")
	newThread(t).see(slices.Concat(accepts("a"), runs("a", local))...).expect("the only input is local", "completed")
}

func TestAnInputThatCameBeforeTheFailure(t *testing.T) {
	for name, script := range map[string]bodies{
		"local":     slices.Concat(accepts("a"), accepts("b"), runs("a", failure), runs("b", local)),
		"withdrawn": slices.Concat(accepts("a"), accepts("b"), withdraws("b"), runs("a", failure)),
	} {
		if plan, why := newThread(t).see(script...).Plan(retry.Query{Now: t0}); plan.RetryOf != "a" || plan.Attempt != 2 {
			t.Errorf("%s: the plan is %+v (%s)", name, plan, why)
		}
	}
}

func TestManyInputsInFlight(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	for _, step := range []func(string) bodies{accepts, withdraws} {
		for n := range 200 {
			th.see(step(fmt.Sprint(n))...)
		}
		if data, _ := json.Marshal(th.Planner); len(data) > 2000 {
			t.Errorf("the state has grown to %d bytes", len(data))
		}
	}
	th.expect("all are withdrawn", "7.5s")
}

func TestACopyOfAPlannerStaysAsItWas(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded).see(accepts("b")...)
	before := th.Planner
	th.Cancel()
	th.Planner = before
	th.see(withdraws("b")...).expect("the copy", "7.5s")
}

func TestASlashCommandIsSentAgain(t *testing.T) {
	for in, want := range map[*turns.InputAccepted]string{
		{Input: "a", Text: "/compact keep it short"}:   "/compact keep it short",
		{Input: "a", Text: "/compact", Verbatim: true}: "Please continue.",
		{Input: "a", Text: "/etc/hosts is wrong"}:      "Please continue.",
	} {
		if plan, _ := newThread(t).see(in).see(runs("a", failure)...).Plan(retry.Query{Now: t0}); plan.Text != want {
			t.Errorf("the retry of %+v is %q, want %q", in, plan.Text, want)
		}
	}
}

func TestACommandInABatchIsNotSentAgain(t *testing.T) {
	both := []string{"a", "b"}
	th := newThread(t).see(&turns.InputAccepted{Input: "a"}, &turns.InputAccepted{Input: "b", Text: "/cost"},
		&turns.TurnStarted{Inputs: both}, &turns.TurnCompleted{Status: turns.StatusFailed, Inputs: both, Error: &overloaded})
	if plan, _ := th.Plan(retry.Query{Now: t0}); plan.Text != "Please continue." {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestUndeliveredTextStaysVerbatim(t *testing.T) {
	lost := failure
	lost.Undelivered = true
	th := newThread(t).see(&turns.InputAccepted{Input: "a", Text: "/clear the table", Verbatim: true}).see(runs("a", lost)...)
	if plan, _ := th.Plan(retry.Query{Now: t0}); plan.Text != "/clear the table" || !plan.Verbatim {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestTimeEndsAPlan(t *testing.T) {
	const day, due = 24 * time.Hour, time.Hour + 30*time.Second
	for _, c := range []struct {
		name                  string
		reset, later, overdue time.Duration
		want                  retry.Reason
	}{
		{"a day overdue", time.Hour, due + day, 0, ""},
		{"and a second", time.Hour, due + day + time.Second, 0, retry.Expired},
		{"a reset long before the failure", -9 * day, day, 0, ""},
		{"a shorter option", time.Hour, due + 2*time.Minute, time.Minute, retry.Expired},
		{"for ever", time.Hour, 99 * day, -1, ""},
		{"a far reset that has come near", 7 * time.Hour, 6 * time.Hour, 0, retry.ResetTooFar},
	} {
		th := newThread(t)
		th.Options.LongestOverdue = c.overdue
		if _, why := th.fails("a", "", limitUntil(c.reset)).Plan(retry.Query{Now: t0.Add(c.later)}); why != c.want {
			t.Errorf("%s: got %q, want %q", c.name, why, c.want)
		}
		if _, why := th.Manual(t0.Add(c.later)); why != "" {
			t.Errorf("%s: a manual retry gives %q", c.name, why)
		}
	}
}
