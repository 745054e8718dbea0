package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/internal/thread"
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

// take never waits. It gives the entry to the recorder, and appends its events to a list for publish.
// An event is taken to hold its share of the line that gave it.
func (d *delivery) take(entry thread.Entry, events []queuedEvent) []queuedEvent {
	if d.recorder != nil && entry.Record.Dir != "" {
		entry.Record.Line = bytes.Clone(entry.Record.Line)
		d.backlog.add(sizeOf(entry.Record), 0)
		d.recorder.records.push(entry.Record)
	}
	for _, e := range entry.Events {
		queued := queuedEvent{e, entryBytes + len(entry.Record.Line)/len(entry.Events)}
		d.backlog.add(queued.bytes, 1)
		events = append(events, queued)
	}
	return events
}

func (d *delivery) publish(events []queuedEvent) {
	for _, queued := range events {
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
