// Package recent remembers the latest keys of a stream, in bounded memory.
package recent

import (
	"cmp"
	"hash/maphash"
)

// Key stands for a list of texts of any length. Two lists share one about once in 2^64.
type Key uint64

var seed = maphash.MakeSeed()

// oddFactor makes the order of the texts count.
const oddFactor = 0x9e3779b97f4a7c15

// KeyOf returns the key of a list of texts.
func KeyOf(parts ...string) Key {
	var key Key
	for _, part := range parts {
		key = key*oddFactor + Key(maphash.String(seed, part))
	}
	return key
}

// defaultKeep is far more rows than a session has between two compactions, and costs a few megabytes.
const defaultKeep = 50_000

// Map holds at least the last Keep keys that were put, and at most twice that. The zero
// value is empty, and keeps 50,000.
type Map[V any] struct {
	Keep       int
	young, old map[Key]V
}

// Get returns the value of a key, and whether it is remembered.
func (m *Map[V]) Get(key Key) (V, bool) {
	if value, known := m.young[key]; known {
		return value, true
	}
	value, known := m.old[key]
	return value, known
}

// Has reports whether a key is remembered.
func (m *Map[V]) Has(key Key) bool {
	_, known := m.Get(key)
	return known
}

// Put remembers a value.
func (m *Map[V]) Put(key Key, value V) {
	if m.young == nil || len(m.young) == cmp.Or(m.Keep, defaultKeep) {
		m.young, m.old = map[Key]V{}, m.young
	}
	m.young[key] = value
}

// Delete forgets a key.
func (m *Map[V]) Delete(key Key) {
	delete(m.young, key)
	delete(m.old, key)
}

// Clear forgets all keys.
func (m *Map[V]) Clear() {
	const worthKeeping = 8 // to empty a larger map takes time, however few keys it has by then
	if m.old = nil; len(m.young) > worthKeeping {
		m.young = nil
	}
	clear(m.young)
}

// Set is a [Map] with no values.
type Set struct {
	Map[struct{}]
}

// Add remembers a key, and reports whether it is new.
func (s *Set) Add(key Key) bool {
	known := s.Has(key)
	s.Put(key, struct{}{})
	return !known
}
