//go:build unix

package bridge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func (l live) ask(text string) *turns.TurnCompleted {
	l.t.Helper()
	done, err := ask(l.Session, dialect.Input{Text: text}, decide)
	l.must(err)
	return done
}

func TestLiveRecipeUnattended(t *testing.T) {
	box := newSandbox(t, inTurn(runs("touch x"), says("Done.\n")))
	if err := runUnattended(t.Context(), box.options(bridge.Options{}), "Go."); err != nil || !box.api.last().mentions("Not allowed here.") {
		t.Errorf("the denial did not reach the model (%v)", err)
	}
	if runUnattended(t.Context(), bridge.Options{Path: "./no-such-program"}, "Go.") == nil {
		t.Error("a failure was not reported")
	}
}

func TestLiveRecipesForInputsAndCalls(t *testing.T) {
	l := openLive(t, "recipe_inputs", bridge.Options{}, inTurn(says("Seen.\n"), apiReply{text: "One,", stall: true}, says("Two.\n")))
	l.must(os.WriteFile(l.path("a.png"), blankPNG(), 0o600))
	if _, err := describePicture(l.Session, l.path("a.png"), "/what is it"); err != nil || !l.api.last().mentions("image/png") {
		t.Errorf("the model got no picture (%v)", err)
	}
	if err := switchModel(t.Context(), l.Session, "no-such-model"); err == nil || !strings.Contains(err.Error(), "opus") {
		t.Errorf("an unknown model gave %v", err)
	}
	l.must(switchModel(t.Context(), l.Session, "opus"))
	wrong := l.send("Cuont.")
	for e := range l.Events() {
		if e.Type() == turns.TypeItemDelta {
			break
		}
	}
	l.must(correct(t.Context(), l.Session, wrong, "Count."))
	_, err := l.Wait(t.Context())
	if r := l.api.last(); err != nil || !r.mentions("Count.") || !strings.Contains(r.Model, "opus") {
		t.Errorf("%s read %s (%v)", r.Model, r.Messages, err)
	}
}

func TestLiveRecipesForPermissionsAndTools(t *testing.T) {
	box := newSandbox(t, nil)
	divide := func(input string) apiReply { return uses("mcp__calc__divide", input) }
	box.api.script = inTurn(uses("AskUserQuestion", whichDrink), runs("touch done"), runs("touch done"),
		divide(`{"Top":1,"Bottom":0}`), divide(`{"Top":84,"Bottom":2}`), runs("touch other"), says("Never."))
	var opts bridge.Options
	offerDivision(&opts)
	l := box.open(t, "recipe_host", opts)
	if done := l.ask("Work."); done.Status != turns.StatusInterrupted || l.file("done") != "" || l.file("other") != "missing" {
		t.Errorf("the turn is %s, and the files are %q and %q", done.Status, l.file("done"), l.file("other"))
	}
	l.remembers(map[string]bool{`=\"Tea\"`: true, "divide by zero": true, `\"Value\":42`: true})
}

func TestLiveRecipeProtectSecrets(t *testing.T) {
	box := newSandbox(t, nil)
	reads := func(name string) apiReply { return uses("Read", `{"file_path":`+quote(name)+`}`) }
	box.api.script = inTurn(
		reads(box.path(".env")), reads(".env"), reads(box.path(".env.local")), reads(box.path("link")), reads("link"), box.writes(".env", "x"),
		runs("cat .env"), runs("cat .e*"), runs("ls; cat .env"), uses("Grep", `{"pattern":"SECRET","output_mode":"content"}`),
		uses("Monitor", `{"description":"Watch","timeout_ms":1000,"command":"cat .env"}`),
		runs("ls"), reads(box.path("notes.txt")), says("Done.\n"))
	opts := bridge.Options{Args: []string{"--allowedTools", "Bash,Monitor,Write,Grep"}}
	protectSecrets(&opts)
	l := box.open(t, "recipe_secrets", opts)
	l.put(".env", "SECRET-WORDS")
	l.put(".env.local", "SECRET-WORDS")
	l.put("notes.txt", "PLAIN-WORDS")
	l.put("listed.txt", "")
	l.must(os.Symlink(".env", l.path("link")))
	l.ask("Work.")
	l.remembers(map[string]bool{"SECRET-WORDS": false, "PLAIN-WORDS": true, "listed.txt": true})
	if l.file(".env") != "SECRET-WORDS" {
		t.Error("the secrets were overwritten")
	}
}

func TestLiveRecipeStructuredOutput(t *testing.T) {
	box := newSandbox(t, inTurn(uses("StructuredOutput", `{"bugs":3}`)))
	if bugs, err := countBugs(t.Context(), box.options(bridge.Options{})); bugs != 3 {
		t.Errorf("%d bugs (%v)", bugs, err)
	}
}

