package retry_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// These tests are about whose work a plan is for.

var (
	answered    = turns.TurnCompleted{Status: turns.StatusCompleted}
	interrupted = turns.TurnCompleted{Status: turns.StatusInterrupted}
	urgent      = bodies{&turns.InputAccepted{Input: "u", Priority: turns.PriorityNow}}
	interrupt   = bodies{&turns.InterruptRequested{}}
	speaks      = &turns.ItemStarted{Item: turns.Item{Kind: turns.KindMessage}}
	compacts    = &turns.ItemStarted{Item: turns.Item{Kind: turns.KindCompaction}}
)

func failsWith(e turns.Error) turns.TurnCompleted {
	return turns.TurnCompleted{Status: turns.StatusFailed, Error: &e}
}

func says(id, text string) bodies { return bodies{&turns.InputAccepted{Input: id, Text: text}} }

func wakes(end turns.TurnCompleted, during ...turns.Body) bodies {
	return slices.Concat(bodies{&turns.TurnStarted{}}, during, bodies{&end})
}

// described is the plan in short, or the reason.
func (th *thread) described() string {
	plan, why := th.Plan(retry.Query{Now: th.now})
	if why != "" {
		return string(why)
	}
	return fmt.Sprintf("%s #%d in %v: %s", plan.RetryOf, plan.Attempt, plan.At.Sub(th.now), plan.Text)
}

