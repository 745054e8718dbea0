package acp

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/internal/thread"
)

// awaitingARetry runs a test from where a prompt has failed and its retry is announced.
func awaitingARetry(t *testing.T, test func(*client, *puppet)) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(fakecli.Overloaded)
		c.sawAfter(tick, "agent_thought: …Attempt 2 is at …")
		test(c, p)
	})
}

func TestAPromptStaysOpenThroughTheRetryOfItsWake(t *testing.T) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(fakecli.AgentStarted, doneLine)
		p.say(fakecli.TaskEnded, initLine, fakecli.Overloaded)
		c.sawAfter(tick, "agent: Hi.", "agent_thought: …Attempt 2 is at …")
		p.turn(textLine, doneLine)
		c.sawAfter(time.Second, "agent: Hi.", "end_turn")
	})
}

func TestASlashCommandLeavesARetryAndItsPrompt(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		c.start("session/prompt", `"prompt":[{"type":"text","text":"/usage"}]`)
		p.turn(`{"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":"Cost: 0"}]}}`,
			`{"type":"result","subtype":"success","num_turns":0,"result":"Cost: 0"}`)
		c.sawAfter(tick, "agent: Cost: 0", "end_turn")
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "agent: Hi.", "end_turn")
		p.gotOnly()
	})
}

func TestALaterPromptTakesTheRetrysPlace(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		mustHave(t, c.answer().Raw, "529", overtaken)
		p.turn(textLine, doneLine)
		c.sawAfter(tick, "-32603 overloaded", "agent: Hi.", "end_turn")
		p.gotOnly()
	})
}

func TestAPromptThatBeginsWithAPathIsNoCommand(t *testing.T) {
	const withAPath = `"prompt":[{"type":"text","text":"/etc/hosts is wrong"}]`
	awaitingARetry(t, func(c *client, _ *puppet) {
		c.start("session/prompt", withAPath)
		c.sawAfter(tick, "-32603 overloaded")
	})
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin()
		c.start("session/prompt", withAPath)
		synctest.Wait()
		p.say(fakecli.Overloaded)
		c.sawAfter(0, "-32603 overloaded")
	})
}

func TestACancelEndsTheWaitForARetry(t *testing.T) {
	for _, dropped := range []bool{false, true} {
		awaitingARetry(t, func(c *client, p *puppet) {
			if dropped {
				p.say(fakecli.Lifecycle(<-p.prompts, "cancelled"))
				c.sawAfter(tick)
			}
			c.cancel()
			c.sawAfter(0, "cancelled")
			time.Sleep(24 * time.Hour)
			if len(p.prompts) > 0 {
				t.Error("the retry was sent")
			}
		})
	}
}

func TestWithdrawingAPromptEndsARetryThatIsStillQueued(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		retry := <-p.prompts
		synctest.Wait()
		c.withdraw(c.calls)
		mustHave(t, taken(p.requests), "cancel_async_message", retry)
		p.say(fakecli.Lifecycle(retry, "cancelled"))
		c.sawAfter(0, "cancelled")
	})
}

func TestTheLastFailureSaysWhyNoRetryFollows(t *testing.T) {
	awaitingARetry(t, func(c *client, p *puppet) {
		var last gjson.Result
		for !last.Get("error").Exists() {
			p.turn(fakecli.Overloaded)
			last = c.untilText("529")
		}
		mustHave(t, last.Raw, "No retry follows (attempts_used).")
		p.gotOnly()
	})
}

func TestAFailureOfControlCodesAloneIsAnnounced(t *testing.T) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(`{"type":"result","is_error":true,"api_error_status":529,"result":"\u001b[0m"}`)
		c.sawAfter(tick, "agent_thought: …Attempt 2 is at …")
	})
}

func TestAPromptWaitsForItsAgentAndTheWake(t *testing.T) {
	for name, end := range map[string]func(*client, *puppet){
		"a wake": func(c *client, p *puppet) {
			p.say(fakecli.TaskEnded)
			c.sawAfter(thread.WakeGrace / 2)
			p.say(initLine, textLine, doneLine)
			c.sawAfter(tick, "agent: Hi.", "end_turn")
		},
		"a report that follows the news of its end": func(c *client, p *puppet) {
			p.say(`{"type":"system","subtype":"task_updated","task_id":"k","patch":{"status":"completed"}}`)
			c.sawAfter(thread.WakeGrace / 2)
			p.say(fakecli.TaskEnded, initLine, textLine, doneLine)
			c.sawAfter(tick, "agent: Hi.", "end_turn")
		},
		"an exit right after the wake": func(c *client, p *puppet) {
			p.say(fakecli.TaskEnded, initLine, textLine, doneLine)
			p.crash()
			c.sawAfter(time.Minute, "agent: Hi.", "end_turn")
		},
		"no wake":  func(c *client, p *puppet) { p.say(fakecli.TaskEnded); c.sawAfter(thread.WakeGrace+tick, "end_turn") },
		"a cancel": func(c *client, p *puppet) { c.cancel(); c.sawAfter(0, "cancelled"); p.gotOnly() },
		"a crash":  func(c *client, p *puppet) { p.crash(); c.sawAfter(time.Minute, "…-32603 exited") },
		"a prompt": func(c *client, _ *puppet) { c.start("session/prompt", aPrompt); c.sawAfter(0, "end_turn") },
	} {
		t.Run(name, func(t *testing.T) {
			withPuppet(t, Options{}, "", func(c *client, p *puppet) {
				c.start("session/prompt", aPrompt)
				p.turn(fakecli.AgentStarted, textLine, doneLine)
				c.sawAfter(time.Minute, "agent: Hi.")
				end(c, p)
			})
		})
	}
}

