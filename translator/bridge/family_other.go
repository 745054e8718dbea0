//go:build !linux

package bridge

import (
	"os"
	"syscall"
)

// family does nothing here. Only Linux shows a process's children, and its end, to a plain program.
type family struct{}

func newFamily(int, standardPipes, ...*os.File) *family { return nil }

func (*family) noteChildren()          {}
func (*family) askToStopOutsideGroup() {}
func (*family) killOutsideGroup()      {}
func (*family) mayHaveCLI() bool       { return false }
func (*family) isDying() bool          { return false }

// endWithParent cannot be done here. A host finds a CLI that has outlived it by [Session.PID].
func endWithParent(*syscall.SysProcAttr) {}

// startWatchdog starts none here, since it would need /proc.
func startWatchdog(int, standardPipes) (dismiss func()) { return func() {} }
