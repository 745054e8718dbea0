package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file is about what becomes of inputs and turns when their host or their CLI goes.

// eachEnd runs a test for a deploy and for a crash. Give each host the name "a", so that the next takes over at once.
func eachEnd(t *testing.T, test func(t *testing.T, s *site, end func(*host.Host))) {
	t.Parallel()
	t.Run("closed", func(t *testing.T) {
		onFakeClock(t, func(t *testing.T, s *site) { test(t, s, func(h *host.Host) { pass(0); s.must(h.Close()) }) })
	})
	t.Run("killed", func(t *testing.T) {
		onFakeClock(t, func(t *testing.T, s *site) { test(t, s, s.kill) })
	})
}

var named = host.Options{Name: "a"}

// prompts lists what the latest CLI got.
func (s *site) prompts() (texts []string) {
	for _, line := range s.fakes.Latest().Heard() {
		if line.Kind == fakecli.Prompt {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

func TestACutTurnGoesOnAndThenItsQueueInOrder(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		first := s.host(named)
		s.send(first.Thread("t"), "stall 1")
		_, err := first.Thread("t").Submit(s.ctx, dialect.Input{Text: "last", Priority: dialect.PriorityLater})
		s.must(err)
		s.send(first.Thread("t"), "second")
		s.send(first.Thread("t"), "third")
		end(first)
		next := s.host(named).Thread("t")
		s.send(next, "fourth")
		s.wait(next)
		if got, want := strings.Join(s.prompts(), ", "), "Please continue., second, third, fourth, last"; got != want {
			t.Errorf("the next CLI got %q, want %q", got, want)
		}
		if got := outline(s.events("t")); strings.Count(got, "completed") != 5 || strings.Count(got, "cut") != 1 {
			t.Errorf("it has %q", got)
		}
	})
}

func TestAnInputOutlivesItsHostWithItsFiles(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		image := dialect.File{MediaType: "image/png", Data: bytes.Repeat([]byte("png"), 50_000)}
		running := dialect.Input{ID: "u1", Text: "work 60 " + strings.Repeat("long ", 40_000)}
		queued := dialect.Input{ID: "u2", Text: "Look.", Files: []dialect.File{image}}
		first := s.host(named)
		for _, in := range []dialect.Input{running, queued} {
			_, err := first.Thread("t").Submit(s.ctx, in)
			s.must(err)
		}
		if pass(0); len(s.snapshot()) > 4000 {
			t.Errorf("the snapshot, which is written with each event, has %d bytes", len(s.snapshot()))
		}
		end(first)
		next := s.host(named).Thread("t")
		pass(time.Minute + soon)
		s.has("t", "work Look. cut exit work completed completed")
		want, _ := dialect.EncodeInput(queued)
		if heard := s.fakes.Latest().Heard(); s.prompts()[0] != running.Text || heard[len(heard)-1].Raw+"\n" != string(want) {
			t.Error("the next CLI did not get them whole")
		}
		if in, err := next.Input(s.ctx, "u2"); err != nil || !reflect.DeepEqual(in, queued) {
			t.Errorf("it is read back with %d files (%v)", len(in.Files), err)
		}
		if _, err := next.Input(s.ctx, "u3"); !errors.Is(err, host.ErrNoInput) {
			t.Errorf("an unknown id gives %v", err)
		}
	})
}

func TestAnInputThatKillsItsHostStopsAtTheCap(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]string{
		"work 60": "work after cut exit work cut exit work cut exit completed",
		"ignore":  "ignore after exit dropped exit completed", // an exit right after another gives no event
	} {
		t.Run(prompt, func(t *testing.T) {
			onFakeClock(t, func(_ *testing.T, s *site) {
				opts := host.Options{Name: "a", Retry: retry.Options{Attempts: 3}}
				s.fakes.Script = script{stallsAtIgnore: true}.run
				h := s.host(opts)
				s.send(h.Thread("t"), prompt)
				s.send(h.Thread("t"), "after")
				for range 3 {
					s.kill(h)
					h = s.host(opts)
				}
				s.wait(h.Thread("t"))
				s.has("t", want)
			})
		})
	}
}

