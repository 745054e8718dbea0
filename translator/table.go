package translator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

type keyed interface {
	key() string
}

// table holds rows by key, in the order that they were added. Adding, finding
// and removing take constant time. Its JSON is the list of rows.
type table[R keyed] struct {
	rows  []*R // nil where one was removed
	index map[string]int
}

func (t *table[R]) len() int { return len(t.index) }

func (t *table[R]) get(key string) *R {
	if i, ok := t.index[key]; ok {
		return t.rows[i]
	}
	return nil
}

// add expects a key that the table does not hold.
func (t *table[R]) add(row *R) {
	if t.index == nil {
		t.index = map[string]int{}
	}
	t.index[(*row).key()] = len(t.rows)
	t.rows = append(t.rows, row)
}

func (t *table[R]) remove(key string) {
	i, ok := t.index[key]
	if !ok {
		return
	}
	t.rows[i] = nil
	delete(t.index, key)
	if len(t.rows) > 2*len(t.index) {
		t.rows = slices.DeleteFunc(t.rows, func(row *R) bool { return row == nil })
		for i, row := range t.rows {
			t.index[(*row).key()] = i
		}
	}
}

// where returns a list of its own, so the caller may remove rows as it goes.
func (t *table[R]) where(match func(*R) bool) []*R {
	var found []*R
	for _, row := range t.rows {
		if row != nil && match(row) {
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

// MarshalJSON leaves HTML alone, so that raw tool input comes back byte for byte.
func (t *table[R]) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	err := verbatim(&out).Encode(t.all())
	return out.Bytes(), err
}

// UnmarshalJSON rebuilds the index.
func (t *table[R]) UnmarshalJSON(data []byte) error {
	var rows []*R
	if err := json.Unmarshal(data, &rows); err != nil {
		return err
	}
	*t = table[R]{}
	for i, row := range rows {
		if row == nil || t.get((*row).key()) != nil {
			return fmt.Errorf("row %d is empty or repeated", i)
		}
		t.add(row)
	}
	return nil
}
