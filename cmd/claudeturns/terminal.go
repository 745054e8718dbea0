package main

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/term"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// terminal is what a command knows of the person's screen and keyboard.
type terminal struct {
	// These say which of the three standard files is a terminal.
	in, out, err bool
	// The sizes give its columns now, or zero. They are nil for what is no terminal.
	outSize, errSize func() int
	// makeRaw is for [console.Console].
	makeRaw func() (restore func(), err error)
}

func systemTerminal() terminal {
	t := terminal{outSize: sizeOf(os.Stdout), errSize: sizeOf(os.Stderr)}
	keyboard := int(os.Stdin.Fd())
	t.in, t.out, t.err = term.IsTerminal(keyboard), t.outSize != nil, t.errSize != nil
	t.makeRaw = func() (func(), error) {
		before, err := term.MakeRaw(keyboard)
		return func() { _ = term.Restore(keyboard, before) }, err // it fails only if the terminal is gone
	}
	return t
}

func sizeOf(f *os.File) func() int {
	screen := int(f.Fd())
	if !term.IsTerminal(screen) {
		return nil
	}
	return func() int {
		columns, _, _ := term.GetSize(screen) // zero stands for unknown
		return columns
	}
}

// width takes one of the terminal's sizes. What is no terminal is 80 columns wide.
func (a *app) width(size func() int) int {
	const usual, least, most = 80, 20, 1000
	if size == nil {
		return usual
	}
	wanted, _ := strconv.Atoi(a.getenv("COLUMNS"))
	for _, columns := range [...]int{wanted, size()} {
		if columns > 0 {
			return max(least, min(columns, most))
		}
	}
	return usual
}

func (a *app) colour(onTerminal bool) text.Colour {
	return text.Colour(onTerminal && a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb")
}

// zone is the person's own on a terminal. What is saved or piped has UTC.
func (a *app) zone() *time.Location {
	if a.terminal.out {
		return time.Local
	}
	return time.UTC
}
