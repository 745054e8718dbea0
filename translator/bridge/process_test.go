package bridge_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This file tests the default transport, with real processes and in real time.

// The test program is also the stand-in, a few CLIs that misbehave, and a host to kill.
func TestMain(m *testing.M) {
	fixtures.StandInMain()
	if len(os.Args) > 2 && os.Args[1] == "fake" {
		fake(os.Args[2])
		os.Exit(0)
	}
	if len(os.Args) > 3 && os.Args[1] == "host" {
		host(os.Args[2], os.Args[3:])
	}
	os.Exit(m.Run())
}

// host prints the id of its CLI once that has begun an item, and runs until it is killed.
func host(path string, args []string) {
	session := bridge.Open(context.Background(), bridge.Options{Path: path, Args: args})
	_, _ = session.Send("Go.")
	for e := range session.Events() {
		if e.Type() == turns.TypeItemStarted {
			fmt.Println(session.PID())
		}
	}
}

// pipeLines is more than a session reads ahead, and little enough for a pipe to hold the rest.
const pipeLines = 700

func fake(behaviour string) {
	say := func(text string) { fmt.Println(fakecli.Say(text)) }
	stdin := bufio.NewScanner(os.Stdin)
	stdin.Scan()
	// The session's id is the process's, for the test to look for.
	fmt.Printf(`{"type":"system","subtype":"init","session_id":"%d"}`+"\n", os.Getpid())
	switch behaviour {
	case "crash":
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
	case "deaf":
		_ = os.Stdin.Close()
		say("Deaf.")
		time.Sleep(patience)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		say("Never.")
		time.Sleep(patience)
	case "slow to stop":
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		_ = os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
		say("Busy.")
		select {
		case <-asked:
			time.Sleep(100 * time.Millisecond)
			_ = os.WriteFile("asked", nil, 0o600)
			time.Sleep(patience)
		case <-time.After(patience):
		}
	case "busy":
		say("Busy.")
		time.Sleep(patience)
	case "burst":
		for n := range pipeLines {
			say(strconv.Itoa(n))
		}
		fmt.Println(fakecli.Done)
	case "parent":
		signal.Ignore(syscall.SIGTERM) // the child inherits this, so only a kill ends it
		child := exec.Command("sleep", "90")
		_ = child.Start()
		say(strconv.Itoa(child.Process.Pid))
		fmt.Println(fakecli.Done)
	}
}

func self(args ...string) bridge.Options {
	program, _ := os.Executable()
	// Under -race a program otherwise lingers for a second after its end.
	return bridge.Options{Path: program, Args: args, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0")}
}

// isRunning does not count a process that only waits to be reaped, where that can be seen.
func isRunning(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	return p.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(status), "State:\tZ")
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprint("process ", pid, " ended"), func() bool { return !isRunning(pid) })
}

func noGoroutineIsLeft(t *testing.T) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	eventually(t, "the bridge's goroutines ended", func() bool { // one may be on its last instruction
		text := string(stacks[:runtime.Stack(stacks, true)])
		return !strings.Contains(text, "translator/bridge.") && !strings.Contains(text, "retry/schedule.")
	})
}

// nothingLeft checks for the bridge's goroutines, and for the fake's process.
func (r *run) nothingLeft() {
	r.t.Helper()
	if pid, err := strconv.Atoi(r.State().SessionID); err == nil && isRunning(pid) {
		r.t.Errorf("process %d is left", pid)
	}
	noGoroutineIsLeft(r.t)
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		opts  bridge.Options
		then  func(*run)
		story []string
		words string
	}{
		"a missing program": {bridge.Options{Path: "./no-such-program"}, nil, []string{"turn by input", "failed: bridge", "exit"}, "no-such-program"},
		"a missing folder":  {bridge.Options{Path: os.Args[0], Dir: "no-such-folder"}, nil, []string{"turn by input", "failed: bridge", "exit"}, "its working folder: "},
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

func TestOutputThatIsInThePipeAtTheExitIsRead(t *testing.T) {
	r := open(t, self("fake", "burst"))
	r.send("Go.")
	eventually(t, "the exit was reported with no event read", func() bool { return r.State().Seq > 0 && r.State().Settled && r.PID() == 0 })
	if done := await[*turns.TurnCompleted](r); done.Status != turns.StatusCompleted || len(all[*turns.ItemCompleted](r)) != pipeLines {
		t.Errorf("the turn is %s, with %d messages", done.Status, len(all[*turns.ItemCompleted](r)))
	}
}

func TestAChildInTheGroupEndsWithTheCLI(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no group to signal")
	}
	r := open(t, self("fake", "parent"))
	r.send("Go.")
	child, err := strconv.Atoi(await[*turns.ItemCompleted](r).Item.Text)
	r.must(err)
	r.must(r.Close())
	awaitEnd(t, child)
}
