package translator_test

import (
	"fmt"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

const (
	denies = `send {"type":"control_response","response":{"subtype":"success","request_id":"r","response":{"behavior":"deny","message":"No."}}}`
	fails  = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"No.","is_error":true}]}}`
)

func lastSuppressed(events []turns.Event) *turns.Item {
	all := bodies[*turns.DrainSuppressed](events)
	return all[len(all)-1].Item
}

func TestAResultInDrainHasItsCall(t *testing.T) {
	edit := callWith("c", "Edit", `{"file_path":"f","old_string":"a","new_string":"b"}`)
	saved := with(returns("c"), `"tool_use_result":{"structuredPatch":[{"oldStart":3,"lines":["-a","+b"]}]}`)
	for name, script := range map[string][]string{
		"it began in drain": {"accept a", initLine, badResult, initLine, edit},
		"a failure cut it":  {"accept a", initLine, edit, badResult},
	} {
		th := start(t, script...)
		th.restore()
		got := lastSuppressed(th.do(saved))
		if got.Kind != turns.KindFileChange || got.Status != turns.StatusCompleted || got.Tool.Path != "f" || len(got.Tool.Hunks) != 1 {
			t.Errorf("%s: got %+v, %+v", name, got, got.Tool)
		}
		if again := lastSuppressed(th.do(saved)); again.Tool.Name != "" {
			t.Errorf("%s: the call is kept after its result", name)
		}
	}
}

func TestTheOldestCallInDrainIsForgottenFirst(t *testing.T) {
	th := start(t, "accept a", initLine, badResult, initLine)
	for i := range 1001 {
		th.do(calls(fmt.Sprint(i), "Bash"))
	}
	if first, second := lastSuppressed(th.do(returns("0"))), lastSuppressed(th.do(returns("1"))); first.Tool.Name != "" || second.Tool.Name != "Bash" {
		t.Errorf("got %+v and %+v", first.Tool, second.Tool)
	}
}

func TestACallThatTheHostRefusedIsDenied(t *testing.T) {
	th := start(t, "accept a", initLine, calls("c", "Bash"), asks, denies)
	th.restore()
	if done := bodies[*turns.ItemCompleted](th.do(fails))[0].Item; !done.Tool.Denied || done.Status != turns.StatusFailed {
		t.Errorf("got %+v, %+v", done, done.Tool)
	}
	inDrain := start(t, "accept a", initLine, badResult, initLine, calls("c", "Bash"), asks, denies)
	if done := lastSuppressed(inDrain.do(fails)); !done.Tool.Denied {
		t.Errorf("in drain, got %+v", done.Tool)
	}
	askedFirst := start(t, "accept a", initLine, asks, denies, calls("c", "Bash"))
	if done := bodies[*turns.ItemCompleted](askedFirst.do(fails))[0].Item; !done.Tool.Denied {
		t.Errorf("with the request before its call, got %+v", done.Tool)
	}
	askedFirstInDrain := start(t, "accept a", initLine, badResult, initLine, asks, denies, calls("c", "Bash"))
	if done := lastSuppressed(askedFirstInDrain.do(fails)); !done.Tool.Denied || done.Tool.Name != "Bash" {
		t.Errorf("with that in drain, got %+v", done.Tool)
	}
	allowedByAHook := start(t, "accept a", initLine, calls("c", "Bash"), asks, denies)
	if done := bodies[*turns.ItemCompleted](allowedByAHook.do(returns("c")))[0].Item; done.Tool.Denied {
		t.Error("a call that ran is denied")
	}
}
