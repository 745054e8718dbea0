package retry_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// t0 is 09:00:20.
var t0 = time.Date(2026, 12, 25, 9, 0, 20, 0, time.UTC)

// thread feeds a planner, through JSON at every event, with a jitter of one half.
type thread struct {
	retry.Planner
	t   *testing.T
	now time.Time
	seq int64
}

func newThread(t *testing.T) *thread {
	return &thread{Planner: retry.Planner{Options: retry.Options{LoadZone: time.LoadLocation}}, t: t, now: t0}
}

func (th *thread) see(bodies ...turns.Body) *thread {
	th.t.Helper()
	for _, body := range bodies {
		th.seq++
		th.Observe(turns.Event{Seq: th.seq, Turn: "t", Body: body}, th.now, 0.5)
		data, err := json.Marshal(th.Planner)
		th.Planner = retry.Planner{Options: th.Options}
		if err != nil || json.Unmarshal(data, &th.Planner) != nil {
			th.t.Fatalf("%s did not survive JSON: %v", data, err)
		}
	}
	return th
}

func (th *thread) turn(id, retryOf string, end turns.TurnCompleted) *thread {
	th.t.Helper()
	end.Inputs = []string{id}
	return th.see(&turns.InputAccepted{Input: id, Text: "Do " + id, RetryOf: retryOf}, &turns.TurnStarted{Inputs: end.Inputs}, &end)
}

func (th *thread) fails(id, retryOf string, e turns.Error) *thread {
	th.t.Helper()
	return th.turn(id, retryOf, turns.TurnCompleted{Status: turns.StatusFailed, Error: &e})
}

// verdict is the wait from now, or the reason.
func (th *thread) verdict() string {
	plan, why := th.Plan(retry.Query{Now: th.now})
	if why != "" {
		return string(why)
	}
	return plan.At.Sub(th.now).String()
}

func (th *thread) expect(what, want string) {
	th.t.Helper()
	if got := th.verdict(); got != want {
		th.t.Errorf("%s: got %s, want %s", what, got, want)
	}
}

var overloaded = turns.Error{Category: turns.CategoryOverloaded}

func limitUntil(wait time.Duration) turns.Error {
	return turns.Error{Category: turns.CategoryUsageLimit, ResetsAt: t0.Add(wait)}
}

func TestWhenEachFailureIsRetried(t *testing.T) {
	for want, e := range map[string]turns.Error{
		"1h0m30s":       limitUntil(time.Hour),
		"6h0m30s":       limitUntil(6 * time.Hour),
		"reset_too_far": limitUntil(6*time.Hour + time.Second),
		"no_reset":      {Category: turns.CategoryUsageLimit},
		"unknown_zone":  {Category: turns.CategoryUsageLimit, ResetClock: turns.ResetClock{Zone: "Mars/Olympus"}},
		"47.5s":         {Category: turns.CategoryRateLimit},
		"10s":           {Category: turns.CategoryRateLimit, RetryAfterMS: 2000},
		"30s":           {Category: turns.CategoryRateLimit, RetryAfterMS: 30_000},
		"1m0s":          {Category: turns.CategoryRateLimit, RetryAfterMS: 1 << 62},
		"7.5s":          overloaded,
		"1m7.5s":        {Category: turns.CategoryConnection},
		"not_retryable": {Category: turns.CategoryAuth},
	} {
		newThread(t).fails("a", "", e).expect(string(e.Category), want)
	}
	late := newThread(t)
	late.now = t0.Add(31 * time.Second)
	late.fails("a", "", turns.Error{Category: turns.CategoryRateLimit}).expect("9 s before a boundary", "1m16.5s")
}

