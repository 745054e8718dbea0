package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/summary"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
)

func (a *app) summary(args []string) error {
	var since time.Time
	flags := newFlags()
	format := formatFlag(flags, "json")
	flags.Func("since", "show only threads that were active since `WHEN`: a date, a time in RFC 3339, or an age such as 12h or 7d", func(value string) (err error) {
		since, err = parseSince(value, a.zone())
		return err
	})
	onlyFailed := flags.Bool("failed", false, "show only threads with a failed turn")
	exitCode := flags.Bool("exit-code", false, "exit with status 3 if the last turn of a thread that is shown did not complete")
	paths, err := parse(flags, args, 1, math.MaxInt)
	if err != nil {
		return err
	}
	rows, complete := a.readRows(paths)
	if len(rows) == 0 {
		return errors.New("no transcript was found")
	}
	rows = slices.DeleteFunc(rows, func(r *summary.Row) bool {
		return *onlyFailed && r.Failed == 0 || !since.IsZero() && cmp.Or(r.Latest, written(r.File)).Before(since)
	})
	slices.SortFunc(rows, func(a, b *summary.Row) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.File, b.File)) })
	if err := a.printRows(rows, *format); err != nil {
		return err
	}
	switch {
	case !complete:
		return status(exitFailed)
	case *exitCode && slices.ContainsFunc(rows, func(r *summary.Row) bool { return r.LastStatus != "" && r.LastStatus != turns.StatusCompleted }):
		return status(exitNotWell)
	}
	return nil
}

func parseSince(value string, zone *time.Location) (time.Time, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && strings.HasSuffix(value, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(value); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	for _, layout := range [...]string{time.RFC3339, time.DateOnly, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, value, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("want such as 2026-12-25, 2026-12-25T09:00:00Z, 12h or 7d")
}

func (a *app) printRows(rows []*summary.Row, format string) error {
	sum := summary.Total(rows)
	if format == "text" {
		layout := summary.Layout{Colour: a.colour(a.terminal.out), Zone: a.zone()}
		if a.terminal.out {
			layout.Width = a.width(a.terminal.outSize)
		}
		_, err := a.stdout.WriteString(strings.Join(layout.Lines(rows, sum), "\n") + "\n")
		return err
	}
	for _, r := range rows {
		line, err := r.JSON()
		if err == nil {
			_, err = a.stdout.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRows names each file that it passes over. It reports false if one could not be read.
func (a *app) readRows(paths []string) (rows []*summary.Row, complete bool) {
	// The heap is small and all that is read is garbage, so the default would collect it without pause.
	defer debug.SetGCPercent(debug.SetGCPercent(500))
	files, err := list(paths)
	if complete = err == nil; !complete {
		a.note("claudeturns: " + strings.ReplaceAll(err.Error(), "\n", "\nclaudeturns: ") + "\n")
	}
	for _, read := range a.readAll(files) {
		if read.err == nil {
			rows = append(rows, read.row)
		} else {
			a.note(passedOver(read.file, read.err))
			complete = complete && errors.Is(read.err, transcript.ErrNoTranscript)
		}
	}
	return rows, complete
}

// list also takes "-" and the ids of sessions.
func list(paths []string) ([]string, error) {
	var (
		stdin, found []string
		errs         []error
	)
	for _, path := range paths {
		if path == "-" {
			stdin = []string{path}
		} else if path, err := locate(path); err != nil {
			errs = append(errs, err)
		} else {
			found = append(found, path)
		}
	}
	files, err := transcript.List(found...)
	return append(files, stdin...), errors.Join(append(errs, err)...)
}

func passedOver(file string, err error) string {
	if errors.Is(err, transcript.ErrNoTranscript) {
		return fmt.Sprintf("passed over %s: it is no transcript\n", oneLine(file))
	}
	return fmt.Sprintf("claudeturns: %v\n", err)
}

type readRow struct {
	file string
	row  *summary.Row
	err  error
}

// readAll reads a file on each core.
func (a *app) readAll(files []string) []readRow {
	var (
		all          = make([]readRow, len(files))
		taken, ended atomic.Int64
		readers      sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(files); i = int(taken.Add(1)) - 1 {
				all[i] = a.readRow(files[i])
				ended.Add(1)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		readers.Wait()
		close(done)
	}()
	a.showProgress(&ended, len(files), done)
	return all
}

func (a *app) readRow(file string) readRow {
	name, source := file, transcript.File(file)
	if file == "-" {
		name, source = standardInput, transcript.Reader(a.stdin)
	}
	row, err := summary.Read(file, source.Events())
	return readRow{file, row, withAdvice(named(name, err))}
}

// showProgress counts files on a terminal, once the work is seen to take a while. It returns when that is done.
func (a *app) showProgress(ended *atomic.Int64, total int, done <-chan struct{}) {
	const eraseLine = "\r\x1b[K" // our own escape, to a terminal
	erase := ""
	defer func() { _, _ = io.WriteString(a.stderr, erase) }()
	for {
		select {
		case <-done:
			return
		case <-time.After(tick):
			if a.terminal.err {
				_, _ = fmt.Fprintf(a.stderr, "%sRead %d of %s", erase, ended.Load(), text.Count(total, "file"))
				erase = eraseLine
			}
		}
	}
}
