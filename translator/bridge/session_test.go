package bridge_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func TestPlainUseWritesOnlyThePrompt(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		id := s.send("Hi.")
		p := s.cli()
		if line := p.Expect().Raw + "\n"; line != string(dialect.EncodePrompt(id, "Hi.")) || s.PID() != fakecli.PID {
			t.Errorf("process %d was written %s", s.PID(), line)
		}
		p.ExpectNothing()
	})
}

func TestASessionThatRanNothingReportsNoExit(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		s.must(s.Interrupt())
		receipt, err := s.InterruptWith(t.Context(), bridge.Interruption{DropQueue: true})
		withdrawn, _ := s.Withdraw(t.Context(), "a")
		if s.finish(); err != nil || receipt.Queued != nil || withdrawn || len(s.events) != 2 || len(s.clis.Started()) > 0 {
			t.Errorf("%d events and %d processes (%v)", len(s.events), len(s.clis.Started()), err)
		}
	})
}

func TestAnInputThatCannotBeSentIsRefused(t *testing.T) {
	onStage(t, bridge.Options{Translator: translator.New(translator.Options{MaxLineBytes: 1000})}, func(t *testing.T, s stage) {
		s.submit(dialect.Input{ID: "mine", Text: "Go."})
		p := s.cli()
		p.Expect(`"uuid":"mine"`)
		p.Print(fakecli.Init, fakecli.Permission("r"))
		if err := s.Answer("r", dialect.Answer{Message: strings.Repeat("x", 1000)}); err == nil {
			t.Error("an answer over the limit was taken")
		}
		p.Print(fakecli.Done)
		before := s.State().Seq
		for _, in := range []dialect.Input{{Text: strings.Repeat("x", 1000)}, {ID: "mine"}, {Priority: "soon"}} {
			if id, err := s.Submit(in); !errors.Is(err, bridge.ErrBadInput) || id != "" || s.State().Seq != before {
				t.Errorf("%.40q, %q: got %q and %v", in.Text, in.ID, id, err)
			}
		}
		p.ExpectNothing()
	})
}

func TestBadOptionsStartNothing(t *testing.T) {
	for words, opts := range map[string]bridge.Options{
		"schema":    {Schema: []byte("{")},
		"hook 0":    {Hooks: []bridge.Hook{{Event: "Stop"}}},
		"server":    {Servers: map[string]bridge.Server{"a": nil}},
		"SessionID": {Resume: bridge.Resume{Fork: true}},
	} {
		onStage(t, opts, func(t *testing.T, s stage) {
			_, sendErr := s.Send("Hi.")
			_, infoErr := s.Info(t.Context())
			if sendErr == nil || !strings.Contains(sendErr.Error(), words) || !errors.Is(infoErr, sendErr) || s.State().Seq > 0 {
				t.Errorf("got %v and %v, want %q", sendErr, infoErr, words)
			}
		})
	}
}

func TestAPromptJustAfterAnExitWaitsForTheLastOutput(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Stay()
		p.Die(1)
		synctest.Wait()
		sent := meanwhile(func() error { _, err := s.Send("Again."); return err })
		time.Sleep(time.Second)
		p.Print(fakecli.Say("Last."), fakecli.Done)
		p.Exit(1)
		s.must(sent())
		p = s.cli()
		p.Expect("Again.")
		p.Print(fakecli.Init, fakecli.Done)
		s.finish("turn by input", "completed: Last.", "completed", "exit", "turn by input", "completed", "exit")
	})
}

