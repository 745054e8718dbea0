package acp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// serverConfig is how the CLI describes an MCP server.
type serverConfig struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// encodeServers returns the fields of an mcp_set_servers call, or nil for no servers. The same
// servers in another order give the same bytes.
func encodeServers(servers []sdk.McpServer) (json.RawMessage, error) {
	if len(servers) == 0 {
		return nil, nil
	}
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
			return nil, badParams("An MCP server must be on stdio, HTTP or SSE.")
		}
	}
	return json.Marshal(map[string]map[string]serverConfig{"servers": all})
}

func remoteServer(kind, url string, headers []sdk.HttpHeader) serverConfig {
	config := serverConfig{Type: kind, URL: url, Headers: map[string]string{}}
	for _, header := range headers {
		config.Headers[header.Name] = literalHeader(header.Value)
	}
	return config
}

// literalHeader keeps the CLI from expanding a ${NAME} in a header, which it does as it connects,
// however it was given the server. It has no escape, but expands only once, so the "$" can come
// from the default of a variable that is not set.
func literalHeader(value string) string {
	return strings.ReplaceAll(value, "${", "${CLAUDETURNS_NEVER_SET:-$}{")
}

// serversGrace is far longer than the CLI waits for a server. After it, the CLI counts as hung.
const serversGrace = 5 * time.Minute

// connectServers gives the CLI the client's servers, unless it has them. It makes a control call,
// since --mcp-config would expand each ${NAME} in them.
//
// The CLI reads nothing more until every server has connected or failed, which can take 30 seconds.
// So nothing waits for that but prompts, and those wait here, where a cancel still reaches them.
func (s *session) connectServers() {
	if !s.serversOwed {
		return
	}
	s.serversOwed = false
	s.delayPromptsDuring(serversGrace, func(ctx context.Context) {
		response, err := s.cli.Call(ctx, dialect.Call{Subtype: "mcp_set_servers", Fields: s.workplace.servers})
		if !errors.Is(err, bridge.ErrExited) {
			s.logServerFailures(response, err)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.serversOwed = true // the bridge repeats a call in later CLIs only once one has replied to it
		for _, p := range s.unsent() {
			s.answer(p, answerTo(&turns.Error{Category: turns.CategoryExited, Message: err.Error()}, ""))
		}
	})
}

func (s *session) logServerFailures(response json.RawMessage, err error) {
	log := s.agent.opts.CLI.Log.With("session", s.id)
	var refusal *dialect.Refusal
	if errors.As(err, &refusal) {
		log.Warn("the CLI refused the MCP servers", "error", refusal.Message)
	}
	var outcome struct {
		Errors map[string]string `json:"errors"`
	}
	_ = json.Unmarshal(response, &outcome) // any other reply names no failure
	for name, why := range outcome.Errors {
		log.Warn("an MCP server did not connect", "server", name, "error", why)
	}
}
