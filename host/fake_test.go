package host_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// fakeCLI does as each prompt's first word says, with the number after it:
//
//	stream N   prints N deltas
//	drip N     prints N deltas, a millisecond apart, until it is interrupted
//	stall N    prints N deltas, and waits
//	limit N    fails on a usage limit, whose retry is due in N seconds if there is no jitter
//	throttle   fails on a 429
//	ask        waits for a permission
//	shell      leaves a background shell running
//	job        is shell, which ends once the notes have a file beside them, with ".end" added to their name
//	ignore     prints nothing
//
// It first notes each prompt in a file, as "PID ID TEXT | ARGUMENTS", and each call by its subtype.
type fakeCLI struct {
	notes string
	args  []string
	out   io.Writer
	// replies has the interrupts and the answers. It is closed with the input.
	replies chan string
	mu      sync.Mutex
}

func runFakeCLI(notes string, args []string, in io.Reader, out io.Writer) {
	c := &fakeCLI{notes: notes, args: args, out: out, replies: make(chan string, 100)}
	prompts := make(chan gjson.Result, 100)
	go func() {
		defer close(prompts)
		defer close(c.replies)
		for lines := bufio.NewScanner(in); lines.Scan(); {
			c.take(gjson.Parse(lines.Text()), prompts)
		}
	}()
	for prompt := range prompts {
		c.answer(prompt.Get("uuid").Str, prompt.Get("message.content").Str)
	}
}

func (c *fakeCLI) take(line gjson.Result, prompts chan<- gjson.Result) {
	switch subtype := line.Get("request.subtype").Str; line.Get("type").Str {
	case "user":
		c.note(line.Get("uuid").Str, line.Get("message.content").Str)
		prompts <- line
	case "control_response":
		c.note("-", "answered")
		c.replies <- line.Get("response.response.behavior").Str
	case "control_request":
		if subtype != "initialize" {
			c.note("-", subtype)
		}
		c.print(`{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":{}}}`, line.Get("request_id").Str)
		if subtype == "interrupt" {
			c.replies <- subtype
		}
	}
}

func (c *fakeCLI) note(id, text string) {
	file, err := os.OpenFile(c.notes, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, _ = fmt.Fprintln(file, os.Getpid(), id, text, "|", strings.Join(c.args, " "))
		_ = file.Close()
	}
}

func (c *fakeCLI) print(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = fmt.Fprintf(c.out, format+"\n", args...)
}

func (c *fakeCLI) answer(id, text string) {
	verb, number, _ := strings.Cut(text, " ")
	n, _ := strconv.Atoi(number)
	switch {
	case verb == "ignore" || verb == "Please" && strings.Contains(c.notes, "deaf"):
		return
	case verb == "Please":
		time.Sleep(10 * time.Millisecond) // so that a kill can find a retry pending
	case strings.Contains(strings.Join(c.args, " "), "--resume=gone"):
		c.print(`{"type":"result","is_error":true,"result":"No conversation found","session_id":"gone"}`)
		return
	}
	c.print(`{"type":"command_lifecycle","command_uuid":%q,"state":"started"}`, id)
	c.print(`{"type":"system","subtype":"init","session_id":"s1"}`)
	result := `"result":"Done."`
	switch verb {
	case "stream", "drip", "stall":
		result = c.stream(n, verb)
	case "limit":
		result = fmt.Sprintf(`"is_error":true,"result":"Claude AI usage limit reached|%d"`, time.Now().Unix()-15+int64(n))
	case "throttle":
		result = `"is_error":true,"api_error_status":429,"result":"API Error: 429"`
	case "ask":
		c.print(`{"type":"control_request","request_id":"r1","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"ls"}}}`)
		c.print(`{"type":"assistant","message":{"content":%q}}`, <-c.replies)
	case "shell", "job":
		c.print(`{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_bash","is_backgrounded":true}`)
	}
	if verb == "job" {
		defer c.endTaskOnCue()
	}
	c.print(`{"type":"result",%s}`, result)
	c.print(`{"type":"command_lifecycle","command_uuid":%q,"state":"completed"}`, id)
}

func (c *fakeCLI) endTaskOnCue() {
	for _, err := os.Stat(c.notes + ".end"); err != nil; _, err = os.Stat(c.notes + ".end") {
		select {
		case <-c.replies:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
	c.print(`{"type":"system","subtype":"task_notification","task_id":"k","status":"completed"}`)
}

// stream's deltas hold the time at which they were printed.
func (c *fakeCLI) stream(n int, verb string) (result string) {
	var whole strings.Builder
	for range n {
		text := fmt.Sprint(time.Now().UnixMicro(), " ")
		whole.WriteString(text)
		c.print(`{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}}`, text)
		if verb == "drip" {
			select {
			case <-c.replies:
				return `"is_error":true,"subtype":"error_during_execution","terminal_reason":"aborted_streaming"`
			case <-time.After(time.Millisecond):
			}
		}
	}
	if verb == "stall" {
		<-c.replies
	}
	c.print(`{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`, whole.String())
	return `"result":"Done."`
}

// fakes runs them in memory, and counts them.
type fakes struct {
	notes string

	mu                     sync.Mutex
	started, running, peak int
	endLatest              context.CancelFunc
}

func (f *fakes) crashLatest() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endLatest()
}

func (f *fakes) counts() (started, running, peak int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.started, f.running, f.peak
}

func (f *fakes) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started, f.running, f.peak = f.started+1, f.running+1, max(f.peak, f.running+1)
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	ctx, exit := context.WithCancel(ctx)
	f.endLatest = exit
	go func() {
		defer exit()
		runFakeCLI(f.notes, args, in, out)
	}()
	return &bridge.Process{Stdin: stdin, Stdout: stdout, Wait: func() int {
		<-ctx.Done()
		_, _ = in.Close(), out.Close()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.running--
		return 0
	}}, nil
}
