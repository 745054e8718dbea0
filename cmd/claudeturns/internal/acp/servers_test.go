package acp

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	localServer  = `{"name":"a","command":"/bin/a","args":["${A}"],"env":[{"name":"KEY","value":"${B}"}]}`
	remoteHTTP   = `{"type":"http","name":"b","url":"http://b.invalid/${C}","headers":[{"name":"Key","value":"${D}"}]}`
	serversGiven = `"subtype":"mcp_set_servers"`
)

// withSlowServers runs a test from where a new session's CLI has not yet replied about its servers.
func withSlowServers(t *testing.T, test func(c *client, p *puppet, reply string)) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.call("session/close", `"a":1`)
		p.slow.Store(true)
		c.start("session/new", workingIn(c.dir, localServer+","+remoteHTTP))
		p.say(<-p.late) // to initialize
		c.session = c.answer().Get("result.sessionId").Str
		reply := <-p.late
		p.slow.Store(false)
		test(c, p, reply)
	})
}

func TestServersReachEachCLIAsTheyAreGiven(t *testing.T) {
	withSlowServers(t, func(c *client, p *puppet, reply string) {
		p.say(reply)
		p.crash()
		for _, cli := range []string{"first", "second"} {
			mustHave(t, taken(p.requests), serversGiven, `"a":{"type":"stdio","command":"/bin/a","args":["${A}"],"env":{"KEY":"${B}"}}`,
				`"b":{"type":"http","url":"http://b.invalid/${C}","headers":{"Key":"${CLAUDETURNS_NEVER_SET:-$}{D}"}}`)
			if args := taken(p.starts); strings.Contains(args, "mcp") {
				t.Errorf("the %s CLI got %s", cli, args)
			}
			c.start("session/prompt", aPrompt)
		}
	})
}

func TestAPromptWaitsForTheServersAndCanBeCancelled(t *testing.T) {
	withSlowServers(t, func(c *client, p *puppet, reply string) {
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		c.cancel()
		c.sawAfter(0, "cancelled")
		c.start("session/prompt", aPrompt)
		c.sawAfter(time.Minute)
		p.gotNoPrompt()
		p.say(reply)
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "agent: Hi.", "end_turn")
	})
}

func TestServersOutliveACrashWhileTheyConnect(t *testing.T) {
	withSlowServers(t, func(c *client, p *puppet, _ string) {
		c.start("session/prompt", aPrompt)
		taken(p.requests)
		p.crash()
		c.sawAfter(0, "-32603 exited")
		c.start("session/prompt", aPrompt)
		p.turn(textLine, doneLine)
		mustHave(t, taken(p.requests), serversGiven)
	})
}

func TestACLIThatHangsOnItsServersIsReplaced(t *testing.T) {
	withSlowServers(t, func(c *client, p *puppet, _ string) {
		c.start("session/prompt", aPrompt)
		c.sawAfter(serversGrace+tick, "-32603 exited")
		c.start("session/prompt", aPrompt)
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "…", "end_turn")
	})
}
