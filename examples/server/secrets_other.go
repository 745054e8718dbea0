//go:build !linux

package main

// hideOwnEnvironment cannot be done here: a process of the same user can read the server's environment.
func hideOwnEnvironment() error { return nil }
