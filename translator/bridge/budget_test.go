package bridge_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file is about the cost and the budget of a durable session.

func durable(args ...string) bridge.Options {
	return bridge.Options{Store: new(memoryStore).store, Retry: new(retry.Planner), AllowWakes: true, QuietSubagents: true, Args: args}
}

func spent(dollars float64) string {
	return fmt.Sprintf(`{"session":{"total_cost_usd":%g,"model_usage":{"m":{"inputTokens":%.0f}}}}`, dollars, dollars*1000)
}

// totalled adds running totals to a result.
func totalled(result string, dollars float64) string {
	return fakecli.With(result, fmt.Sprintf(`"total_cost_usd":%g,"usage":{},"modelUsage":{"m":{"inputTokens":%.0f}}`, dollars, dollars*1000))
}

const overBudget = `{"type":"result","is_error":true,"subtype":"error_max_budget_usd"}`

// beginAt starts a turn in a new CLI, which counts from so many dollars.
func (s stage) beginAt(dollars float64) *fakecli.CLI {
	s.send("Go.")
	return s.takeUpAt(dollars)
}

func (s stage) takeUpAt(dollars float64) *fakecli.CLI {
	p := s.clis.Next()
	if _, resumes := dialect.FlagValue(p.Args, "--resume"); resumes {
		p.Reply("initialize", "{}")
	}
	p.Reply("get_usage", spent(dollars))
	p.Print(fakecli.Lifecycle(p.Expect(`"user"`).ID, "started"), fakecli.InitOf("s"))
	return p
}

func (s stage) costIs(t *testing.T, want string) {
	t.Helper()
	if got := s.State().Cost.String(); got != want {
		t.Errorf("the cost is %s, want %s", got, want)
	}
}

func budgetOf(p *fakecli.CLI) string {
	value, _ := dialect.FlagValue(p.Args, "--max-budget-usd")
	return value
}

func TestTheCostGrowsDuringATurnAndCountsOnce(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(7) // of a session that it has resumed
		p.Print(fakecli.Say("One."), fakecli.Say("Two."))
		p.ExpectNothing()
		time.Sleep(time.Second)
		p.Reply("get_usage", spent(8))
		s.costIs(t, "1")
		time.Sleep(time.Hour)
		p.ExpectNothing()
		p.Print(fakecli.With(totalled(fakecli.Done, 8.5), `"model_usage_since_last_result":{"m":{"costUSD":1.5,"inputTokens":1500}}`))
		if end := await[*turns.TurnCompleted](s.run); end.Cost.String() != "1.5" {
			t.Errorf("the turn cost %s", end.Cost)
		}
		s.costIs(t, "1.5")
	})
}

func TestAResumedSessionsPastIsNotCountedWhereItWasAskedFor(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		s.beginAt(7).Print(totalled(fakecli.Done, 8.5))
		if end := await[*turns.TurnCompleted](s.run); end.Cost == nil || end.Cost.String() != "1.5" {
			t.Errorf("the turn cost %v", end.Cost)
		}
		s.costIs(t, "1.5")
	})
}

func TestATurnThatACrashCutsKeepsTheCostThatWasRead(t *testing.T) {
	for _, resumesAt := range []float64{0, 2, 2.25} { // the next CLI may count anew, or go on from any total
		onStage(t, durable(), func(t *testing.T, s stage) {
			p := s.beginAt(0)
			p.Print(fakecli.Say("One."))
			time.Sleep(time.Second)
			p.Reply("get_usage", spent(2))
			p.Crash()
			if end := await[*turns.TurnCompleted](s.run); end.Cost == nil || end.Cost.String() != "2" {
				t.Errorf("the turn cost %v", end.Cost)
			}
			s.beginAt(resumesAt).Print(totalled(fakecli.Done, resumesAt+3))
			s.costIs(t, "5")
		})
	}
}

func TestACLIThatDoesNotKnowItsCostIsAskedOnce(t *testing.T) {
	onStage(t, durable(), func(_ *testing.T, s stage) {
		s.send("Go.")
		p := s.clis.Next()
		p.Refuse("get_usage", "unknown")
		p.Expect("Go.")
		p.Print(fakecli.Init, fakecli.Say("One."))
		time.Sleep(time.Hour)
		p.ExpectNothing()
	})
}

