package acp

import (
	"context"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// cancelGrace is how long the CLI gets to act on a cancel. After that it counts as hung, and is
// stopped. That takes up to two seconds more, and its exit answers the cancelled prompts.
const cancelGrace = 8 * time.Second

// cancel waits for nothing, not even the lock: the SDK starts no later call, of any session, until it returns.
func (s *session) cancel(call, sdk.CancelNotification) (struct{}, error) {
	s.cancelOwed.Store(true)
	go s.lockAndAdvance()
	return struct{}{}, nil
}

// applyCancels acts on each session/cancel and $/cancel_request that has come. It runs before
// a prompt is added or sent, so a cancel is never applied to a prompt that came after it.
func (s *session) applyCancels() {
	if s.cancelOwed.Swap(false) {
		s.cancelAll()
	}
	for _, p := range slices.Clone(s.prompts) {
		select {
		case <-p.withdrawn:
			if !p.cancelled {
				s.withdraw(p)
			}
		default:
		}
	}
}

// cancelAll stops no agent that a prompt only waits for, since some editors cancel before every prompt.
func (s *session) cancelAll() {
	inTurn := s.inTurn()
	stopsAgents, interrupts := false, inTurn // a timer can start a turn outside any prompt
	for _, p := range slices.Clone(s.prompts) {
		account := s.markCancelled(p)
		stopsAgents = stopsAgents || account.IsUnderWay()
		interrupts = interrupts || !p.isUnsent() && !wentWell(account)
	}
	if interrupts {
		s.interrupt(bridge.Interruption{DropQueue: true, StopAgents: stopsAgents})
	}
}

// withdraw cancels one prompt, and lets the others go on. The events say how its calls went.
func (s *session) withdraw(p *prompt) {
	switch account := s.markCancelled(p); {
	case account.Stage == bridge.Queued:
		s.delayPromptsDuring(cancelGrace, func(ctx context.Context) { _, _ = s.cli.Withdraw(ctx, account.Attempt) })
	case account.Stage == bridge.Running, p.awaitsWakesEnd:
		s.interrupt(bridge.Interruption{StopAgents: true})
	}
}

// markCancelled answers a prompt that has not been sent. It also stops a CLI that does not end one in time.
func (s *session) markCancelled(p *prompt) bridge.Account {
	account := s.account(p)
	p.cancelled, p.interruptOwed = true, account.Stage != bridge.Running
	p.awaitsWakesEnd = wentWell(account) && s.inTurn()
	if p.isUnsent() {
		s.answer(p, answer{})
	}
	time.AfterFunc(cancelGrace, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if slices.Contains(s.prompts, p) {
			s.transport.stop()
		}
	})
	return account
}

// interrupt leaves it to the events to say how it went.
func (s *session) interrupt(how bridge.Interruption) {
	s.delayPromptsDuring(cancelGrace, func(ctx context.Context) { _, _ = s.cli.InterruptWith(ctx, how) })
}

// cancelBeforeClosing gives the CLI a moment to reply, so that it saves the turn as interrupted.
func (s *session) cancelBeforeClosing() {
	const receiptGrace = 2 * time.Second
	s.mu.Lock()
	earlier := len(s.blockers)
	s.cancelAll()
	s.endWaits()
	interrupts := slices.Clone(s.blockers[earlier:])
	s.mu.Unlock()
	for _, over := range interrupts {
		select {
		case <-over:
		case <-time.After(receiptGrace):
		}
	}
}
