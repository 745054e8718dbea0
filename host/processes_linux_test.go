package host_test

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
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
		runHost(scratch.Database{Driver: args[0], Source: args[1]}, args[2], host.Options{Name: args[3], Lease: shortLease}, args[4:])
	}
}

func noteIn(path string) func(*fakecli.CLI, fakecli.Line) {
	return func(cli *fakecli.CLI, line fakecli.Line) {
		if err := appendTo(path, noteOf(os.Getpid(), cli, line)); err != nil {
			log.Fatal(err)
		}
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

// runHost does each job, which is "THREAD=PROMPT". It ends with its input.
func runHost(database scratch.Database, notes string, opts host.Options, jobs []string) {
	opts.Schedule.Random = noJitter
	opts.Configure = func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Path: os.Args[0], Args: []string{"cli", notes}, Env: []string{"HOME=" + filepath.Dir(notes)}}, nil
	}
	h := openOrExit(database, opts)
	for _, job := range jobs {
		name, prompt, _ := strings.Cut(job, "=")
		if _, err := h.Thread(name).Send(context.Background(), prompt); err != nil {
			log.Fatal(err)
		}
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type hostProcess struct {
	*exec.Cmd
	published *bufio.Scanner
}

func (s *site) startHost(name string, jobs ...string) hostProcess {
	s.t.Helper()
	return s.startAs("host", append([]string{s.notesFile, name}, jobs...)...)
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

func TestTwoHostsRaceForADueRetry(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), []string{"one", "two", "three"}
	s.startHost("a")
	s.startHost("b")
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
		frozen := s.startHost("frozen", "t=drip 60000")
		s.eventually("it streamed", func() bool { return len(s.events("t")) > 20 })
		s.freeze(frozen.Process)
		time.Sleep(shortLease)
		if takenOver {
			s.host(host.Options{Lease: shortLease})
			s.expect("t", "drip cut exit Please completed")
		}
		before := len(s.events("t"))
		s.must(frozen.Process.Signal(syscall.SIGCONT))
		cli, _ := strconv.Atoi(strings.Fields(s.notes("drip")[0])[0])
		s.eventually("its CLI was gone", func() bool { return syscall.Kill(cli, 0) != nil })
		s.expect("t", "drip cut exit Please completed") // if nobody took over, it goes on under a new lease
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
	s.startHost("stormy", "one=fail 429", "two=fail 429")
	s.eventually("the storm was stored", func() bool { return s.storm("").Active(time.Now()) })
	s.run(h.Thread("held"), "limit 2")
	s.run(apart.Thread("apart"), "limit 3")
	s.expect("apart", "limit usage_limit Please completed")
	if status := s.status(h.Thread("held")); time.Until(status.Retry.At) < 20*time.Second || len(s.notes("Please")) != 1 {
		t.Errorf("%+v, and the CLIs got %q", status, s.notes("Please"))
	}
}
