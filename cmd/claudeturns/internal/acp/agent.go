// Package acp is an agent of the Agent Client Protocol, version 1, on the bridge.
//
//	lines.go     guards the connection against bad and large lines
//	order.go     keeps each session's requests in the order of their arrival
//	agent.go     the methods, and the table of sessions
//	open.go      starts a session in its workplace.go, with its servers.go
//	reopen.go    loads and resumes one; history.go reads a saved one, and list.go lists them
//	session.go   takes prompts; sending.go says when one is sent, and waits.go when it is answered
//	cancel.go    takes prompts back; stoppable.go ends a CLI that does not let it
//	updates.go   turns events into updates, with no I/O
//	requests.go  puts permissions and questions to the client
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// Options configures an agent.
type Options struct {
	// CLI is what each session starts from. Its Log must be set.
	CLI bridge.Options
	// Retry keeps a prompt open until its retries are over.
	Retry bool
	// ConfigDir is where the CLI saves its sessions. Empty means its default.
	ConfigDir string
	Version   string
}

type agent struct {
	opts Options
	// life ends when the CLIs must stop at once.
	life  context.Context
	lines *lines
	conn  *sdk.Connection

	mu       sync.Mutex
	client   abilities
	sessions map[sdk.SessionId]*session
	// open also has those that are still starting. It is nil once the agent is closing.
	open map[*session]bool
}

// abilities are the optional things that a client can show.
type abilities struct{ forms, notices, compaction bool }

// Serve speaks the protocol until in or the context ends. No CLI is left when it returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) {
	life, stop := context.WithCancel(ctx)
	defer stop()
	if opts.Retry {
		opts.CLI.Scheduler = schedule.New(schedule.Options{})
		go func() { _ = opts.CLI.Scheduler.Run(life) }() // its error is only that life has ended
	}
	a := &agent{opts: opts, life: life, lines: newLines(out, stop), sessions: map[sdk.SessionId]*session{}, open: map[*session]bool{}}
	checked, toSDK := io.Pipe()
	a.conn = sdk.NewConnection(a.handle, a.lines, checked)
	a.conn.SetLogger(opts.CLI.Log)
	go func() { toSDK.CloseWithError(a.lines.pass(in, toSDK)) }()
	select {
	case <-a.conn.Done():
	case <-life.Done():
	}
	a.closeAll()
}

func (a *agent) closeAll() {
	a.mu.Lock()
	open := a.open
	a.open = nil
	a.mu.Unlock()
	var closing sync.WaitGroup
	for s := range open {
		closing.Go(s.close)
	}
	closing.Wait()
}

// call is one request or notification of the client.
type call struct {
	context.Context
	params json.RawMessage
	// session is the one that the parameters name, if any.
	session sdk.SessionId
	place   *place
}

// handle has the signature that the SDK asks for.
func (a *agent) handle(ctx context.Context, method string, ticket json.RawMessage) (any, *sdk.RequestError) {
	c := a.lines.redeem(ctx, ticket)
	defer c.place.leave()
	c.place.awaitEarlier()
	result, err := a.dispatch(method, c)
	var known *sdk.RequestError
	if err != nil && !errors.As(err, &known) {
		known = &sdk.RequestError{Code: codeInternal, Message: err.Error()}
	}
	return result, known
}

func (a *agent) dispatch(method string, c call) (json.RawMessage, error) {
	switch method {
	case sdk.AgentMethodInitialize:
		return run(c, a.initialize)
	case sdk.AgentMethodAuthenticate:
		return run(c, authenticate)
	case sdk.AgentMethodSessionNew:
		return run(c, a.newSession)
	case sdk.AgentMethodSessionList:
		return run(c, a.listSessions)
	case sdk.AgentMethodSessionLoad:
		return run(c, a.loadSession)
	case sdk.AgentMethodSessionResume:
		return run(c, a.resumeSession)
	case sdk.AgentMethodSessionClose:
		return runIn(a, c, a.closeSession)
	case sdk.AgentMethodSessionPrompt:
		return runIn(a, c, (*session).prompt)
	case sdk.AgentMethodSessionCancel:
		return runIn(a, c, (*session).cancel)
	case sdk.AgentMethodSessionSetMode:
		return runIn(a, c, (*session).setMode)
	case sdk.AgentMethodSessionSetConfigOption:
		return runIn(a, c, (*session).setOption)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func run[Request, Response any](c call, method func(call, Request) (Response, error)) (json.RawMessage, error) {
	var request Request
	if err := json.Unmarshal(c.params, &request); err != nil {
		return nil, badParams("The parameters are not valid: " + err.Error())
	}
	response, err := method(c, request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(response)
}

// runIn runs a method of the session that the parameters name.
func runIn[Request, Response any](a *agent, c call, method func(*session, call, Request) (Response, error)) (json.RawMessage, error) {
	s := a.session(c.session)
	if s == nil {
		return nil, &sdk.RequestError{Code: codeNotFound, Message: fmt.Sprintf("No session %.80q is open. Make, load or resume it first.", c.session)}
	}
	return run(c, func(c call, request Request) (Response, error) { return method(s, c, request) })
}

func (a *agent) session(id sdk.SessionId) *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sessions[id]
}

// goesOnAs reports whether an open session has moved to this id, as one does after /clear.
func (a *agent) goesOnAs(id sdk.SessionId) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.sessions {
		if s.conversationID() == string(id) {
			return true
		}
	}
	return false
}

func (a *agent) closeSession(s *session, _ call, _ sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.cancelBeforeClosing()
	a.discard(s)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) discard(s *session) {
	s.close()
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.open, s)
	if a.sessions[s.id] == s {
		delete(a.sessions, s.id)
	}
}

func (a *agent) initialize(_ call, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	forms, shows := request.ClientCapabilities.Elicitation, request.ClientCapabilities.Session
	a.client = abilities{
		forms: forms != nil && forms.Form != nil, notices: shows != nil && shows.Notices != nil, compaction: shows != nil && shows.Compaction != nil,
	}
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "claudeturns", Title: sdk.Ptr("Claude Code, by claudeturns"), Version: a.opts.Version},
		AuthMethods:     []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{Id: loginMethod, Name: "Log in to Claude Code", Description: sdk.Ptr(howToLogIn)}}},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
			},
		},
	}, nil
}

const loginMethod = "claude-login"

// authenticate logs nobody in: the CLI has its own login, and the next prompt shows whether that worked.
func authenticate(_ call, request sdk.AuthenticateRequest) (response sdk.AuthenticateResponse, err error) {
	if request.MethodId != loginMethod {
		err = badParams(fmt.Sprintf("There is no method %.80q. The only one is %q.", request.MethodId, loginMethod))
	}
	return response, err
}

func (a *agent) abilities() abilities {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.client
}

// send has nowhere to report a failure to write, which ends the agent.
func (a *agent) send(id sdk.SessionId, updates ...update) {
	for _, u := range updates {
		_ = a.conn.SendNotification(a.life, sdk.ClientMethodSessionUpdate, u.notification(id))
	}
}
