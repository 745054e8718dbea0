// Package timeline prints turn events for people, each as it comes.
package timeline

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

const (
	defaultWidth = 80
	minWidth     = 20
	// previewLines is how much of a long text is shown without Options.Full.
	previewLines = 8
)

// Options says how to print.
type Options struct {
	Colour bool
	// Full shows long texts and tool output whole.
	Full bool
	// WholeText shows long texts whole, but not thinking or tool output.
	WholeText bool
	// Live prints the main agent's text as it streams.
	Live bool
	// Width is in columns. Zero means 80.
	Width int
	// Only, if set, picks the events to show.
	Only func(turns.Event) bool
}

// style is the parameter of a terminal's colour code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// Printer prints one thread.
type Printer struct {
	out   io.Writer
	opts  Options
	err   error
	muted bool
	lines int // printed so far

	session   turns.SessionUpdated
	limit     turns.LimitStatus
	prompts   map[string]*turns.InputAccepted // the pending ones
	inTurn    bool
	turnStart time.Time
	depth     map[string]int // of the open calls, in subagents
	tasks     map[string]int // the open ones, numbered in order
	taskCount int
	lastCall  string // the item whose start is the last line
	lastError string // a turn's, which an exit need not repeat
	draining  bool   // the heading of the drain has been printed
	live      liveText
	totals    totals
}

// New returns a printer that writes to out.
func New(out io.Writer, opts Options) *Printer {
	opts.Width = cmp.Or(opts.Width, defaultWidth)
	return &Printer{
		out: out, opts: opts,
		prompts: map[string]*turns.InputAccepted{}, depth: map[string]int{}, tasks: map[string]int{},
	}
}

// Print takes the next event. Its error is the first that writing has met.
func (p *Printer) Print(e turns.Event) error {
	p.muted = p.opts.Only != nil && !p.opts.Only(e)
	before := p.lines
	p.totals.add(e)
	p.event(e)
	if p.opts.Only != nil && !p.muted && p.lines == before { // it was asked for, though it has no line of its own
		data, _ := e.MarshalJSON() // if that fails, the type is still shown
		p.row("", dim, string(e.Type()), dim, string(data))
	}
	p.muted = false
	return p.err
}

// Finish prints the summary line.
func (p *Printer) Finish() error {
	p.gap()
	p.line(p.paint(bold, p.totals.String()))
	return p.err
}

func (p *Printer) write(text string) {
	if p.err == nil && !p.muted {
		_, p.err = io.WriteString(p.out, text)
	}
}

func (p *Printer) line(text string) {
	if p.muted {
		return
	}
	p.EndLine()
	p.write(strings.TrimRight(text, " ") + "\n")
	p.lines, p.lastCall = p.lines+1, ""
}

func (p *Printer) gap() {
	if p.lines > 0 {
		p.line("")
	}
}

func (p *Printer) paint(s style, text string) string {
	if !p.opts.Colour || s == plain || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%sm%s\x1b[0m", s, text)
}

// margin is the left edge of a line, and the indent after it.
func (p *Printer) margin(indent string) string {
	if p.inTurn {
		return p.paint(dim, "│ "+indent)
	}
	return "  " + p.paint(dim, indent)
}

func (p *Printer) room(indent string) int { return p.opts.Width - columns("│ "+indent) }

// row prints a label and as much of a text as fits on the line.
func (p *Printer) row(indent string, labelStyle style, label string, textStyle style, text string) {
	label = brief(label, p.room(indent))
	if label != "" {
		label += " "
	}
	p.line(p.margin(indent) + p.paint(labelStyle, label) + p.paint(textStyle, brief(text, p.room(indent+label))))
}

// block prints a text in lines.
func (p *Printer) block(indent string, s style, text string) {
	p.preview(text, p.room(indent), func(line string) { p.line(p.margin(indent) + p.paint(s, line)) })
}

// preview shows the first lines of a long text, and only counts the rest.
func (p *Printer) preview(text string, width int, show func(line string)) {
	var (
		lines int
		last  string // it takes no more room than the note that would replace it
	)
	for line := range wrap(text, width) {
		switch lines++; {
		case p.opts.Full || p.opts.WholeText || lines <= previewLines:
			show(string(line))
		case lines == previewLines+1:
			last = string(line)
		}
	}
	switch {
	case p.opts.Full || p.opts.WholeText:
	case lines == previewLines+1:
		show(last)
	case lines > previewLines:
		show("… " + count(lines-previewLines, "more line") + " (see --full)")
	}
}
