//go:build linux

package bridge_test

import (
	"testing"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

func TestLiveACLIBehindALauncherEndsWithItsHost(t *testing.T) {
	for _, name := range []string{"bash", "ignoring SIGTERM", "timeout", "setsid"} {
		t.Run(name, func(t *testing.T) {
			box := newSandbox(t, inTurn(
				uses("Bash", `{"command":"echo $$ >background; exec tail -f /dev/null","run_in_background":true}`),
				runs("echo $PPID >cli; echo $$ >foreground; exec tail -f /dev/null"),
				runs("touch late"), says("Done."),
			))
			host, _ := startHost(t, launchers[name].around(t, box.options(bridge.Options{Args: []string{"--allowedTools", "Bash"}})))
			pids := []int{awaitPID(t, box.path("cli")), awaitPID(t, box.path("background")), awaitPID(t, box.path("foreground"))}
			if err := host.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			for _, pid := range pids {
				awaitEnd(t, pid)
			}
			if box.file("late") != "missing" {
				t.Error("a tool ran after the host was killed")
			}
		})
	}
}
