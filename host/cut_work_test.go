package host_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is about what is owed after a host has stopped, and what the model is told of that.

func (s *site) latestHeard() string { return fmt.Sprint(s.fakes.Latest().Heard()) }

func TestAnyNumberOfDeploysEndNoWork(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		for _, prompt := range []string{"work 3600", "agent"} {
			opts := host.Options{Serves: only(prompt)}
			opts.Retry.Continuation = prompt
			h := s.host(opts)
			s.send(h.Thread(prompt), prompt)
			for range 7 {
				pass(soon)
				s.must(h.Close())
				h = s.host(opts)
			}
			if pass(soon); s.status(h.Thread(prompt)).Done {
				t.Errorf("it was given up: %s", outline(s.events(prompt)))
			}
		}
	})
}

func TestADeployDoesNotInterruptABackgroundAgent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "agent")
		if s.must(h.Close()); len(s.notes("interrupt")) > 0 {
			t.Error("its CLI would record that the user has stopped it")
		}
	})
}

func TestTheModelIsToldThatADeployHasRefusedNoCall(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		for _, hasCall := range []bool{false, true} {
			name := fmt.Sprint(hasCall)
			h := s.host(host.Options{Serves: only(name)})
			s.send(h.Thread(name), "stall 1")
			if pass(0); hasCall {
				s.fakes.Latest().Print(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make"}}]}}`)
			}
			s.must(h.Close())
			s.wait(s.host(host.Options{Serves: only(name)}).Thread(name))
			if strings.Contains(s.latestHeard(), "not from the user") != hasCall {
				t.Errorf("with a call (%t) it was told %s", hasCall, s.latestHeard())
			}
		}
	})
}

func TestADeployTakesNoDenialBack(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(named)
		s.askAboutACall(first.Thread("t"))
		s.must(first.Thread("t").Answer(s.ctx, "r1", dialect.Answer{}))
		closed := meanwhile(first.Close)
		pass(0)
		s.fakes.Latest().Print(fakecli.Aborted)
		s.must(<-closed)
		s.host(named)
		if s.expect("t", "hello cut exit Please completed"); strings.Contains(s.latestHeard(), "not from the user") {
			t.Errorf("the model was told %s", s.latestHeard())
		}
	})
}

func TestADeployGivesBackAFirstAttemptToo(t *testing.T) {
	t.Parallel()
	for attempts, want := range map[int]string{1: "work cut exit", 2: "work cut exit work cut exit work cut exit"} {
		t.Run(fmt.Sprint(attempts), func(t *testing.T) {
			onFakeClock(t, func(_ *testing.T, s *site) {
				opts := named
				opts.Retry.Attempts, opts.Retry.Continuation = attempts, "work 3600"
				h := s.host(opts)
				s.send(h.Thread("t"), "work 3600")
				pass(soon)
				s.must(h.Close())
				for range 4 {
					h = s.host(opts)
					pass(soon)
					s.kill(h)
				}
				s.has("t", want)
			})
		})
	}
}

func TestAModelThatIsClearedWithNoCLIIsNotResumed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.must(thread.UpdateSettings(s.ctx, func(s *host.Settings) { s.Model = "haiku" }))
		s.run(thread, "hello")
		pass(idleAfter + lease)
		s.must(thread.UpdateSettings(s.ctx, func(s *host.Settings) { s.Model = "" }))
		if s.run(thread, "hello"); !strings.Contains(s.latestHeard(), `"subtype":"set_model"}`) {
			t.Errorf("the next CLI was told %s", s.latestHeard())
		}
	})
}

func TestAWakeThatIsCutBeforeItsFirstWordIsOwed(t *testing.T) {
	eachEnd(t, func(_ *testing.T, s *site, end func(*host.Host)) {
		h := s.host(named)
		s.run(h.Thread("t"), "agent")
		const saved = `{"type":"transcript_mirror","filePath":"/projects/p/s1.jsonl","entries":[{"uuid":"u","parentUuid":null,"text":"<task-id>k</task-id>"}]}`
		s.fakes.Latest().Print(fakecli.TaskEnded, fakecli.InitOf("s1"), saved)
		pass(time.Second)
		end(h)
		s.host(named)
		s.expect("t", "agent completed exit Please completed")
	})
}