func TestCloseInterruptsForTheExactCostAndAsksForTheRest(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		queued := s.send("Next.")
		p.Expect("Next.")
		closed := make(chan error)
		go func() { closed <- s.Close() }()
		p.Reply(queued, `{"cancelled":true}`)
		p.Reply("interrupt", "{}")
		p.Print(totalled(fakecli.Aborted, 2))
		began := time.Now()
		p.Reply("get_usage", spent(2.5))
		s.must(<-closed)
		end, exit := await[*turns.TurnCompleted](s.run), await[*turns.ProcessExited](s.run)
		if end.Error.Code != turns.CodeHostStopped || end.Cost.String() != "2" || len(exit.Requeued) != 1 || time.Since(began) > 0 {
			t.Errorf("after %v the turn ends as %+v, and the CLI as %+v", time.Since(began), end, exit)
		}
		s.costIs(t, "2.5")
	})
}

func TestAWithdrawalThatCrossesTheHostsOwnTakesEffect(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		queued := s.send("Next.")
		p.Expect("Next.")
		s.WindDown()
		withdrawn := make(chan bool)
		go func() {
			ok, _ := s.Withdraw(t.Context(), queued)
			withdrawn <- ok
		}()
		hosts, persons := p.Expect(queued), p.Expect(queued)
		p.Print(fakecli.Lifecycle(queued, "cancelled"), fakecli.Response(hosts.ID, `{"cancelled":true}`), fakecli.Response(persons.ID, `{"cancelled":false}`))
		if ok := <-withdrawn; !ok || s.Account(queued).Stage != bridge.Dropped {
			t.Errorf("it gives %t, and the input is %+v", ok, s.Account(queued))
		}
	})
}

func TestABudgetHoldsOverAllCLIs(t *testing.T) {
	onStage(t, durable("--max-budget-usd", ".5"), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(totalled(fakecli.Done, 0.2))
		p.Crash()
		p = s.beginAt(0)
		p.Print(fakecli.Say("One."))
		if p.Reply("get_usage", spent(0.4)); budgetOf(p) != "0.3" || p.HasExited() {
			t.Errorf("the second CLI may spend %s, or was not left to stop by itself", budgetOf(p))
		}
		p.Print(totalled(overBudget, 0.4))
		late := s.Account(s.send("More."))
		if late.Error == nil || late.Error.Category != turns.CategoryBudget || !p.HasExited() || len(s.clis.Started()) != 2 {
			t.Errorf("a further input is %+v, and %d CLIs were started", late, len(s.clis.Started()))
		}
		s.must(s.Set(t.Context(), bridge.Settings{Budget: 1e9}))
		s.retryNow()
		p = s.clis.Next()
		p.Expect("get_usage")
		if p.Expect("More."); budgetOf(p) != "0.4" {
			t.Errorf("the third may spend %s", budgetOf(p))
		}
	})
}

func TestAllThatABudgetHasRefusedReachesTheModelOnce(t *testing.T) {
	for name, goOn := range map[string]func(stage){"a retry": func(s stage) { s.retryNow() }, "a prompt": func(s stage) { s.send("Well?") }} {
		t.Run(name, func(t *testing.T) {
			onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
				s.beginAt(0).Print(totalled(overBudget, 1))
				s.send("#1")
				s.send("#2")
				s.retryNow() // which is refused too
				s.must(s.Set(t.Context(), bridge.Settings{Budget: 2e9}))
				goOn(s)
				p := s.clis.Next()
				p.Reply("initialize", "{}")
				p.Expect("get_usage")
				if line := p.Expect(`"user"`).Raw; fmt.Sprint(regexp.MustCompile(`#\d`).FindAllString(line, -1)) != "[#1 #2]" {
					t.Errorf("the CLI got %s", line)
				}
			})
		})
	}
}

func TestABudgetStopsACLIThatWouldGoOn(t *testing.T) {
	for name, cause := range map[string]func(stage, *fakecli.CLI){
		"a foreground subagent": func(_ stage, p *fakecli.CLI) {
			p.Print(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Agent","input":{"prompt":"Look."}}]}}`)
			p.Reply("get_usage", spent(0.5))
		},
		"a lower budget": func(s stage, _ *fakecli.CLI) { s.must(s.Set(context.Background(), bridge.Settings{Budget: 5e8})) },
		"/clear": func(_ stage, p *fakecli.CLI) {
			p.Print(`{"type":"conversation_reset"}`, fakecli.Say("Anew."))
			p.Reply("get_usage", spent(0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
				p := s.beginAt(0)
				cause(s, p)
				p.Print(fakecli.Say("One."))
				p.Reply("get_usage", spent(1))
				if end := await[*turns.TurnCompleted](s.run); end.Error.Category != turns.CategoryBudget || end.Cost == nil || !p.HasExited() {
					t.Errorf("the turn ends with %+v, and that the CLI has exited is %t", end.Error, p.HasExited())
				}
			})
		})
	}
}

