package acp

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const tick = 100 * time.Millisecond

// prompt is a session/prompt that has no answer yet.
type prompt struct {
	// content is what to send, while it is held.
	content dialect.Input
	// input is that of its latest attempt, and retried that of the attempt before.
	input, retried string
	stage          stage
	cancelled      bool
	// withdrawn is closed by a $/cancel_request.
	withdrawn <-chan struct{}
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
	// held lasts until the prompt is sent to the CLI.
	held stage = iota
	// queued lasts until the input is in a turn, and working until that ends.
	queued
	working
	// awaitingAgents follows a success. An agent cannot start a turn in this protocol, so the
	// wake that a background agent causes has to come inside the prompt.
	awaitingAgents
	// awaitingRetry follows a failure, if there are retries.
	awaitingRetry
)

type session struct {
	agent     *agent
	id        sdk.SessionId
	cli       *bridge.Session
	workplace workplace
	// firstConversation is the id that its first CLI was started with. idInHistory is what the
	// bridge reports until a CLI names another: nothing for a new session, and for a copied file the original's id.
	firstConversation, idInHistory string
	transport                      *stoppable
	// cancelOwed says that a session/cancel has come, and has not been applied.
	cancelOwed atomic.Bool

	// mu is also held while updates are sent, so they come before the answer that follows them.
	mu       sync.Mutex
	shown    *presenter
	settings settings
	prompts  []*prompt
	// asking withdraws each request that the client has.
	asking map[string]context.CancelFunc
	// holds has a channel for each thing that held prompts wait for. It is closed when that is over.
	holds []chan struct{}
	// serversOwed says that the CLI has yet to be given the client's MCP servers.
	serversOwed bool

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
}

func (s *session) prompt(c call, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	in, err := inputOf(request.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	p := s.add(c, in)
	c.place.leave()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for withdrawn := c.Done(); ; {
		select {
		case a := <-p.answered:
			return sdk.PromptResponse{StopReason: a.reason}, a.err
		case <-withdrawn:
			withdrawn = nil
		case <-ticker.C:
		}
		s.lockAndAdvance()
	}
}

func (s *session) add(c call, in dialect.Input) *prompt {
	command := (&turns.InputAccepted{Text: in.Text}).Command()
	p := &prompt{content: in, withdrawn: c.Done(), isCommand: command != "", answered: make(chan answer, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.applyCancels()
	if c.place.cancelled.Load() {
		s.answer(p, answer{reason: sdk.StopReasonCancelled})
	} else {
		s.prompts = append(s.prompts, p)
	}
	s.advance()
	return p
}

// advance takes each step that has become possible. It is called after every change.
func (s *session) advance() {
	s.applyCancels()
	s.endWaits()
	s.sendHeld()
}

func (s *session) lockAndAdvance() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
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
		s.advance()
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
