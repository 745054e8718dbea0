package acp

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// puppet runs fake CLIs that accept every control call, and print what the test tells them to.
type puppet struct {
	fakecli.Transport
	// prompts has the id of each prompt, calls the subtype of each control call, and answers the whole lines.
	prompts, calls, answers chan string
	// starts has the arguments of each start, and requests each control call in full.
	starts, requests chan string
	// While it is slow, its replies wait in late. It also stays when its input ends.
	slow atomic.Bool
	late chan string
}

// newPuppet takes the fields of its reply to each control call.
func newPuppet(t *testing.T, info string) *puppet {
	p := new(puppet)
	p.T, p.Settle, p.Script = t, synctest.Wait, func(cli *fakecli.CLI) { p.listen(cli, info) }
	for _, lines := range []*chan string{&p.prompts, &p.calls, &p.answers, &p.starts, &p.requests, &p.late} {
		*lines = make(chan string, 100)
	}
	return p
}

var initLine, textLine, doneLine = initAs("s"), fakecli.Say("Hi."), fakecli.Result("Hi.")

func initAs(session string) string { return fakecli.With(fakecli.InitOf(session), `"cwd":"/w"`) }

// withPuppet runs a test on a fake clock.
func withPuppet(t *testing.T, opts Options, info string, test func(*client, *puppet)) {
	synctest.Test(t, func(t *testing.T) {
		p := newPuppet(t, info)
		opts.CLI.Transport = p
		c := open(t, "", "", opts)
		<-p.calls // initialize
		test(c, p)
	})
}

func (p *puppet) listen(cli *fakecli.CLI, info string) {
	p.starts <- strings.Join(cli.Args, " ")
	for line := range cli.Lines {
		switch line.Kind {
		case fakecli.Prompt:
			p.prompts <- line.ID
		case fakecli.Answer:
			p.answers <- line.Raw
		case fakecli.Call:
			p.calls <- line.Text
			p.requests <- line.Raw
			if reply := fakecli.Response(line.ID, "{"+info+"}"); p.slow.Load() {
				p.late <- reply
			} else {
				cli.Write(reply)
			}
		}
	}
	if p.slow.Load() {
		cli.Wait()
	}
}

// say returns once the agent has taken the lines in.
func (p *puppet) say(lines ...string) { p.Latest().Print(lines...) }

func (p *puppet) crash() { p.Latest().Crash() }

// begin starts the turn of the next prompt.
func (p *puppet) begin(lines ...string) (id string) {
	id = <-p.prompts
	p.say(fakecli.Lifecycle(id, "queued"), fakecli.Lifecycle(id, "started"), initLine)
	p.say(lines...)
	return id
}

// turn is the whole turn of the next prompt.
func (p *puppet) turn(lines ...string) { p.say(fakecli.Lifecycle(p.begin(lines...), "completed")) }

// gotOnly waits for a day, and checks that the CLI got no further prompt, and just these calls.
func (p *puppet) gotOnly(calls ...string) {
	p.T.Helper()
	time.Sleep(24 * time.Hour)
	var got []string
	for len(p.calls) > 0 {
		got = append(got, <-p.calls)
	}
	if len(p.prompts) > 0 || strings.Join(got, " ") != strings.Join(calls, " ") {
		p.T.Fatalf("it got %d prompts and the calls %q, want none and %q", len(p.prompts), got, calls)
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
	p.T.Helper()
	if taken(p.prompts) != "" {
		p.T.Fatalf("it got a prompt too soon")
	}
}
