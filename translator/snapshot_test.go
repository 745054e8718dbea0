package translator_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

var update = flag.Bool("update", false, "write the golden snapshot, if its version has none")

// busy leaves something in every ledger.
var busy = steps("accept a", life("a", "started"), with(initLine, `"session_id":"s"`), spent("0.1", 100, 100),
	"accept b", life("b", "started"), initLine, callWith("p", "TaskCreate", `{"subject":"Write"}`),
	with(returns("p"), `"tool_use_result":{"task":{"id":"1"}}`), background("old", "z"), task("notification", "old"),
	calls("d", "Agent"), background("k", "d"), under("d", calls("c", "Bash")), asks, rejection, "accept", begins("m"), delta("He"))

// A released snapshot must open in every later release, so these files never change.
func TestASnapshotOfEachVersionGoesOn(t *testing.T) {
	for _, path := range []string{"testdata/snapshot-v1", "testdata/snapshot-v2", "testdata/snapshot-v3"} {
		t.Run(path, func(t *testing.T) { checkGoesOn(t, path) })
	}
}

func checkGoesOn(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	if err != nil && *update {
		data = start(t, busy...).Snapshot()
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	th := start(t, busy...) // for its checker
	if th.Translator, err = translator.Restore(data, translator.Options{}); err != nil {
		t.Fatal(err)
	}
	events := th.do(says("Hello"), under("d", returns("c")), callWith("q", "TaskUpdate", `{"taskId":"1","status":"completed"}`), returns("q"),
		task("notification", "old"), with(spent("0.3", 300, 200), `"is_error":true,"api_error_status":429`), "exit")
	const want = "t2: message Hello; r answered; k: command under i2; t2: tool; plan; t2: delegation interrupted; usage; " +
		"t2 failed usage_limit; task k interrupted; dropped input-1; usage; process"
	if got := briefs(events); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
	expect(t, events, &turns.PlanUpdated{Steps: []turns.Step{{ID: "1", Text: "Write", Status: "completed"}}})
	if done := bodies[*turns.TurnCompleted](events)[0]; done.Cost.String() != "0.2" || !done.Error.ResetsAt.Equal(resetTime) {
		t.Errorf("the turn cost %v and resets at %v", done.Cost, done.Error.ResetsAt)
	}
}

func TestRestoreRefuses(t *testing.T) {
	good := start(t, busy...).Snapshot()
	resealed := func(old, with string) []byte {
		_, body, _ := bytes.Cut(bytes.Replace(good, []byte(old), []byte(with), 1), []byte("\n"))
		return fmt.Appendf(nil, "claudeturns-snapshot 3 %08x\n%s", crc32.ChecksumIEEE(body), body)
	}
	for words, data := range map[string][]byte{
		`starts with ""`:            nil,
		`starts with "{}"`:          []byte("{}"),
		"checksum":                  good[:len(good)-9],
		"checksum does not match":   bytes.Replace(good, []byte(`"He"`), []byte(`"Ha"`), 1),
		"position":                  resealed(`"gate":"open"`, `"gate":"ajar"`),
		"the gate is closed":        resealed(`"gate":"open"`, `"gate":"suppressing"`),
		"has no open turn or task":  resealed(`"in":{"task":"k"}`, `"in":{"task":"x"}`),
		"timezone hour":             resealed(`"reset":"2026-12-25T12:00:00Z"`, `"reset":"2026-12-25T12:00:00+24:00"`),
		"a row is repeated":         resealed(`"requests":[`, `"requests":[{"id":"r"},`),
		"a counter is out of range": resealed(`"seq":`, `"seq":-`),
	} {
		if _, err := translator.Restore(data, translator.Options{}); !errors.Is(err, translator.ErrDamagedSnapshot) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a damaged snapshot and %q", err, words)
		}
	}
	newer := bytes.Replace(good, []byte("snapshot 3"), []byte("snapshot 4"), 1)
	if _, err := translator.Restore(newer, translator.Options{}); !errors.Is(err, translator.ErrNewerSnapshot) {
		t.Errorf("got %v, want a newer snapshot", err)
	}
}

