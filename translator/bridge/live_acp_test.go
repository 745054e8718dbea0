//go:build unix

package bridge_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// These tests run "claudeturns acp". They are here for the sandbox and the scripted API.

// editor is a client that makes one call at a time, and rejects each request for permission.
type editor struct {
	*sandbox
	t       *testing.T
	toAgent io.Writer
	lines   *bufio.Scanner
	session string
	asked   int
}

func (box *sandbox) startEditor(t *testing.T, cliFlags ...string) *editor {
	t.Helper()
	if os.Getenv("CLAUDETURNS_BIN") == "" {
		t.Skip("set CLAUDETURNS_BIN to the built command")
	}
	wrapper := filepath.Join(box.root, "claude")
	writeScript(t, wrapper, "echo $$ >\"$0.pid\"\nexec \"$REAL_CLI\" \"$@\"\n")
	opts := box.options(bridge.Options{Args: cliFlags, Env: []string{
		"REAL_CLI=" + os.Getenv("CLAUDE_BIN"), "MADE_UP=expanded",
		"ENABLE_TOOL_SEARCH=false", // so that each request lists the servers' tools
	}})
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	agent := exec.CommandContext(ctx, os.Getenv("CLAUDETURNS_BIN"), append([]string{"acp", "--claude", wrapper, "--"}, opts.Args...)...)
	agent.Dir, agent.Env, agent.Stderr = opts.Dir, opts.Env, os.Stderr
	stdin, _ := agent.StdinPipe()
	stdout, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = agent.Wait()
	})
	e := &editor{sandbox: box, t: t, toAgent: stdin, lines: bufio.NewScanner(stdout)}
	e.lines.Buffer(nil, 1<<20)
	e.must("initialize", `"protocolVersion":1`)
	return e
}

func writeScript(t *testing.T, path, body string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
}

func (e *editor) call(method, params string) gjson.Result {
	_, _ = fmt.Fprintf(e.toAgent, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{"sessionId":%q,%s}}`+"\n", method, e.session, params)
	for e.lines.Scan() {
		switch m := gjson.Parse(e.lines.Text()); m.Get("method").Str {
		case "":
			return m
		case "session/request_permission":
			e.asked++
			_, _ = fmt.Fprintf(e.toAgent, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":"reject_once"}}}`+"\n", m.Get("id").Raw)
		}
	}
	return gjson.Result{}
}

func (e *editor) must(method, params string) gjson.Result {
	e.t.Helper()
	answer := e.call(method, params)
	if !answer.Get("result").Exists() {
		e.t.Fatalf("%s gave %q", method, answer.Raw)
	}
	return answer.Get("result")
}

// workIn makes the session, or resumes it once there is one. Both lists are JSON, less their brackets.
func (e *editor) workIn(folders, servers string) {
	e.t.Helper()
	params := fmt.Sprintf(`"cwd":%s,"additionalDirectories":[%s],"mcpServers":[%s]`, quote(e.path("")), folders, servers)
	if e.session == "" {
		e.session = e.must("session/new", params).Get("sessionId").Str
	} else {
		e.must("session/resume", params)
	}
}

func promptOf(text string) string { return `"prompt":[{"type":"text","text":` + quote(text) + `}]` }

func (e *editor) prompt(text string) {
	e.t.Helper()
	e.must("session/prompt", promptOf(text))
}

