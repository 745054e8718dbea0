package translator

import "github.com/claudeturns/claudeturns/turns"

// Gate says whether a turn may start with no input.
type Gate string

// The positions of the gate. It is closed in the last two.
const (
	// GateOpen lets the CLI's own wakes become turns.
	GateOpen Gate = "open"
	// GateSuppressing follows a failed or interrupted turn, and local turns after it.
	GateSuppressing Gate = "suppressing"
	// GateReserved follows that when an input is accepted: the next turn is the
	// input's, though the CLI may run whole wakes before it takes the input up.
	GateReserved Gate = "reserved"
)

// gate holds the guarantee. It is never closed while a turn is open, and never
// reserved while no input is pending.
type gate Gate

const (
	open        = gate(GateOpen)
	suppressing = gate(GateSuppressing)
	reserved    = gate(GateReserved)
	// reopened is open, for a turn that began while the gate was closed. If that turn
	// asks no model, nothing says that the failure is over, and the gate closes again.
	reopened gate = "reopened"
)

// gateMove is something that can move the gate.
type gateMove string

const (
	inputAccepted    gateMove = "an input is accepted"
	lastInputDropped gateMove = "every pending input is dropped"
	turnOpens        gateMove = "a turn opens for an input"
	turnGoesBadly    gateMove = "a turn fails or is interrupted"
	turnCompletes    gateMove = "a turn completes"
	turnIsLocal      gateMove = "a turn completes as a local one"
)

// after is every transition of the gate.
func (g gate) after(move gateMove) gate {
	switch {
	case move == turnGoesBadly && !g.closed():
		return suppressing
	case move == inputAccepted && g == suppressing:
		return reserved
	case move == lastInputDropped && g == reserved:
		return suppressing
	case move == turnOpens && g.closed():
		return reopened
	case move == turnIsLocal && g == reopened:
		return suppressing
	case move == turnCompletes && g == reopened:
		return open
	}
	return g
}

func gateMoveAtEnd(done *turns.TurnCompleted) gateMove {
	switch {
	case done.Status == turns.StatusFailed || done.Status == turns.StatusInterrupted:
		return turnGoesBadly
	case done.Local:
		return turnIsLocal
	}
	return turnCompletes
}

// closed reports that no turn is open, and that nothing new may be shown.
func (g gate) closed() bool { return g == suppressing || g == reserved }

func (g gate) position() Gate {
	if g == reopened {
		return GateOpen
	}
	return Gate(g)
}
