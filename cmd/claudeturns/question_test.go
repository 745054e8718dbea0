package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

func dialogueFor(t *testing.T, tool, input, suggestions string, fields ...string) *dialogue {
	t.Helper()
	line := fmt.Sprintf(`{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":%q,"input":%s,"permission_suggestions":[%s]%s}}`,
		tool, input, suggestions, strings.Join(fields, ""))
	for _, e := range translator.New(translator.Options{}).Received([]byte(line)) {
		if request, ok := e.Body.(*turns.RequestOpened); ok {
			return &dialogue{request: request, choices: map[string]string{}}
		}
	}
	t.Fatalf("%s opens no request", line)
	return nil
}

const (
	npmRule   = `{"type":"addRules","behavior":"allow","destination":"localSettings","rules":[{"toolName":"Bash","ruleContent":"npm test:*"}]}`
	editsMode = `{"type":"setMode","mode":"acceptEdits","destination":"session"}`
	colours   = `{"questions":[{"question":"Which?","header":"Colour","multiSelect":true,"options":[{"label":"Red","description":"Warm"},{"label":"Blue"}]},` +
		`{"question":"Why?","options":[{"label":"Taste"}]}]}`
)

func TestARequestHasTheCLIsWarningAndNoAlwaysAgainstItsWord(t *testing.T) {
	d := dialogueFor(t, "Bash", `{"command":"npm test"}`, npmRule, `,"decision_reason":"It is \u001b[31mrisky.","suppress_always_allow_rule":true`)
	s := sheet{width: 80}
	if s.describe(d); !strings.Contains(s.String(), "The CLI says:\n  │ It is risky.\n") || strings.Contains(s.String(), "a allows") {
		t.Errorf("it is shown as:\n%s", s.String())
	}
	if answer, _ := d.reply("a"); answer.Allow || d.label() != "Allow? [y/N] " {
		t.Errorf("at %q, an a gives %+v", d.label(), answer)
	}
}

func TestARequestIsShownExactly(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(file, []byte("kept\nlost\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ tool, input, suggestions, want string }{
		{"Bash", `{"command":"echo done\u001b[;mv a b"}`, "", "  │ echo done\\x1b[;mv a b\nIt holds 1 hidden character,"},
		{"Bash", `{"command":"ls \u202e\u200b\r\u00a0"}`, "", `  │ ls \u202e\u200b\r\u00a0` + "\n"},
		{"Bash", `{"command":"ls\n\nAllow? rm  x"}`, "", "  │ ls\n  │ \n  │ Allow? rm  x\n"},
		{"Bash", `{"command":"` + strings.Repeat("日", 40) + `"}`, "", "  │ " + strings.Repeat("日", 38) + "\n  ┊ 日日\n"},
		{"Bash", `{"command":"rm x` + strings.Repeat(`\n`, 30) + `ls"}`, "", "That is 31 lines"},
		{"Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`, "", "  │ ls\n  │ dangerouslyDisableSandbox: true\n"},
		{"Bash", `{"command":"npm test"}`, npmRule + "," + editsMode, "rest of this run:\n  Bash(npm test:*)\n"},
		{"Edit", `{"file_path":"/a","old_string":"a\nb","new_string":"a\nc\u001b[m"}`, "", "change /a:\n  │  a\n  │ -b\n  │ +c\\x1b[m\n"},
		{"Edit", `{"file_path":"/a","old_string":"a","new_string":"b","replace_all":true}`, editsMode, "at every occurrence"},
		{"Edit", `{"file_path":"/a","old_string":"\ta","new_string":"    a\u2800"}`, "", "  │ -→   a\n  │ +    a\\u2800\n"},
		{"Write", `{"file_path":"/d/a","content":"b"}`, editsMode, "rest of this run:\n  Edit(//d/**)\n"},
		{"Write", fmt.Sprintf(`{"file_path":%q,"content":"kept\n"}`, file), "", "  │  kept\n  │ -lost\n"},
		{"Bash", `{"command":"true","a":"true"}`, "", "  │ a: \"true\"\n"},
		{"NotebookEdit", `{"notebook_path":"/n.ipynb","edit_mode":"delete","new_source":""}`, "", "  │ edit_mode: \"delete\"\n"},
		{"Write", `{"file_path":"/a\nb\u001b[m","content":"b"}`, `{"type":"addDirectories","directories":["/c\n\u001b[m"]}`, `change /a\nb\x1b[m:`},
		{"Write", `{"file_path":"/c\u001b/a","content":"b"}`, editsMode, `Edit(//c\x1b/**)`},
		{"ExitPlanMode", `{"plan":"# Plan\n1. Read."}`, "", "this plan:\n  │ # Plan\n  │ 1. Read.\n"},
		{"mcp__bank__pay", `{"to":"me\u202e","sum":5}`, "", "  │ sum: 5\n  │ to: \"me\\u202e\"\n"},
		{"AskUserQuestion", colours, "", "Colour: Which?\n  1. Red\n     Warm\n  2. Blue\nGive numbers"},
	} {
		s := sheet{width: 80}
		if s.describe(dialogueFor(t, c.tool, c.input, c.suggestions)); !strings.Contains(s.String(), c.want) {
			t.Errorf("%s: %q is not in:\n%s", c.input, c.want, s.String())
		}
	}
}

func TestOnlyAPlainYesAllows(t *testing.T) {
	const denied = "The user denied it."
	for line, want := range map[string]dialect.Answer{
		"y": {Allow: true}, " YES ": {Allow: true}, "a": {Allow: true, Always: true}, "": {Message: denied}, "No.": {Message: denied},
		"no, use make": {Message: denied + " They said: use make"}, "not now": {Message: denied + " They said: not now"},
		"yes, but later": {Message: denied + " They said: yes, but later"},
	} {
		if got, complete := dialogueFor(t, "Bash", `{"command":"ls"}`, npmRule).reply(line); !complete || !cmp.Equal(got, want) {
			t.Errorf("%q gives %+v", line, got)
		}
	}
	if got, _ := dialogueFor(t, "Bash", `{"command":"ls"}`, editsMode).reply("a"); got.Allow {
		t.Error("always was taken, though it was not offered")
	}
}

func TestQuestionsAreAskedInTurn(t *testing.T) {
	d := dialogueFor(t, "AskUserQuestion", colours, "")
	d.stage = listening
	if _, complete := d.reply("2, 1"); complete || d.stage != waiting {
		t.Error("the second question should wait to be shown")
	}
	if got, complete := d.reply("2"); !complete || !cmp.Equal(got.Choices, map[string]string{"Which?": "Blue, Red", "Why?": "2"}) {
		t.Errorf("got %+v", got)
	}
}
