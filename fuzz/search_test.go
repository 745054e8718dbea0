package fuzz

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

var searchDepth = flag.Int("depth", 5, "the longest sequence of the exhaustive search; 0 goes on to the fixed point")

func TestEverySequenceKeepsTheGuarantee(t *testing.T) {
	for _, search := range []struct {
		name  string
		calls []call
	}{{"core", core}, {"commands", commands}, {"guesses", guesses}, {"aborts", aborts}} {
		t.Run(search.name, func(t *testing.T) { searchAll(t, search.calls, *searchDepth) })
	}
}

func TestShortSequencesOfAllAlphabetsKeepIt(t *testing.T) {
	searchAll(t, slices.Concat(core, commands, guesses, aborts), 3)
}

// searchAll is a breadth-first search that merges equal states. Once a round finds
// no new state, it has covered sequences of any length.
func searchAll(t *testing.T, calls []call, maxDepth int) {
	shows := func(text string) bool {
		return slices.ContainsFunc(calls, func(c call) bool { return strings.Contains(c.line, text) })
	}
	versioned, putsBack := shows("claude_code_version"), shows(putsBack)
	seen, frontier := map[[sha256.Size]byte]bool{newMonitor().fingerprint(versioned, putsBack): true}, [][]call{nil}
	var steps, depth int
	for ; len(frontier) > 0 && (maxDepth == 0 || depth < maxDepth); depth++ {
		var next [][]call
		for _, path := range frontier {
			reached := play(t, path)
			snapshot := reached.tr.Snapshot()
			for _, c := range calls {
				longer := append(slices.Clip(path), c)
				m, err := stepFrom(snapshot, reached.events, c)
				if err != nil {
					t.Fatalf("%v, after %#v", err, longer)
				}
				steps++
				if key := m.fingerprint(versioned, putsBack); !seen[key] && (maxDepth > 0 || !m.pilesUp(versioned)) {
					seen[key], next = true, append(next, longer)
				}
			}
		}
		frontier = next
		t.Logf("depth %d: %d states", depth+1, len(seen))
	}
	t.Logf("%d kinds of call, %d states, %d transitions, depth %d, fixed point: %t", len(calls), len(seen), steps, depth, len(frontier) == 0)
}

// stepFrom makes one call on a copy of a state, which is cheaper than reaching it again.
func stepFrom(snapshot []byte, past []turns.Event, c call) (*monitor, error) {
	tr, err := translator.Restore(snapshot, translator.Options{})
	if err != nil {
		return nil, err
	}
	m := &monitor{tr: tr, gate: translator.GateOpen}
	for _, e := range past {
		if err := m.observe(e); err != nil {
			return nil, err
		}
	}
	return m, m.step(c)
}

// pilesUp bounds the two things that an alphabet can add to without end: inputs with
// no id, and ended work that has had no wake. It allows one of each.
func (m *monitor) pilesUp(versioned bool) bool {
	return m.anonymous() > 1 || versioned && bytes.Contains(m.tr.Snapshot(), []byte(`"unheard":2`))
}

func (m *monitor) anonymous() int {
	return strings.Count(strings.Join(slices.Concat(m.pending, m.inputs), " "), "input-")
}

// fingerprint is the translator's state and the monitor's, but for how they count.
// versioned says that the alphabet names a version of the CLI, and putsBack that it has such a CLI.
func (m *monitor) fingerprint(versioned, putsBack bool) [sha256.Size]byte {
	_, state, _ := bytes.Cut(m.tr.Snapshot(), []byte("\n"))
	if !versioned { // then ended work decides nothing but State.WakeMayFollow
		state = withoutField(state, "wakes", "gate")
	}
	state = onlyForHolding.ReplaceAll(state, nil)
	if !putsBack {
		state = onlyForPutBacks.ReplaceAll(state, nil)
	}
	justExited := len(m.events) > 0 && m.events[len(m.events)-1].Type() == turns.TypeProcessExited
	state = fmt.Appendf(state, "%q %q %q %q %d %d %t", m.gate, m.turn, m.inputs, m.pending, m.items, m.others, justExited)
	return sha256.Sum256(withoutCounting(state))
}

var (
	// onlyForHolding matches the field that decides nothing but whether a cycle is surely a wake.
	onlyForHolding = regexp.MustCompile(`,?"untracked_input":true`)
	// onlyForPutBacks matches those that otherwise count only with a CLI that puts cycles back.
	onlyForPutBacks = regexp.MustCompile(`,?"(sent_now":true|unfinished":\{[^}]*\})`)
)

// withoutField cuts a field of the snapshot, up to the next. It goes by the last of that
// name, since a task has a "usage" of its own.
func withoutField(state []byte, field, next string) []byte {
	start := bytes.LastIndex(state, []byte(`"`+field+`":`))
	if start < 0 {
		return state
	}
	length := bytes.Index(state[start:], []byte(`"`+next+`":`))
	return slices.Concat(state[:start], state[start+length:])
}

// withoutCounting drops the counters that only number things, and numbers the ids made
// from them in order of appearance. Every other number stays, and so does which ids are
// the same. It also drops what only counts tokens and money, which no other decision reads.
func withoutCounting(state []byte) []byte {
	state = withoutField(state, "usage", "limits")
	var ids []string
	parts := strings.Split(string(state), `"`) // every second one is inside quotes
	for i := 1; i+1 < len(parts); i += 2 {
		stem := strings.TrimRight(parts[i], digits)
		switch {
		case slices.Contains([]string{"seq", "exit_seq", "turn_count", "count", "unnamed", "last_text"}, parts[i]):
			parts[i+1] = strings.TrimLeft(parts[i+1], ":"+digits)
		case stem != parts[i] && (stem == "t" || stem == "i" || stem == "input-"):
			if !slices.Contains(ids, parts[i]) {
				ids = append(ids, parts[i])
			}
			parts[i] = stem + "#" + strconv.Itoa(slices.Index(ids, parts[i]))
		}
	}
	return []byte(strings.Join(parts, `"`))
}

const digits = "0123456789"

func TestTheFingerprintMergesOnlyWhatCountsAlike(t *testing.T) {
	for _, c := range []struct {
		one, other string
		merged     bool
	}{
		{`{"seq":1,"turn":{"id":"t1"},"in":"t1"}`, `{"seq":90,"turn":{"id":"t12"},"in":"t12"}`, true},
		{`{"turn":{"id":"t2"},"spawned_by":"t2"}`, `{"turn":{"id":"t2"},"spawned_by":"t1"}`, false},
		{`{"usage":{"cost":1},"limits":{}}`, `{"usage":{"cost":2},"limits":{}}`, true},
		{`{"tasks":{"usage":{}},"plan":1,"usage":{},"limits":{}}`, `{"tasks":{"usage":{}},"plan":2,"usage":{},"limits":{}}`, false},
		{`{"phase":1}`, `{"phase":2}`, false},
		{`{"id":"call1"}`, `{"id":"call2"}`, false},
	} {
		if got := bytes.Equal(withoutCounting([]byte(c.one)), withoutCounting([]byte(c.other))); got != c.merged {
			t.Errorf("%s and %s are merged: %t", c.one, c.other, got)
		}
	}
}
