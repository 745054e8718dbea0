package bridge

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// This file uses what only Linux offers to leave no process behind.

// endWithParent uses SIGTERM, at which the CLI ends its tools. SIGKILL would leave them running.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// family is a child process, and the shells that it has started. Each of those leads a group of
// its own, and after a crash nothing ties it to the CLI. So they are noted while it lives.
//
// Its methods may be called on nil, for a CLI that runs elsewhere.
type family struct {
	pid int

	mu sync.Mutex
	// leaders maps each shell to its start time, which tells it from a later process with its id.
	leaders map[int]string
}

func newFamily(pid int) *family { return &family{pid: pid, leaders: map[int]string{}} }

// noteChildren also finds those of a CLI that a launcher in the same group has started.
func (f *family) noteChildren() {
	if f == nil {
		return
	}
	all := map[int]stat{}
	entries, _ := os.ReadDir("/proc") // without it, nothing is found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all[pid] = readStat(pid)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.leaders, func(pid int, started string) bool { return all[pid].started != started })
	for pid, s := range all {
		if s.group == pid && pid != f.pid && all[s.parent].group == f.pid {
			f.leaders[pid] = s.started
		}
	}
}

func (f *family) killChildren() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for pid, started := range f.leaders {
		if readStat(pid).started == started {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // it fails only if the group is gone
		}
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
