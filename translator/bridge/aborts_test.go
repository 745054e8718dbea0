package bridge_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

var (
	newInit = fakecli.With(fakecli.Init, `"claude_code_version":"2.1.358","capabilities":["interrupt_requeue_taken_v1"]`)
	oldInit = fakecli.With(fakecli.Init, `"claude_code_version":"2.1.238"`)
	erased  = fakecli.With(fakecli.Aborted, `"num_turns":0`)
)

// afterATurn returns a CLI that has answered one prompt, and has so shown which kind it is.
func (s stage) afterATurn(init string, lines ...string) *fakecli.CLI {
	s.t.Helper()
	id := s.send("First.")
	p := s.cli()
	for p.Expect().ID != id {
		continue
	}
	p.Print(fakecli.Lifecycle(id, "started"), init, fakecli.Say("Yes."))
	p.Print(append(lines, fakecli.Done, fakecli.Lifecycle(id, "completed"))...)
	return p
}

// starts sends an input, which the CLI reads and takes from its queue.
func (s stage) starts(p *fakecli.CLI, in dialect.Input) (id string) {
	s.t.Helper()
	id = s.submit(in)
	p.Print(fakecli.Lifecycle(p.Expect(id).ID, "started"))
	return id
}

// erase interrupts an input at its prompt hook.
func (s stage) erase(p *fakecli.CLI, in dialect.Input) {
	s.t.Helper()
	id := s.starts(p, in)
	s.must(s.Interrupt())
	p.Expect("interrupt")
	p.Print(newInit, erased, fakecli.Lifecycle(id, "cancelled"))
}

func (s stage) expectTimes(line fakecli.Line, text string, want int) {
	s.t.Helper()
	if got := strings.Count(line.Raw, text); got != want {
		s.t.Errorf("%q is %d times in %s, want %d", text, got, line.Raw, want)
	}
}

func picture() []dialect.File { return []dialect.File{{MediaType: "image/png", Data: []byte("png")}} }

func TestTheQueueIsDroppedOneInputAtATime(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		putBack := s.starts(p, dialect.Input{Text: "Running."})
		queued, begun := s.send("Queued."), s.submit(dialect.Input{Text: "Begun.", Priority: dialect.PriorityNow})
		p.Expect(queued)
		p.Expect(begun)
		var receipt dialect.Receipt
		result := meanwhile(func() (err error) {
			receipt, err = s.InterruptWith(t.Context(), bridge.Interruption{DropQueue: true})
			return err
		})
		first := p.Expect("cancel_async_message", queued)
		p.Reply(begun, `{"cancelled":false}`)
		p.Reply(putBack, `{"cancelled":true}`)
		p.Reply(`{"subtype":"interrupt"}`, `{"still_queued":["other"]}`)
		p.Print(fakecli.Response(first.ID, `{"cancelled":true}`))
		if s.must(result()); !slices.Equal(receipt.Withdrawn, []string{queued, putBack}) || !slices.Equal(receipt.Queued, []string{"other"}) {
			t.Errorf("the receipt is %+v", receipt)
		}
	})
}

func (s stage) expectAbortWithHookOff(p *fakecli.CLI, abort string) {
	s.t.Helper()
	p.Expect(`"perTaskStopAffordance":true,"forwardSubagentText":true,"hooks":{"Stop":[{"hookCallbackIds":["hook-0"],"timeout":2073600}]}}`)
	p.Expect(abort)
	p.Expect(`"perTaskStopAffordance":true`, "hook-0", "claudeturns-hold")
}

