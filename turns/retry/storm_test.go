package retry_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

var throttled = turns.Error{Category: turns.CategoryRateLimit}

// stormOf has a 429 at each of these seconds after t0.
func stormOf(thread string, seconds ...int) (s retry.Storm) {
	for i, second := range seconds {
		s.Observe(thread, turns.Event{Seq: int64(i + 1), Body: &turns.ProviderError{Error: throttled}}, t0.Add(time.Duration(second)*time.Second))
	}
	return s
}

func TestHolds(t *testing.T) {
	for _, c := range []struct {
		name         string
		seconds      []int
		retry, start time.Duration
	}{
		{"calm", nil, 0, 0},
		{"one 429 is no storm", []int{0}, 0, 107500 * time.Millisecond},
		{"two over 2 minutes apart", []int{-121, 0}, 0, 107500 * time.Millisecond},
		{"two within them", []int{-120, 0}, 107500 * time.Millisecond, 107500 * time.Millisecond},
		{"it goes on", []int{0, 50, 100, 150}, 227500 * time.Millisecond, 227500 * time.Millisecond},
		{"it was long ago", []int{-600, -590}, 0, 0},
		{"it is endless", []int{3590, 3600}, 15 * time.Minute, 15 * time.Minute},
		{"a clock an hour ahead hides no storm", []int{3600, -10, 0}, 107500 * time.Millisecond, 107500 * time.Millisecond},
		{"nor do several of its 429s", []int{-10, 3000, 3300, 3600, 0}, 107500 * time.Millisecond, 107500 * time.Millisecond},
		{"nor does it hold a start for an hour", []int{3600, -600}, 0, 0},
		{"a lone 429 after a storm", []int{-600, -590, 0}, 0, 107500 * time.Millisecond},
	} {
		s := stormOf("a", c.seconds...)
		if retryIn, startIn := s.RetryAt(t0, 0.5).Sub(t0), s.StartAt(t0, 0.5).Sub(t0); retryIn != c.retry || startIn != c.start {
			t.Errorf("%s: a retry waits %v and a start %v, want %v and %v", c.name, retryIn, startIn, c.retry, c.start)
		}
	}
	if s := stormOf("a", 0, 0); !s.Active(t0.Add(59*time.Second)) || s.Active(t0.Add(time.Minute)) || stormOf("a", 0).Active(t0) {
		t.Error("a storm should be active from its second 429 until a clean minute")
	}
}

func TestAStormBelowASkewedClockSurvivesMergingAndJSON(t *testing.T) {
	ahead, here := stormOf("ahead", 3600), stormOf("here", -10, 0)
	ahead.Merge(here)
	here.Merge(stormOf("ahead", 3600))
	text, _ := json.Marshal(ahead)
	var restored retry.Storm
	if err := json.Unmarshal(text, &restored); err != nil || restored != here || !restored.Active(t0) || restored.Active(t0.Add(time.Minute)) {
		t.Errorf("%s became %+v (%v), want %+v, which is active for a minute", text, restored, err, here)
	}
}

func TestWhatCounts(t *testing.T) {
	for body, want := range map[turns.Body]bool{
		&turns.TurnCompleted{Error: &throttled}:                                                        true,
		&turns.ProviderError{Error: throttled, WillRetry: true}:                                        true,
		&turns.TaskCompleted{TaskInfo: turns.TaskInfo{Error: &throttled}}:                              true,
		&turns.ItemCompleted{Item: turns.Item{Kind: turns.KindDelegation, Error: &throttled}}:          true,
		&turns.DrainSuppressed{Error: &throttled}:                                                      true,
		&turns.DrainSuppressed{Error: &throttled, Duplicate: true}:                                     false,
		&turns.TurnCompleted{Error: &turns.Error{Category: turns.CategoryUsageLimit, HTTPStatus: 429}}: false,
		&turns.TurnCompleted{}: false,
	} {
		var s retry.Storm
		if s.Observe("a", turns.Event{Seq: 1, At: t0, Body: body}, time.Time{}); s.Last().Equal(t0) != want {
			t.Errorf("%#v: counted is %t", body, !want)
		}
	}
}

func TestMerge(t *testing.T) {
	a, b := stormOf("a", -500, 0), stormOf("b", 0)
	ab, ba, aa := a, b, a
	ab.Merge(b)
	ba.Merge(a)
	aa.Merge(a)
	if ab != ba || !ab.Active(t0) || aa != a || aa.Active(t0) {
		t.Errorf("a+b is %+v, b+a is %+v and a+a is %+v", ab, ba, aa)
	}
}

func TestParseRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"30": 30 * time.Second, " 0 ": 0, "1.5": 1500 * time.Millisecond, "99999999999999999999": (1<<31 - 1) * time.Second,
		"Fri, 25 Dec 2026 09:01:00 GMT": 40 * time.Second, "Friday, 25-Dec-26 09:01:00 GMT": 40 * time.Second,
		"Fri Dec 25 09:01:00 2026": 40 * time.Second, "Fri, 25 Dec 2026 08:00:00 GMT": 0,
		"": -1, "soon": -1, "-5": -1, "NaN": -1, "1e3": -1, "1.2.3": -1,
	} {
		if got, ok := retry.ParseRetryAfter(header, t0); ok != (want >= 0) || got != max(want, 0) {
			t.Errorf("%q: got %v and %t, want %v", header, got, ok, want)
		}
	}
}

func TestAStormDoesNotHoldACutTurn(t *testing.T) {
	storm := stormOf("one", 0, 1, 2, 3, 4)
	storm.Merge(stormOf("two", 0, 1, 2, 3, 4))
	th := newThread(t).fails("a", "", turns.Error{Category: turns.CategoryExited, Code: turns.CodeHostStopped})
	calm, _ := th.Plan(retry.Query{Now: t0})
	if plan, why := th.Plan(retry.Query{Now: t0, Storm: storm}); plan != calm || why != "" || !storm.RetryAt(calm.At, 0).After(calm.At) {
		t.Errorf("the plan is %+v (%s), and %+v with no storm", plan, why, calm)
	}
}
