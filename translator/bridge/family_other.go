//go:build !linux

package bridge

import "syscall"

// family does nothing here. Only Linux shows a process's children, and its end, to a plain program.
type family struct{}

func newFamily(int) *family { return nil }

func (*family) noteChildren() {}
func (*family) killChildren() {}
func (*family) isDying() bool { return false }

// endWithParent cannot be done here. A host finds a CLI that has outlived it by [Session.PID].
func endWithParent(*syscall.SysProcAttr) {}
