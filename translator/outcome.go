package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file decides how a turn went. It changes nothing.

// ending is what ends a turn. The zero value says nothing of how it went, as
// when the next cycle begins, so the turn's own messages decide.
type ending struct {
	// result is the turn's result, if it has one.
	result *dialect.Result
	// failure and aborted are the result's, unless they may be about an earlier
	// cycle (held_two_inputs_first_fails).
	failure *turns.Error
	aborted bool
	// cutBy is the bridge error or the exit that ends the turn instead.
	cutBy       *turns.Error
	undelivered bool
}

// outcome says how the turn ended: the first case that applies.
func (u *turn) outcome(end ending) (turns.Status, *turns.Error) {
	failure := u.failure(end.failure)
	exited := end.cutBy != nil && end.cutBy.Category == turns.CategoryExited
	switch {
	case end.aborted || u.seen.interruptMark || u.interruptSent && end.failure != nil:
		return turns.StatusInterrupted, nil
	case failure != nil:
		return turns.StatusFailed, failure
	case exited && u.interruptSent:
		return turns.StatusInterrupted, nil
	case end.cutBy != nil:
		return turns.StatusFailed, end.cutBy
	case u.seen.rejection != nil && !u.seen.modelOutput: // slash_compact_limit
		return turns.StatusFailed, u.seen.rejection
	}
	return turns.StatusCompleted, nil
}

// failure makes one error of the turn's last message and its result's failure.
func (u *turn) failure(ofResult *turns.Error) *turns.Error {
	if u.seen.apiError == nil || ofResult == nil {
		return cmp.Or(u.seen.apiError, ofResult)
	}
	merged := dialect.MergeFailures(*u.seen.apiError, *ofResult)
	return &merged
}

// endedByItself reports that the turn's last message already says how it ends.
func (u *turn) endedByItself() bool { return u.seen.apiError != nil || u.seen.interruptMark }
