package bridge_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// launcher is a program that runs the rest of its arguments as a child, and does not exec them.
type launcher []string

func script(shell, text string) launcher {
	return launcher{shell, "-c", text + "; exit $?", "launcher"}
}

var launchers = map[string]launcher{
	"sh":                      script("sh", `"$@"`),
	"bash":                    script("bash", `"$@"`),
	"nested":                  script("bash", `sh -c '"$@"; exit $?' inner "$@"`),
	"ignoring SIGTERM":        script("sh", `trap '' TERM; "$@"`),
	"timeout":                 script("sh", `timeout 1h "$@"`),
	"setsid":                  script("sh", `setsid "$@"`),
	"setsid, keeping stdin":   script("sh", `setsid "$@" 2>/dev/null | cat`),
	"setsid, keeping stdout":  script("sh", `cat | setsid "$@" 2>/dev/null`),
	"setsid, keeping stderr":  script("sh", `cat | setsid "$@" | cat`),
	"keeping only the group":  script("sh", `cat | "$@" 2>/dev/null | cat`),
	"Python in a new session": {"python3", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], start_new_session=True))"},
}

func (l launcher) around(t *testing.T, cli bridge.Options) bridge.Options {
	t.Helper()
	path, err := exec.LookPath(l[0])
	if err != nil {
		t.Skip(err)
	}
	args := append([]string{}, l[1:]...)
	args = append(append(args, cli.Path), cli.Args...)
	cli.Path, cli.Args = path, args
	return cli
}

// slowToStop is a CLI that writes its id to the file "pid". At SIGTERM it takes a moment to write
// "asked", as the real one does to end its tools, and then runs on. Only SIGKILL ends it.
func slowToStop(t *testing.T) bridge.Options {
	cli := self("fake", "slow to stop")
	cli.Dir = t.TempDir()
	return cli
}

// awaitPID reads a process's id from a file, once that is there.
func awaitPID(t *testing.T, file string) (pid int) {
	t.Helper()
	eventually(t, file+" was written", func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func TestACLIBehindALauncherIsAskedToStopAndThenKilled(t *testing.T) {
	// Each begins a turn, and then ends the CLI in its way.
	ends := map[string]func(*testing.T, bridge.Options){
		"a killed host": func(t *testing.T, opts bridge.Options) {
			host, _ := startHost(t, opts)
			if err := host.Process.Kill(); err != nil {
				t.Fatal(err)
			}
		},
		"Close":               func(t *testing.T, opts bridge.Options) { r := openBusy(t, opts); r.must(r.Close()) },
		"a cancelled context": func(t *testing.T, opts bridge.Options) { openBusy(t, opts).cancel() },
		"a killed launcher":   func(t *testing.T, opts bridge.Options) { openBusy(t, opts).kill() },
	}
	var cases sync.WaitGroup // they only wait, so they need no limit of -parallel
	for name, launcher := range launchers {
		cases.Go(func() {
			for how, end := range ends {
				t.Run(name+"/"+how, func(t *testing.T) {
					opts := launcher.around(t, slowToStop(t))
					end(t, opts)
					awaitEnd(t, awaitPID(t, filepath.Join(opts.Dir, "pid")))
					if _, err := os.Stat(filepath.Join(opts.Dir, "asked")); err != nil {
						t.Errorf("it had no time to end its tools: %v", err)
					}
				})
			}
		})
	}
	cases.Wait()
}

func openBusy(t *testing.T, opts bridge.Options) *run {
	t.Helper()
	r := open(t, opts)
	r.send("Go.")
	await[*turns.ItemCompleted](r)
	return r
}

func TestABackgroundShellEndsAfterACrashBehindALauncher(t *testing.T) {
	cli := shell(`read -r line; echo $$ >cli; setsid sleep 60 >/dev/null 2>&1 & say $!; read -r line; echo '` + fakecli.ShellStarted + `'; say noted; read -r line`)
	cli.Dir = t.TempDir()
	r := open(t, launchers["setsid"].around(t, cli))
	r.send("Go.")
	pid := awaitDetachedChild(r)
	r.send("Report it.")
	await[*turns.ItemCompleted](r)
	r.must(syscall.Kill(awaitPID(t, filepath.Join(cli.Dir, "cli")), syscall.SIGKILL))
	awaitEnd(t, pid)
}

// watchdogOf returns the folder in /proc of the watchdog of a session's CLI.
func watchdogOf(r *run) (folder string) {
	r.t.Helper()
	eventually(r.t, "the watchdog ran", func() bool {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if args, _ := os.ReadFile(file); strings.Contains(string(args), fmt.Sprintf("\x00claudeturns-watchdog\x00%d\x00", r.PID())) {
				folder = filepath.Dir(file)
			}
		}
		return folder != ""
	})
	return folder
}

func TestTheWatchdogHasNoSecretAndIsGoneAfterClose(t *testing.T) {
	t.Setenv("SECRET", "made-up")
	r := open(t, shell(answerEachLine))
	r.turn("Hello.")
	watchdog := watchdogOf(r)
	if env, err := os.ReadFile(watchdog + "/environ"); err != nil || strings.Contains(string(env), "SECRET") {
		t.Errorf("its environment has the host's variables, or cannot be read: %v", err)
	}
	pid, _ := strconv.Atoi(filepath.Base(watchdog))
	if group, _ := syscall.Getpgid(pid); group != pid {
		t.Errorf("it is in group %d, and would die with that", group)
	}
	r.must(r.Close())
	if _, err := os.Stat(watchdog); err == nil {
		t.Error("it still runs, or was not reaped")
	}
}
