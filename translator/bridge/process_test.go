package bridge_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// The test program is also the stand-in, and a few CLIs that misbehave.
func TestMain(m *testing.M) {
	fixtures.StandInMain()
	if len(os.Args) > 2 && os.Args[1] == "fake" {
		fake(os.Args[2])
		os.Exit(0)
	}
	os.Exit(m.Run())
}

const floodLines = 20_000

func fake(behaviour string) {
	say := func(text string) { fmt.Printf(`{"type":"assistant","message":{"content":%q}}`+"\n", text) }
	stdin := bufio.NewScanner(os.Stdin)
	stdin.Scan()
	// The session's id is the process's, for the test to look for.
	fmt.Printf(`{"type":"system","subtype":"init","session_id":"%d"}`+"\n", os.Getpid())
	switch behaviour {
	case "crash":
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
	case "args":
		say(strings.Join(os.Args[3:len(os.Args)-len(dialect.Flags())], " "))
		fmt.Println(`{"type":"result"}`)
	case "forgetful":
		say(strings.Join(os.Args[3:len(os.Args)-len(dialect.Flags())], " ") + ".")
		fmt.Println(`{"type":"result","is_error":true,"result":"No conversation found"}`)
	case "deaf":
		_ = os.Stdin.Close()
		say("Deaf.")
		time.Sleep(patience)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		say("Never.")
		time.Sleep(patience)
	case "flood":
		for n := range floodLines {
			say(strconv.Itoa(n))
		}
		fmt.Println(`{"type":"result"}`)
	case "echo":
		for fmt.Println(`{"type":"result"}`); stdin.Scan(); fmt.Println(`{"type":"result"}`) {
			fmt.Println(`{"type":"system","subtype":"init"}`)
		}
	}
}

func self(args ...string) bridge.Options {
	program, _ := os.Executable()
	// Under -race a program otherwise lingers for a second after its end.
	return bridge.Options{Path: program, Args: args, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0")}
}

// nothingLeft checks for the bridge's goroutines, and for the fake's process.
func (r *run) nothingLeft() {
	r.t.Helper()
	if pid, err := strconv.Atoi(r.State().SessionID); err == nil {
		if p, err := os.FindProcess(pid); err == nil && p.Signal(syscall.Signal(0)) == nil {
			r.t.Errorf("process %d is left", pid)
		}
	}
	stacks := make([]byte, 1<<20)
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) { // one may be on its last instruction
		text := string(stacks[:runtime.Stack(stacks, true)])
		if !strings.Contains(text, "translator/bridge.") && !strings.Contains(text, "retry/schedule.") {
			return
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("a goroutine is left:\n%s", text)
		}
	}
}

func TestALateDrainAndItsRetry(t *testing.T) {
	opts := self("standin", "retry")
	opts.Retry = new(retry.Planner)
	r := open(t, opts)
	first := r.send("Survey.")
	await[*turns.TurnCompleted](r)
	await[*turns.TurnCompleted](r)
	if _, why := r.PendingRetry(); why != retry.Completed {
		t.Errorf("after the retry: %q", why)
	}
	r.finish("turn by input", "completed: Starting a helper.", "failed: usage_limit",
		"retry: Please continue.", "turn by input", "completed: The helper counted three lines.", "completed", "exit")
	if second := all[*turns.InputAccepted](r)[1]; second.RetryOf != first || second.Input == first || len(all[*turns.DrainSuppressed](r)) != 3 {
		t.Errorf("the retry of %s is %+v, after %d drain events", first, second, len(all[*turns.DrainSuppressed](r)))
	}
	r.nothingLeft()
}

func TestAnsweringFromInsideTheLoop(t *testing.T) {
	s := bridge.Open(t.Context(), self("standin", "permission"))
	_, err := s.Send("Make it.")
	var status turns.Status
	for e := range s.Events() {
		switch b := e.Body.(type) {
		case *turns.RequestOpened:
			b.Tool.Input = []byte("changed")
			err = errors.Join(err, s.Answer(b.Request, dialect.Answer{Allow: true}))
			if again := s.Answer(b.Request, dialect.Answer{}); !errors.Is(again, bridge.ErrNoRequest) {
				t.Errorf("a second answer gave %v", again)
			}
		case *turns.TurnCompleted:
			status, err = b.Status, errors.Join(err, s.Close())
		}
	}
	if err != nil || status != turns.StatusCompleted {
		t.Errorf("the turn is %s (%v)", status, err)
	}
	if _, err := s.Send("More."); !errors.Is(err, bridge.ErrClosed) || !errors.Is(s.Interrupt(), bridge.ErrClosed) || s.RetryNow() != bridge.RetryOff {
		t.Errorf("after Close, Send gave %v", err)
	}
}

func TestInterrupt(t *testing.T) {
	r := open(t, self("standin", "interrupt"))
	r.send("Count.")
	await[*turns.ItemDelta](r)
	_ = r.Interrupt()
	await[*turns.TurnCompleted](r)
	r.finish("turn by input", "interrupted: One, two, three,", "interrupted", "exit")
}

