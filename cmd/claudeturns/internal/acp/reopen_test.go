package acp

import (
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// withSavedSession runs a test from where s0 is open with a further folder and a server. s1 is saved too.
func withSavedSession(t *testing.T, test func(c *client, p *puppet, root string)) {
	dir, root := t.TempDir(), t.TempDir()
	withPuppet(t, Options{ConfigDir: saveSessions(t, dir, 2)}, models, func(c *client, p *puppet) {
		c.call("session/close", `"a":1`)
		c.session, c.dir = "s0", dir
		c.call("session/resume", workingIn(dir, localServer, root))
		mustHave(t, taken(p.starts), "--add-dir="+root)
		taken(p.requests)
		test(c, p, root)
	})
}

func mustLack(t *testing.T, got, part string) {
	t.Helper()
	if strings.Contains(got, part) {
		t.Errorf("%s is in:\n%.3000s", part, got)
	}
}

func TestAnOpenSessionLosesWhatIsTakenAway(t *testing.T) {
	for _, method := range []string{"session/load", "session/resume"} {
		withSavedSession(t, func(c *client, p *puppet, root string) {
			c.call(method, workingIn(c.dir, localServer))
			args := taken(p.starts)
			mustHave(t, args, "--resume=s0")
			mustLack(t, args, root)
			mustHave(t, taken(p.requests), serversGiven)
			c.call(method, folder(c.dir))
			mustHave(t, taken(p.starts), "--resume=s0")
			mustLack(t, taken(p.requests), serversGiven)
		})
	}
}

func TestARestartCancelsPromptsKeepsOptionsAndDropsGrants(t *testing.T) {
	withSavedSession(t, func(c *client, p *puppet, _ string) {
		c.call("session/set_mode", `"modeId":"plan"`)
		c.call("session/set_config_option", `"configId":"model","value":"small"`)
		c.reply = choose("allow_always")
		c.start("session/prompt", aPrompt)
		p.say(fakecli.Lifecycle(<-p.prompts, "started"), initAs("s0"), strings.Replace(fakecli.PermissionFor("r", "Bash", `"command":"make"`), `"input"`,
			`"permission_suggestions":[{"type":"addRules","behavior":"allow","destination":"session","rules":[{"toolName":"Bash","ruleContent":"make"}]}],"input"`, 1))
		c.untilText("request_permission")
		mustHave(t, <-p.answers, "updatedPermissions")
		taken(p.requests)
		c.start("session/resume", folder(c.dir))
		mustHave(t, c.untilText(`"modes"`).Raw, `"currentModeId":"plan"`, `"currentValue":"small"`)
		requests := taken(p.requests)
		mustHave(t, requests, `"mode":"plan"`, `"model":"small"`)
		mustLack(t, requests, "make")
		c.sawAfter(0, "…cancelled…")
	})
}

func TestARestartGoesOnWithTheSameConversation(t *testing.T) {
	withPuppet(t, Options{ConfigDir: t.TempDir()}, "", func(c *client, p *puppet) {
		taken(p.starts)
		root := t.TempDir()
		c.call("session/resume", workingIn(c.dir, "", root))
		mustHave(t, taken(p.starts), "--session-id="+c.session, "--add-dir="+root)
	})
	for afterClear, want := range map[string]string{"s1": "--resume=s1", "unsaved": "--session-id=unsaved"} {
		withSavedSession(t, func(c *client, p *puppet, root string) {
			c.start("session/prompt", aPrompt)
			p.turn(initAs(afterClear), textLine, doneLine)
			c.answer()
			for _, params := range []string{folder(c.dir), workingIn(c.dir, "", root)} {
				c.call("session/resume", params)
				mustHave(t, taken(p.starts), want)
			}
		})
	}
}

func TestTheSameWorkplaceOrARefusalLeavesTheCLIRunning(t *testing.T) {
	withSavedSession(t, func(c *client, p *puppet, root string) {
		c.start("session/prompt", aPrompt)
		id := p.begin()
		c.call("session/resume", workingIn(c.dir, localServer, root, root))
		c.call("session/resume", folder(root))
		c.call("session/resume", workingIn(c.dir, "", "relative"))
		c.call("session/resume", workingIn(c.dir, `{"type":"acp","name":"a","serverId":"a"}`))
		p.say(textLine, doneLine, fakecli.Lifecycle(id, "completed"))
		c.sawAfter(time.Minute, "-32602", "-32602", "-32602", "agent: Hi.", "end_turn")
	})
	withPuppet(t, Options{ConfigDir: t.TempDir()}, "", func(c *client, p *puppet) {
		mustHave(t, c.call("session/resume", folder(t.TempDir())).Raw, "belongs to the folder")
		p.gotOnly()
	})
}

func TestWhatFollowsAResumeWaitsForIt(t *testing.T) {
	withSavedSession(t, func(c *client, p *puppet, _ string) {
		p.slow.Store(true)
		c.start("session/resume", folder(c.dir))
		c.start("session/prompt", aPrompt)
		c.cancel()
		c.start("session/prompt", aPrompt)
		c.sawAfter(time.Minute)
		p.gotNoPrompt()
		p.slow.Store(false)
		p.say(<-p.late) // to the new CLI's initialize
		c.sawAfter(0, "cancelled")
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "agent: Hi.", "end_turn")
	})
}
