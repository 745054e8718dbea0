// Package gate holds the guarantee: after a failed or interrupted turn, no turn starts without
// an input. It answers two questions, [Gate.MayStartTurn] and [Gate.Suppresses]. The first is asked by
// the translator's startTurn and MayHoldWake, and the second for each line and each bridge error.
package gate

import (
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// Gate has at most one field set. The zero value is open. It is never closed while a turn is
// open, and never reserved while no input is pending.
type Gate struct {
	// suppressUnacceptedTurnStart is set by a failed or interrupted turn, and cleared when an
	// input is accepted or a turn opens. It is set again if that input is dropped, or its turn asks no model.
	suppressUnacceptedTurnStart bool
	// reserved keeps the next turn for an input that has cleared the flag. The CLI can run
	// whole wakes before it takes that input up.
	reserved bool
	// reopened is open, for a turn that began while the gate was closed. If that turn
	// asks no model, nothing says that the failure is over, and the gate closes again.
	reopened bool
}

// Move is something that can move the gate.
type Move string

// The moves.
const (
	InputAccepted    Move = "an input is accepted"
	LastInputDropped Move = "every pending input is dropped"
	TurnOpens        Move = "a turn opens for an input"
	TurnGoesBadly    Move = "a turn fails or is interrupted"
	TurnCompletes    Move = "a turn completes"
	TurnIsLocal      Move = "a turn completes as a local one"
)

// After is every transition of the gate.
func (g Gate) After(move Move) Gate {
	switch {
	case move == TurnGoesBadly && !g.closed():
		return Gate{suppressUnacceptedTurnStart: true}
	case move == InputAccepted && g.suppressUnacceptedTurnStart:
		return Gate{reserved: true}
	case move == LastInputDropped && g.reserved:
		return Gate{suppressUnacceptedTurnStart: true}
	case move == TurnOpens && g.closed():
		return Gate{reopened: true}
	case move == TurnIsLocal && g.reopened:
		return Gate{suppressUnacceptedTurnStart: true}
	case move == TurnCompletes && g.reopened:
		return Gate{}
	}
	return g
}

// MoveAtEnd is the move that the end of a turn makes.
func MoveAtEnd(done *turns.TurnCompleted) Move {
	switch {
	case done.Status == turns.StatusFailed || done.Status == turns.StatusInterrupted:
		return TurnGoesBadly
	case done.Local:
		return TurnIsLocal
	}
	return TurnCompletes
}

func (g Gate) closed() bool { return g.suppressUnacceptedTurnStart || g.reserved }

// MayStartTurn is always true of a turn for an input, and of a wake's only while the gate is open.
func (g Gate) MayStartTurn(by turns.Initiator) bool { return by == turns.InitiatorInput || !g.closed() }

// Suppresses reports whether new output from a source is drain. A bridge error is not
// while the gate is reserved, since it bears on the input that waits.
func (g Gate) Suppresses(from turns.DrainSource) bool {
	if from == turns.SourceBridge {
		return g.suppressUnacceptedTurnStart
	}
	return g.closed()
}

// Position names where the gate stands, for a host and for a snapshot.
func (g Gate) Position() (name string, reopened bool) {
	switch {
	case g.suppressUnacceptedTurnStart:
		return "suppressing", false
	case g.reserved:
		return "reserved", false
	}
	return "open", g.reopened
}

// Restore is the inverse of [Gate.Position].
func (g *Gate) Restore(name string, reopened bool) error {
	*g = Gate{suppressUnacceptedTurnStart: name == "suppressing", reserved: name == "reserved", reopened: name == "open" && reopened}
	if known, _ := g.Position(); known != name {
		return fmt.Errorf("unknown position %.40q of the gate", name)
	}
	return nil
}
