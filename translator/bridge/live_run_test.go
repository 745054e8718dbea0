//go:build unix

package bridge_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

func TestLiveRunExpandsOnlyItsArgument(t *testing.T) {
	command := os.Getenv("CLAUDETURNS_BIN")
	if command == "" {
		t.Skip("set CLAUDETURNS_BIN to the command")
	}
	l := openLive(t, "run", bridge.Options{}, inTurn(says("Seen.")))
	l.put("typed.txt", "TYPED-WORDS")
	l.put("piped.txt", "PIPED-WORDS")
	run := func(stdin string, args ...string) {
		t.Helper()
		opts := l.options(bridge.Options{})
		cmd := exec.CommandContext(t.Context(), command, append([]string{"run", "--claude", opts.Path}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdin = opts.Dir, opts.Env, strings.NewReader(stdin)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	run("+ a diff that says @piped.txt\n", "Review it beside @typed.txt")
	l.remembers(map[string]bool{"a diff that says": true, "TYPED-WORDS": true, "PIPED-WORDS": false})
	run("A script says @piped.txt\n")
	l.remembers(map[string]bool{"A script says": true, "PIPED-WORDS": false})
}
