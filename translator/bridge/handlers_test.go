package bridge_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func noOpinion(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
	return dialect.HookAnswer{}, nil
}

func untilCancelled(ctx context.Context, _ dialect.HookRequest) (dialect.HookAnswer, error) {
	<-ctx.Done()
	return dialect.HookAnswer{}, ctx.Err()
}

func hookLine(id, callback, command string) string {
	return requestLine(id, fmt.Sprintf(`"subtype":"hook_callback","callback_id":%q,"input":{"hook_event_name":"PreToolUse",`+
		`"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":%q}}`, callback, command))
}

func cancelLine(id string) string {
	return `{"type":"control_cancel_request","request_id":"` + id + `"}`
}

func rpcLine(id, server, message string) string {
	return requestLine(id, fmt.Sprintf(`"subtype":"mcp_message","server_name":%q,"message":%s`, server, message))
}

func TestAHookHarmsNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled := make(chan struct{}, 2)
		hook := func(ctx context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
			switch r.Tool.Command {
			case "slow":
				<-ctx.Done()
				cancelled <- struct{}{}
				return dialect.HookAnswer{}, ctx.Err()
			case "fails":
				return dialect.HookAnswer{}, errors.New("no policy")
			case "panics":
				panic("a bug")
			case "returns a nil pointer":
				return dialect.HookAnswer{}, (*fs.PathError)(nil)
			case "exits":
				runtime.Goexit()
			case "contradicts":
				return dialect.HookAnswer{Allow: true, Deny: true}, nil
			}
			return dialect.HookAnswer{Input: []byte(`{"command":"other"}`)}, nil
		}
		s := openStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "PreToolUse", IgnoreFailure: true, Func: hook}}})
		p := s.begin()
		for range 1000 {
			p.write(`{"type":"system","subtype":"notification","text":"Unread."}`)
		}
		p.print(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}`,
			hookLine("withdrawn", "hook-0", "slow"), hookLine("left", "hook-0", "slow"))
		for command, words := range map[string]string{
			"fails": "no policy", "panics": "panic: a bug", "exits": "ended", "contradicts": "both", "returns a nil pointer": "panic",
		} {
			p.print(hookLine("h", "hook-0", command))
			if line := p.expect(`"error","request_id":"h"`, words); strings.Contains(line, ".go:") {
				t.Errorf("the CLI is sent a stack: %s", line)
			}
		}
		p.print(hookLine("h", "unknown", "ls"))
		p.expect(`"permissionDecision":"deny"`, "no hook")
		p.print(hookLine("h", "hook-0", "ls"))
		p.expect(`"success"`, "other")
		if p.print(cancelLine("withdrawn")); len(cancelled) != 1 {
			t.Errorf("%d calls are cancelled, want the one that was withdrawn", len(cancelled))
		}
		p.expectNothing()
		s.finish("turn by input", "failed: exited", "exit")
		if strings.Contains(s.recording.String(), "canceled") || len(cancelled) != 2 || s.calls()[0].Tool.Command != "other" {
			t.Errorf("%d calls are cancelled, and the item is %+v", len(cancelled), s.calls()[0].Tool)
		}
		if log := s.log.String(); strings.Count(log, "\n") != 6 || !strings.Contains(log, "handlers_test.go") || len(all[*turns.RequestOpened](s.run)) > 0 {
			t.Errorf("the log is %s", log)
		}
	})
}

func TestAGuardThatFailsDenies(t *testing.T) {
	fails := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		return dialect.HookAnswer{}, errors.New("no policy")
	}
	synctest.Test(t, func(t *testing.T) {
		hooks := []bridge.Hook{{Event: "PreToolUse", Func: fails}}
		s := openStage(t, bridge.Options{Hooks: hooks})
		hooks[0].Func = noOpinion // the session has its own copy
		p := s.begin()
		p.print(hookLine("h", "hook-0", "ls"))
		p.expect(`"permissionDecision":"deny"`, "no policy")
	})
}

func TestCloseLeavesAStuckHookBehind(t *testing.T) {
	stuck := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		time.Sleep(time.Hour)
		return dialect.HookAnswer{}, nil
	}
	onStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "PreToolUse", Func: stuck}}}, func(t *testing.T, s stage) {
		s.begin().print(hookLine("h", "hook-0", "ls"))
		began := time.Now()
		if s.finish("turn by input", "failed: exited", "exit"); time.Since(began) != 2*time.Second {
			t.Errorf("it took %v", time.Since(began))
		}
		time.Sleep(time.Hour)
	})
}

func TestOnlyDrainIsHeld(t *testing.T) {
	onStage(t, bridge.Options{HoldWakes: true}, func(_ *testing.T, s stage) {
		id := s.send("Go.")
		p := s.cli()
		p.expect("initialize", "UserPromptSubmit")
		p.expect("Go.")
		ask := func(want string, before ...string) {
			s.t.Helper()
			p.print(append(before, requestLine("h", `"subtype":"hook_callback","callback_id":"claudeturns-hold","input":{"hook_event_name":"UserPromptSubmit"}`))...)
			p.expect(`"request_id":"h","response":` + want)
		}
		ask("{}", lifeLine(id, "started"))
		ask(`{"continue":false`, initLine, busyLine, lifeLine(id, "cancelled"))
		id = s.send("Again.")
		p.expect("Again.")
		ask("{}", initLine, okLine, lifeLine(id, "started"))
	})
}

// byMethod is an MCP server that does what the method of each message says.
func byMethod(heard chan<- string) bridge.Server {
	return func(_ context.Context, conn io.ReadWriteCloser) error {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			heard <- lines.Text()
			switch text := lines.Text(); {
			case strings.Contains(text, "initialize"), strings.Contains(text, "answer"):
				_, _ = io.WriteString(conn, "\n"+`{"method":"notifications/progress"}`+"\n"+`{"id":1,"result":"five"}`+"\n")
			case strings.Contains(text, "panic"):
				panic("a bug")
			case strings.Contains(text, "garble"):
				_, _ = io.WriteString(conn, "Listening…\n")
			}
		}
		heard <- "the end"
		return nil
	}
}

func TestAServerHarmsNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := make(chan string, 100)
		s := openStage(t, bridge.Options{Servers: map[string]bridge.Server{"calc": byMethod(heard)}})
		p := s.begin()
		ask := func(request, message string) { p.print(rpcLine(request, "calc", message)) }
		hears := func(want string) {
			t.Helper()
			for len(heard) > 1 {
				<-heard
			}
			if got := <-heard; !strings.Contains(got, want) {
				t.Errorf("the server last heard %s, want %s", got, want)
			}
		}
		connect := func() {
			t.Helper()
			ask("a", `{"id":1,"method":"initialize"}`)
			p.expect(`"subtype":"mcp_message","server_name":"calc","message":{"method":"notifications/progress"}`)
			p.expect(`"request_id":"a"`, `{"mcp_response":{"id":1,"result":"five"}}`)
		}
		connect()
		ask("b", `{"id":"x","method":"slow"}`)
		ask("c", `{"method":"notifications/cancelled","params":{"requestId":"x"}}`)
		p.expect(`"request_id":"c"`, `"result":{}`)
		p.expect(`"request_id":"b"`, `"id":"x","error"`)
		hears("cancelled")
		ask("d", `{"id":3,"method":"slow"}`)
		p.print(cancelLine("d"))
		hears(`"notifications/cancelled","params":{"requestId":3}`)
		p.expectNothing()

		for _, c := range [][2]string{{"panic", "panic: a bug"}, {"answer", "panic: a bug"}} {
			ask("e", `{"id":4,"method":"`+c[0]+`"}`)
			p.expect(`"request_id":"e"`, `"id":4,"error"`, c[1])
		}
		connect()
		ask("f", `{"id":5,"method":"garble"}`)
		p.expect(`"request_id":"f"`, "no JSON-RPC")
		p.print(rpcLine("g", "unknown", `{"id":6,"method":"answer"}`))
		p.expect(`"error","request_id":"g"`)

		connect()
		s.finish("turn by input", "failed: exited", "exit")
		if hears("the end"); len(all[*turns.RequestOpened](s.run)) > 0 || !strings.Contains(s.log.String(), "a bug") {
			t.Errorf("the log is %s", &s.log)
		}
	})
}

func TestAServerThatTakesItsTimeIsNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := make(chan string, 100)
		s := openStage(t, bridge.Options{MaxSilence: time.Minute, Servers: map[string]bridge.Server{"calc": byMethod(heard)}})
		p := s.begin()
		for range 1000 { // it is served though these are not read
			p.write(sayLine("More."))
		}
		p.print(rpcLine("a", "calc", `{"id":1,"method":"slow"}`))
		if time.Sleep(time.Hour); s.PID() == 0 {
			t.Fatal("the CLI was ended")
		}
		p.print(rpcLine("b", "calc", `{"id":1,"method":"initialize"}`))
		p.expect(`"request_id":"a"`, "reconnected")
	})
}
