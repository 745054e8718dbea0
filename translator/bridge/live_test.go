//go:build unix

package bridge_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

func TestLiveStreamingWithATool(t *testing.T) {
	l := openLive(t, "streaming_tool", bridge.Options{Args: []string{"--allowedTools", "Bash"}}, func(r apiRequest) apiReply {
		if r.mentions("tool_result") {
			return apiReply{text: "It printed a greeting."}
		}
		return apiReply{text: "Let me run it.", tool: "Bash", input: `{"command":"echo hello; exit 3"}`}
	})
	l.send("Run the script.")
	done := await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: Let me run it.", "completed: It printed a greeting.", "completed", "exit")

	if n := len(all[*turns.ItemDelta](l.run)); n != 8 {
		t.Errorf("%d deltas, want one for each of the 8 words", n)
	}
	if call := all[*turns.ItemCompleted](l.run)[1].Item.Tool; call.ExitCode == nil || *call.ExitCode != 3 || call.Output != "hello" {
		t.Errorf("the call is %+v, want exit code 3 and the output hello", call)
	}
	if want := (turns.Usage{Input: 200, Output: 20, CacheRead: 2000}); *done.Usage != want || *done.Cost <= 0 {
		t.Errorf("usage %+v at a cost of %v, want %+v at some cost", done.Usage, done.Cost, want)
	}
}

func TestLiveInterrupt(t *testing.T) {
	l := openLive(t, "interrupt", bridge.Options{}, func(r apiRequest) apiReply {
		if r.mentions("Go on.") {
			return apiReply{text: "Two."}
		}
		return apiReply{text: "One,", stall: true}
	})
	l.send("Count.")
	await[*turns.ItemDelta](l.run)
	if err := l.Interrupt(); err != nil {
		t.Fatal(err)
	}
	await[*turns.TurnCompleted](l.run)
	l.send("Go on.")
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "interrupted: One,", "interrupted", "turn by input", "completed: Two.", "completed", "exit")
}

// Some CLIs answer the waiting prompts together, and some one by one. Either way,
// a turn's answer is to its own inputs.
func TestLiveQueuedPrompts(t *testing.T) {
	words := []string{"Apples.", "Pears.", "Plums."}
	asked, queued := make(chan struct{}), make(chan struct{})
	noteAsked := sync.OnceFunc(func() { close(asked) })
	l := openLive(t, "queued", bridge.Options{}, func(r apiRequest) apiReply {
		noteAsked()
		unanswered := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !r.mentions(word) || r.mentions("Got "+word) })
		return apiReply{text: "Got " + strings.Join(unanswered, " Got "), after: queued}
	})
	texts := map[string]string{l.send(words[0]): words[0]}
	select {
	case <-asked:
	case <-time.After(patience):
		t.Fatal("the CLI never called the model")
	}
	for _, word := range words[1:] {
		texts[l.send(word)] = word
	}
	time.Sleep(500 * time.Millisecond) // an old CLI gives no sign that it has read them
	close(queued)

	var want []string
	for answered := 0; answered < len(words); {
		answer := "completed:"
		for _, id := range await[*turns.TurnCompleted](l.run).Inputs {
			answer, answered = answer+" Got "+texts[id], answered+1
		}
		want = append(want, "turn by input", answer, "completed")
	}
	l.finish(append(want, "exit")...)
}

func TestLiveKillThenResume(t *testing.T) {
	l := openLive(t, "kill_resume", bridge.Options{}, func(r apiRequest) apiReply {
		switch {
		case r.mentions("What was the word?") && r.mentions("marmalade"):
			return apiReply{text: "It was marmalade."}
		case r.mentions("What was the word?"):
			return apiReply{text: "This is a new conversation."}
		case r.mentions("Count."):
			return apiReply{text: "One,", stall: true}
		}
		return apiReply{text: "Noted."}
	})
	l.send("Remember the word marmalade.")
	await[*turns.TurnCompleted](l.run)
	l.send("Count.")
	await[*turns.ItemDelta](l.run)
	l.awaitSaved("Noted.")
	l.kill()
	if exit := await[*turns.ProcessExited](l.run); !strings.Contains(exit.Reason, "signal 9") {
		t.Errorf("the reason is %q, want signal 9", exit.Reason)
	}
	l.send("What was the word?")
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: Noted.", "completed", "turn by input", "interrupted: One,", "failed: exited", "exit",
		"turn by input", "completed: It was marmalade.", "completed", "exit")
}

// The fault that the library exists for, from end to end.
func TestLiveLimitDrainRetry(t *testing.T) {
	failed, reset := make(chan struct{}), sync.OnceValue(func() time.Time { return time.Now().Add(2 * time.Second) })
	scheduler := schedule.New(schedule.Options{Random: func() float64 { return 0 }})
	l := openLive(t, "limit_drain_retry", bridge.Options{AllowWakes: true, Retry: new(retry.Planner), Scheduler: scheduler}, func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent():
			return apiReply{text: "The notes have three lines.", after: failed}
		case r.mentions("Please continue."):
			return apiReply{text: "The helper counted three lines."}
		case r.mentions("tool_result"):
			return apiReply{limitedUntil: reset()}
		}
		return apiReply{text: "Starting a helper.", tool: "Agent", input: `{"description":"Survey the notes","prompt":"` + agentPrompt +
			`","subagent_type":"general-purpose","run_in_background":true}`}
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = scheduler.Run(ctx) }()

	first := l.send("Survey the notes in the background.")
	await[*turns.TurnCompleted](l.run)
	before, _ := l.PendingRetry()
	l.send("/model sonnet") // a local turn must leave both the gate and the plan as they are
	if done := await[*turns.TurnCompleted](l.run); !done.Local {
		t.Errorf("the command ended as %+v", done)
	}
	close(failed)
	for await[*turns.DrainSuppressed](l.run).Kind != turns.DrainResult {
		continue
	}
	want := retry.Plan{At: reset().Truncate(time.Second).Add(15 * time.Second), RetryOf: first, Attempt: 2, Text: "Please continue."}
	if after, why := l.PendingRetry(); after != before || !after.At.Equal(want.At) || after.RetryOf != first {
		t.Errorf("the plan was %+v, and after the drain %+v (%s); want %+v", before, after, why, want)
	}
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: Starting a helper.", "failed: usage_limit",
		"turn by input", "completed: Set model to `Sonnet 5.6` for this session only", "completed",
		"retry: Please continue.", "turn by input", "completed: The helper counted three lines.", "completed", "exit")

	sources := map[turns.DrainSource]int{}
	for _, drain := range all[*turns.DrainSuppressed](l.run) {
		sources[drain.Source]++
	}
	if sources[turns.SourceTask] == 0 || sources[turns.SourceWake] == 0 {
		t.Errorf("the drain came from %v, want both a task and a wake", sources)
	}
}
