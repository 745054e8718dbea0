package translator_test

import (
	"bytes"
	"testing"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

func TestCatchUp(t *testing.T) {
	live := start(t, "accept a", initLine, begins("m"), delta("He"))
	snapshot := live.Snapshot()
	deltas := live.do(delta("llo, "), delta("wörld"))
	caughtUp := func(events ...turns.Event) (*translator.Translator, error) {
		tr, err := translator.Restore(snapshot, translator.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return tr, tr.CatchUp(events)
	}
	if tr, err := caughtUp(deltas...); err != nil || !bytes.Equal(tr.Snapshot(), live.Snapshot()) {
		t.Errorf("%v, with\n%s\nwant\n%s", err, tr.Snapshot(), live.Snapshot())
	}
	for name, e := range map[string]turns.Event{
		"a gap":        deltas[1],
		"no delta":     {Seq: deltas[0].Seq, Body: &turns.TurnCompleted{}},
		"no body":      {Seq: deltas[0].Seq},
		"another item": {Seq: deltas[0].Seq, Body: &turns.ItemDelta{ItemID: "other", Text: "x"}},
	} {
		if tr, err := caughtUp(e); err == nil || !bytes.Equal(tr.Snapshot(), snapshot) {
			t.Errorf("%s gives %v, and\n%s", name, err, tr.Snapshot())
		}
	}
}