func TestWaitsDoubleUpToTheCap(t *testing.T) {
	for category, waits := range map[turns.Category][]string{
		turns.CategoryOverloaded: {"7.5s", "15s", "30s", "1m0s", "attempts_used"},
		turns.CategoryServer:     {"1m7.5s", "2m15s", "4m30s", "9m0s", "attempts_used"},
	} {
		th, last := newThread(t), ""
		for n, want := range waits {
			th.fails(fmt.Sprint(n), last, turns.Error{Category: category}).expect(fmt.Sprint(category, n), want)
			last = fmt.Sprint(n)
		}
		th.fails("new", "", overloaded).expect("a new input", "7.5s")
	}
}

func TestEachResetIsWaitedForOnce(t *testing.T) {
	th := newThread(t).fails("a", "", limitUntil(time.Hour))
	th.fails("b", "a", limitUntil(2*time.Hour)).expect("another reset", "2h0m30s")
	th.fails("c", "b", limitUntil(time.Hour)).expect("the first again", "reset_used")
}

func TestResetsGivenAsAClockTime(t *testing.T) {
	for _, c := range []struct {
		name, failed string
		clock        turns.ResetClock
		want         string
	}{
		{"later today", "2026-06-01T14:00:00Z", turns.ResetClock{Hour: 13, Zone: "Etc/GMT+5"}, "2026-06-01T18:00:00Z"},
		{"the seconds were dropped", "2026-06-01T10:00:40Z", turns.ResetClock{Hour: 10, Zone: "UTC"}, "2026-06-01T10:00:00Z"},
		{"past midnight", "2026-06-01T21:30:00Z", turns.ResetClock{Hour: 1, Zone: "Europe/Oslo"}, "2026-06-01T23:00:00Z"},
		{"the zone is a day ahead", "2026-12-31T20:00:00Z", turns.ResetClock{Hour: 7, Zone: "Asia/Tokyo"}, "2026-12-31T22:00:00Z"},
		{"a date in the new year", "2026-12-31T23:00:00Z", turns.ResetClock{Month: 1, Day: 1, Hour: 2, Zone: "UTC"}, "2027-01-01T02:00:00Z"},
		{"a date just past", "2027-01-01T00:10:00Z", turns.ResetClock{Month: 12, Day: 31, Hour: 23, Zone: "UTC"}, "2026-12-31T23:00:00Z"},
		{"a leap day", "2028-02-28T23:00:00Z", turns.ResetClock{Month: 2, Day: 29, Hour: 1, Zone: "UTC"}, "2028-02-29T01:00:00Z"},
		{"across the spring change", "2026-03-29T00:00:00Z", turns.ResetClock{Hour: 4, Zone: "Europe/Oslo"}, "2026-03-29T02:00:00Z"},
		{"in the skipped hour", "2026-03-29T00:00:00Z", turns.ResetClock{Hour: 2, Minute: 30, Zone: "Europe/Oslo"}, "2026-03-29T01:30:00Z"},
		{"in the repeated hour", "2026-10-24T23:00:00Z", turns.ResetClock{Hour: 2, Minute: 30, Zone: "Europe/Oslo"}, "2026-10-25T00:30:00Z"},
		{"in it again", "2026-10-25T00:50:00Z", turns.ResetClock{Hour: 2, Minute: 30, Zone: "Europe/Oslo"}, "2026-10-25T01:30:00Z"},
	} {
		th := newThread(t)
		th.now, _ = time.Parse(time.RFC3339, c.failed)
		plan, why := th.fails("a", "", turns.Error{Category: turns.CategoryUsageLimit, ResetClock: c.clock}).Plan(retry.Query{Now: th.now})
		if got := plan.At.Add(-30 * time.Second).Format(time.RFC3339); got != c.want {
			t.Errorf("%s: the reset is %s (%s), want %s", c.name, got, why, c.want)
		}
	}
}

