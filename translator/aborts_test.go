package translator_test

import (
	"fmt"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	initPutsBack = `{"type":"system","subtype":"init","capabilities":["interrupt_requeue_taken_v1"]}`
	requesting   = `{"type":"system","subtype":"status","status":"requesting"}`
	erasedResult = `{"type":"result","subtype":"error_during_execution","is_error":true,"num_turns":0,"terminal_reason":"aborted_streaming"}`
	hookReplaced = "UserPromptSubmit operation blocked by hook:\nThe SDK host reconnected before its prompt hook answered, so this prompt was not submitted."
)

func promptHook(id, text string) string {
	return fmt.Sprintf(`{"type":"control_request","request_id":%q,"request":{"subtype":"hook_callback",`+
		`"input":{"hook_event_name":"UserPromptSubmit","prompt":%q}}}`, id, text)
}

var (
	urgent = sends("b", "Now.", `"priority":"now"`)
	// onlyInit is how far a cycle gets that is put back.
	onlyInit = steps("accept a", life("a", "started"), urgent, initPutsBack)
)

func TestAPromptThatIsPutBack(t *testing.T) {
	const putBack = "t1 interrupted requeued [a]"
	check(t, []scenario{
		{"another starts", onlyInit, steps(life("b", "started")), putBack + "; t2 starts [b]"},
		{"it starts again", then(onlyInit, life("b", "cancelled")), steps(life("a", "started")), putBack + "; t2 starts [a]"},
		{"it is withdrawn", onlyInit, steps(life("a", "cancelled")), putBack + "; withdrawn a"},
		{"a wake calls the hook", onlyInit, steps(promptHook("h", "News.")), putBack + "; request"},
		{"a wake has no hook", onlyInit, steps(initPutsBack, says("Woken.")), putBack + "; drain wake message"},
		{"the process exits", then(onlyInit, life("b", "started")), steps("exit"), "t2 failed exited; dropped a; process"},

		{"it has made its request", then(onlyInit, requesting), steps(life("b", "started"), initPutsBack), "t1 completed; t2 starts [b]"},
		{"it has had output", then(onlyInit, says("Hm.")), steps(life("b", "started"), initPutsBack), "t1 completed; t2 starts [b]"},
		{"its result is held back", then(onlyInit, life("a", "completed")), steps(life("b", "started"), initPutsBack), "t1 completed; t2 starts [b]"},
		{"a hook has stopped it", then(onlyInit, stoppedByHook), steps(life("b", "started"), initPutsBack), "t1 completed local; t2 starts [b]"},
		{"this CLI puts nothing back", then(onlyInit[:3], initLine), steps(life("b", "started"), initLine), "t1 completed; t2 starts [b]"},
		{"an empty wake's result is held back", steps(initPutsBack, "accept a", life("a", "started")), steps(initPutsBack, says("Hm.")), "t1: message Hm."},
		{"it was interrupted", then(onlyInit, marker), steps(life("a", "cancelled"), life("b", "started"), initPutsBack), "t1 interrupted; t2 starts [b]"},
		{"another is withdrawn", onlyInit, steps(life("b", "cancelled"), says("Hm.")), "withdrawn b; t1: message Hm."},
	})
}

func TestAWakeThatIsPutBackIsHeldWhenItComesAgain(t *testing.T) {
	for name, c := range map[string]struct {
		between []string
		want    bool
	}{
		"a prompt for now was withdrawn":      {steps(urgent, life("b", "cancelled"), initPutsBack), true},
		"with none, it has not been put back": {steps(initPutsBack), false},
	} {
		th := start(t, then(trackedFailure, c.between...)...)
		if asked := bodies[*turns.RequestOpened](th.do(promptHook("h", "News."))); asked[0].MayHold != c.want || th.MayHoldWake() != c.want {
			t.Errorf("%s: the request is %+v", name, asked[0])
		}
	}
}

func TestAWakeThatIsPutBackMayFollowAgain(t *testing.T) {
	th := start(t, then(trackedFailure, urgent, initPutsBack, life("b", "started"), initPutsBack, says("Hm."), naming(noModelCall, "b"))...)
	if state := th.State(); !state.Settled || !state.WakeMayFollow {
		t.Errorf("the state is %+v", state)
	}
}

