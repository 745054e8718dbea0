package fakecli

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// CLI is one process. It is safe for concurrent use. Its input never fills up.
type CLI struct {
	// Args are all of its arguments, and Number counts the CLIs that its transport started before it.
	Args   []string
	Number int

	t      T
	settle func()
	stdout io.WriteCloser
	exited chan struct{}

	mu sync.Mutex
	// changed tells of a new line, of the input's end and of the exit.
	changed sync.Cond
	// heard has every whole line of the input, of which some are read. partial is what follows them.
	heard   []Line
	read    int
	partial []byte

	inputEnded, stays, ignoresStop bool
	status                         int
}

func newCLI(args []string, stdout io.WriteCloser) *CLI {
	c := &CLI{Args: slices.Clone(args), stdout: stdout, exited: make(chan struct{})}
	c.changed.L = &c.mu
	return c
}

func start(ctx context.Context, args []string, stays bool) (*CLI, *bridge.Process) {
	fromCLI, stdout := io.Pipe()
	c := newCLI(args, stdout)
	c.stays = stays
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		obeys := !c.ignoresStop
		c.mu.Unlock()
		if obeys {
			c.Exit(-15)
		}
	})
	return c, &bridge.Process{Stdin: input{c}, Stdout: fromCLI, Wait: c.Wait, PID: PID}
}

// Main runs a script on the streams of a real process, and returns its exit status.
func Main(script Script, args []string, stdin io.Reader, stdout io.WriteCloser) int {
	c := newCLI(args, stdout)
	c.stays = true
	go func() {
		_, _ = io.Copy(input{c}, stdin) // an error ends the input too
		_ = input{c}.Close()
	}()
	c.run(script)
	return c.Wait()
}

func (c *CLI) run(script Script) {
	script(c)
	c.Exit(0)
}

// Wait returns its status, once it has exited.
func (c *CLI) Wait() int {
	<-c.exited
	return c.status
}

// input is the other end of a CLI's standard input.
type input struct{ *CLI }

func (in input) Write(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.inputEnded {
		return 0, io.ErrClosedPipe
	}
	in.partial = append(in.partial, p...)
	for {
		line, rest, isWhole := bytes.Cut(in.partial, []byte("\n"))
		if !isWhole {
			return len(p), nil
		}
		in.heard, in.partial = append(in.heard, parse(string(line))), rest
		in.changed.Broadcast()
	}
}

func (in input) Close() error {
	in.mu.Lock()
	in.inputEnded = true
	in.changed.Broadcast()
	exits := !in.stays
	in.mu.Unlock()
	if exits {
		in.Exit(0)
	}
	return nil
}

// Read waits for the next line of its input. It reports false once that has ended, or the CLI has exited.
func (c *CLI) Read() (Line, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.read == len(c.heard) {
		if c.inputEnded || c.HasExited() {
			return Line{}, false
		}
		c.changed.Wait()
	}
	c.read++
	return c.heard[c.read-1], true
}

// Lines yields what [CLI.Read] returns.
func (c *CLI) Lines(yield func(Line) bool) {
	for line, ok := c.Read(); ok && yield(line); line, ok = c.Read() {
		continue
	}
}

// Heard returns every line that it was sent, read or not, and even after its exit.
func (c *CLI) Heard() []Line {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.heard)
}

// Write prints lines, and blocks as long as they are not read. It reports false once its output is closed.
func (c *CLI) Write(lines ...string) bool {
	for _, line := range lines {
		if _, err := io.WriteString(c.stdout, line+"\n"); err != nil {
			return false
		}
	}
	return true
}

// Play is for a script: it plays one process of a recording, as the stand-in does, and exits as that did.
func (c *CLI) Play(recording []byte, process int) {
	stdin, toStandIn := io.Pipe()
	defer func() { _ = stdin.Close() }()
	go func() {
		for line := range c.Lines {
			_, _ = io.WriteString(toStandIn, line.Raw+"\n") // it fails only once the stand-in is done
		}
		_ = toStandIn.Close()
	}()
	standIn := fixtures.StandIn{Stdin: stdin, Stdout: c.stdout, Stderr: io.Discard, Process: process}
	status, _ := standIn.Play(bytes.NewReader(recording)) // the status says that it failed
	c.Exit(status)
}

// Stay keeps it running when its input ends. One with a script always stays.
func (c *CLI) Stay() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stays = true
}

// IgnoreStop keeps it running when it is told to stop.
func (c *CLI) IgnoreStop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ignoresStop = true
}

// Exit ends it, and closes its output. Only the first status counts.
func (c *CLI) Exit(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.stdout.Close() // first, so that nothing is printed after the exit
	c.die(status)
}

// Die is an exit that leaves the output open, as a program that the CLI started may.
func (c *CLI) Die(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.die(status)
}

func (c *CLI) die(status int) {
	if !c.HasExited() {
		c.status = status
		close(c.exited)
		c.changed.Broadcast()
	}
}

// HasExited reports that it has exited or died.
func (c *CLI) HasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}
