package bridge_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func TestPlainUseWritesOnlyThePrompt(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		id := s.send("Hi.")
		p := s.cli()
		if line := p.hear() + "\n"; line != string(dialect.EncodePrompt(id, "Hi.")) || s.PID() != 7 {
			t.Errorf("process %d was written %s", s.PID(), line)
		}
		p.expectNothing()
	})
}

func TestASessionThatRanNothingReportsNoExit(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		s.must(s.Interrupt())
		receipt, err := s.InterruptWith(t.Context(), bridge.Interruption{DropQueue: true})
		withdrawn, _ := s.Withdraw(t.Context(), "a")
		if s.finish(); err != nil || receipt.Queued != nil || withdrawn || len(s.events) != 2 || len(s.started) > 0 {
			t.Errorf("%d events and %d processes (%v)", len(s.events), len(s.started), err)
		}
	})
}

func TestAnInputThatCannotBeSentIsRefused(t *testing.T) {
	onStage(t, bridge.Options{Translator: translator.New(translator.Options{MaxLineBytes: 1000})}, func(t *testing.T, s stage) {
		s.submit(dialect.Input{ID: "mine", Text: "Go."})
		p := s.cli()
		p.expect(`"uuid":"mine"`)
		p.print(initLine, permissionLine("r"))
		if err := s.Answer("r", dialect.Answer{Message: strings.Repeat("x", 1000)}); err == nil {
			t.Error("an answer over the limit was taken")
		}
		p.print(okLine)
		before := s.State().Seq
		for _, in := range []dialect.Input{{Text: strings.Repeat("x", 1000)}, {ID: "mine"}, {Priority: "soon"}} {
			if id, err := s.Submit(in); !errors.Is(err, bridge.ErrBadInput) || id != "" || s.State().Seq != before {
				t.Errorf("%.40q, %q: got %q and %v", in.Text, in.ID, id, err)
			}
		}
		p.expectNothing()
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
		p.locked(func() { p.stays = true })
		p.die(1)
		synctest.Wait()
		sent := meanwhile(func() error { _, err := s.Send("Again."); return err })
		time.Sleep(time.Second)
		p.print(sayLine("Last."), okLine)
		p.exit(1)
		s.must(sent())
		p = s.cli()
		p.expect("Again.")
		p.print(initLine, okLine)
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
			p.expect(await[*turns.InputAccepted](s.run).Input)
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
		"it gets time":              {bridge.Options{}, nil, 3 * time.Second},
		"a hook may be called":      {bridge.Options{Hooks: hook}, nil, 0},
		"a wake may call a hook":    {bridge.Options{Hooks: hook}, []string{shellStarted, okLine}, 0},
		"no hook will be called":    {bridge.Options{Hooks: hook}, []string{busyLine}, 3 * time.Second},
		"a wake would be held":      {bridge.Options{HoldWakes: true}, []string{busyLine}, 0},
		"a wake would not be held":  {bridge.Options{HoldWakes: true}, []string{okLine}, 3 * time.Second},
		"the turn may yet go badly": {bridge.Options{HoldWakes: true}, nil, 0},
		"wakes are only suppressed": {bridge.Options{}, []string{busyLine}, 3 * time.Second},
	} {
		onStage(t, c.opts, func(t *testing.T, s stage) {
			p := s.begin()
			p.locked(func() { p.stays = true })
			p.print(c.lines...)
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
		"a turn":                  {[][]string{{okLine}}, time.Second},
		"a shell may never end":   {[][]string{{shellStarted, okLine}}, 1500 * time.Millisecond},
		"a wake that never comes": {[][]string{{agentStarted, okLine}, nil, {taskEnded}}, 3500 * time.Millisecond},
		"a wake":                  {[][]string{{agentStarted, okLine}, {taskEnded, initLine}, {sayLine("Woken."), okLine}}, 3 * time.Second},
	} {
		onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p, began := s.begin(), time.Now()
			go func() {
				for _, lines := range c.each {
					time.Sleep(time.Second)
					p.write(strings.Join(lines, "\n"))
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
			p.print(lines...)
			if time.Sleep(d); s.PID() == 0 {
				t.Fatalf("it was ended during %s", what)
			}
		}
		survives("a pause", limit-time.Second)
		survives("a pause after a line", limit-time.Second, `{"type":"keep_alive"}`)
		survives("a request", time.Hour, permissionLine("r"))
		s.must(s.Answer("r", dialect.Answer{Allow: true}))
		survives("a hook", time.Hour, hookLine("h", "hook-0", ""))
		survives("idleness", time.Hour, cancelLine("h"), okLine)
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
		s.begin().print(busyLine, initLine)
		if time.Sleep(2 * time.Minute); s.PID() != 0 {
			t.Error("it still runs")
		}
	})
}
