package host

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// gatedTransport is an owner's way to its CLI. It starts none beyond the host's cap, and lets no line
// through before all that led to it is stored. Once the owner is stopping, it starts and sends nothing:
// a retry that went out then would be cut off, and could not be sent again.
type gatedTransport struct {
	owner *owner
	inner bridge.Transport
	// waitsForSlot and holdsSlot are how the host knows whom to make room for, and who could.
	waitsForSlot, holdsSlot atomic.Bool
	// interrupts wakes a CLI that waits for its slot, to look at interrupted.
	interrupts chan struct{}

	mu sync.Mutex
	// interrupted has the inputs that were pending at the latest interrupt, and sent those that went to a CLI.
	interrupted []string
	sent        map[string]bool
}

func newGatedTransport(o *owner) *gatedTransport {
	return &gatedTransport{owner: o, interrupts: make(chan struct{}, 1), sent: map[string]bool{}}
}

func (t *gatedTransport) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	if !t.takeSlot(ctx) {
		return neverStarted(), nil
	}
	process, err := t.inner.Start(ctx, args)
	if err != nil {
		t.freeSlot()
		return nil, err
	}
	stdin := &gatedInput{transport: t, inner: process.Stdin}
	stdin.open, stdin.close = context.WithCancel(ctx)
	wait := process.Wait
	process.Stdin, process.Wait = stdin, func() int {
		defer t.freeSlot()
		return wait()
	}
	return process, nil
}

// neverStarted is for a CLI that waits for its slot no longer. An error would fail the input that waits,
// where an exit drops it: and a retry that is dropped is planned again, unless it was interrupted.
func neverStarted() *bridge.Process {
	stdout, stdin := io.Pipe()
	_, _ = stdout.Close(), stdin.Close() // a pipe's Close never fails
	return &bridge.Process{Stdin: stdin, Stdout: stdout, Wait: func() int { return 0 }}
}

// takeSlot keeps a stopping owner's input waiting until the session is closed, which ends the context. That
// can take long if the store is slow, and a retry that was dropped any sooner would be tried over and over.
func (t *gatedTransport) takeSlot(ctx context.Context) bool {
	if !t.awaitSlot(ctx) {
		return false
	}
	if isClosed(t.owner.stop) {
		t.freeSlot()
		<-ctx.Done()
		return false
	}
	t.holdsSlot.Store(true)
	return true
}

func (t *gatedTransport) awaitSlot(ctx context.Context) bool {
	slots := t.owner.host.slots
	select {
	case slots <- struct{}{}:
		return true
	default:
	}
	t.waitsForSlot.Store(true)
	defer t.waitsForSlot.Store(false)
	for !t.hasInterruptedInput() {
		select {
		case slots <- struct{}{}:
			return true
		case <-t.interrupts:
		case <-ctx.Done():
			return false
		}
	}
	return false
}

func (t *gatedTransport) freeSlot() {
	t.holdsSlot.Store(false)
	<-t.owner.host.slots
}

// dropIfWaiting drops the pending inputs if they wait for a slot, or are about to.
func (t *gatedTransport) dropIfWaiting() {
	pending := t.owner.session.State().Pending
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interrupted = pending
	select {
	case t.interrupts <- struct{}{}:
	default:
	}
}

func (t *gatedTransport) hasInterruptedInput() bool {
	t.mu.Lock()
	interrupted := t.interrupted
	t.mu.Unlock()
	return slices.ContainsFunc(interrupted, func(id string) bool { return slices.Contains(t.owner.session.State().Pending, id) })
}

func (t *gatedTransport) noteSent(line []byte) {
	if prompt, ok := dialect.DecodeSent(line, len(line)).Body.(*dialect.Prompt); ok {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sent[prompt.ID] = true
	}
}

func (t *gatedTransport) hasSent(inputID string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sent[inputID]
}

type gatedInput struct {
	transport *gatedTransport
	inner     io.WriteCloser
	// open ends when the CLI is to stop or its input is closed, and with it a Write that waits.
	open  context.Context
	close context.CancelFunc
}

// Write discards a line for a CLI that is to stop. An error would fail the input, where the exit drops it.
func (in *gatedInput) Write(line []byte) (int, error) {
	o := in.transport.owner
	if ended, err := o.flush(in.open); ended || err != nil || isClosed(o.stop) {
		return len(line), nil //nolint:nilerr // see above
	}
	in.transport.noteSent(line)
	return in.inner.Write(line)
}

func (in *gatedInput) Close() error {
	in.close()
	return in.inner.Close()
}