func TestATurnGoesOnIfItsBudgetWasRaisedMeanwhile(t *testing.T) {
	onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		s.must(s.Set(t.Context(), bridge.Settings{Budget: 3e9}))
		p.Print(totalled(overBudget, 1.25))
		time.Sleep(time.Second)
		if p = s.takeUpAt(0); budgetOf(p) != "1.75" {
			t.Errorf("the next CLI may spend %s", budgetOf(p))
		}
	})
}

func TestABudgetThatWasRaisedTooLittleBringsNoRetry(t *testing.T) {
	onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		s.must(s.Set(t.Context(), bridge.Settings{Budget: 11e8}))
		p.Print(totalled(overBudget, 1.25))
		time.Sleep(time.Second)
		await[*turns.TurnCompleted](s.run)
		if id := s.send("More."); await[*turns.InputAccepted](s.run).Input != id {
			t.Error("a retry was sent")
		}
	})
}

func TestAReadingAfterAResultAddsOnlyWhatIsNew(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(totalled(fakecli.Done, 1))
		p.Print(fakecli.Lifecycle(s.send("More."), "started"), fakecli.InitOf("s"), fakecli.Say("One."))
		p.Expect("More.")
		time.Sleep(time.Second)
		p.Reply("get_usage", spent(1.5))
		s.costIs(t, "1.5")
	})
}

func TestAResultDoesNotStandInForABackgroundAgentsCost(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(fakecli.AgentStarted, fakecli.Say("One."), totalled(fakecli.Done, 1))
		time.Sleep(time.Second)
		p.Reply("get_usage", spent(2))
		s.costIs(t, "2")
	})
}

func TestACallIsAnsweredWhenTheBudgetIsSpent(t *testing.T) {
	onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
		s.beginAt(0).Print(totalled(overBudget, 1))
		result := meanwhile(func() error { return s.SetModel(t.Context(), "haiku") })
		p := s.clis.Next()
		if budgetOf(p) != "0.000000001" { // the CLI would refuse zero
			t.Errorf("it may spend %s", budgetOf(p))
		}
		p.Reply("initialize", "{}")
		p.Reply("get_usage", spent(0))
		p.Reply("set_model", "{}")
		s.must(result())
	})
}

func TestTheFirstCallAfterAClearCounts(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(totalled(fakecli.Done, 1))
		id := s.send("/clear")
		p.Expect("/clear")
		p.Print(fakecli.Lifecycle(id, "started"), `{"type":"conversation_reset"}`, fakecli.InitOf("s2"), totalled(fakecli.Done, 0))
		p.Reply("get_usage", spent(0))
		id = s.send("More.")
		p.Expect("More.")
		p.Print(fakecli.Lifecycle(id, "started"), fakecli.InitOf("s2"), fakecli.Say("One."))
		time.Sleep(time.Second)
		p.Reply("get_usage", spent(2))
		p.Crash()
		s.costIs(t, "3")
	})
}

func TestInputsWaitADayForACLIThatDoesNotComeUp(t *testing.T) {
	opts := durable()
	opts.Suspended = true
	opts.Transport = bridge.TransportFunc(func(context.Context, []string) (*bridge.Process, error) { return nil, os.ErrNotExist })
	synctest.Test(t, func(t *testing.T) {
		r := openFor(t, month, opts)
		began, id := time.Now(), r.send("Go.")
		r.Proceed()
		if dropped := await[*turns.InputDropped](r); dropped.Input != id || time.Since(began).Round(time.Hour) != 24*time.Hour {
			t.Errorf("it is dropped after %v", time.Since(began))
		}
	})
}

func TestACLIThatHasLostCountOfTheBudgetIsReplacedWhenItIsIdle(t *testing.T) {
	onStage(t, durable("--max-budget-usd=1"), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(totalled(fakecli.Done, 0.25))
		id := s.send("/clear")
		p.Expect("/clear")
		p.Print(fakecli.Lifecycle(id, "started"), `{"type":"conversation_reset"}`, fakecli.InitOf("s2"), totalled(fakecli.Done, 0))
		p.Reply("get_usage", spent(0))
		if next := s.beginAt(0); budgetOf(next) != "0.75" {
			t.Errorf("the next CLI may spend %s", budgetOf(next))
		}
	})
}