func TestACLIThatAlwaysExitsAtOnceUsesItsInputsAttempts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = crashesAfter(0)
		thread := s.host(host.Options{Retry: retry.Options{Attempts: 3}}).Thread("t")
		s.send(thread, "hello")
		if s.wait(thread); len(s.fakes.Started()) != 3 {
			t.Errorf("%d CLIs were started: %s", len(s.fakes.Started()), outline(s.events("t")))
		}
		s.has("t", "hello exit dropped exit")
	})
}

func TestWhatTheCLIsOwnEndDoes(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{
		1:   "stall queued exited exit completed",
		143: "stall queued cut exit Please completed completed", // a service manager signals the CLI too
	} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			onFakeClock(t, func(_ *testing.T, s *site) {
				thread := s.host(host.Options{}).Thread("t")
				s.send(thread, "stall 1")
				s.send(thread, "queued")
				pass(0)
				s.fakes.Latest().Exit(status)
				pass(soon)
				s.has("t", want)
			})
		})
	}
}

func TestATurnThatAPersonHasStoppedStaysStopped(t *testing.T) {
	eachEnd(t, func(_ *testing.T, s *site, end func(*host.Host)) {
		s.fakes.Script = nil
		first := s.host(named)
		id := s.send(first.Thread("t"), "hello")
		s.fakes.Next().Print(fakecli.Lifecycle(id, "started"), fakecli.Init, fakecli.Say("So"))
		s.must(first.Thread("t").Interrupt(s.ctx))
		end(first)
		s.host(named)
		pass(lease)
		s.has("t", "hello interrupted exit")
	})
}

// askAboutACall starts a turn whose CLI asks for a permission, and then prints nothing more.
func (s *site) askAboutACall(t *host.Thread) {
	s.fakes.Script = nil
	id := s.send(t, "hello")
	s.fakes.Next().Print(fakecli.Lifecycle(id, "started"), fakecli.Init,
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make"}}]}}`,
		`{"type":"control_request","request_id":"r1","request":{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"c","input":{}}}`)
	s.await(t, is(turns.TypeRequestOpened))
	s.fakes.Script = script{}.run
}

func TestATurnThatADenialHasStoppedStaysStopped(t *testing.T) {
	eachEnd(t, func(_ *testing.T, s *site, end func(*host.Host)) {
		first := s.host(named)
		s.askAboutACall(first.Thread("t"))
		s.must(first.Thread("t").Answer(s.ctx, "r1", dialect.Answer{Interrupt: true}))
		end(first)
		s.host(named)
		pass(lease)
		s.has("t", "hello interrupted exit")
	})
}

func TestAnInputThatWaitsForTheNextHostCanBeTakenBack(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		first := s.host(named)
		s.send(first.Thread("t"), "stall 1")
		id := s.send(first.Thread("t"), "regretted")
		end(first)
		s.fakes.Script = script{ignoresRetries: true}.run
		if withdrawn, err := s.host(named).Thread("t").Withdraw(s.ctx, id); !withdrawn || err != nil {
			t.Errorf("it gives %t, %v", withdrawn, err)
		}
		if pass(lease); len(s.prompts()) != 1 || !strings.Contains(outline(s.events("t")), "dropped") {
			t.Errorf("the next CLI got %q", s.prompts())
		}
	})
}

