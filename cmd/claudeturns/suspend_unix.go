//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// suspend does what Ctrl-Z does on a terminal that is not raw, and returns when the job goes on.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(os.Getpid(), syscall.SIGTSTP) // a process may always signal itself
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell above it, it is not stopped
	}
}
