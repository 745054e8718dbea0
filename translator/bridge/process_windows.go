package bridge

import (
	"os"
	"syscall"
	"time"
)

// childAttributes keeps a console's Ctrl-C from the CLI.
func childAttributes() *syscall.SysProcAttr {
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

// pipeGrace is how long the pipes stay open after the exit. Nothing slows their readers by then.
const pipeGrace = 2 * time.Second

// endAfterWhatIsWritten is for the pipes of a process that has exited. A program that it started
// may have inherited them, so they need not end by themselves.
func endAfterWhatIsWritten(pipes ...*os.File) {
	time.AfterFunc(pipeGrace, func() { closeAll(pipes...) })
}

type output struct {
	pipe *os.File
}

func (o *output) Read(buf []byte) (int, error) { return o.pipe.Read(buf) }
func (o *output) Close() error                 { return o.pipe.Close() }
