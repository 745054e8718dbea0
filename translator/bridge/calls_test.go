package bridge_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestHowACallEnds(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		ask := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			response, err := s.Call(ctx, dialect.Call{Subtype: "ask", Fields: []byte(`{"a":1}`)})
			if err == nil && string(response) != `{"b":2}` {
				t.Errorf("the response is %s", response)
			}
			return err
		}
		result := meanwhile(ask)
		p.Reply(`{"subtype":"ask","a":1}`, `{"b":2}`)
		s.must(result())

		result = meanwhile(ask)
		p.Refuse("ask", "Not now.")
		var refusal *dialect.Refusal
		if err := result(); !errors.As(err, &refusal) || refusal.Message != "Not now." {
			t.Errorf("a refusal is %v", err)
		}
		if err := ask(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("silence is %v", err)
		}
		if _, err := s.Call(t.Context(), dialect.Call{Subtype: "initialize"}); err == nil {
			t.Error("a second setup was taken")
		}
		result = meanwhile(ask)
		synctest.Wait()
		p.Crash()
		if err := result(); !errors.Is(err, bridge.ErrExited) || !strings.Contains(err.Error(), "status 1") {
			t.Errorf("an exit is %v", err)
		}
	})
}

func TestACallToACLIThatCannotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := open(t, bridge.Options{Transport: bridge.TransportFunc(func(context.Context, []string) (*bridge.Process, error) { return nil, fs.ErrNotExist })})
		if _, err := r.Info(t.Context()); !errors.Is(err, bridge.ErrExited) || !strings.Contains(err.Error(), fs.ErrNotExist.Error()) {
			t.Errorf("got %v", err)
		}
		r.finish("exit")
	})
}

func TestAReplyOvertakesEventsThatAreNotRead(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		result := meanwhile(func() error { return s.SetModel(t.Context(), "opus") })
		for range 2000 {
			p.Write(fakecli.Say("More."))
		}
		p.Reply("set_model", "{}")
		s.must(result())
	})
}

// replyOrRefuse takes a response that is no object for the text of an error.
func replyOrRefuse(p *fakecli.CLI, holds, response string) {
	if strings.HasPrefix(response, "{") {
		p.Reply(holds, response)
	} else {
		p.Refuse(holds, response)
	}
}

func TestSettingsAreMadeAgainInANewProcess(t *testing.T) {
	onStage(t, bridge.Options{SystemPrompt: "Be brief."}, func(t *testing.T, s stage) {
		p := s.begin()
		set := func(call dialect.Call, response string) {
			result := meanwhile(func() error { _, err := s.Call(t.Context(), call); return err })
			replyOrRefuse(p, call.Subtype, response)
			_ = result()
		}
		restart := func(prompt string, want ...string) {
			t.Helper()
			p.Crash()
			s.send(prompt)
			p = s.cli()
			p.Reply("Be brief.", "{}")
			p.Print(fakecli.Mode("default")) // before it has read the settings
			for _, text := range want {
				replyOrRefuse(p, text, map[bool]string{true: "Gone.", false: "{}"}[text == "low"])
			}
			p.Expect(prompt)
		}
		set(control.SetModel("haiku"), "{}")
		set(control.SetEffort("low"), "{}")
		set(control.SetModel("opus"), "{}")
		set(control.SetModel("refused"), "No.")
		set(control.MCPStatus(), "{}")
		p.Print(fakecli.Mode("acceptEdits")) // the host has set no mode
		restart("Go on.", "low", "opus")
		if !strings.Contains(s.log.String(), "Gone.") {
			t.Errorf("a refused setting left the log at %q", &s.log)
		}

		set(control.SetMode("plan"), "{}")
		p.Print(fakecli.Mode("plan"), fakecli.Mode("acceptEdits"))
		s.send("/model")
		id := s.send("/model haiku")
		p.Print(fakecli.Lifecycle(id, "cancelled"))
		restart("/model sonnet", "low", "opus", "acceptEdits")
		p.Print(fakecli.Init, fakecli.Done)
		restart("Go on.", "low", "acceptEdits")
	})
}

func TestAModeFromAnAnswerHolds(t *testing.T) {
	for _, answer := range []dialect.Answer{
		{Allow: true, Mode: "acceptEdits"}, {Allow: true, Grant: []turns.Suggestion{{Kind: turns.SuggestSetMode, Mode: "acceptEdits"}}},
	} {
		onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
			p := s.begin()
			p.Print(fakecli.Permission("r"))
			s.answer(answer)
			p.Print(fakecli.Mode("acceptEdits"))
			p.Crash()
			s.send("Go on.")
			s.cli().Expect("set_permission_mode", "acceptEdits")
		})
	}
}

func ruleAnswer(kind turns.SuggestionKind, behavior, command string) dialect.Answer {
	return dialect.Answer{Allow: true, Grant: []turns.Suggestion{{Kind: kind, Behavior: behavior, Rules: []turns.Rule{{Tool: "Bash", Pattern: command}}}}}
}

func TestGrantsHoldInANewProcess(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Permission("r"))
		s.answer(ruleAnswer(turns.SuggestAddRules, "deny", "rm:*"))
		p.Expect("updatedPermissions")
		p.Crash()
		s.send("Go on.")
		p = s.cli()
		p.Reply(`{"deny":["Bash(rm:*)"]}`, "{}")
		p.Expect("Go on.")
		p.Print(fakecli.Init, fakecli.Permission("r"))
		s.answer(ruleAnswer(turns.SuggestRemoveRules, "deny", "rm:*"))
		p.Expect(`{"deny":[]}`)
	})
}

