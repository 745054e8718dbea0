package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/turns"
)

const pageSize = 512

// Follow yields the thread's events after a cursor, which is the Seq of the last that you have, or
// zero. It then yields each new one, with no gap or repeat. It reads only the store: it starts
// nothing, works whichever host runs the thread, and delays nobody however slowly you read. It waits
// for a thread that does not exist yet.
//
// It ends only with an error: the context's, [ErrClosed], the store's once that has failed for as long
// as a lease, or [ErrNoThread] if the thread is deleted or the cursor is beyond its end.
func (t *Thread) Follow(ctx context.Context, after int64) iter.Seq2[turns.Event, error] {
	return func(yield func(turns.Event, error) bool) {
		f := t.host.followers.add(t.name, max(after, 0))
		defer t.host.followers.remove(f)
		for {
			page, err := t.nextPage(ctx, f)
			if err != nil {
				yield(turns.Event{}, err)
				return
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

// nextPage waits until it has events or an error.
func (t *Thread) nextPage(ctx context.Context, f *follower) ([]turns.Event, error) {
	for lastSuccess := time.Now(); ; {
		wasClosed := isClosed(t.host.closed) // before the read, which then has the last events
		if f.isAtEnd && !wasClosed {
			select {
			case <-f.woken:
			case <-t.host.closed:
			case <-ctx.Done():
			}
			lastSuccess = time.Now()
		}
		page, err := t.readPage(ctx, f)
		switch {
		case len(page) > 0:
			return page, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, ErrNoThread), errors.Is(err, store.ErrBadName):
			return nil, err
		case wasClosed && (err != nil || f.isAtEnd):
			return nil, ErrClosed
		case err != nil && time.Since(lastSuccess) > t.host.opts.Lease:
			return nil, err
		case err != nil:
			pause(ctx, retryPause)
		}
	}
}

// readPage looks at the thread after its events, so that it gives none of a later thread by the same name.
func (t *Thread) readPage(ctx context.Context, f *follower) (page []turns.Event, err error) {
	f.isAtEnd = false
	at := f.at // only this goroutine changes it
	if at.id != 0 {
		if page, err = t.Find(ctx, turns.Query{After: at.seq, Limit: pageSize}); err != nil {
			return nil, err
		}
	}
	thread, err := t.lookUp(ctx)
	switch {
	case err != nil:
		return nil, err
	case at.id != 0 && thread.ID != at.id:
		return nil, fmt.Errorf("%w: %q has been deleted", ErrNoThread, t.name)
	case thread.Seq < at.seq:
		return nil, fmt.Errorf("%w: %q has no event %d, so that was of one that has been deleted", ErrNoThread, t.name, at.seq)
	}
	if len(page) > 0 {
		at.seq = page[len(page)-1].Seq
	}
	if at.seq > 0 || thread.Seq > 0 { // a thread with no events is deleted if its first call is refused
		at.id = thread.ID
	}
	f.isAtEnd = at.seq == thread.Seq
	t.host.followers.move(f, at)
	return page, nil
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// position is a place in a thread. It is zero before the thread's first event.
type position struct{ id, seq int64 }

type follower struct {
	thread  string
	woken   chan struct{}
	isAtEnd bool
	// at is changed under the lock of followers.
	at position
}

func (f *follower) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

// followers knows whom to tell that the store has more.
type followers struct {
	mu       sync.Mutex
	byThread map[string]map[*follower]bool
}

func (all *followers) add(thread string, after int64) *follower {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byThread == nil {
		all.byThread = map[string]map[*follower]bool{}
	}
	if all.byThread[thread] == nil {
		all.byThread[thread] = map[*follower]bool{}
	}
	f := &follower{thread: thread, woken: make(chan struct{}, 1), at: position{seq: after}}
	all.byThread[thread][f] = true
	return f
}

func (all *followers) remove(f *follower) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byThread[f.thread], f)
	if len(all.byThread[f.thread]) == 0 {
		delete(all.byThread, f.thread)
	}
}

func (all *followers) move(f *follower, to position) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f.at = to
}

func (all *followers) wake(thread string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for f := range all.byThread[thread] {
		f.wake()
	}
}

func (all *followers) threads() []string {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.byThread))
}

// wakeUnlessAt wakes each follower that is not at the end of its thread.
func (all *followers) wakeUnlessAt(ends map[string]position) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for thread, ofThread := range all.byThread {
		for f := range ofThread {
			if f.at != ends[thread] {
				f.wake()
			}
		}
	}
}

// pollForFollowers finds what other hosts have stored, with one query for all. If that fails it
// wakes everyone, and each finds out for itself.
func (h *Host) pollForFollowers(ctx context.Context) error {
	names := h.followers.threads()
	threads, err := h.store.Lookup(ctx, names...)
	if err != nil {
		for _, name := range names {
			h.followers.wake(name)
		}
		if errors.Is(err, store.ErrBadName) { // its follower is about to end
			return nil
		}
		return err
	}
	ends := map[string]position{}
	for _, t := range threads {
		if t.Seq > 0 {
			ends[t.Name] = position{t.ID, t.Seq}
		}
	}
	h.followers.wakeUnlessAt(ends)
	return nil
}
