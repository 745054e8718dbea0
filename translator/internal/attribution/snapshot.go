package attribution

import (
	"errors"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// Snapshot is the tracker's parts of a snapshot.
type Snapshot struct {
	Wakes   Wakes
	Process Process
	Cycle   CycleSnapshot
	Turn    *TurnSnapshot
	Inputs  InputsSnapshot
}

// CycleSnapshot stores a [Cycle].
type CycleSnapshot struct {
	Phase        phase    `json:"phase,omitempty"`
	Overlaps     bool     `json:"overlaps,omitempty"`
	Trailing     bool     `json:"trailing,omitempty"`
	ErrorPrinted bool     `json:"error_seen,omitempty"`
	Kept         []string `json:"kept,omitempty"`
	Doubt        doubt    `json:"doubt,omitempty"`
	Held         bool     `json:"held,omitempty"`
	OnlyInit     bool     `json:"only_init,omitempty"`
}

// TurnSnapshot stores a [Turn]. Guess, Begun and Folding are its claim.
type TurnSnapshot struct {
	ID            string   `json:"id"`
	Holds         []*Input `json:"holds,omitempty"`
	Guess         bool     `json:"guess,omitempty"`
	InterruptSent bool     `json:"asked,omitempty"`
	Begun         bool     `json:"begun,omitempty"`
	Folding       bool     `json:"tool_returned,omitempty"`
}

// InputsSnapshot stores the pending inputs.
type InputsSnapshot struct {
	Pending     []Input  `json:"pending"`
	Deferred    []string `json:"deferred,omitempty"`
	Unnamed     int64    `json:"unnamed"`
	FoldGuessed bool     `json:"fold_guessed,omitempty"`
}

// storedMarks says on which side of each of the ledger's marks a pending input is. It is set only in a snapshot.
type storedMarks struct {
	Named           bool `json:"named,omitempty"`
	Foldable        bool `json:"foldable,omitempty"`
	Due             bool `json:"due,omitempty"`
	LeftOut         bool `json:"skipped,omitempty"`
	BeforeInterrupt bool `json:"before_interrupt,omitempty"`
}

// Snapshot shares memory with the tracker.
func (a *Tracker) Snapshot() Snapshot {
	c := a.Cycle
	s := Snapshot{Wakes: a.wakes, Process: a.process, Inputs: a.inputs.snapshot(), Cycle: CycleSnapshot{
		Phase: c.phase, Overlaps: c.owed == overlapped, Trailing: c.owed == trailing, ErrorPrinted: c.ErrorPrinted, Kept: c.Kept, Doubt: c.doubt, Held: c.Held,
		OnlyInit: c.onlyInit,
	}}
	if u := a.turn; u != nil {
		s.Turn = &TurnSnapshot{
			ID: u.id, Holds: u.inputs.All(), InterruptSent: u.interruptSent, Guess: u.claim.isGuess(), Begun: u.claim.begun(), Folding: u.claim == folding,
		}
	}
	return s
}

func (l *inputs) snapshot() InputsSnapshot {
	s := InputsSnapshot{Deferred: l.deferred.Keys(), Unnamed: l.unnamedCount, FoldGuessed: l.foldGuessed}
	for in := range l.pending.Rows() {
		row := *in
		row.storedMarks = storedMarks{
			Named: l.named.Get(in.ID) != nil, Foldable: in.serial <= l.foldableUpTo, Due: in.serial <= l.dueUpTo,
			LeftOut: in.serial <= l.leftOutUpTo, BeforeInterrupt: in.Anonymous && in.serial <= l.interruptedUpTo,
		}
		s.Pending = append(s.Pending, row)
	}
	return s
}

// Restore is the inverse of [Tracker.Snapshot].
func (a *Tracker) Restore(s Snapshot) error {
	a.wakes, a.process, a.Cycle, a.inputs = s.Wakes, s.Process, s.Cycle.restore(), s.Inputs.restore()
	switch {
	case !slices.Contains([]phase{idle, prelude, running, afterTool}, a.Cycle.phase):
		return fmt.Errorf("unknown phase %.40q", a.Cycle.phase)
	case a.WaitingCount() != len(s.Inputs.Pending)+len(s.Inputs.Deferred):
		return errors.New("a row is repeated")
	case a.IsPending("") || s.Turn != nil && s.Turn.ID == "":
		return errors.New("an input or the open turn has no id")
	case s.Turn == nil:
		return nil
	}
	a.turn = &Turn{id: s.Turn.ID, claim: s.Turn.claim(), interruptSent: s.Turn.InterruptSent}
	return a.turn.inputs.Restore(s.Turn.Holds)
}

func (s CycleSnapshot) restore() Cycle {
	c := Cycle{phase: s.Phase, doubt: s.Doubt, ErrorPrinted: s.ErrorPrinted, Kept: s.Kept, Held: s.Held, onlyInit: s.OnlyInit}
	switch {
	case s.Trailing && c.phase == idle:
		c.owed = trailing
	case s.Overlaps && c.phase != idle:
		c.owed = overlapped
	}
	return c
}

func (s *TurnSnapshot) claim() claim {
	switch {
	case !s.Guess && s.Begun:
		return confirmed
	case !s.Guess:
		return promised
	case !s.Begun:
		return awaited
	case s.Folding:
		return folding
	}
	return guessed
}

func (s InputsSnapshot) restore() inputs {
	l := inputs{unnamedCount: s.Unnamed, foldGuessed: s.FoldGuessed}
	for _, id := range s.Deferred {
		l.deferred.Add(&Input{ID: id})
	}
	for _, in := range s.Pending {
		marks := in.storedMarks
		in.storedMarks, in.Priority = storedMarks{}, knownPriority(in.Priority)
		l.add(&in)
		if marks.Named {
			l.markNamed(in.ID)
		}
		if marks.Foldable {
			l.foldableUpTo = in.serial
		}
		if marks.Due {
			l.dueUpTo = in.serial
		}
		if marks.LeftOut {
			l.leftOutUpTo = in.serial
		}
		if marks.BeforeInterrupt {
			l.interruptedUpTo = in.serial
		}
	}
	return l
}

// RecoverInput is [Tracker.Accept] for a stored event.
func (a *Tracker) RecoverInput(b *turns.InputAccepted) {
	output.RaiseCounter(&a.inputs.unnamedCount, b.Input, unnamedPrefix)
	a.Accept(&dialect.Prompt{ID: b.Input}, b.Command())
}
