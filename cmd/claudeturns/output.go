package main

import (
	"bufio"
	"flag"
	"slices"
	"strconv"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/timeline"
	"github.com/claudeturns/claudeturns/turns"
)

// view is how the user wants events shown.
type view struct {
	asJSON, full, wholeText, live bool
	types                         []turns.Type
}

func (v *view) addFlags(flags *flag.FlagSet) {
	formatFlag(flags, &v.asJSON)
	typesFlag(flags, &v.types)
	flags.BoolVar(&v.full, "full", false, "")
}

func (v *view) shows(e turns.Event) bool {
	return len(v.types) == 0 || slices.Contains(v.types, e.Type())
}

type printer interface {
	Print(turns.Event) error
	// EndLine makes room for a line on the standard error.
	EndLine()
	Finish() error
}

func (a *app) printer(v view) printer {
	if v.asJSON {
		return jsonPrinter{a.stdout, v}
	}
	opts := timeline.Options{Full: v.full, WholeText: v.wholeText, Live: v.live}
	if a.terminal.out {
		opts.Colour = a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"
		if width, err := strconv.Atoi(a.getenv("COLUMNS")); err == nil && width > 0 {
			opts.Width = min(width, 1000)
		}
	}
	if len(v.types) > 0 {
		opts.Only = v.shows
	}
	return timeline.New(a.stdout, opts)
}

type jsonPrinter struct {
	out *bufio.Writer
	view
}

func (p jsonPrinter) Print(e turns.Event) error {
	if !p.shows(e) {
		return nil
	}
	line, err := e.MarshalJSON()
	if err == nil {
		_, err = p.out.Write(append(line, '\n'))
	}
	return err
}

func (jsonPrinter) EndLine()      {}
func (jsonPrinter) Finish() error { return nil }
