package acp

import (
	"context"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// stoppable is a transport whose latest CLI can be stopped. The bridge takes that for a crash,
// so the session stays open, and its next prompt resumes the conversation in a new CLI.
type stoppable struct {
	transport bridge.Transport

	mu         sync.Mutex
	stopLatest context.CancelFunc
	startedAt  time.Time
}

func newStoppable(opts bridge.Options) *stoppable {
	if opts.Transport != nil {
		return &stoppable{transport: opts.Transport}
	}
	return &stoppable{transport: bridge.Program{Path: opts.Path, Dir: opts.Dir, Env: opts.Env}}
}

func (t *stoppable) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	t.mu.Lock()
	ctx, t.stopLatest = context.WithCancel(ctx)
	t.startedAt = time.Now()
	t.mu.Unlock()
	return t.transport.Start(ctx, args)
}

// stop spares a CLI that has only just started. It has replaced the hung one, for which two timers may have run out together.
func (t *stoppable) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopLatest != nil && time.Since(t.startedAt) >= time.Second {
		t.stopLatest()
	}
}
