package bridge_test

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// slowWriter takes its time over each write.
type slowWriter struct {
	delay  time.Duration
	writes atomic.Int64
}

func (w *slowWriter) Write(p []byte) (int, error) {
	w.writes.Add(1)
	time.Sleep(w.delay)
	return len(p), nil
}

// flood prints until the session stops reading for good, and counts the lines that were read.
func flood(p *fakecli.CLI, line func(n int) string) *atomic.Int64 {
	count := new(atomic.Int64)
	p.Stay()
	go func() {
		for n := 0; n < 1_000_000 && p.Write(line(n)); n++ {
			count.Add(1)
		}
	}()
	synctest.Wait()
	return count
}

func TestASlowConsumerLosesNothing(t *testing.T) {
	onStage(t, bridge.Options{Record: io.Discard, MaxSilence: time.Minute}, func(t *testing.T, s stage) {
		s.begin().Crash() // the bound is lifted only for the rest of that process's output
		await[*turns.ProcessExited](s.run)
		flood(s.begin(), func(n int) string { return fakecli.Say(strconv.Itoa(n)) })
		time.Sleep(time.Hour) // a CLI that waits to print is not silent
		for n := range 1000 {
			got := await[*turns.ItemCompleted](s.run).Item.Text
			synctest.Wait()
			if ahead := s.State().Seq - int64(len(s.events)); got != strconv.Itoa(n) || ahead < 250 || ahead > 260 {
				t.Fatalf("message %d is %q, and the session is %d events ahead", n, got, ahead)
			}
		}
		s.cancel()
	})
}

func TestTheBacklogIsBoundedInBytes(t *testing.T) {
	const limit = 16
	megabyte := fakecli.Say(strings.Repeat("x", 1<<20))
	onStage(t, bridge.Options{Record: io.Discard}, func(t *testing.T, s stage) {
		read := flood(s.begin(), func(int) string { return megabyte })
		before := read.Load()
		s.must(s.Close())
		for range s.Events() {
			continue
		}
		if before != limit || read.Load() != limit {
			t.Errorf("it read %d MiB with nobody reading events, and %d by the end of Close", before, read.Load())
		}
	})
}

func TestCloseReadsOnForACLIThatHasMoreToPrint(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Stay()
		closed := meanwhile(s.Close)
		for range 1000 {
			p.Write(`{"type":"system","subtype":"notification","text":"Unread."}`)
		}
		p.Print(fakecli.Done)
		p.Exit(0)
		s.must(closed())
		s.finish("turn by input", "completed", "exit")
	})
}

func TestASlowRecorderLosesNothing(t *testing.T) {
	const lines = 500
	recorder := &slowWriter{delay: 10 * time.Millisecond}
	onStage(t, bridge.Options{Record: recorder}, func(t *testing.T, s stage) {
		p, began := s.begin(), time.Now()
		go func() {
			for range lines {
				p.Write(fakecli.Say("More."))
			}
			p.Write(fakecli.Done)
			p.Exit(0)
		}()
		if done := await[*turns.TurnCompleted](s.run); done.Status != turns.StatusCompleted || time.Since(began) > 0 {
			t.Errorf("the turn is %s after %v", done.Status, time.Since(began))
		}
		s.must(s.Close())
		if others := 5; len(all[*turns.ItemCompleted](s.run)) != lines || recorder.writes.Load() != int64(lines+others) {
			t.Errorf("%d messages and %d records", len(all[*turns.ItemCompleted](s.run)), recorder.writes.Load())
		}
	})
}

func TestAStuckRecorderStopsNothing(t *testing.T) {
	for _, delay := range []time.Duration{time.Hour, time.Second} { // after a cancel, a slow one is as bad
		recorder := &slowWriter{delay: delay}
		onStage(t, bridge.Options{Record: recorder}, func(t *testing.T, s stage) {
			p, began := s.begin(), time.Now()
			s.must(s.Interrupt())
			p.Expect("interrupt")
			s.cancel()
			if await[*turns.ProcessExited](s.run); time.Since(began) > 0 {
				t.Errorf("the exit took %v", time.Since(began))
			}
			if err := s.Close(); err == nil || time.Since(began) != 2*time.Second {
				t.Errorf("Close gave %v after %v", err, time.Since(began))
			}
			synctest.Wait()
			writes := recorder.writes.Load()
			if time.Sleep(delay); recorder.writes.Load() != writes {
				t.Error("a write began after Close")
			}
		})
	}
}

func TestCloseReportsABrokenRecording(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	onStage(t, bridge.Options{Record: writer}, func(t *testing.T, s stage) {
		if s.begin(); !errors.Is(s.Close(), io.ErrClosedPipe) {
			t.Errorf("Close gave %v", s.Close())
		}
	})
}

func TestCloseEndsStreamsThatATransportLeavesOpen(t *testing.T) {
	for _, exitsAtStop := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			r := open(t, bridge.Options{Transport: bridge.TransportFunc(func(ctx context.Context, _ []string) (*bridge.Process, error) {
				stdin, toStdin := io.Pipe()
				stdout, held := io.Pipe() // as by a program that the CLI started
				go func() { _, _ = io.Copy(io.Discard, stdin) }()
				return &bridge.Process{Stdin: toStdin, Stdout: stdout, Wait: func() int {
					for <-ctx.Done(); !exitsAtStop; time.Sleep(time.Second) {
						if _, err := io.WriteString(held, "\n"); err != nil {
							break
						}
					}
					return -15
				}}, nil
			})})
			r.send("Go.")
			began := time.Now()
			if r.finish("dropped", "exit"); time.Since(began) > 10*time.Second {
				t.Errorf("it took %v", time.Since(began))
			}
		})
	}
}
