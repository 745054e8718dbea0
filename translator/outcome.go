package translator

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// ending is what ends a turn. The zero value says nothing of how it went, as
// when the next cycle begins, so the turn's own messages decide.
type ending struct {
	// result is the turn's own result, if it has one.
	result *dialect.Result
	// failure and aborted are as much of its verdict as is believed.
	failure *turns.Error
	aborted bool
	// cutBy is the bridge error or the exit that ends the turn instead.
	cutBy       *turns.Error
	undelivered bool
}

// outcome says how the turn ended: the first case that applies.
func (u *turn) outcome(end ending) (turns.Status, *turns.Error) {
	exited := end.cutBy != nil && end.cutBy.Category == turns.CategoryExited
	switch failure := u.failure(end.failure); {
	case end.aborted || u.Marker || u.Asked && end.failure != nil:
		return turns.StatusInterrupted, nil
	case failure != nil:
		return turns.StatusFailed, failure
	case exited && u.Asked:
		return turns.StatusInterrupted, nil
	case end.cutBy != nil:
		return turns.StatusFailed, end.cutBy
	case u.Rejection != nil && !u.Answered: // slash_compact_limit
		return turns.StatusFailed, u.Rejection
	}
	return turns.StatusCompleted, nil
}

// failure makes one error of the turn's last message and a result's verdict.
func (u *turn) failure(verdict *turns.Error) *turns.Error {
	if u.Error == nil || verdict == nil {
		return cmp.Or(u.Error, verdict)
	}
	merged := dialect.MergeFailures(*u.Error, *verdict)
	return &merged
}
