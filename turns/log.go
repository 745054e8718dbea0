package turns

import (
	"cmp"
	"fmt"
	"slices"
)

// Log is an in-memory index of one thread's events, for a client that
// reconnects or a planner that is rebuilt. The zero value is empty. It is not
// safe for concurrent use, and it shares the events' bodies with its callers.
type Log struct {
	events []Event
	byType map[Type][]int // positions in events
}

// Query selects events from a [Log]. The zero value selects all, oldest first.
type Query struct {
	// Types keeps only events of these types, if there are any.
	Types []Type
	// After and Before are exclusive bounds on Seq. Zero is no bound.
	After, Before int64
	// Descending puts the newest first, so that Limit keeps the newest.
	Descending bool
	// Limit is the most events to return. Zero is no limit.
	Limit int
}

// Append adds events. Their numbers must rise, but may have gaps. It stops at
// the first event that is out of order, and returns an error.
func (l *Log) Append(events ...Event) error {
	if l.byType == nil {
		l.byType = map[Type][]int{}
	}
	for _, e := range events {
		var last int64
		if n := len(l.events); n > 0 {
			last = l.events[n-1].Seq
		}
		if e.Seq <= last {
			return fmt.Errorf("event %d cannot follow event %d", e.Seq, last)
		}
		l.byType[e.Type()] = append(l.byType[e.Type()], len(l.events))
		l.events = append(l.events, e)
	}
	return nil
}

// Len returns the number of events.
func (l *Log) Len() int { return len(l.events) }

// Find returns one page of events. Its cost follows the size of the page and
// the number of types, and only the logarithm of the size of the log.
func (l *Log) Find(q Query) []Event {
	from, exact := l.position(q.After)
	if exact {
		from++
	}
	to := len(l.events)
	if q.Before != 0 {
		to, _ = l.position(q.Before)
	}
	if from >= to {
		return nil
	}
	var page []Event
	if len(q.Types) == 0 {
		from, to = q.clip(from, to)
		page = slices.Clone(l.events[from:to])
	} else {
		page = l.ofTypes(q, from, to)
	}
	if q.Descending {
		slices.Reverse(page)
	}
	return page
}

func (l *Log) position(seq int64) (int, bool) {
	return slices.BinarySearchFunc(l.events, seq, func(e Event, seq int64) int { return cmp.Compare(e.Seq, seq) })
}

// ofTypes takes a page of each type, and then the page of those.
func (l *Log) ofTypes(q Query, from, to int) []Event {
	var found []int
	for _, t := range slices.Compact(slices.Sorted(slices.Values(q.Types))) {
		positions := l.byType[t]
		first, _ := slices.BinarySearch(positions, from)
		end, _ := slices.BinarySearch(positions, to)
		first, end = q.clip(first, end)
		found = append(found, positions[first:end]...)
	}
	slices.Sort(found)
	first, end := q.clip(0, len(found))
	page := slices.Grow([]Event(nil), end-first)
	for _, position := range found[first:end] {
		page = append(page, l.events[position])
	}
	return page
}

// clip narrows a range to the limit, from the end that is read first.
func (q Query) clip(from, to int) (int, int) {
	switch {
	case q.Limit <= 0 || to-from <= q.Limit:
		return from, to
	case q.Descending:
		return to - q.Limit, to
	}
	return from, from + q.Limit
}
