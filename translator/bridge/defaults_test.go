package bridge_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestAHookThatRunsOutOfTimeFails(t *testing.T) {
	allowsTooLate := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		time.Sleep(11 * time.Minute)
		return dialect.HookAnswer{Allow: true}, nil
	}
	for want, hook := range map[string]bridge.Hook{
		`"permissionDecision":"deny"`: {Event: "PreToolUse", Func: allowsTooLate},
		`"subtype":"error"`:           {Event: "PreToolUse", Func: allowsTooLate, IgnoreFailure: true},
	} {
		onStage(t, bridge.Options{Hooks: []bridge.Hook{hook}}, func(t *testing.T, s stage) {
			p := s.begin()
			p.Print(fakecli.Hook("h", "hook-0", "ls"))
			time.Sleep(9 * time.Minute)
			p.ExpectNothing()
			time.Sleep(time.Minute)
			p.Expect(want, "in time")
			time.Sleep(time.Hour)
			if p.ExpectNothing(); strings.Count(s.log.String(), "in time") != 1 {
				t.Errorf("the log is %s", &s.log)
			}
		})
	}
}

func TestOptionsCanBeCheckedFirst(t *testing.T) {
	for want, opts := range map[string]bridge.Options{
		"PreTool":   {Hooks: []bridge.Hook{{Event: "PreTool", Func: noOpinion}}},
		"Timeout":   {Hooks: []bridge.Hook{{Event: "Stop", Func: noOpinion, Timeout: -1}}},
		"schema":    {Schema: []byte("[]")},
		"SessionID": {Resume: bridge.Resume{Fork: true}},
		"format 3":  {Saved: []byte(`{"format":3}`)},
		"Store":     {Mirror: true},
	} {
		if err := opts.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
	if err := (bridge.Options{}).Check(); err != nil {
		t.Error(err)
	}
}

func TestASchemaThatTheCLIPassesOverFailsEachTurn(t *testing.T) {
	onStage(t, bridge.Options{Schema: []byte("{}")}, func(_ *testing.T, s stage) {
		for range 2 {
			s.send("Go.")
			s.cli().Print(`{"type":"system","subtype":"init","tools":["Bash"]}`)
			await[*turns.ProcessExited](s.run)
		}
		s.finish("turn by input", "failed: bridge", "exit", "turn by input", "failed: bridge", "exit")
	})
}

func TestTheRetryOfACommandKeepsItsMentions(t *testing.T) {
	for want, in := range map[string]dialect.Input{
		`"/look @a"`:         {Text: "/look @a", Mentions: true},
		"/look \u200B@a":     {Text: "/look @a"},
		`"Please continue."`: {Text: "See @a", Mentions: true},
	} {
		onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
			s.submit(in)
			p := s.cli()
			p.Expect()
			p.Print(fakecli.Init, fakecli.APIError(500))
			time.Sleep(2 * time.Minute)
			p.Expect(want)
		})
	}
}

// afterAGrant returns a CLI that has been given the grant of an earlier one.
func afterAGrant(s stage) *fakecli.CLI {
	p := s.begin()
	p.Print(fakecli.Permission("r"))
	s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "one"))
	p.Crash()
	s.send("Go on.")
	return s.cli()
}

func TestAGrantKeepsTheRulesOfACallThatHasNoReplyYet(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := afterAGrant(s)
		p.Reply("Bash(one)", "{}")
		p.Expect("Go on.")
		p.Print(fakecli.Init, fakecli.Permission("r"))
		meanwhile(func() error {
			_, err := s.Call(t.Context(), dialect.PermissionsCall([]byte(`{"deny":["Read"]}`)))
			return err
		})
		p.Expect(`{"allow":["Bash(one)"],"deny":["Read"]}`)
		s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "two"))
		p.Expect(`{"allow":["Bash(one)","Bash(two)"],"deny":["Read"]}`)
	})
}

func TestACLIThatRefusesWhatOnlyAllowsGoesOn(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		afterAGrant(s).Refuse("Bash(one)", "No.")
		if synctest.Wait(); s.PID() == 0 || !strings.Contains(s.log.String(), "No.") {
			t.Errorf("process %d runs, and the log is %s", s.PID(), &s.log)
		}
	})
}

