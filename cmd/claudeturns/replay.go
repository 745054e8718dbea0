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
	var d display
	flags := newFlags()
	format, thread := formatFlag(flags, "json", "html"), threadFlag(flags)
	typesFlag(flags, &d.types)
	flags.BoolVar(&d.full, "full", false, "show long texts and tool output whole, and the traffic of hooks and MCP servers")
	retries := flags.Bool("retry", false, "with --format json and a live recording, also print when a retry is planned or due, or why there is none")
	planner := plannerFlags(flags)
	files, err := parse(flags, args, 1, 1)
	if err != nil {
		return err
	}
	d.format = *format
	out := a.printer(d)
	switch {
	case d.format == "html" && len(d.types) > 0:
		return usageError("a page shows all types of event")
	case *retries && d.format != "json":
		return usageError("--retry needs --format json")
	case *retries:
		return a.replayWithRetries(files[0], *thread, planner, out)
	case planner.Options.LongestWait != 0:
		return errWaitWithoutRetry
	}
	if err := a.eachEvent(files[0], *thread, out.Print); err != nil {
		return err
	}
	return out.Finish()
}

func (a *app) redact(args []string) error {
	flags := newFlags()
	thread := threadFlag(flags)
	files, err := parse(flags, args, 1, 1)
	if err != nil {
		return err
	}
	return a.withSource(files[0], func(source transcript.Source) error { return source.Thread(*thread).Redact(a.stdout) })
}

func (a *app) demo(args []string) error {
	recording, err := fixtures.Sample("late-drain")
	if err != nil {
		return err
	}
	a.stdin = bytes.NewReader(recording)
	return a.replay(append([]string{"-"}, args...))
}

func (a *app) eachEvent(name, thread string, use func(turns.Event) error) error {
	return a.withSource(name, func(source transcript.Source) error {
		for e, err := range source.Thread(thread).Events() {
			if err == nil {
				err = use(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withSource takes a path, a session's id or "-". An error in reading starts with the file's name.
func (a *app) withSource(name string, read func(transcript.Source) error) error {
	name, err := locate(name)
	if err != nil {
		return err
	}
	if info, statErr := os.Stat(name); name != "-" && statErr == nil && info.Mode().IsRegular() {
		err = named(name, read(transcript.File(name)))
	} else {
		err = a.withFile(name, func(in io.Reader) error { return read(transcript.Reader(in)) })
	}
	return withAdvice(err)
}

func withAdvice(err error) error {
	if errors.Is(err, transcript.ErrMixedThreads) {
		return fmt.Errorf("%w; pick one with --thread, in replay, retry or redact", err)
	}
	return err
}

// locate gives the path for a session's id, and any other name as it is.
func locate(name string) (string, error) {
	if !sessionID.MatchString(name) {
		return name, nil
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return transcript.Find("", name)
	}
	return name, nil
}

var sessionID = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

const standardInput = "standard input"

func (a *app) withFile(name string, read func(io.Reader) error) error {
	if name == "-" {
		return named(standardInput, read(a.flushing(a.stdin)))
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