func TestWhoseWorkIsOwed(t *testing.T) {
	var (
		hour, twoHours = failsWith(limitUntil(time.Hour)), failsWith(limitUntil(2 * time.Hour))
		aFailed        = slices.Concat(accepts("a"), runs("a", hour))
		aAnswered      = slices.Concat(accepts("a"), runs("a", answered))
		exited         = failsWith(turns.Error{Category: turns.CategoryExited})
		forked         = turns.TurnCompleted{Status: turns.StatusCompleted, Usage: &turns.Usage{}}
		putBack        = bodies{&turns.TurnStarted{Inputs: []string{"b"}}, &turns.TurnCompleted{Status: turns.StatusInterrupted, Requeued: []string{"b"}}}
	)
	const stands = "a #2 in 1h0m30s: Please continue."
	for name, c := range map[string]struct {
		script []bodies
		want   string
	}{
		"a wake fails":                   {[]bodies{aAnswered, wakes(hour)}, stands},
		"after a local turn":             {[]bodies{aAnswered, says("b", "/usage"), runs("b", local), wakes(hour)}, stands},
		"after an earlier interrupt":     {[]bodies{aAnswered, interrupt, wakes(hour)}, stands},
		"a wake is running":              {[]bodies{aFailed, {&turns.TurnStarted{}}}, "in_progress"},
		"a wake with no input before it": {[]bodies{wakes(hour)}, "no_input"},
		"a wake takes up a note": {[]bodies{aAnswered, {&turns.InputAccepted{Input: "n", ContextOnly: true}, &turns.TurnStarted{}, &turns.InputJoined{Input: "n"},
			&turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded, Inputs: []string{"n"}}}}, "n #2 in 7.5s: Please continue."},

		"an older input runs last":       {[]bodies{accepts("a"), accepts("b"), runs("b", answered), runs("a", hour)}, stands},
		"an older input is answered":     {[]bodies{accepts("a"), accepts("b"), runs("b", hour), runs("a", answered)}, "completed"},
		"an older input is still queued": {[]bodies{accepts("a"), accepts("b"), runs("b", hour)}, "in_progress"},
		"one for later is queued":        {[]bodies{aFailed, {&turns.InputAccepted{Input: "b", Priority: turns.PriorityLater}}}, stands},
		"one is put back and withdrawn":  {[]bodies{aFailed, accepts("b"), putBack, withdraws("b")}, stands},
		"one is put back":                {[]bodies{aFailed, accepts("b"), putBack}, "in_progress"},

		"/compact fails too":         {[]bodies{aFailed, says("c", "/compact"), runs("c", failure, compacts)}, stands},
		"at a later reset":           {[]bodies{aFailed, says("c", "/compact"), runs("c", twoHours, compacts)}, "a #2 in 2h0m30s: Please continue."},
		"/compact works":             {[]bodies{aFailed, says("c", "/compact"), runs("c", answered, compacts)}, stands},
		"a wake answers after it":    {[]bodies{aFailed, says("c", "/compact"), runs("c", answered, compacts), wakes(answered)}, "completed"},
		"a forked skill works":       {[]bodies{aFailed, says("c", "/survey"), runs("c", forked, speaks)}, stands},
		"the model answers a skill":  {[]bodies{aFailed, says("c", "/review"), runs("c", answered, speaks)}, "completed"},
		"/compact fails alone":       {[]bodies{aAnswered, says("c", "/compact"), runs("c", failure)}, "c #2 in 7.5s: /compact"},
		"and then works":             {[]bodies{says("c", "/compact"), runs("c", failure), says("d", "/compact"), runs("d", answered)}, "completed"},
		"it fails after a stop":      {[]bodies{aFailed, interrupt, says("c", "/compact"), runs("c", failure)}, "c #2 in 7.5s: /compact"},
		"a prompt fails after it":    {[]bodies{says("c", "/compact"), runs("c", failure), aFailed}, stands},
		"the CLI dies during a note": {[]bodies{aFailed, {&turns.InputAccepted{Input: "n", ContextOnly: true}}, runs("n", exited)}, stands},

		"a later prompt fails":      {[]bodies{aFailed, accepts("b"), runs("b", twoHours)}, "b #2 in 2h0m30s: Please continue."},
		"at an earlier reset":       {[]bodies{accepts("a"), runs("a", twoHours), accepts("b"), runs("b", hour)}, "b #2 in 2h0m30s: Please continue."},
		"in another way":            {[]bodies{aFailed, accepts("b"), runs("b", failure)}, "b #2 in 7.5s: Please continue."},
		"after a reset that is far": {[]bodies{accepts("z"), runs("z", failsWith(limitUntil(month))), aFailed}, stands},

		"a prompt for now cuts the next, and is withdrawn": {
			[]bodies{aFailed, accepts("b"), runs("b", interrupted, slices.Concat(urgent, withdraws("u"))...)}, "b #2 in 1h0m30s: Please continue.",
		},
		"it was there first":      {[]bodies{aFailed, accepts("b"), urgent, runs("b", interrupted), withdraws("u")}, "b #2 in 1h0m30s: Please continue."},
		"with nothing owed":       {[]bodies{accepts("b"), urgent, runs("b", interrupted), withdraws("u")}, "interrupted"},
		"a denial stops the next": {[]bodies{aFailed, urgent, runs("u", interrupted)}, "interrupted"},

		"an interrupt before its turn": {[]bodies{accepts("a"), interrupt, runs("a", hour)}, stands},
		"an interrupt in its turn":     {[]bodies{accepts("a"), runs("a", hour, interrupt...)}, "interrupted"},
		"an interrupt in a wake":       {[]bodies{aAnswered, wakes(hour, interrupt...)}, "interrupted"},
	} {
		if got := newThread(t).see(slices.Concat(c.script...)...).described(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

const month = 30 * 24 * time.Hour

// sends claims the plan, and accepts its input without saying that it is a retry.
func (th *thread) sends(id string, plan retry.Plan, why retry.Reason) *thread {
	th.t.Helper()
	if why != "" || !th.Claim(plan) {
		th.t.Fatalf("%s cannot be sent: %q", id, why)
	}
	return th.see(says(id, "Go on, then.")...)
}

func (th *thread) byHand(id string) *thread {
	th.t.Helper()
	plan, why := th.Manual(th.now)
	return th.sends(id, plan, why)
}

func TestAttemptsAreCountedFromClaims(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	for _, id := range []string{"b", "c", "d", "e"} {
		plan, why := th.Plan(retry.Query{Now: th.now})
		th.sends(id, plan, why).see(runs(id, failure)...)
	}
	th.expect("four retries with no RetryOf", "attempts_used")
	th.see(says("f", "/compact")...).see(runs("f", answered)...).see(wakes(failure)...).expect("a wake, with no answer since", "attempts_used")
	th.byHand("g").see(runs("g", answered)...).see(wakes(failure)...).expect("a wake after an answer", "7.5s")
}

func TestAFileShowsItsRetriesByTheirText(t *testing.T) {
	for wait, want := range map[time.Duration]string{7 * time.Second: "7.5s", 8 * time.Second: "15s"} {
		th := newThread(t).fails("a", "", overloaded)
		th.now = t0.Add(wait)
		th.see(says("b", "Please continue.")...).see(runs("b", failure)...).expect(fmt.Sprint("sent after ", wait), want)
	}
}

func TestARetryByHandUsesNothingUp(t *testing.T) {
	th := newThread(t).fails("a", "", limitUntil(time.Hour))
	for n := range 9 {
		id := fmt.Sprint("m", n)
		th.byHand(id).see(runs(id, failsWith(limitUntil(time.Hour)))...)
	}
	th.byHand("n").see(runs("n", failsWith(turns.Error{Category: turns.CategoryAuth}))...)
	if got, want := th.described(), "n #2 in 1h0m30s: Please continue."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	th.byHand("o").see(runs("o", failsWith(limitUntil(2*time.Hour)))...).expect("a later reset", "2h0m30s")
	th.byHand("p").see(runs("p", interrupted)...).expect("it is interrupted", "interrupted")
	th.byHand("q").see(runs("q", failure)...).expect("with no plan standing", "7.5s")
}

func TestWhatARetrySendsAgain(t *testing.T) {
	exited, erased := failsWith(turns.Error{Category: turns.CategoryExited}), interrupted
	erased.Undelivered = true
	both := func(end turns.TurnCompleted, between ...turns.Body) bodies {
		end.Inputs = []string{"a", "b"}
		return slices.Concat(bodies{&turns.TurnStarted{Inputs: []string{"a"}}}, between, bodies{&turns.InputJoined{Input: "b"}, &end})
	}
	for name, c := range map[string]struct {
		script []bodies
		text   string
		again  bool
	}{
		"an exit with no output": {[]bodies{says("a", "A."), runs("a", exited, compacts)}, "A.", true},
		"an exit after output":   {[]bodies{says("a", "A."), runs("a", exited, speaks)}, "Please continue.", false},
		"one joins after it":     {[]bodies{says("a", "A."), says("b", "B."), both(exited, speaks)}, "B.", true},
		"two are erased":         {[]bodies{says("a", "A."), says("b", "B."), interrupt, both(erased)}, "A.\n\nB.", true},
		"one was put back before the output": {[]bodies{
			says("b", "B."), {&turns.TurnStarted{Inputs: []string{"b"}}, &turns.TurnCompleted{Status: turns.StatusInterrupted, Requeued: []string{"b"}}},
			accepts("y"), runs("y", answered, speaks), runs("b", exited),
		}, "B.", true},
		"it is only files": {[]bodies{accepts("a"), runs("a", exited)}, "Please continue.", true},
	} {
		th := newThread(t).turn("z", "", answered).see(slices.Concat(c.script...)...)
		if plan, why := th.Manual(t0); plan.Text != c.text || plan.Again != c.again || (th.SendsAgain() == plan.RetryOf) != c.again {
			t.Errorf("%s: the plan is %+v (%s), and it sends %q again", name, plan, why, th.SendsAgain())
		}
	}
}

func TestAResetWithNoSecondsGetsAnotherTry(t *testing.T) {
	limit := turns.Error{Category: turns.CategoryUsageLimit, ResetClock: turns.ResetClock{Hour: 9, Minute: 1, Zone: "UTC"}}
	th := newThread(t).fails("a", "", limit)
	th.expect("the first", "1m10s")
	th.now = t0.Add(70 * time.Second)
	th.fails("b", "a", limit).expect("it was early", "1m0s")
	th.fails("c", "b", limit).expect("once more", "reset_used")
}

func TestOwesLastsUntilTheRetryIsOver(t *testing.T) {
	th := newThread(t)
	for i, step := range []struct {
		then bodies
		want bool
	}{
		{accepts("a"), false}, {runs("a", failure), true}, {says("u", "/usage"), true}, {runs("u", local), true},
		{bodies{&turns.InputAccepted{Input: "b", RetryOf: "a"}}, true}, {interrupt, true}, {runs("b", answered), false},
	} {
		if th.see(step.then...).Owes(t0) != step.want {
			t.Errorf("after step %d it is not %t", i, step.want)
		}
	}
}

func TestAPlanThatCannotBeSentComesBackAFewTimes(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	for range 5 {
		if plan, why := th.Plan(retry.Query{Now: t0}); !th.Claim(plan) {
			t.Fatal("no plan:", why)
		}
		th.Unclaim()
	}
	th.expect("five times", "dropped")
}

// Later releases must open the sample whole, so it never changes.
func TestFormat2OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/state-v2.json")
	th := newThread(t)
	if err != nil || json.Unmarshal(data, &th.Planner) != nil {
		t.Fatal("the sample does not open", err)
	}
	if again, _ := json.Marshal(th.Planner); string(again)+"\n" != string(data) {
		t.Errorf("a round trip gave %s", again)
	}
	th.seq = 8
	if got, want := th.see(withdraws("c")...).described(), "b #3 in 1h0m30s: Do b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachStateOfFormat1(t *testing.T) {
	const failed = `"attempt":1,"status":"failed","failure":{"at":"2026-12-25T09:00:20Z","category":"overloaded","jitter":0.5}`
	for state, want := range map[string]string{
		`"latest":{"id":"a","text":"/compact",` + failed + `}`:                                                        "a #2 in 7.5s: /compact",
		`"latest":{"id":"a","text":"/cost",` + strings.Replace(failed, `"jitter"`, `"merged":true,"jitter"`, 1) + `}`: "a #2 in 7.5s: Please continue.",
		`"latest":{"id":"a","stopped":"claimed",` + failed + `}`:                                                      "claimed",
		`"latest":{"id":"a","stopped":"cancelled",` + failed + `}`:                                                    "cancelled",
		`"latest":{"id":"b","attempt":1,"dropped":true}`:                                                              "dropped",
		`"latest":{"id":"b","attempt":1},"earlier":[{"latest":{"id":"a",` + failed + `}}]`:                            "in_progress",
		`"turn_open":true,"latest":{"id":"a","manual":"2026-12-25T09:00:20Z","text":"Do a.",` + failed + `}`:          "a #2 in 0s: Please continue.",
	} {
		th := newThread(t)
		if err := json.Unmarshal([]byte(`{"format":1,`+state+`}`), &th.Planner); err != nil || th.described() != want {
			t.Errorf("%s gives %q (%v), want %q", state, th.described(), err, want)
		}
	}
}

func TestARetryByHandThatIsDroppedIsStillWanted(t *testing.T) {
	dropped := bodies{&turns.InputDropped{Input: "b"}}
	for want, then := range map[string]bodies{"0s": dropped, "not_retryable": withdraws("b"), "interrupted": slices.Concat(interrupt, dropped)} {
		newThread(t).fails("a", "", turns.Error{Category: turns.CategoryAuth}).byHand("b").see(then...).expect("a retry by hand", want)
	}
	th := newThread(t).fails("a", "", overloaded).byHand("b").fails("c", "", turns.Error{Category: turns.CategoryAuth})
	th.see(dropped...).expect("it was overtaken", "not_retryable")
}

func TestWhoJoinsARetryDecidesTheCount(t *testing.T) {
	for want, joiner := range map[string]*turns.InputAccepted{"15s": {Input: "j", ContextOnly: true}, "7.5s": {Input: "j"}} {
		end := turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded, Inputs: []string{"b", "j"}}
		newThread(t).fails("a", "", overloaded).
			see(&turns.InputAccepted{Input: "b", RetryOf: "a"}, &turns.TurnStarted{Inputs: []string{"b"}}, joiner, &turns.InputJoined{Input: "j"}, &end).
			expect(fmt.Sprintf("with %+v", joiner), want)
	}
	newThread(t).fails("b", "unseen", overloaded).expect("a retry of what was not seen", "15s")
}

