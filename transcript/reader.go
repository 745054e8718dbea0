package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/frame"
	"github.com/claudeturns/claudeturns/transcript/internal/session"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file tells the kinds of transcript apart, by their first line that is of any kind.
// From here a line goes one of these ways:
//
//	the CLI's output   threads → runs → inferrer → playback
//	a recording        threads → processes → inferrer, if a process has no prompts → playback
//	a session file     session.Converter → playback
//	events             straight to the consumer

const (
	// rowSlack leaves room for a record's own fields around a line of full size.
	rowSlack = 4096
	// maxPreamble is how much is held back while a file has shown no transcript.
	maxPreamble = 1 << 20
)

type kind int

const (
	undecided kind = iota
	stream         // the CLI's output, or a recording
	rows           // a session file
	events
)

type reader struct {
	kind                 kind
	preamble             backlog
	droppedPreambleLines int // those beyond maxPreamble
	// recorded says that the stream has had a row of a recording.
	recorded bool
	// current is the line in hand. It is a field so that no line costs an allocation.
	current entry

	records   record.Decoder
	threads   threads
	runs      runs
	processes processes
	inferrer  inferrer
	session   *session.Converter
	playback  *playback
}

func newReader(s Source, complete bool, use consumer) *reader {
	r := &reader{threads: threads{want: s.thread}, playback: newPlayback(use)}
	r.inferrer = inferrer{next: r.playback.add, complete: complete}
	r.runs = runs{next: r.inferrer.add, complete: complete}
	r.processes = processes{prompted: r.playback.add, unprompted: &r.inferrer}
	r.session = session.NewConverter(r.playback, s.place)
	return r
}

func (r *reader) readAll(in io.Reader) error {
	defer r.session.Close()
	readErr := frame.Split(in, dialect.MaxLineBytes+rowSlack, r)
	if r.kind == undecided || errors.Is(readErr, errStopped) {
		return cmp.Or(readErr, r.refusal())
	}
	// What was held back is given also before an error, but the process is not ended then.
	for _, end := range [...]func() error{r.session.End, r.runs.end, r.processes.end, r.inferrer.end} {
		if err := end(); err != nil {
			return err
		}
	}
	if readErr != nil {
		return readErr
	}
	return r.playback.end()
}

func (r *reader) refusal() error {
	switch {
	case len(r.threads.seen) > 0:
		return fmt.Errorf("%w for thread %q: the log has %q", ErrNoTranscript, r.threads.want, r.threads.seen)
	case r.preamble.isEmpty():
		return fmt.Errorf("%w: the input is empty", ErrNoTranscript)
	}
	first := r.preamble.entries[0].Line
	if bytes.IndexByte(first, 0) >= 0 || !utf8.Valid(first) && first[0] >= utf8.RuneSelf {
		return fmt.Errorf("%w: the input is not text", ErrNoTranscript)
	}
	return fmt.Errorf("%w: no line is a message of --output-format stream-json, a recording or a session file (it starts with %.60q)",
		ErrNoTranscript, first)
}

// Take is for [frame.Consumer].
func (r *reader) Take(p frame.Piece) error {
	if taken, err := r.TryLine(p); taken {
		return err
	}
	return r.skip(r.entryOf(p))
}

func (r *reader) entryOf(p frame.Piece) *entry {
	r.current = entry{Record: record.Record{Dir: record.Out, At: p.At, Line: p.Text}, number: p.Line}
	return &r.current
}

// TryLine is for [frame.Consumer]. It takes a line that is part of the transcript.
func (r *reader) TryLine(p frame.Piece) (taken bool, err error) {
	e := r.entryOf(p)
	switch {
	case r.kind == events:
		return r.tryEvent(e)
	case r.kind == rows:
		return r.tryRow(e)
	case r.kind == stream && !r.recorded:
		return tryEach(e, r.tryMessage, r.tryRecord)
	case r.kind == stream:
		return tryEach(e, r.tryRecord, r.tryMessage)
	}
	return tryEach(e, r.tryEvent, r.tryRecord, r.tryRow, r.tryMessage)
}

func tryEach(e *entry, readings ...func(*entry) (bool, error)) (taken bool, err error) {
	for _, try := range readings {
		if taken, err := try(e); taken {
			return true, err
		}
	}
	return false, nil
}

// decide fixes the kind of file, and lets go of the lines before its first.
func (r *reader) decide(k kind) error {
	if r.kind != undecided {
		return nil
	}
	r.kind, r.playback.unexited = k, k != events
	if r.droppedPreambleLines > 0 {
		last := *r.preamble.entries[len(r.preamble.entries)-1]
		last.number, last.Line = last.number+1, fmt.Appendf(nil, "(and %d more lines before the transcript)", r.droppedPreambleLines)
		r.preamble.hold(&last)
	}
	if k == rows { // a row of bookkeeping may not have been enough to tell
		return r.preamble.release(r.rowOrSkip)
	}
	return r.preamble.release(r.skip)
}

// skip passes a line on as it is, for the translator to report.
func (r *reader) skip(e *entry) error {
	e.skipped = true
	switch {
	case r.kind == events:
		return r.playback.use.give(nil, notAnEvent(e))
	case r.kind == rows:
		r.session.Skipped(e.Line)
		return r.playback.add(e)
	case r.kind == stream:
		return r.forward(e)
	case r.preamble.bytes > maxPreamble:
		r.droppedPreambleLines++
	default:
		r.preamble.hold(e)
	}
	return nil
}

// forward sends an entry of a stream on its way.
func (r *reader) forward(e *entry) error {
	if r.recorded {
		return r.processes.add(e)
	}
	return r.runs.add(e)
}

func (r *reader) tryRow(e *entry) (taken bool, err error) {
	if r.kind == undecided && !session.IsProof(e.Line) {
		return false, nil
	}
	if err := r.decide(rows); err != nil {
		return true, err
	}
	return r.session.TryLine(e.Line, e.number)
}

func (r *reader) rowOrSkip(e *entry) error {
	if taken, err := r.tryRow(e); taken {
		return err
	}
	return r.skip(e)
}

func (r *reader) tryMessage(e *entry) (taken bool, err error) {
	e.message = dialect.Decode(e.Line, 0)
	if _, bad := e.message.Body.(*dialect.Invalid); bad {
		return false, nil
	}
	e.decoded = true
	if keep, err := r.threads.admit(e, !r.recorded); !keep {
		return true, err
	}
	if err := r.decide(stream); err != nil {
		return true, err
	}
	if e.At.IsZero() && e.message.Body != nil {
		e.At = ownTime(e.Line)
	}
	if e.message.Child() && r.playback.use.records == nil { // these are most of any long backlog
		e.Line, e.weight = nil, len(e.Line)
	}
	return true, r.forward(e)
}

// ownTime finds the time that newer CLIs put on some of their lines.
func ownTime(line []byte) time.Time {
	for _, path := range [...]string{"timestamp", "written_at"} {
		if bytes.Contains(line, []byte(path)) {
			if at, err := time.Parse(time.RFC3339, jsonwalk.Find(line, path)); err == nil {
				return at.UTC()
			}
		}
	}
	return time.Time{}
}
