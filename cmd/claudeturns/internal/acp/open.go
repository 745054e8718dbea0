package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// workplace is what the client says of a session that it makes, loads or resumes.
type workplace struct {
	ID          sdk.SessionId   `json:"sessionId"`
	Dir         string          `json:"cwd"`
	MoreFolders []string        `json:"additionalDirectories"`
	Servers     []sdk.McpServer `json:"mcpServers"`
	// lastModel is that of a saved session, with which the CLI goes on.
	lastModel string
}

// opened answers all three.
type opened struct {
	ID      sdk.SessionId             `json:"sessionId,omitempty"`
	Modes   sdk.SessionModeState      `json:"modes"`
	Options []sdk.SessionConfigOption `json:"configOptions"`
}

func (w workplace) check() error {
	for _, dir := range append([]string{w.Dir}, w.MoreFolders...) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			return badParams(fmt.Sprintf("%q is not the absolute path of a folder.", dir))
		}
	}
	return nil
}

func (a *agent) newSession(c call, w workplace) (opened, error) {
	if err := w.check(); err != nil {
		return opened{}, err
	}
	w.ID = sdk.SessionId(newUUID())
	opts := a.opts.CLI
	opts.Args = append(slices.Clone(opts.Args), "--session-id="+string(w.ID))
	result, err := a.start(c, w, opts, newPresenter(a.abilities()))
	result.ID = w.ID
	return result, err
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// start runs the CLI at once, to learn its modes, models and commands.
func (a *agent) start(c call, w workplace, opts bridge.Options, shown *presenter) (opened, error) {
	s := &session{agent: a, id: w.ID, shown: shown, agents: map[string]bool{}, asking: map[string]context.CancelFunc{}}
	opts.Args = slices.Clone(opts.Args)
	if len(w.Servers) > 0 {
		var err error
		if s.serversFile, err = writeServers(w.Servers); err != nil {
			return opened{}, err
		}
		opts.Args = append(opts.Args, "--mcp-config="+s.serversFile)
	}
	for _, dir := range w.MoreFolders {
		opts.Args = append(opts.Args, "--add-dir="+dir)
	}
	if !shown.client.forms {
		opts.Args = append(opts.Args, "--disallowedTools=AskUserQuestion")
	}
	opts.Dir, opts.HoldWakes, opts.SpareAgents, opts.RefuseOther = w.Dir, true, true, true
	if a.opts.Retry {
		opts.Retry = new(retry.Planner)
	}
	s.transport = newStoppable(opts)
	opts.Transport = s.transport
	s.cli = bridge.Open(a.life, opts)
	go s.follow()
	info, err := a.setUp(c, s, w.lastModel)
	if err != nil {
		a.discard(s)
		return opened{}, err
	}
	// The context ends once the answer is sent. Before that, a client does not know the session.
	context.AfterFunc(c, func() { a.send(s.id, commandsUpdate(info.Commands)) })
	return s.describe(), nil
}

func (a *agent) setUp(c call, s *session, lastModel string) (info dialect.Info, err error) {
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
	if err == nil {
		err = s.startSettings(c, info, lastModel)
	}
	if err != nil {
		return info, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessions[s.id] != nil {
		return info, badParams("The session was opened twice at once.")
	}
	a.sessions[s.id] = s
	return info, nil
}

func (a *agent) startError(cause error) error {
	if _, err := exec.LookPath(cmp.Or(a.opts.CLI.Path, "claude")); err != nil {
		return fmt.Errorf("could not start Claude Code: %w\n%s", cause, howToInstall)
	}
	return fmt.Errorf("could not start Claude Code: %w", cause)
}

// serverConfig is an entry of the CLI's --mcp-config.
type serverConfig struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// writeServers makes a private file, since any user could read the servers' secrets in a command line.
func writeServers(servers []sdk.McpServer) (path string, err error) {
	all := map[string]serverConfig{}
	for _, server := range servers {
		switch {
		case server.Http != nil:
			all[server.Http.Name] = remoteServer("http", server.Http.Url, server.Http.Headers)
		case server.Sse != nil:
			all[server.Sse.Name] = remoteServer("sse", server.Sse.Url, server.Sse.Headers)
		case server.Stdio != nil:
			config := serverConfig{Type: "stdio", Command: server.Stdio.Command, Args: server.Stdio.Args, Env: map[string]string{}}
			for _, variable := range server.Stdio.Env {
				config.Env[variable.Name] = variable.Value
			}
			all[server.Stdio.Name] = config
		default:
			return "", badParams("An MCP server must be on stdio, HTTP or SSE.")
		}
	}
	file, err := os.CreateTemp("", "claudeturns-mcp-*.json")
	if err != nil {
		return "", err
	}
	err = json.NewEncoder(file).Encode(map[string]map[string]serverConfig{"mcpServers": all})
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func remoteServer(kind, url string, headers []sdk.HttpHeader) serverConfig {
	config := serverConfig{Type: kind, URL: url, Headers: map[string]string{}}
	for _, header := range headers {
		config.Headers[header.Name] = header.Value
	}
	return config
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
