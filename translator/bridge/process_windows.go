package bridge

import (
	"os"
	"syscall"
)

// ownGroup keeps a console's Ctrl-C from the CLI.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Windows has no polite signal for a process without a window.
func askToStop(p *os.Process) { kill(p) }

// kill fails only if the process is gone, which is what it was for.
func kill(p *os.Process) { _ = p.Kill() }

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return 1 // waiting failed
	}
	return state.ExitCode()
}