func TestABackgroundAgentThatWasCutIsOwedUpToTheCap(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		opts := host.Options{Name: "a", Retry: retry.Options{Attempts: 3, Continuation: "agent again"}}
		h := s.host(opts)
		s.run(h.Thread("t"), "agent")
		for range 3 {
			pass(soon)
			s.kill(h)
			h = s.host(opts)
		}
		pass(soon)
		s.has("t", "agent completed exit agent completed exit agent completed exit")
		if heard := s.fakes.Latest().Heard(); !strings.Contains(fmt.Sprint(heard), "agent k may not have finished") {
			t.Errorf("the model was told %v", heard)
		}
	})
}

func TestShutdownStartsNothingNew(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 2})
		s.send(h.Thread("a"), "work 10")
		s.send(h.Thread("a"), "queued")
		s.send(h.Thread("b"), "work 5")
		s.send(h.Thread("c"), "waits")
		s.send(h.Thread("d"), "limit 0")
		pass(time.Second)
		grace, cancel := context.WithTimeout(s.ctx, time.Minute)
		defer cancel()
		s.must(h.Shutdown(grace))
		for name, want := range map[string]string{"a": "work queued completed exit", "b": "work completed exit", "c": "waits exit"} {
			s.has(name, want)
		}
		if len(s.fakes.Started()) != 2 {
			t.Errorf("%d CLIs were started", len(s.fakes.Started()))
		}
		s.host(host.Options{})
		s.expect("a", "work queued completed exit completed")
		s.expect("c", "waits exit completed")
	})
}

func TestInputsWaitInTheStoreAndRunInTheOrderOfTheirComing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		const count = 100
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		for i := range count {
			s.send(h.Thread(fmt.Sprint(count-i)), fmt.Sprint("hello ", i))
			pass(time.Millisecond)
		}
		pass(soon)
		if stats, err := h.Stats(s.ctx); stats.Threads != 2 || stats.CLIs != 1 || stats.WaitingInputs != count || err != nil {
			t.Errorf("%+v, %v", stats, err)
		}
		s.allow(h.Thread("busy"))
		pass(count * time.Second / 2)
		sent := s.notes("hello")
		for i, note := range sent {
			if !strings.Contains(note, fmt.Sprint("hello ", i, " ")) || len(sent) != count {
				t.Fatalf("number %d of %d is %q", i, len(sent), note)
			}
		}
		s.has("1", "hello completed")
	})
}

func TestAnOperatorSeesWhatHappensAndNoPrompt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		var log bytes.Buffer
		killed := s.host(host.Options{Name: "killed"})
		s.run(killed.Thread("limited"), "limit 3600 SECRET")
		s.send(killed.Thread("t"), "work 3600 SECRET")
		id := s.send(killed.Thread("t"), "SECRET")
		s.kill(killed)
		h := s.host(host.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		pass(lease + soon)
		_, err := h.Thread("t").Withdraw(s.ctx, id)
		s.must(err)
		go func() {
			for _, err := range h.Thread("t").Follow(s.ctx, 0) {
				if err != nil {
					return
				}
			}
		}()
		s.fault(h, scratch.WritesHang)
		s.staysUnstored(h.Thread("t").Interrupt)
		stats, err := h.Stats(s.ctx)
		want := host.Stats{Threads: 1, CLIs: 1, Followers: 1, PendingRetries: 1, StoreDelay: time.Second, TakeOvers: 2, CutTurns: 1, Retries: 1, DroppedInputs: 1}
		if stats != want || err != nil {
			t.Errorf("got %+v (%v),\nwant %+v", stats, err, want)
		}
		s.fault(h, scratch.Healthy)
		s.must(h.Close())
		for _, words := range []string{`over" thread=t from=killed`, "a turn was cut", "sent a retry", "dropped an input", "a CLI has stopped"} {
			if !strings.Contains(log.String(), words) || strings.Contains(log.String(), "SECRET") {
				t.Fatalf("%q is not in the log, or a prompt is:\n%s", words, &log)
			}
		}
	})
}

