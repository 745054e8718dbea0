//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/fixtures"
)

// The test program is also the server, and its CLI.
func TestMain(m *testing.M) {
	fixtures.StandInMain()
	if os.Getenv("BE_THE_SERVER") != "" {
		main()
		return
	}
	m.Run()
}

type server struct {
	*exec.Cmd
	t *testing.T
	// thread is the URL of the one under test.
	token, thread string
}

func newDatabase(t *testing.T) string {
	return cmp.Or(os.Getenv("TEST_POSTGRES"), filepath.Join(t.TempDir(), "threads.db"))
}

// command runs the server with these arguments. Add to its Env to set a variable.
func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), self(t), append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "BE_THE_SERVER=1", "CLAUDE_CONFIG_DIR="+t.TempDir()), t.Output()
	return cmd
}

func self(t *testing.T) string {
	t.Helper()
	program, err := os.Executable()
	must(t, err)
	return program
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, database, thread, token, recording string) server {
	t.Helper()
	return startCommand(t, command(t, "--db", database, "--claude", self(t), "--", "standin", recording), thread, token)
}

func startCommand(t *testing.T, cmd *exec.Cmd, thread, token string) server {
	t.Helper()
	cmd.Env = append(cmd.Env, "TOKEN="+token)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	url, ok := strings.CutPrefix(lines.Text(), "listening on ")
	if !ok {
		t.Fatalf("its first line is %q", lines.Text())
	}
	if token == "" {
		lines.Scan()
		token = strings.TrimPrefix(lines.Text(), "token: ")
	}
	return server{cmd, t, token, url + "/threads/" + thread}
}

// refusal runs a server that must not start, and returns what it says.
func refusal(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	if lines := bufio.NewScanner(stdout); lines.Scan() {
		t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
		t.Fatalf("it started: %s", lines.Text())
	}
	if cmd.Wait() == nil {
		t.Error("its status is 0")
	}
	return stderr.String()
}

// request returns the status and the body, which is open until the test ends.
func (s server) request(method, path, body, lastID string) (int, io.Reader) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	s.t.Cleanup(cancel)
	r, _ := http.NewRequestWithContext(ctx, method, s.thread+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+s.token)
	r.Header.Set("Last-Event-ID", lastID)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

func (s server) expect(method, path, body string, wantStatus int, want string) {
	s.t.Helper()
	status, answer := s.request(method, path, body, "")
	if text, _ := io.ReadAll(answer); status != wantStatus || !strings.Contains(string(text), want) {
		s.t.Errorf("%s %s %s: %d %s", method, path, body, status, text)
	}
}

// follow returns a function that reads up to the line that has a text, and returns that line's data.
func (s server) follow(lastID string) func(text string) gjson.Result {
	_, body := s.request("GET", "/events", "", lastID)
	lines, id := bufio.NewScanner(body), ""
	return func(text string) gjson.Result {
		s.t.Helper()
		for lines.Scan() {
			field, value, _ := strings.Cut(lines.Text(), ": ")
			if seq := gjson.Get(value, "seq"); field == "id" {
				id = value
			} else if seq.Exists() && !strings.HasPrefix(id, seq.Raw+"-") {
				s.t.Errorf("event %s has the id %s", seq.Raw, id)
			}
			if strings.Contains(lines.Text(), text) {
				return gjson.Parse(value)
			}
		}
		s.t.Fatalf("no %s came: %v", text, lines.Err())
		return gjson.Result{}
	}
}

func TestAConversationOutlivesTheServer(t *testing.T) {
	database, thread := newDatabase(t), rand.Text()
	s := start(t, database, thread, "secret", "permission")
	until := s.follow("")
	s.expect("POST", "/inputs", `{"text":"Go.","id":"a"}`, 200, `{"id":"a","duplicate":false}`)
	request := until("request.opened")
	s.expect("POST", "/requests/other", `{"allow":true}`, 404, "other")
	s.expect("POST", "/requests/"+request.Get("request").Str, `{"alow":true}`, 400, "alow")
	s.expect("POST", "/requests/"+request.Get("request").Str, `{"choices":{"Which?":"Blue"}}`, 400, "cannot be sent")
	s.expect("POST", "/requests/"+request.Get("request").Str, `{"allow":true}`, 200, "")
	if resolved := until("request.resolved"); resolved.Get("outcome").Str != "allowed" {
		t.Errorf("got %s", resolved)
	}
	end := until("turn.completed")
	if err := cmp.Or(s.Process.Signal(syscall.SIGTERM), s.Wait()); err != nil {
		t.Fatal(err)
	}
	until("process.exited")
	until("event: end")

	s = start(t, database, thread, "secret", "hello")
	s.expect("POST", "/inputs", `{"text":"Go.","id":"a"}`, 200, `{"id":"a","duplicate":true}`)
	s.expect("GET", "/inputs/a", "", 200, `"Go."`)
	s.expect("GET", "/inputs/b", "", 404, "no such input")
	until = s.follow(request.Get("seq").Raw)
	if next := until("data"); next.Get("seq").Int() != request.Get("seq").Int()+1 || until("turn.completed").Raw != end.Raw {
		t.Errorf("it goes on with %s", next)
	}
	s.expect("DELETE", "", "", 200, "")
	until("event: end")
}

func TestATurnIsInterrupted(t *testing.T) {
	s := start(t, newDatabase(t), rand.Text(), "", "interrupt")
	until := s.follow("")
	s.expect("POST", "/inputs", `{"text":"Go."}`, 200, `"duplicate":false`)
	until("item.delta")
	s.expect("POST", "/interrupt", "", 200, "")
	if end := until("turn.completed"); end.Get("status").Str != "interrupted" {
		t.Errorf("got %s", end)
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	s := start(t, newDatabase(t), rand.Text(), "", "hello")
	for _, token := range []string{"", "wrong", s.token + "x"} {
		stranger := s
		stranger.token = token
		for _, route := range [][2]string{{"POST", "/inputs"}, {"GET", "/inputs/a"}, {"GET", "/events"}, {"POST", "/requests/r"}, {"POST", "/interrupt"}, {"DELETE", ""}} {
			stranger.expect(route[0], route[1], `{"text":"Go."}`, 401, "Bearer")
		}
	}
	for _, body := range []string{"", "{", "{}", `{"text":5}`, `{"files":[]}`, `{"text":"Go.","context_only":true}`, `{"text":"Go.","id":"\u0000"}`} {
		s.expect("POST", "/inputs", body, 400, "")
	}
	s.expect("POST", strings.Repeat("a", 255)+"/inputs", `{"text":"Go."}`, 400, "255 bytes")
	if status, _ := s.request("GET", "/events", "", "x"); status != 400 {
		t.Errorf("a bad cursor gives %d", status)
	}
	s.expect("POST", "/interrupt", "", 404, "no such thread")
}
