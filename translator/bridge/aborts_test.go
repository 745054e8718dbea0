package bridge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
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

func TestAnErasedPromptGoesOnceWithTheNextPrompt(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "Erased.", Files: picture()})
		s.send("/usage")
		s.expectTimes(p.Expect("/usage"), "Erased.", 0)
		s.submit(dialect.Input{Text: "A fact.", ContextOnly: true})
		s.expectTimes(p.Expect("A fact."), "Erased.", 0)

		withdrawn := s.send("Withdrawn.")
		p.Print(fakecli.Lifecycle(p.Expect("Erased.", `"data":"cG5n"`, "Withdrawn.").ID, "cancelled"))
		s.send("Next.")
		p.Expect(`{"type":"text","text":"Erased."},{"type":"text","text":"` + dialect.EarlierMark + `"},{"type":"text","text":"Next."}]`)
		s.send("Last.")
		p.Expect(`"content":"Last."`)
		for await[*turns.InputAccepted](s.run).Input != withdrawn {
			continue
		}
		if accepted := await[*turns.InputAccepted](s.run); accepted.Text != "Next." || accepted.Attachments != nil {
			t.Errorf("its event is %+v", accepted)
		}
	})
}

func TestTheRetryOfAnErasedPromptIsThatPrompt(t *testing.T) {
	onHoldingStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "One."})
		s.erase(p, dialect.Input{Text: "Two.", Files: picture()})
		s.retryNow()
		again := p.Expect()
		for _, text := range []string{"One.", "Two.", "cG5n"} {
			s.expectTimes(again, text, 1)
		}
	})
}

func TestWhatForgetsAnErasedPrompt(t *testing.T) {
	for name, then := range map[string]func(stage, *fakecli.CLI){
		"a /clear that waits": func(s stage, p *fakecli.CLI) { s.send("/clear"); p.Expect() },
		"a /clear": func(s stage, p *fakecli.CLI) {
			s.starts(p, dialect.Input{Text: "/clear"})
			p.Print(`{"type":"conversation_reset"}`, newInit, fakecli.With(fakecli.Done, `"num_turns":0`))
		},
		"a guard, and then a kill": func(s stage, p *fakecli.CLI) {
			s.starts(p, dialect.Input{Text: "Blocked."})
			p.Print(newInit, fakecli.With(fakecli.Result("No."), `"num_turns":0,"prompt_ending":{"kind":"blocked_by_hook"}`))
			p.Crash()
		},
	} {
		onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p := s.afterATurn(newInit)
			s.erase(p, dialect.Input{Text: "Erased."})
			then(s, p)
			s.send("Next.")
			if p.HasExited() {
				p = s.cli()
			}
			if line := p.Expect("Next."); strings.Contains(line.Raw, dialect.EarlierMark) {
				t.Errorf("after %s it was written %s", name, line.Raw)
			}
		})
	}
}

func TestTheNewsOfAnErasedWakeOutlivesTheHost(t *testing.T) {
	report := fakecli.With(fakecli.TaskEnded, `"summary":"The summary."`)
	hookCall := fakecli.Request("h", `"subtype":"hook_callback","callback_id":"claudeturns-hold","input":{"hook_event_name":"UserPromptSubmit","prompt":"Task k says hello."}`)
	for want, lines := range map[string][]string{"says hello.": {report, hookCall}, "The summary.": {report}} {
		onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p := s.afterATurn(newInit, fakecli.AgentStarted)
			p.Print(append(lines, newInit, erased)...)
			s.must(s.Close())
			next := reopenStage(t, s.Snapshot())
			next.send("Next.")
			line := next.cli().Expect(want, "Next.")
			s.expectTimes(line, `"type":"text"`, 3)
		})
	}
}

func TestWhatAnExitMayHaveLostGoesWithTheNextPrompt(t *testing.T) {
	report := fakecli.With(fakecli.TaskEnded, `"summary":"Lost."`)
	const prompt, wake, tool = true, false, `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash"}]}}`
	const toolResult = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}`
	for name, c := range map[string]struct {
		isPrompt bool
		lines    []string
		wait     time.Duration
		status   int
		want     int
	}{
		"a prompt at its hook":            {prompt, nil, time.Minute, 143, 1},
		"a prompt that has just begun":    {prompt, []string{newInit}, 0, -9, 1},
		"a prompt that has just failed":   {prompt, []string{newInit, fakecli.Overloaded}, 0, -9, 1},
		"SIGTERM saves it":                {prompt, []string{newInit}, 0, 143, 0},
		"a second saves it":               {prompt, []string{newInit}, time.Second, -9, 0},
		"the model has answered":          {prompt, []string{newInit, fakecli.Say("Hm.")}, 0, -9, 0},
		"a report with no wake yet":       {wake, []string{report}, 0, 143, 1},
		"a report behind a long tool":     {wake, []string{newInit, tool, report}, time.Minute, -9, 1},
		"a report that was folded in":     {wake, []string{newInit, tool, report, toolResult, fakecli.Say("Hm.")}, 0, -9, 0},
		"a wake that has just failed":     {wake, []string{report, newInit, fakecli.Overloaded}, 0, -9, 1},
		"a wake that failed a second ago": {wake, []string{report, newInit, fakecli.Overloaded}, time.Second, -9, 0},
		"a wake that was answered":        {wake, []string{report, newInit, fakecli.Say("Hm.")}, 0, -9, 0},
		"no wake has come":                {wake, []string{report}, time.Second, -9, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
				p := s.afterATurn(newInit, fakecli.AgentStarted)
				if c.isPrompt {
					s.starts(p, dialect.Input{Text: "Lost."})
				}
				p.Print(c.lines...)
				time.Sleep(c.wait)
				p.Exit(c.status)
				await[*turns.ProcessExited](s.run)
				s.send("Next.")
				s.expectTimes(s.cli().Expect("Next."), "Lost.", c.want)
			})
		})
	}
}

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
	p.Expect(`"perTaskStopAffordance":true,"hooks":{"Stop":[{"hookCallbackIds":["hook-0"],"timeout":2073600}]}}`)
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
		"but not for long": func(s stage) {
			p := s.afterATurn(oldInit)
			s.starts(p, dialect.Input{Text: "Go."})
			s.must(s.Interrupt())
			time.Sleep(1499 * time.Millisecond)
			p.ExpectNothing()
			time.Sleep(time.Millisecond)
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

func TestTheRecipeNotesWhatWasMissed(t *testing.T) {
	var missed []dialect.Input
	sent := map[string]dialect.Input{"a": {Text: "Erased.", Earlier: []dialect.Input{{Text: "Carried."}}}, "b": {Text: "Saved."}}
	for _, body := range []turns.Body{
		&turns.Notice{Kind: turns.NoticeErased, Text: "News."}, &turns.Notice{Kind: turns.NoticeInfo, Text: "A remark."},
		&turns.TurnCompleted{Status: turns.StatusInterrupted, Inputs: []string{"a"}, Undelivered: true},
		&turns.TurnCompleted{Status: turns.StatusInterrupted, Inputs: []string{"b"}},
	} {
		missed = noteMissed(missed, turns.Event{Body: body}, sent)
	}
	line, err := dialect.EncodeInput(dialect.Input{Text: "Next.", Earlier: missed})
	const want = `[{"type":"text","text":"News."},{"type":"text","text":"Carried."},{"type":"text","text":"Erased."},{"type":"text","text":"[The above`
	if err != nil || !strings.Contains(string(line), want) {
		t.Errorf("the next prompt is %s (%v)", line, err)
	}
}
