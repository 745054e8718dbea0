package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// unprivileged is scripted, for a user who is not root: root reads any process's environment.
func unprivileged(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	folder := t.TempDir()
	cmd := scripted(t, folder, "threads.db", script)
	if os.Getuid() != 0 {
		return cmd
	}
	const nobody = 65534
	if err := os.Chown(folder, nobody, nobody); err != nil {
		t.Skip("there is no other user:", err)
	}
	must(t, os.Chmod(filepath.Dir(folder), 0o755))
	program, err := os.ReadFile(cmd.Path) // which lies in a folder of root's
	must(t, err)
	cmd.Path = filepath.Join(folder, "server")
	must(t, os.WriteFile(cmd.Path, program, 0o755))
	must(t, os.Chown(cmd.Path, nobody, nobody))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

func TestTheCLICannotReadTheServersEnvironment(t *testing.T) {
	cmd := unprivileged(t, "LC_ALL=C wc -c /proc/$PPID/environ >new 2>&1; mv new report")
	if got := startCommand(t, cmd, "one", "made-up").report(); !strings.Contains(got[0], "Permission denied") {
		t.Errorf("it got %q", got)
	}
}

// A process that hides its environment has a /proc folder of root's, which the bridge needs too.
func TestACLIBehindALauncherEndsWithAKilledServer(t *testing.T) {
	cmd := unprivileged(t, `setsid sh -c 'read -r line; echo $$ >new; mv new report; exec sleep 60'; exit $?`)
	s := startCommand(t, cmd, "one", "")
	pid := s.report()[0]
	must(t, s.Process.Kill())
	eventually(t, "the CLI ended", func() bool {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		return err != nil || strings.Contains(string(status), "State:\tZ")
	})
}