func TestAPromptThatBeginsABranchIsKeptWithThatBranch(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(named)
		s.run(h.Thread("t"), "hello")
		s.must(h.Thread("t").Resume(s.ctx, bridge.Resume{Checkpoint: "c"}))
		id := s.send(h.Thread("t"), "work 60")
		pass(0)
		s.fakes.Latest().Print(`{"type":"transcript_mirror","filePath":"/projects/p/s1.jsonl","entries":[{"parentUuid":"c","uuid":"` + id + `"}]}`)
		s.kill(h)
		s.wait(s.host(named).Thread("t"))
		if args := s.fakes.Latest().Args; slices.Contains(args, "--resume-session-at=c") || !slices.Equal(s.prompts(), []string{"Please continue."}) {
			t.Errorf("a CLI with %q got %q", args, s.prompts())
		}
	})
}

func TestAPromptForNowTakesThePlaceOfCutWork(t *testing.T) {
	urgent := dialect.Input{Text: "stop that", Priority: dialect.PriorityNow}
	t.Run("it waits for the next host", func(t *testing.T) {
		onFakeClock(t, func(_ *testing.T, s *site) {
			s.fakes.Script = script{stallsAtIgnore: true}.run
			h := s.host(named)
			s.send(h.Thread("t"), "work 60")
			pass(0)
			_, err := h.Thread("t").Submit(s.ctx, urgent)
			s.must(err)
			s.kill(h)
			s.wait(s.host(named).Thread("t"))
			s.has("t", "work stop cut exit completed")
		})
	})
	t.Run("it comes before the retry has begun", func(t *testing.T) {
		onFakeClock(t, func(t *testing.T, s *site) {
			h := s.host(named)
			s.send(h.Thread("t"), "stall 1")
			pass(0)
			s.kill(h)
			s.fakes.Script = func(cli *fakecli.CLI) { cli.Wait() }
			thread := s.host(named).Thread("t")
			pass(soon)
			retry := s.status(thread).State.Pending[0]
			_, err := thread.Submit(s.ctx, urgent)
			if s.must(err); !s.comesTrue(func() bool { return strings.Contains(s.latestHeard(), `"message_uuid":"`+retry) }) {
				t.Errorf("the retry is left in the queue: %s", s.latestHeard())
			}
		})
	})
}

func TestAModelThatACommandHasSetOutlivesItsCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = func(cli *fakecli.CLI) {
			for line := range cli.Lines {
				if line.Kind == fakecli.Prompt {
					cli.Write(fakecli.Init, fakecli.Say("Set model to `Haiku`"), fakecli.Done)
				}
			}
		}
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "/model haiku")
		s.fakes.Latest().Crash()
		if s.run(thread, "hello"); !slices.Contains(s.fakes.Latest().Args, "--model=haiku") {
			t.Errorf("the next CLI has %q", s.fakes.Latest().Args)
		}
	})
}

func TestRetryNowGoesOnWithAnAgentThatABudgetHasStopped(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "agent")
		s.fakes.Latest().Print(`{"type":"cost-state","totalCostUSD":2,"modelUsage":{}}`)
		s.set(thread, func(s *host.Settings) { s.Budget = turns.Dollar })
		s.expect("t", "agent completed exit")
		s.set(thread, func(s *host.Settings) { s.Budget = 3 * turns.Dollar })
		_, err := thread.RetryNow(s.ctx)
		s.must(err)
		if s.expect("t", "agent completed exit Please completed"); !strings.Contains(s.latestHeard(), "because the budget was spent") {
			t.Errorf("the model was told %s", s.latestHeard())
		}
	})
}

func TestADeployThatSignalsTheCLITooUsesNoAttempt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		opts := host.Options{}
		opts.Retry.Continuation = "work 3600"
		h := s.host(opts)
		s.send(h.Thread("t"), "work 3600")
		for range 7 {
			pass(soon)
			down := meanwhile(func() error { return h.Shutdown(s.ctx) })
			if pass(0); !s.fakes.Latest().HasExited() {
				s.fakes.Latest().Exit(143)
			}
			s.must(<-down)
			h = s.host(opts)
		}
		if pass(soon); s.status(h.Thread("t")).Done {
			t.Errorf("it was given up: %s", outline(s.events("t")))
		}
	})
}
