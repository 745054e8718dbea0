//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// commandIn is a server with that working folder and that home, and by default no --db.
func commandIn(t *testing.T, work, home string, flags ...string) *exec.Cmd {
	t.Helper()
	cmd := command(t, append(flags, "--claude", self(t), "--", "standin", "hello")...)
	cmd.Dir = work
	cmd.Env = append(cmd.Env, "PWD="+work, "HOME="+home, "XDG_STATE_HOME=")
	return cmd
}

// sendOnce gives a new server the same input each time, which shows if it has the same database.
func sendOnce(t *testing.T, cmd *exec.Cmd, wantDuplicate string) (stderr string) {
	t.Helper()
	var said strings.Builder
	cmd.Stderr = &said
	s := startCommand(t, cmd, "one", "")
	s.expect("POST", "/inputs", `{"text":"Go.","id":"a"}`, 200, `"duplicate":`+wantDuplicate)
	s.follow("")("turn.completed")
	must(t, s.Process.Signal(syscall.SIGTERM))
	must(t, s.Wait())
	return said.String()
}

func linkTo(t *testing.T, folder string) string {
	t.Helper()
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(folder, link))
	return link
}

func onlyMatch(t *testing.T, folder, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(folder, pattern))
	if err != nil || len(found) != 1 {
		t.Fatalf("%s matches %q (%v)", pattern, found, err)
	}
	return found[0]
}

func TestEachWorkingFolderHasAPrivateDatabaseOutsideIt(t *testing.T) {
	work, home := t.TempDir(), filepath.Join(t.TempDir(), "odd?name #1")
	said := sendOnce(t, commandIn(t, work, home), "false")
	file := onlyMatch(t, home, ".local/state/claudeturns/*/threads.db")
	if !strings.Contains(said, file) {
		t.Errorf("it does not say where the file is: %s", said)
	}
	for _, path := range []string{file, filepath.Dir(file)} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
	}
	if left, err := os.ReadDir(work); err != nil || len(left) > 0 {
		t.Errorf("the working folder has %v (%v)", left, err)
	}
	sendOnce(t, commandIn(t, linkTo(t, work), home), "true")
	sendOnce(t, commandIn(t, t.TempDir(), home), "false")
}

func TestTheStateFolderCanBeChosen(t *testing.T) {
	state, cmd := t.TempDir(), commandIn(t, t.TempDir(), t.TempDir())
	cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+state)
	startCommand(t, cmd, "one", "")
	onlyMatch(t, state, "claudeturns/*/threads.db")
}

func TestADefaultInsideTheWorkingFolderIsRefused(t *testing.T) {
	home := t.TempDir()
	for name, cmd := range map[string]*exec.Cmd{
		"in the home folder":    commandIn(t, home, home),
		"in the root":           commandIn(t, "/", home),
		"in a link to the home": commandIn(t, linkTo(t, home), home),
		"the home is a link":    commandIn(t, home, linkTo(t, home)),
	} {
		if said := refusal(t, cmd); !strings.Contains(said, "inside") || !strings.Contains(said, "--db") {
			t.Errorf("%s: it says %s", name, said)
		}
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("it made %v (%v)", left, err)
	}
}

func TestADatabaseInTheWorkingFolderMustBeMovedOrNamed(t *testing.T) {
	work, home := t.TempDir(), t.TempDir()
	sendOnce(t, commandIn(t, work, home, "--db", "threads.db"), "false")
	said := refusal(t, commandIn(t, work, home))
	folder := onlyMatch(t, home, ".local/state/claudeturns/*")
	for _, words := range []string{folder, "-wal", "-shm", "--db"} {
		if !strings.Contains(said, words) {
			t.Errorf("it does not mention %s: %s", words, said)
		}
	}
	files, err := os.ReadDir(work)
	must(t, err)
	for _, file := range files {
		must(t, os.Rename(filepath.Join(work, file.Name()), filepath.Join(folder, file.Name())))
	}
	sendOnce(t, commandIn(t, work, home), "true")

	must(t, os.WriteFile(filepath.Join(work, "threads.db"), nil, 0o600))
	if said := refusal(t, commandIn(t, work, home)); !strings.Contains(said, "another at") {
		t.Errorf("its advice would overwrite a database: %s", said)
	}
}
