package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	// wakeGrace is how long the CLI gets to wake after an agent's end. No event says that it will not.
	wakeGrace = 1500 * time.Millisecond
	// cancelGrace is how long a cancel waits for the CLI's receipt.
	cancelGrace = 2 * time.Second
	tick        = 100 * time.Millisecond
)

// prompt is a session/prompt that has no answer yet.
type prompt struct {
	input     string
	stage     stage
	cancelled bool
	// failure is that of its last attempt, and announced the number of the retry that the client knows of.
	failure   *turns.Error
	announced int
	answered  chan answer
}

type stage int

const (
	// working lasts until the end of the input's turn.
	working stage = iota
	// awaitingAgents follows a success. An agent cannot start a turn in this protocol, so the
	// wake that a background agent causes has to come inside the prompt.
	awaitingAgents
	// awaitingRetry follows a failure, if there are retries.
	awaitingRetry
)

type session struct {
	agent       *agent
	id          sdk.SessionId
	cli         *bridge.Session
	serversFile string

	// mu is also held while updates are sent, so they come before the answer that follows them.
	mu       sync.Mutex
	shown    *presenter
	settings settings
	prompts  []*prompt
	// asking withdraws each request that the client has.
	asking map[string]context.CancelFunc
	// lastCancel is the arrival of the latest session/cancel.
	lastCancel int64

	seq       int64
	lastEvent time.Time
	inTurn    bool
	// agentEnded says that a background agent has ended since the latest prompt.
	agentEnded bool
}

func (s *session) send(updates ...update) { s.agent.send(s.id, updates...) }

func (s *session) close() {
	_ = s.cli.Close() // it fails only if a recording does
	if s.serversFile != "" {
		_ = os.Remove(s.serversFile) // a second close finds none
	}
}

