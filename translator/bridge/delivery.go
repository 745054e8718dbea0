package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// recorderGrace is how long a closing session waits for one write of the recording, and how
// long for all of them once its context has ended.
const recorderGrace = 2 * time.Second

// delivery takes a thread's steps to the reader of events and to the recorder, each at its own pace.
type delivery struct {
	backlog  *backlog
	events   *queue[queuedEvent]
	recorder *recorder // nil if there is no recording
}

type queuedEvent struct {
	turns.Event
	bytes int
}

func newDelivery(recording io.Writer) *delivery {
	d := &delivery{backlog: newBacklog(), events: newQueue[queuedEvent]()}
	if recording != nil {
		d.recorder = &recorder{records: newQueue[record.Record](), wrote: make(chan struct{}, 1), done: make(chan error, 1)}
		go d.recorder.run(record.NewWriter(recording), d.backlog)
	}
	return d
}

// add never waits. An event is taken to hold its share of the line that gave it.
func (d *delivery) add(s step) {
	if d.recorder != nil {
		s.record.Line = bytes.Clone(s.record.Line)
		d.backlog.add(sizeOf(s.record), 0)
		d.recorder.records.push(s.record)
	}
	for _, e := range s.events {
		queued := queuedEvent{e, entryBytes + len(s.record.Line)/len(s.events)}
		d.backlog.add(queued.bytes, 1)
		d.events.push(queued)
	}
}

func sizeOf(r record.Record) int { return entryBytes + len(r.Line) + len(r.Text) }

func (d *delivery) eachEvent(yield func(turns.Event) bool) {
	for queued := range d.events.all {
		d.backlog.add(-queued.bytes, -1)
		if !yield(queued.Event) {
			return
		}
	}
}

// end completes the recording first, so that a host can close its file after the last event.
func (d *delivery) end(ctx context.Context) error {
	defer d.events.close()
	if d.recorder == nil {
		return nil
	}
	if err := d.recorder.finish(ctx); err != nil {
		return fmt.Errorf("write the recording: %w", err)
	}
	return nil
}

type recorder struct {
	records *queue[record.Record]
	wrote   chan struct{}
	done    chan error
	// givenUp says that the host has been told that the recording is over. No write may begin.
	givenUp atomic.Bool
}

func (r *recorder) run(out *record.Writer, waiting *backlog) {
	var err error
	for next := range r.records.all {
		if err == nil && !r.givenUp.Load() {
			err = out.Write(next)
		}
		waiting.add(-sizeOf(next), 0)
		select {
		case r.wrote <- struct{}{}:
		default:
		}
	}
	r.done <- err
}

// finish waits for a slow writer, and gives up on one that is stuck.
func (r *recorder) finish(ctx context.Context) error {
	r.records.close()
	patience := time.NewTimer(recorderGrace)
	defer patience.Stop()
	for {
		select {
		case err := <-r.done:
			return err
		case <-r.wrote:
			if ctx.Err() == nil {
				patience.Reset(recorderGrace)
			}
		case <-patience.C:
			r.givenUp.Store(true)
			return errors.New("the writer did not take the last records in time")
		}
	}
}
