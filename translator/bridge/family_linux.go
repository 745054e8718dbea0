package bridge

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// This file uses what only Linux offers to leave no process behind.

// endWithParent uses SIGTERM, at which the CLI ends its tools. SIGKILL would leave them running.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// family is a child process, and what belongs to it outside its process group:
//
//   - If the child is a launcher, the CLI may be in another group or session, as under timeout or
//     setsid. It is known by a standard stream that is still the pipe that the child got.
//   - Each shell of the CLI's leads a group of its own, and after a crash nothing ties it to the
//     CLI. So they are noted while it lives.
//
// noteChildren and isDying may be called on nil, for a CLI that runs elsewhere.
type family struct {
	pid int
	// pipeNames holds what /proc calls the pipes, such as "pipe:[7]", by descriptor.
	pipeNames []string
	// outputs holds this process's ends of the last two.
	outputs []*os.File
	// hadStrays says that some were found; see strays.
	hadStrays bool

	mu sync.Mutex
	// leaders maps each shell to its start time, which tells it from a later process with its id.
	leaders map[int]string
}

func newFamily(pid int, pipes standardPipes, outputs ...*os.File) *family {
	f := &family{pid: pid, outputs: outputs, leaders: map[int]string{}}
	for _, pipe := range pipes {
		name, _ := os.Readlink(pathInProc(pipe)) // without /proc, there is nothing to compare it with
		f.pipeNames = append(f.pipeNames, name)
	}
	return f
}

func pathInProc(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }

// otherProcesses lists all but this one.
func otherProcesses() []int {
	var pids []int
	self := os.Getpid()
	entries, _ := os.ReadDir("/proc") // without it, nothing is found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != self {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isOnPipes has a twin in watchdogScript, for when this process is gone.
func (f *family) isOnPipes(pid int) bool {
	for descriptor, pipe := range f.pipeNames {
		if name, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor)); err == nil && name == pipe {
			return true
		}
	}
	return false
}

// strays lists the processes that are on the pipes, but outside the child's group. To look through
// all of a machine's processes is slow, so it does not after the usual exit, which ends both outputs.
func (f *family) strays() []int {
	if !f.hadStrays && !slices.ContainsFunc(f.outputs, mayHaveWriter) {
		return nil
	}
	found := slices.DeleteFunc(otherProcesses(), func(pid int) bool { return groupOf(pid) == f.pid || !f.isOnPipes(pid) })
	f.hadStrays = f.hadStrays || len(found) > 0
	return found
}

// mayHaveWriter reads nothing from the pipe, and is true in any doubt.
func mayHaveWriter(pipe *os.File) bool {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return true
	}
	poll, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return true
	}
	defer func() { _ = syscall.Close(poll) }()
	events := make([]syscall.EpollEvent, 1)
	_ = raw.Control(func(fd uintptr) { // any failure leaves the event empty
		_ = syscall.EpollCtl(poll, syscall.EPOLL_CTL_ADD, int(fd), new(syscall.EpollEvent)) // a hang-up is reported unasked
		_, _ = syscall.EpollWait(poll, events, 0)
	})
	return events[0].Events&syscall.EPOLLHUP == 0
}

// groupOf is -1 for a process that is gone.
func groupOf(pid int) int {
	group, _ := syscall.Getpgid(pid)
	return group
}

// mayHaveCLI reports that a process still runs in the child's group or on its pipes.
func (f *family) mayHaveCLI() bool {
	runsInGroup := func(pid int) bool { return groupOf(pid) == f.pid && !readStat(pid).exiting } // an orphan that has ended may never be reaped
	groupIsGone := syscall.Kill(-f.pid, 0) == syscall.ESRCH
	return !groupIsGone && slices.ContainsFunc(otherProcesses(), runsInGroup) || len(f.strays()) > 0
}

// noteChildren also finds those of a CLI behind a launcher.
func (f *family) noteChildren() {
	if f == nil {
		return
	}
	all := map[int]stat{}
	for _, pid := range otherProcesses() {
		all[pid] = readStat(pid)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.leaders, func(pid int, started string) bool { return all[pid].started != started })
	for pid, s := range all {
		parent, found := all[s.parent]
		if found && s.group == pid && (parent.group == f.pid || f.isOnPipes(s.parent)) {
			f.leaders[pid] = s.started
		}
	}
}

// askToStopOutsideGroup leaves the shells to the CLI.
func (f *family) askToStopOutsideGroup() { f.signalStrays(syscall.SIGTERM) }

func (f *family) killOutsideGroup() {
	f.signalStrays(syscall.SIGKILL)
	f.mu.Lock()
	defer f.mu.Unlock()
	for pid, started := range f.leaders {
		if readStat(pid).started == started {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // it fails only if the group is gone
		}
	}
}

// signalStrays signals each with any group that it leads. A signal fails if its target is gone, or is
// another user's. Neither can be helped.
func (f *family) signalStrays(signal syscall.Signal) {
	for _, pid := range f.strays() {
		if groupOf(pid) == pid {
			pid = -pid
		}
		_ = syscall.Kill(pid, signal)
	}
}

var pendingSignals = regexp.MustCompile(`(?m)^ShdPnd:\s*([0-9a-f]+)$`)

// isDying reports that the process has been killed or has begun to exit. A large one takes
// milliseconds from there to its end, in which a line can still be written to it.
func (f *family) isDying() bool {
	if f == nil {
		return false
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.pid))
	if err != nil {
		return syscall.Kill(f.pid, 0) == syscall.ESRCH
	}
	var pending uint64
	if found := pendingSignals.FindSubmatch(status); found != nil {
		pending, _ = strconv.ParseUint(string(found[1]), 16, 64)
	}
	s := readStat(f.pid)
	return pending&(1<<(syscall.SIGKILL-1)) != 0 || s.exiting || s == stat{}
}

// stat is a few fields of /proc/PID/stat. It is zero for a process that is gone.
type stat struct {
	parent, group int
	started       string
	exiting       bool
}

func readStat(pid int) stat {
	// The fields are counted from the one after the name, which may hold spaces and brackets.
	const parent, group, flags, started, exitingFlag = 1, 2, 6, 19, 0x4
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= started {
		return stat{}
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	return stat{parent: number(parent), group: number(group), started: fields[started], exiting: number(flags)&exitingFlag != 0}
}