func TestWhatEndsAPlan(t *testing.T) {
	var (
		retried   = &turns.InputAccepted{Input: "b", RetryOf: "a"}
		newer     = &turns.InputAccepted{Input: "b"}
		dropped   = &turns.InputDropped{Input: "b"}
		interrupt = &turns.InterruptRequested{}
	)
	for _, c := range []struct {
		name string
		then bodies
		want string
	}{
		{"drain", bodies{&turns.DrainSuppressed{Error: &overloaded}, &turns.LimitsUpdated{Status: turns.LimitAllowed}, &turns.ProcessExited{}}, "7.5s"},
		{"a newer input", bodies{newer}, "in_progress"},
		{"one that is dropped", bodies{newer, dropped}, "7.5s"},
		{"an interrupt", bodies{interrupt}, "interrupted"},
		{"a dropped retry", bodies{retried, dropped}, "7.5s"},
		{"one that was interrupted", bodies{retried, interrupt, dropped}, "interrupted"},
		{"five of them", bodies{retried, dropped, retried, dropped, retried, dropped, retried, dropped, retried, dropped}, "dropped"},
	} {
		newThread(t).fails("a", "", overloaded).see(c.then...).expect(c.name, c.want)
	}
	newThread(t).expect("nothing", "no_input")
	th := newThread(t).turn("a", "", turns.TurnCompleted{Status: turns.StatusCompleted})
	th.see(newer, dropped).expect("an input is lost, and nothing is owed", "dropped")
	th.see(&turns.TurnStarted{}, newer, interrupt, &turns.TurnCompleted{Status: turns.StatusInterrupted},
		&turns.TurnStarted{Inputs: []string{"b"}}, &turns.TurnCompleted{Status: turns.StatusFailed, Inputs: []string{"b"}, Error: &overloaded})
	th.expect("an earlier turn was interrupted", "7.5s")
	th.Cancel()
	th.expect("a cancel", "cancelled")
}

func TestTextAndOptions(t *testing.T) {
	th := newThread(t)
	th.Options = retry.Options{Attempts: 3, LongestWait: time.Minute, Continuation: "Go on."}
	th.fails("a", "", limitUntil(2*time.Minute)).expect("a short longest wait", "reset_too_far")
	th.fails("z", "", turns.Error{Category: turns.CategoryUsageLimit, ResetClock: turns.ResetClock{Zone: "Europe/Oslo"}}).expect("no LoadZone", "unknown_zone")
	first, _ := th.turn("b", "", turns.TurnCompleted{Status: turns.StatusFailed, Error: &overloaded, Undelivered: true}).Plan(retry.Query{})
	second, _ := th.fails("c", "b", overloaded).Plan(retry.Query{})
	if first.Text != "Do b" || first.Attempt != 2 || second.Text != "Go on." || second.Attempt != 3 || second.RetryOf != "c" {
		t.Errorf("the plans are %+v and %+v", first, second)
	}
	th.fails("d", "c", overloaded).expect("three attempts", "attempts_used")
}

func TestDeadline(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	for _, c := range []struct {
		now, deadline time.Duration
		want          retry.Reason
	}{{0, 17500 * time.Millisecond, ""}, {0, 17 * time.Second, retry.BeyondDeadline}, {time.Minute, 69 * time.Second, retry.BeyondDeadline}} {
		if _, why := th.Plan(retry.Query{Now: t0.Add(c.now), Deadline: t0.Add(c.deadline), AttemptTime: 10 * time.Second}); why != c.want {
			t.Errorf("%+v: got %q", c, why)
		}
	}
}

func TestClaimAndManual(t *testing.T) {
	th := newThread(t).fails("a", "", overloaded)
	stale, _ := th.Plan(retry.Query{})
	if newThread(t).fails("other", "", overloaded).Claim(stale) {
		t.Error("the plan for one input was claimed for another")
	}
	if th.fails("b", "", turns.Error{Category: turns.CategoryAuth}).Claim(stale) || th.Claim(retry.Plan{RetryOf: "b", Attempt: 2}) {
		t.Error("a plan that is not the latest was claimed")
	}
	th.Cancel()
	plan, why := th.Manual(t0)
	if want := (retry.Plan{At: t0, RetryOf: "b", Attempt: 2, Text: "Please continue."}); plan != want {
		t.Errorf("the manual plan is %+v (%s), want %+v", plan, why, want)
	}
	if !th.Claim(plan) || th.Claim(plan) {
		t.Error("a plan was not claimed exactly once")
	}
	th.expect("after the claim", "claimed")
	if _, why := th.see(&turns.InputAccepted{Input: "c", RetryOf: "b"}).Manual(t0); why != retry.InProgress {
		t.Errorf("a manual retry of a pending input: got %q", why)
	}
}

