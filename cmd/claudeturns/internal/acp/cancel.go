package acp

import (
	"context"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// cancelGrace is how long a cancel waits for the CLI's receipt.
const cancelGrace = 2 * time.Second

// cancel stops no agent that a prompt only waits for, since some editors cancel before every prompt.
func (s *session) cancel(c call, _ sdk.CancelNotification) (struct{}, error) {
	s.mu.Lock()
	stopsAgents, interrupts := false, s.inTurn // a timer can start a turn outside any prompt
	for _, p := range slices.Clone(s.prompts) {
		p.cancelled = true
		stopsAgents = stopsAgents || p.isUnderWay()
		interrupts = interrupts || p.stage != awaitingAgents
		if !p.isUnderWay() && !s.inTurn {
			s.answer(p, answer{})
		}
	}
	s.lastCancel = max(s.lastCancel, c.arrival)
	s.mu.Unlock()
	if interrupts {
		ctx, stop := context.WithTimeout(c, cancelGrace)
		defer stop()
		_, _ = s.cli.InterruptWith(ctx, bridge.Interruption{DropQueue: true, StopAgents: stopsAgents}) // the events say how it went
	}
	return struct{}{}, nil
}

// withdraw cancels one prompt, and lets the others go on. The events say how its calls went.
func (s *session) withdraw(p *prompt) {
	s.mu.Lock()
	p.cancelled = true
	isOpen, input := slices.Contains(s.prompts, p), p.input
	isQueued, isRunning := p.stage == queued, p.stage == working || p.stage == awaitingAgents && s.inTurn
	if isOpen && !isQueued && !isRunning {
		s.answer(p, answer{})
		s.endWaits()
	}
	s.mu.Unlock()
	ctx, stop := context.WithTimeout(s.agent.life, cancelGrace)
	defer stop()
	switch {
	case isOpen && isQueued:
		_, _ = s.cli.Withdraw(ctx, input)
	case isOpen && isRunning:
		_, _ = s.cli.InterruptWith(ctx, bridge.Interruption{StopAgents: true})
	}
}
