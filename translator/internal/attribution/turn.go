package attribution

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/table"
)

// Turn is the open turn: its inputs, and its claim on a cycle. Between turns it is nil, which
// has no id and no inputs, and has not begun.
type Turn struct {
	id            string
	inputs        table.Table[Input]
	claim         claim
	interruptSent bool
}

// Turn returns the open turn, or nil.
func (a *Tracker) Turn() *Turn { return a.turn }

// OpenTurn acts on a decision to take up inputs. With the zero decision, the turn is a wake's.
func (a *Tracker) OpenTurn(id string, d Decision) {
	a.turn = &Turn{id: id, claim: cmp.Or(d.claim, confirmed)}
	for _, inputID := range d.TakeUp {
		a.JoinTurn(inputID)
	}
}

// JoinTurn moves a pending input into the open turn.
func (a *Tracker) JoinTurn(inputID string) {
	in := a.inputs.pending.Get(inputID)
	if in == nil { // another producer's events may accept one id twice
		in = &Input{ID: inputID, Priority: dialect.PriorityNext}
	}
	a.inputs.remove(inputID)
	a.turn.inputs.Add(in)
}

// CloseTurn forgets the open turn and its inputs.
func (a *Tracker) CloseTurn() {
	if a.turn.HasInputs() && a.turn.claim != confirmed {
		a.LoseTrackOfInput() // nothing has shown that the CLI took them up, so it may yet
	}
	a.turn = nil
}

// ID is "" between turns.
func (u *Turn) ID() string {
	if u == nil {
		return ""
	}
	return u.id
}

// Inputs lists the ids of the open turn's inputs.
func (u *Turn) Inputs() []string { return u.inputs.Keys() }

// HasInputs is false of a wake's turn.
func (u *Turn) HasInputs() bool { return u != nil && u.inputs.Len() > 0 }

// Holds reports that some input of the turn matches.
func (u *Turn) Holds(match func(Input) bool) bool {
	return u != nil && u.inputs.First(func(in *Input) bool { return match(*in) }) != nil
}

// OnlyHolds reports that the turn has inputs, and that all of them match.
func (u *Turn) OnlyHolds(match func(Input) bool) bool {
	return u.HasInputs() && !u.Holds(func(in Input) bool { return !match(in) })
}

// IsOnlyContext reports that no input of the turn asks for an answer.
func (u *Turn) IsOnlyContext() bool {
	return u.OnlyHolds(func(in Input) bool { return in.Kind == ContextOnly })
}

// Begun reports that the turn has seen a cycle start, which it takes for its own.
func (u *Turn) Begun() bool { return u != nil && u.claim.begun() }

// Undelivered reports that nothing so far shows that the CLI has the open turn's inputs.
func (u *Turn) Undelivered() bool { return u.claim == awaited }

// InterruptSent reports that the host sent an interrupt during the open turn.
func (u *Turn) InterruptSent() bool { return u.interruptSent }

func (u *Turn) holdsAny(ids ...string) bool {
	return u != nil && slices.ContainsFunc(ids, func(id string) bool { return u.inputs.Get(id) != nil })
}

func (u *Turn) moveClaim(move claimMove) {
	if u != nil {
		u.claim = u.claim.after(move)
	}
}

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
	cycleRuns     claimMove = "a line of a cycle"
	inputNamed    claimMove = "the stream names its input"
	inputFinished claimMove = "its input is finished"
	toolReturns   claimMove = "a root tool result"
	modelGoesOn   claimMove = "root output"
	wakeEnds      claimMove = "a wake's result"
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
	case (c == guessed || c == folding) && move == wakeEnds:
		return awaited
	}
	return c
}

// begun reports that the turn has seen a cycle start, which it takes for its own.
func (c claim) begun() bool { return c != promised && c != awaited }

func (c claim) isGuess() bool { return c != promised && c != confirmed }
