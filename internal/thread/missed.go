package thread

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file keeps what the model should have heard and has not, and the next prompt or retry carries it. A message
// of its own would be simpler, but the CLI calls no prompt hook for one that is only context, so it would get past a guard.
//
//	An input or a report is   from                                  until
//	unsaved                   its turn's start, or its arrival      the model answers, or a cycle has had it for saveGrace
//	lost                      an erasure, an exit or the budget     a prompt is written that carries it
//	carried                   then                                  that prompt is saved. If it is not, this is lost again.
//
// With the CLI's mirror there is no need to guess: an input is saved when that has it.

const (
	// saveGrace is how long a CLI may take to save what a cycle has taken up. It takes about a tenth of that.
	saveGrace = time.Second
	// maxSetbacks ends the carrying of something that may itself be what kills the CLI, or is too large.
	maxSetbacks = 5
)

var errGaveUp = errors.New("a prompt or a report that the model has missed could not be delivered, and is given up")

type missed struct {
	// lost is what the next prompt carries, oldest first.
	lost []lost
	// inputs and reports are those that are unsaved.
	inputs  []unsaved
	reports reports
	// awaitsMirror says that an input is saved when the mirror has it, and no sooner.
	awaitsMirror bool
}

// lost has only a text and files, and for a prompt its id.
type lost struct {
	dialect.Input
	// Setbacks counts the prompts that failed to deliver it, but for those that were aborted or withdrawn.
	Setbacks int `json:",omitempty"`
	// CarriedBy is set in a snapshot, to the input that was on its way with it.
	CarriedBy string `json:",omitempty"`
	// IsOld says that it was lost before the latest CLI started.
	IsOld bool `json:",omitempty"`
}

type unsaved struct {
	dialect.Input
	carried []lost
	// takenAt is when a cycle took it up, or zero.
	takenAt time.Time
	isRetry bool
}

func (u unsaved) isTaken() bool { return !u.takenAt.IsZero() }

func (u unsaved) isSavedBy(now time.Time) bool { return u.isTaken() && now.Sub(u.takenAt) >= saveGrace }

// asLost returns what it carried, and then itself, unless it only said one of those again.
func (u unsaved) asLost() []lost {
	all := slices.Clone(u.carried)
	for _, in := range append(slices.Clone(u.Earlier), u.Input) {
		if !slices.ContainsFunc(u.carried, func(carried lost) bool { return carried.isSaidBy(in) }) {
			all = append(all, lost{Input: dialect.Input{ID: in.ID, Text: in.Text, Files: in.Files}})
		}
	}
	return all
}

func (l lost) isSaidBy(in dialect.Input) bool {
	return l.Text == in.Text && slices.EqualFunc(l.Files, in.Files, func(a, b dialect.File) bool { return bytes.Equal(a.Data, b.Data) })
}

func withSetback(all []lost) []lost {
	all = slices.Clone(all)
	for i := range all {
		all[i].Setbacks++
	}
	return all
}

func (m *missed) noteNewCLI() {
	for i := range m.lost {
		m.lost[i].IsOld = true
	}
}

// forget is for an input that the host has withdrawn.
func (m *missed) forget(id string) {
	m.lost = slices.DeleteFunc(m.lost, func(l lost) bool { return l.ID == id })
}

// noteSaved takes an id that the mirror has.
func (m *missed) noteSaved(id string) {
	if i := slices.IndexFunc(m.inputs, func(u unsaved) bool { return u.ID == id }); i >= 0 {
		m.inputs = m.inputs[i+1:]
	}
	m.lost = slices.DeleteFunc(m.lost, func(l lost) bool { return l.ID == id || l.CarriedBy == id })
}

func carriedBy(id string, all []lost) []lost {
	all = slices.Clone(all)
	for i := range all {
		all[i].CarriedBy = id
	}
	return all
}

// giveUp reports whether there was anything to give up.
func (m *missed) giveUp() bool {
	before := len(m.lost)
	m.lost = slices.DeleteFunc(m.lost, func(l lost) bool { return l.Setbacks >= maxSetbacks })
	return len(m.lost) < before
}

// carry returns the line of a prompt with all in front of it that fits, and what that is. encode returns nil for a line that is too large.
func (m *missed) carry(in dialect.Input, encode func(dialect.Input) []byte) (line []byte, carried []lost) {
	all := m.lost
	m.lost = nil
	if line = encode(withInFront(in, all)); line != nil {
		return line, all
	}
	for _, one := range all {
		if longer := encode(withInFront(in, append(carried, one))); longer != nil {
			line, carried = longer, append(carried, one)
		} else {
			m.lost = append(m.lost, withSetback([]lost{one})...)
		}
	}
	return line, carried
}

