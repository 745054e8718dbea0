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
	// result is the result that ends the turn, if one does.
	result *dialect.Result
	// ofEarlierCycle says that the result describes an earlier cycle.
	ofEarlierCycle bool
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
	case end.aborted || u.seen.interruptMark || u.interruptSent && end.failure != nil || u.commandWasStopped(end):
		return turns.StatusInterrupted, nil
	case failure != nil:
		return turns.StatusFailed, u.causeOf(failure)
	case exited && u.interruptSent:
		return turns.StatusInterrupted, nil
	case end.cutBy != nil:
		return turns.StatusFailed, end.cutBy
	}
	if refusal := u.unansweredBecause(end); refusal != nil {
		return turns.StatusFailed, refusal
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

// causeOf looks behind a context that is too long. If the API refused to compact it,
// that refusal is what a retry has to wait for.
func (u *turn) causeOf(failure *turns.Error) *turns.Error {
	refusal := u.seen.sideCallError
	if failure.Category == turns.CategoryContextTooLong && refusal != nil && refusal.Category != turns.CategoryUnknown {
		return refusal
	}
	return failure
}

// commandWasStopped finds the interrupt of a slash command, whose result is a success
// however it went.
func (u *turn) commandWasStopped(end ending) bool {
	switch {
	case u.seen.modelOutput || u.seen.apiError != nil:
		return false
	case u.seen.sideCall == sideCallRuns:
		return u.interruptSent
	case u.seen.sideCall != noSideCall:
		return u.seen.sideCall == sideCallStopped
	}
	// An older CLI prints nothing at all for a forked skill that was interrupted.
	silent := !u.hasShownOutput() && end.result != nil && end.result.Text == ""
	return silent && u.onlyHolds(func(in *input) bool {
		return in.interrupted && in.kind != clearCommand
	})
}

// unansweredBecause finds why a turn that reports no failure got no answer, or nil.
func (u *turn) unansweredBecause(end ending) *turns.Error {
	seen := &u.seen
	onlyContext := u.onlyHolds(func(in *input) bool { return in.kind == contextOnly })
	switch {
	case seen.modelOutput || seen.sideCall == sideCallDone:
		return nil
	case seen.sideCallError != nil && seen.sideCallError.Category != turns.CategoryUnknown:
		return seen.sideCallError
	case u.calledNoModel(end) && (u.hasShownOutput() || onlyContext):
		return nil // a rejection during /usage is a background agent's
	}
	return cmp.Or(seen.rejection, seen.sideCallError)
}

// calledNoModel makes a turn that completes a local one.
func (u *turn) calledNoModel(end ending) bool {
	needsNoModel := u.seen.hookNoticed || u.onlyHolds(func(in *input) bool { return in.kind != prompt })
	switch r := end.result; {
	case u.seen.modelOutput || u.seen.sideCall != noSideCall:
		return false
	case u.holdsKind(skill) && !u.seen.hookNoticed: // 2.1.238 prints no other sign of a forked one
		return false
	case r == nil || end.ofEarlierCycle: // its own result was held back or lost
		return needsNoModel
	case r.Unstarted:
		return true
	default: // early CLIs count the whole conversation in num_turns
		return needsNoModel && r.Usage != nil && r.Usage.Total() == 0
	}
}

func (u *turn) hasShownOutput() bool { return u.seen.rootMessage || u.seen.silenceExplained }

// endedByItself reports that the turn's last message already says how it ends.
func (u *turn) endedByItself() bool { return u.seen.apiError != nil || u.seen.interruptMark }
