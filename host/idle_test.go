package host_test

import (
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/turns"
)

// wakeGrace is how long a CLI gets to wake once a task has ended.
const wakeGrace = 500 * time.Millisecond

// keptFor checks that a thread's CLI runs for a time from now, and is then stopped and its thread let go.
func (s *site) keptFor(name string, d time.Duration) {
	s.t.Helper()
	began := time.Now()
	pass(d + soon)
	s.between("the CLI was stopped", s.timeOf(name, turns.TypeProcessExited).Sub(began), d, d+soon)
	if threads, err := s.store.Lookup(s.ctx, name); err != nil || threads[0].Owner != "" {
		s.t.Errorf("the thread is left as %+v (%v)", threads, err)
	}
}

func TestOnlyAnIdleCLIIsStopped(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("task"), "shell")
		s.ask(h.Thread("request"))
		s.send(h.Thread("turn"), "work 3600")
		s.send(h.Thread("input"), "ignore")
		s.run(h.Thread("idle"), "hello")
		s.keptFor("idle", idleAfter)
		for name, want := range map[string]string{"task": "shell completed", "request": "ask", "turn": "work", "input": "ignore", "idle": "hello completed exit"} {
			s.has(name, want)
		}
	})
}

func TestIdlenessCountsFromTheLastActivity(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(*site, *host.Thread){
		"the end of a turn": func(s *site, thread *host.Thread) {
			s.send(thread, "work 30")
			pass(30 * time.Second)
		},
		"the end of a task": func(s *site, thread *host.Thread) {
			s.run(thread, "shell")
			pass(30 * time.Second)
			s.fakes.Latest().Print(fakecli.TaskEnded)
		},
		"a call that gives no event": func(s *site, thread *host.Thread) {
			s.run(thread, "hello")
			pass(30 * time.Second)
			_, err := thread.ContextUse(s.ctx)
			s.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(_ *testing.T, s *site) {
				act(s, s.host(host.Options{}).Thread("t"))
				s.keptFor("t", idleAfter)
			})
		})
	}
}

func TestACLIThatOwesAReplyIsNotIdle(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.fakes.Script = nil
		thread := s.host(host.Options{}).Thread("t")
		result := meanwhile(func() error { return thread.SetModel(s.ctx, "haiku") })
		cli := s.fakes.Next()
		cli.Reply("initialize", "{}")
		cli.Reply("get_usage", "{}")
		pass(idleAfter + soon)
		cli.Reply("set_model", "{}")
		s.must(<-result)
	})
}

func TestACLIGetsTimeToWakeOnceItsTasksEndIsStored(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{IdleAfter: time.Millisecond})
		s.run(h.Thread("t"), "shell")
		s.fault(h, scratch.WritesHang)
		s.fakes.Latest().Print(fakecli.TaskEnded)
		pass(shortOutage)
		s.fault(h, scratch.Healthy)
		s.keptFor("t", wakeGrace)
	})
}

func TestAThreadWhoseCLIHasExitedIsLetGo(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.ask(s.host(host.Options{}).Thread("t"))
		s.fakes.Latest().Crash()
		pass(soon)
		s.run(s.host(host.Options{}).Thread("t"), "hello")
		s.has("t", "ask exited exit hello completed")
	})
}

func TestAShellThatBeganInDrainKeepsItsCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.run(s.host(host.Options{}).Thread("t"), "fail 400")
		cli := s.fakes.Latest()
		cli.Print(fakecli.InitOf("s1"), fakecli.ShellStarted, fakecli.Done)
		s.has("t", "fail bad_request") // the second cycle was no turn
		if pass(2 * idleAfter); cli.HasExited() {
			t.Fatal("the CLI was stopped while its shell ran")
		}
		cli.Print(fakecli.TaskEnded)
		s.keptFor("t", idleAfter)
	})
}

func TestAnIdleStopStartsNoTurn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "shell")
		s.fakes.Latest().Print(fakecli.TaskEnded)
		s.fakes.Latest().Exit(1) // a crash, which only RetryNow retries
		pass(time.Minute)
		s.has("t", "shell completed exit")
		s.must(thread.SetEffort(s.ctx, "low"))
		if pass(idleAfter + time.Minute); len(s.notes("Please")) > 0 {
			t.Errorf("nobody asked for a turn: %s", outline(s.events("t")))
		}
	})
}