func TestConcurrentPromptsAreWrittenInTheOrderOfTheirEvents(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		var senders sync.WaitGroup
		for range 50 {
			senders.Go(func() {
				if _, err := s.Send("Hi."); err != nil || s.State().Seq == 0 {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		p := s.cli()
		for range 50 {
			p.Expect(await[*turns.InputAccepted](s.run).Input)
		}
	})
}

func TestHowCloseEndsTheCLI(t *testing.T) {
	hook := []bridge.Hook{{Event: "Stop", Func: noOpinion}}
	for name, c := range map[string]struct {
		opts  bridge.Options
		lines []string
		after time.Duration
	}{
		"it gets time":              {bridge.Options{AllowWakes: true}, nil, 3 * time.Second},
		"a hook may be called":      {bridge.Options{Hooks: hook}, nil, 0},
		"a wake may call a hook":    {bridge.Options{Hooks: hook}, []string{fakecli.ShellStarted, fakecli.Done}, 0},
		"no hook will be called":    {bridge.Options{Hooks: hook, AllowWakes: true}, []string{fakecli.Overloaded}, 3 * time.Second},
		"a wake would be held":      {bridge.Options{}, []string{fakecli.Overloaded}, 0},
		"a wake would not be held":  {bridge.Options{}, []string{fakecli.Done}, 3 * time.Second},
		"the turn may yet go badly": {bridge.Options{}, nil, 0},
		"wakes are only suppressed": {bridge.Options{AllowWakes: true}, []string{fakecli.Overloaded}, 3 * time.Second},
	} {
		onHoldingStage(t, c.opts, func(t *testing.T, s stage) {
			p := s.begin()
			p.Stay()
			p.Print(c.lines...)
			began := time.Now()
			if s.must(s.Close()); time.Since(began) != c.after {
				t.Errorf("%s: it was stopped after %v, want %v", name, time.Since(began), c.after)
			}
		})
	}
}

func TestWait(t *testing.T) {
	for name, c := range map[string]struct {
		// each holds what is printed, a second apart.
		each [][]string
		want time.Duration
	}{
		"a turn":                  {[][]string{{fakecli.Done}}, time.Second},
		"a shell may never end":   {[][]string{{fakecli.ShellStarted, fakecli.Done}}, 1500 * time.Millisecond},
		"a wake that never comes": {[][]string{{fakecli.AgentStarted, fakecli.Done}, nil, {fakecli.TaskEnded}}, 3500 * time.Millisecond},
		"a wake":                  {[][]string{{fakecli.AgentStarted, fakecli.Done}, {fakecli.TaskEnded, fakecli.Init}, {fakecli.Say("Woken."), fakecli.Done}}, 3 * time.Second},
	} {
		onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p, began := s.begin(), time.Now()
			go func() {
				for _, lines := range c.each {
					time.Sleep(time.Second)
					p.Write(strings.Join(lines, "\n"))
				}
			}()
			if state, err := s.Wait(t.Context()); err != nil || time.Since(began) != c.want || state.Seq != s.State().Seq {
				t.Errorf("%s: it took %v (%v), want %v", name, time.Since(began), err, c.want)
			}
		})
	}
}

func TestSilence(t *testing.T) {
	const limit = 80 * time.Second
	onStage(t, bridge.Options{MaxSilence: limit, Hooks: []bridge.Hook{{Event: "Stop", Timeout: month, Func: untilCancelled}}}, func(t *testing.T, s stage) {
		p := s.begin()
		survives := func(what string, d time.Duration, lines ...string) {
			t.Helper()
			p.Print(lines...)
			if time.Sleep(d); s.PID() == 0 {
				t.Fatalf("it was ended during %s", what)
			}
		}
		survives("a pause", limit-time.Second)
		survives("a pause after a line", limit-time.Second, `{"type":"keep_alive"}`)
		survives("a request", time.Hour, fakecli.Permission("r"))
		s.must(s.Answer("r", dialect.Answer{Allow: true}))
		survives("a hook", time.Hour, fakecli.Hook("h", "hook-0", ""))
		survives("idleness", time.Hour, fakecli.CancelRequest("h"), fakecli.Done)
		s.send("Go on.")
		began := time.Now()
		await[*turns.ProcessExited](s.run)
		if took := time.Since(began); took < limit || took > limit*5/4 {
			t.Errorf("it was ended after %v", took)
		}
		s.finish("turn by input", "allowed", "completed", "turn by input", "failed: bridge", "exit")
	})
}

func TestASuppressedWakeCanHangToo(t *testing.T) {
	onStage(t, bridge.Options{MaxSilence: time.Minute}, func(t *testing.T, s stage) {
		s.begin().Print(fakecli.Overloaded, fakecli.Init)
		if time.Sleep(2 * time.Minute); s.PID() != 0 {
			t.Error("it still runs")
		}
	})
}
