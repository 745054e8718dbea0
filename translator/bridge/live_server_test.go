//go:build unix

package bridge_test

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This test is of package host, through examples/server. It is here for the sandbox and the scripted API.
func TestLiveARetryOutlivesAKilledServer(t *testing.T) {
	if os.Getenv("SERVER_EXAMPLE") == "" {
		t.Skip("set SERVER_EXAMPLE to the built examples/server")
	}
	released := make(chan struct{})
	box := newSandbox(t, limitWithAgent(released))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	client := &serverClient{t: t, ctx: ctx}

	first := client.start(box)
	client.request("POST", "/inputs", `{"text":"Survey the notes in the background."}`)
	client.followTo(`"category":"usage_limit"`)
	close(released)
	client.followTo(`"kind":"held"`)
	live{run: &run{t: t}, sandbox: box}.awaitSaved(agentReport)
	_, _ = first.Process.Kill(), first.Wait()

	client.start(box)
	client.followTo(`"retry_of"`)
	end := client.followTo(`"type":"turn.completed"`)
	if !strings.Contains(end, `"turn":"t2"`) || !strings.Contains(end, `"status":"completed"`) {
		t.Errorf("the retry ended with %s", end)
	}
	if again := box.api.last(); len(box.api.requests()) != 4 || !again.mentions("Survey the notes") || !again.mentions(agentReport) {
		t.Errorf("after %d requests, the model was given %s", len(box.api.requests()), again.Messages)
	}
}

// serverClient has one thread, and checks the grammar of all that it reads.
type serverClient struct {
	t       *testing.T
	ctx     context.Context
	url     string
	lastID  int64
	checker turns.Checker
}

func (c *serverClient) start(box *sandbox) *exec.Cmd {
	opts := box.options(bridge.Options{Env: []string{"TOKEN=made-up"}})
	args := []string{"--db", filepath.Join(box.root, "threads.db"), "--listen", "127.0.0.1:0", "--claude", opts.Path, "--"}
	cmd := exec.CommandContext(c.ctx, os.Getenv("SERVER_EXAMPLE"), append(args, opts.Args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = opts.Dir, opts.Env, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = cmd.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	c.url = strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
	return cmd
}

func (c *serverClient) request(method, path, body string) *bufio.Scanner {
	r, _ := http.NewRequestWithContext(c.ctx, method, c.url+"/threads/one"+path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer made-up"}, "Last-Event-Id": {strconv.FormatInt(c.lastID, 10)}}
	response, err := http.DefaultClient.Do(r)
	if err != nil || response.StatusCode != http.StatusOK {
		c.t.Fatal(response, err)
	}
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return bufio.NewScanner(response.Body)
}

// followTo goes on from the last event that it read, to the first that has a text.
func (c *serverClient) followTo(text string) string {
	for lines := c.request("GET", "/events", ""); lines.Scan(); {
		data, isEvent := strings.CutPrefix(lines.Text(), "data: ")
		if !isEvent {
			continue
		}
		var e turns.Event
		err := e.UnmarshalJSON([]byte(data))
		if err == nil {
			err = c.checker.Check(e)
		}
		if err != nil || e.Seq != c.lastID+1 {
			c.t.Fatalf("%v: %s", err, data)
		}
		if c.lastID = e.Seq; strings.Contains(data, text) {
			return data
		}
	}
	c.t.Fatalf("no %s came", text)
	return ""
}
