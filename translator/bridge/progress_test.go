package bridge_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// expectAccount takes the stage, the status, the category, and the status and category of a wake.
func (s stage) expectAccount(id, want string) bridge.Account {
	s.t.Helper()
	category := func(e *turns.Error) turns.Category {
		if e == nil {
			return ""
		}
		return e.Category
	}
	a := s.Account(id)
	if got := fmt.Sprintf("%s,%s,%s,%s,%s", a.Stage, a.Status, category(a.Error), a.WakeStatus, category(a.WakeError)); got != want {
		s.t.Errorf("the account is %s, want %s", got, want)
	}
	return a
}

func TestAnAccountFollowsAnInputThroughItsRetries(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.expectAccount("unknown", ",,,,")
		id := s.send("Go.")
		s.expectAccount(id, "queued,,,,")
		p := s.cli()
		p.Print(fakecli.Lifecycle(id, "started"), fakecli.Init)
		s.expectAccount(id, "running,,,,")
		p.Print(fakecli.Overloaded)
		await[*turns.TurnCompleted](s.run).Error.Category = "changed by its reader"
		if a := s.expectAccount(id, "ended,failed,overloaded,,"); a.Seq != s.events[len(s.events)-1].Seq || s.Progress().Done || !s.Progress().Quiet {
			t.Errorf("%+v, %+v", a, s.Progress())
		}
		s.retryNow()
		dropped := s.expectAccount(id, "queued,failed,overloaded,,").Attempt
		s.must(s.Interrupt())
		p.Crash()
		if a := s.expectAccount(dropped, "ended,failed,overloaded,,"); a.Attempt != id || dropped == id {
			t.Errorf("after its retry %s was dropped: %+v", dropped, a)
		}
		s.retryNow()
		s.cli().Print(fakecli.Init, fakecli.Done)
		if a := s.expectAccount(id, "ended,completed,,,"); a.Attempt != s.Progress().LatestInput || a.Input != id || !s.Progress().Done {
			t.Errorf("%+v, %+v", a, s.Progress())
		}
	})
}

func TestAnAccountTellsAnExitFromAnotherDrop(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		cancelled, lost := s.send("One."), s.send("Two.")
		p := s.cli()
		p.Print(fakecli.Lifecycle(cancelled, "cancelled"))
		p.Crash()
		s.expectAccount(cancelled, "dropped,,,,")
		s.expectAccount(lost, "dropped,,exited,,")
	})
}

func TestAnAccountHasTheWakeThatWentBadly(t *testing.T) {
	for _, c := range []struct {
		task  string
		lines []string
		want  string
	}{
		{fakecli.AgentStarted, []string{fakecli.TaskEnded, fakecli.Init, fakecli.Say("Hi."), fakecli.Done}, ","},
		{fakecli.AgentStarted, []string{fakecli.TaskEnded, fakecli.Init, fakecli.Say("Hi."), fakecli.Overloaded}, "failed,overloaded"},
		{fakecli.AgentStarted, []string{fakecli.TaskEnded}, "failed,exited"},
		{fakecli.AgentStarted, nil, "failed,exited"},
		{fakecli.ShellStarted, nil, ","},
	} {
		onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
			p := s.begin()
			p.Print(c.task, fakecli.Done)
			p.Print(c.lines...)
			p.Crash()
			s.expectAccount(s.Progress().LatestInput, "ended,completed,,"+c.want)
		})
	}
}

func TestAWakeGetsItsTimeAfterASlowStore(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.AgentStarted, fakecli.Done)
		m.set(2*time.Second, nil)
		p.Print(fakecli.TaskEnded)
		time.Sleep(2499 * time.Millisecond)
		early := s.Progress().Done
		time.Sleep(time.Millisecond)
		if synctest.Wait(); early || !s.Progress().Done {
			t.Errorf("it was done just before its time: %t, and at its time: %t", early, s.Progress().Done)
		}
	})
}

func TestAWakeThatIsLeftUnreadIsStillWaitedFor(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.AgentStarted, fakecli.Done, fakecli.TaskEnded)
		go func() {
			for range 300 { // each gives an event, and nobody reads those
				p.Write("not JSON")
			}
			p.Write(fakecli.Init, fakecli.Say("Hi."), fakecli.Done)
		}()
		time.Sleep(time.Minute)
		if synctest.Wait(); s.Progress().Done {
			t.Error("the work is done")
		}
		_, err := s.Wait(t.Context())
		s.must(err)
		if s.State().WakeMayFollow {
			t.Error("Wait returned before the wake")
		}
	})
}

func TestAReportAfterAFailureIsNoWakeThatWentBadly(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.AgentStarted, fakecli.Overloaded, fakecli.TaskEnded)
		p.Crash()
		s.expectAccount(s.Progress().LatestInput, "ended,failed,overloaded,,")
	})
}

func TestCallsThatAreStoredDoNotKeepAWakeExpected(t *testing.T) {
	m := new(memoryStore)
	onStage(t, bridge.Options{Store: m.store}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.ShellStarted, fakecli.Done)
		if progress := s.Progress(); progress.Quiet || !progress.AgentsDone {
			t.Errorf("at first it is %+v", progress)
		}
		m.set(time.Millisecond, nil)
		for range 3 {
			asked := meanwhile(func() error { _, err := s.ContextUse(t.Context()); return err })
			time.Sleep(250 * time.Millisecond)
			p.Reply("get_context_usage", "{}")
			s.must(asked())
		}
		if !s.Progress().Done {
			t.Error("the work is not done")
		}
	})
}

func TestAnInputThatJoinsATurnIsRunning(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		first := s.send("One.")
		p := s.cli()
		p.Print(fakecli.Lifecycle(first, "started"), fakecli.Init, fakecli.Say("Hm."))
		second := s.send("Two.")
		p.Print(fakecli.Lifecycle(second, "started"), fakecli.Say("Both."))
		await[*turns.InputJoined](s.run)
		s.expectAccount(second, "running,,,,")
	})
}
