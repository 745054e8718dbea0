package host_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is about what one thread's readers, or a database in trouble, may do to the others.

// crowd starts followers that read to the end of a turn, and returns the count of their deltas once they have.
func (s *site) crowd(t *host.Thread, size int, each func()) (await func() int64) {
	var (
		all    sync.WaitGroup
		deltas atomic.Int64
	)
	for range size {
		all.Go(func() {
			var checker turns.Checker
			for e, err := range t.Follow(s.ctx, 0) {
				if err = cmp.Or(err, checker.Check(e)); err != nil {
					s.t.Error(err)
				}
				if each(); err != nil || e.Type() == turns.TypeTurnCompleted {
					return
				}
				if e.Type() == turns.TypeItemDelta {
					deltas.Add(1)
				}
			}
		})
	}
	return func() int64 { all.Wait(); return deltas.Load() }
}

func TestACrowdOfFollowersMakesNoMoreQueriesThanOne(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		owner, other := s.host(host.Options{}), s.host(host.Options{})
		for where, h := range map[string]*host.Host{"near": owner, "far": other} {
			var statements []int64
			for _, size := range []int{1, 200} {
				name := fmt.Sprint(where, size)
				await := s.crowd(h.Thread(name), size, func() {})
				pass(soon)
				before := s.links[h].Statements()
				s.send(owner.Thread(name), "drip 300")
				if got := await(); got != int64(300*size) {
					t.Errorf("%s got %d deltas", name, got)
				}
				statements = append(statements, s.links[h].Statements()-before)
			}
			if statements[1] > 2*statements[0] {
				t.Errorf("%s: one follower and a crowd take %d statements", where, statements)
			}
		}
	})
}

func TestACrowdThatComesTogetherSharesItsFirstQuery(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		synctest.Wait()
		s.links[h].FailOver() // so that the first is still waiting when the others come
		await, before := s.crowd(h.Thread("t"), 200, func() {}), s.links[h].Statements()
		if pass(lease / 3); s.links[h].Statements()-before > 150 {
			t.Errorf("200 followers came with %d statements", s.links[h].Statements()-before)
		}
		s.send(h.Thread("t"), "hello")
		await()
	})
}

func TestAFollowerMayChangeItsEvents(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		await := s.crowd(thread, 1, func() { time.Sleep(time.Second) }) // it keeps the tail
		pass(time.Millisecond)                                          // once it has joined
		s.send(thread, "stream 3")
		for range 2 {
			s.await(thread, func(e turns.Event) bool {
				if delta, ok := e.Body.(*turns.ItemDelta); ok && delta.Text == "" {
					t.Errorf("event %d is as another follower has left it", e.Seq)
				} else if ok {
					delta.Text = ""
				}
				return e.Type() == turns.TypeTurnCompleted
			})
		}
		await()
	})
}

func TestSlowFollowersDoNotHoldTheirCrowdUp(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		awaitSlow := s.crowd(thread, 100, func() { time.Sleep(5 * time.Millisecond) })
		s.send(thread, "drip 400")
		pass(time.Second)
		began := time.Now()
		s.crowd(thread, 1, func() {})()
		s.between("a quick one had all", time.Since(began), 0, 10*time.Millisecond)
		awaitSlow()
	})
}

func heapMiB() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc+m.StackInuse) / (1 << 20)
}

// It is not parallel, since it weighs the whole heap.
func TestFollowersThatStallHoldLittle(t *testing.T) {
	s := newSite(t)
	first := s.host(host.Options{})
	for range 40 {
		s.send(first.Thread("t"), "hello "+strings.Repeat("x", 200_000))
	}
	s.wait(first.Thread("t"))
	s.must(first.Close())
	thread, before := s.host(host.Options{}).Thread("t"), heapMiB()
	ctx, leave := context.WithCancel(s.ctx)
	var stalled, gone sync.WaitGroup
	for range 20 {
		stalled.Add(1)
		gone.Go(func() {
			for _, err := range thread.Follow(ctx, 0) {
				if stalled.Done(); err != nil {
					t.Error(err)
				}
				<-ctx.Done()
				return
			}
		})
	}
	stalled.Wait()
	if held := heapMiB() - before; held > 20 {
		t.Errorf("20 followers of a thread of 8 MB hold %.0f MiB", held)
	}
	leave()
	gone.Wait()
}

func TestAFailOverFailsNoTurn(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{})
		await := s.crowd(h.Thread("streams"), 20, func() {})
		s.send(h.Thread("streams"), "drip 300")
		s.send(h.Thread("quiet"), "work 40")
		pass(100 * time.Millisecond)
		s.links[h].FailOver()
		pass(time.Minute)
		await()
		s.has("streams", "drip completed")
		s.has("quiet", "work completed")
		s.run(h.Thread("new"), "hello")
	})
}

func TestAnOutageOfNearlyALeaseFailsNoTurn(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{})
		for i := range 8 {
			s.send(h.Thread(fmt.Sprint(i)), "work 30")
			pass(time.Second / 2)
		}
		s.fault(h, scratch.Down)
		pass(13 * time.Second)
		s.fault(h, scratch.Healthy)
		for i := range 8 {
			s.expect(fmt.Sprint(i), "work completed")
		}
	})
}

func TestInputsThatWaitCostNoQueries(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{MaxCLIs: 1})
		s.fill(h)
		inAMinute := func() int64 {
			pass(soon)
			before := s.links[h].Statements()
			pass(time.Minute)
			return s.links[h].Statements() - before
		}
		quiet := inAMinute()
		for i := range 200 {
			s.send(h.Thread(fmt.Sprint(i)), "hello")
		}
		if full := inAMinute(); full > quiet*11/10 {
			t.Errorf("it makes %d statements a minute, and made %d with none waiting", full, quiet)
		}
	})
}

func TestAFollowerOfABadNameDelaysNoOther(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		runs, reads := s.host(host.Options{Name: "a"}), s.host(host.Options{Name: "b"})
		go func() {
			for _, err := range reads.Thread("").Follow(s.ctx, 0) {
				if !errors.Is(err, store.ErrBadName) {
					t.Errorf("it gives %v", err)
				}
				time.Sleep(30 * time.Second) // as in a write to a client that has stalled
			}
		}()
		first := meanwhile(func() error {
			for _, err := range reads.Thread("t").Follow(s.ctx, 0) {
				return err
			}
			return nil
		})
		pass(time.Second)
		s.run(runs.Thread("t"), "hello")
		began := time.Now()
		s.must(<-first)
		s.between("the first event came", time.Since(began), 0, soon)
		pass(time.Minute)
	})
}

func TestAFollowerMayReadPastTheEndThatItsHostKnows(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		runs, reads := s.host(host.Options{Name: "a"}).Thread("t"), s.host(host.Options{Name: "b"}).Thread("t")
		follow := func(mayGoOn <-chan struct{}) error {
			for _, err := range reads.Follow(s.ctx, 0) {
				if <-mayGoOn; err != nil {
					return err
				}
			}
			return nil
		}
		always, later := make(chan struct{}), make(chan struct{})
		close(always)
		s.run(runs, "hello")
		meanwhile(func() error { return follow(always) })
		slow := meanwhile(func() error { return follow(later) })
		for _, wait := range []time.Duration{time.Second, lease, time.Second} { // which leaves the slow one behind the shared tail
			pass(wait)
			s.run(runs, "hello")
		}
		close(later) // before the next poll
		if pass(0); len(slow) > 0 {
			t.Errorf("it has ended: %v", <-slow)
		}
	})
}
