package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

const testdata = "../../../../fixtures/testdata/"

// client is an editor that notes all that it is told, a line for each thing.
type client struct {
	t       *testing.T
	toAgent io.WriteCloser
	heard   chan gjson.Result
	// clis play its recording, and starts has the arguments of each.
	clis   *fakecli.Transport
	starts chan string
	// reply is its answer to each request of the agent's. Without one it does not answer.
	reply   string
	session string
	// dir is the folder of the session that [open] has made.
	dir   string
	calls int
	notes []string
}

// standIn plays a sample or a file of the test data, with the next of its processes at each start.
func (c *client) standIn(name string) bridge.Transport {
	recording, err := fixtures.Sample(name)
	if err != nil {
		if recording, err = os.ReadFile(testdata + name + ".wire.jsonl"); err != nil {
			c.t.Fatal(err)
		}
	}
	c.clis = &fakecli.Transport{Script: func(cli *fakecli.CLI) {
		c.starts <- strings.Join(cli.Args, " ")
		process := 0
		if slices.ContainsFunc(cli.Args, func(arg string) bool { return strings.HasPrefix(arg, "--resume") }) {
			process = 1
		}
		cli.Play(recording, process)
	}}
	return c.clis
}

func connect(t *testing.T, recording string, opts Options) *client {
	t.Helper()
	in, toAgent := io.Pipe()
	fromAgent, out := io.Pipe()
	c := &client{t: t, toAgent: toAgent, heard: make(chan gjson.Result, 1000), starts: make(chan string, 100)}
	if opts.CLI.Log = slog.New(slog.DiscardHandler); recording != "" {
		opts.CLI.Transport = c.standIn(recording)
	}
	go func() {
		Serve(context.Background(), in, out, opts)
		_ = out.Close()
	}()
	go func() {
		defer close(c.heard)
		lines := dialect.NewLineReader(fromAgent, 0)
		for line, err := lines.Next(); err == nil; line, err = lines.Next() {
			c.heard <- gjson.Parse(string(line))
		}
	}()
	t.Cleanup(c.leave)
	return c
}

// leave returns once the agent has.
func (c *client) leave() {
	_ = c.toAgent.Close()
	for m := range c.heard {
		c.note(m)
	}
}

// open connects, and makes a session. can is the client's capabilities.
func open(t *testing.T, recording, can string, opts Options) *client {
	t.Helper()
	c := connect(t, recording, opts)
	c.call("initialize", `"protocolVersion":1,"clientCapabilities":{`+can+`}`)
	c.dir = t.TempDir()
	c.session = c.call("session/new", folder(c.dir)).Get("result.sessionId").Str
	if c.session == "" {
		t.Fatalf("no session: %s", c.notes)
	}
	c.notes = nil
	return c
}

func folder(dir string) string { return workingIn(dir, "") }

// workingIn returns the parameters that name a workplace.
func workingIn(dir, servers string, moreFolders ...string) string {
	quoted, _ := json.Marshal(dir)
	more, _ := json.Marshal(moreFolders)
	return fmt.Sprintf(`"cwd":%s,"mcpServers":[%s],"additionalDirectories":%s`, quoted, servers, more)
}

func (c *client) write(line string) { _, _ = io.WriteString(c.toAgent, line+"\n") }

func (c *client) start(method, params string) {
	c.calls++
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"sessionId":%q,%s}}`, c.calls, method, c.session, params))
}

func (c *client) call(method, params string) gjson.Result {
	c.t.Helper()
	c.start(method, params)
	return c.answer()
}

func (c *client) cancel() {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`, c.session))
}

const aPrompt = `"prompt":[{"type":"text","text":"Go."}]`

func (c *client) prompt() gjson.Result {
	c.t.Helper()
	return c.call("session/prompt", aPrompt)
}

func (c *client) answer() gjson.Result {
	c.t.Helper()
	return c.until(func(m gjson.Result) bool { return !m.Get("method").Exists() })
}

func (c *client) untilText(part string) gjson.Result {
	c.t.Helper()
	return c.until(func(m gjson.Result) bool { return strings.Contains(m.Raw, part) })
}

func (c *client) until(wanted func(gjson.Result) bool) gjson.Result {
	c.t.Helper()
	for {
		select {
		case m := <-c.heard:
			c.note(m)
			if m.Get("method").Exists() && m.Get("id").Exists() && c.reply != "" {
				c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, m.Get("id").Raw, c.reply))
			}
			if wanted(m) || !m.Exists() {
				return m
			}
		case <-time.After(time.Minute):
			c.t.Fatalf("nothing more came after:\n%s", strings.Join(c.notes, "\n"))
		}
	}
}

// note joins the chunks of a text, and leaves out what is about settings and usage.
func (c *client) note(m gjson.Result) {
	u := m.Get("params.update")
	fields := func(of gjson.Result, paths ...string) (words string) {
		for _, value := range gjson.GetMany(of.Raw, paths...) {
			words = strings.TrimSpace(words + " " + value.String())
		}
		return words
	}
	switch kind := u.Get("sessionUpdate").Str; {
	case strings.HasSuffix(kind, "_chunk"):
		kind = strings.TrimSuffix(strings.TrimSuffix(kind, "_chunk"), "_message") + ": "
		if len(c.notes) == 0 || !strings.HasPrefix(c.notes[len(c.notes)-1], kind) {
			c.notes = append(c.notes, kind)
		}
		c.notes[len(c.notes)-1] += u.Get("content.text").Str
	case strings.HasPrefix(kind, "tool_call"), kind == "notice", kind == "plan", kind == "compaction_update":
		c.notes = append(c.notes, fields(u, "sessionUpdate", "kind", "title", "status", "content.0.newText", "entries.#.status"))
	case kind == "":
		c.notes = append(c.notes, fields(m, "method", "result.stopReason", "error.code", "error.data.category"))
	}
}

// saw checks the notes so far, and forgets them. A "…" stands for any text.
func (c *client) saw(want ...string) {
	c.t.Helper()
	got := strings.Join(slices.DeleteFunc(c.notes, func(note string) bool { return note == "" }), "\n")
	pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(want, "\n")), "…", ".*") + "$"
	if c.notes = nil; !regexp.MustCompile(pattern).MatchString(got) {
		c.t.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

// sent returns what the CLIs were sent so far.
func (c *client) sent() (lines string) {
	for _, cli := range c.clis.Started() {
		for _, line := range cli.Heard() {
			lines += line.Raw + "\n"
		}
	}
	return lines
}

func mustHave(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s is not in:\n%.3000s", part, got)
		}
	}
}
