package bridge_test

import (
	"cmp"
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

// withLaterInput has failed, and has a picture for "later" waiting behind the retry.
func withLaterInput(t *testing.T, opts bridge.Options, test func(s stage, p *fakecli.CLI, later string)) {
	t.Helper()
	opts.Retry = new(retry.Planner)
	onStage(t, opts, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Overloaded)
		later := s.submit(dialect.Input{Text: "Later.", Files: picture(), Priority: dialect.PriorityLater})
		p.ExpectNothing()
		test(s, p, later)
	})
}

func TestAnInputForLaterWaitsUntilTheRetryHasCompleted(t *testing.T) {
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		if _, why := s.PendingRetry(); why != "" || s.Account(later).Stage != bridge.Queued || s.Progress().Done {
			t.Errorf("there is no retry (%q), or its account is %+v", why, s.Account(later))
		}
		for _, end := range []string{fakecli.Overloaded, fakecli.Done} {
			p.ExpectNothing()
			time.Sleep(20 * time.Second)
			p.Expect("Please continue.")
			p.Print(fakecli.Init, end)
		}
		p.Expect(later, "cG5n", `"priority":"later"`)
		p.Print(fakecli.Init, fakecli.Done)
		s.finish("turn by input", "failed: overloaded", "retry: Please continue.", "turn by input", "failed: overloaded",
			"retry: Please continue.", "turn by input", "completed", "turn by input", "completed", "exit")
	})
}

func TestWhatElseEndsTheWaitOfAnInputForLater(t *testing.T) {
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		p.Crash()
		if exit := await[*turns.ProcessExited](s.run); !slices.Equal(exit.Requeued, []string{later}) {
			t.Errorf("the exit is %+v", exit)
		}
		if receipt, _ := s.InterruptWith(t.Context(), bridge.Interruption{}); !slices.Equal(receipt.Queued, []string{later}) {
			t.Errorf("the receipt is %+v", receipt)
		}
		s.cli().Expect(later)
	})
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		if withdrawn, err := s.Withdraw(t.Context(), later); !withdrawn || err != nil || !await[*turns.InputDropped](s.run).Withdrawn {
			t.Errorf("Withdraw gives %t and %v", withdrawn, err)
		}
		s.must(s.Interrupt())
		p.Expect("interrupt")
		p.ExpectNothing()
		s.finish("turn by input", "failed: overloaded", "dropped", "exit")
	})
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		p.Crash()
		if receipt, _ := s.InterruptWith(t.Context(), bridge.Interruption{DropQueue: true}); !slices.Equal(receipt.Withdrawn, []string{later}) {
			t.Errorf("the receipt is %+v", receipt)
		}
		s.finish("turn by input", "failed: overloaded", "exit", "dropped")
	})
	withLaterInput(t, bridge.Options{}, func(s stage, _ *fakecli.CLI, _ string) {
		s.finish("turn by input", "failed: overloaded", "dropped", "exit")
	})
}

func TestAnInputForLaterOutlivesItsHost(t *testing.T) {
	m := new(memoryStore)
	withLaterInput(t, bridge.Options{Store: m.store}, func(s stage, _ *fakecli.CLI, later string) {
		s.finish("turn by input", "failed: overloaded", "exit")
		next := reopenStage(s.t, s.Snapshot())
		time.Sleep(10 * time.Second)
		p := next.cli()
		p.Expect("Please continue.")
		p.Print(fakecli.Init, fakecli.Done)
		p.Expect(later, "Later.", "cG5n")

		without := s.Snapshot()
		without.Session, without.Retry = nil, nil // or else its retry would be on its way
		if state := reopenStage(s.t, without).State(); len(state.Deferred) > 0 || state.Seq != without.Seq+1 {
			t.Errorf("a session that lacks the input has not dropped it: %+v", state)
		}
	})
}

