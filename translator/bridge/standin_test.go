package bridge_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file runs sessions on recordings of the real CLI.

func withRecording(t *testing.T, name string, opts bridge.Options, test func(*testing.T, *run)) {
	t.Helper()
	recording, err := fixtures.Sample(name)
	if err != nil {
		recording, err = os.ReadFile("../../fixtures/testdata/live/" + name + ".wire.jsonl")
	}
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		opts.Transport = &fakecli.Transport{Script: func(c *fakecli.CLI) { c.Play(recording, c.Number) }}
		test(t, openFor(t, month, opts))
	})
}

// retryNow is needed because in a bubble a recorded reset is years away.
func (r *run) retryNow() {
	r.t.Helper()
	synctest.Wait()
	if why := r.RetryNow(); why != "" {
		r.t.Fatal(why)
	}
}

func TestAHeldWakeAndItsRetry(t *testing.T) {
	for _, holds := range []bool{true, false} { // a host without the hook is not asked
		withRecording(t, "hold", bridge.Options{AllowWakes: !holds, Retry: new(retry.Planner)}, func(t *testing.T, r *run) {
			first := r.turn("Survey.").Inputs[0]
			r.retryNow()
			await[*turns.TurnCompleted](r)
			r.finish("turn by input", "failed: usage_limit", "held", "retry: Please continue.", "turn by input", "completed: Three lines.", "completed", "exit")
			if second := all[*turns.InputAccepted](r)[1]; second.RetryOf != first || len(all[*turns.RequestOpened](r)) > 0 {
				t.Errorf("the retry of %s is %+v, after %d requests", first, second, len(all[*turns.RequestOpened](r)))
			}
		})
	}
}

func TestAnsweringFromInsideTheLoop(t *testing.T) {
	withRecording(t, "permission", bridge.Options{}, func(t *testing.T, r *run) {
		r.send("Make it.")
		var status turns.Status
		for e := range r.Events() {
			switch b := e.Body.(type) {
			case *turns.RequestOpened:
				b.Tool.Input = []byte("changed")
				r.must(r.Answer(b.Request, dialect.Answer{Allow: true}))
				if again := r.Answer(b.Request, dialect.Answer{}); !errors.Is(again, bridge.ErrNoRequest) {
					t.Errorf("a second answer gave %v", again)
				}
			case *turns.TurnCompleted:
				status = b.Status
				r.must(r.Close())
			}
		}
		_, sendErr := r.Send("More.")
		_, waitErr := r.Wait(t.Context())
		for _, err := range []error{sendErr, waitErr, r.Interrupt(), r.SetModel(t.Context(), "")} {
			if !errors.Is(err, bridge.ErrClosed) {
				t.Errorf("after Close, a call gave %v", err)
			}
		}
		if status != turns.StatusCompleted || r.RetryNow() != bridge.RetryOff {
			t.Errorf("the turn is %s", status)
		}
	})
}

func TestInterrupt(t *testing.T) {
	withRecording(t, "interrupt", bridge.Options{}, func(t *testing.T, r *run) {
		r.send("Count.")
		await[*turns.ItemDelta](r)
		_, err := r.InterruptWith(t.Context(), bridge.Interruption{})
		r.must(err)
		await[*turns.TurnCompleted](r)
		r.finish("turn by input", "interrupted: One, two, three,", "interrupted", "exit")
	})
}

func TestAPromptAfterAnExitResumes(t *testing.T) {
	withRecording(t, "crash", bridge.Options{}, func(_ *testing.T, r *run) {
		r.send("Survey.")
		await[*turns.ProcessExited](r)
		r.turn("Again.")
		r.finish("turn by input", "failed: usage_limit", "exit", "turn by input", "completed: Back again.", "completed", "exit")
	})
}

func TestTheStandInCallsTheHostsHooks(t *testing.T) {
	asked := make(chan string, 10)
	note := func(_ context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
		asked <- r.Tool.Command
		return dialect.HookAnswer{}, nil
	}
	// The recorded host had this hook first, and another for prompts.
	hooks := []bridge.Hook{{Event: "Stop", Func: note}, {Event: "PreToolUse", Func: note}}
	withRecording(t, "hooks", bridge.Options{Hooks: hooks}, func(t *testing.T, r *run) {
		r.turn("Make files.")
		r.finish("turn by input", "completed", "exit")
		if len(asked) != 6 || <-asked != "touch denied" || r.log.String() != "" {
			t.Errorf("the hook has %d more calls, and the log %s", len(asked), &r.log)
		}
	})
}

func TestTheStandInRepliesToCalls(t *testing.T) {
	withRecording(t, "hold", bridge.Options{}, func(t *testing.T, r *run) {
		r.turn("Survey.") // the recorded setup is passed over here
		info, err := r.Info(t.Context())
		if err != nil || !slices.ContainsFunc(info.Commands, func(c dialect.CommandInfo) bool { return c.Name == "compact" }) {
			t.Errorf("the info is %+v (%v)", info.Commands, err)
		}
		var refusal *dialect.Refusal
		if err := r.SetModel(t.Context(), "opus"); !errors.As(err, &refusal) {
			t.Errorf("a call that was not recorded gave %v", err)
		}
		if _, err := r.InterruptWith(t.Context(), bridge.Interruption{}); err != nil {
			t.Error(err)
		}
	})
}
