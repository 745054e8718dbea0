package translator

import (
	"hash/crc32"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file decides whose result a line is: rules 4, 6 and 7. It changes nothing.

// verdict is what a result means for the open turn.
type verdict int

const (
	// ownResult ends the turn, and says how it went.
	ownResult verdict = iota
	// strayResult ends no turn. It is drain, or an empty wake's, or a late one.
	strayResult
	// wakesResult shows that a guessed turn has been watching a wake (rule 6).
	wakesResult
	// earlierResult ends the turn, but all that it says is about an earlier cycle (rule 7).
	earlierResult
	// doubtfulResult ends the turn, and may be its own or an earlier cycle's (rule 7).
	doubtfulResult
)

// classifyResult expects that the inputs which the result takes up are in the turn.
func (s *state) classifyResult(r *dialect.Result, named []string) verdict {
	switch {
	case s.turn.holdsAny(named...):
		return ownResult
	case s.turn == nil || s.cycle.owed == trailing:
		return strayResult
	case r.Wake && s.turn.claim != confirmed:
		return wakesResult
	case s.cycle.owed == nothingOwed:
		return ownResult
	case s.process.printsLifecycle:
		return earlierResult // such a CLI loses no result, and prints held ones in order
	case len(named) > 0:
		return earlierResult // it names inputs, and none of the turn's
	case s.turn.inputs.len() == 0 && !r.Wake:
		return earlierResult // the turn is a wake's, and the result is an input's
	}
	return doubtfulResult
}

// failsWake reports that a result is the failure of the running cycle, which must
// have a turn even if it has printed nothing else.
func (c cycle) failsWake(r *dialect.Result) bool {
	if r.Failure == nil || r.Aborted {
		return false
	}
	return c.owed == nothingOwed || c.owed == overlapped && r.Wake && !r.FlagOnly
}

// resultStandsAlone reports that a result now is a whole cycle by itself.
func (c cycle) resultStandsAlone() bool { return c.phase == idle && c.owed == nothingOwed }

// describesEarlierCycle looks at a doubtful result for what the open turn has not seen.
func (s *state) describesEarlierCycle(r *dialect.Result) bool {
	if r.Failure != nil {
		return r.FlagOnly && s.turn.seen.apiError == nil
	}
	return r.Text != "" && digest(r.Text) != s.turn.seen.lastText
}

func digest(text string) uint32 {
	const tailBytes = 256 // enough to tell two answers apart, at a cost that no length raises
	return crc32.ChecksumIEEE([]byte(text[max(0, len(text)-tailBytes):]))
}

// answersMisplacedInput reports that a suppressed cycle was no wake. Its input is in
// the turn before, by a wrong guess, so no turn can show the answer.
func (s *state) answersMisplacedInput(r *dialect.Result) bool {
	return s.cycle.doubt == afterGuessedFold && s.cycle.owed == nothingOwed && s.process.marksWakes && !r.Wake && r.Text != ""
}
