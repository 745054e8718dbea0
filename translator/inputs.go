package translator

import (
	"fmt"
	"strconv"

	"github.com/claudeturns/claudeturns/turns"
)

// inputs is the ledger of accepted inputs that are in no turn yet.
type inputs struct {
	Pending table[input] `json:"pending"`
	// Unnamed counts those that came without an id.
	Unnamed int64 `json:"unnamed"`
}

type input struct {
	ID string `json:"id"`
	// Anonymous says that the id is ours, so the CLI cannot name it.
	Anonymous bool `json:"anonymous,omitempty"`
	// Named says that the CLI has taken it up, and it waits for its turn (rule 1).
	Named bool `json:"named,omitempty"`
	// Foldable says that a root tool result came since it was accepted (rule 3).
	Foldable bool `json:"foldable,omitempty"`
}

func (in input) key() string { return in.ID }

const unnamedPrefix = "input-"

// name marks the pending inputs among ids.
func (l *inputs) name(ids []string) {
	for _, id := range ids {
		if in := l.Pending.get(id); in != nil {
			in.Named = true
		}
	}
}

func (l *inputs) setFoldable(foldable bool) {
	for _, in := range l.Pending.all() {
		in.Foldable = foldable
	}
}

// take removes and returns the inputs that match, oldest first.
func (l *inputs) take(match func(*input) bool) []*input {
	taken := l.Pending.where(match)
	for _, in := range taken {
		l.Pending.remove(in.ID)
	}
	return taken
}

func (t *Translator) inUse(id string) bool {
	return t.s.Inputs.Pending.get(id) != nil || t.s.Turn.holdsAny(id)
}

func (t *Translator) accept(in Input) {
	row := &input{ID: in.ID, Anonymous: in.ID == ""}
	for row.Anonymous && (row.ID == "" || t.inUse(row.ID)) {
		t.s.Inputs.Unnamed++
		row.ID = unnamedPrefix + strconv.FormatInt(t.s.Inputs.Unnamed, 10)
	}
	if t.inUse(row.ID) {
		t.diagnose(turns.CodeDuplicateID, fmt.Sprintf("input %.80q is already pending or in the open turn", row.ID))
		return
	}
	full := t.full(t.s.Inputs.Pending.len(), "pending inputs")
	t.s.Inputs.Pending.add(row)
	t.s.Gate.inputAccepted()
	t.emit(&turns.InputAccepted{Input: row.ID, Text: in.Text, RetryOf: in.RetryOf})
	if full {
		t.drop(row.ID, "too many inputs are pending")
	}
}

func (t *Translator) drop(id, reason string) {
	t.s.forgetInput(id)
	t.emit(&turns.InputDropped{Input: id, Reason: reason})
}

func (s *state) forgetInput(id string) {
	s.Inputs.Pending.remove(id)
	if s.Inputs.Pending.len() == 0 {
		s.Gate.lastInputDropped()
	}
}