func TestAnInputForLaterIsTheLastPromptOnceItIsSent(t *testing.T) {
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		if account := reopenStage(s.t, s.Snapshot()).Account(s.Progress().Retry.RetryOf); account.Status != turns.StatusFailed {
			t.Errorf("the account of the prompt that failed is %+v", account)
		}
		time.Sleep(10 * time.Second)
		p.Expect("Please continue.")
		p.Print(fakecli.Init, fakecli.Done)
		p.Expect(later)
		p.Print(fakecli.Init, fakecli.Overloaded)
		if account := reopenStage(s.t, s.Snapshot()).Account(later); account.Status != turns.StatusFailed {
			t.Errorf("its own is %+v", account)
		}
	})
}

func TestAHostIsToldOfAnInputThatHasLostItsRetry(t *testing.T) {
	m := new(memoryStore)
	withLaterInput(t, bridge.Options{Store: m.store}, func(s stage, p *fakecli.CLI, _ string) {
		time.Sleep(10 * time.Second)
		p.Print(fakecli.Init)
		s.must(s.Close())
		if last := m.all()[len(m.all())-1]; !last.RetryAt.Equal(time.Now()) {
			t.Errorf("the thread is due at %v", last.RetryAt)
		}
	})
}

func TestARetryByHandWaitsForAnInputThatTheCLIHas(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.begin().Print(fakecli.Aborted)
		s.submit(dialect.Input{Text: "Later.", Priority: dialect.PriorityLater})
		if why := s.RetryNow(); why != retry.InProgress {
			t.Errorf("it gives %q", why)
		}
	})
}

func TestAWakeThatFailsIsRetriedAndMended(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit, fakecli.AgentStarted)
		first, command := s.Progress().LatestInput, s.starts(p, dialect.Input{Text: "/usage"})
		p.Print(newInit, fakecli.With(fakecli.Done, `"num_turns":0`), fakecli.TaskEnded, newInit, fakecli.Overloaded)
		if plan, _ := s.PendingRetry(); plan.RetryOf != first || s.Account(first).WakeError == nil || s.Account(command).WakeError != nil {
			t.Errorf("the plan is %+v, and the account %+v", plan, s.Account(first))
		}
		time.Sleep(10 * time.Second)
		p.Print(fakecli.Lifecycle(p.Expect("Please continue.").ID, "started"), newInit, fakecli.Done)
		if account := s.Account(first); account.WakeStatus != "" || account.Status != turns.StatusCompleted {
			t.Errorf("the account is still %+v", account)
		}
	})
}

func TestInputsThatFailedShareTheirRetry(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		fails := func(result string, texts ...string) (ids []string) {
			for _, text := range texts {
				ids = append(ids, s.starts(p, dialect.Input{Text: text}))
			}
			p.Print(newInit, result)
			return ids
		}
		forGood, owed := fails(fakecli.APIError(401), "No."), fails(fakecli.Overloaded, "One.", "Two.")
		forGood, owed = append(forGood, fails(fakecli.Overloaded, "/compact")...), append(owed, fails(fakecli.Overloaded, "Three.")...)
		expect := func(ids []string, stage bridge.Stage, status turns.Status, attempt string) {
			t.Helper()
			for _, id := range ids {
				if a := s.Account(id); a.Input != id || a.Stage != stage || a.Status != status || a.Attempt != cmp.Or(attempt, id) {
					t.Errorf("got %+v, want it %s and %s", a, stage, status)
				}
			}
		}
		s.retryNow()
		withdrawn := p.Expect().ID
		expect(owed, bridge.Queued, turns.StatusFailed, withdrawn)
		p.Print(fakecli.Lifecycle(withdrawn, "cancelled"))
		expect(owed, bridge.Ended, turns.StatusFailed, "")
		var last string
		for _, result := range []string{fakecli.Overloaded, fakecli.Done} {
			time.Sleep(20 * time.Second)
			last = p.Expect().ID
			p.Print(fakecli.Lifecycle(last, "started"), newInit, result)
		}
		expect(owed, bridge.Ended, turns.StatusCompleted, last)
		expect(forGood, bridge.Ended, turns.StatusFailed, "")
	})
}