// withInFront leaves out what the prompt says again by itself, as a retry may.
func withInFront(in dialect.Input, all []lost) dialect.Input {
	var front []dialect.Input
	for _, one := range all {
		if !one.isSaidBy(in) && !slices.ContainsFunc(in.Earlier, one.isSaidBy) {
			front = append(front, one.Input)
		}
	}
	in.Earlier = append(front, in.Earlier...)
	return in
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
		if a := inputs.open[b.Input]; a != nil {
			m.lost = slices.Concat(a.carried, m.lost)
		}
	case *turns.ItemStarted:
		if e.Turn != "" && b.Item.Kind != turns.KindCompaction && !m.awaitsMirror { // the model answers, so it has heard
			m.inputs = nil
		}
	case *turns.TurnCompleted:
		m.endTurn(b)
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
		if a := inputs.open[id]; a != nil && a.ID != "" && !a.isSaved && (a.IsPrompt() || a.ContextOnly) {
			m.inputs = append(m.inputs, unsaved{Input: a.Input, carried: a.carried, isRetry: a.retryOf != ""})
		}
	}
}

func (m *missed) endTurn(end *turns.TurnCompleted) {
	var stillUnsaved []unsaved
	for _, u := range m.inputs {
		switch isInTurn := slices.Contains(end.Inputs, u.ID); {
		case slices.Contains(end.Requeued, u.ID):
		case isInTurn && end.Undelivered && end.Status == turns.StatusInterrupted:
			m.lost = append(m.lost, u.asLost()...)
		case isInTurn && end.Undelivered && failedForBudget(end) && !u.isRetry: // a queue fails one by one, and only the last has a retry
			m.lost = append(m.lost, u.asLost()...)
		case isInTurn && end.Undelivered: // it has failed, and only a retry sends it again
			m.lost = slices.Concat(withSetback(u.carried), m.lost)
		case isInTurn && end.Local && u.IsPrompt():
			m.lost = slices.Concat(afterBlock(u.carried), m.lost)
		case isInTurn && end.Usage != nil && m.awaitsMirror: // a turn's rows come before its result
		default:
			stillUnsaved = append(stillUnsaved, u)
		}
	}
	m.inputs = stillUnsaved
}

// afterBlock is what is left of all that a prompt carried, if a hook has refused that. Any part may have been the
// cause, and would get each later prompt refused too. So only news, which no person can send again, gets one more try.
func afterBlock(carried []lost) (left []lost) {
	for _, one := range carried {
		if one.ID == "" {
			one.Setbacks = max(one.Setbacks+1, maxSetbacks-1)
			left = append(left, one)
		}
	}
	return left
}

// update is for each step, since no event says that a cycle has begun.
func (m *missed) update(isBusy bool, now time.Time) {
	for i, u := range m.inputs {
		if isBusy && !u.isTaken() && !m.awaitsMirror {
			m.inputs[i].takenAt = now
		}
	}
	m.inputs = slices.DeleteFunc(m.inputs, func(u unsaved) bool { return u.isSavedBy(now) })
}

// lostAtExit is what an exit would lose. An orderly one saves all that a cycle has taken up, if only on its own machine.
func (m *missed) lostAtExit(isOrderly bool, now time.Time) (all []lost) {
	for _, u := range slices.Concat(m.inputs, m.reports.all()) {
		if !u.isSavedBy(now) && (!isOrderly || !u.isTaken() || m.awaitsMirror) {
			all = append(all, carriedBy(u.ID, withSetback(u.asLost()))...)
		}
	}
	return all
}

// exited follows the events of an exit. A CLI ends in order at the end of its input, and at SIGTERM.
func (m *missed) exited(status int, now time.Time) {
	m.lost = append(m.lost, m.lostAtExit(status == 0 || isSIGTERM(status), now)...)
	m.inputs, m.reports = nil, reports{}
}

func isSIGTERM(status int) bool {
	const sigterm = 15
	return status == 128+sigterm || status == -sigterm // the last is a launcher's
}

// toSave is what is lost by the time that a snapshot is read, since the CLI is then gone, by SIGTERM if its host has died.
func (m *missed) toSave(inputs *ledger, pending []string, now time.Time) (all []lost) {
	for _, id := range pending {
		if a := inputs.open[id]; a != nil {
			all = append(all, carriedBy(id, a.carried)...)
		}
	}
	return slices.Concat(all, m.lost, m.lostAtExit(true, now))
}
