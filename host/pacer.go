package host

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"
)

// This file lets a crowd of followers take turns. Woken all at once, they would fill Go's run queues, and every
// other thread's next event would wait behind them.

const (
	// smallCrowd is as many followers as are woken at once.
	smallCrowd = 8
	// The others wait for one while it gets on with each step of this length, up to longestTurn.
	step, longestTurn = 2 * time.Millisecond, 20 * time.Millisecond
	// After turns that have taken as long as shift, a core is left idle for a breather. Go looks at the network only then, or every 10 ms.
	shift, breather = 400 * time.Microsecond, time.Millisecond
	// slowEvent is the time for each event that shows a follower to be waiting for something, and not computing.
	// After slowTurns in a row, which no pause of the machine explains, it takes no turns: it would only hold the others up.
	slowEvent, slowTurns = time.Millisecond, 2
)

// pacer is guarded by the lock of its feed.
type pacer struct {
	followers int
	// atEnd has those that wait for news, and queue those that wait for their turn. ushers counts the goroutines that give turns.
	atEnd  map[*follower]bool
	queue  []*follower
	ushers int
}

type follower struct {
	feed *feed
	at   position
	// woken begins its turn, and rests ends it. gone is closed when it leaves.
	woken, rests, gone chan struct{}
	// isReading says that it waits for a page, and yielded counts the events that it has taken.
	isReading atomic.Bool
	yielded   atomic.Int64
	// The feed's lock guards slowTurns.
	slowTurns int
}

func (f *feed) newFollower(after position) *follower {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers++
	return &follower{feed: f, at: after, woken: make(chan struct{}, 1), rests: make(chan struct{}, 1), gone: make(chan struct{})}
}

func (f *follower) leave() (wasLast bool) {
	f.feed.mu.Lock()
	defer f.feed.mu.Unlock()
	close(f.gone)
	delete(f.feed.atEnd, f)
	f.feed.followers--
	return f.feed.followers == 0
}

// awaitTurn returns nil once the thread has more for the follower, and it may read that.
func (f *follower) awaitTurn(ctx context.Context, hostClosed <-chan struct{}) error {
	for isWoken := false; ; isWoken = true {
		wasClosed := isClosed(hostClosed) // before the look, which then has the last events
		hasNews, err := f.look(isWoken || wasClosed, !wasClosed)
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case hasNews && (isWoken || wasClosed):
			return nil
		case wasClosed:
			return ErrClosed
		case isWoken:
			signal(f.rests)
		}
		select {
		case <-f.woken:
		case <-hostClosed:
		case <-ctx.Done():
		}
	}
}

// look lines the follower up for news or for a turn, unless it has both, or may not wait.
func (f *follower) look(hasTurn, mayWait bool) (hasNews bool, err error) {
	feed := f.feed
	feed.mu.Lock()
	defer feed.mu.Unlock()
	delete(feed.atEnd, f)
	switch end := feed.at; {
	case f.at.id != 0 && end.id != f.at.id:
		return false, fmt.Errorf("%w: %q has been deleted", ErrNoThread, feed.name)
	case end.seq < f.at.seq:
		return false, fmt.Errorf("%w: %q has no event %d, so that was of one that has been deleted", ErrNoThread, feed.name, f.at.seq)
	}
	if feed.at.seq > 0 { // a thread with no events is deleted if its first call is refused, and the next takes its place
		f.at.id = feed.at.id
	}
	hasNews = feed.at.seq > f.at.seq
	switch {
	case !hasNews && feed.failure != nil:
		return false, feed.failure
	case !hasNews && mayWait:
		feed.atEnd[f] = true
	case hasNews && !hasTurn:
		feed.wake(f)
	}
	return hasNews, nil
}

func (f *follower) endTurn(timePerEvent time.Duration) {
	f.feed.mu.Lock()
	defer f.feed.mu.Unlock()
	if f.slowTurns++; timePerEvent <= slowEvent {
		f.slowTurns = 0
	}
	signal(f.rests)
}

// wakeAll and wake are called with the lock held.
func (f *feed) wakeAll() {
	for one := range f.atEnd {
		f.wake(one)
	}
	clear(f.atEnd)
}

func (f *feed) wake(one *follower) {
	if f.followers <= smallCrowd || one.slowTurns >= slowTurns {
		signal(one.woken)
		return
	}
	f.queue = append(f.queue, one)
	if f.ushers < max(runtime.GOMAXPROCS(0)/2, 1) {
		f.ushers++
		go f.usher()
	}
}

// usher gives one turn after another, until nobody waits for one.
func (f *feed) usher() {
	timer := time.NewTimer(step)
	defer timer.Stop()
	for one, since := f.nextInQueue(), time.Now(); one != nil; one = f.nextInQueue() {
		if one.giveTurn(timer); time.Since(since) > shift {
			time.Sleep(breather)
			since = time.Now()
		}
	}
}

func (f *follower) giveTurn(timer *time.Timer) {
	select {
	case <-f.rests: // from a turn that nobody waited for
	default:
	}
	signal(f.woken)
	for range longestTurn / step {
		yielded, wasReading := f.yielded.Load(), f.isReading.Load()
		timer.Reset(step)
		select {
		case <-f.rests:
			return
		case <-f.gone:
			return
		case <-timer.C:
		}
		if !wasReading && !f.isReading.Load() && f.yielded.Load() == yielded {
			return
		}
	}
}

func (f *feed) nextInQueue() (next *follower) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) == 0 {
		f.queue, f.ushers = nil, f.ushers-1
		return nil
	}
	next, f.queue = f.queue[0], f.queue[1:]
	return next
}

// signal leaves one token in a channel that has room for one.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
