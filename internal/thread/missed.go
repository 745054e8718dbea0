package thread

import (
	"bytes"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file keeps what the model should have heard and has not: a prompt or a wake's news that an abort has
// erased, and what a CLI had not saved when it died. The next prompt or retry carries it. A message of its own
// would be simpler, but the CLI calls no prompt hook for one that is only context, so it would get past a guard.

// saveGrace is how long a CLI may take to save what a cycle has taken up. It takes about a tenth of that.
const saveGrace = time.Second

type missed struct {
	// lost is what the next prompt carries, oldest first. News has no id.
	lost []dialect.Input
	// inputs and reports are what the running CLI has, and may not have saved.
	inputs  []unsaved
	reports reports
}

type unsaved struct {
	dialect.Input
	// takenAt is when a cycle took it up, or zero.
	takenAt time.Time
}

func (u unsaved) isTaken() bool { return !u.takenAt.IsZero() }

func (u unsaved) isSavedBy(now time.Time) bool { return u.isTaken() && now.Sub(u.takenAt) >= saveGrace }

// lose takes an input, with what it carried.
func (m *missed) lose(in dialect.Input) {
	m.lost = append(append(m.lost, in.Earlier...), dialect.Input{ID: in.ID, Text: in.Text, Files: in.Files})
}

// takeBack is for an input that has not reached the conversation, and will not. It takes nil.
func (m *missed) takeBack(carrier *attempt) {
	if carrier != nil {
		m.lost = slices.Concat(carrier.standsFor, m.lost)
	}
}

// forget is for an input that the host has withdrawn.
func (m *missed) forget(id string) {
	m.lost = slices.DeleteFunc(m.lost, func(in dialect.Input) bool { return in.ID == id })
}

// putInFront returns a prompt that carries all that is lost, but for what it says again by itself, as a retry may.
func (m *missed) putInFront(in dialect.Input) dialect.Input {
	own := append(slices.Clone(in.Earlier), in)
	isRepeated := func(lost dialect.Input) bool {
		return slices.ContainsFunc(own, func(said dialect.Input) bool { return saysTheSame(said, lost) })
	}
	in.Earlier = slices.Concat(slices.DeleteFunc(slices.Clone(m.lost), isRepeated), in.Earlier)
	return in
}

func saysTheSame(a, b dialect.Input) bool {
	return a.Text == b.Text && slices.EqualFunc(a.Files, b.Files, func(a, b dialect.File) bool { return bytes.Equal(a.Data, b.Data) })
}

// observe takes each event, before the ledger does.
func (m *missed) observe(e turns.Event, inputs *ledger, now time.Time) {
	m.reports.observe(e, now)
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		m.watch(inputs, b.Inputs...)
	case *turns.InputJoined:
		m.watch(inputs, b.Input)
	case *turns.InputDropped:
		m.takeBack(inputs.open[b.Input])
	case *turns.ItemStarted:
		if e.Turn != "" && b.Item.Kind != turns.KindCompaction { // the model answers, so it has heard
			m.inputs = nil
		}
	case *turns.TurnCompleted:
		m.endTurn(b, inputs)
	case *turns.Notice:
		switch b.Kind {
		case turns.NoticeErased:
			m.lost = append(m.lost, m.reports.erased(b.Text)...)
		case turns.NoticeContextCleared:
			m.lost, m.inputs = nil, nil
		}
	}
}

// watch passes over a slash command, which would mean nothing as part of another prompt.
func (m *missed) watch(inputs *ledger, ids ...string) {
	for _, id := range ids {
		if a := inputs.open[id]; a != nil && a.ID != "" && (a.IsPrompt() || a.ContextOnly) {
			m.inputs = append(m.inputs, unsaved{Input: a.Input})
		}
	}
}

func (m *missed) endTurn(end *turns.TurnCompleted, inputs *ledger) {
	var stillUnsaved []unsaved
	for _, u := range m.inputs {
		switch isInTurn := slices.Contains(end.Inputs, u.ID); {
		case slices.Contains(end.Requeued, u.ID):
		case isInTurn && end.Undelivered && end.Status == turns.StatusInterrupted:
			m.lose(u.Input)
		case isInTurn && end.Undelivered: // it has failed, and only a retry sends it again
			m.takeBack(inputs.open[u.ID])
		case isInTurn && end.Local && u.IsPrompt(): // a hook has blocked it, with all that it carried
		default:
			stillUnsaved = append(stillUnsaved, u)
		}
	}
	m.inputs = stillUnsaved
}

// update is for each step, since no event says that a cycle has begun.
func (m *missed) update(isBusy bool, now time.Time) {
	for i, u := range m.inputs {
		if isBusy && !u.isTaken() {
			m.inputs[i].takenAt = now
		}
	}
	m.inputs = slices.DeleteFunc(m.inputs, func(u unsaved) bool { return u.isSavedBy(now) })
}

// exited follows the events of an exit. At the end of its input, and at SIGTERM, a CLI saves all that it has taken up.
func (m *missed) exited(status int, now time.Time) {
	const sigterm = 15
	isOrderly := status == 0 || status == 128+sigterm || status == -sigterm // the last is a launcher's
	for _, u := range append(m.inputs, m.reports.all()...) {
		if !u.isSavedBy(now) && (!isOrderly || !u.isTaken()) {
			m.lose(u.Input)
		}
	}
	*m = missed{lost: m.lost}
}
