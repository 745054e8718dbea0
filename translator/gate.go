package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// Gate says whether a turn may start with no input.
type Gate string

// The positions of the gate. It is closed in the last two.
const (
	// GateOpen lets the CLI's own wakes become turns.
	GateOpen Gate = "open"
	// GateSuppressing follows a failed or interrupted turn.
	GateSuppressing Gate = "suppressing"
	// GateReserved follows that when an input is accepted: the next turn is the
	// input's, though the CLI may run whole wakes before it takes the input up.
	GateReserved Gate = "reserved"
)

// gate holds the guarantee. These four transitions are all that move it.
type gate struct {
	suppressUnacceptedTurnStart bool
	reserved                    bool
}

func (g *gate) turnEnded(status turns.Status) {
	g.suppressUnacceptedTurnStart = status == turns.StatusFailed || status == turns.StatusInterrupted
}

func (g *gate) inputAccepted() {
	if g.suppressUnacceptedTurnStart {
		*g = gate{reserved: true}
	}
}

func (g *gate) lastInputDropped() {
	if g.reserved {
		*g = gate{suppressUnacceptedTurnStart: true}
	}
}

func (g *gate) turnOpened() {
	*g = gate{}
}

func (g *gate) closed() bool {
	return g.suppressUnacceptedTurnStart || g.reserved
}

func (g *gate) position() Gate {
	switch {
	case g.suppressUnacceptedTurnStart:
		return GateSuppressing
	case g.reserved:
		return GateReserved
	}
	return GateOpen
}

// MarshalText writes the position.
func (g *gate) MarshalText() ([]byte, error) { return []byte(g.position()), nil }

// UnmarshalText reads a position.
func (g *gate) UnmarshalText(text []byte) error {
	position := Gate(text)
	*g = gate{suppressUnacceptedTurnStart: position == GateSuppressing, reserved: position == GateReserved}
	if g.position() != position {
		return fmt.Errorf("unknown position %.40q of the gate", text)
	}
	return nil
}
