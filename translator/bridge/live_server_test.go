//go:build unix

package bridge_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// These tests are of package host, through examples/server. They are here for the sandbox and the scripted API.

func TestLiveARetryOutlivesAKilledServer(t *testing.T) {
	released := make(chan struct{})
	box := newSandbox(t, limitWithAgent(released))
	client := newServerClient(t, box)

	first := client.start()
	client.request("POST", "/inputs", `{"text":"Survey the notes in the background."}`)
	client.followTo(`"category":"usage_limit"`)
	close(released)
	client.followTo(`"kind":"held"`)
	live{run: &run{t: t}, sandbox: box}.awaitSaved(agentReport)
	_, _ = first.Process.Kill(), first.Wait()

	client.start()
	client.followTo(`"retry_of"`)
	end := client.followTo(`"type":"turn.completed"`)
	if !strings.Contains(end, `"turn":"t2"`) || !strings.Contains(end, `"status":"completed"`) {
		t.Errorf("the retry ended with %s", end)
	}
	if again := box.api.last(); len(box.api.requests()) != 4 || !again.mentions("Survey the notes") || !again.mentions(agentReport) {
		t.Errorf("after %d requests, the model was given %s", len(box.api.requests()), again.Messages)
	}
}

func TestLiveAThreadMovesInMidTurnToAHostThatSharesOnlyTheDatabaseAndTheFolder(t *testing.T) {
	if os.Getenv("TEST_POSTGRES") == "" {
		t.Skip("set TEST_POSTGRES to the URL of a database")
	}
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			onBothCLIs(t, func(t *testing.T, box *sandbox) { movesInMidTurn(t, box, signal) })
		})
	}
}

func movesInMidTurn(t *testing.T, box *sandbox, signal syscall.Signal) {
	box.api.script = inTurn(
		startsForegroundAgent(), says(agentReport), runs("echo TOOL-$((6*7))"), apiReply{text: "Halfway there.", stall: true}, says("Done."))
	client := newServerClient(t, box, "--allowedTools", "Bash")
	client.database = newPostgresDatabase(t)
	first := client.start()
	client.request("POST", "/inputs", `{"text":"FIRST-PROMPT"}`)
	client.followTo("Halfway")
	client.followTo(`"input_tokens":300`) // the cost of a turn that has not ended
	client.request("POST", "/inputs", `{"text":"SECOND-PROMPT"}`)
	client.home = t.TempDir()
	client.start()
	if err := first.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	if cut := client.followTo(`"turn.completed"`); !strings.Contains(cut, `"code":"host_stopped"`) || !strings.Contains(cut, `"cost_usd"`) {
		t.Errorf("the turn ends with %s", cut)
	}
	client.followTo(`"status":"completed","inputs"`)
	client.followTo(`"status":"completed","inputs"`)
	heard := fmt.Sprintf("%s", box.api.last().Messages)
	inOrder := regexp.MustCompile(`FIRST-PROMPT.*` + agentReport + `.*TOOL-42.*Please continue.*SECOND-PROMPT`)
	if !inOrder.MatchString(heard) || strings.Count(heard, "-PROMPT") != 2 {
		t.Errorf("the model was given %s", heard)
	}
	if tokens := client.inputTokens; tokens != 500 && tokens != 600 { // the call that was cut may count
		t.Errorf("%d tokens are counted for five whole calls", tokens)
	}
	if agents, _ := filepath.Glob(filepath.Join(client.home, ".claude/projects/*/*/subagents/agent-*")); len(agents) != 2 {
		t.Errorf("the subagent's files are %q", agents)
	}
}

func TestLiveABudgetStopsAForegroundSubagentAndOutlivesItsCLI(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(startsForegroundAgent(), runs("sleep 0.3"))
		client := newServerClient(t, box, "--max-budget-usd", "0.003", "--model", "claude-sonnet-4-5", "--allowedTools", "Bash") // four calls
		first := client.start()
		client.request("POST", "/inputs", `{"text":"Go."}`)
		client.followTo(`"category":"budget"`)
		client.followTo("process.exited")
		if err := errors.Join(first.Process.Signal(syscall.SIGTERM), first.Wait()); err != nil {
			t.Fatal(err)
		}
		client.start()
		client.request("POST", "/inputs", `{"text":"More."}`)
		client.followTo(`"category":"budget"`)
		if calls := len(box.api.requests()); calls < 4 || calls > 6 {
			t.Errorf("the model was called %d times", calls)
		}
	})
}

func TestLiveADeletedThreadLeavesNoWords(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(
			uses("Bash", `{"command":"echo PRIVATE-WORD","run_in_background":true}`), runs("yes PRIVATE-WORD | head -n 50000"),
			startsForegroundAgent(), says("PRIVATE-WORD"))
		client := newServerClient(t, box, "--allowedTools", "Bash")
		client.start()
		for _, prompt := range []string{"PRIVATE-WORD", "/clear", "PRIVATE-WORD"} {
			client.request("POST", "/inputs", `{"text":"`+prompt+`"}`)
			client.followTo(`"status":"completed","inputs"`)
		}
		before := filesWith("PRIVATE-WORD", box.root)
		client.request("DELETE", "", "")
		if left := filesWith("PRIVATE-WORD", box.root); len(before) < 5 || len(left) > 0 {
			t.Errorf("its words were in %q, and are still in %q", before, left)
		}
	})
}

func filesWith(word, folder string) (files []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(word)) {
				files = append(files, path)
			}
		}
		return nil // a file may go meanwhile
	})
	return files
}

func startsForegroundAgent() apiReply {
	reply := startsAgent()
	reply.input = strings.Replace(reply.input, `"run_in_background":true`, `"run_in_background":false`, 1)
	return reply
}

// newPostgresDatabase returns the URL of an empty one, which goes with its server.
func newPostgresDatabase(t *testing.T) string {
	server, schema := os.Getenv("TEST_POSTGRES"), "live_"+strings.ToLower(rand.Text())
	if said, err := exec.CommandContext(t.Context(), "psql", server, "--command", "CREATE SCHEMA "+schema).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return server + "&search_path=" + schema
}

// serverClient has one thread, and checks the grammar of all that it reads.
type serverClient struct {
	t   *testing.T
	ctx context.Context
	// The next server is started with these.
	box            *sandbox
	database, home string
	cliArgs        []string

	url                 string
	lastID, inputTokens int64
	checker             turns.Checker
}

func newServerClient(t *testing.T, box *sandbox, cliArgs ...string) *serverClient {
	if os.Getenv("SERVER_EXAMPLE") == "" {
		t.Skip("set SERVER_EXAMPLE to the built examples/server")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return &serverClient{t: t, ctx: ctx, box: box, database: filepath.Join(box.root, "threads.db"), home: filepath.Join(box.root, "home"), cliArgs: cliArgs}
}

func (c *serverClient) start() *exec.Cmd {
	opts := c.box.options(bridge.Options{Env: []string{"TOKEN=made-up", "HOME=" + c.home}, Args: c.cliArgs})
	args := []string{"--db", c.database, "--listen", "127.0.0.1:0", "--claude", opts.Path, "--"}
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
		if usage, ok := e.Body.(*turns.UsageUpdated); ok {
			c.inputTokens = 0
			for _, used := range usage.Models {
				c.inputTokens += used.Input
			}
		}
		if c.lastID = e.Seq; strings.Contains(data, text) {
			return data
		}
	}
	c.t.Fatalf("no %s came", text)
	return ""
}
