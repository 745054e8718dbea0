package host_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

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

func TestASlowConfigureHoldsUpNoOtherThread(t *testing.T) {
	t.Parallel()
	// The next host finds the slow threads as its own, or else when their leases lapse.
	for _, name := range []string{"killed", "another"} {
		for _, slow := range []int{1, 8, 20} { // the last is more than it has room for CLIs
			t.Run(fmt.Sprint(name, " with ", slow), func(t *testing.T) {
				onFakeClock(t, func(_ *testing.T, s *site) { goesOnBesideSlowThreads(s, name, slow) })
			})
		}
	}
}

func goesOnBesideSlowThreads(s *site, name string, slow int) {
	began := time.Now()
	killed := s.host(host.Options{Name: "killed", MaxCLIs: slow + 1})
	killedLater := s.host(host.Options{Serves: only("cut")})
	for i := range slow {
		s.ask(killed.Thread(fmt.Sprint("slow ", i)))
	}
	s.run(killed.Thread("waits"), "limit 30")
	s.ask(killedLater.Thread("cut"))
	s.kill(killed)
	s.host(host.Options{Name: name, Configure: func(ctx context.Context, thread string) (bridge.Options, error) {
		if strings.HasPrefix(thread, "slow") {
			<-ctx.Done()
		}
		return bridge.Options{Transport: s.fakes}, ctx.Err()
	}})
	pass(lease + soon)
	s.kill(killedLater)
	pass(lease + soon)
	if cut, waits := outline(s.events("cut")), outline(s.events("waits")); cut != "ask exited exit" || waits != "limit usage_limit exit Please completed" {
		s.t.Fatalf("the thread to take over has %q, and the one to retry %q", cut, waits)
	}
	s.between("the retry was sent", s.timeOf("waits", turns.TypeInputAccepted).Sub(began), 30*time.Second, 30*time.Second+soon)
}

func TestARetryThatCannotBeSentSaysSoAndStands(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		tooLong := strings.Repeat("\x01", dialect.MaxLineBytes/len(`\u0001`)+1)
		thread := s.host(host.Options{Retry: retry.Options{Continuation: tooLong}}).Thread("t")
		s.run(thread, "limit 3600")
		before := s.status(thread)
		if why, err := thread.RetryNow(s.ctx); why == "" && err == nil {
			t.Error("it reports success")
		}
		s.has("t", "limit usage_limit")
		after := s.status(thread)
		if after.NoRetry != "" || after.Retry.Attempt != before.Retry.Attempt || !after.Retry.At.Equal(before.Retry.At) {
			t.Errorf("attempt %d at %v has become attempt %d at %v (%s)", before.Retry.Attempt, before.Retry.At, after.Retry.Attempt, after.Retry.At, after.NoRetry)
		}
	})
}