func TestACLIThatRefusesThePermissionsFailsOneTurn(t *testing.T) {
	for _, answer := range []dialect.Answer{{Allow: true, Mode: "plan"}, ruleAnswer(turns.SuggestAddRules, "deny", "rm:*"), ruleAnswer(turns.SuggestAddRules, "ask", "rm:*")} {
		onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
			p := s.begin()
			p.Print(fakecli.Permission("r"))
			s.answer(answer)
			p.Print(fakecli.Mode("plan"), fakecli.Done)
			p.Crash()
			s.send("Go on.")
			s.cli().Refuse("control_request", "No.")
			s.send("Anyway.")
			s.cli().Expect("Anyway.")
			s.finish("turn by input", "allowed", "completed", "exit", "turn by input", "failed: bridge", "exit", "dropped", "exit")
		})
	}
}

func TestAnUnusualEffortIsLookedUp(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		result := meanwhile(func() error { return s.SetEffort(t.Context(), "max") })
		p := s.cli()
		p.Reply("initialize", `{"models":[{"supportedEffortLevels":["max"]}]}`)
		p.Reply(`"effortLevel":"max"`, "{}")
		s.must(result())
		if s.SetEffort(t.Context(), "hihg") == nil {
			t.Error("a misspelt level was taken")
		}
		p.ExpectNothing()
	})
}

func TestARefusedInfoEndsNothing(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		result := meanwhile(func() error { _, err := s.Info(t.Context()); return err })
		if p.Refuse("initialize", "No."); result() == nil || s.PID() == 0 {
			t.Errorf("the refusal is lost, or process %d is gone", s.PID())
		}
	})
}

func TestAPlanCanBeEdited(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.PermissionFor("r", "ExitPlanMode", `"plan":"Old."`))
		s.answer(dialect.Answer{Allow: true, Plan: "New."})
		p.Expect(`"plan":"New."`)
	})
}

func TestNothingIsWrittenToACLIThatIsBeingEnded(t *testing.T) {
	for want, act := range map[string]func(stage) error{
		"set_model": func(s stage) error { return s.SetModel(s.t.Context(), "opus") },
		"continue":  func(s stage) error { s.RetryNow(); return nil },
	} {
		onStage(t, bridge.Options{MaxSilence: time.Minute, Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
			p := s.begin()
			p.Stay()
			p.IgnoreStop()
			await[*turns.TurnCompleted](s.run)
			meanwhile(func() error { return act(s) })
			p.ExpectNothing()
			p.Crash()
			s.cli().Expect(want)
		})
	}
}

func TestCallsDoNotKeepWaitWaiting(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.ShellStarted, fakecli.Done)
		began := time.Now()
		time.Sleep(400 * time.Millisecond)
		meanwhile(func() error { _, err := s.ContextUse(t.Context()); return err })
		p.Reply("get_context_usage", "{}")
		if _, err := s.Wait(t.Context()); err != nil || time.Since(began) != 500*time.Millisecond {
			t.Errorf("it gave %v after %v", err, time.Since(began))
		}
	})
}

func TestInfoSetsAProcessUpOnce(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		ask := func() error {
			info, err := s.Info(t.Context())
			if info.Mode != "plan" {
				t.Errorf("the info is %+v", info)
			}
			return err
		}
		first, second := meanwhile(ask), meanwhile(ask)
		p := s.cli()
		p.Reply(`{"subtype":"initialize"}`, `{"current_permission_mode":"plan"}`)
		s.must(errors.Join(first(), second(), ask()))
		p.ExpectNothing()
	})
}

func TestACLIThatRefusesItsSetupIsEnded(t *testing.T) {
	onStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "PreToolUse", Func: noOpinion}}}, func(t *testing.T, s stage) {
		s.send("Go.")
		s.cli().Refuse("initialize", "Bad hooks.")
		if done := await[*turns.TurnCompleted](s.run); !strings.Contains(done.Error.Message, "Bad hooks.") || s.PID() != 0 {
			t.Errorf("the turn ended with %+v, and process %d runs", done.Error, s.PID())
		}
		s.finish("turn by input", "failed: bridge", "exit")
	})
}

func TestAnInterruptStopsSparedAgentsOnlyIfAsked(t *testing.T) {
	onStage(t, bridge.Options{SpareAgents: true}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.AgentStarted, strings.Replace(fakecli.ShellStarted, `"k"`, `"shell"`, 1))
		for _, stop := range []bool{false, true} {
			result := meanwhile(func() error {
				_, err := s.InterruptWith(t.Context(), bridge.Interruption{StopAgents: stop})
				return err
			})
			if p.Reply(`{"subtype":"interrupt"}`, "{}"); stop {
				p.Reply(`"task_id":"k"`, "{}")
			}
			p.ExpectNothing()
			s.must(result())
		}
	})
}

func TestARequestThatNobodyCanAnswerIsRefused(t *testing.T) {
	for _, refuse := range []bool{false, true} {
		onStage(t, bridge.Options{RefuseOther: refuse}, func(_ *testing.T, s stage) {
			p := s.begin()
			p.Print(fakecli.Request("deep", `"input":`+strings.Repeat("[", 2000)))
			p.Expect(`"error","request_id":"deep"`)
			// With no hooks and no servers, their requests are the host's to answer too.
			for _, line := range []string{fakecli.Request("r", `"subtype":"elicitation"`), fakecli.Hook("r", "mine", ""), fakecli.MCPMessage("r", "mine", "{}")} {
				if p.Print(line); !refuse {
					p.ExpectNothing()
					s.answer(dialect.Answer{})
				}
				p.Expect(`"error","request_id":"r"`)
			}
			p.Print(fakecli.Permission("p"))
			p.ExpectNothing()
			s.finish("turn by input", "diagnostic: the line nests over 1000 levels deep", "cancelled", "cancelled", "cancelled", "failed: exited", "cancelled", "exit")
		})
	}
}
