// Package table holds rows by key, in the order that they were added.
package table

import (
	"errors"
	"iter"
)

// MaxOpen bounds each of the open items, tasks, requests and pending inputs, so
// that a stream which never closes anything cannot exhaust the host.
const MaxOpen = 10_000

// Row is what a table can hold.
type Row interface {
	Key() string
}

// Table adds, finds and removes a row, and reaches the oldest, in constant time. The zero value is empty.
type Table[R Row] struct {
	index map[string]*link[R]
	// ends has no row. It closes the ring of links, between the newest and the oldest.
	ends *link[R]
	// grown says that the index is worth giving back once it is empty.
	grown bool
}

type link[R Row] struct {
	row          *R
	older, newer *link[R]
}

// Len counts the rows.
func (t *Table[R]) Len() int { return len(t.index) }

// Get returns the row with a key, or nil.
func (t *Table[R]) Get(key string) *R {
	if found := t.index[key]; found != nil {
		return found.row
	}
	return nil
}

// Add replaces a row that has the same key.
func (t *Table[R]) Add(row *R) {
	key := (*row).Key()
	t.Remove(key)
	if t.index == nil || t.Len() == 0 && t.grown {
		t.index, t.ends, t.grown = map[string]*link[R]{}, new(link[R]), false
		t.ends.older, t.ends.newer = t.ends, t.ends
	}
	const few = 8
	t.grown = t.grown || t.Len() >= few
	added := &link[R]{row: row, older: t.ends.older, newer: t.ends}
	added.older.newer, t.ends.older, t.index[key] = added, added, added
}

// Remove does nothing if no row has the key.
func (t *Table[R]) Remove(key string) {
	if gone := t.index[key]; gone != nil {
		delete(t.index, key)
		gone.older.newer, gone.newer.older = gone.newer, gone.older
	}
}

// Rows ranges from the oldest. The loop must not add or remove a row.
func (t *Table[R]) Rows() iter.Seq[*R] {
	return func(yield func(*R) bool) {
		for at := t.ends; at != nil && at.newer.row != nil; at = at.newer {
			if !yield(at.newer.row) {
				return
			}
		}
	}
}

// Oldest is nil if the table is empty.
func (t *Table[R]) Oldest() *R { return t.First(func(*R) bool { return true }) }

// First returns the oldest row that matches, or nil.
func (t *Table[R]) First(match func(*R) bool) *R {
	for row := range t.Rows() {
		if match(row) {
			return row
		}
	}
	return nil
}

// Where returns a list of its own, so the caller may remove any row as it goes.
func (t *Table[R]) Where(match func(*R) bool) []*R {
	var found []*R
	for row := range t.Rows() {
		if match(row) {
			found = append(found, row)
		}
	}
	return found
}

// All is [Table.Where] for every row.
func (t *Table[R]) All() []*R { return t.Where(func(*R) bool { return true }) }

// Keys lists the keys, oldest first.
func (t *Table[R]) Keys() []string { return KeysOf(t.All()) }

// KeysOf lists the keys of some rows.
func KeysOf[R Row](rows []*R) []string {
	var keys []string
	for _, row := range rows {
		keys = append(keys, (*row).Key())
	}
	return keys
}

// Restore fills an empty table with what [Table.All] once returned.
func (t *Table[R]) Restore(rows []*R) error {
	for _, row := range rows {
		if row == nil || t.Get((*row).Key()) != nil {
			return errors.New("a row is repeated or null")
		}
		t.Add(row)
	}
	return nil
}

// Put sets a key in a plain map, which may be nil, as a restored one is if it was empty.
func Put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
