//go:build !unix

package main

import "os"

// isLockedElsewhere cannot tell here.
func isLockedElsewhere(*os.File) bool { return false }