func TestAnAbortCannotEndAnOlderCLI(t *testing.T) {
	opts := bridge.Options{SpareAgents: true, Hooks: []bridge.Hook{{Event: "Stop", Func: noOpinion}}}
	for name, test := range map[string]func(stage){
		"it waits for the init": func(s stage) {
			p := s.afterATurn(oldInit)
			s.starts(p, dialect.Input{Text: "Go."})
			s.submit(dialect.Input{Text: "Now.", Priority: dialect.PriorityNow})
			s.send("Behind it.")
			p.Print(fakecli.PromptHook("h", "claudeturns-hold"))
			p.Expect(`"request_id":"h"`)
			p.ExpectNothing()
			p.Print(oldInit)
			s.expectAbortWithHookOff(p, "Now.")
			p.Expect("Behind it.")
		},
		"as for a project's hook, but not for ever": func(s stage) {
			p := s.afterATurn(oldInit)
			s.starts(p, dialect.Input{Text: "Go."})
			s.must(s.Interrupt())
			time.Sleep(time.Minute - time.Millisecond)
			p.ExpectNothing()
			time.Sleep(time.Millisecond)
			s.expectAbortWithHookOff(p, "interrupt")
		},
		"its reply shows an older one": func(s stage) {
			s.send("Go.")
			p := s.cli()
			p.Reply("initialize", `{"hooks_applied":true}`)
			p.Expect("Go.")
			s.must(s.Interrupt())
			p.ExpectNothing()
		},
		"an input is queued behind the turn": func(s stage) {
			p := s.afterATurn(oldInit)
			s.starts(p, dialect.Input{Text: "Go."})
			p.Print(oldInit)
			p.Expect(s.send("Queued."))
			s.must(s.Interrupt())
			s.expectAbortWithHookOff(p, "interrupt")
		},
		"nor for an input that is gone": func(s stage) {
			p := s.afterATurn(oldInit)
			id := s.send("Go.")
			s.must(s.Interrupt())
			p.Print(fakecli.Lifecycle(p.Expect(id).ID, "cancelled"))
			s.expectAbortWithHookOff(p, "interrupt")
		},
		"a wake may be at the hook": func(s stage) {
			p := s.afterATurn(oldInit, fakecli.AgentStarted)
			s.must(s.Interrupt())
			s.expectAbortWithHookOff(p, "interrupt")
		},
		"a CLI has not shown its kind": func(s stage) {
			s.send("Go.")
			p := s.cli()
			p.Reply("initialize", "{}")
			p.Expect("Go.")
			s.must(s.Interrupt())
			s.expectAbortWithHookOff(p, "interrupt")
		},
		"its reply shows a newer one": func(s stage) {
			s.send("Go.")
			p := s.cli()
			p.Reply("initialize", `{"claude_code_version":"2.1.358"}`)
			p.Expect("Go.")
			s.must(s.Interrupt())
			p.Expect("interrupt")
		},
		"no hook can be called": func(s stage) {
			p := s.afterATurn(oldInit)
			s.starts(p, dialect.Input{Text: "Go."})
			p.Print(oldInit)
			s.must(s.Interrupt())
			p.Expect("interrupt")
		},
	} {
		t.Run(name, func(t *testing.T) { onHoldingStage(t, opts, func(_ *testing.T, s stage) { test(s) }) })
	}
}

func TestAnAbortWaitsOnlyBrieflyForAHookOfTheHosts(t *testing.T) {
	stalls := func(ctx context.Context, _ dialect.HookRequest) (dialect.HookAnswer, error) {
		<-ctx.Done()
		return dialect.HookAnswer{}, nil
	}
	onStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "UserPromptSubmit", Func: stalls}}}, func(_ *testing.T, s stage) {
		p := s.afterATurn(oldInit)
		s.starts(p, dialect.Input{Text: "Go."})
		p.Print(fakecli.PromptHook("h", "hook-0"))
		s.must(s.Interrupt())
		time.Sleep(1499 * time.Millisecond)
		p.ExpectNothing()
		time.Sleep(time.Millisecond)
		p.Expect("initialize", "hook-0") // a guard stays on
		p.Expect("interrupt")
	})
}

func TestAnAbortWaitsForAProjectsHookAlsoWithNoneOfTheHosts(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.afterATurn(oldInit)
		s.starts(p, dialect.Input{Text: "Go."})
		s.must(s.Interrupt())
		p.ExpectNothing()
		p.Print(oldInit)
		p.Expect("interrupt")
	})
}

func TestAnAbortWaitsForInputsThatAreJoiningTheTurn(t *testing.T) {
	for name, goOn := range map[string]func(p *fakecli.CLI, id string){
		"it joins":      func(p *fakecli.CLI, id string) { p.Print(fakecli.Lifecycle(id, "started")) },
		"the turn ends": func(p *fakecli.CLI, _ string) { p.Print(fakecli.Done) },
		"time runs out": func(*fakecli.CLI, string) { time.Sleep(time.Millisecond) },
	} {
		t.Run(name, func(t *testing.T) {
			onHoldingStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
				p := s.afterATurn(newInit)
				s.starts(p, dialect.Input{Text: "Go."})
				p.Print(newInit, fakecli.Say("Hm."))
				id := s.send("Also.")
				p.Expect(id)
				s.must(s.Interrupt())
				p.Expect("interrupt") // it is only queued
				p.Print(fakecli.Request("h", `"subtype":"hook_callback","callback_id":"claudeturns-hold","input":{"hook_event_name":"UserPromptSubmit","prompt":"Also."}`))
				p.Expect(`"request_id":"h"`)
				s.must(s.Interrupt())
				time.Sleep(1499 * time.Millisecond)
				p.ExpectNothing()
				began := time.Now()
				goOn(p, id)
				if p.Expect("interrupt"); name != "time runs out" && time.Since(began) > 0 {
					t.Error("it has waited on")
				}
			})
		})
	}
}

func TestAnInputThatIsPutBackIsQueuedAgain(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		id := s.starts(p, dialect.Input{Text: "Go."})
		p.Print(newInit, fakecli.PromptHook("h", "claudeturns-hold"))
		if account := s.Account(id); account.Stage != bridge.Queued || account.Status != "" {
			t.Errorf("its account is %+v", account)
		}
		p.Print(fakecli.Lifecycle(id, "started"), newInit, fakecli.Say("At last."), fakecli.Done)
		s.finish("turn by input", "completed: Yes.", "completed", "turn by input", "interrupted", "turn by input", "completed: At last.", "completed", "exit")
	})
}
