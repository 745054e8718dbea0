//go:build unix

package bridge_test

import (
	"context"
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

var recordTo = flag.String("record", "", "write the recordings of the live tests into this folder")

// live runs the real CLI from an empty environment, with a throw-away home and a
// made-up token, against a script on loopback.
type live struct {
	*run
	root string
}

func openLive(t *testing.T, name string, opts bridge.Options, script func(apiRequest) apiReply) live {
	t.Helper()
	cli := os.Getenv("CLAUDE_BIN")
	if cli == "" {
		t.Skip("set CLAUDE_BIN to a Claude Code CLI to run the live tests")
	}
	t.Parallel()
	api := httptest.NewServer(&scriptedAPI{script: script})
	t.Cleanup(api.Close)
	root := t.TempDir()
	for _, dir := range []string{"home", "tmp", "project"} {
		if err := os.Mkdir(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// The shell notes its process id, which becomes the CLI's, for a test to kill.
	launcher := filepath.Join(root, "launch")
	if err := os.WriteFile(launcher, []byte(`echo $$ >../pid; exec "$@"`), 0o600); err != nil {
		t.Fatal(err)
	}
	opts.Path, opts.Dir = "/bin/sh", filepath.Join(root, "project")
	opts.Args = append([]string{launcher, cli, "--permission-mode", "default"}, opts.Args...)
	opts.Env = []string{
		"PATH=/usr/bin:/bin", "SHELL=/bin/bash", "TZ=UTC", "HOME=" + filepath.Join(root, "home"), "TMPDIR=" + filepath.Join(root, "tmp"),
		"ANTHROPIC_BASE_URL=" + api.URL, "CLAUDE_CODE_OAUTH_TOKEN=made-up-for-a-test",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=2",
	}
	l := live{open(t, opts), root}
	t.Cleanup(func() {
		if *recordTo != "" && !t.Failed() {
			l.save(filepath.Join(*recordTo, name+".wire.jsonl"))
		}
	})
	return l
}

// save takes this machine's folder out of the recording, in both its spellings.
func (l live) save(path string) {
	dashed := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(l.root, "-")
	text := strings.NewReplacer(l.root, "/tmp/demo", dashed, "-tmp-demo").Replace(l.recording.String())
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		l.t.Error(err)
	}
}

func (l live) kill() {
	l.t.Helper()
	text, _ := os.ReadFile(filepath.Join(l.root, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGKILL)
	}
	if err != nil {
		l.t.Fatal(err)
	}
}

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

func TestLivePermission(t *testing.T) {
	l := openLive(t, "permission", bridge.Options{}, func(r apiRequest) apiReply {
		switch {
		case r.mentions("Second."):
			return apiReply{text: "Done."}
		case r.mentions("First."):
			return apiReply{text: "Second.", tool: "Bash", input: `{"command":"touch denied.txt"}`}
		}
		return apiReply{text: "First.", tool: "Bash", input: `{"command":"touch allowed.txt"}`}
	})
	l.send("Make two files.")
	for _, answer := range []dialect.Answer{{Allow: true}, {Message: "Not that one."}} {
		if err := l.Answer(await[*turns.RequestOpened](l.run).Request, answer); err != nil {
			t.Fatal(err)
		}
	}
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: First.", "allowed", "completed: Second.", "denied", "completed: Done.", "completed", "exit")
	if made, _ := filepath.Glob(filepath.Join(l.root, "project", "*.txt")); len(made) != 1 || filepath.Base(made[0]) != "allowed.txt" {
		t.Errorf("the files are %q, want only allowed.txt", made)
	}
}

func TestLiveAlwaysAllow(t *testing.T) {
	l := openLive(t, "always_allow", bridge.Options{}, func(r apiRequest) apiReply {
		switch {
		case r.mentions("Again."):
			return apiReply{text: "Done."}
		case r.mentions("Once."):
			return apiReply{text: "Again.", tool: "Bash", input: `{"command":"touch made.txt"}`}
		}
		return apiReply{text: "Once.", tool: "Bash", input: `{"command":"touch made.txt"}`}
	})
	l.send("Make it twice.")
	if err := l.Answer(await[*turns.RequestOpened](l.run).Request, dialect.Answer{Allow: true, Always: true}); err != nil {
		t.Fatal(err)
	}
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: Once.", "allowed", "completed: Again.", "completed: Done.", "completed", "exit")
}

func TestLiveQuestion(t *testing.T) {
	l := openLive(t, "question", bridge.Options{}, func(r apiRequest) apiReply {
		if r.mentions(`=\"Tea\"`) {
			return apiReply{text: "Tea it is."}
		}
		return apiReply{text: "One question.", tool: "AskUserQuestion", input: `{"questions":[{"question":"Which drink?","header":"Drink",` +
			`"multiSelect":false,"options":[{"label":"Tea","description":"Leaves"},{"label":"Coffee","description":"Beans"}]}]}`}
	})
	l.send("Order something.")
	request := await[*turns.RequestOpened](l.run)
	q := request.Tool.Questions[0]
	if err := l.Answer(request.Request, dialect.Answer{Choices: map[string]string{q.Text: q.Options[0]}}); err != nil {
		t.Fatal(err)
	}
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: One question.", "answered", "completed: Tea it is.", "completed", "exit")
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

// awaitSaved waits for the CLI to write a text to its session file, which it
// does a moment after printing it.
func (l live) awaitSaved(text string) {
	l.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		files, _ := filepath.Glob(filepath.Join(l.root, "home/.claude/projects/*/*.jsonl"))
		for _, file := range files {
			if saved, _ := os.ReadFile(file); strings.Contains(string(saved), text) {
				return
			}
		}
	}
	l.t.Fatalf("the CLI never saved %q", text)
}

// The fault that the library exists for, from end to end.
func TestLiveLimitDrainRetry(t *testing.T) {
	const helperPrompt = "Count the lines of the notes."
	failed, reset := make(chan struct{}), sync.OnceValue(func() time.Time { return time.Now().Add(2 * time.Second) })
	scheduler := schedule.New(schedule.Options{Random: func() float64 { return 0 }})
	l := openLive(t, "limit_drain_retry", bridge.Options{Retry: new(retry.Planner), Scheduler: scheduler}, func(r apiRequest) apiReply {
		switch {
		case r.opensWith(helperPrompt):
			return apiReply{text: "The notes have three lines.", after: failed}
		case r.mentions("Please continue."):
			return apiReply{text: "The helper counted three lines."}
		case r.mentions("tool_result"):
			return apiReply{limitedUntil: reset()}
		}
		return apiReply{text: "Starting a helper.", tool: "Agent", input: `{"description":"Survey the notes","prompt":"` + helperPrompt +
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
