package host_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has what only a database on the real clock can show.

// shortLease is for a test that waits, in real time, for one to lapse.
const shortLease = 1500 * time.Millisecond

// It is not parallel, since the other tests share the server.
func TestTheDatabaseRestartsInMidTurn(t *testing.T) {
	restart := os.Getenv("TEST_POSTGRES_RESTART")
	if restart == "" {
		t.Skip("it needs a server, and a command that restarts it: see .ci/postgres")
	}
	s := newSite(t)
	thread := s.host(host.Options{}).Thread("t")
	s.send(thread, "drip 1500")
	restarted := make(chan error, 1)
	seen := s.await(thread, func(e turns.Event) bool {
		if e.Seq == 100 {
			go func() { restarted <- exec.Command("sh", "-c", restart).Run() }()
		}
		return e.Type() == turns.TypeTurnCompleted
	})
	s.must(<-restarted)
	s.run(thread, "hello")
	s.expect("t", "drip completed hello completed")
	if diff := cmp.Diff(s.events("t")[:len(seen)], seen); diff != "" || len(seen) < 1500 {
		t.Errorf("the follower got %d events\n%.2000s", len(seen), diff)
	}
}

func TestAWriteThatWaitsForALockStopsTheCLI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	thread := s.host(host.Options{Lease: shortLease}).Thread("t")
	s.ask(thread)
	blocker, err := s.db.BeginTx(s.ctx, nil)
	s.must(err)
	defer func() { _ = blocker.Rollback() }()
	s.eventually("the thread was locked", func() bool {
		_, err := blocker.ExecContext(s.ctx, `UPDATE claudeturns_threads SET seq = seq`)
		return err == nil
	})
	s.eventually("the CLI was stopped", func() bool { return s.fakes.Running() == 0 })
}
