//go:build unix

package bridge_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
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

// These tests are of examples/chat. They are here for the sandbox and the scripted API.

const greeting = "package greet\n\n// Greet welcomes somebody by name.\nfunc Greet(name string) string {\n\treturn \"Helo, \" + name + \"!\"\n}\n"

// newStory is an edit that needs approval, and then a usage limit while an agent runs.
func newStory(t *testing.T) *sandbox {
	box, limited := newSandbox(t, nil), make(chan struct{})
	noteLimit := sync.OnceFunc(func() { time.AfterFunc(time.Second, func() { close(limited) }) })
	saying := func(text string, reply apiReply) apiReply {
		reply.text = text
		return reply
	}
	reads := func(name string) apiReply { return uses("Read", `{"file_path":`+quote(box.path(name))+`}`) }
	box.api.script = func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent() && !r.mentions("tool_result"):
			reply := reads("notes.txt")
			reply.after = limited
			return reply
		case r.fromSubagent():
			return says(agentReport)
		case r.mentions("Please continue."):
			return says("The helper has finished: the notes have three lines, and none of them is about the greeting.")
		case r.mentions(`"name":"Agent"`):
			noteLimit()
			return apiReply{limitedUntil: time.Now().Add(2 * time.Hour)}
		case r.mentions("Have a helper"):
			return saying("I will start one in the background.", uses("Agent", strings.Replace(startsAgent().input, "Help", "Go through the notes", 1)))
		case r.mentions(`"name":"Edit"`):
			return says("The greeting is spelt right now.")
		case r.mentions(`"name":"Read"`):
			return saying("It lacks a letter.", uses("Edit", `{"file_path":`+quote(box.path("greet.go"))+`,"old_string":"\treturn \"Helo, \" + name + \"!\"","new_string":"\treturn \"Hello, \" + name + \"!\""}`))
		}
		return reads("greet.go")
	}
	files := live{run: &run{t: t}, sandbox: box}
	files.put("greet.go", greeting)
	files.put("notes.txt", "alpha\nbeta\ngamma\n")
	return box
}

// Its recording is the sample that the demo plays.
func TestLiveTheStoryOfTheDemo(t *testing.T) {
	l := newStory(t).open(t, "story", bridge.Options{Retry: new(retry.Planner)})
	l.send("Fix the typo in the greeting.")
	l.must(l.Answer(await[*turns.RequestOpened](l.run).Request, dialect.Answer{Allow: true}))
	if edit := await[*turns.ItemCompleted](l.run).Item.Tool; len(edit.Hunks) != 1 || !slices.Contains(edit.Hunks[0].Lines, " }") {
		t.Errorf("the edit is %+v", edit)
	}
	await[*turns.TurnCompleted](l.run)
	l.send("Have a helper go through the notes.")
	l.awaitHeldWake()
	if why := l.RetryNow(); why != "" {
		t.Fatal(why)
	}
	if end := await[*turns.TurnCompleted](l.run); end.Status != turns.StatusCompleted {
		t.Errorf("the retry ends with %+v", end)
	}
	l.must(l.Close())
}

func TestLiveTheChatExampleInChromium(t *testing.T) {
	box := newStory(t)
	opts := box.options(bridge.Options{})
	driveChat(t, opts.Env, append([]string{"--db", filepath.Join(box.root, "threads.db"), "--dir", opts.Dir, "--claude", opts.Path, "--"}, opts.Args...)...)
	if got := box.file("greet.go"); got != strings.Replace(greeting, "Helo", "Hello", 1) {
		t.Errorf("the file has %q", got)
	}
	if retries := slices.DeleteFunc(box.api.requests(), func(r apiRequest) bool { return !r.mentions("Please continue.") }); len(retries) != 1 || !retries[0].mentions(agentReport) {
		t.Errorf("the model got %d retries, or not the agent's report", len(retries))
	}
}

func TestLiveTheChatDemoInChromium(t *testing.T) {
	t.Parallel()
	driveChat(t, []string{"TMPDIR=" + t.TempDir()}, "--demo")
}

func driveChat(t *testing.T, env []string, args ...string) {
	folder := os.Getenv("CHAT_EXAMPLE")
	if folder == "" {
		t.Skip("set CHAT_EXAMPLE to a copy of examples/chat, with its page and its program built")
	}
	server := exec.CommandContext(t.Context(), filepath.Join(folder, "chat"), append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	server.Dir, server.Env, server.Stderr = folder, env, t.Output()
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) }
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url, found := strings.CutPrefix(lines.Text(), "open "); found {
			if said, err := exec.CommandContext(t.Context(), "node", filepath.Join(folder, "test/drive.js"), url).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, said)
			}
			return
		}
	}
	t.Fatal("the server did not start")
}

func TestLiveASubagentSpeaksAndADeniedCallSaysSo(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		overwrites := box.writes("notes.txt", "new\n")
		overwrites.text = "SUBAGENT-WORDS"
		box.api.script = inTurn(startsForegroundAgent(), uses("Read", `{"file_path":`+quote(box.path("notes.txt"))+`}`), overwrites,
			box.writes("fresh.txt", "new\n"), runs("touch refused"), says(agentReport), says("Done."))
		l := box.open(t, "subagent_edits", bridge.Options{})
		l.put("notes.txt", "old\n")
		l.send("Go.")
		var got []string
		for e := range l.Events() {
			switch b := e.Body.(type) {
			case *turns.RequestOpened:
				l.must(l.Answer(b.Request, dialect.Answer{Allow: b.Tool.Command == ""}))
			case *turns.ItemCompleted:
				got = append(got, factsOf(b.Item)...)
			}
			if e.Type() == turns.TypeTurnCompleted {
				break
			}
		}
		l.must(l.Close())
		if want := []string{"SUBAGENT-WORDS", "old unknown: notes.txt", "denied: touch refused"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func factsOf(item turns.Item) []string {
	switch tool := item.Tool; {
	case tool == nil && item.Parent != "" && item.Text != agentReport:
		return []string{item.Text}
	case tool != nil && tool.Denied:
		return []string{"denied: " + tool.Command}
	case tool != nil && len(tool.Edits) > 0 && tool.Edits[0].OldUnknown:
		return []string{"old unknown: " + filepath.Base(tool.Path)}
	}
	return nil
}
