package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file takes inputs back, on the CLI's word that it will not run them.

// findInput looks among the pending inputs and those of the open turn.
func (s *state) findInput(id string) *input {
	if s.turn.holdsAny(id) {
		return s.turn.inputs.get(id)
	}
	return s.inputs.pending.get(id)
}

func (s *state) noteCancel(b *dialect.Cancel) {
	if in := s.findInput(b.Input); in != nil {
		in.cancelRequest = b.ID
	}
}

// withdrawnBy returns the ids of the inputs that a reply is about.
func (s *state) withdrawnBy(b *dialect.Withdrawal) []string {
	ids := b.Inputs
	switch {
	case b.WholeQueue && s.cycle.phase != idle:
		// An idle CLI may have begun on one of them, and the reply cannot name these.
		ids = append(ids, keysOf(s.inputs.anonymous.where(func(in *input) bool { return in.serial <= s.inputs.interruptedUpTo }))...)
	case len(ids) == 0 && b.Request != "":
		asked := func(in *input) bool { return in.cancelRequest == b.Request }
		if in := s.inputs.pending.first(asked); in != nil {
			return []string{in.id}
		}
		if s.turn != nil {
			return keysOf(s.turn.inputs.where(asked))
		}
	}
	return ids
}

func (t *Translator) withdrawal(b *dialect.Withdrawal) {
	for _, id := range t.withdrawnBy(b) {
		switch {
		case t.turn.holdsAny(id):
			t.withdrawFromTurn(id)
		case t.inputs.pending.get(id) != nil:
			t.dropCancelled(id, true)
		}
	}
}

func (t *Translator) dropCancelled(id string, byHost bool) {
	t.drop(turns.InputDropped{Input: id, Reason: "the CLI cancelled it", Withdrawn: byHost})
}

// withdrawFromTurn is for an input that a guess has put into the open turn, which it
// cannot leave. A turn with no other input ends, as its cycle will never come.
func (t *Translator) withdrawFromTurn(id string) {
	t.turn.inputs.get(id).withdrawn = true
	if t.turn.claim.isGuess() && t.turn.onlyHolds(func(in *input) bool { return in.withdrawn }) {
		t.endTurn(ending{aborted: true, undelivered: true})
	}
}
