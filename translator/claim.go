package translator

// claim is how sure it is that the running cycle is the open turn's. A turn
// opens as promised if the stream named its input, and as awaited on a guess.
type claim string

const (
	// promised: the CLI has taken the input up, and its cycle has not begun.
	promised claim = "promised"
	// awaited: the next cycle is expected to be the input's, on a guess.
	awaited claim = "awaited"
	// guessed: a cycle runs, and may yet turn out to be a wake.
	guessed claim = "guessed"
	// folding: the guessed cycle has had a tool result. If it is a wake, the CLI
	// is folding the input into it now.
	folding claim = "folding"
	// confirmed: the cycle is the turn's, and its result ends the turn.
	confirmed claim = "confirmed"
)

// claimMove is what the stream shows about whose cycle it is.
type claimMove string

const (
	cycleRuns      claimMove = "a line of a cycle"
	inputNamed     claimMove = "the stream names its input"
	inputFinished  claimMove = "its input is finished"
	toolReturns    claimMove = "a root tool result"
	modelGoesOn    claimMove = "root output"
	wakeEndsInside claimMove = "a wake's result"
)

// after is every transition of the claim.
func (c claim) after(move claimMove) claim {
	switch {
	case c == promised && (move == cycleRuns || move == inputFinished):
		return confirmed
	case c == awaited && move == cycleRuns:
		return guessed
	case c == awaited && move == inputNamed:
		return promised
	case c == guessed && move == toolReturns:
		return folding
	case c == folding && move == modelGoesOn:
		return confirmed
	case (c == guessed || c == folding) && move == inputNamed:
		return confirmed
	case (c == guessed || c == folding) && move == wakeEndsInside:
		return awaited
	}
	return c
}

// begun reports that the turn has seen a cycle start, which it takes for its own.
func (c claim) begun() bool { return c != promised && c != awaited }

func (c claim) isGuess() bool { return c != promised && c != confirmed }
