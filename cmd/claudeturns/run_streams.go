package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/console"
)

// This file connects a run's loop to the standard streams.

// above returns an app whose output to the terminal stays above the console's line.
func (a *app) above(c *console.Console) *app {
	inner := *a
	if a.terminal.out && a.terminal.err {
		inner.stdout = bufio.NewWriter(c.Above(flushingWriter{a.stdout}))
	}
	if a.terminal.err {
		inner.stderr = c.Above(a.stderr)
	}
	return &inner
}

type flushingWriter struct{ out *bufio.Writer }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	return n, errors.Join(err, w.out.Flush())
}

func readKeys(in io.Reader) ([]byte, error) {
	keys := make([]byte, 4096)
	n, err := in.Read(keys)
	return keys[:n], err
}

func readInput(ctx context.Context, next func() ([]byte, error)) <-chan []byte {
	input := make(chan []byte, 1)
	go func() {
		defer close(input)
		for data, err := next(); err == nil; data, err = next() {
			select {
			case input <- bytes.Clone(data):
			case <-ctx.Done():
				return
			}
		}
	}()
	return input
}
