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
	// content is what to send, and input its id from then on.
	content dialect.Input
	input   string
	// withdrawn is closed by a $/cancel_request.
	withdrawn <-chan struct{}
	cancelled bool
	// interruptOwed says that it was cancelled before its turn began, and awaitsWakesEnd during a wake after it.
	interruptOwed, awaitsWakesEnd bool
	// announced is the number of the retry that the client knows of.
	announced int
	answered  chan answer
}

func (p *prompt) isUnsent() bool { return p.input == "" }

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
	// blockers has a channel for each thing that unsent prompts wait for. It is closed when that is over.
	blockers []chan struct{}
	// serversOwed says that the CLI has yet to be given the client's MCP servers.
	serversOwed bool
	// seq is the number of the last event that the client has been shown.
	seq int64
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
	p := &prompt{content: in, withdrawn: c.Done(), answered: make(chan answer, 1)}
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
	if s.sendPrompts() {
		s.endWaits() // a later prompt ends the waits of earlier ones
	}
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

// follow takes the events until the session is closed.
func (s *session) follow() {
	for e := range s.cli.Events() {
		s.mu.Lock()
		s.seq = e.Seq
		if notice, ok := e.Body.(*turns.Notice); !ok || notice.Kind != turns.NoticeCommandOutput || len(s.prompts) > 0 {
			s.send(s.shown.of(e)...) // but not the CLI's echo of an option that the client has set
		}
		if e.Type() != turns.TypeItemDelta { // most events are, and they end no wait
			s.observe(e)
			s.advance()
		}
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
		if b.RetryOf != "" {
			s.cancelIfUnwanted(b)
		}
	case *turns.TurnCompleted:
		s.showIfUnheard(b)
	case *turns.RequestOpened:
		s.ask(b)
	case *turns.RequestResolved:
		if withdraw := s.asking[b.Request]; withdraw != nil {
			withdraw()
			delete(s.asking, b.Request)
		}
	}
}