func TestInputsForLaterGoOneByOneEachWithItsRetry(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		p := s.begin()
		for _, text := range []string{"One.", "Two."} {
			s.submit(dialect.Input{Text: text, Priority: dialect.PriorityLater})
		}
		for _, next := range []string{"One.", "Two."} {
			p.Print(fakecli.Overloaded)
			p.ExpectNothing()
			time.Sleep(10 * time.Second)
			p.Expect("Please continue.")
			p.Print(fakecli.Init, fakecli.Done)
			p.Expect(next)
			p.Print(fakecli.Init)
		}
	})
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) { // with no retries there is nothing to wait for
		s.begin().Expect(s.submit(dialect.Input{Text: "One.", Priority: dialect.PriorityLater}))
	})
}

func TestAnInputForLaterLetsADyingCLIGoFirst(t *testing.T) {
	withLaterInput(t, bridge.Options{}, func(s stage, p *fakecli.CLI, later string) {
		time.Sleep(10 * time.Second)
		p.Expect("Please continue.")
		p.Print(fakecli.NoConversation)
		second := s.submit(dialect.Input{Text: "Second.", Priority: dialect.PriorityLater})
		if p.ExpectNothing(); s.Progress().Done {
			t.Error("the work is done, with an input left")
		}
		p.Crash()
		next := s.cli()
		next.Expect(later)
		next.Print(fakecli.Init, fakecli.Done)
		next.Expect(second)
	})
}

func TestTheRetryOfAnInputForLaterDoesNotWaitBehindItself(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner), MaxSilence: time.Minute}, func(t *testing.T, s stage) {
		s.submit(dialect.Input{Text: "Look.", Files: picture(), Priority: dialect.PriorityLater})
		await[*turns.ProcessExited](s.run)
		saved := s.Snapshot()
		next := reopenStage(t, saved)
		next.retryNow()
		if line := next.cli().Expect("cG5n"); strings.Contains(line.Raw, "later") || !strings.Contains(string(saved.Session), `"Priority":"later"`) {
			t.Errorf("%s is retried as %s", saved.Session, line.Raw)
		}
	})
}

func TestAnAccountSaysThatAHookBlockedItsInput(t *testing.T) {
	const note = `{"type":"system","subtype":"informational","content":"No.","prevent_continuation":true}`
	local := fakecli.With(fakecli.Done, `"num_turns":0`)
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		for _, c := range []struct {
			lines []string
			want  bool
		}{{[]string{note, local}, true}, {[]string{local}, false}, {[]string{fakecli.Say("Hm."), note, fakecli.Done}, false}} {
			id := s.starts(p, dialect.Input{Text: "Go."})
			if p.Print(append([]string{newInit}, c.lines...)...); s.Account(id).Blocked != c.want {
				t.Errorf("after %q the account is %+v", c.lines, s.Account(id))
			}
		}
	})
}

func TestAWaitThatTheCLIAnnouncesIsNoSilence(t *testing.T) {
	const waits = `{"type":"system","subtype":"api_retry","attempt":1,"retry_delay_ms":3600000,"error_status":429}`
	for name, c := range map[string]struct {
		lines []string
		want  time.Duration
	}{
		"it lasts":         {[]string{waits}, time.Hour + time.Minute},
		"its turn is over": {[]string{waits, fakecli.Aborted, fakecli.Init, fakecli.Say("Hm.")}, time.Minute},
	} {
		onStage(t, bridge.Options{MaxSilence: time.Minute}, func(t *testing.T, s stage) {
			s.begin().Print(c.lines...)
			began := time.Now()
			if await[*turns.ProcessExited](s.run); time.Since(began).Truncate(time.Minute) != c.want {
				t.Errorf("%s: it was ended after %v, want %v", name, time.Since(began), c.want)
			}
		})
	}
}