func TestLiveRecipesForRewindingAndReopening(t *testing.T) {
	box := newSandbox(t, nil)
	box.api.script = inTurn(says("Noted.\n"), box.writes("a.txt", "a"), says("Noted.\n"))
	opts := bridge.Options{Args: []string{"--allowedTools", "Write"}, Env: []string{"CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING=true"}, Retry: new(retry.Planner)}
	l := box.open(t, "recipe_rewind", opts)
	kept, undone := l.ask("APPLE"), l.ask("BANANA")
	opts.Retry = new(retry.Planner)
	fork, err := tryAnotherWay(t.Context(), box.options(opts), l.Session, kept, undone)
	l.must(err)
	_, err = ask(fork, dialect.Input{Text: "CHERRY"}, denyAll)
	l.must(err)
	saved := fork.Snapshot()
	l.must(fork.Close())

	again, err := reopen(t.Context(), box.options(bridge.Options{}), saved, nil)
	l.must(err)
	defer func() { _ = again.Close() }()
	missed := again.State().Seq - saved.Seq
	_, err = ask(again, dialect.Input{Text: "DATE"}, denyAll)
	l.remembers(map[string]bool{"APPLE": true, "BANANA": false, "CHERRY": true, "DATE": true})
	if err != nil || missed != 1 || l.file("a.txt") != "missing" {
		t.Errorf("%d events were missed, and the file is %q (%v)", missed, l.file("a.txt"), err)
	}
}

func TestLiveRecipeForResumingWithHistory(t *testing.T) {
	box := newSandbox(t, inTurn(says("Noted.\n")))
	first := box.open(t, "recipe_history", bridge.Options{})
	first.ask("APPLE")
	first.ask("BANANA")
	first.must(first.Close())

	var (
		checker turns.Checker
		story   []string
		totals  *turns.UsageUpdated
	)
	show := func(e turns.Event) {
		first.must(checker.Check(e))
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			story = append(story, b.Text)
		case *turns.TurnCompleted:
			story = append(story, e.Turn+" "+string(b.Status))
		case *turns.UsageUpdated:
			totals = b
		}
	}
	opts := box.options(bridge.Options{})
	opts.Dir = ""
	s, err := resumeWithHistory(t.Context(), opts, filepath.Join(box.root, "home", ".claude"), first.State().SessionID, show)
	first.must(err)
	defer func() { _ = s.Close() }()
	ofTwoTurns := *totals.TotalCost
	_, err = s.Send("CHERRY")
	first.must(err)
	for e := range s.Events() {
		if show(e); e.Type() == turns.TypeTurnCompleted {
			break
		}
	}
	first.remembers(map[string]bool{"APPLE": true, "BANANA": true, "CHERRY": true})
	want := []string{"APPLE", "t1 completed", "BANANA", "t2 completed", "CHERRY", "t3 completed"}
	if !slices.Equal(story, want) || *totals.TotalCost != ofTwoTurns/2*3 || totals.Partial {
		t.Errorf("got %q, and the totals %+v after %v", story, totals, ofTwoTurns)
	}
}

func TestLiveRecipeHoldingWithNoBridge(t *testing.T) {
	released := make(chan struct{})
	box := newSandbox(t, limitWithAgent(released))
	opts := box.options(bridge.Options{})
	cli := exec.CommandContext(t.Context(), opts.Path, dialect.Flags(opts.Args...)...)
	cli.Dir, cli.Env = opts.Dir, opts.Env
	stdin, _ := cli.StdinPipe()
	stdout, _ := cli.StdoutPipe()
	if err := cli.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cli.Wait() })

	tr := translator.New(translator.Options{})
	setup, _ := dialect.SetupCall(dialect.Setup{Hooks: []dialect.HookMatcher{dialect.HoldHook()}})
	setupLine, _ := dialect.EncodeCall("setup", setup)
	for _, line := range [][]byte{setupLine, dialect.EncodePrompt("first", "Survey.")} {
		tr.Sent(line)
		_, _ = stdin.Write(line)
	}
	lines := dialect.NewLineReader(stdout, 0)
	for line, err := lines.Next(); err == nil; line, err = lines.Next() {
		events, _ := received(tr, line, stdin)
		for _, e := range events {
			if e.Type() == turns.TypeTurnCompleted {
				close(released)
			}
			if drain, ok := e.Body.(*turns.DrainSuppressed); ok && drain.Source == turns.SourceWake {
				if drain.Kind != turns.DrainHeld {
					t.Errorf("the wake gave %+v", drain)
				}
				return
			}
		}
	}
	t.Error("no wake came")
}
