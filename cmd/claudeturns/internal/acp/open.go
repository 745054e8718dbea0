package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// launch is what a session starts from.
type launch struct {
	id           sdk.SessionId
	workplace    workplace
	conversation conversation
	shown        *presenter
	// chosen is nil unless the session goes on from another CLI.
	chosen *chosen
}

// opened answers a session/new, a session/load and a session/resume.
type opened struct {
	ID      sdk.SessionId             `json:"sessionId,omitempty"`
	Modes   sdk.SessionModeState      `json:"modes"`
	Options []sdk.SessionConfigOption `json:"configOptions"`
}

func (a *agent) newSession(c call, request openRequest) (opened, error) {
	w, err := request.workplace()
	if err != nil {
		return opened{}, err
	}
	id := newUUID()
	result, err := a.start(c, launch{id: sdk.SessionId(id), workplace: w, conversation: conversation{id: id}, shown: newPresenter(a.abilities())})
	result.ID = sdk.SessionId(id)
	return result, err
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// start runs the CLI at once, to learn its modes, models and commands.
func (a *agent) start(c call, l launch) (opened, error) {
	s := &session{
		agent: a, id: l.id, workplace: l.workplace, firstConversation: l.conversation.id, serversOwed: l.workplace.servers != nil,
		shown: l.shown, asking: map[string]context.CancelFunc{},
	}
	opts := a.cliOptions(l)
	s.transport = newStoppable(opts)
	opts.Transport = s.transport
	s.cli = bridge.Open(a.life, opts)
	s.idInHistory = s.cli.State().SessionID
	go s.follow()
	info, err := a.setUp(c, s, l)
	if err != nil {
		a.discard(s)
		return opened{}, err
	}
	// The context ends once the answer is sent. Before that, a client does not know the session.
	context.AfterFunc(c, func() { a.send(s.id, commandsUpdate(info.Commands)) })
	return s.describe(), nil
}

func (a *agent) cliOptions(l launch) bridge.Options {
	opts := a.opts.CLI
	opts.Args = slices.Clone(opts.Args)
	if l.conversation.translator == nil {
		opts.Args = append(opts.Args, "--session-id="+l.conversation.id)
	} else {
		opts.Translator, opts.Resume = l.conversation.translator, bridge.Resume{SessionID: l.conversation.id}
	}
	for _, dir := range l.workplace.moreFolders {
		opts.Args = append(opts.Args, "--add-dir="+dir)
	}
	if !l.shown.client.forms {
		opts.Args = append(opts.Args, "--disallowedTools=AskUserQuestion")
	}
	opts.Dir, opts.SpareAgents, opts.RefuseOther = l.workplace.dir, true, true
	if a.opts.Retry {
		opts.Retry = new(retry.Planner)
	}
	return opts
}

func (a *agent) setUp(c call, s *session, l launch) (info dialect.Info, err error) {
	a.mu.Lock()
	isClosing := a.open == nil
	if !isClosing {
		a.open[s] = true
	}
	a.mu.Unlock()
	if isClosing {
		return info, bridge.ErrClosed
	}
	if info, err = s.cli.Info(c); errors.Is(err, bridge.ErrExited) {
		return info, a.startError(err)
	}
	if err != nil {
		return info, err
	}
	s.startSettings(info, l.conversation.lastModel())
	if l.chosen != nil {
		if err := s.chooseAgain(c, *l.chosen); err != nil {
			return info, err
		}
	}
	s.mu.Lock()
	s.connectServers() // last, since any call after it would wait for them
	s.mu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
	return info, nil
}

func (a *agent) startError(cause error) error {
	if _, err := exec.LookPath(cmp.Or(a.opts.CLI.Path, "claude")); err != nil {
		return fmt.Errorf("could not start Claude Code: %w\n%s", cause, howToInstall)
	}
	return fmt.Errorf("could not start Claude Code: %w", cause)
}

func commandsUpdate(commands []dialect.CommandInfo) update {
	all := []sdk.AvailableCommand{}
	for _, command := range commands {
		if strings.HasPrefix(command.Name, "__") { // the CLI's own plumbing
			continue
		}
		offered := sdk.AvailableCommand{Name: command.Name, Description: command.Description}
		if command.ArgumentHint != "" {
			offered.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.ArgumentHint}}
		}
		all = append(all, offered)
	}
	return update{other: sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: all}}}
}
