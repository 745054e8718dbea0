package view

import (
	"encoding/json"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Change is all that one event did to a view. It points into the view, so use it before the next event.
type Change struct {
	Seq int64 `json:"seq"`
	// Turns and Entries are those that are new or have changed. A new one is the last of its list.
	// In JSON they come without the entries that they hold.
	Turns   []*Turn  `json:"turns,omitempty"`
	Entries []*Entry `json:"entries,omitempty"`
	Delta   Delta    `json:"delta,omitzero"`
	Set     Parts    `json:"set,omitzero"`
}

// Delta is text that has been added to the item of an entry.
type Delta struct {
	Entry string `json:"entry"`
	Text  string `json:"text"`
}

// Parts has the fields of a [Thread] that an event has set, under the same names. The others are zero.
type Parts struct {
	Title    *string               `json:"title,omitempty"`
	HasTitle bool                  `json:"has_title,omitempty"`
	Began    *time.Time            `json:"began,omitempty"`
	Latest   *time.Time            `json:"latest,omitempty"`
	LastTurn *string               `json:"last_turn,omitempty"`
	Outcome  *Outcome              `json:"outcome,omitempty"`
	Session  *turns.SessionUpdated `json:"session,omitempty"`
	Limits   *turns.LimitsUpdated  `json:"limits,omitempty"`
	Plan     *[]turns.Step         `json:"plan,omitempty"`
	Tasks    *[]*Task              `json:"tasks,omitempty"`
	Totals   *Totals               `json:"totals,omitempty"`
	Queued   *[]*Prompt            `json:"queued,omitempty"`
	Requests *[]*Request           `json:"requests,omitempty"`
}

// MarshalJSON leaves out what the turns and the entries hold, which earlier changes have had.
func (c Change) MarshalJSON() ([]byte, error) {
	type plain Change
	bare := plain{Seq: c.Seq, Delta: c.Delta, Set: c.Set}
	for _, turn := range c.Turns {
		alone := *turn
		alone.Entries, alone.After, alone.Drain = nil, nil, nil
		bare.Turns = append(bare.Turns, &alone)
	}
	for _, entry := range c.Entries {
		alone := *entry
		alone.Entries = nil
		bare.Entries = append(bare.Entries, &alone)
	}
	return json.Marshal(bare)
}
