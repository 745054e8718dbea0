// Package schedule waits for the retries that package retry plans, for all the
// threads of one account.
//
// Retries that fall due together leave a second apart, and few are in flight at a time.
// While the account gets repeated 429s, which is a [retry.Storm], they are held for up to
// 15 minutes. A thread costs the scheduler nothing unless it has a retry pending.
package schedule

import (
	"cmp"
	"container/heap"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry"
)

const spacing = time.Second

// Options configures a [Scheduler]. The zero value is a good default.
type Options struct {
	// MaxInFlight caps the retries that await their first model output, each for at most
	// two minutes, together with the checks of [Scheduler.Poll]. Zero means 10.
	MaxInFlight int
	// Random returns numbers from 0 up to 1, for jitter. It is never called twice
	// at once. Nil means math/rand.
	Random func() float64
}

// Scheduler times the retries of one account. It is safe for concurrent use.
type Scheduler struct {
	slots   chan struct{}    // one token for each request in flight
	changed chan struct{}    // the queue has a new head
	now     func() time.Time // the wall clock, which unlike a timer runs on in a suspend

	mu     sync.Mutex // never held while a thread's lock is taken
	random func() float64
	storm  retry.Storm
	queue  queue
}

// New returns a scheduler. It sends nothing until [Scheduler.Run] is called.
func New(opts Options) *Scheduler {
	if opts.Random == nil {
		opts.Random = rand.Float64
	}
	return &Scheduler{
		slots: make(chan struct{}, cmp.Or(max(opts.MaxInFlight, 0), 10)), changed: make(chan struct{}, 1), random: opts.Random, now: time.Now,
	}
}

// Run sends retries as they fall due, until the context ends, and returns its
// error. It starts no goroutine. Only one Run may be in progress.
func (s *Scheduler) Run(ctx context.Context) error {
	for s.awaitDue(ctx) && s.acquire(ctx) {
		var inFlight, sent bool
		if t := s.popDue(); t != nil {
			inFlight, sent = t.fire()
		}
		if !inFlight {
			s.release()
		}
		if sent && !sleep(ctx, spacing) {
			break
		}
	}
	return ctx.Err()
}

// maxSleep keeps a timer honest. Plans are wall-clock times, and a timer stands
// still while the machine is suspended.
const maxSleep = time.Minute

func (s *Scheduler) awaitDue(ctx context.Context) bool {
	for ctx.Err() == nil {
		var alarm <-chan time.Time
		if wait, pending := s.untilDue(); pending && wait <= 0 {
			return true
		} else if pending {
			alarm = time.After(min(wait, maxSleep))
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-alarm:
		}
	}
	return false
}

func (s *Scheduler) untilDue() (wait time.Duration, pending bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return 0, false
	}
	return s.queue[0].at.Sub(s.now()), true
}

func (s *Scheduler) popDue() *Thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 || s.queue[0].at.Sub(s.now()) > 0 {
		return nil
	}
	t := s.queue[0]
	heap.Remove(&s.queue, 0)
	return t
}

// place puts a thread in the queue at a time, or takes it out if that is zero.
func (s *Scheduler) place(t *Thread, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.queued {
		if t.at.Equal(at) {
			return
		}
		heap.Remove(&s.queue, t.index)
	}
	if t.at = at; !at.IsZero() {
		heap.Push(&s.queue, t)
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *Scheduler) acquire(ctx context.Context) bool {
	select {
	case s.slots <- struct{}{}:
		if ctx.Err() == nil {
			return true
		}
		s.release()
	case <-ctx.Done():
	}
	return false
}

func (s *Scheduler) release() { <-s.slots }

// maxFlight is how long a retry that prints nothing counts as in flight. Its CLI may hang, and
// the other threads must not wait for that.
const maxFlight = 2 * time.Minute

// keepSlot takes over a slot that is held, until the function is called or maxFlight has passed.
func (s *Scheduler) keepSlot() (release func()) {
	timeout := time.AfterFunc(maxFlight, s.release)
	return func() {
		if timeout.Stop() {
			s.release()
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Jitter returns the next number of [Options.Random].
func (s *Scheduler) Jitter() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random()
}

// Storm returns what the scheduler has seen of 429s, to save or to share.
func (s *Scheduler) Storm() retry.Storm {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.storm
}

// MergeStorm adds what another process, or an earlier one, has seen.
func (s *Scheduler) MergeStorm(other retry.Storm) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.storm.Merge(other)
}

// queue is a heap of the threads that have a retry pending, the earliest first.
type queue []*Thread

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].at.Before((*q)[j].at) }

func (q *queue) Swap(i, j int) {
	h := *q
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

// Push and Pop take any because container/heap does.
func (q *queue) Push(x any) {
	if t, ok := x.(*Thread); ok {
		t.index, t.queued = len(*q), true
		*q = append(*q, t)
	}
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	t.queued, (*q)[last], *q = false, nil, (*q)[:last]
	return t
}
