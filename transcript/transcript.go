// Package transcript reads any saved transcript of Claude Code, and gives its events.
//
// A transcript is one of the CLI's session files, the CLI's own output in any form that people
// save it in, a recording (see package record), or a file of events. The kind is told from the
// content, and the input is read as a stream, in bounded memory.
//
//	for e, err := range transcript.File(path).Events() {
package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/claudeturns/claudeturns/transcript/internal/session"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// The errors that a [Source] wraps when it refuses an input.
var (
	// ErrNoTranscript means that no line is part of a transcript.
	ErrNoTranscript = errors.New("no Claude Code transcript found")
	// ErrMixedThreads means that the input needs [Source.Thread]. It comes at the
	// first line that shows this, after the events of the lines before it.
	ErrMixedThreads = errors.New("the log mixes several threads")
)

var errStopped = errors.New("the consumer stopped")

// Source is a transcript that can be read. Nothing is opened until it is.
type Source struct {
	open func() (io.ReadCloser, error)
	// place is where the files of a session's subagents are looked for.
	place  session.Place
	thread string
}

// File is the transcript at a path. A session file is read with the files of its subagents.
func File(path string) Source {
	folder, name := filepath.Split(path)
	if _, err := os.Readlink(path); err == nil {
		folder, name = filepath.Split(truePath(path))
	}
	return Source{
		open:  func() (io.ReadCloser, error) { return os.Open(path) },
		place: session.Place{FS: os.DirFS(cmp.Or(folder, ".")), Name: name},
	}
}

// FS is like [File], for a file of fsys.
func FS(fsys fs.FS, name string) Source {
	return Source{open: func() (io.ReadCloser, error) { return fsys.Open(name) }, place: session.Place{FS: fsys, Name: name}}
}

// Reader is the transcript that r has left. It can be read once, and r is not closed. A session
// file has only the subagents that are in the file itself.
func Reader(r io.Reader) Source {
	return Source{open: func() (io.ReadCloser, error) { return borrowed{r}, nil }}
}

// borrowed is a reader that is the caller's to close.
type borrowed struct{ io.Reader }

func (borrowed) Close() error { return nil }

// isComplete tells a file from a pipe, whose next line may be long in coming.
func isComplete(in io.Reader) bool {
	if b, ok := in.(borrowed); ok {
		in = b.Reader
	}
	if file, ok := in.(fs.File); ok {
		info, err := file.Stat()
		return err == nil && info.Mode().IsRegular()
	}
	_, inMemory := in.(io.Seeker)
	return inMemory
}

// Thread picks one thread of a log that has several: the threadId of its envelopes, or the
// session_id of its bare lines. An empty id picks none.
func (s Source) Thread(id string) Source {
	s.thread = id
	return s
}

// Events returns the events of the transcript, each as soon as it is known. An error is the
// last thing that it yields.
//
// A line that is no part of the transcript gives a diagnostic with its number.
// A file of events gives those events; a diagnostic for a line of it has Seq 0.
func (s Source) Events() iter.Seq2[turns.Event, error] {
	return func(yield func(turns.Event, error) bool) {
		err := s.read(consumer{events: func(e turns.Event) error { return stopUnless(yield(e, nil)) }})
		if err != nil {
			yield(turns.Event{}, err)
		}
	}
}

// Records returns the transcript as the records that give its events, for a caller that
// drives a new translator of its own, or writes a recording. Prompts that the transcript
// lacks are inferred, and so is a last exit. A file of events has no records, and gives an error.
func (s Source) Records() iter.Seq2[record.Record, error] {
	return func(yield func(record.Record, error) bool) {
		err := s.read(consumer{records: func(r record.Record) error {
			r.Line = bytes.Clone(r.Line)
			return stopUnless(yield(r, nil))
		}})
		if err != nil {
			yield(record.Record{}, err)
		}
	}
}

func stopUnless(wantsMore bool) error {
	if wantsMore {
		return nil
	}
	return errStopped
}

func (s Source) read(use consumer) error {
	if s.open == nil {
		return errors.New("the source is not from File, FS or Reader")
	}
	in, err := s.open()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }() // it was only read
	if err := newReader(s, isComplete(in), use).readAll(in); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}
