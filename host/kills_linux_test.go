package host_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file ends a busy host again and again, and looks at what the model has heard in the end.

func init() {
	roles["remembering cli"] = func(args []string) {
		session := &fakeSession{configDir: filepath.Join(os.Getenv("HOME"), ".claude"), lag: time.Millisecond}
		defer lockHome(os.Getenv("HOME"), syscall.LOCK_SH)()
		stopped, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		context.AfterFunc(stopped, func() {
			session.saving.Lock()
			os.Exit(128 + int(syscall.SIGTERM))
		})
		fakecli.Main(script{session: session}.run, args, os.Stdin, os.Stdout)
	}
	roles["busy host"] = func(args []string) { runBusyHost(scratch.Database{Driver: args[0], Source: args[1]}, args[2], args[3]) }
}

// lockHome is how a test waits for the CLIs of a host that it has killed, each of which holds a shared lock.
func lockHome(home string, how int) (unlock func()) {
	folder, err := os.Open(home)
	if err == nil {
		err = syscall.Flock(int(folder.Fd()), how)
	}
	if err != nil {
		log.Fatal(err)
	}
	return func() { _ = folder.Close() }
}

// busyThreads has the prompts that each thread gets at once, again and again.
var busyThreads = map[string][]string{
	"stream": {"stream 40", "drip 30"}, "queue": {"drip 3", "hello", "hello"}, "retry": {"limit 0"},
}

// busyOptions has fewer CLIs than threads, and so many attempts that no run of kills uses them up.
func busyOptions(home string) host.Options {
	opts := host.Options{Name: "a", MaxCLIs: 2, Retry: retry.Options{Attempts: 1000}, Log: slog.New(slog.DiscardHandler)}
	opts.Schedule.Random = noJitter
	opts.Configure = func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Path: os.Args[0], Args: []string{"remembering cli"}, Env: []string{"HOME=" + home}}, nil
	}
	return opts
}

// runBusyHost prints "THREAD MARK" for each input that is acknowledged, and "THREAD JSON" for each event that is published.
func runBusyHost(database scratch.Database, home, round string) {
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	host.AwaitNoFormerCLI() // or else 50 kills would take two minutes
	h := openOrExit(database, busyOptions(home))
	var senders sync.WaitGroup
	for name, prompts := range busyThreads {
		thread := h.Thread(name)
		status, _ := thread.Status(ctx) // a new thread has none
		go func() {
			for e, err := range thread.Follow(ctx, status.State.Seq) {
				if err == nil {
					line, _ := e.MarshalJSON()
					fmt.Printf("%s %s\n", name, line)
				}
			}
		}()
		senders.Go(func() {
			for sent := 0; ctx.Err() == nil; _, _ = thread.Wait(ctx) {
				for _, prompt := range prompts {
					sent++
					mark := fmt.Sprintf("#%s_%d", round, sent)
					if _, err := thread.Send(ctx, prompt+" "+mark); err == nil {
						fmt.Println(name, mark)
					}
				}
			}
		})
	}
	senders.Wait()
	grace, cancel := context.WithTimeout(context.Background(), 5*time.Millisecond)
	defer cancel()
	if err := h.Shutdown(grace); err != nil {
		log.Print(err)
	}
}

func TestAHostIsKilledAt50Moments(t *testing.T)   { endsAt50Moments(t, syscall.SIGKILL) }
func TestAHostIsDeployedAt50Moments(t *testing.T) { endsAt50Moments(t, syscall.SIGTERM) }

func endsAt50Moments(t *testing.T, with syscall.Signal) {
	t.Parallel()
	s, random, home := newSite(t), rand.New(rand.NewPCG(1, 50)), t.TempDir()
	var printed []string
	for round := range 50 {
		if round%2 == 0 { // every other host is in a new container
			home = t.TempDir()
		}
		// One end in three is aimed at the moment around a retry. The others come after any line.
		aimed, left := round%3 == 2, random.IntN(100)
		p, delay := s.startAs("busy host", home, fmt.Sprint(round)), time.Duration(random.IntN(6000))*time.Microsecond
		for ended := false; p.published.Scan(); left-- {
			line := p.published.Text()
			printed = append(printed, line)
			if !ended && (aimed && strings.Contains(line, `"retry_of"`) || !aimed && left <= 0) {
				time.Sleep(delay)
				s.must(p.Process.Signal(with))
				ended = true
			}
		}
		_ = p.Wait() // it may have been killed
		lockHome(home, syscall.LOCK_EX)()
		s.must(s.ctx.Err())
	}
	last := s.host(busyOptions(t.TempDir()))
	inputs, cutTurns, requeued := 0, 0, 0
	for name := range busyThreads {
		s.wait(last.Thread(name))
		s.run(last.Thread(name), "hello")
		events := s.events(name)
		inputs += checkNothingIsLost(t, name, events, printed)
		cutTurns += strings.Count(outline(events), "cut")
		for _, e := range events {
			if exit, ok := e.Body.(*turns.ProcessExited); ok {
				requeued += len(exit.Requeued)
			}
		}
	}
	t.Logf("the model heard %d inputs; %d turns were cut, and inputs were handed on %d times", inputs, cutTurns, requeued)
	if cutTurns == 0 || requeued == 0 {
		t.Error("the signals missed what they are to test")
	}
}

// checkNothingIsLost returns the number of inputs.
func checkNothingIsLost(t *testing.T, name string, events []turns.Event, printed []string) int {
	var accepted, heard []string
	stored, ends := map[string]bool{}, map[string]int{}
	for _, e := range events {
		line, _ := e.MarshalJSON()
		stored[string(line)] = true
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			if ends[b.Input] = 0; b.RetryOf == "" {
				accepted = append(accepted, marksIn(b.Text)...)
			}
		case *turns.TurnCompleted:
			for _, id := range b.Inputs {
				ends[id]++
			}
		case *turns.ItemCompleted:
			if strings.HasPrefix(b.Item.Text, "heard") {
				heard = marksIn(b.Item.Text)
			}
		}
	}
	for id, count := range ends {
		if count != 1 {
			t.Errorf("%s: input %s is in %d turns", name, id, count)
		}
	}
	if !slices.Equal(heard, accepted) {
		same := 0
		for same < min(len(heard), len(accepted)) && heard[same] == accepted[same] {
			same++
		}
		same = max(same-1, 0)
		t.Errorf("%s accepted %.80s\nand its model has %.80s", name, strings.Join(accepted[same:], " "), strings.Join(heard[same:], " "))
	}
	for _, line := range printed {
		if what, isOurs := strings.CutPrefix(line, name+" "); isOurs && !stored[what] && !slices.Contains(accepted, what) {
			t.Errorf("this was published or acknowledged, and is not stored: %s", line)
		}
	}
	return len(accepted)
}
