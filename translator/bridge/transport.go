package bridge

import (
	"context"
	"io"
)

// Transport starts the CLI somewhere: in a container, over ssh, or in memory for a test.
type Transport interface {
	// Start starts one CLI with the arguments. When the context ends, it must stop that CLI:
	// politely if it can, and within three seconds for good.
	Start(ctx context.Context, args []string) (*Process, error)
}

// TransportFunc makes a function a [Transport].
type TransportFunc func(ctx context.Context, args []string) (*Process, error)

// Start calls f.
func (f TransportFunc) Start(ctx context.Context, args []string) (*Process, error) {
	return f(ctx, args)
}

// Process is one running CLI. The session closes its three streams, each once. A Close must end
// a Read or a Write that is in progress.
type Process struct {
	Stdin io.WriteCloser
	// Stdout and Stderr must end after all that the CLI has printed, and not before, however
	// slowly they are read. The pipes of an exec.Cmd do not, since its Wait closes them. Stderr
	// may be nil.
	Stdout, Stderr io.ReadCloser
	// Wait returns the exit status, which is negative for a signal. It is called once, while the
	// output is still being read.
	Wait func() int
	// PID is for [Session.PID]. It may be zero.
	PID int

	// local is nil unless the CLI is a child of this process.
	local *family
}
