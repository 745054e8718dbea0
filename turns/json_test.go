package turns_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// The sample has every type and field of format 1. Later releases must open it
// whole, so it never changes.
func TestFormat1OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/events-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var checker turns.Checker
	known := map[turns.Type]bool{}
	for line := range bytes.Lines(data) {
		var e turns.Event
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		if again, err := e.MarshalJSON(); err != nil || string(again)+"\n" != string(line) {
			t.Errorf("a round trip (%v) changed\n%sto\n%s", err, line, again)
		}
		if err := checker.Check(e); err != nil {
			t.Error(err)
		}
		if e.Type().Known() {
			known[e.Type()] = true
		}
	}
	if len(known) != 23 {
		t.Errorf("%d types are known, want 23", len(known))
	}
}

func TestTimesAreWrittenInUTC(t *testing.T) {
	e := turns.Event{Seq: 1, At: time.Date(2026, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600)), Body: &turns.InterruptRequested{}}
	if got, _ := e.MarshalJSON(); string(got) != `{"seq":1,"type":"interrupt.requested","at":"2026-01-01T00:00:00Z"}` {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNoEvent(t *testing.T) {
	for text, want := range map[string]string{
		`[]`: "not an event", `null`: `no "type"`, `{"seq":"1","type":"notice"}`: `field "seq"`, `{"type":"notice","text":1}`: "(notice)",
	} {
		var e turns.Event
		if err := e.UnmarshalJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := (turns.Event{}).MarshalJSON(); err == nil {
		t.Error("an event with no body was encoded")
	}
}

func TestMoney(t *testing.T) {
	for text, want := range map[string]turns.Money{
		"0": 0, "0.0012": 1_200_000, "-0.5": -turns.Dollar / 2, "12": 12 * turns.Dollar, "9223372036.854775807": math.MaxInt64,
	} {
		var m turns.Money
		if err := json.Unmarshal([]byte(text), &m); err != nil || m != want || m.String() != text {
			t.Errorf("%s: got %d (%v, %v), want %d", text, m, m, err, want)
		}
	}
	for text, want := range map[string]turns.Money{"0.0012000000000000001": 1_200_000, "1e-3": 1_000_000, "1.5E1": 15 * turns.Dollar} {
		var m turns.Money
		if err := json.Unmarshal([]byte(text), &m); err != nil || m != want {
			t.Errorf("%s: got %d (%v), want %d", text, m, err, want)
		}
	}
	for _, text := range []string{`"1"`, "1e999", "1e10", "true"} {
		if err := json.Unmarshal([]byte(text), new(turns.Money)); err == nil {
			t.Errorf("%s was read as money", text)
		}
	}
}

func TestTypesListsEachKnownTypeOnce(t *testing.T) {
	source, err := os.ReadFile("event.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []turns.Type
	for _, found := range regexp.MustCompile(`Type = "(.*)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, turns.Type(found[1]))
	}
	if !slices.Equal(turns.Types(), declared) {
		t.Errorf("got %v, want %v", turns.Types(), declared)
	}
}