func TestACommandThatIsPutBackWasNotInterrupted(t *testing.T) {
	cut := steps(sends("a", "/skill"), life("a", "started"), urgent, initPutsBack, life("b", "cancelled"), life("a", "started"))
	check(t, []scenario{{"it says nothing", cut, steps(initPutsBack, noModelCall), "usage; t2 completed local"}})
}

func TestWhatAnAbortErases(t *testing.T) {
	note := fmt.Sprintf(`{"type":"system","subtype":"informational","content":%q,"prevent_continuation":true}`, hookReplaced)
	replaced := steps(initLine, note, with(noModelCall, fmt.Sprintf(`"result":%q`, hookReplaced)))
	started := steps("accept a", life("a", "started"))
	check(t, []scenario{
		{"a prompt", started, steps(initLine, marker, naming(erasedResult, "a")), "usage; t1 interrupted undelivered"},
		{"a prompt whose hook was replaced", started, replaced, "usage; t1 interrupted undelivered"},
		{"a blocked prompt that quotes those words", started, steps(initLine, with(noModelCall, `"prompt_ending":{"kind":"blocked_by_hook"}`,
			fmt.Sprintf(`"result":%q`, "UserPromptSubmit operation blocked by hook:\nNo.\n\nOriginal prompt: "+hookReplaced))), "notice hook_blocked; usage; t1 completed local"},
		{"a prompt that was saved", started, steps(initLine, marker, with(aborted, `"num_turns":2`)), "usage; t1 interrupted"},
		{"a wake in drain", trackedFailure, replaced, "notice erased; drain wake result; usage"},
		{"a wake that would be shown", nil, steps(initLine, marker, erasedResult), "t1 starts []; notice erased; usage; t1 interrupted"},
	})
}

func TestTheNewsOfAnErasedWakeIsGivenOnce(t *testing.T) {
	th := start(t, trackedFailure...)
	th.HookCalled(&dialect.HookRequest{Event: "UserPromptSubmit", Prompt: "The report."})
	th.HookCalled(&dialect.HookRequest{Event: "UserPromptSubmit", Prompt: "A subagent's.", Agent: "k"})
	th.restore()
	expect(t, th.do(initLine, erasedResult, initLine, erasedResult),
		&turns.Notice{Kind: turns.NoticeErased, Text: "The report."}, &turns.Notice{Kind: turns.NoticeErased})
}

func TestCompactRepeatsNoNoteOfAHook(t *testing.T) {
	kept := with(boundary, `"compact_metadata":{"preserved_messages":{"uuids":["n"]}}`)
	check(t, []scenario{
		{"it was kept", steps(sends("a", "/compact"), compacting, initLine, kept), steps(with(stoppedByHook, `"uuid":"n"`)), ""},
		{"it is new", steps(sends("a", "/compact"), compacting, initLine, kept), steps(with(stoppedByHook, `"uuid":"o"`)), "notice hook_blocked"},
	})
}

func TestADeferredInput(t *testing.T) {
	deferred := then(afterFailed, "defer b")
	check(t, []scenario{
		{"it is accepted", afterFailed, steps("defer b"), "accepted b"},
		{"no guess gives it a wake", deferred, steps(initLine, says("Woken.")), "drain wake message"},
		{"it is written", deferred, steps(sends("b", "Later."), initLine), "t2 starts [b]"},
		{"it outlives an exit", deferred, steps("exit", sends("b", "Later."), initLine), "process requeued [b]; t2 starts [b]"},
		{"it is taken back", deferred, steps("drop b", "exit"), "withdrawn b; process"},
		{"its id is in use", deferred, steps("defer b"), "diagnostic duplicate_id"},
		{"it has no id", nil, steps("defer"), "diagnostic malformed"},
	})
	if state := start(t, deferred...).State(); !state.Settled || len(state.Pending) != 0 || len(state.Deferred) != 1 || state.Gate != translator.GateReserved {
		t.Errorf("the state is %+v", state)
	}
}

func TestRecoverKnowsWhatIsRequeued(t *testing.T) {
	th := start(t)
	var err error
	if th.Translator, err = translator.Recover(th.do(then(steps("defer c", "exit"), then(onlyInit, life("b", "started"))...)...), translator.Options{}); err != nil {
		t.Fatal(err)
	}
	if got, want := briefs(th.do("exit")), "t2 failed exited; dropped a; dropped c; process"; got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}
