package bridge

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// This file stops a CLI whose host has been killed. Linux then signals only the host's own child,
// which may be a launcher that passes nothing on.

// watchdogScript waits for the end of its input, which only the host holds open. Then it stops the
// child's process group, and each process on the CLI's pipes with any group that it leads.
// Descriptors 3, 4 and 5 name those pipes.
const watchdogScript = `
group=$1 grace=$2
signal() {
	kill -s "$1" -- "-$group"
	for process in /proc/[0-9]*; do
		if [ "$process/fd/0" -ef /proc/self/fd/3 ] ||
			[ "$process/fd/1" -ef /proc/self/fd/4 ] ||
			[ "$process/fd/2" -ef /proc/self/fd/5 ]; then
			pid=${process#/proc/}
			kill -s "$1" -- "-$pid" || kill -s "$1" "$pid"
		fi
	done
}
read -r nothing
signal TERM
sleep "$grace"
signal KILL
`

// openPathOnly is O_PATH, which package syscall lacks on some architectures.
const openPathOnly = 0x200000

// startWatchdog starts a shell that runs watchdogScript. dismiss ends and reaps it. On a machine with
// no /bin/sh or no /proc there is no watchdog, and the child still gets the signal of endWithParent.
func startWatchdog(group int, pipes standardPipes) (dismiss func()) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "claudeturns-watchdog", strconv.Itoa(group), fmt.Sprint(killGrace.Seconds()))
	// It keeps no secret of the host's, no folder busy, and out of the way of a signal to the host's group.
	watchdog.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.Dir = "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for _, pipe := range pipes {
		// This is neither a reader nor a writer, so the pipe breaks and ends as it would without it.
		name, err := os.OpenFile(pathInProc(pipe), openPathOnly, 0)
		if err != nil {
			return func() {}
		}
		defer closeAll(name)
		watchdog.ExtraFiles = append(watchdog.ExtraFiles, name)
	}
	if _, err := watchdog.StdinPipe(); err != nil { // it stays open until Wait
		return func() {}
	}
	if err := watchdog.Start(); err != nil {
		return func() {}
	}
	return func() {
		_ = watchdog.Process.Kill() // it fails only if the shell is gone
		_ = watchdog.Wait()         // and this says that it was killed
	}
}
