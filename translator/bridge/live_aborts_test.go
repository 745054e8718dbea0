//go:build unix

package bridge_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// stallingHook keeps the first cycle whose prompt holds a text at its hook, so that an abort surely
// comes there. It denies a later one that holds the word "secret".
func stallingHook(text string) (hooks []bridge.Hook, reached <-chan struct{}) {
	var once sync.Once
	called := make(chan struct{})
	return []bridge.Hook{{Event: "UserPromptSubmit", Func: func(ctx context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
		isFirst := false
		if strings.Contains(r.Prompt, text) {
			once.Do(func() { isFirst = true })
		}
		if isFirst {
			close(called)
			<-ctx.Done()
		}
		return dialect.HookAnswer{Deny: strings.Contains(r.Prompt, "secret")}, nil
	}}}, called
}

func (l live) waitUntilDone() {
	l.t.Helper()
	_, err := l.Wait(l.t.Context())
	l.must(err)
}

// expectHeardOnce sends another prompt, whose request shows all that the model has been told.
func (l live) expectHeardOnce(texts ...string) {
	l.t.Helper()
	l.waitUntilDone()
	l.send("What do you know?")
	l.waitUntilDone()
	var heard string
	for _, message := range l.api.last().Messages {
		heard += string(message)
	}
	for _, text := range texts {
		if n := strings.Count(heard, text); n != 1 {
			l.t.Errorf("the model has %q %d times: %s", text, n, heard)
		}
	}
}

func TestLiveAPromptThatIsPutBackKeepsItsAnswer(t *testing.T) {
	hooks, reached := stallingHook("Slow.")
	l := openLive(t, "put_back", bridge.Options{Hooks: hooks}, inTurn(apiReply{limitedUntil: time.Now().Add(time.Hour)}, says("For the slow one.")))
	slow := l.send("Slow.")
	<-reached
	l.submit(dialect.Input{Text: "Urgent.", Priority: dialect.PriorityNow})
	l.waitUntilDone()
	l.finish("turn by input", "interrupted", "turn by input", "failed: usage_limit", "turn by input", "completed: For the slow one.", "completed", "exit")
	if ends := all[*turns.TurnCompleted](l.run); !slices.Equal(ends[0].Requeued, []string{slow}) || !slices.Equal(ends[2].Inputs, []string{slow}) {
		t.Errorf("the turns end as %+v and %+v", ends[0], ends[2])
	}
}

func TestLiveAnErasedPromptIsHeardOnce(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(says("Fine."))
		hooks, reached := stallingHook("Erased.")
		l := box.open(t, "erased_prompt", bridge.Options{Hooks: hooks})
		l.turn("First.")
		l.submit(dialect.Input{Text: "Erased.", Files: []dialect.File{{MediaType: "text/plain", Data: []byte("Its file.")}}})
		<-reached
		l.must(l.Interrupt())
		if end := await[*turns.TurnCompleted](l.run); !end.Undelivered {
			t.Errorf("its turn ends as %+v", end)
		}
		l.expectHeardOnce("Erased.", "Its file.")
		l.finish("turn by input", "completed: Fine.", "completed", "turn by input", "interrupted", "turn by input", "completed: Fine.", "completed", "exit")
	})
}

func TestLiveAPromptThatIsJoiningATurnIsHeardOnce(t *testing.T) {
	queued, reached := make(chan struct{}), make(chan struct{}, 2)
	call := runs("true")
	call.after = queued
	slowForTwo := func(_ context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
		if r.Prompt == "Two." {
			reached <- struct{}{}
			time.Sleep(200 * time.Millisecond)
		}
		return dialect.HookAnswer{}, nil
	}
	l := openLive(t, "joining", bridge.Options{Hooks: []bridge.Hook{{Event: "UserPromptSubmit", Func: slowForTwo}}}, inTurn(call, says("Fine.")))
	l.send("First.")
	for len(l.api.requests()) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	l.send("One.")
	l.send("Two.")
	_, err := l.ContextUse(t.Context()) // its reply shows that the CLI has read both
	l.must(err)
	close(queued)
	<-reached
	l.must(l.Interrupt())
	l.expectHeardOnce("One.", "Two.")
	l.must(l.Close())
}

func TestLiveAnErasedPromptGetsPastNoGuard(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(says("Fine."))
		hooks, reached := stallingHook("secret")
		l := box.open(t, "erased_guarded", bridge.Options{Hooks: hooks})
		l.turn("First.")
		l.send("A secret.")
		<-reached
		l.must(l.Interrupt())
		l.waitUntilDone()
		carrier := l.send("Next.")
		if l.expectHeardOnce(); !l.Account(carrier).Blocked || l.api.last().mentions("secret") {
			t.Errorf("the next prompt's account is %+v, and the model has %s", l.Account(carrier), l.api.last().Messages)
		}
	})
}