func (s *session) prompt(c call, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	p, err := s.submit(c, request.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for withdrawn := c.Done(); ; {
		select {
		case a := <-p.answered:
			return sdk.PromptResponse{StopReason: a.reason}, a.err
		case <-withdrawn:
			withdrawn = nil
			_, _ = s.cancel(call{Context: s.agent.life}, sdk.CancelNotification{}) // it has no error
		case <-ticker.C:
			s.mu.Lock()
			s.endWaits()
			s.mu.Unlock()
		}
	}
}

func (s *session) submit(c call, blocks []sdk.ContentBlock) (*prompt, error) {
	in, err := inputOf(blocks)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &prompt{answered: make(chan answer, 1), cancelled: c.arrival < s.lastCancel}
	if p.cancelled {
		s.answer(p, answer{})
		return p, nil
	}
	if p.input, err = s.cli.Submit(in); errors.Is(err, bridge.ErrBadInput) {
		return nil, badParams(err.Error())
	} else if err != nil {
		return nil, err
	}
	s.each(awaitingAgents, func(earlier *prompt) { s.answer(earlier, answer{reason: sdk.StopReasonEndTurn}) })
	s.prompts, s.agentEnded = append(s.prompts, p), false
	return p, nil
}

func (s *session) answer(p *prompt, a answer) {
	if p.cancelled {
		a = answer{reason: sdk.StopReasonCancelled}
	}
	s.prompts = slices.DeleteFunc(s.prompts, func(open *prompt) bool { return open == p })
	p.answered <- a
}

// each may answer the prompts that it visits.
func (s *session) each(at stage, visit func(*prompt)) {
	for _, p := range slices.Clone(s.prompts) {
		if p.stage == at {
			visit(p)
		}
	}
}

// cancel stops no agent that a prompt only waits for, since some editors cancel before every prompt.
func (s *session) cancel(c call, _ sdk.CancelNotification) (struct{}, error) {
	s.mu.Lock()
	var stopsAgents, interrupts bool
	for _, p := range slices.Clone(s.prompts) {
		p.cancelled = true
		stopsAgents = stopsAgents || p.stage == working
		interrupts = interrupts || p.stage != awaitingAgents || s.inTurn
		if p.stage != working && !s.inTurn {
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

// follow takes the events until the session is closed.
func (s *session) follow() {
	for e := range s.cli.Events() {
		s.mu.Lock()
		s.seq, s.lastEvent = e.Seq, time.Now()
		s.send(s.shown.of(e)...)
		s.observe(e)
		s.endWaits()
		s.mu.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.prompts) > 0 {
		s.answer(s.prompts[0], answer{err: bridge.ErrClosed})
	}
}

func (s *session) observe(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		s.send(s.settings.observe(b)...)
	case *turns.InputAccepted:
		s.each(awaitingRetry, func(p *prompt) {
			if b.RetryOf != "" {
				p.input, p.stage = b.Input, working
			}
		})
	case *turns.InputDropped:
		s.each(working, func(p *prompt) {
			if p.input == b.Input {
				s.answer(p, answer{err: fmt.Errorf("the prompt was dropped (%s), so send it again", b.Reason)})
			}
		})
	case *turns.TurnStarted:
		s.inTurn = true
		s.each(working, func(p *prompt) {
			if p.cancelled && slices.Contains(b.Inputs, p.input) { // the interrupt came too early for it
				_ = s.cli.Interrupt() // it fails only once the session is closing
			}
		})
	case *turns.TurnCompleted:
		s.inTurn = false
		s.turnEnded(b)
	case *turns.TaskCompleted:
		s.agentEnded = s.agentEnded || b.Kind != "command"
	case *turns.ProcessExited:
		s.each(awaitingAgents, func(p *prompt) {
			s.answer(p, answerTo(&turns.Error{Category: turns.CategoryExited, Message: b.Reason}))
		})
	case *turns.RequestOpened:
		s.ask(b)
	case *turns.RequestResolved:
		if withdraw := s.asking[b.Request]; withdraw != nil {
			withdraw()
			delete(s.asking, b.Request)
		}
	}
}

func (s *session) turnEnded(end *turns.TurnCompleted) {
	heard := false
	for _, p := range slices.Clone(s.prompts) {
		isOwn := slices.Contains(end.Inputs, p.input)
		if !isOwn && p.stage != awaitingAgents {
			continue
		}
		switch heard = true; {
		case p.cancelled || end.Status == turns.StatusInterrupted:
			s.answer(p, answer{reason: sdk.StopReasonCancelled})
		case end.Error != nil && isOwn && s.agent.opts.Retry:
			p.stage, p.failure = awaitingRetry, end.Error
		case end.Error != nil:
			s.answer(p, answerTo(end.Error))
		case end.Local || len(s.prompts) > 1:
			s.answer(p, answer{reason: sdk.StopReasonEndTurn})
		default:
			p.stage = awaitingAgents
		}
	}
	if !heard && end.Error != nil {
		s.send(s.shown.notice(severityError, view.ErrorText(end.Error))...)
	}
}

// endWaits answers the prompts that have nothing more to wait for.
func (s *session) endWaits() {
	if !slices.ContainsFunc(s.prompts, func(p *prompt) bool { return p.stage != working }) {
		return
	}
	plan, noPlan := s.cli.PendingRetry() // first: once it is sent it is no plan, and the state shows it
	state := s.cli.State()
	if state.Seq != s.seq {
		return
	}
	if mayWake := s.agentEnded && state.WakeMayFollow && time.Since(s.lastEvent) < wakeGrace; state.Settled && !mayWake {
		s.each(awaitingAgents, func(p *prompt) { s.answer(p, answer{reason: sdk.StopReasonEndTurn}) })
	}
	s.each(awaitingRetry, func(p *prompt) {
		switch {
		case noPlan != "":
			s.answer(p, answerTo(p.failure))
		case p.announced != plan.Attempt:
			p.announced = plan.Attempt
			s.send(s.shown.aside(fmt.Sprintf("%s\nAttempt %d is at %s.", view.ErrorText(p.failure), plan.Attempt, text.Instant(plan.At.Local()))))
		}
	})
}
