package acp

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file says when a prompt is answered, and how, from the bridge's account of its input.

const overtaken = "A later prompt took the place of its retry."

// account is empty for a prompt that has not been sent.
func (s *session) account(p *prompt) bridge.Account { return s.cli.Account(p.input) }

func wentWell(a bridge.Account) bool {
	return a.Stage == bridge.Ended && a.Status == turns.StatusCompleted
}

// endWaits answers the prompts that have nothing more to wait for, and ends a retry that no prompt waits for.
func (s *session) endWaits() {
	progress := s.cli.Progress()
	for _, p := range slices.Clone(s.prompts) {
		account := s.account(p)
		if p.interruptOwed && account.Stage == bridge.Running { // its cancel came too early or too late
			p.interruptOwed, _ = false, s.cli.Interrupt() // it fails only once the session is closing
		}
		if account.Seq > s.seq { // the client is shown the events first
			continue
		}
		if a, isOver := s.outcome(p, account, progress); isOver {
			s.answer(p, a)
		}
	}
	if progress.NoRetry == "" && s.isBetweenTurns(progress) && !s.waitsFor(progress.Retry.RetryOf) {
		_ = s.cli.Interrupt() // it fails only once the session is closing
	}
}

// isBetweenTurns also says that the client has been shown all that has happened.
func (s *session) isBetweenTurns(progress bridge.Progress) bool {
	return progress.Seq == s.seq && !s.inTurn()
}

func (s *session) inTurn() bool { return s.cli.State().Turn != "" }

// waitsFor takes the id of an input or of a retry.
func (s *session) waitsFor(attempt string) bool {
	input := s.cli.Account(attempt).Input
	return s.has(func(p *prompt) bool { return p.input == input })
}

func (s *session) outcome(p *prompt, account bridge.Account, progress bridge.Progress) (a answer, isOver bool) {
	switch {
	case account.Stage == bridge.Dropped && account.Error != nil:
		return answerTo(account.Error, ""), true
	case account.Stage == bridge.Dropped:
		return answer{err: fmt.Errorf("the prompt was dropped (%s), so send it again", account.Reason)}, true
	case account.Stage != bridge.Ended:
		return a, false
	case cmp.Or(account.WakeStatus, account.Status) == turns.StatusInterrupted:
		return answer{reason: sdk.StopReasonCancelled}, true
	case p.cancelled:
		return a, !p.awaitsWakesEnd || !s.inTurn()
	case account.WakeError != nil && account.WakeError.Category == turns.CategoryExited:
		return answerTo(account.WakeError, ""), true
	case account.WakeError != nil, account.Error != nil:
		return s.afterFailure(p, account, progress)
	}
	// An agent cannot start a turn in this protocol, so the wake that a background agent causes has to come inside the prompt.
	isLast := len(s.sentAfter(p)) == 0
	return answer{reason: sdk.StopReasonEndTurn}, account.Local || !isLast || progress.AgentsDone && progress.Seq == s.seq
}

// sentAfter returns the accounts of the later prompts that the CLI has been given.
func (s *session) sentAfter(p *prompt) (later []bridge.Account) {
	for _, other := range s.prompts[slices.Index(s.prompts, p)+1:] {
		if other.input != "" {
			later = append(later, s.account(other))
		}
	}
	return later
}

// afterFailure keeps a prompt open while its retry stands, and tells the client when each is due.
func (s *session) afterFailure(p *prompt, account bridge.Account, progress bridge.Progress) (a answer, isOver bool) {
	failure := cmp.Or(account.WakeError, account.Error)
	// A later command, such as /usage, may leave the retry standing.
	isOvertaken := slices.ContainsFunc(s.sentAfter(p), func(later bridge.Account) bool { return later.Command == "" })
	switch plan, noPlan := progress.Retry, progress.NoRetry; {
	case noPlan == bridge.RetryOff, isOvertaken && p.announced == 0:
		return answerTo(failure, ""), true
	case isOvertaken:
		return answerTo(failure, overtaken), true
	case !s.isBetweenTurns(progress), noPlan == retry.InProgress: // it is too early to tell
	case noPlan == retry.NotRetryable, account.Command != "" && noPlan == "" && plan.RetryOf != account.Attempt: // an earlier prompt's stands
		return answerTo(failure, ""), true
	case noPlan == retry.Completed, noPlan == "" && plan.RetryOf != account.Attempt:
		return answerTo(failure, overtaken), true
	case noPlan != "":
		return answerTo(failure, fmt.Sprintf("No retry follows (%s).", noPlan)), true
	case p.announced != plan.Attempt:
		p.announced = plan.Attempt
		when := fmt.Sprintf("Attempt %d is at %s.", plan.Attempt, text.Instant(plan.At.Local()))
		s.send(s.shown.aside(text.Join("\n", show.ErrorText(failure), when))...)
	}
	return a, false
}

// cancelIfUnwanted is for a retry that fell due just as its prompt was answered.
func (s *session) cancelIfUnwanted(retry *turns.InputAccepted) {
	if !s.waitsFor(retry.Input) {
		unwanted := &prompt{input: s.cli.Account(retry.Input).Input, answered: make(chan answer, 1)}
		s.prompts = append(s.prompts, unwanted)
		s.markCancelled(unwanted)
		unwanted.interruptOwed = true
	}
}

// showIfUnheard shows the failure of a turn that no prompt's answer will tell of.
func (s *session) showIfUnheard(end *turns.TurnCompleted) {
	if end.Error != nil && len(end.Inputs) == 0 && !s.has(func(p *prompt) bool { return s.account(p).WakeError != nil }) {
		s.send(s.shown.aside(show.ErrorText(end.Error))...)
	}
}
