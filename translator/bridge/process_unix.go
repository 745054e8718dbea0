//go:build unix

package bridge

import (
	"os"
	"syscall"
)

// ownGroup keeps a terminal's Ctrl-C from the CLI, and lets its children be
// signalled with it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// A signal fails only if the group is gone, which is what it was for.
func askToStop(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }
func kill(p *os.Process)      { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return 1 // waiting failed
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
