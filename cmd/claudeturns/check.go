package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxEventBytes allows for a call's input and output, each of a full line.
const maxEventBytes = 4 * dialect.MaxLineBytes

func (a *app) check(args []string) error {
	var checker turns.Checker
	flags := newFlags()
	flags.BoolVar(&checker.AllowGaps, "allow-gaps", false, "let numbers skip, as when deltas were not stored")
	files, err := parse(flags, args, 1, 1)
	if err != nil {
		return err
	}
	var events, problems int
	err = a.withFile(files[0], func(in io.Reader) error {
		return eachEventLine(in, func(number int, e turns.Event) {
			events++
			if err := checker.Check(e); err != nil {
				problems++
				a.say(fmt.Sprintf("%s:%d: %v\n", files[0], number, err))
			}
		})
	})
	switch {
	case err != nil:
		return err
	case problems > 0:
		a.say(fmt.Sprintf("%d of %d events break the grammar\n", problems, events))
		return status(exitFailed)
	}
	a.say(fmt.Sprintf("ok: %d events keep the grammar\n", events))
	return nil
}

// eachEventLine is strict, unlike a replay: a checker must not pass over a line.
func eachEventLine(in io.Reader, use func(number int, e turns.Event)) error {
	lines, found := dialect.NewLineReader(in, maxEventBytes), false
	for number := 1; ; number++ {
		line, err := lines.Next()
		switch {
		case errors.Is(err, io.EOF) && found:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it holds no events")
		case err != nil:
			return err
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
			continue
		}
		var e turns.Event
		if err = e.UnmarshalJSON(line); err == nil && e.Seq == 0 && !e.Type().Known() {
			err = errors.New(`not an event: it has no "seq"`)
		}
		if err != nil {
			return fmt.Errorf(`line %d: %w (events are what "claudeturns replay --format json" prints)`, number, err)
		}
		found = true
		use(number, e)
	}
}
