package acp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func TestABadLineGetsAnErrorAndTheConnectionLives(t *testing.T) {
	c := open(t, "hello", "", Options{})
	for _, bad := range []struct{ line, want string }{
		{`{"jsonrpc":`, `"id":null,"error":{"code":-32700`},
		{`[1]`, `"id":null,"error":{"code":-32600`},
		{`{"id":7}`, `"id":7,"error":{"code":-32600`},
		{`{"id":{},"method":"initialize"}`, `"id":null,"error":{"code":-32600`},
		{`{"id":"a","method":"dance"}`, `"id":"a","error":{"code":-32601`},
		{`{"id":8,"method":"session/new","params":{"cwd":5}}`, `"id":8,"error":{"code":-32602`},
		{`{"id":8,"method":"session/new","params":{"cwd":"."}}`, `"id":8,"error":{"code":-32602`},
		{`{"id":8,"method":"authenticate","params":{"methodId":"other"}}`, `"id":8,"error":{"code":-32602`},
		{`{"id":8,"method":"authenticate"}`, `"id":8,"error":{"code":-32602`},
		{`{"id":8,"method":"authenticate","params":{"methodId":"claude-login"}}`, `"id":8,"result"`},
		{`{"id":9,"method":"session/prompt","params":{"sessionId":"other"}}`, `"id":9,"error":{"code":-32002`},
		{`{"id":10,"method":"initialize","params":{"protocolVersion":1,"a":"` + strings.Repeat("a", 11<<20) + `"}}`, `"id":10,"result"`},
		{`{"id":11,"method":"initialize","params":{"a":"` + strings.Repeat("a", maxLineBytes) + `"}}`, `"id":11,"error":{"code":-32600`},
	} {
		c.write(bad.line)
		mustHave(t, c.answer().Raw, bad.want)
	}
	mustHave(t, c.prompt().Raw, "end_turn")
}

func TestErrorsSayWhatToDo(t *testing.T) {
	c := connect(t, "", Options{CLI: bridge.Options{Path: filepath.Join(t.TempDir(), "absent")}})
	mustHave(t, c.call("session/new", folder(t.TempDir())).Get("error.message").Str, "absent", "npm install", "--claude PATH")
	for category, want := range map[turns.Category]string{
		turns.CategoryAuth: "/login", turns.CategoryExited: "next prompt resumes", turns.CategoryMaxTurns: "max_turn_requests", turns.CategoryMaxOutputTokens: "max_tokens",
	} {
		a := answerTo(&turns.Error{Category: category}, "")
		if got := fmt.Sprint(a.reason, a.err); !strings.Contains(got, want) || strings.Contains(got, "-32000") != (category == turns.CategoryAuth) {
			t.Errorf("%s gives %s", category, got)
		}
	}
}

// saveSessions writes copies of a session file, named s0, s1 and so on, as if they had run in dir.
func saveSessions(t *testing.T, dir string, count int) (config string) {
	config = t.TempDir()
	rows, err := os.ReadFile(testdata + "session-files/drain_agent_wake_fails.session.jsonl")
	rows = regexp.MustCompile(`"cwd":"[^"]*"`).ReplaceAllLiteral(rows, []byte(strings.Split(folder(dir), ",")[0]))
	err = errors.Join(err, os.MkdirAll(filepath.Join(config, "projects", "p"), 0o700))
	for i := range count {
		err = errors.Join(err, os.WriteFile(filepath.Join(config, "projects", "p", fmt.Sprintf("s%d.jsonl", i)), rows, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestSavedSessionsAreListedInPages(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, "hello", Options{ConfigDir: saveSessions(t, dir, 51)})
	first := c.call("session/list", folder(dir)).Get("result")
	second := c.call("session/list", `"cursor":`+first.Get("nextCursor").Raw).Get("result")
	elsewhere := c.call("session/list", folder(t.TempDir())).Get("result.sessions")
	if first.Get("sessions.#").Int() != 50 || second.Get("sessions.#").Int() != 1 || second.Get("nextCursor").Exists() || elsewhere.Raw != "[]" ||
		strings.Contains(first.Raw, second.Get("sessions.0.sessionId").Raw) {
		t.Errorf("got %s\n%s\n%s", first, second, elsewhere)
	}
	mustHave(t, second.Raw, `"title":"Survey the notes in the background."`)
}

func TestNoSessionIsListedTwice(t *testing.T) {
	const count = 60
	config, then := saveSessions(t, t.TempDir(), count), time.Now().Add(-time.Hour)
	file := func(project, id string) string { return filepath.Join(config, "projects", project, id+".jsonl") }
	rows, err := os.ReadFile(file("p", "s0"))
	for i := range count { // all at one time, so that only their ids can order them
		err = errors.Join(err, os.Chtimes(file("p", fmt.Sprint("s", i)), then, then))
	}
	err = errors.Join(err, os.Mkdir(filepath.Join(config, "projects", "q"), 0o700), os.WriteFile(file("q", "s8"), rows, 0o600))
	c := connect(t, "hello", Options{ConfigDir: config})
	first := c.call("session/list", `"a":1`).Get("result")
	if err = errors.Join(err, os.WriteFile(file("p", "new"), rows, 0o600)); err != nil {
		t.Fatal(err)
	}
	second := c.call("session/list", `"cursor":`+first.Get("nextCursor").Raw).Get("result")
	listed := append(first.Get("sessions").Array(), second.Get("sessions").Array()...)
	distinct := map[string]bool{}
	for _, session := range listed {
		distinct[session.Get("sessionId").Str] = true
	}
	if len(listed) != count || len(distinct) != count {
		t.Errorf("%d sessions are listed, and %d of them are distinct", len(listed), len(distinct))
	}
	mustHave(t, c.call("session/list", `"cursor":"50"`).Raw, "-32602")
}

func TestLoadShowsTheHistoryAndResumeDoesNot(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, "hello", Options{ConfigDir: saveSessions(t, dir, 2)})
	c.session = "absent"
	c.call("session/load", folder(dir))
	c.session = "s0"
	c.call("session/load", folder(t.TempDir()))
	c.call("session/resume", folder(dir))
	c.saw("-32002", "-32602")
	c.session = "s1"
	c.call("session/load", folder(dir))
	if history := strings.Join(c.notes, "\n"); strings.Count(history, "agent: ") != 1 {
		t.Errorf("it shows drain:\n%s", history)
	}
	c.saw("user: Survey the notes in the background.", "agent: Starting a helper.", "tool_call think Agent Survey a file pending…")
	mustHave(t, <-c.starts+<-c.starts, "--resume=s0", "--resume=s1")
}

func TestASessionIsNotOpenedAgainUnderItsNewID(t *testing.T) {
	dir := t.TempDir()
	withPuppet(t, Options{ConfigDir: saveSessions(t, dir, 1)}, "", func(c *client, p *puppet) {
		c.start("session/prompt", aPrompt)
		p.turn(initAs("s0"), textLine, doneLine)
		c.answer()
		c.session = "s0"
		mustHave(t, c.call("session/load", folder(dir)).Raw, "-32602", "/clear")
	})
}

func TestOutputCannotCloseItsFence(t *testing.T) {
	if got := verbatim("a\n````\nb\n")[0].Content.Content.Text.Text; got != "`````\na\n````\nb\n`````" {
		t.Errorf("got %q", got)
	}
}
