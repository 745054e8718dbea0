package host_test

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This file runs the test program again, as hosts and as their CLIs.

func init() {
	roles["cli"] = func(args []string) {
		os.Exit(fakecli.Main(script{note: noteIn(args[0])}.run, args[1:], os.Stdin, os.Stdout))
	}
	roles["host"] = func(args []string) {
		lease, _ := time.ParseDuration(args[4])
		runHost(scratch.Database{Driver: args[0], Source: args[1]}, args[2], host.Options{Name: args[3], Lease: lease}, args[5:])
	}
}

func noteIn(path string) func(*fakecli.CLI, fakecli.Line) {
	return func(cli *fakecli.CLI, line fakecli.Line) {
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			log.Fatal(err)
		}
		_, _ = file.WriteString(noteOf(os.Getpid(), cli, line))
		_ = file.Close()
	}
}

func openOrExit(database scratch.Database, opts host.Options) *host.Host {
	db, err := sql.Open(database.Driver, database.Source)
	if err != nil {
		log.Fatal(err)
	}
	threads, err := openStore(context.Background(), database, db)
	if err != nil {
		log.Fatal(err)
	}
	h, err := host.Open(context.Background(), threads, opts)
	if err != nil {
		log.Fatal(err)
	}
	return h
}

// runHost does each job, which is "THREAD=PROMPT,PROMPT", and prints the thread's new events as they are
// published. A thread whose name ends in "*" has its prompts again and again. It ends with its input.
func runHost(database scratch.Database, notes string, opts host.Options, jobs []string) {
	ctx := context.Background()
	opts.Schedule.Random = noJitter
	opts.Configure = func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Path: os.Args[0], Args: []string{"cli", notes}}, nil
	}
	h := openOrExit(database, opts)
	for _, job := range jobs {
		name, prompts, _ := strings.Cut(job, "=")
		thread := h.Thread(name)
		status, _ := thread.Status(ctx) // a new thread has none
		go func() {
			for e, err := range thread.Follow(ctx, status.State.Seq) {
				if err != nil {
					log.Fatal(err)
				}
				line, _ := e.MarshalJSON()
				fmt.Printf("%s %s\n", name, line)
			}
		}()
		go func() {
			for again := true; again; again = strings.HasSuffix(name, "*") {
				_, _ = thread.Wait(ctx)
				for prompt := range strings.SplitSeq(prompts, ",") {
					if _, err := thread.Send(ctx, prompt); err != nil {
						log.Print(err)
					}
				}
			}
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type hostProcess struct {
	*exec.Cmd
	published *bufio.Scanner
}

func (s *site) startHost(name string, lease time.Duration, jobs ...string) hostProcess {
	s.t.Helper()
	return s.startAs("host", append([]string{s.notesFile, name, lease.String()}, jobs...)...)
}

func (s *site) startAs(role string, args ...string) hostProcess {
	s.t.Helper()
	cmd := exec.CommandContext(s.ctx, os.Args[0], append([]string{role, s.database.Driver, s.database.Source}, args...)...)
	cmd.Stderr = s.t.Output()
	_, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	s.must(errors.Join(errIn, errOut, cmd.Start()))
	s.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // it may be gone already
	return hostProcess{cmd, bufio.NewScanner(stdout)}
}

func TestAHostIsKilledAt50Moments(t *testing.T) {
	s, random := newSite(t), rand.New(rand.NewPCG(1, 50))
	jobs := []string{"stream*=stream 40,drip 10", "queue*=drip 3,hello,hello", "retry*=limit 0"}
	var published []string
	for kill := range 50 {
		// Two kills in five are aimed at the moment around a retry. The others come after any event.
		aimed, left := kill%5 < 2, random.IntN(150)
		p, delay := s.startHost("a", time.Minute, jobs...), time.Duration(random.IntN(6000))*time.Microsecond
		for killed := false; p.published.Scan(); left-- {
			line := p.published.Text()
			published = append(published, line)
			if !killed && (aimed && strings.Contains(line, `"retry_of"`) || !aimed && left <= 0) {
				time.Sleep(delay)
				s.must(p.Process.Signal(syscall.SIGKILL))
				killed = true
			}
		}
		_ = p.Wait() // it was killed
		s.must(s.ctx.Err())
	}
	last := s.host(host.Options{Name: "a"})
	stored, retryOf := map[string]bool{}, map[string]string{}
	var outlines string
	for _, job := range jobs {
		name, _, _ := strings.Cut(job, "=")
		_, err := last.Thread(name).Wait(s.ctx)
		s.must(err)
		events := s.events(name)
		outlines += outline(events)
		checkEachInputEndsOnce(t, events, retryOf)
		for _, e := range events {
			line, _ := e.MarshalJSON()
			stored[name+" "+string(line)] = true
		}
	}
	for _, line := range published {
		if !stored[line] {
			t.Errorf("this was published, and is not stored: %s", line)
		}
	}
	sent := map[string]bool{}
	for _, note := range s.notes("") {
		id := strings.Fields(note)[1]
		key, isStored := retryOf[id]
		if !isStored || sent[key] {
			t.Errorf("this was sent twice, or is not stored: %s", note)
		}
		sent[key] = true
	}
	cutTurns, cutRetries := strings.Count(outlines, "exited"), strings.Count(outlines, "Please dropped")
	t.Logf("%d events were published and %d inputs sent; the kills cut %d turns and %d retries", len(published), len(sent), cutTurns, cutRetries)
	if cutTurns == 0 || cutRetries == 0 {
		t.Error("the kills missed what they are to test")
	}
}

// checkEachInputEndsOnce also names each input for the count of what was sent: a retry by what it retries.
func checkEachInputEndsOnce(t *testing.T, events []turns.Event, names map[string]string) {
	ends := map[string]int{}
	for _, e := range events {
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			ends[b.Input], names[b.Input] = 0, b.Input
			if b.RetryOf != "" {
				names[b.Input] = "retry of " + b.RetryOf
			}
		case *turns.InputDropped:
			ends[b.Input]++
		case *turns.TurnCompleted:
			for _, id := range b.Inputs {
				ends[id]++
			}
		}
	}
	for id, count := range ends {
		if count != 1 {
			t.Errorf("input %s ends %d times", id, count)
		}
	}
}

func TestTwoHostsRaceForADueRetry(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), []string{"one", "two", "three"}
	s.startHost("a", shortLease)
	s.startHost("b", shortLease)
	first := s.host(host.Options{})
	for _, name := range names {
		s.send(first.Thread(name), "limit 3")
	}
	for _, name := range names {
		s.expect(name, "limit usage_limit")
	}
	s.must(first.Close())
	for _, name := range names {
		s.expect(name, "limit usage_limit exit Please completed")
	}
	if sent := s.notes("Please"); len(sent) != len(names) {
		t.Errorf("the CLIs got %q", sent)
	}
}

