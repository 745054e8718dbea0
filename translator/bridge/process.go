package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const (
	// killGrace is the time from asking a process to stop to killing it.
	killGrace = 2 * time.Second
	// stopPoll is how often a process that is no child of ours is looked for meanwhile.
	stopPoll = 25 * time.Millisecond
)

// standardPipes holds the child's ends of its input, output and error pipes, by descriptor.
type standardPipes [3]*os.File

// Program is the default transport, a child process, for a transport of your own to wrap. Its
// fields are as in [Options]. To wrap its process, change the fields of the one that Start returns.
type Program struct {
	Path, Dir string
	Env       []string
}

// Start starts the program.
func (p Program) Start(ctx context.Context, args []string) (*Process, error) {
	if err := checkFolder(p.Dir); err != nil {
		return nil, err
	}
	// The pipes are our own, because exec.Cmd closes its pipes at the exit, with output still unread.
	childIn, stdin, err1 := os.Pipe()
	stdout, childOut, err2 := os.Pipe()
	stderr, childErr, err3 := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	cmd := exec.Command(cmp.Or(p.Path, "claude"), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Dir, p.Env, childAttributes()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	exited := make(chan struct{})
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = startOnOwnThread(cmd, exited)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	pipes := standardPipes{childIn, childOut, childErr}
	local := newFamily(cmd.Process.Pid, pipes, stdout, stderr)
	dismissWatchdog := startWatchdog(cmd.Process.Pid, pipes)
	process := &Process{Stdin: stdin, Stdout: &output{pipe: stdout}, Stderr: &output{pipe: stderr}, PID: cmd.Process.Pid, local: local}
	process.Wait = func() int {
		select {
		case <-exited:
			if local.mayHaveCLI() { // a launcher can go before its CLI
				askAllToStop(cmd.Process, local, exited)
			}
		case <-ctx.Done():
			askAllToStop(cmd.Process, local, exited)
		}
		kill(cmd.Process) // with whatever it left running in its group
		local.killOutsideGroup()
		<-exited
		dismissWatchdog()
		endAfterWhatIsWritten(stdout, stderr)
		return exitStatus(cmd.ProcessState)
	}
	return process, nil
}

// checkFolder is needed because the system reports a missing folder as a missing program.
func checkFolder(dir string) error {
	info, err := os.Stat(cmp.Or(dir, "."))
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", dir)
	}
	if err != nil {
		return fmt.Errorf("its working folder: %w", err)
	}
	return nil
}

// startOnOwnThread keeps the thread that starts the child until the child exits. Linux sends the
// signal for a parent's death when that thread ends, and Go may end any thread that it shares.
func startOnOwnThread(cmd *exec.Cmd, exited chan<- struct{}) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the status is in ProcessState
			close(exited)
		}
	}()
	return <-started
}

// askAllToStop returns when they have stopped, or after killGrace. It does not go by the child's
// exit alone: a launcher dies at once, while the CLI behind it is still ending its tools.
func askAllToStop(child *os.Process, local *family, exited <-chan struct{}) {
	local.noteChildren()
	local.askToStopOutsideGroup() // first, since the end of the group can end the outputs, and then they are not looked for
	askToStop(child)
	graceOver := time.After(killGrace)
	select {
	case <-exited:
	case <-graceOver:
		return
	}
	for local.mayHaveCLI() {
		select {
		case <-time.After(stopPoll):
		case <-graceOver:
			return
		}
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe has nothing to flush, and may be closed already
	}
}
