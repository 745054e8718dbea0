package acp

import (
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// wakeGrace is how long the CLI gets to wake after an agent's end. No event says that it will not.
const wakeGrace = 1500 * time.Millisecond

const (
	overtaken = "A later prompt took the place of its retry."
	// droppedByExit is the translator's reason for an input that was still queued at an exit.
	droppedByExit = "the process exited"
)

func (s *session) inputAccepted(in *turns.InputAccepted) {
	s.each(awaitingRetry, func(p *prompt) {
		switch {
		case in.RetryOf == p.input:
			p.input, p.retried, p.stage = in.Input, p.input, queued
		case in.Command() == "":
			s.answer(p, answerTo(p.failure, overtaken))
		}
	})
	if in.RetryOf != "" && !s.has(func(p *prompt) bool { return p.input == in.Input }) {
		// It fell due just as its prompt was answered. As a cancelled prompt, its turn is interrupted.
		unwanted := &prompt{input: in.Input, stage: queued, answered: make(chan answer, 1)}
		s.prompts = append(s.prompts, unwanted)
		s.markCancelled(unwanted)
	}
}

func (s *session) inputDropped(drop *turns.InputDropped) {
	s.each(queued, func(p *prompt) {
		switch {
		case p.input != drop.Input:
		case p.retried != "" && !p.cancelled: // the planner takes its plan up again
			p.input, p.stage = p.retried, awaitingRetry
		case drop.Reason == droppedByExit:
			s.answer(p, answerTo(&turns.Error{Category: turns.CategoryExited, Message: drop.Reason}, ""))
		default:
			s.answer(p, answer{err: fmt.Errorf("the prompt was dropped (%s), so send it again", drop.Reason)})
		}
	})
}

func (s *session) takenUp(inputs ...string) {
	s.each(queued, func(p *prompt) {
		if !slices.Contains(inputs, p.input) {
			return
		}
		if p.stage = working; p.cancelled { // its cancel came too early or too late
			_ = s.cli.Interrupt() // it fails only once the session is closing
		}
	})
}

func (s *session) exited(exit *turns.ProcessExited) {
	s.each(awaitingAgents, func(p *prompt) {
		if s.wakeOwed {
			s.answer(p, answerTo(&turns.Error{Category: turns.CategoryExited, Message: exit.Reason}, ""))
		} else {
			s.answer(p, answer{reason: sdk.StopReasonEndTurn})
		}
	})
}

func (s *session) turnEnded(end *turns.TurnCompleted) {
	heard := false
	isNext := func(p *prompt) bool { return p.stage == queued && !slices.Contains(end.Inputs, p.input) }
	takesRetrysPlace := func(p *prompt) bool { return isNext(p) && !p.isCommand }
	for _, p := range slices.Clone(s.prompts) {
		isOwn := slices.Contains(end.Inputs, p.input)
		if !isOwn && p.stage != awaitingAgents {
			continue
		}
		switch heard = true; {
		case p.cancelled || end.Status == turns.StatusInterrupted:
			s.answer(p, answer{reason: sdk.StopReasonCancelled})
		case end.Error != nil && isOwn && s.agent.opts.Retry && !s.has(takesRetrysPlace):
			p.stage, p.failure = awaitingRetry, end.Error
		case end.Error != nil:
			s.answer(p, answerTo(end.Error, ""))
		case end.Local || s.has(isNext):
			s.answer(p, answer{reason: sdk.StopReasonEndTurn})
		default:
			p.stage = awaitingAgents
		}
	}
	if !heard && end.Error != nil {
		s.send(s.shown.aside(view.ErrorText(end.Error))...)
	}
}

// endWaits answers the prompts that have nothing more to wait for, and ends a retry that no prompt waits for.
func (s *session) endWaits() {
	if s.inTurn {
		return
	}
	plan, noPlan := s.cli.PendingRetry() // first: once it is sent it is no plan, and the state shows it
	state := s.cli.State()
	if state.Seq != s.seq {
		return
	}
	if !state.Settled {
		s.lastBusy = time.Now()
	} else if !state.WakeMayFollow || !s.expectsWake() {
		s.each(awaitingAgents, func(p *prompt) { s.answer(p, answer{reason: sdk.StopReasonEndTurn}) })
	}
	s.each(awaitingRetry, func(p *prompt) { s.awaitRetry(p, plan, noPlan) })
	if noPlan == "" && !s.has(func(p *prompt) bool { return p.input == plan.RetryOf }) {
		_ = s.cli.Interrupt() // it fails only once the session is closing
	}
}

// expectsWake leaves out a shell's wake, which no prompt waits for.
func (s *session) expectsWake() bool { return s.hadAgent && time.Since(s.lastBusy) < wakeGrace }

func (s *session) awaitRetry(p *prompt, plan retry.Plan, noPlan retry.Reason) {
	switch {
	case noPlan == retry.InProgress:
	case noPlan == retry.NotRetryable:
		s.answer(p, answerTo(p.failure, ""))
	case noPlan == retry.Completed, noPlan == "" && plan.RetryOf != p.input:
		s.answer(p, answerTo(p.failure, overtaken))
	case noPlan != "":
		s.answer(p, answerTo(p.failure, fmt.Sprintf("No retry follows (%s).", noPlan)))
	case p.announced != plan.Attempt:
		p.announced = plan.Attempt
		when := fmt.Sprintf("Attempt %d is at %s.", plan.Attempt, text.Instant(plan.At.Local()))
		s.send(s.shown.aside(text.Join("\n", view.ErrorText(p.failure), when))...)
	}
}
