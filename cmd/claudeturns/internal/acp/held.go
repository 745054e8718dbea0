package acp

import (
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// holdPromptsDuring makes calls to the CLI in the background, and sends it no prompt until they are over.
// A CLI that has not replied within the grace counts as hung, and is stopped.
func (s *session) holdPromptsDuring(grace time.Duration, calls func(context.Context)) {
	over := make(chan struct{})
	s.holds = append(s.holds, over)
	go func() {
		defer close(over)
		hung := time.AfterFunc(grace, s.transport.stop)
		calls(s.agent.life)
		hung.Stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds = slices.DeleteFunc(s.holds, func(other chan struct{}) bool { return other == over })
		s.advance()
	}()
}

// sendHeld waits for the MCP servers, and for each cancel to be over: an interrupt names no
// prompt, so it would stop whichever runs.
func (s *session) sendHeld() {
	if !s.has(func(p *prompt) bool { return p.stage == held }) {
		return
	}
	s.connectServers()
	if len(s.holds) > 0 || s.has(func(p *prompt) bool { return p.cancelled }) {
		return
	}
	s.each(held, s.submit)
}

func (s *session) submit(p *prompt) {
	input, err := s.cli.Submit(p.content)
	if errors.Is(err, bridge.ErrBadInput) {
		err = badParams(err.Error())
	}
	if err != nil {
		s.answer(p, answer{err: err})
		return
	}
	p.input, p.stage, p.content = input, queued, dialect.Input{}
	s.each(awaitingAgents, func(earlier *prompt) { s.answer(earlier, answer{reason: sdk.StopReasonEndTurn}) })
	s.hadAgent = len(s.agents) > 0
}
