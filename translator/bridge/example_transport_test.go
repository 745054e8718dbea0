package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// A CLI in memory: the stand-in, on two pipes.
func ExampleTransport() {
	recording, _ := fixtures.Sample("hello")
	inMemory := func(ctx context.Context, _ []string) (*bridge.Process, error) {
		cliReads, stdin := io.Pipe()
		stdout, cliWrites := io.Pipe()
		context.AfterFunc(ctx, func() { _ = cliReads.Close() })
		return &bridge.Process{Stdin: stdin, Stdout: stdout, Wait: func() int {
			status, _ := fixtures.StandIn{Stdin: cliReads, Stdout: cliWrites, Stderr: io.Discard}.Play(bytes.NewReader(recording))
			_ = cliWrites.Close()
			return status
		}}, nil
	}
	s := bridge.Open(context.Background(), bridge.Options{Transport: bridge.TransportFunc(inMemory)})
	defer func() { _ = s.Close() }()
	_, _ = s.Send("Hello.")
	state, err := s.Wait(context.Background())
	fmt.Println(state.Settled, err)
	// Output: true <nil>
}
