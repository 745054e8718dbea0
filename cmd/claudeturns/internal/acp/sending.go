package acp

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// delayPromptsDuring makes calls to the CLI in the background, and sends it no prompt until they are over.
// A CLI that has not replied within the grace counts as hung, and is stopped.
func (s *session) delayPromptsDuring(grace time.Duration, calls func(context.Context)) {
	over := make(chan struct{})
	s.blockers = append(s.blockers, over)
	go func() {
		defer close(over)
		hung := time.AfterFunc(grace, s.transport.stop)
		calls(s.agent.life)
		hung.Stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.blockers = slices.DeleteFunc(s.blockers, func(other chan struct{}) bool { return other == over })
		s.advance()
	}()
}

// sendPrompts waits for the MCP servers, and for each cancel to be over: an interrupt names no
// prompt, so it would stop whichever runs.
func (s *session) sendPrompts() (sentAny bool) {
	unsent := s.unsent()
	if len(unsent) == 0 {
		return false
	}
	s.connectServers()
	if len(s.blockers) > 0 || s.has(func(p *prompt) bool { return p.cancelled }) {
		return false
	}
	for _, p := range unsent {
		s.submit(p)
	}
	return true
}

func (s *session) unsent() []*prompt {
	return slices.DeleteFunc(slices.Clone(s.prompts), func(p *prompt) bool { return !p.isUnsent() })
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
	p.input, p.content = input, dialect.Input{}
}
