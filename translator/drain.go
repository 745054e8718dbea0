package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// suppress reports what is not shown. m is the line that held it, if that can
// be a subagent's.
func (t *Translator) suppress(m *dialect.Message, drain turns.DrainSuppressed) {
	if m != nil && m.Child() {
		drain.Source, drain.TaskID = turns.SourceTask, m.Agent
		if w := t.tasks.of(m); w != nil {
			drain.TaskID = w.id
		}
	}
	drain.Source = cmp.Or(drain.Source, turns.SourceWake)
	ended := t.turnCount
	if t.turn != nil {
		ended--
	}
	if ended > 0 {
		drain.AfterTurn = turnName(ended)
	}
	t.out.emit(&drain)
}

// suppressMessage gives at least one event, even for a message with no content.
func (t *Translator) suppressMessage(m *dialect.Message, a *dialect.Assistant, duplicate bool) {
	switch {
	case a.Failure != nil:
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainError, Error: t.limits.explain(*a.Failure), Duplicate: duplicate})
	case len(a.Items) == 0:
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	for i := range a.Items {
		t.plan.callSuppressed(a.Items[i].Tool, !m.Child())
		t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainMessage, Item: &a.Items[i]})
	}
}

func (t *Translator) suppressWork(w *work, kind turns.DrainKind) {
	drain := turns.DrainSuppressed{
		Source: turns.SourceTask, Kind: kind, TaskID: w.id, Text: cmp.Or(w.info.Summary, w.info.Description),
	}
	if kind == turns.DrainTaskEnded {
		drain.Error = copyOf(w.failure)
	}
	t.suppress(nil, drain)
}
