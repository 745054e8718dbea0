package acp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// puppet is a CLI that accepts every control call, and prints what the test tells it to.
type puppet struct {
	t *testing.T
	// prompts has the id of each prompt, calls the subtype of each control call, and answers the whole lines.
	prompts, calls, answers chan string
	out                     chan string
}

const (
	initLine = `{"type":"system","subtype":"init","session_id":"s","cwd":"/w"}`
	textLine = `{"type":"assistant","message":{"content":[{"type":"text","text":"Hi."}]}}`
	doneLine = `{"type":"result","result":"Hi."}`
	busyLine = `{"type":"result","is_error":true,"api_error_status":529,"result":"API Error: 529 Overloaded"}`
	// crash is no line: the process ends.
	crash = "crash"
)

// withPuppet runs a test on a fake clock. info is the CLI's answer to each control call.
func withPuppet(t *testing.T, opts Options, info string, test func(*client, *puppet)) {
	synctest.Test(t, func(t *testing.T) {
		p := &puppet{t, make(chan string, 100), make(chan string, 100), make(chan string, 100), make(chan string, 100)}
		opts.CLI.Transport = bridge.TransportFunc(func(ctx context.Context, _ []string) (*bridge.Process, error) { return p.start(ctx, info), nil })
		c := open(t, "", "", opts)
		<-p.calls // initialize
		test(c, p)
	})
}

func (p *puppet) start(ctx context.Context, info string) *bridge.Process {
	fromHost, stdin := io.Pipe()
	stdout, toHost := io.Pipe()
	ctx, end := context.WithCancel(ctx)
	go func() {
		defer end()
		for lines := bufio.NewScanner(fromHost); lines.Scan(); {
			switch m := gjson.Parse(lines.Text()); m.Get("type").Str {
			case "user":
				p.prompts <- m.Get("uuid").Str
			case "control_response":
				p.answers <- m.Raw
			case "control_request":
				p.calls <- m.Get("request.subtype").Str + map[bool]string{true: "+queue"}[m.Get("request.cancel_queued").Bool()]
				p.out <- fmt.Sprintf(`{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{%s}}}`, m.Get("request_id").Raw, info)
			}
		}
	}()
	return &bridge.Process{Stdin: stdin, Stdout: stdout, Wait: func() int {
		defer func() { _, _ = toHost.Close(), fromHost.Close() }()
		for {
			select {
			case line := <-p.out:
				if line == crash {
					return 1
				}
				_, _ = fmt.Fprintln(toHost, line)
			case <-ctx.Done():
				return 0
			}
		}
	}}
}

// say returns once the agent has taken the lines in.
func (p *puppet) say(lines ...string) {
	for _, line := range lines {
		p.out <- line
	}
	synctest.Wait()
}

func lifecycle(id, state string) string {
	return fmt.Sprintf(`{"type":"command_lifecycle","command_uuid":%q,"state":%q}`, id, state)
}

// begin starts the turn of the next prompt.
func (p *puppet) begin(lines ...string) (id string) {
	id = <-p.prompts
	p.say(lifecycle(id, "queued"), lifecycle(id, "started"), initLine)
	p.say(lines...)
	return id
}

// turn is the whole turn of the next prompt.
func (p *puppet) turn(lines ...string) { p.say(lifecycle(p.begin(lines...), "completed")) }

// gotOnly waits for a day, and checks that the CLI got no further prompt, and just these calls.
func (p *puppet) gotOnly(calls ...string) {
	p.t.Helper()
	time.Sleep(24 * time.Hour)
	var got []string
	for len(p.calls) > 0 {
		got = append(got, <-p.calls)
	}
	if len(p.prompts) > 0 || strings.Join(got, " ") != strings.Join(calls, " ") {
		p.t.Errorf("it got %d prompts and the calls %q, want none and %q", len(p.prompts), got, calls)
	}
}

// sawAfter is [client.saw] for all that comes within a time.
func (c *client) sawAfter(wait time.Duration, want ...string) {
	c.t.Helper()
	time.Sleep(wait)
	for synctest.Wait(); len(c.heard) > 0; {
		c.note(<-c.heard)
	}
	c.saw(want...)
}
