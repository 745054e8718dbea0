package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/turns"
)

// Follow yields the thread's events after a cursor, which is the Seq of the last that you have, or
// zero. It then yields each new one, with no gap or repeat. It yields only what is stored: it starts
// nothing, works whichever host runs the thread, and delays nobody however slowly you read. It waits
// for a thread that does not exist yet.
//
// It ends only with an error: the context's, [ErrClosed], the store's once that has failed for as long
// as a lease, or [ErrNoThread] if the thread is deleted or the cursor is beyond its end.
func (t *Thread) Follow(ctx context.Context, after int64) iter.Seq2[turns.Event, error] {
	return func(yield func(turns.Event, error) bool) {
		for next, err := range t.FollowFrom(ctx, Cursor{Seq: after}) {
			if !yield(next.Event, err) {
				return
			}
		}
	}
}

// Followed is an event, and the cursor after it.
type Followed struct {
	Event  turns.Event
	Cursor Cursor
}

// FollowFrom is [Thread.Follow] for a cursor that knows its thread. One from a deleted thread of the same name gives [ErrNoThread].
func (t *Thread) FollowFrom(ctx context.Context, after Cursor) iter.Seq2[Followed, error] {
	return func(yield func(Followed, error) bool) {
		if err := t.follow(ctx, position{id: after.ID, seq: max(after.Seq, 0)}, yield); err != nil {
			yield(Followed{}, t.host.explainEnd(ctx, err))
		}
	}
}

// follow returns nil if the caller wants no more. It has left the feed by then, so the handling of an error holds up no poll.
func (t *Thread) follow(ctx context.Context, after position, yield func(Followed, error) bool) error {
	h := t.host
	f := h.feeds.join(t.name, after)
	defer h.feeds.leave(f)
	err := h.persist(ctx, func() error { return h.refreshForNewcomer(ctx, f.feed) })
	for wantsMore := true; wantsMore && err == nil; {
		var page []entry
		if page, err = h.nextPage(ctx, f); err == nil {
			wantsMore, err = f.yieldPage(page, yield)
		}
	}
	return err
}

// explainEnd prefers the reasons that make a read fail to that failure.
func (h *Host) explainEnd(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isClosed(h.closed) && !errors.Is(err, ErrNoThread) && !errors.Is(err, store.ErrBadName):
		return ErrClosed
	}
	return err
}

// yieldPage decodes one event at a time, so that a follower which stalls holds little.
func (f *follower) yieldPage(page []entry, yield func(Followed, error) bool) (wantsMore bool, err error) {
	start := time.Now()
	for _, line := range page {
		e, err := line.event()
		if err != nil {
			return true, fmt.Errorf("event %d of thread %q: %w", line.Seq, f.feed.name, err)
		}
		if f.at.seq = line.Seq; !yield(Followed{e, Cursor{Seq: line.Seq, ID: f.at.id}}, nil) {
			return false, nil
		}
		f.yielded.Add(1)
	}
	f.endTurn(time.Since(start) / time.Duration(len(page)))
	return true, nil
}

// nextPage waits until it has events or an error.
func (h *Host) nextPage(ctx context.Context, f *follower) (page []entry, err error) {
	for len(page) == 0 && err == nil {
		if err = f.awaitTurn(ctx, h.closed); err == nil {
			err = h.persist(ctx, func() (err error) {
				page, err = h.readPage(ctx, f)
				return err
			})
		}
	}
	return page, err
}

// readPage returns nothing if the thread has been deleted. Followers who are near its end share one read.
func (h *Host) readPage(ctx context.Context, f *follower) ([]entry, error) {
	f.isReading.Store(true)
	defer f.isReading.Store(false)
	feed, at := f.feed, f.at
	page, isNearEnd := feed.fromTail(at)
	if page == nil && isNearEnd {
		unlock, err := feed.reading.lockUnlessDone(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
		page, _ = feed.fromTail(at)
	}
	if page != nil {
		return page, nil
	}
	lines, err := h.readers.Page(ctx, at.id, at.seq)
	if page = entriesOf(lines); err == nil && (len(page) == 0 || page[0].Seq != at.seq+1) { // its rows may be on their way out
		if err = h.refresh(ctx, feed); err == nil && feed.end().id != at.id {
			return nil, nil
		}
	}
	if err == nil && len(page) == 0 {
		err = fmt.Errorf("thread %q has lost its events after %d", feed.name, at.seq)
	}
	if err != nil {
		return nil, err
	}
	feed.reaches(position{at.id, page[len(page)-1].Seq})
	if isNearEnd {
		feed.add(at, page)
	}
	return page, nil
}

// refreshForNewcomer lets those who come together share one query, which has begun after each of them came.
func (h *Host) refreshForNewcomer(ctx context.Context, f *feed) error {
	tooEarly := f.lookups.Load()
	unlock, err := f.reading.lockUnlessDone(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if f.lastLookup > tooEarly {
		return nil
	}
	lookup := f.lookups.Add(1)
	if err = h.refresh(ctx, f); err == nil {
		f.lastLookup = lookup
	}
	return err
}

// refresh finds what other hosts have stored.
func (h *Host) refresh(ctx context.Context, all ...*feed) error {
	names, before := make([]string, len(all)), make([]position, len(all))
	for i, f := range all {
		names[i], before[i] = f.name, f.end()
	}
	threads, err := h.readers.Lookup(ctx, names...)
	if err != nil {
		return err
	}
	ends := map[string]position{}
	for _, t := range threads {
		ends[t.Name] = position{t.ID, t.Seq}
	}
	for i, f := range all {
		f.seen(before[i], ends[f.name])
	}
	return nil
}

// pollForFollowers makes one query for all. If that has failed for as long as a lease, they end.
func (h *Host) pollForFollowers(ctx context.Context) error {
	all := h.feeds.list()
	err := h.refresh(ctx, all...)
	if errors.Is(err, store.ErrBadName) { // its follower is about to end
		return nil
	}
	for _, f := range all {
		f.polled(err, h.opts.Lease)
	}
	return err
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
