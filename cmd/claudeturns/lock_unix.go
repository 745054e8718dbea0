//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
)

// isLockedElsewhere takes the file's lock if it can, until the file is closed. A file system with no locks has no holder.
func isLockedElsewhere(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
