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

// A released snapshot must open in every later release, so this file never changes.
func TestSnapshotOfVersion1GoesOn(t *testing.T) {
	const path = "testdata/snapshot-v1"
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
		"t2 failed usage_limit; task k interrupted; dropped input-1; process"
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
		return fmt.Appendf(nil, "claudeturns-snapshot 1 %08x\n%s", crc32.ChecksumIEEE(body), body)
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
		"a counter is out of range": resealed(`"seq":`, `"seq":-`),
	} {
		if _, err := translator.Restore(data, translator.Options{}); !errors.Is(err, translator.ErrDamagedSnapshot) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a damaged snapshot and %q", err, words)
		}
	}
	newer := bytes.Replace(good, []byte("snapshot 1"), []byte("snapshot 2"), 1)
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
		"r cancelled; dropped input-1; process; drain wake message; drain wake result; usage; accepted input-2; t3 starts [input-2]; usage; t3 completed"
	if got := briefs(events); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
	if total := bodies[*turns.UsageUpdated](events)[1].TotalCost.String(); total != "0.3" || th.State().SessionID != "s" {
		t.Errorf("the total is %s, and the session %q", total, th.State().SessionID)
	}
	var violation *turns.Violation
	if _, err := translator.Recover(stored[1:], translator.Options{}); !errors.As(err, &violation) {
		t.Errorf("without the first event: got %v, want a violation", err)
	}
}