// The original fault: the drain must not touch the plan that the failure made.
func TestThePlanSurvivesTheRecordedDrain(t *testing.T) {
	recording, _ := fixtures.Sample("late-drain")
	var (
		planner retry.Planner
		drained int
	)
	want := retry.Plan{
		At: time.Date(2026, 12, 25, 9, 50, 29, 0, time.UTC), RetryOf: "00000000-0000-4000-8000-000000000001", Attempt: 2, Text: "Please continue.",
	}
	failed := false
	for e, err := range transcript.Reader(bytes.NewReader(recording)).Events() {
		if err != nil {
			t.Fatal(err)
		}
		planner.Observe(e, time.Time{}, 0.5)
		failed = failed || e.Type() == turns.TypeTurnCompleted
		if plan, why := planner.Plan(retry.Query{Now: e.At}); failed && plan != want {
			t.Fatalf("after event %d (%s) the plan is %+v (%s), want %+v", e.Seq, e.Type(), plan, why, want)
		}
		if e.Type() == turns.TypeDrainSuppressed {
			drained++
		}
	}
	if drained != 7 {
		t.Errorf("%d drain events, want 7", drained)
	}
}

// Later releases must open the sample whole, so it never changes.
func TestFormat1OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/state-v1.json")
	var saved struct {
		Planner retry.Planner `json:"planner"`
		Storm   retry.Storm   `json:"storm"`
	}
	if err != nil || json.Unmarshal(data, &saved) != nil {
		t.Fatal("the sample does not open", err)
	}
	if again, _ := json.Marshal(saved.Storm); !bytes.Contains(data, again) {
		t.Errorf("a round trip gave %s", again)
	}
	if _, why := saved.Planner.Plan(retry.Query{Now: t0}); why != retry.InProgress {
		t.Errorf("with its retry pending, the reason is %q", why)
	}
	saved.Planner.Observe(turns.Event{Seq: 8, Body: &turns.InputDropped{Input: "c"}}, t0, 0)
	plan, why := saved.Planner.Plan(retry.Query{Now: t0, Storm: saved.Storm})
	if want := (retry.Plan{At: t0.Add(107500 * time.Millisecond), RetryOf: "b", Attempt: 3, Text: "Do it.", Again: true}); plan != want {
		t.Errorf("the plan is %+v (%s), want %+v", plan, why, want)
	}
	if json.Unmarshal([]byte(`{"format":3}`), &saved.Planner) == nil || json.Unmarshal([]byte(`{"format":2}`), &saved.Storm) == nil {
		t.Error("a newer format was read")
	}
}

func Example() {
	var planner retry.Planner
	now := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)
	limit := &turns.Error{Category: turns.CategoryUsageLimit, ResetsAt: now.Add(time.Hour)}
	for i, body := range []turns.Body{
		&turns.InputAccepted{Input: "u1"},
		&turns.TurnStarted{Initiator: turns.InitiatorInput, Inputs: []string{"u1"}},
		&turns.TurnCompleted{Status: turns.StatusFailed, Inputs: []string{"u1"}, Error: limit},
	} {
		planner.Observe(turns.Event{Seq: int64(i + 1), Body: body}, now, 0.5) // or rand.Float64()
	}
	plan, _ := planner.Plan(retry.Query{Now: now})
	fmt.Println(plan.At.Format(time.TimeOnly), plan.RetryOf, plan.Text)
	// Output: 10:00:30 u1 Please continue.
}
