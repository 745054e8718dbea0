package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// This file has two transports with no process: one whose CLI the test plays by hand, and the
// stand-in. In a bubble time is virtual, and a goroutine that is left fails the test.

const (
	initLine     = `{"type":"system","subtype":"init"}`
	okLine       = `{"type":"result"}`
	busyLine     = `{"type":"result","is_error":true,"api_error_status":529}`
	shellStarted = `{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_bash","is_backgrounded":true}`
	agentStarted = `{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_agent","is_backgrounded":true}`
	taskEnded    = `{"type":"system","subtype":"task_notification","task_id":"k","status":"completed"}`
	month        = 30 * 24 * time.Hour
)

func sayLine(text string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":%q}}`, text)
}

func initOf(session string) string {
	return fmt.Sprintf(`{"type":"system","subtype":"init","session_id":%q}`, session)
}

func lifeLine(id, state string) string {
	return fmt.Sprintf(`{"type":"command_lifecycle","command_uuid":%q,"state":%q}`, id, state)
}

func requestLine(id, fields string) string {
	return fmt.Sprintf(`{"type":"control_request","request_id":%q,"request":{%s}}`, id, fields)
}

func permissionLine(id string) string {
	return requestLine(id, `"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"ls"}`)
}

// puppet is a CLI that does only what the test tells it. It exits when its input ends, unless it
// stays, and when it is stopped.
type puppet struct {
	t      *testing.T
	args   string
	stdout *io.PipeWriter
	heard  chan string
	status chan int

	mu             sync.Mutex
	stays, stopped bool
	inputEnded     bool
	ignoresStop    bool
}

// stage is a session on puppets.
type stage struct {
	*run
	started chan *puppet
}

func onStage(t *testing.T, opts bridge.Options, test func(*testing.T, stage)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, openStage(t, opts)) })
}

func openStage(t *testing.T, opts bridge.Options) stage {
	t.Helper()
	started := make(chan *puppet, 100)
	opts.Transport = bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
		stdin, toStdin := io.Pipe()
		fromStdout, stdout := io.Pipe()
		p := &puppet{t: t, stdout: stdout, heard: make(chan string, 1000), status: make(chan int, 1)}
		p.args = strings.Join(args[:len(args)-len(dialect.Flags())], " ")
		go p.listen(stdin)
		context.AfterFunc(ctx, func() {
			p.locked(func() {
				if p.stopped = true; !p.ignoresStop {
					p.exit(-15)
				}
			})
		})
		started <- p
		return &bridge.Process{Stdin: toStdin, Stdout: fromStdout, Wait: func() int { return <-p.status }, PID: 7}, nil
	})
	return stage{openFor(t, month, opts), started}
}

// cli returns the next process that the session starts.
func (s stage) cli() *puppet {
	s.t.Helper()
	synctest.Wait()
	if len(s.started) == 0 {
		s.t.Fatal("no CLI was started")
	}
	return <-s.started
}

// begin sends a prompt to a new CLI, which reads all up to it and begins a cycle.
func (s stage) begin() *puppet {
	s.t.Helper()
	s.send("Go.")
	p := s.cli()
	for !strings.Contains(p.hear(), `"Go."`) {
		continue
	}
	p.print(initLine)
	return p
}

func (p *puppet) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *puppet) listen(stdin io.Reader) {
	lines := dialect.NewLineReader(stdin, 0)
	for line, err := lines.Next(); err == nil; line, err = lines.Next() {
		p.heard <- string(line)
	}
	p.locked(func() {
		if p.inputEnded = true; !p.stays {
			p.exit(0)
		}
	})
}

// die is an exit that leaves the output open.
func (p *puppet) die(status int) {
	select {
	case p.status <- status:
	default:
	}
}

func (p *puppet) exit(status int) {
	p.die(status)
	_ = p.stdout.Close()
}

func (p *puppet) crash() {
	p.exit(1)
	synctest.Wait()
}

// write blocks as long as the session does not read.
func (p *puppet) write(line string) bool {
	_, err := io.WriteString(p.stdout, line+"\n")
	return err == nil
}

// print returns when the session has done all that follows from the lines.
func (p *puppet) print(lines ...string) {
	for _, line := range lines {
		p.write(line)
	}
	synctest.Wait()
}

// hear returns the next line that has been written to it by now.
func (p *puppet) hear() string {
	p.t.Helper()
	if synctest.Wait(); len(p.heard) == 0 {
		p.t.Fatal("nothing was written")
	}
	return <-p.heard
}

func (p *puppet) expect(parts ...string) string {
	p.t.Helper()
	line := p.hear()
	if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
		p.t.Fatalf("it was written %.500s\nwant %q in it", line, parts)
	}
	return line
}

func (p *puppet) expectNothing() {
	p.t.Helper()
	if synctest.Wait(); len(p.heard) > 0 {
		p.t.Fatalf("it was written %.500s", <-p.heard)
	}
}

// reply answers the next line, which must be a call that holds a text. A response that is no object is an error.
func (p *puppet) reply(holds, response string) {
	p.t.Helper()
	id, _ := dialect.DecodeCall([]byte(p.expect(holds)))
	if strings.HasPrefix(response, "{") {
		p.print(fmt.Sprintf(`{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":%s}}`, id, response))
	} else {
		p.print(string(bytes.TrimSpace(dialect.EncodeError(id, response))))
	}
}

// meanwhile runs something that blocks. The result waits for it.
func meanwhile(do func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- do() }()
	return func() error { return <-done }
}

// standIn plays a recording, with one of its processes at each start.
func standIn(recording []byte) bridge.Transport {
	process := -1
	return bridge.TransportFunc(func(ctx context.Context, _ []string) (*bridge.Process, error) {
		stdin, toStdin := io.Pipe()
		fromStdout, stdout := io.Pipe()
		process++
		cli := fixtures.StandIn{Stdin: stdin, Stdout: stdout, Stderr: io.Discard, Process: process}
		context.AfterFunc(ctx, func() { _ = stdin.Close() })
		return &bridge.Process{Stdin: toStdin, Stdout: fromStdout, Wait: func() int {
			status, _ := cli.Play(bytes.NewReader(recording))
			_ = stdout.Close()
			return status
		}}, nil
	})
}
