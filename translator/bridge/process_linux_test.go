package bridge_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// shell is a CLI in a few lines of sh. In a script, "say" prints its argument as a message.
func shell(script string) bridge.Options {
	const say = `say() { echo '{"type":"assistant","message":{"content":"'$1'"}}'; }; `
	return bridge.Options{Path: "/bin/sh", Args: []string{"-c", say + script, "sh"}, AllowWakes: true, QuietSubagents: true} // it reads no setup
}

const answerEachLine = `while read -r line; do echo '` + fakecli.Init + `'; say $$; echo '` + fakecli.Done + `'; done`

// startHost runs a session in another process, and returns that and the id of its CLI.
func startHost(t *testing.T, opts bridge.Options) (host *exec.Cmd, cli int) {
	t.Helper()
	host = exec.CommandContext(t.Context(), self().Path, append([]string{"host", opts.Path}, opts.Args...)...)
	host.Dir, host.Env = opts.Dir, opts.Env
	out, err := host.StdoutPipe()
	if err == nil {
		err = host.Start()
	}
	if err == nil {
		t.Cleanup(func() { _ = host.Wait() })
		_, err = fmt.Fscan(out, &cli)
	}
	if err != nil {
		t.Fatal(err)
	}
	return host, cli
}

func TestTheCLIDiesWithItsHost(t *testing.T) {
	host, cli := startHost(t, self("fake", "busy"))
	if err := host.Process.Kill(); err != nil || cli == 0 {
		t.Fatal(cli, err)
	}
	awaitEnd(t, cli)
}

func TestAPromptJustAfterAKillStartsANewCLI(t *testing.T) {
	r := open(t, shell(answerEachLine))
	for range 20 {
		if done := r.turn("Hello."); done.Status != turns.StatusCompleted {
			t.Fatalf("the turn is %s: %q", done.Status, r.story())
		}
		r.kill()
	}
}

// awaitDetachedChild returns the process id that the CLI says next, once that process leads a group of its own.
func awaitDetachedChild(r *run) int {
	r.t.Helper()
	pid, err := strconv.Atoi(await[*turns.ItemCompleted](r).Item.Text)
	r.must(err)
	eventually(r.t, "the child left the group", func() bool { group, _ := syscall.Getpgid(pid); return group == pid })
	return pid
}

// The child is in no group of the CLI's, and has its pipes under other numbers, so nothing ends it.
func TestAChildThatKeepsThePipesDelaysNoExit(t *testing.T) {
	for _, child := range []string{"sleep 60", "yes ''"} {
		r := open(t, shell(`read -r line; setsid `+child+` 3>&1 >&2 2>/dev/null & say $!; read -r line`))
		r.send("Go.")
		pid := awaitDetachedChild(r)
		r.kill()
		await[*turns.ProcessExited](r)
		_ = syscall.Kill(pid, syscall.SIGKILL) // the one that writes has died of its closed pipe
	}
}

func TestABackgroundShellEndsAfterACrash(t *testing.T) {
	r := open(t, shell(`read -r line; setsid sleep 60 >/dev/null 2>&1 & say $!; read -r line; echo '`+fakecli.ShellStarted+`'; say noted; read -r line`))
	r.send("Go.")
	pid := awaitDetachedChild(r)
	r.send("Report it.")
	await[*turns.ItemCompleted](r)
	r.kill()
	r.must(r.Close())
	awaitEnd(t, pid)
}

func TestLiveNothingOutlivesACrashOrTheHost(t *testing.T) {
	const command = `"command":"echo $$ >pid.new; mv pid.new pid; exec tail -f /dev/null"`
	box := newSandbox(t, inTurn(uses("Bash", `{`+command+`,"run_in_background":true}`), says("It runs."), uses("Bash", `{`+command+`}`)))
	opts := bridge.Options{Args: []string{"--allowedTools", "Bash"}}
	takePID := func() (pid int) {
		eventually(t, "the command ran", func() bool { pid, _ = strconv.Atoi(strings.TrimSpace(box.file("pid"))); return pid > 0 })
		_ = os.Remove(box.path("pid"))
		return pid
	}
	l := box.open(t, "crash_with_shell", opts)
	l.turn("Start it.")
	background := takePID()
	l.kill()
	l.finish("turn by input", "completed: It runs.", "completed", "exit")
	awaitEnd(t, background)

	host, cli := startHost(t, box.options(opts))
	foreground := takePID()
	l.must(host.Process.Kill())
	awaitEnd(t, cli)
	awaitEnd(t, foreground)
}

func openFiles(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(entries)
}

func residentBytes() int {
	var pages, resident int
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &pages, &resident)
	return resident * os.Getpagesize()
}

// openMany gives each of n sessions a process and a turn.
func openMany(tb testing.TB, n int) (closeAll func()) {
	tb.Helper()
	var sessions []*bridge.Session
	for range n {
		s := bridge.Open(tb.Context(), shell(answerEachLine))
		if _, err := s.Send("Hello."); err != nil {
			tb.Fatal(err)
		}
		for e := range s.Events() {
			if e.Type() == turns.TypeTurnCompleted {
				break
			}
		}
		sessions = append(sessions, s)
	}
	return func() {
		for _, s := range sessions {
			_ = s.Close()
		}
	}
}

func TestManySessionsLeaveNothingBehind(t *testing.T) {
	openMany(t, 1)() // the runtime opens a few files of its own, once
	before := openFiles(t)
	openMany(t, 50)()
	if noGoroutineIsLeft(t); openFiles(t) > before {
		t.Errorf("%d files are open, and %d were", openFiles(t), before)
	}
}

// Run it alone, with -benchtime 1x. The figure is that of the whole process.
func Benchmark500Sessions(b *testing.B) {
	for b.Loop() {
		closeAll := openMany(b, 500)
		runtime.GC()
		b.ReportMetric(float64(residentBytes())/1e6, "MB-resident")
		closeAll()
	}
}
