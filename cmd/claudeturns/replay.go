package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
)

func (a *app) replay(args []string) error {
	var v view
	flags := newFlags()
	v.addFlags(flags)
	thread := flags.String("thread", "", "")
	files, err := parse(flags, args, 1, 1)
	if err != nil {
		return err
	}
	out := a.printer(v)
	if err := a.eachEvent(files[0], *thread, out.Print); err != nil {
		return err
	}
	return out.Finish()
}

func (a *app) demo(args []string) error {
	recording, err := fixtures.Sample("late-drain")
	if err != nil {
		return err
	}
	a.stdin = bytes.NewReader(recording)
	return a.replay(append([]string{"-"}, args...))
}

// eachEvent replays a file. An error in reading it starts with its name.
func (a *app) eachEvent(name, thread string, use func(turns.Event) error) error {
	replay := func(source transcript.Source) error {
		for e, err := range source.Thread(thread).Events() {
			if errors.Is(err, transcript.ErrMixedThreads) {
				return fmt.Errorf("%w; pick one with --thread", err)
			}
			if err == nil {
				err = use(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	info, err := os.Stat(name)
	switch {
	case name != "-" && err == nil && info.Mode().IsRegular():
		return named(name, replay(transcript.File(name)))
	case errors.Is(err, fs.ErrNotExist) && sessionID.MatchString(name):
		path, err := transcript.Find("", name)
		if err != nil {
			return err
		}
		return named(path, replay(transcript.File(path)))
	}
	return a.withFile(name, func(in io.Reader) error { return replay(transcript.Reader(in)) })
}

var sessionID = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func (a *app) withFile(name string, read func(io.Reader) error) error {
	if name == "-" {
		return named("standard input", read(a.flushing(a.stdin)))
	}
	file, err := os.Open(name)
	if err != nil {
		return named(name, err)
	}
	defer func() { _ = file.Close() }() // it was only read
	return named(name, read(a.flushing(file)))
}

func named(name string, err error) error {
	var pathErr *fs.PathError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &pathErr) && pathErr.Op == "write":
		return err
	case pathErr != nil:
		err = pathErr.Err // it would name the file again
	}
	return fmt.Errorf("%s: %w", name, err)
}

// flushing leaves a regular file as it is, since reading it never waits.
func (a *app) flushing(in io.Reader) io.Reader {
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return flushingReader{in, a.stdout}
}

// flushingReader prints what is known before it waits for more, so that a live
// pipe is live and a file is still written in large blocks.
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}