func TestACLIThatRefusesTheHostsRulesIsStopped(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		result := meanwhile(func() error {
			_, err := s.Call(t.Context(), dialect.PermissionsCall([]byte(`{"deny":["Read"]}`)))
			return err
		})
		p := s.cli()
		p.Reply("deny", "{}")
		s.must(result())
		p.Crash()
		s.send("Go.")
		s.cli().Refuse("deny", "No.")
		s.finish("exit", "turn by input", "failed: bridge", "exit")
	})
}

func TestAGrantKeepsTheHostsLatestRules(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		set := func(fields, reply string) {
			result := meanwhile(func() error {
				_, err := s.Call(t.Context(), dialect.Call{Subtype: "apply_flag_settings", Fields: []byte(`{"settings":` + fields + `}`)})
				return err
			})
			replyOrRefuse(p, "permissions", reply)
			_ = result() // a refusal is part of the test
		}
		p.Print(fakecli.Permission("r"))
		s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "one"))
		p.Expect("updatedPermissions")
		set(`{"model":"m","permissions":{"deny":["Older"]}}`, "{}")
		set(`{"permissions":{"deny":["Read"]}}`, "{}")
		set(`{"permissions":{"deny":["Refused"]}}`, "No.")
		p.Print(fakecli.Permission("r"))
		s.answer(ruleAnswer(turns.SuggestRemoveRules, "allow", "one"))
		p.Expect(`{"allow":[],"deny":["Read"]}`)
		p.Crash()
		s.send("Go on.")
		p = s.cli()
		p.Expect("Older")
		p.Expect(`{"deny":["Read"]}`)
		p.Expect(`{"allow":[],"deny":["Read"]}`)
	})
}

func TestACommandIsRepeatedOnlyIfItAloneFailed(t *testing.T) {
	look := dialect.Input{ID: "a", Text: "/look @a", Mentions: true}
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.submit(look)
		s.cli().Print(fakecli.Init, fakecli.Say("Seen."), fakecli.Done)
		if saved := s.Snapshot().Session; strings.Contains(string(saved), "look") {
			t.Errorf("a command that completed is kept: %s", saved)
		}
	})
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		s.send("First.")
		s.submit(look)
		p := s.cli()
		p.Expect("First.")
		p.Expect("/look")
		p.Print(fakecli.Init, fakecli.APIError(500))
		time.Sleep(2 * time.Minute)
		p.Expect("Please continue.")
	})
}

func TestOnlyAResumeTurnsTheSavedSystemPromptOff(t *testing.T) {
	for args, want := range map[string]string{"--continue": "Snapshot", "-c": "Snapshot", "-r id": "Snapshot", "-c script": "Go.", "--session-id id": "Go."} {
		onStage(t, bridge.Options{Args: strings.Fields(args)}, func(_ *testing.T, s stage) {
			s.send("Go.")
			s.cli().Expect(want)
		})
	}
}

func TestNoPromptIsWrittenBeforeAGuardOnSkillsIsKnownToWork(t *testing.T) {
	opts := bridge.Options{Hooks: []bridge.Hook{{Event: "PreSkillShellCommand", Func: noOpinion}}}
	onStage(t, opts, func(_ *testing.T, s stage) {
		s.send("/work")
		p := s.cli()
		p.Reply("initialize", `{"claude_code_version":"2.1.358"}`)
		p.Expect("/work")
		s.send("More.")
		p.Expect("More.")
	})
	onStage(t, opts, func(_ *testing.T, s stage) {
		s.send("/work")
		p := s.cli()
		p.Reply("initialize", `{"claude_code_version":"2.1.330"}`)
		p.ExpectNothing()
		s.finish("turn by input", "failed: bridge", "exit")
	})
}

func TestAPromptWhoseHookFailsIsLeftToACLIThatDiscardsIt(t *testing.T) {
	opts := bridge.Options{Hooks: []bridge.Hook{{Event: "UserPromptSubmit", Func: untilCancelled}}}
	for reply, want := range map[string]string{`{"hook_on_failure_supported":true}`: `"subtype":"error"`, `{}`: `"decision":"block"`} {
		onStage(t, opts, func(_ *testing.T, s stage) {
			s.send("Go.")
			p := s.cli()
			p.Reply(`"onFailure":"block"`, reply)
			p.Expect("Go.")
			p.Print(fakecli.PromptHook("h", "hook-0"))
			time.Sleep(time.Minute)
			p.Expect(want)
		})
	}
}
