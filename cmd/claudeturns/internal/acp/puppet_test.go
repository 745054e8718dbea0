package acp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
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
	// starts has the arguments of each start, and requests each control call in full.
	starts, requests chan string
	out              chan string
	// While it is slow, its replies wait in late. It also stays when its input ends.
	slow atomic.Bool
	late chan string
}

func newPuppet(t *testing.T) *puppet {
	p := &puppet{t: t}
	for _, lines := range []*chan string{&p.prompts, &p.calls, &p.answers, &p.starts, &p.requests, &p.out, &p.late} {
		*lines = make(chan string, 100)
	}
	return p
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
		p := newPuppet(t)
		opts.CLI.Transport = bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
			return p.start(ctx, args, info), nil
		})
		c := open(t, "", "", opts)
		<-p.calls // initialize
		test(c, p)
	})
}

func (p *puppet) start(ctx context.Context, args []string, info string) *bridge.Process {
	p.starts <- strings.Join(args, " ")
	fromHost, stdin := io.Pipe()
	stdout, toHost := io.Pipe()
	ctx, end := context.WithCancel(ctx)
	go func() {
		for lines := bufio.NewScanner(fromHost); lines.Scan(); {
			switch m := gjson.Parse(lines.Text()); m.Get("type").Str {
			case "user":
				p.prompts <- m.Get("uuid").Str
			case "control_response":
				p.answers <- m.Raw
			case "control_request":
				p.calls <- m.Get("request.subtype").Str + map[bool]string{true: "+queue"}[m.Get("request.cancel_queued").Bool()]
				p.requests <- m.Get("request").Raw
				replies := p.out
				if p.slow.Load() {
					replies = p.late
				}
				replies <- fmt.Sprintf(`{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{%s}}}`, m.Get("request_id").Raw, info)
			}
		}
		if !p.slow.Load() {
			end()
		}
	}()
	return &bridge.Process{Stdin: stdin, Stdout: stdout, Wait: func() int {
		defer end()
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

// taken empties one of a puppet's channels, once the agent has done all that it can.
func taken(lines chan string) (all string) {
	for synctest.Wait(); len(lines) > 0; {
		all += <-lines + "\n"
	}
	return all
}

func (p *puppet) gotNoPrompt() {
	p.t.Helper()
	if taken(p.prompts) != "" {
		p.t.Fatal("it got a prompt too soon")
	}
}
