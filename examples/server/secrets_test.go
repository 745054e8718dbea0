//go:build unix

package main

import (
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// scripted is a server whose CLI is a script of sh, and which works in that folder.
func scripted(t *testing.T, folder, database, script string) *exec.Cmd {
	t.Helper()
	cmd := command(t, "--db", database, "--claude", "/bin/sh", "--", "-c", script, "sh")
	cmd.Dir = folder
	return cmd
}

// report starts the CLI, and returns the lines of the file "report" once it has made that.
func (s server) report() []string {
	s.t.Helper()
	s.expect("POST", "/inputs", `{"text":"Go."}`, 200, "")
	var text []byte
	eventually(s.t, "the CLI reported", func() bool {
		var err error
		text, err = os.ReadFile(filepath.Join(s.Dir, "report"))
		return err == nil
	})
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func TestTheCLIInheritsAllButTheSecrets(t *testing.T) {
	secret := []string{
		"COPY_OF_TOKEN=made-up", "AUTH=Bearer made-up", `PGPASSWORD=p@ss w'rd`, "PGSSLPASSWORD=unlock", "PGPASSFILE=/nowhere", `COPY=p@ss w'rd`, "KEY_PASSWORD=unlock",
		"DATABASE_URL=postgres://app:p%40ss%20w%27rd@one:5432,two:5432/app",
		"JDBC_URL=jdbc:postgresql://db/app?password=p%40ss+w%27rd&ssl=true",
		`DSN=host=db password = 'p@ss w\'rd' user=app`,
		"SSL_DSN=host=db sslpassword=unlock",
	}
	harmless := []string{
		"ANTHROPIC_API_KEY=made-up-dummy", "EMPTY=", "OTHER_URL=postgres://app:unlocked@db/unlock", "OTHER_DSN=user=unlock password=unlocked",
	}
	defer syscall.Umask(syscall.Umask(0o002))
	cmd := scripted(t, t.TempDir(), filepath.Join(t.TempDir(), "threads.db"), "{ env; umask; } >new; mv new report")
	cmd.Env = slices.Concat(cmd.Env, secret, harmless)
	inherited := startCommand(t, cmd, "one", "made-up").report()
	for _, variable := range append(secret, "TOKEN=made-up") {
		if slices.Contains(inherited, variable) {
			t.Errorf("it inherits %s", variable)
		}
	}
	for _, line := range append(harmless, "0002") {
		if !slices.Contains(inherited, line) {
			t.Errorf("it lacks %s", line)
		}
	}
}

func TestTheCLIDoesNotInheritThePasswordOfTheURL(t *testing.T) {
	database, err := url.Parse(os.Getenv("TEST_POSTGRES"))
	if err != nil || database.Scheme == "" {
		t.Skip("set TEST_POSTGRES to a URL")
	}
	if _, has := database.User.Password(); !has { // a server that asks for none takes any
		database.User = url.UserPassword(database.User.Username(), "made-up-password")
	}
	cmd := scripted(t, t.TempDir(), database.String(), "printenv DATABASE_URL KEPT >new; mv new report")
	cmd.Env = append(cmd.Env, "DATABASE_URL="+database.String(), "KEPT=yes")
	if inherited := startCommand(t, cmd, rand.Text(), "").report(); !slices.Equal(inherited, []string{"yes"}) {
		t.Errorf("it inherits %q", inherited)
	}
}

func TestNoErrorShowsThePassword(t *testing.T) {
	socket := "?host=" + t.TempDir() // in which nothing listens
	for _, source := range []string{
		"postgres://app:MARKER@/app" + socket,
		"postgres://app:MARKER%zz@/app" + socket,
		"postgres://app:MARKER/x@/app" + socket,
		"postgres://app:12/MARKER@/app" + socket,
		"postgres:///app" + socket + "&password=MARKER&sslmode=wrong",
		"postgres:///app" + socket + "&password=x&MARKER",
	} {
		if said := refusal(t, command(t, "--db", source)); said == "" || strings.Contains(said, "MARKER") {
			t.Errorf("for %s it says %q", source, said)
		}
	}
}