func TestAnInputForLaterIsNeverTakenForTheRetry(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	th.now = t0.Add(time.Minute)
	plan, why := th.Plan(retry.Query{Now: th.now})
	if !th.Claim(plan) {
		t.Fatal(why)
	}
	later := func(id string) turns.Body {
		return &turns.InputAccepted{Input: id, Text: "Please continue.", Priority: turns.PriorityLater}
	}
	th.see(later("l")).expect("after the claim", "claimed")
	th.see(accepts("b")...)
	for n := range 100 {
		th.see(later(fmt.Sprint(n)))
	}
	th.expect("behind many of them", "in_progress")
	if th.see(runs("b", answered)...).Owes(th.now) {
		t.Error("a retry is still owed")
	}
}

func TestWhatARetryByHandStartsAfresh(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	for range 5 {
		th.see(&turns.InputAccepted{Input: "b", RetryOf: "a"}, &turns.InputDropped{Input: "b"})
	}
	th.byHand("c").see(runs("c", local)...).expect("it ends as a local turn", "completed")
}

func TestTextsThatAreSentTogetherStayVerbatim(t *testing.T) {
	end := turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded, Undelivered: true, Inputs: []string{"a", "b"}}
	th := newThread(t).see(&turns.InputAccepted{Input: "a", Text: "/clear", Verbatim: true}, says("b", "B.")[0], &turns.TurnStarted{Inputs: end.Inputs}, &end)
	if plan, _ := th.Plan(retry.Query{Now: t0}); plan.Text != "/clear\n\nB." || !plan.Verbatim {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestInputsUnderWayInFormat1(t *testing.T) {
	for state, want := range map[string]string{
		`"latest":{"id":"a","attempt":1,"status":"running","stopped":"interrupted"}`: "interrupted",
		`"latest":{"id":"a","attempt":3,"status":"running"}`:                         "a #4 in 30s: Please continue.",
	} {
		th := newThread(t)
		end := turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded, Inputs: []string{"a"}}
		err := json.Unmarshal([]byte(`{"format":1,"turn_open":true,`+state+`}`), &th.Planner)
		if owes := th.Owes(t0); err != nil || th.see(&end).described() != want || owes != (want != "interrupted") {
			t.Errorf("%s gives %q (%v), want %q", state, th.described(), err, want)
		}
	}
}
