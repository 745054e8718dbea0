package host_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file has what a host does first when it wakes from a freeze, with its lease lapsed and nothing
// new to store. A fake clock cannot show that: on it no timer is late, and here all of them are.

func init() {
	for name, role := range map[string]func(scratch.Database){"sends": freezeBeforeALine, "calls": freezeBeforeACall} {
		roles[name] = func(args []string) {
			runtime.GOMAXPROCS(1) // so that the goroutine that froze goes on before any timer runs
			role(scratch.Database{Driver: args[0], Source: args[1]})
		}
	}
}

func TestAThawedOwnerSendsNoFurtherLine(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.thawed("sends")
	s.expect("t", "late dropped exit")
	s.must(p.Process.Kill())
	for p.published.Scan() {
		t.Errorf("after its lease had lapsed, it sent %s", p.published.Text())
	}
}

func TestAThawedOwnerDoesNotSpeakForItsThread(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.thawed("calls")
	if !p.published.Scan() || p.published.Text() == fmt.Sprint(retry.InProgress, " <nil>") {
		t.Errorf("after its lease had lapsed, RetryNow gave %q", p.published.Text())
	}
}

// thawed starts a host that freezes itself, and wakes it once its lease has lapsed.
func (s *site) thawed(role string) hostProcess {
	s.t.Helper()
	p := s.startAs(role)
	s.eventually("it froze", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
		s.must(err)
		return strings.Contains(string(stat), ") T ")
	})
	time.Sleep(shortLease)
	s.must(p.Process.Signal(syscall.SIGCONT))
	return p
}

func freezeItself() {
	time.Sleep(shortLease / 8) // until the host has nothing left to store
	if err := syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGSTOP); err != nil {
		log.Fatal(err)
	}
}

// freezeBeforeALine freezes between the setup of a CLI and its prompt, and prints each line that it sends after.
func freezeBeforeALine(database scratch.Database) {
	transport := bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
		p, err := new(fakecli.Transport).Start(ctx, args)
		p.Stdin = &freezingInput{Closer: p.Stdin}
		return p, err
	})
	h := openOrExit(database, host.Options{Lease: shortLease, Configure: on(transport)})
	_, _ = h.Thread("t").Send(context.Background(), "late") // the test looks for it in the store
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type freezingInput struct {
	io.Closer
	hasFrozen bool
}

func (in *freezingInput) Write(line []byte) (int, error) {
	if in.hasFrozen {
		return os.Stdout.Write(line)
	}
	in.hasFrozen = true
	freezeItself()
	return len(line), nil
}

// freezeBeforeACall freezes with an input pending, and prints what RetryNow then gives.
func freezeBeforeACall(database scratch.Database) {
	thread := openOrExit(database, host.Options{Lease: shortLease, Configure: on(new(fakecli.Transport))}).Thread("t")
	if _, err := thread.Send(context.Background(), "hello"); err != nil {
		log.Fatal(err)
	}
	freezeItself()
	fmt.Println(thread.RetryNow(context.Background()))
}