func TestRecover(t *testing.T) {
	th := start(t)
	stored := th.do(busy...)
	var err error
	if th.Translator, err = translator.Recover(stored, translator.Options{}); err != nil {
		t.Fatal(err)
	}
	events := th.do("exit", initLine, says("A wake."), wakeOK, "accept", initLine, spent("0.3", 300, 200))
	const want = "t2: message He interrupted; t2: delegation interrupted; t2 failed exited; k: command interrupted under i2; task k interrupted; " +
		"r cancelled; dropped input-1; usage; process; drain wake message; drain wake result; usage; accepted input-2; t3 starts [input-2]; usage; t3 completed"
	if got := briefs(events); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
	if total := bodies[*turns.UsageUpdated](events)[2].TotalCost.String(); total != "0.3" || th.State().SessionID != "s" {
		t.Errorf("the total is %s, and the session %q", total, th.State().SessionID)
	}
	var violation *turns.Violation
	if _, err := translator.Recover(stored[1:], translator.Options{}); !errors.As(err, &violation) {
		t.Errorf("without the first event: got %v, want a violation", err)
	}
}

func TestRecoverKnowsALocalTurn(t *testing.T) {
	th := start(t)
	var err error
	stored := th.do(then(afterFailed, sends("b", "/usage"), initLine, noModelCall)...)
	if th.Translator, err = translator.Recover(stored, translator.Options{}); err != nil {
		t.Fatal(err)
	}
	if got := briefs(th.do(then(steps("exit"), aWake...)...)); got != "process; "+drainWake {
		t.Errorf("a wake gives %s", got)
	}
}

// Version 1 said these things in other fields.
func TestVersion1IsUpgraded(t *testing.T) {
	for body, c := range map[string]struct {
		line string
		want string
	}{
		`"inputs":{"pending":[{"id":"a"},{"id":"b"}]}`:                                        {oldCLI, "t1 starts [a b]"},
		`"inputs":{"pending":[{"id":"a"},{"id":"b"}]},"process":{"one_input_per_cycle":true}`: {compacting, "t1 starts [a]"},
		`"turn":{"id":"t1","begun":true,"spoke":true,"rejection":{"category":"usage_limit"}}`: {noModelCall, "usage; t1 failed usage_limit"},
		`"usage":{"cost":1,"last_cost":1,"last_models":{"opus":{"input_tokens":5}},"may_restart":true},"turn":{"id":"t1"}`: {
			spent("1", 5, 5), "1",
		},
	} {
		body = `{"gate":"open",` + body + `}`
		tr, err := translator.Restore(fmt.Appendf(nil, "claudeturns-snapshot 1 %08x\n%s", crc32.ChecksumIEEE([]byte(body)), body), translator.Options{})
		if err != nil {
			t.Fatal(err)
		}
		events := tr.Received([]byte(c.line))
		got := briefs(events)
		if done := bodies[*turns.TurnCompleted](events); len(done) > 0 && done[0].Cost != nil {
			got = done[0].Cost.String()
		}
		if got != c.want {
			t.Errorf("%s gives %s, want %s", body, got, c.want)
		}
	}
}

func TestVersion3KeepsADeferredInputAndACycleThatIsPutBack(t *testing.T) {
	const path = "testdata/snapshot-v3-put-back"
	th := start(t, then(onlyInit, "defer c")...)
	data, err := os.ReadFile(path)
	if err != nil && *update {
		data = th.Snapshot()
		err = os.WriteFile(path, data, 0o600)
	}
	if err == nil {
		th.Translator, err = translator.Restore(data, translator.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	const want = "t1 interrupted requeued [a]; t2 starts [b]; t2 failed exited; dropped a; process requeued [c]"
	if got := briefs(th.do(life("b", "started"), "exit")); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}
