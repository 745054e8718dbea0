package acp

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func (c *client) withdraw(call int) {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%d}}`, call))
	synctest.Wait()
}

func TestACancelStopsAWakeOutsideAnyPrompt(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(textLine, doneLine)
		p.say(initLine, textLine)
		c.cancel()
		p.gotOnly("interrupt+queue")
	})
}

func TestACancelledPromptEndsAsCancelledWhateverTheCLISays(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		id := <-p.prompts
		c.cancel()
		synctest.Wait()
		p.say(lifecycle(id, "cancelled"))
		c.sawAfter(0, "cancelled")
	})
}

func TestWithdrawingAQueuedPromptSparesTheRunningOne(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin(textLine)
		c.start("session/prompt", aPrompt)
		<-p.prompts
		c.withdraw(c.calls)
		if call := <-p.calls; call != "cancel_async_message" {
			t.Errorf("the CLI got %s", call)
		}
	})
}

func TestWithdrawingTheRunningPromptSparesAQueuedOne(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		first := p.begin()
		c.start("session/prompt", aPrompt)
		c.withdraw(c.calls - 1)
		p.say(doneLine, lifecycle(first, "completed"))
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "agent: Hi.", "cancelled", "agent: Hi.", "end_turn")
		p.gotOnly("interrupt")
	})
}

func TestWithdrawingAPromptEndsItsRetry(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		c.withdraw(c.calls)
		c.sawAfter(24*time.Hour, "cancelled")
		if len(p.prompts) > 0 {
			t.Error("the retry was sent")
		}
	})
}

func TestWithdrawingASlashCommandLeavesARetry(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		c.start("session/prompt", `"prompt":[{"type":"text","text":"/usage"}]`)
		id := <-p.prompts
		c.withdraw(c.calls)
		p.say(lifecycle(id, "cancelled"))
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "cancelled", "agent: Hi.", "end_turn")
	})
}

func TestACancelStopsTheAgentsOfAPromptThatWorks(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin(agentStarts)
		c.cancel()
		p.gotOnly("interrupt+queue", "stop_task")
	})
}

func TestACancelThatComesBeforeTheTurnIsSentAgain(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		c.cancel()
		synctest.Wait()
		p.begin(textLine)
		p.gotOnly("interrupt+queue", "interrupt")
	})
}

func TestClosingASessionAnswersItsPrompts(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin()
		c.start("session/close", `"a":1`)
		c.sawAfter(time.Minute, "cancelled")
	})
}