func TestAPromptThatNeverStartsIsAnswered(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.say(fakecli.Lifecycle(<-p.prompts, "cancelled"))
		mustHave(t, c.answer().Raw, "send it again")
		c.start("session/prompt", aPrompt)
		<-p.prompts
		p.crash()
		mustHave(t, c.answer().Raw, `"category":"exited"`, "The next prompt resumes")
	})
}

func TestEachPromptEndsWithItsOwnTurn(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		first := p.begin(textLine)
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		p.say(doneLine, fakecli.Lifecycle(first, "completed"))
		c.sawAfter(time.Minute, "agent: Hi.", "end_turn")
		p.turn(fakecli.Overloaded)
		c.sawAfter(0, "-32603 overloaded")
	})
}

func TestAFailureIsNotHeldBehindAQueuedPrompt(t *testing.T) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin()
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		p.say(fakecli.Overloaded)
		c.sawAfter(0, "-32603 overloaded")
	})
}

func TestAFailureOutsideAnyPromptIsShown(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(doneLine)
		p.say(initLine, textLine, fakecli.Overloaded)
		c.sawAfter(tick, "agent: Hi.", "end_turn", "agent: Hi.", "agent_thought: …529…")
	})
}

func TestAPromptWithNoIDIsPassedOver(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/prompt","params":{"sessionId":%q,%s}}`, c.session, aPrompt))
		p.gotOnly()
	})
}

func TestPromptsReachTheCLIInTheirOrder(t *testing.T) {
	for range 30 {
		c := open(t, "hello", "", Options{})
		const line = `{"jsonrpc":"2.0","id":%d,"method":"session/prompt","params":{"sessionId":%q,"prompt":[{"type":"text","text":"Prompt %[1]d"}]}}`
		c.write(fmt.Sprintf(line, 7, c.session) + "\n" + fmt.Sprintf(line, 8, c.session))
		c.untilText("agent_message_chunk")
		sent := c.sent()
		if _, first, _ := strings.Cut(sent, "Prompt "); !strings.HasPrefix(first, "7") {
			t.Fatalf("the CLI got %s", sent)
		}
	}
}

func TestAPromptWaitsForNoShellNorItsWake(t *testing.T) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(fakecli.ShellStarted, textLine, doneLine)
		c.sawAfter(0, "agent: Hi.", "end_turn")
		p.say(fakecli.TaskEnded, initLine, textLine, fakecli.Overloaded)
		c.sawAfter(time.Second, "agent: Hi.", "agent_thought: …529…")
	})
}

func TestAPromptWaitsForTheWakeOfAnAgentThatEndedInItsTurn(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(fakecli.AgentStarted, textLine, fakecli.TaskEnded, doneLine)
		c.sawAfter(thread.WakeGrace/2, "agent: Hi.")
		p.say(initLine, textLine, doneLine)
		c.sawAfter(0, "agent: Hi.", "end_turn")
	})
}

func TestACancelDuringAWakeIsAnsweredAtItsEnd(t *testing.T) {
	withPuppet(t, Options{}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(fakecli.AgentStarted, doneLine)
		p.say(fakecli.TaskEnded, initLine, textLine)
		c.sawAfter(tick, "agent: Hi.Hi.")
		c.cancel()
		c.sawAfter(time.Second)
		p.say(fakecli.Aborted)
		c.sawAfter(0, "cancelled")
	})
}

func TestAFailureThatHadNoRetryIsNotOvertaken(t *testing.T) {
	withPuppet(t, Options{Retry: true}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.begin()
		c.start("session/prompt", aPrompt)
		synctest.Wait()
		p.say(fakecli.APIError(400))
		if got := c.answer().Raw; strings.Contains(got, overtaken) {
			t.Error(got)
		}
	})
}