func TestDeploysUseNoAttemptsOfAnInputThatHasNotStarted(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		opts := host.Options{Name: "a", Retry: retry.Options{Attempts: 2}}
		s.fakes.Script = func(cli *fakecli.CLI) { cli.Write(fakecli.Mode("default")); cli.Wait() }
		h := s.host(opts)
		s.send(h.Thread("t"), "hello")
		for range 3 {
			pass(soon)
			s.must(h.Close())
			h = s.host(opts)
		}
		pass(soon)
		s.kill(h) // which uses the first
		s.fakes.Script = script{}.run
		s.host(opts)
		s.expect("t", "hello exit completed")
	})
}

func TestAnInputIsWrittenTwiceEvenWithOneAttempt(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.fakes.Script = script{stallsAtIgnore: true}.run
		opts := host.Options{Name: "a", Retry: retry.Options{Attempts: 1}}
		first := s.host(opts)
		s.send(first.Thread("t"), "ignore")
		s.kill(first)
		s.host(opts)
		pass(soon)
		s.has("t", "ignore exit")
	})
}

func TestAPromptGivesBackgroundWorkItsAttemptsAnew(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		opts := host.Options{Retry: retry.Options{Attempts: 2}}
		h := s.host(opts)
		for range 2 {
			s.run(h.Thread("t"), "agent")
			s.must(h.Close())
			h = s.host(opts)
			pass(soon)
		}
		s.has("t", "agent completed exit Please completed agent completed exit Please completed")
	})
}

func TestACutTurnGoesBeforeAnOlderInput(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{MaxCLIs: 1})
		s.send(first.Thread("cut"), "stall 1")
		s.send(first.Thread("waits"), "hello")
		pass(soon)
		s.must(first.Close())
		s.host(host.Options{MaxCLIs: 1})
		s.expect("waits", "hello exit completed")
		if len(s.notes("Please")) != 1 || s.prompts()[0] != "hello" {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestAnInterruptWithAReceiptEndsARetryThatWaitsForACLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = script{ignoresRetries: true}.run
		first, full := s.host(host.Options{}), s.host(host.Options{MaxCLIs: 1})
		s.fill(full)
		s.run(first.Thread("t"), "limit 3")
		s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
		s.must(first.Close())
		_, err := full.Thread("t").InterruptWith(s.ctx, bridge.Interruption{})
		s.must(err)
		s.allow(full.Thread("busy"))
		if pass(soon); len(s.notes("Please")) != 1 {
			t.Errorf("it was sent again: %s", outline(s.events("t")))
		}
	})
}

func TestWaitingInputsAndDueRetriesTakeTurns(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.run(h.Thread("limited"), "limit 3")
		s.fill(h)
		for i := range 6 {
			s.send(h.Thread(fmt.Sprint(i)), "work 1")
		}
		pass(5 * time.Second)
		s.allow(h.Thread("busy"))
		s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 })
		if before := len(s.notes("work")); before > 3 {
			t.Errorf("the retry waited for %d inputs", before)
		}
	})
}

func TestANewInputWaitsBehindThoseInTheStore(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		s.send(h.Thread("here"), "work 5")
		s.send(h.Thread("stored"), "hello old")
		pass(soon)
		s.allow(h.Thread("busy"))
		pass(soon)
		s.send(h.Thread("new"), "hello new")
		s.eventually("both ran", func() bool { return len(s.notes("hello")) == 2 })
		if first := s.notes("hello")[0]; !strings.Contains(first, "old") {
			t.Errorf("the first was %q", first)
		}
	})
}

func TestTheQueueWaitsUntilTheRetryHasBegun(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.send(first.Thread("t"), "stall 1")
		s.send(first.Thread("t"), "second")
		pass(0)
		s.must(first.Close())
		s.fakes.Script = script{ignoresRetries: true}.run
		s.host(host.Options{})
		if pass(soon); len(s.prompts()) != 1 { // or else the CLI might merge them
			t.Errorf("the next CLI got %q", s.prompts())
		}
	})
}
