package thread

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// Most of the thread is tested through its driver, in package bridge. These tests see what that cannot.

var start = time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)

func open(t *testing.T, config Config) *Thread {
	t.Helper()
	count := 0
	config.NewID = func() string { count++; return fmt.Sprint("id", count) }
	config.Jitter = func() float64 { return 0 }
	th, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	th.Advance(start)
	return th
}

// begin sends a prompt, and takes lines from its CLI.
func begin(t *testing.T, th *Thread, lines ...string) Step {
	t.Helper()
	in := dialect.Input{ID: "u1", Text: "Go."}
	line, err := dialect.EncodeInput(in)
	if err := errors.Join(err, th.Submit(in, line)); err != nil {
		t.Fatal(err)
	}
	th.GotSlot()
	for _, line := range lines {
		th.Printed([]byte(line), dialect.DecodeControl([]byte(line)))
	}
	return th.TakeStep()
}

func TestAHookCallWithNoRequestIsForgotten(t *testing.T) {
	setup := dialect.Setup{Hooks: []dialect.HookMatcher{{Callback: "last", Event: dialect.PermissionEvent}}}
	th := open(t, Config{Setup: setup, LastPermissionHook: "last"})
	step := begin(t, th, `{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","callback_id":"last",`+
		`"input":{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_use_id":"c","tool_input":{}}}}`)
	th.FailHook(step.ForHost.(*dialect.HookRequest), true, errors.New("no opinion"))
	next := th.TakeStep().Next
	if next != start.Add(pairGrace) || len(th.cli.guarded) != 1 {
		t.Fatalf("it keeps %d until %v", len(th.cli.guarded), next)
	}
	if th.Advance(next); len(th.cli.guarded) != 0 || !th.TakeStep().Next.IsZero() {
		t.Errorf("it still keeps %d", len(th.cli.guarded))
	}
}

// withQueuedRetry returns a snapshot in which a retry is in no turn yet.
func withQueuedRetry(t *testing.T) Snapshot {
	t.Helper()
	th := open(t, Config{Parts: Parts{Planner: new(retry.Planner)}})
	begin(t, th, `{"type":"system","subtype":"init","session_id":"s"}`, `{"type":"result","is_error":true,"api_error_status":529}`)
	if why := th.RetryNow(); why != "" {
		t.Fatal(why)
	}
	snapshot := th.Snapshot()
	snapshot.Session = []byte(`{"format":1}`)
	return snapshot
}

func TestFormat1KeepsWhatStoodBesideItsSnapshot(t *testing.T) {
	inner, _ := json.Marshal(withQueuedRetry(t))
	for beside, want := range map[string]string{
		``:               `why "cancelled", resume false`,
		`,"unsent":true`: `why "", resume false`,
		`,"unsent":true,"resume":{"session_id":"s","checkpoint":"c"}`: `why "", resume true`,
	} {
		parts, err := Decode(fmt.Appendf(nil, `{"format":1,"bridge":%s%s}`, inner, beside))
		if err != nil {
			t.Fatal(err)
		}
		th := open(t, Config{Parts: parts})
		th.CloseWhatWasCut()
		th.TakeStep()
		if got := fmt.Sprintf("why %q, resume %t", th.Progress(retry.Query{Now: start}).NoRetry, th.HasResume()); got != want {
			t.Errorf("with %q: %s, want %s", beside, got, want)
		}
	}
}

func TestFormat1SaysWhetherACLIRan(t *testing.T) {
	th := open(t, Config{Parts: Parts{Planner: new(retry.Planner)}})
	begin(t, th, `{"type":"system","subtype":"init"}`, `{"type":"result"}`)
	inner, _ := json.Marshal(th.Snapshot())
	for _, closed := range []bool{true, false} {
		parts, err := Decode(fmt.Appendf(nil, `{"format":1,"bridge":%s,"closed":%t}`, inner, closed))
		if err != nil {
			t.Fatal(err)
		}
		th := open(t, Config{Parts: parts})
		if th.CloseWhatWasCut(); (len(th.TakeStep().Events()) == 0) != closed {
			t.Errorf("closed is %t, and the events do not agree", closed)
		}
	}
}

func TestWhatCannotBeDecodedSaysWhy(t *testing.T) {
	for data, want := range map[string]error{
		`{"format":3,"seq":"x"}`: translator.ErrNewerSnapshot, `{"format":2`: translator.ErrDamagedSnapshot,
		`{"format":2}`: translator.ErrDamagedSnapshot, `{"format":1,"bridge":1}`: translator.ErrDamagedSnapshot,
	} {
		if _, err := Decode([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%s gives %v", data, err)
		}
	}
}

// The sample was stored during a rewind, just as a retry was sent.
func TestASampleOfFormat2GoesOn(t *testing.T) {
	data, err := os.ReadFile("testdata/stored-v2.json")
	parts, badData := Decode(data)
	if err := errors.Join(err, badData); err != nil {
		t.Fatal(err)
	}
	th := open(t, Config{Parts: parts})
	th.CloseWhatWasCut()
	events := th.TakeStep().Events()
	if why := th.Progress(retry.Query{Now: start}).NoRetry; len(events) != 2 || why != retry.Cancelled {
		t.Errorf("%d events close it, and the retry is %q", len(events), why)
	}
	if args := begin(t, th).Start; !slices.Contains(args, "--resume-session-at=c") {
		t.Errorf("the next CLI gets %q", args)
	}
}

func TestACLIThatWasStoppedAsItGotItsSlotIsToldNothing(t *testing.T) {
	th := open(t, Config{})
	line, err := dialect.EncodeInput(dialect.Input{ID: "u1", Text: "Go."})
	if err := errors.Join(err, th.Submit(dialect.Input{ID: "u1", Text: "Go."}, line), th.Interrupt()); err != nil {
		t.Fatal(err)
	}
	th.GotSlot()
	if step := th.TakeStep(); !step.Stop || len(step.Lines) > 0 {
		t.Errorf("the step is %+v", step)
	}
}

func TestAnotherConversationHasMissedNothing(t *testing.T) {
	th := open(t, Config{})
	begin(t, th, `{"type":"system","subtype":"init","session_id":"s"}`)
	th.Exited(-9)
	before := len(th.missed.lost)
	if th.ResumeFrom(Resume{SessionID: "other"}); before != 1 || len(th.missed.lost) != 0 {
		t.Errorf("it had missed %d, and then %+v", before, th.missed.lost)
	}
}
