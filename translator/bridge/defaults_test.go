package bridge_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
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
			p.print(hookLine("h", "hook-0", "ls"))
			time.Sleep(9 * time.Minute)
			p.expectNothing()
			time.Sleep(time.Minute)
			p.expect(want, "in time")
			time.Sleep(time.Hour)
			if p.expectNothing(); strings.Count(s.log.String(), "in time") != 1 {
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
		"format 2":  {Saved: []byte(`{"format":2}`)},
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
			s.cli().print(`{"type":"system","subtype":"init","tools":["Bash"]}`)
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
			p.hear()
			p.print(initLine, `{"type":"result","is_error":true,"api_error_status":500}`)
			time.Sleep(2 * time.Minute)
			p.expect(want)
		})
	}
}

// afterAGrant returns a CLI that has been given the grant of an earlier one.
func afterAGrant(s stage) *puppet {
	p := s.begin()
	p.print(permissionLine("r"))
	s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "one"))
	p.crash()
	s.send("Go on.")
	return s.cli()
}

func TestAGrantKeepsTheRulesOfACallThatHasNoReplyYet(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := afterAGrant(s)
		p.reply("Bash(one)", "{}")
		p.expect("Go on.")
		p.print(initLine, permissionLine("r"))
		meanwhile(func() error {
			_, err := s.Call(t.Context(), dialect.PermissionsCall([]byte(`{"deny":["Read"]}`)))
			return err
		})
		p.expect(`{"allow":["Bash(one)"],"deny":["Read"]}`)
		s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "two"))
		p.expect(`{"allow":["Bash(one)","Bash(two)"],"deny":["Read"]}`)
	})
}

func TestACLIThatRefusesWhatOnlyAllowsGoesOn(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		afterAGrant(s).reply("Bash(one)", "No.")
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
		p.reply("deny", "{}")
		s.must(result())
		p.crash()
		s.send("Go.")
		s.cli().reply("deny", "No.")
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
			p.reply("permissions", reply)
			_ = result() // a refusal is part of the test
		}
		p.print(permissionLine("r"))
		s.answer(ruleAnswer(turns.SuggestAddRules, "allow", "one"))
		p.expect("updatedPermissions")
		set(`{"model":"m","permissions":{"deny":["Older"]}}`, "{}")
		set(`{"permissions":{"deny":["Read"]}}`, "{}")
		set(`{"permissions":{"deny":["Refused"]}}`, "No.")
		p.print(permissionLine("r"))
		s.answer(ruleAnswer(turns.SuggestRemoveRules, "allow", "one"))
		p.expect(`{"allow":[],"deny":["Read"]}`)
		p.crash()
		s.send("Go on.")
		p = s.cli()
		p.expect("Older")
		p.expect(`{"deny":["Read"]}`)
		p.expect(`{"allow":[],"deny":["Read"]}`)
	})
}

func TestACommandIsRepeatedOnlyIfItAloneFailed(t *testing.T) {
	const fails = `{"type":"result","is_error":true,"api_error_status":500}`
	look := dialect.Input{ID: "a", Text: "/look @a", Mentions: true}
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.submit(look)
		s.cli().print(initLine, sayLine("Seen."), okLine)
		if saved := s.Snapshot().Session; strings.Contains(string(saved), "look") {
			t.Errorf("a command that completed is kept: %s", saved)
		}
	})
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		s.send("First.")
		s.submit(look)
		p := s.cli()
		p.expect("First.")
		p.expect("/look")
		p.print(initLine, fails)
		time.Sleep(2 * time.Minute)
		p.expect("Please continue.")
	})
}

func TestOnlyAResumeTurnsTheSavedSystemPromptOff(t *testing.T) {
	for args, want := range map[string]string{"--continue": "Snapshot", "-c": "Snapshot", "-r id": "Snapshot", "-c script": "Go.", "--session-id id": "Go."} {
		onStage(t, bridge.Options{Args: strings.Fields(args)}, func(_ *testing.T, s stage) {
			s.send("Go.")
			s.cli().expect(want)
		})
	}
}

func TestNoPromptIsWrittenBeforeAGuardOnSkillsIsKnownToWork(t *testing.T) {
	opts := bridge.Options{Hooks: []bridge.Hook{{Event: "PreSkillShellCommand", Func: noOpinion}}}
	onStage(t, opts, func(_ *testing.T, s stage) {
		s.send("/work")
		p := s.cli()
		p.reply("initialize", `{"claude_code_version":"2.1.358"}`)
		p.expect("/work")
		s.send("More.")
		p.expect("More.")
	})
	onStage(t, opts, func(_ *testing.T, s stage) {
		s.send("/work")
		p := s.cli()
		p.reply("initialize", `{"claude_code_version":"2.1.330"}`)
		p.expectNothing()
		s.finish("turn by input", "failed: bridge", "exit")
	})
}

func TestAPromptWhoseHookFailsIsLeftToACLIThatDiscardsIt(t *testing.T) {
	opts := bridge.Options{Hooks: []bridge.Hook{{Event: "UserPromptSubmit", Func: untilCancelled}}}
	for reply, want := range map[string]string{`{"hook_on_failure_supported":true}`: `"subtype":"error"`, `{}`: `"decision":"block"`} {
		onStage(t, opts, func(_ *testing.T, s stage) {
			s.send("Go.")
			p := s.cli()
			p.reply(`"onFailure":"block"`, reply)
			p.expect("Go.")
			p.print(requestLine("h", `"subtype":"hook_callback","callback_id":"hook-0","input":{"hook_event_name":"UserPromptSubmit"}`))
			time.Sleep(time.Minute)
			p.expect(want)
		})
	}
}
