package host_test

import (
	"fmt"
	"runtime"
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

// BenchmarkDelay times each delta from its printing to a follower on its host, and to one on another.
func BenchmarkDelay(b *testing.B) {
	s := newSite(b)
	hosts, delays := []*host.Host{s.host(host.Options{}), s.host(host.Options{})}, make([][]time.Duration, 2)
	for round := 0; b.Loop(); round++ {
		name := strconv.Itoa(round)
		s.send(hosts[0].Thread(name), "drip 2000")
		timeAll(2, func(i int) {
			for e, err := range hosts[i].Thread(name).Follow(s.ctx, 0) {
				if delta, ok := e.Body.(*turns.ItemDelta); ok {
					printed, _ := strconv.ParseInt(strings.TrimSpace(delta.Text), 10, 64)
					delays[i] = append(delays[i], time.Since(time.UnixMicro(printed)))
				} else if err != nil || e.Type() == turns.TypeTurnCompleted {
					return
				}
			}
		})
	}
	for i, where := range []string{"near", "far"} {
		slices.Sort(delays[i])
		b.ReportMetric(delays[i][len(delays[i])/2].Seconds()*1000, where+"-median-ms")
		b.ReportMetric(delays[i][len(delays[i])*99/100].Seconds()*1000, where+"-p99-ms")
	}
}

// Benchmark1000Threads weighs the heap and the stacks, with the fake CLIs in them.
func Benchmark1000Threads(b *testing.B) {
	const threads = 1000
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc+m.StackInuse) / (1 << 20)
	}
	for b.Loop() {
		s := newSite(b)
		before, h := inUse(), s.host(host.Options{MaxCLIs: threads})
		for i := range threads {
			s.run(h.Thread(strconv.Itoa(i)), "stream 10")
		}
		if s.fakes.Running() != threads {
			b.Fatalf("%d CLIs run", s.fakes.Running())
		}
		b.ReportMetric(inUse()-before, "running-MiB")
		s.must(h.Close())
		s.host(host.Options{})
		b.ReportMetric(inUse()-before, "idle-MiB")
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
