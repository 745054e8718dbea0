package main

import (
	"bufio"
	"slices"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/page"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/timeline"
	"github.com/claudeturns/claudeturns/turns"
)

// display is how the user wants events shown.
type display struct {
	format                string
	full, wholeText, live bool
	types                 []turns.Type
}

func (d display) shows(e turns.Event) bool {
	return len(d.types) == 0 || slices.Contains(d.types, e.Type())
}

type printer interface {
	Print(turns.Event) error
	Finish() error
}

func (a *app) printer(d display) printer {
	switch d.format {
	case "json":
		return jsonPrinter{a.stdout, d}
	case "answer":
		return &answerPrinter{app: a}
	case "html":
		return page.New(a.stdout, page.Options{Full: d.full})
	}
	opts := timeline.Options{
		Full: d.full, WholeText: d.wholeText, Live: d.live,
		Colour: a.colour(a.terminal.out), Zone: a.zone(), Width: func() int { return a.width(a.terminal.outSize) },
	}
	if len(d.types) > 0 {
		opts.Only = d.shows
	}
	return timeline.New(a.stdout, opts)
}

type jsonPrinter struct {
	out *bufio.Writer
	display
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

func (jsonPrinter) Finish() error { return nil }
