package host

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has what the followers of one thread share: where it ends, and its latest events. If this host runs the
// thread, its writer gives them those, and they make no query at all.

// A tail has at most so much, but for a single larger event. It is dropped once nothing has been added for tailLife.
const (
	tailBytes = 2 * sqlstore.PageBytes
	tailLife  = 2 * time.Second
)

// position is a place in a thread. It is zero if the thread is not known to exist.
type position struct{ id, seq int64 }

// entry is a stored event, of which each follower gets a copy of its own.
type entry struct {
	sqlstore.Line
	// delta is set for one that this host has stored. Most events are deltas, and copying costs a fraction of decoding.
	delta *turns.Event
}

func entriesOf(lines []sqlstore.Line) []entry {
	entries := make([]entry, len(lines))
	for i, line := range lines {
		entries[i].Line = line
	}
	return entries
}

func (stored entry) event() (e turns.Event, err error) {
	if stored.delta != nil {
		return copyOfDelta(*stored.delta), nil
	}
	err = e.UnmarshalJSON(stored.JSON)
	return e, err
}

func copyOfDelta(e turns.Event) turns.Event {
	body := *e.Body.(*turns.ItemDelta)
	e.Body = &body
	return e
}

type feed struct {
	name string
	// reading is held for reading the tail or the end from the store. lookups counts the reads of the
	// end that have begun under it, and lastLookup is the number of the latest that has succeeded.
	reading    mutex
	lookups    atomic.Int64
	lastLookup int64

	mu sync.Mutex
	at position
	// tail has the events that follow the one with the number tailAfter. Followers share it, so it only grows at its end.
	tail      []entry
	tailAfter int64
	tailSize  int
	addedAt   time.Time
	// failingSince is when the polls began to fail, and failure is set once they have done so for too long.
	failingSince time.Time
	failure      error
	pacer
}

func (f *feed) end() position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.at
}

// seen takes where the store had the thread's end, at some time after the feed was at before.
func (f *feed) seen(before, end position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	isDeleted := end.id == 0 && f.at.id != 0 && f.at.id == before.id
	if f.failingSince, f.failure = (time.Time{}), nil; isDeleted {
		f.at = position{}
		f.dropTail()
		f.wakeAll()
	}
	f.moveOn(end)
}

// reaches takes the last event of a page, which may be newer than any that a writer or a poll has reported yet.
func (f *feed) reaches(last position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if last.id == f.at.id {
		f.moveOn(last)
	}
}

// moveOn is called with the lock held. A later thread of the same name has a higher id.
func (f *feed) moveOn(end position) {
	if end.id > f.at.id {
		f.dropTail()
	}
	if end.id > f.at.id || end.id == f.at.id && end.seq > f.at.seq {
		f.at = end
		f.wakeAll()
	}
}

func (f *feed) dropTail() { f.tail, f.tailAfter, f.tailSize = nil, 0, 0 }

// add takes the stored events that follow a position.
func (f *feed) add(after position, lines []entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.moveOn(position{after.id, lines[len(lines)-1].Seq})
	tailEnd := f.tailAfter + int64(len(f.tail))
	switch {
	case after.id != f.at.id || after.seq < tailEnd:
		return
	case after.seq > tailEnd:
		f.dropTail()
		f.tailAfter = after.seq
	}
	f.tail, f.addedAt = append(f.tail, lines...), time.Now()
	for _, line := range lines {
		f.tailSize += len(line.JSON)
	}
	for f.tailSize > tailBytes && len(f.tail) > 1 {
		f.tail, f.tailAfter, f.tailSize = f.tail[1:], f.tail[0].Seq, f.tailSize-len(f.tail[0].JSON)
	}
}

// fromTail returns nil if that does not have what follows the position. isNearEnd says that others are likely to want that too.
func (f *feed) fromTail(at position) (page []entry, isNearEnd bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i, _ := slices.BinarySearchFunc(f.tail, at.seq+1, func(line entry, seq int64) int { return cmp.Compare(line.Seq, seq) })
	if at.id == f.at.id && at.seq >= f.tailAfter && i < len(f.tail) {
		return slices.Clone(f.tail[i:min(i+sqlstore.PageEvents, len(f.tail))]), true
	}
	return nil, at.seq >= f.tailAfter && f.at.seq-at.seq <= sqlstore.PageEvents
}

// polled takes the error of a poll, or nil.
func (f *feed) polled(err error, patience time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.addedAt) > tailLife && len(f.queue) == 0 {
		f.dropTail()
	}
	switch {
	case err == nil:
	case f.failingSince.IsZero():
		f.failingSince = time.Now()
	case time.Since(f.failingSince) > patience:
		f.failure = err
		f.wakeAll()
	}
}

// feeds has one for each thread that has followers.
type feeds struct {
	mu     sync.Mutex
	byName map[string]*feed
}

func (all *feeds) join(name string, after position) *follower {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[string]*feed{}
	}
	if all.byName[name] == nil {
		all.byName[name] = &feed{name: name, reading: newMutex(), pacer: pacer{atEnd: map[*follower]bool{}}}
	}
	return all.byName[name].newFollower(after)
}

func (all *feeds) leave(f *follower) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if wasLast := f.leave(); wasLast {
		delete(all.byName, f.feed.name)
	}
}

func (all *feeds) find(name string) *feed {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byName[name]
}

func (all *feeds) list() []*feed {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Values(all.byName))
}

func (all *feeds) countFollowers() (count int) {
	for _, f := range all.list() {
		f.mu.Lock()
		count += f.followers
		f.mu.Unlock()
	}
	return count
}

// stored takes the events that this host has just stored, of the thread with that name and id.
func (all *feeds) stored(name string, id int64, events []turns.Event) {
	f := all.find(name)
	if f == nil || len(events) == 0 {
		return
	}
	lines := make([]entry, len(events))
	for i, e := range events {
		lines[i].Seq = e.Seq
		lines[i].JSON, _ = e.MarshalJSON() // the store has just done the same
		if e.Type() == turns.TypeItemDelta {
			delta := copyOfDelta(e)
			lines[i].delta = &delta
		}
	}
	f.add(position{id, events[0].Seq - 1}, lines)
}

func (all *feeds) deleted(name string, id int64) {
	if f := all.find(name); f != nil {
		f.seen(position{id: id}, position{})
	}
}
