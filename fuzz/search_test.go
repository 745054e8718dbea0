package fuzz

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

var searchDepth = flag.Int("depth", 5, "the longest sequence of the exhaustive search; 0 goes on to the fixed point")

// TestEverySequenceKeepsTheGuarantee is a breadth-first search that merges equal
// states. Once a round finds no new state, it has covered sequences of any length.
func TestEverySequenceKeepsTheGuarantee(t *testing.T) {
	seen, frontier := map[[sha256.Size]byte]bool{newMonitor().fingerprint(): true}, [][]call{nil}
	var steps, depth int
	for ; len(frontier) > 0 && (*searchDepth == 0 || depth < *searchDepth); depth++ {
		var next [][]call
		for _, path := range frontier {
			for _, c := range core {
				longer, m := append(slices.Clip(path), c), newMonitor()
				for _, c := range longer {
					if err := m.step(c); err != nil {
						t.Fatalf("%v, after %#v", err, longer)
					}
				}
				steps++
				// Id-less inputs are the one thing that the alphabet can pile up without end.
				if key := m.fingerprint(); !seen[key] && (*searchDepth > 0 || m.anonymous() <= maxAnonymous) {
					seen[key], next = true, append(next, longer)
				}
			}
		}
		frontier = next
	}
	t.Logf("%d kinds of call, %d states, %d transitions, depth %d, fixed point: %t", len(core), len(seen), steps, depth, len(frontier) == 0)
}

const maxAnonymous = 1

func (m *monitor) anonymous() int {
	return strings.Count(strings.Join(slices.Concat(m.pending, m.inputs), " "), "input-")
}

// fingerprint is the translator's state and the monitor's, but for their digits.
// Digits only number things, and two states that differ only in them behave alike.
func (m *monitor) fingerprint() [sha256.Size]byte {
	_, state, _ := bytes.Cut(m.tr.Snapshot(), []byte("\n"))
	state = fmt.Append(state, m.gate, m.turn, m.inputs, m.pending)
	state = slices.DeleteFunc(state, func(c byte) bool { return c >= '0' && c <= '9' })
	justExited := len(m.events) > 0 && m.events[len(m.events)-1].Type() == turns.TypeProcessExited
	return sha256.Sum256(fmt.Append(state, m.items, m.others, justExited))
}
