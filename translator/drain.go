package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// suppressing reports that nothing new may be shown. Opening a turn opens the
// gate, so a closed gate also means that no turn is open.
func (t *Translator) suppressing() bool { return t.s.Gate.closed() }

// suppress reports what is not shown. m is the line that held it, if that can
// be a subagent's.
func (t *Translator) suppress(m *dialect.Message, drain turns.DrainSuppressed) {
	if m != nil && m.Child() {
		drain.Source, drain.TaskID = turns.SourceTask, m.Agent
		if w := t.s.Tasks.of(m); w != nil {
			drain.TaskID = w.ID
		}
	}
	drain.Source = cmp.Or(drain.Source, turns.SourceWake)
	ended := t.s.TurnCount
	if t.s.Turn != nil {
		ended--
	}
	if ended > 0 {
		drain.AfterTurn = turnName(ended)
	}
	t.emit(&drain)
}

// suppressMessage gives at least one event, even for a message with no content.
func (t *Translator) suppressMessage(m *dialect.Message, a *dialect.Assistant, duplicate bool) {
	switch {
	case a.Failure != nil:
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainError, Error: t.s.Limits.explain(*a.Failure), Duplicate: duplicate})
	case len(a.Items) == 0:
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	for i := range a.Items {
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainMessage, Item: &a.Items[i]})
	}
}

func (t *Translator) suppressWork(w *work, kind turns.DrainKind) {
	drain := turns.DrainSuppressed{
		Source: turns.SourceTask, Kind: kind, TaskID: w.ID, Text: cmp.Or(w.Info.Summary, w.Info.Description),
	}
	if kind == turns.DrainTaskEnded {
		drain.Error = copyOf(w.Failure)
	}
	t.suppress(nil, drain)
}
