//go:build unix

package bridge_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// guard decides by the name of the file that a command would make.
func guard(ctx context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
	switch strings.TrimPrefix(r.Tool.Command, "touch ") {
	case "denied":
		return dialect.HookAnswer{Deny: true, Reason: "DENIAL-WORDS"}, nil
	case "replaced":
		return dialect.HookAnswer{Allow: true, Input: []byte(`{"command":"touch instead"}`)}, nil
	case "panics":
		panic("a bug in the guard")
	case "fails":
		return dialect.HookAnswer{}, errors.New("the policy is unreachable")
	case "slow":
		<-ctx.Done()
		return dialect.HookAnswer{}, ctx.Err()
	}
	return dialect.HookAnswer{Stop: true, Reason: "That is enough."}, nil
}

func TestLiveHooks(t *testing.T) {
	addContext := func(_ context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
		return dialect.HookAnswer{Context: "CONTEXT FOR " + r.Prompt}, nil
	}
	l := openLive(t, "hooks", bridge.Options{Args: []string{"--allowedTools", "Bash"}, Hooks: []bridge.Hook{
		{Event: "PreToolUse", Matcher: "Bash", Timeout: 2 * time.Second, Func: guard},
		{Event: "UserPromptSubmit", Func: addContext},
	}}, inTurn(runs("touch denied"), runs("touch replaced"), runs("touch panics"), runs("touch fails"), runs("touch slow"), runs("touch stops"), says("Never.")))
	l.send("Make files.")
	_, err := l.Wait(t.Context()) // no event is read meanwhile
	l.must(err)
	l.finish("turn by input", "completed", "exit")

	for _, name := range []string{"denied", "replaced", "panics", "fails", "slow", "stops"} {
		if l.file(name) != "missing" {
			t.Errorf("the command for %q ran", name)
		}
	}
	if ran := l.calls()[1].Tool.Command; ran != "touch instead" || l.file("instead") != "" {
		t.Errorf("the item says that %q ran, and its file is %q", ran, l.file("instead"))
	}
	if r := l.api.last(); !r.mentions("DENIAL-WORDS") || !r.mentions("CONTEXT FOR Make files.") {
		t.Errorf("the model read %s", r.Messages)
	}
	if log := l.log.String(); strings.Count(log, "\n") != 3 || !strings.Contains(log, "in time") || !strings.Contains(log, "a bug in the guard") || !strings.Contains(log, "unreachable") {
		t.Errorf("the log is %s", log)
	}
}

// With its input closed, the CLI would run the tool unchecked.
func TestLiveCloseLetsNoToolPastAHook(t *testing.T) {
	asked := make(chan struct{})
	undecided := func(ctx context.Context, _ dialect.HookRequest) (dialect.HookAnswer, error) {
		close(asked)
		<-ctx.Done()
		return dialect.HookAnswer{}, ctx.Err()
	}
	opts := bridge.Options{Args: []string{"--allowedTools", "Bash"}, Hooks: []bridge.Hook{{Event: "PreToolUse", Func: undecided}}}
	l := openLive(t, "hooks_close", opts, inTurn(runs("touch unchecked"), says("Done.")))
	l.send("Make a file.")
	<-asked
	if l.finish("turn by input", "failed: exited", "exit"); l.file("unchecked") != "missing" {
		t.Error("the tool ran")
	}
}

type addends struct {
	A int `json:"a"`
	B int `json:"b"`
}

type sum struct {
	Sum int `json:"sum"`
}

func TestLiveHostTools(t *testing.T) {
	ctx, waiting, cancelled := t.Context(), make(chan struct{}), make(chan struct{})
	server := mcp.NewServer(&mcp.Implementation{Name: "calc", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "add"}, func(ctx context.Context, r *mcp.CallToolRequest, in addends) (*mcp.CallToolResult, sum, error) {
		if in.A == 0 {
			close(waiting)
			<-ctx.Done()
			close(cancelled)
		}
		return nil, sum{in.A + in.B}, r.Session.Ping(ctx, nil) // a request in the other direction
	})
	serve := func(ctx context.Context, conn io.ReadWriteCloser) error {
		return server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn})
	}
	broken := func(context.Context, io.ReadWriteCloser) error { panic("a bug in the server") }
	add := func(input string) apiReply { return uses("mcp__calc__add", input) }
	l := openLive(t, "host_tools", bridge.Options{
		Args: []string{"--allowedTools", "mcp__calc"}, Servers: map[string]bridge.Server{"calc": serve, "broken": broken},
	}, inTurn(add(`{"a":2,"b":3}`), says("Five."), add(`{"a":0,"b":0}`), add(`{"a":4,"b":4}`), says("Eight.")))

	l.turn("Add.")
	servers, err := l.MCPStatus(ctx)
	calc := slices.IndexFunc(servers, func(s dialect.MCPStatus) bool { return s.Name == "calc" })
	if err != nil || calc < 0 || servers[calc].Status != "connected" || !slices.Equal(servers[calc].Tools, []string{"add"}) {
		t.Errorf("the servers are %+v (%v)", servers, err)
	}
	l.send("Add nothing.")
	<-waiting
	l.must(l.Interrupt())
	<-cancelled
	await[*turns.TurnCompleted](l.run)
	l.awaitSaved("Five.")
	l.kill()
	l.turn("Add in a new process.")
	l.finish("turn by input", "completed: Five.", "completed", "turn by input", "interrupted", "exit", "turn by input", "completed: Eight.", "completed", "exit")
	if calls := l.calls(); calls[0].Tool.Output != `{"sum":5}` || calls[2].Tool.Output != `{"sum":8}` {
		t.Errorf("the calls returned %q and %q", calls[0].Tool.Output, calls[2].Tool.Output)
	}
}

func TestLiveSystemPromptAgentsAndSchema(t *testing.T) {
	l := openLive(t, "setup", bridge.Options{
		SystemPrompt: "OWN-SYSTEM", AppendSystemPrompt: "APPENDED",
		Agents: map[string]dialect.Agent{"scout": {Description: "Looks around.", Prompt: "SCOUT-SYSTEM", Tools: []string{"Read"}}},
		Schema: []byte(`{"type":"object","properties":{"n":{"type":"number"}},"required":["n"]}`),
	}, inTurn(uses("Agent", `{"description":"Look","prompt":"Look.","subagent_type":"scout","run_in_background":false}`),
		says("Nothing here."), uses("StructuredOutput", `{"n":7}`), says("Done.")))
	if done := l.turn("Count."); string(done.StructuredOutput) != `{"n":7}` {
		t.Errorf("the output is %s", done.StructuredOutput)
	}
	l.finish("turn by input", "completed", "exit")
	root, scout := l.api.requests()[0], l.api.requests()[1]
	if system := string(root.System); !strings.Contains(system, "OWN-SYSTEM") || !strings.Contains(system, "APPENDED") {
		t.Errorf("the system prompt is %.300s", system)
	}
	if !strings.Contains(string(scout.System), "SCOUT-SYSTEM") || len(scout.Tools) != 1 {
		t.Errorf("the scout has %d tools, and the system prompt %.300s", len(scout.Tools), scout.System)
	}
}
