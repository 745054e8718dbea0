package main

import "syscall"

// hideOwnEnvironment keeps other processes of this user, such as the model's commands, from reading
// the server's /proc/PID/environ and its memory. Root still can. A child is not affected once it has
// run its program.
func hideOwnEnvironment() error {
	if _, _, errno := syscall.Syscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
