package translator

import "iter"

type keyed interface {
	key() string
}

// table holds rows by key, in the order that they were added. Adding, finding,
// removing and reaching the oldest row all take constant time.
type table[R keyed] struct {
	index          map[string]*link[R]
	oldest, newest *link[R]
}

type link[R keyed] struct {
	row          *R
	older, newer *link[R]
}

func (t *table[R]) len() int { return len(t.index) }

func (t *table[R]) get(key string) *R {
	if found := t.index[key]; found != nil {
		return found.row
	}
	return nil
}

// add replaces a row that has the same key.
func (t *table[R]) add(row *R) {
	key := (*row).key()
	t.remove(key)
	added := &link[R]{row: row, older: t.newest}
	if t.newest == nil {
		t.oldest, t.index = added, map[string]*link[R]{}
	} else {
		t.newest.newer = added
	}
	t.newest, t.index[key] = added, added
}

func (t *table[R]) remove(key string) {
	gone := t.index[key]
	if gone == nil {
		return
	}
	delete(t.index, key)
	if gone.older == nil {
		t.oldest = gone.newer
	} else {
		gone.older.newer = gone.newer
	}
	if gone.newer == nil {
		t.newest = gone.older
	} else {
		gone.newer.older = gone.older
	}
}

// rows ranges from the oldest. The loop may remove the row that it was given.
func (t *table[R]) rows() iter.Seq[*R] {
	return func(yield func(*R) bool) {
		for at := t.oldest; at != nil; at = at.newer {
			if !yield(at.row) {
				return
			}
		}
	}
}

// oldestRow is nil if the table is empty.
func (t *table[R]) oldestRow() *R { return t.first(func(*R) bool { return true }) }

// first returns the oldest row that matches, or nil.
func (t *table[R]) first(match func(*R) bool) *R {
	for row := range t.rows() {
		if match(row) {
			return row
		}
	}
	return nil
}

// where returns a list of its own, so the caller may remove any row as it goes.
func (t *table[R]) where(match func(*R) bool) []*R {
	var found []*R
	for row := range t.rows() {
		if match(row) {
			found = append(found, row)
		}
	}
	return found
}

func (t *table[R]) all() []*R { return t.where(func(*R) bool { return true }) }

func (t *table[R]) keys() []string { return keysOf(t.all()) }

func keysOf[R keyed](rows []*R) []string {
	var keys []string
	for _, row := range rows {
		keys = append(keys, (*row).key())
	}
	return keys
}
