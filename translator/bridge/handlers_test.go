package bridge_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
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
			p.Write(`{"type":"system","subtype":"notification","text":"Unread."}`)
		}
		p.Print(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}`,
			fakecli.Hook("withdrawn", "hook-0", "slow"), fakecli.Hook("left", "hook-0", "slow"))
		for command, words := range map[string]string{
			"fails": "no policy", "panics": "panic: a bug", "exits": "ended", "contradicts": "both", "returns a nil pointer": "panic",
		} {
			p.Print(fakecli.Hook("h", "hook-0", command))
			if line := p.Expect(`"error","request_id":"h"`, words).Raw; strings.Contains(line, ".go:") {
				t.Errorf("the CLI is sent a stack: %s", line)
			}
		}
		p.Print(fakecli.Hook("h", "unknown", "ls"))
		p.Expect(`"permissionDecision":"deny"`, "no hook")
		p.Print(fakecli.Hook("h", "hook-0", "ls"))
		p.Expect(`"success"`, "other")
		if p.Print(fakecli.CancelRequest("withdrawn")); len(cancelled) != 1 {
			t.Errorf("%d calls are cancelled, want the one that was withdrawn", len(cancelled))
		}
		p.ExpectNothing()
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
		p.Print(fakecli.Hook("h", "hook-0", "ls"))
		p.Expect(`"permissionDecision":"deny"`, "no policy")
	})
}

func TestCloseLeavesAStuckHookBehind(t *testing.T) {
	stuck := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
		time.Sleep(time.Hour)
		return dialect.HookAnswer{}, nil
	}
	onStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "PreToolUse", Func: stuck}}}, func(t *testing.T, s stage) {
		s.begin().Print(fakecli.Hook("h", "hook-0", "ls"))
		began := time.Now()
		if s.finish("turn by input", "failed: exited", "exit"); time.Since(began) != 2*time.Second {
			t.Errorf("it took %v", time.Since(began))
		}
		time.Sleep(time.Hour)
	})
}

func TestOnlyDrainIsHeld(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		id := s.send("Go.")
		p := s.cli()
		p.Expect("initialize", "UserPromptSubmit")
		p.Expect("Go.")
		ask := func(want string, before ...string) {
			s.t.Helper()
			p.Print(append(before, fakecli.PromptHook("h", "claudeturns-hold"))...)
			p.Expect(`"request_id":"h","response":` + want)
		}
		ask("{}", fakecli.Lifecycle(id, "started"))
		ask(`{"continue":false`, fakecli.Init, fakecli.Overloaded, fakecli.Lifecycle(id, "cancelled"))
		id = s.send("Again.")
		p.Expect("Again.")
		ask("{}", fakecli.Init, fakecli.Done, fakecli.Lifecycle(id, "started"))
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
		ask := func(request, message string) { p.Print(fakecli.MCPMessage(request, "calc", message)) }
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
			p.Expect(`"subtype":"mcp_message","server_name":"calc","message":{"method":"notifications/progress"}`)
			p.Expect(`"request_id":"a"`, `{"mcp_response":{"id":1,"result":"five"}}`)
		}
		connect()
		ask("b", `{"id":"x","method":"slow"}`)
		ask("c", `{"method":"notifications/cancelled","params":{"requestId":"x"}}`)
		p.Expect(`"request_id":"c"`, `"result":{}`)
		p.Expect(`"request_id":"b"`, `"id":"x","error"`)
		hears("cancelled")
		ask("d", `{"id":3,"method":"slow"}`)
		p.Print(fakecli.CancelRequest("d"))
		hears(`"notifications/cancelled","params":{"requestId":3}`)
		p.ExpectNothing()

		for _, c := range [][2]string{{"panic", "panic: a bug"}, {"answer", "panic: a bug"}} {
			ask("e", `{"id":4,"method":"`+c[0]+`"}`)
			p.Expect(`"request_id":"e"`, `"id":4,"error"`, c[1])
		}
		connect()
		ask("f", `{"id":5,"method":"garble"}`)
		p.Expect(`"request_id":"f"`, "no JSON-RPC")
		p.Print(fakecli.MCPMessage("g", "unknown", `{"id":6,"method":"answer"}`))
		p.Expect(`"error","request_id":"g"`)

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
			p.Write(fakecli.Say("More."))
		}
		p.Print(fakecli.MCPMessage("a", "calc", `{"id":1,"method":"slow"}`))
		if time.Sleep(time.Hour); s.PID() == 0 {
			t.Fatal("the CLI was ended")
		}
		p.Print(fakecli.MCPMessage("b", "calc", `{"id":1,"method":"initialize"}`))
		p.Expect(`"request_id":"a"`, "reconnected")
	})
}
