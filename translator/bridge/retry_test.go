package bridge_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata" // for a machine that has no zones

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// In a bubble it is midnight in UTC at first.

func TestWaitCoversARetry(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Failure("You've hit your limit · resets 3am (Europe/Oslo)"))
		plan, why := s.PendingRetry()
		if wait := time.Until(plan.At); why != "" || wait < 2*time.Hour || wait > 2*time.Hour+time.Minute {
			t.Fatalf("the retry is in %v (%s)", wait, why)
		}
		waited := meanwhile(func() error {
			state, err := s.Wait(t.Context())
			if state.Gate != translator.GateOpen {
				t.Error("Wait returned before the retry")
			}
			return err
		})
		time.Sleep(time.Until(plan.At))
		p.Expect("Please continue.")
		p.Print(fakecli.Init, fakecli.Done)
		s.must(waited())
		s.finish("turn by input", "failed: usage_limit", "retry: Please continue.", "turn by input", "completed", "exit")
	})
}

func TestAFarResetStaysDeclined(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Failure("You've hit your limit · resets 7am (UTC)"))
		for hour := range 9 {
			if _, why := s.PendingRetry(); why != retry.ResetTooFar {
				t.Errorf("after %d hours the reason is %q", hour, why)
			}
			time.Sleep(time.Hour)
		}
		p.ExpectNothing()
	})
}

func TestThreadsShareASchedulerButNoRecorder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scheduler := schedule.New(schedule.Options{})
		var (
			sessions []stage
			clis     []*fakecli.CLI
		)
		for range 2 {
			s := openStage(t, bridge.Options{Retry: new(retry.Planner), Scheduler: scheduler, Record: &slowWriter{delay: time.Hour}})
			p := s.begin()
			p.Print(fakecli.Overloaded)
			sessions, clis = append(sessions, s), append(clis, p)
		}
		time.Sleep(time.Minute)
		clis[0].ExpectNothing() // since their scheduler does not run
		go func() { _ = scheduler.Run(t.Context()) }()
		time.Sleep(time.Second)
		for _, p := range clis {
			p.Expect("Please continue.")
		}
		for _, s := range sessions {
			_ = s.Close() // it gives up on the recorder
		}
		time.Sleep(time.Hour)
	})
}

func TestASnapshotCarriesAPlanToANewHost(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(t *testing.T, s stage) {
		s.send("Go.")
		s.cli().Print(fakecli.InitOf("saved"), fakecli.Overloaded)
		snapshot := s.Snapshot()
		s.must(s.Close())

		tr, err := translator.Restore(snapshot.Translator, translator.Options{})
		s.must(err)
		planner := new(retry.Planner)
		s.must(json.Unmarshal(snapshot.Retry, planner))
		tr.Exited(nil)
		next := openStage(t, bridge.Options{Translator: tr, Retry: planner})
		next.checker.AllowGaps = true
		time.Sleep(time.Minute)
		p := next.cli()
		p.Expect("initialize")
		p.Expect("Please continue.")
		if await[*turns.InputAccepted](next.run); argsOf(p) != "--resume=saved" || next.events[0].Seq != snapshot.Seq+2 {
			t.Errorf("the arguments are %q, and the numbers go from %d to %d", argsOf(p), snapshot.Seq, next.events[0].Seq)
		}
	})
}

func TestAnUndeliveredInputIsRetriedAsItWas(t *testing.T) {
	for want, in := range map[string]dialect.Input{
		`"text":"Look."`:         {Text: "Look.", Files: picture()},
		`"data":"cG5n"`:          {Files: picture()},
		`"shouldQuery":false`:    {Text: "A fact.", ContextOnly: true},
		`"client_composed":true`: {Text: "/clear", Verbatim: true},
	} {
		onStage(t, bridge.Options{Retry: new(retry.Planner), MaxSilence: time.Minute}, func(_ *testing.T, s stage) {
			s.submit(in)
			for _, file := range in.Files {
				clear(file.Data)
			}
			s.cli().Expect(want)
			await[*turns.ProcessExited](s.run)
			s.retryNow()
			s.cli().Expect(want)
			await[*turns.InputDropped](s.run) // which restores the plan
			time.Sleep(time.Second)
			p := s.cli()
			p.Expect(want)
			p.Print(fakecli.Init, fakecli.Say("Hm."), fakecli.Overloaded)
			s.retryNow()
			p.Expect(`"content":"Please continue."`) // the model has it by now
		})
	}
}

func TestARetryThatCannotBeSentSaysSoAndStands(t *testing.T) {
	const limit = 1000
	opts := bridge.Options{
		Translator: translator.New(translator.Options{MaxLineBytes: limit}),
		Retry:      &retry.Planner{Options: retry.Options{Continuation: strings.Repeat("x", limit)}},
	}
	onStage(t, opts, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Failure("You've hit your limit · resets 3am (UTC)"))
		before, why := s.PendingRetry()
		if why != "" {
			t.Fatal(why)
		}
		if s.RetryNow() == "" {
			t.Error("it reports success")
		}
		p.ExpectNothing()
		if after, why := s.PendingRetry(); why != "" || after.Attempt != before.Attempt || !after.At.Equal(before.At) {
			t.Errorf("attempt %d at %v has become attempt %d at %v (%s)", before.Attempt, before.At, after.Attempt, after.At, why)
		}
		time.Sleep(4 * time.Hour)
		if _, why := s.PendingRetry(); why != retry.Dropped || strings.Count(s.log.String(), "send a retry") != 1+5 {
			t.Errorf("once it is due, the reason is %q, and the log has:\n%s", why, &s.log)
		}
	})
}

func TestEachFailureTakesOneNumberForItsJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		draws := 0
		scheduler := schedule.New(schedule.Options{Random: func() float64 { draws++; return 0 }})
		openStage(t, bridge.Options{Retry: new(retry.Planner), Scheduler: scheduler}).begin().Print(fakecli.Overloaded)
		if draws != 1 {
			t.Errorf("it took %d", draws)
		}
	})
}
