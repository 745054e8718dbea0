package fuzz

import (
	"bytes"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// same compares values by their content.
func same[T []outcome | []string | []turns.Event](t failer, what string, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// The monitor checks the guarantee, the grammar and both tables of the gate.
func TestGuaranteeAndGrammarHoldForAnyCalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { play(t, senseless.Draw(t, "calls")) })
}

func TestNoDrainDisappearsWithoutItsEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := simulate(t, generations, anyHost)
		m := play(t, c.script)
		// Besides the monitor's table: every whole text is shown or suppressed, once.
		var printed, accounted []string
		for _, one := range c.script {
			if found := wholeText.FindStringSubmatch(one.line); found != nil {
				printed = append(printed, found[1])
			}
		}
		for _, e := range m.events {
			if b, ok := e.Body.(*turns.ItemCompleted); ok && b.Item.Kind == turns.KindMessage && b.Item.Status == turns.StatusCompleted {
				accounted = append(accounted, b.Item.Text)
			} else if b, ok := e.Body.(*turns.DrainSuppressed); ok && b.Item != nil && b.Item.Status == turns.StatusCompleted && b.Item.Text != "" {
				accounted = append(accounted, b.Item.Text)
			}
		}
		same(t, "texts", printed, accounted)
	})
}

var wholeText = regexp.MustCompile(`"type":"text","text":"(An[^"]*)"`)

func checkTruth(t *rapid.T, c *cli) {
	got, dropped := outcomes(play(t, c.script).events)
	if !reflect.DeepEqual(c.truth.turns, got) || !slices.Equal(c.truth.dropped, dropped) {
		t.Logf("%#v", c.script)
	}
	same(t, "turns", c.truth.turns, got)
	same(t, "dropped inputs", c.truth.dropped, dropped)
}

// Suppressing everything cannot pass this, and neither can hiding a healthy wake.
func TestWithLifecycleEveryInputGetsItsTrueOutcomeAndAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkTruth(t, simulate(t, withLifecycle, eagerHost)) })
}

func TestWithEchoesSoDoesEveryPrompt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkTruth(t, simulate(t, echoing, echoHost)) })
}

func TestStateWarnsOfEveryWakeByATask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMonitor()
		script := simulate(t, generations, calmHost).script
		for i, c := range script {
			if s := m.tr.State(); c.wakeDue && s.Settled && !s.WakeMayFollow {
				t.Fatalf("a wake is due, and the state is %+v after %#v", s, script[:i])
			}
			m.run(t, c)
		}
	})
}

func TestWithoutRacesEveryGenerationGivesTheTruth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkTruth(t, simulate(t, generations, calmHost)) })
}

// strayDrain can come at any moment.
var strayDrain = [][]call{
	{says("late", "Late words.", under("gone"))},
	{calls("late-call", "Bash", under("gone")), returns("late-call", under("gone"))},
	{apiError("rate_limit", limitText, under("gone"))},
	{taskStarted("late-task", "gone"), taskNotification("late-task", "completed")},
	{rateLimit("allowed")},
	{apiRetry},
}

// wholeWakes can come only between cycles.
var wholeWakes = [][]call{
	{initLine(), rateLimit("rejected"), apiError("rate_limit", limitText), result("success", true, fromWake)},
	{initLine(), messageStart("w"), delta("A wake."), says("w", "A wake."), result("success", false, fromWake)},
	{initLine(), calls("w", "Bash"), returns("w"), says("w", "A wake."), result("success", false)},
	{initLine(), result("success", false, fromWake, `"num_turns":0`)},
	{initLine(), heldNotice, heldResult},
	{brokenPipe},
}

// withDrain inserts drain after the first turn that goes badly.
func withDrain(t *rapid.T, script []call) []call {
	var out []call
	m, failed := newMonitor(), false
	for _, c := range script {
		if c.gap && chance(t, "wake", 50) {
			out = append(out, wholeWakes[evenly(t, "which", len(wholeWakes))]...)
		}
		if failed && chance(t, "stray", 10) {
			out = append(out, strayDrain[evenly(t, "which", len(strayDrain))]...)
		}
		m.run(t, c)
		out, failed = append(out, c), failed || m.gate != translator.GateOpen
	}
	return out
}

func TestInsertedDrainChangesNoTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := simulate(t, withLifecycle, eagerHost).script
		want, wantDropped := outcomes(play(t, script).events)
		got, gotDropped := outcomes(play(t, withDrain(t, script)).events)
		same(t, "turns", want, got)
		same(t, "dropped inputs", wantDropped, gotDropped)
	})
}

// Only the host can end the plan that a failure made.
func TestDrainNeverChangesTheRetryPlan(t *testing.T) {
	now, planned := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC), 0
	rapid.Check(t, func(t *rapid.T) {
		var (
			planner retry.Planner
			plan    retry.Plan
		)
		for _, e := range play(t, withDrain(t, simulate(t, generations, anyHost).script)).events {
			planner.Observe(e, now.Add(time.Duration(e.Seq)*time.Second), float64(e.Seq%10)/10)
			next, _ := planner.Plan(retry.Query{Now: now})
			byHost := e.Type() == turns.TypeInputAccepted || e.Type() == turns.TypeInterruptRequested
			if plan.RetryOf != "" && !byHost && next != plan {
				t.Fatalf("event %d (%s) changed the plan from %+v to %+v", e.Seq, e.Type(), plan, next)
			}
			if plan = next; plan.RetryOf != "" && e.Type() == turns.TypeDrainSuppressed {
				planned++
			}
		}
	})
	if planned == 0 {
		t.Error("no drain ever met a plan")
	}
}

// A plan may wait while an input is pending, and is back once all of those that came
// after it have proved local or were withdrawn.
func TestALocalOrWithdrawnInputLeavesThePlan(t *testing.T) {
	now, restored := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC), 0
	rapid.Check(t, func(t *rapid.T) {
		var (
			planner retry.Planner
			waiting retry.Plan
		)
		m := newMonitor()
		for _, e := range play(t, simulate(t, withLifecycle, eagerHost).script).events {
			if err := m.observe(e); err != nil {
				t.Fatal(err)
			}
			planner.Observe(e, now, 0.5)
			plan, why := planner.Plan(retry.Query{Now: now})
			if endsPlans(e) {
				waiting = retry.Plan{}
			}
			if waiting.RetryOf != "" && len(m.pending)+len(m.inputs) == 0 && plan != waiting {
				t.Fatalf("after event %d (%s) the plan is %+v (%s), and was %+v", e.Seq, e.Type(), plan, why, waiting)
			}
			if waiting.RetryOf != "" && e.Type() == turns.TypeTurnCompleted {
				restored++
			}
			if why == "" {
				waiting = plan
			}
		}
	})
	if restored == 0 {
		t.Error("no local turn ever met a plan")
	}
}

func endsPlans(e turns.Event) bool {
	switch b := e.Body.(type) {
	case *turns.TurnCompleted:
		return !b.Local
	case *turns.InputDropped:
		return !b.Withdrawn
	}
	return e.Type() == turns.TypeInterruptRequested
}

func TestStreamedAndUnstreamedCompleteTheSameText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := simulate(t, generations, anyHost).script
		whole := slices.DeleteFunc(slices.Clone(script), func(c call) bool { return c.class == streamEvent })
		texts := func(script []call) (all []string) {
			turns, _ := outcomes(play(t, script).events)
			for _, turn := range turns {
				all = append(all, turn.Says...)
			}
			return all
		}
		same(t, "texts", texts(whole), texts(script))
	})
}

func TestBareAndEnvelopedLinesGiveTheSameEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := slices.DeleteFunc(anyRun.Draw(t, "calls"), func(c call) bool { return c.class == rejectedLine })
		wrapped := slices.Clone(script)
		for i, c := range wrapped {
			if c.class == bridgeError {
				wrapped[i] = line(bridgeError, `"jsonrpc":"2.0","method":"error","params":{"message":"the pipe broke"}`)
			} else if c.method == nil {
				wrapped[i].line = `{"jsonrpc":"2.0","method":"sdk/message","params":{"message":` + c.line + `}}`
			}
		}
		same(t, "events", play(t, script).events, play(t, wrapped).events)
	})
}

