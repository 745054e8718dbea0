package acp

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func (c *client) withdraw(call int) {
	c.write(withdrawal(call))
	synctest.Wait()
}

func withdrawal(call int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":%d}}`, call)
}

func TestACancelStopsAWakeOutsideAnyPrompt(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(textLine, doneLine)
		p.say(initLine, textLine)
		c.cancel()
		p.gotOnly("interrupt")
	})
}

func TestACancelledPromptEndsAsCancelledWhateverTheCLISays(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		id := <-p.prompts
		c.cancel()
		synctest.Wait()
		p.say(fakecli.Lifecycle(id, "cancelled"))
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
		p.say(doneLine, fakecli.Lifecycle(first, "completed"))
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
		p.say(fakecli.Lifecycle(id, "cancelled"))
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "cancelled", "agent: Hi.", "end_turn")
	})
}

func TestACancelStopsTheAgentsOfAPromptThatWorks(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin(fakecli.AgentStarted)
		c.cancel()
		p.gotOnly("interrupt", "stop_task")
	})
}

func TestACancelThatComesBeforeTheTurnIsSentAgain(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		c.cancel()
		synctest.Wait()
		p.say(fakecli.Lifecycle(<-p.prompts, "started")) // it may now be at its hook, until its init
		p.say(initLine, textLine)
		p.gotOnly("cancel_async_message", "initialize", "interrupt", "initialize", "initialize", "interrupt", "initialize")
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

func TestAPromptIsHeldUntilTheCancelBeforeItIsOver(t *testing.T) {
	for name, cancel := range map[string]func(*client){
		"session/cancel":   (*client).cancel,
		"$/cancel_request": func(c *client) { c.write(withdrawal(c.calls)) },
	} {
		t.Run(name+" before the turn", func(t *testing.T) {
			withPuppet(t, Options{}, "", func(c *client, p *puppet) {
				c.start("session/prompt", aPrompt)
				first := <-p.prompts
				cancel(c)
				c.start("session/prompt", aPrompt)
				p.gotNoPrompt()
				p.say(fakecli.Lifecycle(first, "started"), initLine, textLine)
				p.gotNoPrompt()
				taken(p.calls)
				p.say(doneLine, fakecli.Lifecycle(first, "completed"))
				p.turn(textLine, doneLine)
				c.sawAfter(tick, "agent: Hi.", "cancelled", "agent: Hi.", "end_turn")
				p.gotOnly()
			})
		})
		t.Run(name+" with a late receipt", func(t *testing.T) {
			withPuppet(t, Options{}, "", func(c *client, p *puppet) {
				c.start("session/prompt", aPrompt)
				first := p.begin()
				p.slow.Store(true)
				cancel(c)
				c.start("session/prompt", aPrompt)
				receipt := <-p.late
				p.slow.Store(false)
				p.say(doneLine, fakecli.Lifecycle(first, "completed"))
				p.gotNoPrompt()
				p.say(receipt)
				p.turn(textLine, doneLine)
				c.sawAfter(tick, "agent: Hi.", "cancelled", "agent: Hi.", "end_turn")
			})
		})
		t.Run(name+" of a held prompt", func(t *testing.T) {
			withPuppet(t, Options{}, "", func(c *client, p *puppet) {
				c.start("session/prompt", aPrompt)
				p.begin()
				c.cancel()
				c.start("session/prompt", aPrompt)
				synctest.Wait()
				cancel(c)
				c.sawAfter(0, "cancelled")
				c.sawAfter(time.Minute, "cancelled")
				p.gotNoPrompt()
			})
		})
	}
}

func TestACLIThatIgnoresACancelIsReplaced(t *testing.T) {
	for name, hang := range map[string]func(*client, *puppet){
		"no receipt":             func(c *client, p *puppet) { p.slow.Store(true); c.cancel() },
		"a receipt, and no end":  func(c *client, _ *puppet) { c.cancel() },
		"after $/cancel_request": func(c *client, p *puppet) { p.slow.Store(true); c.withdraw(c.calls) },
	} {
		t.Run(name, func(t *testing.T) {
			withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
				c.start("session/prompt", aPrompt)
				p.begin(textLine)
				hang(c, p)
				c.start("session/prompt", aPrompt)
				c.sawAfter(cancelGrace-tick, "agent: Hi.")
				p.slow.Store(false)
				c.sawAfter(tick, "cancelled")
				mustHave(t, taken(p.starts), "--resume=s ")
				p.turn(textLine, doneLine)
				c.sawAfter(time.Hour, "agent: Hi.", "end_turn")
			})
		})
	}
}

func TestACLIThatHangsOutsideAnyPromptIsReplaced(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(doneLine)
		p.say(initLine, textLine)
		p.slow.Store(true)
		c.cancel()
		time.Sleep(cancelGrace + tick)
		p.slow.Store(false)
		c.start("session/prompt", aPrompt)
		mustHave(t, taken(p.starts), "--resume=s ")
	})
}

func TestACLIThatObeysACancelIsKept(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		first := p.begin()
		c.cancel()
		synctest.Wait()
		p.say(doneLine, fakecli.Lifecycle(first, "completed"))
		c.start("session/prompt", aPrompt)
		p.begin()
		c.sawAfter(time.Hour, "agent: Hi.", "cancelled")
	})
}

func TestAHungSessionDelaysNoOtherAndCanBeClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung, good, next := newPuppet(t, ""), newPuppet(t, ""), make(chan *puppet, 2)
		next <- hung
		next <- good
		c := open(t, "", "", Options{CLI: bridge.Options{Transport: bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
			return (<-next).Start(ctx, args)
		})}})
		hungID, goodID := c.session, c.call("session/new", folder(t.TempDir())).Get("result.sessionId").Str
		c.start("session/prompt", aPrompt)
		hung.begin()
		hung.slow.Store(true)
		c.cancel()
		c.start("session/prompt", aPrompt)
		c.start("session/close", `"a":1`)
		closing, before := c.calls, time.Now()
		c.session = goodID
		c.start("session/prompt", aPrompt)
		id := good.begin()
		c.cancel()
		synctest.Wait()
		good.say(doneLine, fakecli.Lifecycle(id, "completed"))
		mustHave(t, c.untilText(fmt.Sprintf(`"id":%d,`, c.calls)).Raw, "cancelled")
		if waited := time.Since(before); waited > 0 {
			t.Errorf("the other session waited for %v", waited)
		}
		mustHave(t, c.untilText(fmt.Sprintf(`"id":%d,`, closing)).Raw, `"result"`)
		c.session = hungID
		c.start("session/prompt", aPrompt)
		mustHave(t, c.untilText(fmt.Sprintf(`"id":%d,`, c.calls)).Raw, "-32002")
	})
}
