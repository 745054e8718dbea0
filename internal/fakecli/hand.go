package fakecli

import "strings"

// This file drives a CLI by hand, on the test's goroutine. It needs the transport's T and Settle.

// Print prints lines, and returns once all that follows from them is done.
func (c *CLI) Print(lines ...string) {
	c.Write(lines...)
	c.settle()
}

// Crash exits with status 1, and returns once all that follows from that is done.
func (c *CLI) Crash() {
	c.Exit(1)
	c.settle()
}

// Expect reads the next line. It fails the test unless one has come by now, and holds each of the parts.
func (c *CLI) Expect(parts ...string) Line {
	c.t.Helper()
	if !c.hasUnread() {
		c.t.Fatalf("nothing was written, want a line with %q", parts)
	}
	line, _ := c.Read()
	for _, part := range parts {
		if !strings.Contains(line.Raw, part) {
			c.t.Fatalf("it was written %.500s\nwant %q in it", line.Raw, parts)
		}
	}
	return line
}

// ExpectNothing fails the test if a line has come that it has not read.
func (c *CLI) ExpectNothing() {
	c.t.Helper()
	if c.hasUnread() {
		line, _ := c.Read()
		c.t.Fatalf("it was written %.500s", line.Raw)
	}
}

// Reply expects a call that holds a text, and replies with a JSON object.
func (c *CLI) Reply(holds, response string) {
	c.t.Helper()
	c.Print(Response(c.Expect(holds).ID, response))
}

// Refuse expects a call that holds a text, and replies with an error.
func (c *CLI) Refuse(holds, message string) {
	c.t.Helper()
	c.Print(Refusal(c.Expect(holds).ID, message))
}

func (c *CLI) hasUnread() bool {
	c.settle()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read < len(c.heard)
}
