package translator_test

import "testing"

const (
	stoppedByHook = `{"type":"system","subtype":"informational","content":"Stopped.","prevent_continuation":true,"prompt_submit_outcome":{"prompt_kept":true}}`
	blockedByHook = `{"type":"system","subtype":"informational","content":"Blocked.","prevent_continuation":true,"prompt_submit_outcome":{"prompt_kept":false}}`
)

var trackedFailure = steps("accept a", life("a", "queued"), life("a", "started"), initLine, badResult, life("a", "cancelled"))

func TestWhenAWakeMayBeHeld(t *testing.T) {
	for name, c := range map[string]struct {
		script []string
		want   bool
	}{
		"after a failure":                   {trackedFailure, true},
		"an input waits behind it":          {then(trackedFailure, "accept b", life("b", "queued")), true},
		"an input was withdrawn":            {then(trackedFailure, "accept b", life("b", "cancelled")), true},
		"an input was ignored":              {then(trackedFailure, "accept b", life("b", "completed")), true},
		"a timer wakes the CLI":             {then(trackedFailure, life("cron", "started")), true},
		"a bridge error between turns":      {then(trackedFailure, "bridge"), true},
		"a new process has shown lifecycle": {then(trackedFailure, "accept", "exit", "accept b", life("b", "queued")), true},

		"the turn went well":                 {steps("accept a", life("a", "started"), initLine, okResult), false},
		"the CLI prints no lifecycle":        {afterFailed, false},
		"a new process has not shown it yet": {then(trackedFailure, "exit", "accept b"), false},
		"an input has started":               {then(trackedFailure, "accept b", life("b", "started")), false},
		"an input has not finished":          {trackedFailure[:len(trackedFailure)-1], false},
		"a suppressed wake runs":             {then(trackedFailure, initLine), false},
		"an input has no uuid":               {then(trackedFailure, "accept"), false},
		"an input was not reported":          {then(trackedFailure, life("b", "queued")), false},
		"an input could not be read":         {then(trackedFailure, `send {"type":"user",`), false},
		"an input may have been written":     {then(trackedFailure, "accept b", "drop b"), false},
		"a bridge error failed its prompt":   {steps("accept a", life("a", "queued"), life("a", "started"), "bridge"), false},
	} {
		th := start(t, c.script...)
		got := th.MayHoldWake()
		if th.restore(); got != c.want || th.MayHoldWake() != c.want {
			t.Errorf("%s: it says %t, and %t once restored", name, got, th.MayHoldWake())
		}
	}
}

func TestAHeldWakeIsOneEvent(t *testing.T) {
	const worded = `{"type":"system","subtype":"informational","content":"Operation stopped by hook: No.","prevent_continuation":true}`
	check(t, []scenario{
		{"held", trackedFailure, steps(initLine, stoppedByHook, noModelCall), "drain wake held; usage"},
		{"an older CLI only words it", trackedFailure, steps(initLine, worded, noModelCall), "drain wake held; usage"},
		{"the next wake is its own", then(trackedFailure, initLine, stoppedByHook, noModelCall), steps(initLine, noModelCall), "drain wake result; usage"},
		{"a blocked wake loses its news", trackedFailure, steps(initLine, blockedByHook, noModelCall), "drain wake notice; drain wake result; usage"},
		{"it fails after all", trackedFailure, steps(initLine, stoppedByHook, badResult), "drain wake held; drain wake result server; usage"},
		{"a person's prompt", inTurn, steps(stoppedByHook, noModelCall), "notice hook_blocked; usage; t1 completed local"},
	})
}
