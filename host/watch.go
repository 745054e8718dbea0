package host

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
)

const watchInterval = 200 * time.Millisecond

// Watch yields a page as [Host.List] does, and from then on the cards that change, among all the threads that the query
// selects and whichever host runs them. A thread that is deleted gives a card with [StateDeleted]. If you read
// slowly, you get only the latest card of each thread, and delay nobody.
//
// It ends only with an error: the context's, [ErrClosed], or the store's once that has failed for as long as a lease.
func (h *Host) Watch(ctx context.Context, q ListQuery) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		w := &watcher{group: q.Group, changed: map[int64]sqlstore.CardRow{}, news: make(chan struct{}, 1)}
		defer h.watchers.remove(w)
		var page Page
		err := h.addWatcher(ctx, w) // first, so that no change falls between the page and the rest
		if err == nil {
			page, err = h.List(ctx, q)
		}
		for ; err == nil; page, err = h.nextChanges(ctx, w, q) {
			if !yield(page, nil) {
				return
			}
		}
		yield(Page{}, h.explainEnd(ctx, err))
	}
}

// watchers share one poll of the store.
//
// A card's time of change is from before its commit, which can be up to a lease later. So each poll looks that
// far back, and tells by the versions what is new.
type watchers struct {
	// polling guards the three fields after it. polledAt is on the database's clock.
	polling      mutex
	polledAt     time.Time
	versions     map[int64]int64
	failingSince time.Time

	// mu guards the set, and the fields of each.
	mu  sync.Mutex
	all map[*watcher]bool
}

type watcher struct {
	group   string
	changed map[int64]sqlstore.CardRow
	failure error
	news    chan struct{}
}

func (all *watchers) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.all)
}

func (all *watchers) remove(w *watcher) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.all, w)
}

func (all *watchers) tell(rows []sqlstore.CardRow, failure error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for w := range all.all {
		for _, row := range rows {
			if (ListQuery{Group: w.group}).keeps(row.Name) {
				w.changed[row.ID] = row
			}
		}
		if failure != nil {
			w.failure = failure
		}
		if w.failure != nil || len(w.changed) > 0 {
			signal(w.news)
		}
	}
}

func (h *Host) addWatcher(ctx context.Context, w *watcher) error {
	all := &h.watchers
	unlock, err := all.polling.lockUnlessDone(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if all.count() == 0 {
		if all.polledAt, err = h.readers.Now(ctx); err == nil {
			all.versions, err = h.readers.CardVersions(ctx, all.polledAt.Add(-h.opts.Lease))
		}
		if all.failingSince = (time.Time{}); err != nil {
			return err
		}
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.all[w] = true
	return nil
}

func (h *Host) pollForWatchers(ctx context.Context) error {
	all := &h.watchers
	unlock, err := all.polling.lockUnlessDone(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if all.count() == 0 {
		return nil
	}
	rows, err := h.changedCards(ctx)
	switch {
	case err == nil:
		all.failingSince = time.Time{}
		all.tell(rows, nil)
	case all.failingSince.IsZero():
		all.failingSince = time.Now()
	case time.Since(all.failingSince) > h.opts.Lease:
		all.tell(nil, err)
	}
	return err
}

// changedCards returns those that have changed since it last succeeded.
func (h *Host) changedCards(ctx context.Context) (rows []sqlstore.CardRow, err error) {
	all := &h.watchers
	now, err := h.readers.Now(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := h.readers.CardVersions(ctx, all.polledAt.Add(-h.opts.Lease))
	var changed []int64
	for thread, version := range versions {
		if version != all.versions[thread] {
			changed = append(changed, thread)
		}
	}
	if err == nil && changed != nil {
		rows, err = h.readers.CardsOf(ctx, changed)
	}
	if err == nil {
		all.polledAt, all.versions = now, versions
	}
	return rows, err
}

// nextChanges waits until there are some. They are in the order of the ids, so a deleted thread comes before its namesake.
func (h *Host) nextChanges(ctx context.Context, w *watcher, q ListQuery) (page Page, err error) {
	for len(page.Cards) == 0 && err == nil {
		select {
		case <-w.news:
		case <-h.closed:
			return Page{}, ErrClosed
		case <-ctx.Done():
			return Page{}, ctx.Err()
		}
		var rows map[int64]sqlstore.CardRow
		h.watchers.mu.Lock()
		rows, w.changed, err = w.changed, map[int64]sqlstore.CardRow{}, w.failure
		h.watchers.mu.Unlock()
		for _, id := range slices.Sorted(maps.Keys(rows)) {
			if err == nil && q.keeps(rows[id].Name) {
				var card Card
				card, err = h.cardOf(ctx, rows[id])
				page.Cards = append(page.Cards, card)
			}
		}
	}
	return page, err
}

// forgetDeleted leaves the watchers of every host time to hear of a deletion, also after an outage.
func (h *Host) forgetDeleted(ctx context.Context) error {
	return h.store.ForgetDeleted(ctx, max(4*h.opts.Lease, time.Minute))
}