func TestAFrozenOwnerStoresNothingMore(t *testing.T) {
	t.Parallel()
	for _, takenOver := range []bool{true, false} {
		s := newSite(t)
		frozen := s.startHost("frozen", shortLease, "t=drip 60000")
		go func() {
			for frozen.published.Scan() {
				continue
			}
		}()
		s.eventually("it streamed", func() bool { return len(s.events("t")) > 20 })
		s.freeze(frozen.Process)
		time.Sleep(shortLease)
		if takenOver {
			s.host(host.Options{Lease: shortLease})
			s.expect("t", "drip exited exit")
		}
		before := len(s.events("t"))
		s.must(frozen.Process.Signal(syscall.SIGCONT))
		cli, _ := strconv.Atoi(strings.Fields(s.notes("drip")[0])[0])
		s.eventually("its CLI was gone", func() bool { return syscall.Kill(cli, 0) != nil })
		s.expect("t", "drip exited exit") // if nobody took over, it closes the turn under a new lease
		if late := s.events("t")[before:]; slices.ContainsFunc(late, is(turns.TypeItemDelta)) || takenOver && len(late) > 0 {
			t.Errorf("%d more events were stored", len(late))
		}
	}
}

// freeze on SQLite looks for a moment between two writes, since one that is frozen blocks all others.
func (s *site) freeze(p *os.Process) {
	probe, err := sql.Open(s.database.Driver, s.database.Source)
	s.must(err)
	defer func() { s.must(probe.Close()) }()
	s.eventually("it froze", func() bool {
		s.must(p.Signal(syscall.SIGSTOP))
		time.Sleep(20 * time.Millisecond)
		if !s.database.IsSQLite() {
			return true
		}
		_, err := probe.Exec(`BEGIN IMMEDIATE; ROLLBACK`)
		if err != nil {
			s.must(p.Signal(syscall.SIGCONT))
		}
		return err == nil
	})
}

func TestAStormSeenByOneHoldsTheOthersRetries(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.host(host.Options{Lease: shortLease, Serves: only("held")})
	apart := s.host(host.Options{Account: "another", Serves: only("apart")})
	s.run(h.Thread("held"), "limit 3600")
	s.startHost("stormy", shortLease, "one=fail 429", "two=fail 429")
	s.eventually("the storm was stored", func() bool { return s.storm("").Active(time.Now()) })
	s.run(h.Thread("held"), "limit 2")
	s.run(apart.Thread("apart"), "limit 3")
	s.expect("apart", "limit usage_limit Please completed")
	if status := s.status(h.Thread("held")); time.Until(status.Retry.At) < 20*time.Second || len(s.notes("Please")) != 1 {
		t.Errorf("%+v, and the CLIs got %q", status, s.notes("Please"))
	}
}
