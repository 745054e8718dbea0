package retry

import (
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file decides what work is owed when a turn ends: that turn's, or still an earlier one's.

// ending is a turn that has ended: its last event, and what was seen during it.
type ending struct {
	*turns.TurnCompleted
	seen    turn
	inputs  []input
	failure failure
}

func (p *Planner) complete(done *turns.TurnCompleted, f failure) {
	s := &p.s
	s.setInTurn(done.Requeued, false)
	end := ending{done, s.Turn, s.take(done.Inputs...), f}
	s.Turn, s.Lost = turn{}, false
	switch {
	case len(done.Inputs) == 0 && len(done.Requeued) > 0: // it asked no model, and its inputs will run yet
	case s.Work.ID != "" && p.keepsEarlierWork(end):
		if p.stands(f.At) && f.Reset.After(s.Work.Failure.Reset) {
			s.Work.Failure = f
		}
	case done.Status == turns.StatusInterrupted && end.seen.Pushed && p.stands(f.At):
		// The prompt that has cut it short may yet be withdrawn, and nobody has called the retry off.
		next := end.work(s.Work)
		next.Status, next.Failure, next.tries = s.Work.Status, s.Work.Failure, s.Work.tries
		s.Work = next
	default:
		next := end.work(s.Work)
		next.Failure = p.failureToWaitOut(next, end.sentBy(manualRetry))
		s.Work = next
	}
}

// keepsEarlierWork reports that the turn does not take the place of the one before it.
func (p *Planner) keepsEarlierWork(end ending) bool {
	switch {
	case end.seen.Replaces || end.sentBy(timedRetry) || end.sentBy(manualRetry):
		return false
	case end.Local || end.wasWithdrawn():
		return true
	case !end.isAside() || p.s.Work.Aside:
		return false
	}
	return end.Status == turns.StatusCompleted || p.stands(end.failure.At)
}

func (e ending) sentBy(who sender) bool {
	return slices.ContainsFunc(e.inputs, func(in input) bool { return in.Sender == who })
}

// wasWithdrawn is for inputs that were taken back after a guess had given them a turn, or that a prompt for "now" erased.
func (e ending) wasWithdrawn() bool {
	return e.Status == turns.StatusInterrupted && e.Undelivered && !slices.ContainsFunc(e.inputs, func(in input) bool { return in.Interrupted })
}

// isAside reports that the turn was for commands or context, and that the main agent said nothing in it. A
// skill that runs in a subagent has output, and uses none of the main agent's tokens.
func (e ending) isAside() bool {
	mainAgentSpoke := e.seen.HasOutput && (e.Usage == nil || e.Usage.Total() > 0)
	isPrompt := func(in input) bool { return !in.ContextOnly && !in.isCommand() }
	return len(e.inputs) > 0 && !e.seen.Woken && !mainAgentSpoke && !slices.ContainsFunc(e.inputs, isPrompt)
}

// work is what the turn leaves to do, in place of what was owed before it.
func (e ending) work(before work) work {
	w := work{ID: before.ID, Status: e.Status, Failure: e.failure, Aside: e.isAside(), Stopped: e.seen.Stopped, tries: tries{Attempt: 1}}
	if len(e.inputs) == 0 {
		if before.isUnfinished() {
			w.tries = before.tries
		}
		return w
	}
	last := e.inputs[len(e.inputs)-1]
	w.ID = last.ID
	if last.Cancelled {
		w.Stopped = Cancelled
	}
	if w.isUnfinished() {
		w.tries = e.fewestTries()
		w.sendAgain(e.toSendAgain())
	}
	return w
}

// fewestTries starts the count again if a person's prompt has joined a retry. A note does not.
func (e ending) fewestTries() tries {
	asking := slices.DeleteFunc(slices.Clone(e.inputs), func(in input) bool { return in.ContextOnly })
	if len(asking) == 0 {
		asking = e.inputs
	}
	return slices.MinFunc(asking, func(a, b input) int { return a.Attempt - b.Attempt }).tries
}

func (w *work) isUnfinished() bool {
	return w.Status == turns.StatusFailed || w.Status == turns.StatusInterrupted
}

// toSendAgain returns the inputs with which "continue" would not go on: a command that had the
// turn to itself, and whatever the conversation may lack.
func (e ending) toSendAgain() []input {
	switch {
	case len(e.inputs) == 1 && e.inputs[0].isCommand():
		return e.inputs
	case e.Undelivered:
		return slices.DeleteFunc(slices.Clone(e.inputs), func(in input) bool { return in.Saved })
	case e.failure.Category == turns.CategoryExited:
		return slices.DeleteFunc(slices.Clone(e.inputs), func(in input) bool { return in.Answered || in.Saved })
	}
	return nil
}

func (w *work) sendAgain(inputs []input) {
	var texts []string
	for _, in := range inputs {
		if in.Text != "" {
			texts, w.Verbatim = append(texts, in.Text), w.Verbatim || in.Verbatim
		}
	}
	w.Again, w.Text = len(inputs) > 0, strings.Join(texts, "\n\n")
}

// failureToWaitOut chooses between the failure of the next work and that of the work before it.
func (p *Planner) failureToWaitOut(next work, byHand bool) failure {
	old, f := p.s.Work.Failure, next.Failure
	due, _ := p.due(&p.s.Work)
	stillWaits := p.stands(f.At) && due.After(f.At)
	switch {
	case stillWaits && byHand && !f.Reset.After(old.Reset):
		return old
	case stillWaits && f.Category == turns.CategoryUsageLimit && old.Reset.After(f.Reset):
		return old
	case f.ToTheMinute && slices.ContainsFunc(next.Resets, f.Reset.Equal): // that retry was early, by the seconds that were left out
		f.Reset = f.Reset.Add(time.Minute)
	}
	return f
}
