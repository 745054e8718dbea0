//go:build unix

package bridge_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func refusedWith(t *testing.T, err error, code string) {
	t.Helper()
	var refusal *dialect.Refusal
	if !errors.As(err, &refusal) || refusal.Code != code || refusal.Message == "" {
		t.Errorf("the error is %v, want a refusal with the code %q", err, code)
	}
}

func TestLiveSettingsHoldAfterACrash(t *testing.T) {
	box, ctx := newSandbox(t, nil), t.Context()
	box.api.script = inTurn(says("One."), box.writes("a.txt", "a"), says("Two."))
	l := box.open(t, "settings", bridge.Options{})
	info, err := l.Info(ctx)
	l.must(err)
	hasCompact := slices.ContainsFunc(info.Commands, func(c dialect.CommandInfo) bool { return c.Name == "compact" && c.Description != "" })
	if !hasCompact || len(info.Models) < 2 || !slices.Contains(info.Models[0].Efforts, "low") || len(info.Agents) == 0 || info.Mode != "default" {
		t.Errorf("the info is %+v", info)
	}
	l.must(errors.Join(l.SetModel(ctx, "opus"), l.SetMode(ctx, "acceptEdits"), l.SetEffort(ctx, "low")))
	refusedWith(t, l.SetMode(ctx, "sideways"), "invalid_mode")
	refusedWith(t, l.SetModel(ctx, "no-such-model"), "not_found")
	_, err = l.Call(ctx, dialect.Call{Subtype: "no_such_call"})
	refusedWith(t, err, "unsupported_request")

	l.turn("First.")
	before := len(l.api.requests())
	if use, err := l.ContextUse(ctx); err != nil || use.Used <= 0 || use.Window <= use.Used || len(use.Parts) == 0 || len(l.api.requests()) != before {
		t.Errorf("the context is %+v (%v)", use, err)
	}
	l.awaitSaved("One.")
	l.kill()
	l.turn("Second.") // at once, while the CLI is still dying
	if r := l.api.last(); !strings.Contains(r.Model, "opus") || r.Output.Effort != "low" || !r.mentions("First.") || l.file("a.txt") != "a" {
		t.Errorf("the new process asked %s with the effort %q, and the file is %q", r.Model, r.Output.Effort, l.file("a.txt"))
	}
	l.must(errors.Join(l.SetModel(ctx, ""), l.SetEffort(ctx, "")))
	if l.turn("Third."); l.api.last().Output.Effort == "low" {
		t.Error("the effort did not go back to its default")
	}
	l.finish("turn by input", "completed: One.", "completed", "exit", "turn by input", "completed: Two.", "completed",
		"turn by input", "completed: Two.", "completed", "exit")
}

func TestLiveInterruptions(t *testing.T) {
	ctx := t.Context()
	l := openLive(t, "interruptions", bridge.Options{SpareAgents: true}, func(r apiRequest) apiReply {
		if r.fromSubagent() || r.mentions("tool_result") {
			return apiReply{text: "One,", stall: true}
		}
		return startsAgent()
	})
	l.send("Count, with a helper.")
	await[*turns.ItemDelta](l.run)
	kept := l.send("Count again.")
	receipt, err := l.InterruptWith(ctx, bridge.Interruption{})
	if err != nil || !slices.Equal(receipt.Queued, []string{kept}) || receipt.Withdrawn != nil {
		t.Errorf("the receipt is %+v (%v)", receipt, err)
	}
	await[*turns.TurnCompleted](l.run)
	await[*turns.ItemDelta](l.run)
	if tasks := l.State().Tasks; len(tasks) != 1 {
		t.Errorf("the agent was not spared: the tasks are %q", tasks)
	}
	dropped := l.send("And again.")
	receipt, err = l.InterruptWith(ctx, bridge.Interruption{DropQueue: true, StopAgents: true})
	if err != nil || !slices.Equal(receipt.Withdrawn, []string{dropped}) || receipt.Queued != nil {
		t.Errorf("the receipt is %+v (%v)", receipt, err)
	}
	_, err = l.Wait(ctx)
	l.must(err)
	l.finish("turn by input", "interrupted: One,", "interrupted", "turn by input", "dropped", "interrupted: One,", "interrupted", "held", "exit")
}

func TestLiveBackgroundAndStopATask(t *testing.T) {
	ctx := t.Context()
	l := openLive(t, "background", bridge.Options{Args: []string{"--allowedTools", "Bash"}}, inTurn(runs("tail -f /dev/null"), says("It runs.")))
	l.send("Start it.")
	call := await[*turns.ItemStarted](l.run).Item.Tool.CallID
	eventually(t, "the command went to the background", func() bool { // the CLI takes it for a task after some seconds
		time.Sleep(200 * time.Millisecond)
		moved, err := l.MoveToBackground(ctx, call)
		l.must(err)
		return moved
	})
	running := await[*turns.TurnCompleted](l.run).RunningTasks
	if _, err := l.Wait(ctx); err != nil || len(running) != 1 {
		t.Fatalf("the tasks are %q (%v)", running, err)
	}
	l.must(l.StopTask(ctx, running[0]))
	if done := await[*turns.TaskCompleted](l.run); done.Status != turns.StatusInterrupted {
		t.Errorf("the task is %s", done.Status)
	}
	l.finish("turn by input", "completed: It runs.", "completed", "exit")
}

func TestLiveRewindFiles(t *testing.T) {
	box, ctx := newSandbox(t, nil), t.Context()
	replies := inTurn(box.writes("a.txt", "one"), says("One."), box.writes("a.txt", "two"), says("Two."))
	box.api.script = func(request apiRequest) apiReply {
		time.Sleep(300 * time.Millisecond) // if a write follows its prompt at once, the CLI's checkpoint can miss it
		return replies(request)
	}
	l := box.open(t, "rewind_files", bridge.Options{Args: []string{"--allowedTools", "Write"}, Env: []string{"CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING=true"}})
	l.turn("Write it.")
	second := l.turn("Change it.").Inputs[0]
	if would, err := l.RewindFiles(ctx, second, true); err != nil || !slices.Equal(would.Files, []string{l.path("a.txt")}) || l.file("a.txt") != "two" {
		t.Errorf("a dry run gave %+v (%v), and the file is %q", would, err, l.file("a.txt"))
	}
	if _, err := l.RewindFiles(ctx, second, false); err != nil || l.file("a.txt") != "one" {
		t.Errorf("the file is %q (%v)", l.file("a.txt"), err)
	}
	for _, dryRun := range []bool{true, false} {
		_, err := l.RewindFiles(ctx, "00000000-0000-4000-8000-000000000000", dryRun)
		refusedWith(t, err, "")
	}
	l.finish("turn by input", "completed: One.", "completed", "turn by input", "completed: Two.", "completed", "exit")
}

func TestLiveSilence(t *testing.T) {
	l := openLive(t, "silence", bridge.Options{MaxSilence: 8 * time.Second}, inTurn(apiReply{text: "One,", stall: true}, says("Two.")))
	if done := l.turn("Count."); done.Error == nil || !strings.Contains(done.Error.Message, "nothing for 8s") {
		t.Errorf("the turn ended with %+v", done.Error)
	}
	l.turn("Go on.")
	l.finish("turn by input", "interrupted: One,", "failed: bridge", "exit", "turn by input", "completed: Two.", "completed", "exit")
}