func (e *editor) killCLI() {
	e.t.Helper()
	text, _ := os.ReadFile(filepath.Join(e.root, "claude.pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGKILL)
	}
	if err != nil {
		e.t.Fatal(err)
	}
	eventually(e.t, "the CLI is gone", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestLiveACPResumeAppliesTheFolders(t *testing.T) {
	root := t.TempDir()
	var toRead atomic.Pointer[string]
	e := newSandbox(t, func(apiRequest) apiReply {
		if path := toRead.Swap(nil); path != nil {
			return uses("Read", `{"file_path":`+quote(*path)+`}`)
		}
		return says("Done.")
	}).startEditor(t)
	mayRead := func(name string, want bool) {
		t.Helper()
		path, before := filepath.Join(root, name), e.asked
		writeScript(t, path, "inside "+name)
		toRead.Store(&path)
		e.prompt("Read " + name)
		if got := e.api.last().mentions("inside " + name); got != want || (e.asked == before) != want {
			t.Fatalf("%s: read is %v, after %d requests", name, got, e.asked-before)
		}
	}
	e.workIn("", "")
	e.must("session/set_config_option", `"configId":"model","value":"haiku"`)
	e.workIn(quote(root), "") // before anything is saved
	mayRead("first", true)
	e.workIn("", "")
	mayRead("second", false)
	if last := e.api.last(); !last.mentions("Read first") || !strings.Contains(last.Model, "haiku") {
		t.Errorf("the conversation or the model is lost: %s has %d messages", last.Model, len(last.Messages))
	}
	e.prompt("/clear")
	e.workIn(quote(root), "")
	mayRead("third", true)
	e.workIn("", "")
	mayRead("fourth", false)
	if last := e.api.last(); last.mentions("Read first") || !last.mentions("Read third") {
		t.Errorf("it did not go on from /clear: %s", last.Messages)
	}
}

// shellServer is an MCP server with one tool. It leaves its second argument and $VALUE in the file that its first names.
const shellServer = `echo "$2 $VALUE" >"$1"
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
  case $line in
  *'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
  *'"tools/list"'*) result='{"tools":[{"name":"tool","inputSchema":{"type":"object"}}]}' ;;
  *) result='{}' ;;
  esac
  [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
`

func TestLiveACPPassesServersAsTheyAreGiven(t *testing.T) {
	box := newSandbox(t, inTurn(says("Done.")))
	program := filepath.Join(box.root, "server")
	writeScript(t, program, shellServer)
	config := func(name string) string {
		return fmt.Sprintf(`{"mcpServers":{%q:{"command":%s,"args":[%[1]q]}}}`, name, quote(program))
	}
	if err := os.WriteFile(filepath.Join(box.root, "home", ".claude.json"), []byte(config("setting")), 0o600); err != nil {
		t.Fatal(err)
	}
	var requested lockedBuffer
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(&requested, r.URL.Path, r.Header.Get("Key"))
		http.NotFound(w, r)
	}))
	t.Cleanup(broken.Close)
	remote := func(kind string) string {
		return fmt.Sprintf(`{"type":%q,"name":%[1]q,"url":"%s/%[1]s/${MADE_UP}","headers":[{"name":"Key","value":"${MADE_UP} $${A:-${B}} ${"}]}`, kind, broken.URL)
	}
	e := box.startEditor(t, "--mcp-config="+config("flag"))
	e.workIn("", remote("http")+","+remote("sse")+`,{"name":"absent","command":"/absent","args":[],"env":[]},`+
		`{"name":"given","command":`+quote(program)+`,"args":["given","${MADE_UP}"],"env":[{"name":"VALUE","value":"${MADE_UP:-b}"}]}`)
	for _, text := range []string{"The first prompt.", "After a crash."} {
		e.prompt(text)
		for _, name := range []string{"given", "flag", "setting"} {
			if !strings.Contains(fmt.Sprintf("%s", e.api.last().Tools), "mcp__"+name+"__tool") {
				t.Errorf("%s The model has no tool of the server %q", text, name)
			}
		}
		if got := e.file("given"); got != "${MADE_UP} ${MADE_UP:-b}\n" {
			t.Errorf("%s The server got %q", text, got)
		}
		live{&run{t: t}, box}.awaitSaved(text)
		e.killCLI()
	}
	for _, kind := range []string{"http", "sse"} {
		if !strings.Contains(requested.String(), "/"+kind+"/${MADE_UP} ${MADE_UP} $${A:-${B}} ${\n") {
			t.Errorf("the %s server got:\n%s", kind, requested.String())
		}
	}
}

func TestLiveACPOpensASessionWhoseServerHangs(t *testing.T) {
	e := newSandbox(t, inTurn(says("Done."))).startEditor(t)
	e.workIn("", `{"name":"mute","command":"/bin/sh","args":["-c","echo $$ >pid.new; mv pid.new pid; exec sleep 60"],"env":[]}`)
	eventually(t, "the server runs", func() bool { return e.file("pid") != "missing" })
	pid, err := strconv.Atoi(strings.TrimSpace(e.file("pid")))
	if err == nil {
		err = syscall.Kill(pid, 0)
	}
	if err != nil {
		t.Errorf("the session was opened only once the CLI had given the server up: %v", err)
	}
}