// The monitor checks after each exit that nothing is open.
func TestAnyPrefixThenExitedLeavesNothingOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := anyRun.Draw(t, "calls")
		m := play(t, script[:evenly(t, "prefix", len(script)+1)])
		if m.run(t, exit); m.events[len(m.events)-1].Type() != turns.TypeProcessExited {
			t.Fatalf("the last event is not the exit: %q", typesOf(m.events))
		}
	})
}

var header = regexp.MustCompile(`^.*\n\{"seq":\d+`)

func TestARejectedLineChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := anyRun.Draw(t, "calls")
		tr := play(t, script[:evenly(t, "prefix", len(script)+1)]).tr
		before := tr.Snapshot()
		events := rejected[evenly(t, "line", len(rejected))].apply(tr)
		if len(events) != 1 || events[0].Type() != turns.TypeDiagnostic {
			t.Fatalf("it gave %q, want one diagnostic", typesOf(events))
		}
		if after := tr.Snapshot(); !bytes.Equal(header.ReplaceAll(before, nil), header.ReplaceAll(after, nil)) {
			t.Fatalf("more than the number changed, from\n%s\nto\n%s", before, after)
		}
	})
}

func TestStateDoesNotGrowOver100000Turns(t *testing.T) {
	tr, early := translator.New(translator.Options{}), 0
	for n := range 100_000 {
		id := strconv.Itoa(1_000_000 + n)
		script := []call{accept(id), lifecycle(id, "started"), initLine(), messageStart(id), delta("Text"), says(id, "Text")}
		if n%10 == 0 { // with a task, a request, a failure and drain
			script = append(script, calls(id, "Agent"), asks(id, id), resolve(id), taskStarted(id, id), returns(id),
				result("success", true), says(id, "Late.", under(id)), taskNotification(id, "completed"), initLine())
		}
		for _, c := range append(script, result("success", false, `"total_cost_usd":`+id)) {
			c.apply(tr)
		}
		if n == 999 {
			early = len(tr.Snapshot())
		}
	}
	const gained = 16 // digits, by its counters
	if late := len(tr.Snapshot()); late > early+gained || tr.State().Seq < 500_000 {
		t.Errorf("the state grew from %d to %d bytes, over %d events", early, late, tr.State().Seq)
	}
}

// A property says nothing of a state that its runs seldom reach.
func TestRunsReachTheStatesThatMatter(t *testing.T) {
	const runs, rare = 1000, 30
	counts := map[string]int{}
	for _, state := range []string{
		"drain while suppressing", "drain while reserved", "a fold into a suppressed wake", "an input joins a turn",
		"the flag is cleared by an input", "the flag is cleared by a turn", "the flag is set again by a drop", "a turn by provider",
		"a held result", "merged inputs", "a cancelled input", "a resume with orphans", "a wake overtakes an input",
		"an empty wake", "a cron wake", "an interrupt", "a kill", "a bridge error", "a broken stream", "a background shell",
		"a local turn closes the gate again", "a command hits the limit", "a command is interrupted", "a forked skill", "a prompt for now", "echoes",
		"a failure is held back behind an input", "a put-back", "an erased prompt",
	} {
		counts[state] = 0
	}
	generator := rapid.Custom(func(t *rapid.T) *cli { return simulate(t, withLifecycle, eagerHost) })
	for seed := range runs {
		c, m := generator.Example(seed), newMonitor()
		m.reached = map[string]int{}
		m.run(t, c.script...)
		for state := range counts {
			if m.reached[state] > 0 || c.did[state] {
				counts[state]++
			}
		}
	}
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		if t.Logf("%4d of %d runs: %s", counts[state], runs, state); counts[state] < rare {
			t.Errorf("too few runs reach it: %s", state)
		}
	}
}
