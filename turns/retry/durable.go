package retry

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file takes what no event shows, from a host that keeps inputs and conversations from one process to the next.

// SetDeferred says whether the host is keeping pending inputs from the CLI. Those wait behind a retry, and do not put it off.
func (p *Planner) SetDeferred(isDeferred bool, inputIDs ...string) {
	p.s.changeEach(inputIDs, func(in *input) { in.Deferred = isDeferred })
}

// NoteSaved says that the conversation has these open inputs, so no retry sends them again.
func (p *Planner) NoteSaved(inputIDs ...string) {
	p.s.changeOrAdd(inputIDs, func(in *input) { in.Saved = true })
}

// Resend counts an attempt against a pending input that may have ended its CLI or its host. It reports whether
// the input may be written once more. Every input may be written twice, whatever [Options.Attempts] is.
func (p *Planner) Resend(inputID string) bool {
	mayResend := true
	p.s.changeOrAdd([]string{inputID}, func(in *input) {
		if mayResend = in.Attempt < max(p.Options.attempts(), 2); mayResend {
			in.Attempt++
		} else if in.Sender != person && in.Of == p.s.Work.ID { // or else dropping it would bring its plan back
			p.s.Work.Attempt = in.Attempt
		}
	})
	return mayResend
}

// IsCalledOff reports that there has been an interrupt or a [Planner.Cancel] since a pending input was accepted.
func (p *Planner) IsCalledOff(inputID string) bool {
	return slices.ContainsFunc(p.s.Open, func(in input) bool { return in.ID == inputID && (in.Interrupted || in.Cancelled) })
}

// NoteCutWork says that the host's stopping has ended a background agent, or lost its report, after the last turn
// had completed. That work is then owed, as a cut turn's is.
func (p *Planner) NoteCutWork(now time.Time) {
	if p.s.Work.failLate(failure{At: now.UTC(), Category: turns.CategoryExited, HostStopped: true}) {
		p.s.Cuts++
		p.s.Work.Attempt = p.s.Cuts
	}
}

// NoteBudgetStop says that a budget has ended a background agent, after the last turn had completed. [Planner.Manual] goes on with that work.
func (p *Planner) NoteBudgetStop(now time.Time) {
	p.s.Work.failLate(failure{At: now.UTC(), Category: turns.CategoryBudget})
}

// failLate reports false for work that had not completed.
func (w *work) failLate(f failure) bool {
	if w.ID == "" || w.isUnfinished() {
		return false
	}
	w.Status, w.Failure = turns.StatusFailed, f
	return true
}

// Forgive gives back the attempt of work that has just been cut, if its host stopped in good order. Or else five deploys would end a long turn.
// If that was the first, its retry is attempt 1 again. A policy of one attempt retries nothing, so it gives nothing back.
func (p *Planner) Forgive() {
	if w := &p.s.Work; w.Failure.HostStopped && w.isUnfinished() && p.Options.attempts() > 1 {
		w.Attempt, p.s.Cuts = max(w.Attempt-1, 0), max(p.s.Cuts-1, 0)
	}
}
