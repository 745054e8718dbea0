package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

const (
	threads     = 200
	stormLength = 18 * time.Minute
	roundTrip   = 500 * time.Millisecond
	burstWindow = 10 * time.Second
	burstSize   = 20
	penalty     = 30 * time.Second
	horizon     = time.Hour
)

// account refuses everything during the storm. At any time, more than 20
// requests in 10 s, refused ones too, shut it for 30 s.
type account struct {
	mu              sync.Mutex
	began, shutTill time.Time
	recent          []time.Time
	refused, served int
	last            time.Duration
}

func (a *account) request() (ok bool) {
	defer time.Sleep(roundTrip)
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	a.recent = append(a.recent[max(0, len(a.recent)-burstSize):], now)
	if len(a.recent) > burstSize && now.Sub(a.recent[0]) < burstWindow {
		a.shutTill = now.Add(penalty)
	}
	if now.Before(a.shutTill) || now.Sub(a.began) < stormLength {
		a.refused++
		return false
	}
	a.served, a.last = a.served+1, now.Sub(a.began)+roundTrip
	return true
}

// A strategy sets up an account's threads, and returns what each does on arrival.
type strategy func(t *testing.T, a *account) func(n int)

// backingOff waits as told after each refusal, for a number of attempts.
func backingOff(attempts int, wait func(attempt int, random *rand.Rand) time.Duration) strategy {
	return func(_ *testing.T, a *account) func(int) {
		return func(n int) {
			random := rand.New(rand.NewPCG(2, uint64(n)))
			for attempt := 1; !a.request() && attempt != attempts && time.Since(a.began) < horizon; attempt++ {
				time.Sleep(wait(attempt, random))
			}
		}
	}
}

func scheduled(t *testing.T, a *account) func(int) {
	s := schedule.New(schedule.Options{Random: rand.New(rand.NewPCG(3, 0)).Float64})
	go func() { _ = s.Run(t.Context()) }()
	return func(n int) {
		h := newHost(s, fmt.Sprint(n))
		call := func() {
			if a.request() {
				h.receive(initLine, answerLine, okLine)
			} else {
				h.receive(initLine, limitLine)
			}
		}
		h.onRetry = func() { go call() }
		h.locked(func() { h.accept("Ask", "") })
		call()
	}
}

// The threads arrive at random in the storm's first minute. The test holds the
// docs to the figures, whatever they are.
func TestStormSimulation(t *testing.T) {
	atOnce := func(int, *rand.Rand) time.Duration { return 0 }
	doubling := func(limit time.Duration) func(int, *rand.Rand) time.Duration {
		return func(attempt int, random *rand.Rand) time.Duration {
			wait := min(time.Second<<min(attempt-1, 20), limit)
			return wait/2 + time.Duration(random.Int64N(int64(wait/2)))
		}
	}
	page, _ := os.ReadFile("../../../docs/retry.md")
	for _, c := range []struct {
		name string
		strategy
	}{
		{"This scheduler, 5 attempts", scheduled},
		{"At once, 5 attempts", backingOff(5, atOnce)},
		{"At once, no cap", backingOff(0, atOnce)},
		{"Exponential, 5 attempts", backingOff(5, doubling(time.Hour))},
		{"Exponential up to 1 min, no cap", backingOff(0, doubling(time.Minute))},
		{"Exponential up to 10 min, no cap", backingOff(0, doubling(10*time.Minute))},
	} {
		if row := "| " + c.name + " | " + simulate(t, c.strategy); !slices.Contains(strings.Split(string(page), "\n"), row) {
			t.Errorf("docs/retry.md should have the row\n%s", row)
		}
	}
}

func simulate(t *testing.T, retrying strategy) (figures string) {
	synctest.Test(t, func(t *testing.T) {
		a, arrivals := &account{began: time.Now()}, rand.New(rand.NewPCG(1, 0))
		arrive := retrying(t, a)
		for n := range threads {
			time.AfterFunc(time.Duration(arrivals.Int64N(int64(time.Minute))), func() { arrive(n) })
		}
		time.Sleep(horizon + time.Hour)
		a.mu.Lock()
		defer a.mu.Unlock()
		finished := "never"
		if a.served == threads {
			finished = a.last.Round(time.Second).String()
		}
		figures = fmt.Sprintf("%d | %d | %s |", a.refused, a.served, finished)
	})
	return figures
}
