package host_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// BenchmarkStoring streams as fast as it can, through a host and then through bare sessions.
func BenchmarkStoring(b *testing.B) {
	const deltas = 64_000
	for _, threads := range []int{1, 16} {
		b.Run(fmt.Sprint(threads, "threads"), func(b *testing.B) {
			s, prompt := newSite(b), fmt.Sprint("stream ", deltas/threads)
			h := s.host(host.Options{})
			var stored, bare time.Duration
			for b.Loop() {
				stored += timeAll(threads, func(i int) { s.finish(h.Thread(strconv.Itoa(i)), prompt) })
				bare += timeAll(threads, func(int) { s.finishBare(prompt) })
			}
			b.ReportMetric(float64(deltas*b.N)/stored.Seconds(), "events/s")
			b.ReportMetric(stored.Seconds()/bare.Seconds(), "stored/bare")
		})
	}
}

func timeAll(count int, work func(i int)) time.Duration {
	var all sync.WaitGroup
	start := time.Now()
	for i := range count {
		all.Go(func() { work(i) })
	}
	all.Wait()
	return time.Since(start)
}

// finish is for any goroutine.
func (s *site) finish(t *host.Thread, prompt string) {
	_, err := t.Send(s.ctx, prompt)
	if err == nil {
		_, err = t.Wait(s.ctx)
	}
	if err != nil {
		s.t.Error(err)
	}
}

func (s *site) finishBare(prompt string) {
	session := bridge.Open(s.ctx, bridge.Options{Transport: s.fakes})
	defer func() { _ = session.Close() }() // it has no recording
	if _, err := session.Send(prompt); err != nil {
		s.t.Error(err)
		return
	}
	for e := range session.Events() {
		if e.Type() == turns.TypeTurnCompleted {
			return
		}
	}
}

// delaysOf times each delta of a turn from its printing to a follower, in order of size.
func (s *site) delaysOf(t *host.Thread) (delays []time.Duration) {
	for e, err := range t.Follow(s.ctx, 0) {
		if delta, ok := e.Body.(*turns.ItemDelta); ok {
			printed, _ := strconv.ParseInt(strings.TrimSpace(delta.Text), 10, 64)
			delays = append(delays, time.Since(time.UnixMicro(printed)))
		} else if err != nil || e.Type() == turns.TypeTurnCompleted {
			break
		}
	}
	return delays
}

// percentile is in milliseconds.
func percentile(delays []time.Duration, p int) float64 {
	slices.Sort(delays)
	return delays[(len(delays)-1)*p/100].Seconds() * 1000
}

// BenchmarkDelay is to a follower on the thread's host, and to one on another.
func BenchmarkDelay(b *testing.B) {
	s := newSite(b)
	hosts, delays := []*host.Host{s.host(host.Options{}), s.host(host.Options{})}, make([][]time.Duration, 2)
	for round := 0; b.Loop(); round++ {
		name := strconv.Itoa(round)
		s.send(hosts[0].Thread(name), "drip 2000")
		timeAll(2, func(i int) { delays[i] = append(delays[i], s.delaysOf(hosts[i].Thread(name))...) })
	}
	for i, where := range []string{"near", "far"} {
		b.ReportMetric(percentile(delays[i], 50), where+"-median-ms")
		b.ReportMetric(percentile(delays[i], 99), where+"-p99-ms")
	}
}

// BenchmarkBeside compares one thread's delay beside some load with that beside none.
func BenchmarkBeside(b *testing.B) {
	crowd, longThread := 2000, "stream 300000"
	if testing.Short() {
		crowd, longThread = 20, "stream 3000"
	}
	// Each prepares a load on another thread. What it returns starts that, if it is to, and waits for its end.
	for what, prepare := range map[string]func(s *site, other *host.Thread) func(isLoaded bool){
		"live-followers": func(s *site, other *host.Thread) func(bool) {
			return func(isLoaded bool) {
				await := s.crowd(other, map[bool]int{true: crowd}[isLoaded], func() {})
				s.finish(other, "drip 1000")
				await()
			}
		},
		"loading-followers": func(s *site, other *host.Thread) func(bool) {
			s.finish(other, "stream 1000")
			return func(isLoaded bool) { s.crowd(other, map[bool]int{true: crowd}[isLoaded], func() {})() }
		},
		"delete": func(s *site, other *host.Thread) func(bool) {
			s.finish(other, longThread)
			return func(isLoaded bool) {
				if isLoaded {
					s.must(other.Delete(s.ctx))
				}
			}
		},
	} {
		b.Run(what, func(b *testing.B) {
			s := newSite(b)
			h, delays := s.host(host.Options{}), map[bool][]time.Duration{}
			for round := 0; b.Loop(); round++ {
				for _, isLoaded := range []bool{false, true} {
					name := fmt.Sprint(round, isLoaded)
					var load sync.WaitGroup
					run := prepare(s, h.Thread("other "+name))
					load.Go(func() { run(isLoaded) })
					s.send(h.Thread(name), "drip 1000")
					delays[isLoaded] = append(delays[isLoaded], s.delaysOf(h.Thread(name))...)
					load.Wait()
				}
			}
			b.ReportMetric(percentile(delays[false], 50), "quiet-median-ms")
			b.ReportMetric(percentile(delays[true], 50)/percentile(delays[false], 50), "median/quiet")
			b.ReportMetric(percentile(delays[false], 99), "quiet-p99-ms")
			b.ReportMetric(percentile(delays[true], 99), "p99-ms")
		})
	}
}

// Benchmark1000Threads weighs the heap and the stacks, with the fake CLIs in them.
func Benchmark1000Threads(b *testing.B) {
	const threads = 1000
	for b.Loop() {
		s := newSite(b)
		before, h := heapMiB(), s.host(host.Options{MaxCLIs: threads})
		for i := range threads {
			s.run(h.Thread(strconv.Itoa(i)), "stream 10")
		}
		if s.fakes.Running() != threads {
			b.Fatalf("%d CLIs run", s.fakes.Running())
		}
		b.ReportMetric(heapMiB()-before, "running-MiB")
		s.must(h.Close())
		s.host(host.Options{})
		b.ReportMetric(heapMiB()-before, "idle-MiB")
	}
}

// BenchmarkReopening times a call that takes a thread up, and starts no CLI.
func BenchmarkReopening(b *testing.B) {
	s, names := newSite(b), []string{"1k", "100k"}
	first := s.host(host.Options{})
	s.finish(first.Thread("1k"), "stream 1000")
	for range 100 {
		s.finish(first.Thread("100k"), "stream 1000")
	}
	s.must(first.Close())
	var spent [2]time.Duration
	for b.Loop() {
		for i, name := range names {
			h, start := s.host(host.Options{}), time.Now()
			_, err := h.Thread(name).RetryNow(s.ctx) // which it declines
			spent[i] += time.Since(start)
			s.must(err)
			s.must(h.Close())
		}
	}
	for i, name := range names {
		b.ReportMetric(spent[i].Seconds()*1000/float64(b.N), name+"-ms")
	}
	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "100k/1k")
}
