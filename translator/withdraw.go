package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file takes inputs back, on the CLI's word that it will not run them.

// The reasons for a drop at which the CLI has said that it will not run the input.
const (
	cancelledReason = "the CLI cancelled it"
	repeatedReason  = "the CLI ignored it, since the conversation has an input with that id"
)

// findInput looks among the pending inputs and those of the open turn.
func (s *state) findInput(id string) *input {
	if s.turn.holdsAny(id) {
		return s.turn.inputs.get(id)
	}
	return s.inputs.pending.get(id)
}

func (s *state) noteCancel(b *dialect.Cancel) {
	if in := s.findInput(b.Input); in != nil {
		s.inputs.setCancelRequest(in, b.ID)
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
		if id, pending := s.inputs.byCancelRequest[b.Request]; pending {
			return []string{id}
		}
		if s.turn != nil && s.turn.claim.isGuess() {
			return keysOf(s.turn.inputs.where(func(in *input) bool { return in.cancelRequest == b.Request }))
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
			t.drop(turns.InputDropped{Input: id, Reason: cancelledReason, Withdrawn: true})
		}
	}
}

// withdrawFromTurn is for an input that a guess has put into the open turn, which it
// cannot leave. A turn with no other input ends, as its cycle will never come.
func (t *Translator) withdrawFromTurn(id string) {
	t.turn.inputs.get(id).withdrawn = true
	if t.turn.claim.isGuess() && t.turn.onlyHolds(func(in *input) bool { return in.withdrawn }) {
		t.endTurn(ending{aborted: true, undelivered: true})
	}
}