func TestAPromptAfterAnExitResumes(t *testing.T) {
	r := open(t, self("standin", "crash"))
	r.send("Survey.")
	await[*turns.ProcessExited](r)
	r.send("Again.")
	await[*turns.TurnCompleted](r)
	r.finish("turn by input", "failed: usage_limit", "exit", "turn by input", "completed: Back again.", "completed", "exit")
}

func TestResumeReplacesTheCallersChoice(t *testing.T) {
	r := open(t, self("fake", "args", "--resume", "old", "--model", "x", "--continue", "--session-id=y"))
	r.send("One.")
	id := await[*turns.SessionUpdated](r).SessionID
	await[*turns.ProcessExited](r)
	r.send("Two.")
	await[*turns.ProcessExited](r)
	_ = r.Interrupt()
	r.finish("turn by input", "completed: --resume old --model x --continue --session-id=y", "completed", "exit",
		"turn by input", "completed: --model x --resume="+id, "completed", "exit")
}

func TestAManualRetryOfAConversationThatIsGone(t *testing.T) {
	opts := self("fake", "forgetful", "--resume=old")
	opts.Retry = new(retry.Planner)
	r := open(t, opts)
	r.send("One.")
	await[*turns.ProcessExited](r)
	if why := r.RetryNow(); why != "" {
		t.Fatal(why)
	}
	await[*turns.ProcessExited](r)
	r.finish("turn by input", "completed: --resume=old.", "failed: unknown", "exit",
		"retry: Please continue.", "turn by input", "completed: .", "failed: unknown", "exit")
}

func TestARecoveredThreadGoesOn(t *testing.T) {
	opts := self("fake", "args")
	opts.Translator = translator.New(translator.Options{})
	opts.Translator.Received([]byte(`{"type":"system","subtype":"init","session_id":"saved"}`))
	opts.Translator.Exited(nil)
	r := open(t, opts)
	r.checker.AllowGaps = true
	r.send("One.")
	if got := await[*turns.ItemCompleted](r).Item.Text; got != "--resume=saved" || r.events[0].Seq != 3 {
		t.Errorf("the arguments are %q, and the first event is number %d", got, r.events[0].Seq)
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		opts  bridge.Options
		then  func(*run)
		story []string
		words string
	}{
		"a missing program": {bridge.Options{Path: "./no-such-program"}, nil, []string{"turn by input", "failed: bridge", "exit"}, "no-such-program"},
		"a crash":           {self("fake", "crash"), nil, []string{"turn by input", "failed: exited", "exit"}, "status 3: out of memory"},
		"a failed write": {self("fake", "deaf"), func(r *run) { r.send("Hello?") },
			[]string{"turn by input", "completed: Deaf.", "failed: bridge", "dropped", "exit"}, "write to the CLI"},
		"a cancelled context": {self("fake", "stubborn"), func(r *run) { r.cancel() },
			[]string{"turn by input", "completed: Never.", "failed: exited", "exit"}, "the process exited"},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, c.opts)
			if r.send("Hello."); c.then != nil {
				await[*turns.ItemCompleted](r)
				c.then(r)
			}
			done := await[*turns.TurnCompleted](r)
			if !strings.Contains(done.Error.Message, c.words) || done.Undelivered != (c.opts.Args == nil) {
				t.Errorf("the turn ended with %+v and %+v, want %q", done, done.Error, c.words)
			}
			await[*turns.ProcessExited](r)
			r.finish(c.story...)
			r.nothingLeft()
		})
	}
}

func TestASlowConsumerLosesNothing(t *testing.T) {
	r := open(t, self("fake", "flood"))
	r.send("Go.")
	for r.State().Seq < 256 {
		time.Sleep(time.Millisecond)
	}
	for n := range floodLines {
		if got := await[*turns.ItemCompleted](r).Item.Text; got != strconv.Itoa(n) {
			t.Fatalf("message %d is %q", n, got)
		}
		// Near the end the rest fits in the pipe, the process exits, and all is read.
		if ahead := r.State().Seq - int64(len(r.events)); n < floodLines/2 && ahead > 260 {
			t.Fatalf("the session is %d events ahead of its consumer", ahead)
		}
	}
}

func TestCloseWithNobodyReading(t *testing.T) {
	r := open(t, self("fake", "flood"))
	r.send("Go.")
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	r.nothingLeft()
	if await[*turns.ProcessExited](r); len(all[*turns.ItemCompleted](r)) != floodLines {
		t.Errorf("%d messages were kept", len(all[*turns.ItemCompleted](r)))
	}
}

func TestConcurrentPrompts(t *testing.T) {
	r := open(t, self("fake", "echo"))
	var senders sync.WaitGroup
	for range 50 {
		senders.Go(func() {
			if _, err := r.Send("Hi."); err != nil || r.State().Seq == 0 {
				t.Error(err)
			}
		})
	}
	for answered := 0; answered < 50; {
		answered += len(await[*turns.TurnCompleted](r).Inputs)
	}
	senders.Wait()
}

func TestCloseReportsABrokenRecording(t *testing.T) {
	opts := self("standin", "hello")
	reader, writer := io.Pipe()
	_, opts.Record = reader.Close(), writer
	s := bridge.Open(context.Background(), opts)
	if _, err := s.Send("Hi."); err != nil || !errors.Is(s.Close(), io.ErrClosedPipe) {
		t.Errorf("Send gave %v, and Close %v", err, s.Close())
	}
}
