package fuzz

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

var searchDepth = flag.Int("depth", 5, "the longest sequence of the exhaustive search; 0 goes on to the fixed point")

func TestEverySequenceKeepsTheGuarantee(t *testing.T) {
	for _, search := range []struct {
		name  string
		calls []call
	}{{"core", core}, {"commands", commands}, {"guesses", guesses}} {
		t.Run(search.name, func(t *testing.T) { searchAll(t, search.calls, *searchDepth) })
	}
}

func TestShortSequencesOfAllAlphabetsKeepIt(t *testing.T) {
	searchAll(t, slices.Concat(core, commands, guesses), 3)
}

// searchAll is a breadth-first search that merges equal states. Once a round finds
// no new state, it has covered sequences of any length.
func searchAll(t *testing.T, calls []call, maxDepth int) {
	seen, frontier := map[[sha256.Size]byte]bool{newMonitor().fingerprint(): true}, [][]call{nil}
	var steps, depth int
	for ; len(frontier) > 0 && (maxDepth == 0 || depth < maxDepth); depth++ {
		var next [][]call
		for _, path := range frontier {
			for _, c := range calls {
				longer := append(slices.Clip(path), c)
				m := playOrFail(t, longer)
				steps++
				if key := m.fingerprint(); !seen[key] && (maxDepth > 0 || !m.pilesUp()) {
					seen[key], next = true, append(next, longer)
				}
			}
		}
		frontier = next
		t.Logf("depth %d: %d states", depth+1, len(seen))
	}
	t.Logf("%d kinds of call, %d states, %d transitions, depth %d, fixed point: %t", len(calls), len(seen), steps, depth, len(frontier) == 0)
}

func playOrFail(t *testing.T, script []call) *monitor {
	m := newMonitor()
	for _, c := range script {
		if err := m.step(c); err != nil {
			t.Fatalf("%v, after %#v", err, script)
		}
	}
	return m
}

// pilesUp bounds the two things that an alphabet can add to without end: inputs with
// no id, and ended work that has had no wake. It allows one of each.
func (m *monitor) pilesUp() bool {
	return m.anonymous() > 1 || bytes.Contains(m.tr.Snapshot(), []byte(`"unheard":2`))
}

func (m *monitor) anonymous() int {
	return strings.Count(strings.Join(slices.Concat(m.pending, m.inputs), " "), "input-")
}

// fingerprint is the translator's state and the monitor's, but for how they count.
func (m *monitor) fingerprint() [sha256.Size]byte {
	_, state, _ := bytes.Cut(m.tr.Snapshot(), []byte("\n"))
	justExited := len(m.events) > 0 && m.events[len(m.events)-1].Type() == turns.TypeProcessExited
	state = fmt.Appendf(state, "%q %q %q %q %d %d %t", m.gate, m.turn, m.inputs, m.pending, m.items, m.others, justExited)
	return sha256.Sum256(withoutCounting(state))
}

// counting matches the counters that only number things, and the ids made from them. It
// also matches what only counts tokens and money, which no other decision reads.
var counting = regexp.MustCompile(`"(?:seq|exit_seq|turn_count|count|unnamed)":\d+|,"last_text":\d+|"usage":\{[^{}]*\}|"(?:t|i|input-)\d+"`)

// withoutCounting drops the counters, and numbers the ids in order of appearance.
// Every other number stays, and so does which ids are the same.
func withoutCounting(state []byte) []byte {
	var ids []string
	return counting.ReplaceAllFunc(state, func(found []byte) []byte {
		if bytes.Contains(found, []byte(":")) {
			return nil
		}
		if !slices.Contains(ids, string(found)) {
			ids = append(ids, string(found))
		}
		return fmt.Appendf(nil, "%s#%d", bytes.TrimRight(found, `0123456789"`), slices.Index(ids, string(found)))
	})
}

func TestTheFingerprintMergesOnlyWhatCountsAlike(t *testing.T) {
	for _, c := range []struct {
		one, other string
		merged     bool
	}{
		{`{"seq":1,"turn":{"id":"t1"},"in":"t1"}`, `{"seq":90,"turn":{"id":"t12"},"in":"t12"}`, true},
		{`{"turn":{"id":"t2"},"spawned_by":"t2"}`, `{"turn":{"id":"t2"},"spawned_by":"t1"}`, false},
		{`{"phase":1}`, `{"phase":2}`, false},
		{`{"id":"call1"}`, `{"id":"call2"}`, false},
	} {
		if got := bytes.Equal(withoutCounting([]byte(c.one)), withoutCounting([]byte(c.other))); got != c.merged {
			t.Errorf("%s and %s are merged: %t", c.one, c.other, got)
		}
	}
}
