//go:build unix

package bridge_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func TestLivePermission(t *testing.T) {
	l := openLive(t, "permission", bridge.Options{}, inTurn(runs("touch allowed"), runs("touch denied"), runs("touch stopped"), says("Never.")))
	l.send("Make three files.")
	l.answer(dialect.Answer{Allow: true})
	l.answer(dialect.Answer{Message: "Not that one."})
	l.answer(dialect.Answer{Interrupt: true})
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "allowed", "denied", "denied", "interrupted", "exit")
	if made, _ := filepath.Glob(l.path("*")); !slices.Equal(made, []string{l.path("allowed")}) || !l.api.last().mentions("Not that one.") {
		t.Errorf("the files are %q, want only the allowed one", made)
	}
}

func TestLiveAlwaysCoversOneKindOfCall(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		const folder = "app/[id] (a)/"
		box.api.script = inTurn(
			runs("touch made"), box.writes(folder+"a.txt", "a"), runs("touch made"), box.writes(folder+"b.txt", "b"), says("Done."),
			runs("touch made"), box.writes(folder+"below/c.txt", "c"), runs(`rm "`+folder+`a.txt"`), box.writes("beside.txt", "d"), says("Over."))
		l := box.open(t, "always_allow", bridge.Options{})
		l.send("Make files.")
		l.answer(dialect.Answer{Allow: true, Always: true})
		l.answer(dialect.Answer{Allow: true, Always: true})
		await[*turns.TurnCompleted](l.run)
		l.awaitSaved("Done.")
		l.kill()
		l.send("Make more.")
		if rm, write := l.answer(dialect.Answer{}), l.answer(dialect.Answer{}); !strings.HasPrefix(rm.Tool.Command, "rm") || write.Tool.Path != l.path("beside.txt") {
			t.Errorf("the next CLI asked about %s and %s", rm.Tool.Input, write.Tool.Input)
		}
		await[*turns.TurnCompleted](l.run)
		l.finish("turn by input", "allowed", "allowed", "completed: Done.", "completed", "exit",
			"turn by input", "denied", "denied", "completed: Over.", "completed", "exit")
		if l.file(folder+"below/c.txt") != "c" || l.file(".claude/settings.local.json") != "missing" {
			t.Errorf("the last file is %q, and the project's settings are %q", l.file(folder+"below/c.txt"), l.file(".claude/settings.local.json"))
		}
	})
}

func TestLiveAlwaysOpensNothingElse(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(
			box.writes("../home/notes.txt", "a"), box.writes("../home/notes.txt", "b"), uses("Read", `{"file_path":`+quote(box.path("../home/diary"))+`}`),
			runs("rm -f *.tmp"), runs("rm -f -r src a.tmp"), says("Done."))
		l := box.open(t, "always_narrow", bridge.Options{})
		l.put("../home/diary", "PRIVATE-WORDS")
		l.put("src/main.go", "kept")
		l.send("Work.")
		for _, answer := range []dialect.Answer{{Allow: true, Always: true}, {}, {Allow: true, Always: true}, {}} {
			l.answer(answer)
		}
		await[*turns.TurnCompleted](l.run)
		l.remembers(map[string]bool{"PRIVATE-WORDS": false})
		if l.file("../home/notes.txt") != "b" || l.file("src/main.go") != "kept" {
			t.Errorf("the notes are %q, and the source is %q", l.file("../home/notes.txt"), l.file("src/main.go"))
		}
	})
}

func TestLiveGrantsAndTheHostsRulesKeepEachOther(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		reads := func(name string) apiReply { return uses("Read", `{"file_path":`+quote(box.path(name))+`}`) }
		denies := func(name string) dialect.Call {
			return dialect.PermissionsCall([]byte(`{"deny":["Read(./` + name + `)"]}`))
		}
		box.api.script = inTurn(
			runs("touch one"), says("Done."),
			reads("a.txt"), runs("touch one"), runs("touch two"), reads("a.txt"), says("Over."),
			reads("b.txt"), runs("touch one"), runs("touch two"), says("Over."))
		l := box.open(t, "grants_and_rules", bridge.Options{})
		l.put("a.txt", "PRIVATE-WORDS")
		l.put("b.txt", "PRIVATE-WORDS")
		_, err := l.Call(t.Context(), denies("a.txt"))
		l.must(err)
		l.send("One.")
		l.answer(dialect.Answer{Allow: true, Always: true})
		await[*turns.TurnCompleted](l.run)
		l.awaitSaved("Done.")
		l.kill()
		l.send("Two.")
		l.answer(dialect.Answer{Allow: true, Always: true})
		await[*turns.TurnCompleted](l.run)
		_, err = l.Call(t.Context(), denies("b.txt"))
		l.must(err)
		l.turn("Three.")
		l.remembers(map[string]bool{"PRIVATE-WORDS": false})
		l.finish("turn by input", "allowed", "completed: Done.", "completed", "exit",
			"turn by input", "allowed", "completed: Over.", "completed", "turn by input", "completed: Over.", "completed", "exit")
	})
}

func TestLiveOnlyTheArgumentsChooseTheMode(t *testing.T) {
	box := newSandbox(t, inTurn(says("Done.")))
	for want, args := range map[string][]string{"default": nil, "plan": {"--permission-mode", "plan"}, "dontAsk": {"--permission-mode=dontAsk"}} {
		l := box.open(t, "mode_"+want, bridge.Options{Args: args})
		l.put(".claude/settings.json", `{"permissions":{"defaultMode":"acceptEdits"}}`)
		l.send("Hello.")
		if got := await[*turns.SessionUpdated](l.run).PermissionMode; got != want {
			t.Errorf("with %q the mode is %q", args, got)
		}
	}
}

