// Package record is the recording format, version 1, and the one function that
// drives a translator from it. A live run and its replay both go through
// [Player.Apply], so they cannot differ.
//
// A recording is one JSON object a line, both directions in order:
//
//	{"t_ms":12,"dir":"out","line":{"type":"result","subtype":"success"}}
//
// It holds prompts, answers and the contents of files. Keep it private.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	format     = 1
	timeLayout = "2006-01-02T15:04:05.000Z"
)

// ErrNewerFormat is wrapped by the error for a recording of a later format.
var ErrNewerFormat = errors.New("recording from a newer release")

// Record is one thing that passed between a host and the CLI.
type Record struct {
	Dir Dir
	// At is when it happened, or zero. A recording keeps it to the millisecond.
	At time.Time
	// Line is the line of an [In], an [Out] or a [Defer], without its newline.
	Line []byte
	// RetryOf is the input that an [In] retries, if any.
	RetryOf string
	// Text is that of a [Stderr], an [Error] or a [Budget], the id of a [Drop] or a [Keep], or the CLI's version at a [Start].
	Text string
	// Status is that of an [Exit]. It is negative for a signal.
	Status int
	// Handled marks an [In] or an [Out] that the bridge dealt with by itself, such as the call
	// of a hook and its answer. It opens no request.
	Handled bool
}

// Dir says what a record is. One that is not listed here has no effect.
type Dir string

// The kinds of record.
const (
	Start  Dir = "start"  // a process begins
	In     Dir = "in"     // a line was written to it
	Defer  Dir = "defer"  // an input's line was accepted, and is written later
	Drop   Dir = "drop"   // such an input was taken back
	Keep   Dir = "keep"   // an input that was written will be written again, unless the process starts it
	Stop   Dir = "stop"   // the host is stopping, and the process with it
	Budget Dir = "budget" // the thread's budget is spent
	Out    Dir = "out"    // a line was read from it
	Stderr Dir = "stderr" // a line of its standard error
	Error  Dir = "error"  // the bridge failed
	Exit   Dir = "exit"   // the process is gone
)

type row struct {
	Millis  float64         `json:"t_ms"`
	Dir     Dir             `json:"dir"`
	Line    json.RawMessage `json:"line"`
	Bytes   []byte          `json:"bytes"`
	RetryOf string          `json:"retry_of"`
	Handled bool            `json:"handled"`
	At      json.RawMessage `json:"at"` // not a string, since other tools may have their own
}

type header struct {
	Format float64 `json:"format"`
	At     string  `json:"at,omitempty"`
	CLI    string  `json:"cli,omitempty"`
}

// Writer writes a recording.
type Writer struct {
	out   io.Writer
	first time.Time
}

// NewWriter returns a writer that makes one call to w for each record.
func NewWriter(w io.Writer) *Writer { return &Writer{out: w} }

// Write appends a record.
func (w *Writer) Write(r Record) error {
	var millis int64
	isFirst := w.first.IsZero() && !r.At.IsZero()
	if !r.At.IsZero() {
		if isFirst {
			w.first = r.At
		}
		millis = r.At.UnixMilli() - w.first.UnixMilli()
	}
	line := fmt.Appendf(nil, `{"t_ms":%d,"dir":%s,`, millis, encode(string(r.Dir)))
	if isFirst && r.Dir != Start { // a start has its time in its line
		line = fmt.Appendf(line, `"at":%q,`, r.At.UTC().Format(timeLayout))
	}
	if r.RetryOf != "" {
		line = fmt.Appendf(line, `"retry_of":%s,`, encode(r.RetryOf))
	}
	if r.Handled {
		line = append(line, `"handled":true,`...)
	}
	key, payload := payloadOf(r)
	_, err := w.out.Write(fmt.Appendf(line, "%q:%s}\n", key, payload))
	return err
}

func payloadOf(r Record) (key string, payload []byte) {
	switch r.Dir {
	case Start:
		start := header{Format: format, CLI: r.Text}
		if !r.At.IsZero() {
			start.At = r.At.UTC().Format(timeLayout)
		}
		return "line", encode(start)
	case Exit:
		return "line", []byte(strconv.Itoa(r.Status))
	case In, Out, Defer:
		if !embeddable(r.Line) {
			return "bytes", encode(append([]byte{}, r.Line...))
		}
		return "line", r.Line
	default:
		return "line", encode(r.Text)
	}
}

// embeddable reports whether a line can stand in a row and come back the same.
// An array could not: readers take it for the messages of --output-format json.
func embeddable(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && bytes.HasSuffix(line, []byte("}")) &&
		!bytes.ContainsAny(line, "\r\n") && utf8.Valid(line) && json.Valid(line)
}

func encode[T string | []byte | header](v T) []byte {
	data, _ := json.Marshal(v) // these types always encode
	return data
}

// Decoder reads the rows of one recording, in order. The zero value is ready.
type Decoder struct {
	origin time.Time // when t_ms was zero
}

// Decode reads one row. The record shares no memory with it.
func (d *Decoder) Decode(data []byte) (Record, error) {
	var in row
	err := json.Unmarshal(data, &in)
	if err == nil && in.Dir == "" {
		err = errors.New(`it has no "dir"`)
	}
	r := Record{Dir: in.Dir, RetryOf: in.RetryOf, Handled: in.Handled}
	if err == nil {
		err = d.decodePayload(&r, in)
	}
	if err != nil {
		return Record{}, fmt.Errorf("bad record: %w", err)
	}
	var at time.Time
	if d.origin.IsZero() && in.At != nil && at.UnmarshalJSON(in.At) == nil && !at.IsZero() {
		d.origin = at.Add(-in.offset())
	}
	if !d.origin.IsZero() {
		if at := d.origin.Add(in.offset()).UTC(); at.Year() > 0 && at.Year() <= 9999 {
			r.At = at
		}
	}
	return r, nil
}

func (in row) offset() time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000
	return time.Duration(max(-century, min(in.Millis, century))) * time.Millisecond
}

func (d *Decoder) decodePayload(r *Record, in row) error {
	switch in.Dir {
	case In, Out, Defer:
		if r.Line = in.Line; in.Bytes != nil {
			r.Line = in.Bytes
		}
	case Stderr, Error, Drop, Keep, Budget:
		if r.Text = string(in.Bytes); in.Line != nil && json.Unmarshal(in.Line, &r.Text) != nil {
			r.Text = string(in.Line)
		}
	case Exit:
		if in.Line != nil {
			var status float64 // some tools rewrite 1 as 1.0
			err := json.Unmarshal(in.Line, &status)
			r.Status = int(max(math.MinInt32, min(status, math.MaxInt32)))
			return err
		}
	case Start:
		var start header
		if in.Line != nil {
			if err := json.Unmarshal(in.Line, &start); err != nil {
				return err
			}
		}
		if start.Format > format {
			return fmt.Errorf("%w: it has format %g, and this one reads up to %d", ErrNewerFormat, start.Format, format)
		}
		r.Text, d.origin = start.CLI, time.Time{}
		if at, err := time.Parse(time.RFC3339, start.At); err == nil {
			d.origin = at.Add(-in.offset())
		}
	}
	return nil
}
