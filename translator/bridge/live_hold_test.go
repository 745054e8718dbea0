//go:build unix

package bridge_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// limitWithAgent starts an agent and then hits a limit. The agent reports once released. A wake
// would go on to run a tool.
func limitWithAgent(released <-chan struct{}) func(apiRequest) apiReply {
	limited := sync.OnceValue(func() apiReply { return apiReply{limitedUntil: time.Now().Add(time.Second)} })
	return func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent():
			return apiReply{text: agentReport, after: released}
		case r.mentions("Please continue.") || r.mentions("Go on.") || r.mentions("touch woken"):
			return says("Three lines.")
		case r.mentions(agentReport):
			return runs("touch woken")
		case r.mentions("tool_result"):
			return limited()
		}
		return startsAgent()
	}
}

func TestLiveAHeldWakeCostsNothing(t *testing.T) {
	released := make(chan struct{})
	scheduler := schedule.New(schedule.Options{Random: func() float64 { return 0 }})
	opts := bridge.Options{Retry: new(retry.Planner), Scheduler: scheduler, Args: []string{"--allowedTools", "Bash"}}
	l := openLive(t, "hold_retry", opts, limitWithAgent(released))
	l.turn("Survey the notes in the background.")
	close(released)
	l.awaitHeldWake()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = scheduler.Run(ctx) }() // not before, so that the retry cannot overtake a slow agent
	_, err := l.Wait(ctx)
	l.must(err)
	l.finish("turn by input", "failed: usage_limit", "held", "retry: Please continue.", "turn by input", "completed: Three lines.", "completed", "exit")

	others := slices.DeleteFunc(l.api.requests(), func(r apiRequest) bool { return r.fromSubagent() })
	if len(others) != 3 || len(l.api.requests()) != 4 {
		t.Fatalf("of %d requests %d are not the agent's; want only the first, the refused one and the retry", len(l.api.requests()), len(others))
	}
	if again := others[2]; !again.mentions("Please continue.") || !again.mentions(agentReport) {
		t.Errorf("the retry lacks the agent's report: %s", again.Messages)
	}
	wakes := slices.DeleteFunc(all[*turns.DrainSuppressed](l.run), func(d *turns.DrainSuppressed) bool { return d.Source != turns.SourceWake })
	if len(wakes) != 1 || l.file("woken") != "missing" {
		t.Errorf("the wake gave %d events, and its file is %q", len(wakes), l.file("woken"))
	}
}

func TestLiveAHeldReportOutlivesItsProcess(t *testing.T) {
	released := make(chan struct{})
	box := newSandbox(t, limitWithAgent(released))
	first := box.open(t, "hold_close", bridge.Options{})
	first.turn("Survey the notes in the background.")
	close(released)
	first.awaitHeldWake()
	_, err := first.Wait(t.Context())
	first.must(err)
	first.finish("turn by input", "failed: usage_limit", "held", "exit")

	second := box.open(t, "hold_resumed", bridge.Options{Resume: bridge.Resume{SessionID: first.State().SessionID}})
	second.turn("Go on.")
	second.finish("turn by input", "completed: Three lines.", "completed", "exit")
	if !box.api.last().mentions(agentReport) {
		t.Errorf("the prompt lacks the agent's report: %s", box.api.last().Messages)
	}
}

// With its input closed, the CLI would wait for the agent and then wake unasked.
func TestLiveCloseLetsNoWakeThrough(t *testing.T) {
	released := make(chan struct{})
	l := openLive(t, "hold_close_early", bridge.Options{Args: []string{"--allowedTools", "Bash"}}, limitWithAgent(released))
	l.turn("Survey the notes in the background.")
	time.AfterFunc(200*time.Millisecond, func() { close(released) })
	l.finish("turn by input", "failed: usage_limit", "exit")
	if slices.ContainsFunc(l.api.requests(), func(r apiRequest) bool { return r.mentions(agentReport) }) {
		t.Error("the CLI woke for the report")
	}
}

func TestLiveAHealthyWakeIsNotHeld(t *testing.T) {
	released := make(chan struct{})
	l := openLive(t, "hold_healthy", bridge.Options{}, func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent():
			return apiReply{text: agentReport, after: released}
		case r.mentions(agentReport):
			return says("Three lines.")
		case r.mentions("tool_result"):
			return says("It has begun.")
		}
		return startsAgent()
	})
	l.turn("Survey the notes in the background.")
	close(released)
	_, err := l.Wait(t.Context())
	l.must(err)
	l.finish("turn by input", "completed: It has begun.", "completed", "turn by provider", "completed: Three lines.", "completed", "exit")
}
