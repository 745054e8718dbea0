package host

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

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
	// giveUp is received from only while a CLI waits for its slot.
	giveUp chan struct{}
	// mayHaveSentLatest says that a line has gone through since the latest input was stored.
	mayHaveSentLatest atomic.Bool
}

var errHostStopped = errors.New("its host stopped")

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

func (t *gatedTransport) takeSlot(ctx context.Context) bool {
	slots := t.owner.host.slots
	select {
	case slots <- struct{}{}:
	default:
		t.waitsForSlot.Store(true)
		defer t.waitsForSlot.Store(false)
		select {
		case slots <- struct{}{}:
		case <-t.giveUp:
			return false
		case <-t.owner.stop:
			return false
		case <-ctx.Done():
			return false
		}
	}
	if isClosed(t.owner.stop) {
		<-slots
		return false
	}
	t.holdsSlot.Store(true)
	return true
}

// stopWaiting drops the inputs that wait for a slot, if any do.
func (t *gatedTransport) stopWaiting() {
	select {
	case t.giveUp <- struct{}{}:
	default:
	}
}

func (t *gatedTransport) freeSlot() {
	t.holdsSlot.Store(false)
	<-t.owner.host.slots
}

type gatedInput struct {
	transport *gatedTransport
	inner     io.WriteCloser
	// open ends when the CLI is to stop or its input is closed, and with it a Write that waits.
	open  context.Context
	close context.CancelFunc
}

func (in *gatedInput) Write(line []byte) (int, error) {
	if ended, err := in.transport.owner.flush(in.open); ended || err != nil {
		return 0, errHostStopped
	}
	if isClosed(in.transport.owner.stop) { // an early error would fail the input, where the exit drops it
		<-in.open.Done()
		return 0, errHostStopped
	}
	in.transport.mayHaveSentLatest.Store(true)
	return in.inner.Write(line)
}

func (in *gatedInput) Close() error {
	in.close()
	return in.inner.Close()
}
