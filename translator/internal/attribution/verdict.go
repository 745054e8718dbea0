package attribution

import "github.com/claudeturns/claudeturns/dialect"

// Verdict is what a result means for the open turn.
type Verdict int

// The verdicts.
const (
	// OwnResult ends the turn, and says how it went.
	OwnResult Verdict = iota
	// StrayResult ends no turn. It is drain, or an empty wake's, or a late one.
	StrayResult
	// WakesResult shows that a guessed turn has been watching a wake.
	WakesResult
	// EarlierResult ends the turn, but all that it says is about an earlier cycle.
	EarlierResult
	// DoubtfulResult ends the turn, and may be its own or an earlier cycle's.
	DoubtfulResult
)

// ClassifyResult expects that the inputs which the result takes up are in the turn.
func (a *Tracker) ClassifyResult(r *dialect.Result, named []string) Verdict {
	switch {
	case a.turn.holdsAny(named...):
		return OwnResult
	case a.turn == nil || a.Cycle.owed == trailing:
		return StrayResult
	case r.Wake && a.turn.claim != confirmed:
		return WakesResult
	case a.Cycle.owed == nothingOwed:
		return OwnResult
	case a.process.PrintsLifecycle:
		return EarlierResult // such a CLI loses no result, and prints held ones in order
	case len(named) > 0:
		return EarlierResult // it names inputs, and none of the turn's
	case a.turn.inputs.Len() == 0 && !r.Wake:
		return EarlierResult // the turn is a wake's, and the result is an input's
	}
	return DoubtfulResult
}

// FailsWake reports that a result is the failure of the running cycle, which must
// have a turn even if it has printed nothing else.
func (c Cycle) FailsWake(r *dialect.Result) bool {
	if r.Failure == nil || r.Aborted {
		return false
	}
	return c.owed == nothingOwed || c.owed == overlapped && r.Wake && !r.FlagOnly
}

// NeverReachedModel reports that the turn's own result shows its inputs to be undelivered: the CLI
// discarded or erased them, or the result is a whole cycle by itself that called no model and names none of them.
func (a *Tracker) NeverReachedModel(r *dialect.Result, named []string) bool {
	standsAlone := a.Cycle.phase == idle && a.Cycle.owed == nothingOwed
	return r.Discarded || r.Erased || standsAlone && r.Unstarted && !a.turn.holdsAny(named...)
}

// AnswersMisplacedInput reports that a suppressed cycle was no wake. Its input is in
// the turn before, by a wrong guess, so no turn can show the answer.
func (a *Tracker) AnswersMisplacedInput(r *dialect.Result) bool {
	return a.Cycle.doubt == afterGuessedFold && a.Cycle.owed == nothingOwed && a.process.MarksWakes && !r.Wake && r.Text != ""
}
