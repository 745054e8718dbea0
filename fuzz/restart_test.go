package fuzz

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

func TestRestoringAfterEveryCallChangesNoEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script, m := anyRun.Draw(t, "calls"), newMonitor()
		for _, c := range script {
			m.run(t, c)
			var err error
			if m.tr, err = translator.Restore(m.tr.Snapshot(), translator.Options{}); err != nil {
				t.Fatalf("after %v: %v", c, err)
			}
		}
		same(t, "events", play(t, script).events, m.events)
	})
}

// The monitor has seen the stored events, so it finds a reused id, a gap in the
// numbers, a falling total or a gate that has moved.
func TestRecoverGoesOnFromAnyPrefixOfEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := play(t, anyRun.Draw(t, "before")).events
		stored := events[:evenly(t, "prefix", len(events)+1)]
		if rapid.Bool().Draw(t, "without deltas") {
			stored = slices.DeleteFunc(stored, func(e turns.Event) bool { return e.Type() == turns.TypeItemDelta })
		}
		m := newMonitor()
		m.checker.AllowGaps = true
		for _, e := range stored {
			if err := m.observe(e); err != nil {
				t.Fatalf("the stored events: %v", err)
			}
		}
		var err error
		if m.tr, err = translator.Recover(stored, translator.Options{}); err != nil {
			t.Fatalf("%v", err)
		}
		if err := m.checkState(call{}); err != nil {
			t.Fatalf("%v", err)
		}
		m.checker.AllowGaps = false
		m.run(t, exit)
		m.run(t, anyRun.Draw(t, "after")...)
	})
}
