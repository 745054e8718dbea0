//go:build unix

package bridge

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// childAttributes keeps a terminal's Ctrl-C from the CLI, and lets its children be
// signalled with it.
func childAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	endWithParent(attributes)
	return attributes
}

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

// endAfterWhatIsWritten is for the pipes of a process that has exited. A program that it started
// may have inherited them, so they need not end by themselves. The deadline tells their readers.
func endAfterWhatIsWritten(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.SetReadDeadline(time.Now()) // it fails only for a pipe that is closed
	}
}

// maxPipeBytes is the most that a pipe can be made to hold, without privileges.
const maxPipeBytes = 1 << 20

// output reads a process's pipe. After the exit it reads what the pipe holds, and waits for no more.
type output struct {
	pipe          *os.File
	readSinceExit int
}

func (o *output) Read(buf []byte) (int, error) {
	n, err := o.pipe.Read(buf)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if raw, err := o.pipe.SyscallConn(); err == nil && o.readSinceExit < maxPipeBytes {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) }) // the pipe does not block
	}
	if n <= 0 {
		return 0, io.EOF
	}
	o.readSinceExit += n
	return n, nil
}

func (o *output) Close() error { return o.pipe.Close() }
