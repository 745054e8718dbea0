// Package fakecli is a Claude Code CLI in memory, for tests. A [Transport] starts any number of them.
//
// A test drives each [CLI] by hand, line by line, or gives it a [Script]. The lines to print come from
// the builders of this package, such as [Say]. A CLI waits only in ways that testing/synctest counts
// as durable, so it works on a fake clock as it does on a real one.
package fakecli

import (
	"context"
	"slices"
	"sync"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// PID is the process id of every CLI.
const PID = 7

// T is the part of a test that fails it.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A Script is what a CLI does, on a goroutine of its own. The CLI exits when it returns.
type Script func(*CLI)

// Transport is a [bridge.Transport] that keeps each CLI that it has started.
type Transport struct {
	// Script, if set, drives each CLI. Without one, a CLI prints only what the test tells it to, and
	// exits when its input ends.
	Script Script
	// T and Settle are needed only to drive by hand. Settle returns once the code under test has done
	// all that it can, as synctest.Wait does.
	T      T
	Settle func()

	mu          sync.Mutex
	started     []*CLI
	taken, peak int
}

// Start starts a CLI, which exits as by SIGTERM when the context ends.
func (t *Transport) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	c, process := start(ctx, args, t.Script != nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	c.Number, c.t, c.settle = len(t.started), t.T, t.Settle
	t.started = append(t.started, c)
	t.peak = max(t.peak, countRunning(t.started))
	if t.Script != nil {
		go c.run(t.Script)
	}
	return process, nil
}

// Next returns the first CLI that it has not returned yet, and fails the test if there is none.
func (t *Transport) Next() *CLI {
	t.T.Helper()
	t.Settle()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken == len(t.started) {
		t.T.Fatalf("no CLI was started")
	}
	t.taken++
	return t.started[t.taken-1]
}

// Started returns every CLI so far, in order.
func (t *Transport) Started() []*CLI {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.started)
}

// Latest returns the CLI that started last. There must be one.
func (t *Transport) Latest() *CLI {
	started := t.Started()
	return started[len(started)-1]
}

// Running counts the CLIs that have not exited.
func (t *Transport) Running() int { return countRunning(t.Started()) }

// Peak is the most CLIs that have run at once.
func (t *Transport) Peak() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.peak
}

func countRunning(clis []*CLI) (running int) {
	for _, c := range clis {
		if !c.HasExited() {
			running++
		}
	}
	return running
}
