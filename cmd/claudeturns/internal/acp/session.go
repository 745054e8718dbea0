package acp

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	// orderGrace is how long a prompt waits for the one before it, which the SDK drops if it is withdrawn early.
	orderGrace = time.Second
	tick       = 100 * time.Millisecond
)

// prompt is a session/prompt that has no answer yet.
type prompt struct {
	// input is that of its latest attempt, and retried that of the attempt before.
	input, retried string
	stage          stage
	cancelled      bool
	// isCommand says that it is a slash command, such as /usage, which can leave a retry standing.
	isCommand bool
	// failure is that of its last attempt, and announced the number of the retry that the client knows of.
	failure   *turns.Error
	announced int
	answered  chan answer
}

func (p *prompt) isUnderWay() bool { return p.stage == queued || p.stage == working }

type stage int

const (
	// queued lasts until the input is in a turn, and working until that ends.
	queued stage = iota
	working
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

	seq int64
	// lastBusy is when it last had an event, or was seen not to be settled.
	lastBusy time.Time
	inTurn   bool
	// agents has the background agents that run. wakeOwed says that one has ended, and no turn since.
	agents   map[string]bool
	wakeOwed bool
	// hadAgent says that one has run since the latest prompt.
	hadAgent bool
}

func (s *session) send(updates ...update) { s.agent.send(s.id, updates...) }

func (s *session) close() {
	_ = s.cli.Close() // it fails only if a recording does
	if s.serversFile != "" {
		_ = os.Remove(s.serversFile) // a second close finds none
	}
}

func (s *session) prompt(c call, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	select {
	case <-c.earlierPrompt:
	case <-time.After(orderGrace):
	}
	p, err := s.submit(c, request.Prompt)
	c.letNextPrompt()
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
			s.withdraw(p)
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
	command := (&turns.InputAccepted{Text: in.Text}).Command()
	p := &prompt{answered: make(chan answer, 1), cancelled: c.arrival < s.lastCancel, isCommand: command != ""}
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
	s.prompts, s.hadAgent = append(s.prompts, p), len(s.agents) > 0
	return p, nil
}

func (s *session) answer(p *prompt, a answer) {
	if p.cancelled {
		a = answer{reason: sdk.StopReasonCancelled}
	}
	s.prompts = slices.DeleteFunc(s.prompts, func(open *prompt) bool { return open == p })
	p.answered <- a
}

func (s *session) has(wanted func(*prompt) bool) bool { return slices.ContainsFunc(s.prompts, wanted) }

// each may answer the prompts that it visits.
func (s *session) each(at stage, visit func(*prompt)) {
	for _, p := range slices.Clone(s.prompts) {
		if p.stage == at {
			visit(p)
		}
	}
}

// follow takes the events until the session is closed.
func (s *session) follow() {
	for e := range s.cli.Events() {
		s.mu.Lock()
		s.seq, s.lastBusy = e.Seq, time.Now()
		if notice, ok := e.Body.(*turns.Notice); !ok || notice.Kind != turns.NoticeCommandOutput || len(s.prompts) > 0 {
			s.send(s.shown.of(e)...) // but not the CLI's echo of an option that the client has set
		}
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
		s.inputAccepted(b)
	case *turns.InputDropped:
		s.inputDropped(b)
	case *turns.TurnStarted:
		s.inTurn = true
		s.takenUp(b.Inputs...)
	case *turns.InputJoined:
		s.takenUp(b.Input)
	case *turns.TurnCompleted:
		s.inTurn, s.wakeOwed = false, false
		s.turnEnded(b)
	case *turns.TaskStarted:
		if b.Kind != "command" {
			s.agents[e.Task], s.hadAgent = true, true
		}
	case *turns.TaskCompleted:
		s.wakeOwed = s.wakeOwed || s.agents[e.Task]
		delete(s.agents, e.Task)
	case *turns.ProcessExited:
		s.exited(b)
	case *turns.RequestOpened:
		s.ask(b)
	case *turns.RequestResolved:
		if withdraw := s.asking[b.Request]; withdraw != nil {
			withdraw()
			delete(s.asking, b.Request)
		}
	}
}
