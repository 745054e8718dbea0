package attribution

// doubt is why the running cycle may yet prove to be that of an input which it was not
// given. It is chosen as the cycle begins (guessNewCycle), and settled at its result. A snapshot stores these strings.
type doubt string

const (
	noDoubt doubt = ""
	// untilEcho: an input is waiting, but so may a wake be. If the cycle is the input's,
	// its echo comes before the first whole message.
	untilEcho doubt = "until_echo"
	// takenForWake: an input is waiting, but the lines so far point to a wake.
	takenForWake doubt = "taken_for_wake"
	// afterGuessedFold: no input is waiting, but the last cycle was given one on a guess.
	// If that input came too late for it, this cycle is its answer.
	afterGuessedFold doubt = "after_guessed_fold"
	// inputsMayBeAnsweredAlready: all of the cycle's inputs were left out of the last one on
	// a guess. If they were in fact answered there, this cycle is for newer inputs. So those
	// join at its result. Otherwise every later answer would land one input too early.
	inputsMayBeAnsweredAlready doubt = "behind_skipped"
)

// doubtMove is a line that bears on a doubt.
type doubtMove string

const (
	messageWithNoEcho doubtMove = "a whole message, with no echo before it"
	toolResultComes   doubtMove = "a root tool result"
)

// after is every transition of the doubt within a cycle.
func (d doubt) after(move doubtMove) doubt {
	switch {
	case d == untilEcho && move == messageWithNoEcho:
		return takenForWake
	case d == inputsMayBeAnsweredAlready && move == toolResultComes:
		return noDoubt // the newer inputs are folded in now
	}
	return d
}

// passedOverInput reports that an input was waiting, and was not given the cycle.
func (d doubt) passedOverInput() bool { return d == untilEcho || d == takenForWake }
