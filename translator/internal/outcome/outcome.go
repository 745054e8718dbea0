// Package outcome decides how a turn went. A [Judge] is told of each line of the open turn, and
// at its end says whether it completed, failed or was interrupted, and whether it was local.
package outcome

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// Ending is what ends a turn. The zero value says nothing of how it went, as
// when the next cycle begins, so the turn's own messages decide.
type Ending struct {
	// Result is the result that ends the turn, if one does.
	Result *dialect.Result
	// OfEarlierCycle says that the result describes an earlier cycle.
	OfEarlierCycle bool
	// Failure and Aborted are the result's, unless they may be about an earlier cycle.
	Failure *turns.Error
	Aborted bool
	// CutBy is the bridge error or the exit that ends the turn instead.
	CutBy *turns.Error
	// Undelivered says that no model has seen the turn's inputs.
	Undelivered bool
	// Requeued lists the inputs that the CLI has put back, which have left the turn.
	Requeued []string
}

// HasOwnResult is false if the turn's result was held back or lost.
func (e Ending) HasOwnResult() bool { return e.Result != nil && !e.OfEarlierCycle }

// Decide says how the turn ended, by the first case that applies. catalog, which may be nil, says which commands are skills.
func (j *Judge) Decide(u *attribution.Turn, end Ending, catalog *turns.Catalog) (status turns.Status, failure *turns.Error, local bool) {
	failure = j.MergeFailure(end.Failure)
	exited := end.CutBy != nil && end.CutBy.Category == turns.CategoryExited
	switch {
	case end.Aborted || j.seen.InterruptMark || u.InterruptSent() && end.Failure != nil || j.commandWasStopped(u, end):
		return turns.StatusInterrupted, nil, false
	case failure != nil:
		return turns.StatusFailed, j.causeOf(failure), false
	case exited && u.InterruptSent():
		return turns.StatusInterrupted, nil, false
	case end.CutBy != nil:
		return turns.StatusFailed, end.CutBy, false
	}
	local = j.calledNoModel(u, end, catalog)
	if refusal := j.unansweredBecause(u, local); refusal != nil {
		return turns.StatusFailed, refusal, false
	}
	return turns.StatusCompleted, nil, local
}

// MergeFailure makes one error of the turn's last message and its result's failure, or returns nil.
func (j *Judge) MergeFailure(ofResult *turns.Error) *turns.Error {
	if j.seen.APIError == nil || ofResult == nil {
		return cmp.Or(j.seen.APIError, ofResult)
	}
	merged := dialect.MergeFailures(*j.seen.APIError, *ofResult)
	return &merged
}

// causeOf looks behind a context that is too long. If the API refused to compact it,
// that refusal is what a retry has to wait for.
func (j *Judge) causeOf(failure *turns.Error) *turns.Error {
	refusal := j.seen.SideCallError
	if failure.Category == turns.CategoryContextTooLong && refusal != nil && refusal.Category != turns.CategoryUnknown {
		return refusal
	}
	return failure
}

// commandWasStopped finds the interrupt of a slash command, whose result is a success
// however it went.
func (j *Judge) commandWasStopped(u *attribution.Turn, end Ending) bool {
	switch {
	case j.seen.ModelOutput || j.seen.APIError != nil:
		return false
	case j.seen.SideCall == sideCallRuns:
		return u.InterruptSent()
	case j.seen.SideCall != noSideCall:
		return j.seen.SideCall == sideCallStopped
	}
	// An older CLI prints nothing at all for a forked skill that was interrupted.
	silent := !j.HasShownOutput() && end.Result != nil && end.Result.Text == ""
	return silent && u.OnlyHolds(func(in attribution.Input) bool { return in.Interrupted && in.Kind != attribution.ClearCommand })
}

// unansweredBecause finds why a turn that reports no failure got no answer, or nil.
func (j *Judge) unansweredBecause(u *attribution.Turn, calledNoModel bool) *turns.Error {
	switch {
	case j.seen.ModelOutput || j.seen.SideCall == sideCallDone:
		return nil
	case j.seen.SideCallError != nil && j.seen.SideCallError.Category != turns.CategoryUnknown:
		return j.seen.SideCallError
	case calledNoModel && (j.HasShownOutput() || u.IsOnlyContext()):
		return nil // a rejection during /usage is a background agent's
	}
	return cmp.Or(j.seen.Rejection, j.seen.SideCallError)
}

// calledNoModel makes a turn that completes a local one.
func (j *Judge) calledNoModel(u *attribution.Turn, end Ending, catalog *turns.Catalog) bool {
	isSkill := func(in attribution.Input) bool {
		return in.Kind == attribution.SlashCommand && catalog != nil && slices.Contains(catalog.Skills, in.Command)
	}
	needsNoModel := j.seen.HookNoticed || u.OnlyHolds(func(in attribution.Input) bool { return in.Kind != attribution.Prompt })
	switch r := end.Result; {
	case j.seen.ModelOutput || j.seen.SideCall != noSideCall:
		return false
	case u.Holds(isSkill) && !j.seen.HookNoticed: // 2.1.238 prints no other sign of a forked one
		return false
	case !end.HasOwnResult():
		return needsNoModel || j.HasShownOutput() // in plain output, only that shows that the input was a command
	case r.Unstarted:
		return true
	default: // early CLIs count the whole conversation in num_turns
		return needsNoModel && r.Usage != nil && r.Usage.Total() == 0
	}
}

// HasShownOutput reports that the turn has a whole message, or a notice that says why it has none.
func (j *Judge) HasShownOutput() bool { return j.seen.WholeMessage || j.seen.SilenceExplained }

// ClearsWithNoReset is for CLIs that print no reset. There a /clear shows only as a new
// session id, or as a turn that prints nothing.
func (j *Judge) ClearsWithNoReset(u *attribution.Turn) bool {
	return u.Holds(func(in attribution.Input) bool { return in.Kind == attribution.ClearCommand }) && !j.HasShownOutput()
}

// DescribesEarlierCycle looks at a doubtful result for what the open turn has not seen.
func (j *Judge) DescribesEarlierCycle(r *dialect.Result) bool {
	if r.Failure != nil {
		return r.FlagOnly && j.seen.APIError == nil
	}
	return r.Text != "" && digest(r.Text) != j.seen.LastText
}

// ShowResult shows what only the result says. With --output-format json that is
// the whole answer, and older CLIs report denied calls nowhere else.
func (j *Judge) ShowResult(out output.Writer, items *content.Ledger, r *dialect.Result, status turns.Status) {
	for _, call := range r.Denied {
		if !j.seen.KnownDenials[call.CallID] {
			out.EmitInTurn(&turns.Notice{Kind: turns.NoticePermissionDenied, Text: call.Name + ": not permitted"})
		}
	}
	if status == turns.StatusCompleted && !j.HasShownOutput() && !r.Blocked && r.Text != "" && r.StructuredOutput == nil {
		items.ShowText(out, content.Owner{Scope: out.Turn}, turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: r.Text})
	}
	switch {
	case j.seen.HookNoticed:
	case r.Blocked:
		out.EmitInTurn(&turns.Notice{Kind: turns.NoticeHookBlocked, Text: r.Text})
	case r.HookStop != "":
		out.EmitInTurn(&turns.Notice{Kind: turns.NoticeHookBlocked, Text: r.HookStop})
	}
}