func TestLiveAnErasedReportIsHeardOnce(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		released := make(chan struct{})
		box.api.script = agentThen(released, says("It has begun."))
		hooks, reached := stallingHook(agentReport)
		l := box.open(t, "erased_wake", bridge.Options{Hooks: hooks})
		l.turn("Survey the notes in the background.")
		close(released)
		<-reached
		l.must(l.Interrupt())
		for await[*turns.Notice](l.run).Kind != turns.NoticeErased {
			continue
		}
		l.expectHeardOnce(agentReport)
		l.must(l.Close())
	})
}

// agentThen starts an agent that reports once released, and then gives the main agent these replies.
func agentThen(released <-chan struct{}, replies ...apiReply) func(apiRequest) apiReply {
	main := inTurn(append([]apiReply{startsAgent()}, replies...)...)
	return func(r apiRequest) apiReply {
		if r.fromSubagent() {
			return apiReply{text: agentReport, after: released}
		}
		return main(r)
	}
}

func TestLiveDroppingTheQueueKeepsAReport(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		released := make(chan struct{})
		box.api.script = agentThen(released, apiReply{text: "Thinking ", stall: true}, says("Fine."))
		l := box.open(t, "drop_queue_report", bridge.Options{})
		l.send("Survey the notes in the background.")
		await[*turns.ItemDelta](l.run)
		close(released)
		await[*turns.TaskCompleted](l.run)
		queued := l.send("Unwanted.")
		receipt, err := l.InterruptWith(t.Context(), bridge.Interruption{DropQueue: true})
		l.must(err)
		if l.expectHeardOnce(agentReport); !slices.Equal(receipt.Withdrawn, []string{queued}) || l.api.last().mentions("Unwanted.") {
			t.Errorf("the receipt is %+v, and the model has %s", receipt, l.api.last().Messages)
		}
	})
}

func TestLiveCompactAfterAHeldWakeLeavesThePlan(t *testing.T) {
	released := make(chan struct{})
	script := agentThen(released, apiReply{limitedUntil: time.Now().Add(time.Hour)}, says("<summary>So far.</summary>"))
	l := openLive(t, "compact_after_hold", bridge.Options{Retry: new(retry.Planner)}, script)
	first := l.send("Survey the notes in the background.")
	await[*turns.TurnCompleted](l.run)
	close(released)
	l.awaitHeldWake()
	end := l.turn("/compact")
	isBlocked := slices.ContainsFunc(all[*turns.Notice](l.run), func(n *turns.Notice) bool { return n.Kind == turns.NoticeHookBlocked })
	if plan, why := l.PendingRetry(); end.Status != turns.StatusCompleted || isBlocked || plan.RetryOf != first {
		t.Errorf("it ends as %+v, with a hook's notice: %t. The plan is %+v (%s)", end, isBlocked, plan, why)
	}
}

func TestLiveAWakeThatFailsIsRetried(t *testing.T) {
	released := make(chan struct{})
	script := agentThen(released, says("It has begun."), apiReply{limitedUntil: time.Now().Add(-time.Minute)}, says("Three lines."))
	l := openLive(t, "wake_retry", bridge.Options{Retry: new(retry.Planner)}, script)
	l.turn("Survey the notes in the background.")
	close(released)
	l.waitUntilDone()
	l.finish("turn by input", "completed: It has begun.", "completed", "turn by provider", "failed: usage_limit",
		"retry: Please continue.", "turn by input", "completed: Three lines.", "completed", "exit")
	if !l.api.last().mentions(agentReport) {
		t.Errorf("the retry lacks the agent's report: %s", l.api.last().Messages)
	}
}

func TestLiveTheRetryAfterAnEarlyKillIsThePrompt(t *testing.T) {
	hooks, reached := stallingHook("Killed.")
	l := openLive(t, "early_kill", bridge.Options{Hooks: hooks, Retry: new(retry.Planner)}, inTurn(says("Fine.")))
	l.turn("First.")
	l.awaitSaved("Fine.")
	l.send("Killed.")
	<-reached
	l.kill()
	await[*turns.ProcessExited](l.run)
	if why := l.RetryNow(); why != "" {
		t.Fatal(why)
	}
	l.expectHeardOnce("First.", "Killed.")
}

func TestLiveACLIThatWaitsOutALimitIsNotSilent(t *testing.T) {
	const longestSilence = 8 * time.Second // the CLI has to start within it
	reset := sync.OnceValue(func() time.Time { return time.Now().Add(longestSilence + 4*time.Second) })
	opts := bridge.Options{MaxSilence: longestSilence, Env: []string{"CLAUDE_CODE_RETRY_WATCHDOG=1"}}
	l := openLive(t, "watchdog", opts, func(apiRequest) apiReply {
		if time.Now().Before(reset().Truncate(time.Second)) {
			return apiReply{limitedUntil: reset()}
		}
		return says("At last.")
	})
	l.turn("Go.")
	l.finish("turn by input", "completed: At last.", "completed", "exit")
}