func TestLiveARequestHasTheCLIsWarning(t *testing.T) {
	box := newSandbox(t, nil)
	box.api.script = inTurn(box.writes(".git/config", "x"), says("Done."))
	l := box.open(t, "warning", bridge.Options{})
	l.send("Set git up.")
	if asked := l.answer(dialect.Answer{}); !strings.Contains(asked.Warning, "sensitive") || dialect.AlwaysGrants(asked) != nil {
		t.Errorf("the warning is %q, and always would grant %+v", asked.Warning, dialect.AlwaysGrants(asked))
	}
}

func TestLiveAHostPicksASuggestion(t *testing.T) {
	l := openLive(t, "grant", bridge.Options{}, inTurn(runs("touch made"), runs("touch made"), says("Done.")))
	l.send("Make it twice.")
	request := await[*turns.RequestOpened](l.run)
	rule := request.Suggestions[0]
	rule.Destination = "session"
	l.must(l.Answer(request.Request, dialect.Answer{Allow: true, Grant: []turns.Suggestion{rule}}))
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "allowed", "completed: Done.", "completed", "exit")
	if saved := l.file(".claude/settings.local.json"); saved != "missing" {
		t.Errorf("a rule for the session was saved: %s", saved)
	}
}

func TestLiveGrantsHoldAfterACrash(t *testing.T) {
	const odd = `touch "a (b)"`
	l := openLive(t, "grants_restored", bridge.Options{Args: []string{"--allowedTools", "Bash(touch denied)"}},
		inTurn(runs("touch first"), says("Done."), runs("touch denied"), runs(odd), says("Done.")))
	l.send("Make a file.")
	l.answer(dialect.Answer{Allow: true, Grant: slices.Concat(
		ruleAnswer(turns.SuggestAddRules, "deny", "touch denied").Grant, ruleAnswer(turns.SuggestAddRules, "allow", odd).Grant)})
	await[*turns.TurnCompleted](l.run)
	l.awaitSaved("Done.")
	l.kill()
	l.turn("Make two more.")
	l.finish("turn by input", "allowed", "completed: Done.", "completed", "exit", "turn by input", "completed: Done.", "completed", "exit")
	if l.file("denied") != "missing" || l.file("a (b)") == "missing" {
		t.Errorf("the denied file is %q, and the allowed one %q", l.file("denied"), l.file("a (b)"))
	}
}

func TestLiveAnEditedPlanAndItsMode(t *testing.T) {
	box := newSandbox(t, nil)
	planFile := regexp.MustCompile(`/[\w/.-]*/plans/[\w-]+\.md`)
	rest := inTurn(uses("ExitPlanMode", "{}"), box.writes("a.txt", "a"), says("Done."), box.writes("b.txt", "b"), says("Done."))
	box.api.script = func(r apiRequest) apiReply {
		if r.mentions("tool_result") {
			return rest(r)
		}
		for _, m := range r.Messages {
			if path := planFile.Find(m); path != nil {
				return uses("Write", `{"file_path":`+quote(string(path))+`,"content":"1. Make a file."}`)
			}
		}
		return says("There is no plan file.")
	}
	l := box.open(t, "plan", bridge.Options{})
	l.must(l.SetMode(t.Context(), "plan"))
	l.send("Plan it.")
	if asked := l.answer(dialect.Answer{Allow: true, Plan: "EDITED-PLAN", Mode: "acceptEdits"}); asked.Tool.Plan != "1. Make a file." {
		t.Errorf("the plan is %q", asked.Tool.Plan)
	}
	await[*turns.TurnCompleted](l.run)
	l.remembers(map[string]bool{"EDITED-PLAN": true})
	l.awaitSaved("Done.")
	l.kill()
	l.turn("Once more.") // in the mode that the answer chose, not in the one that was set
	l.finish("turn by input", "allowed", "completed: Done.", "completed", "exit", "turn by input", "completed: Done.", "completed", "exit")
	if _, err := os.Stat(l.path("b.txt")); err != nil {
		t.Error(err)
	}
}

const whichDrink = `{"questions":[{"question":"Which drink?","header":"Drink","multiSelect":false,` +
	`"options":[{"label":"Tea","description":"Leaves"},{"label":"Coffee","description":"Beans"}]}]}`

func TestLiveQuestion(t *testing.T) {
	l := openLive(t, "question", bridge.Options{}, func(r apiRequest) apiReply {
		if r.mentions(`=\"Tea\"`) {
			return apiReply{text: "Tea it is."}
		}
		return apiReply{text: "One question.", tool: "AskUserQuestion", input: whichDrink}
	})
	l.send("Order something.")
	request := await[*turns.RequestOpened](l.run)
	q := request.Tool.Questions[0]
	if l.Answer(request.Request, dialect.Answer{Choices: map[string]string{q.Header: q.Options[0]}}) == nil {
		t.Error("a choice for no question was taken")
	}
	l.must(l.Answer(request.Request, dialect.Answer{Choices: map[string]string{q.Text: q.Options[0]}}))
	await[*turns.TurnCompleted](l.run)
	l.finish("turn by input", "completed: One question.", "answered", "completed: Tea it is.", "completed", "exit")
}
