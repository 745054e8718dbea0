package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// startStandIn plays a recording of the real CLI inside this process: an edit that needs approval,
// then a usage limit with an agent running, and then its retry.
func startStandIn(ctx context.Context, _ []string) (*bridge.Process, error) {
	recording, err := fixtures.Sample("story")
	if err != nil {
		return nil, err
	}
	stdin, toStandIn := io.Pipe()
	fromStandIn, stdout := io.Pipe()
	hangUp := func() { _, _ = stdin.Close(), stdout.Close() } // a pipe's Close never fails
	stopWatching := context.AfterFunc(ctx, hangUp)
	status := make(chan int, 1)
	go func() {
		defer stopWatching()
		defer hangUp()
		code, _ := fixtures.StandIn{Stdin: stdin, Stdout: asIfNow{stdout}, Stderr: io.Discard}.Play(bytes.NewReader(recording)) // the turn tells of a failure
		status <- code
	}()
	return &bridge.Process{Stdin: toStandIn, Stdout: fromStandIn, Wait: func() int { return <-status }}, nil
}

// asIfNow prints lines at a pace that can be watched, and moves the recorded reset of the limit into the future.
type asIfNow struct{ io.Writer }

var (
	resetInstant = regexp.MustCompile(`"(resetsAt|resets_at)":\d+`)
	resetWords   = regexp.MustCompile(`resets [\d:]+[ap]m`)
)

func (w asIfNow) Write(line []byte) (int, error) {
	time.Sleep(25 * time.Millisecond)
	reset := time.Now().UTC().Truncate(time.Minute).Add(3 * time.Minute)
	moved := resetInstant.ReplaceAll(line, fmt.Appendf(nil, `"$1":%d`, reset.Unix()))
	_, err := w.Writer.Write(resetWords.ReplaceAll(moved, []byte(reset.Format("resets 3:04pm"))))
	return len(line), err
}
