// Package timeline prints a thread on a terminal, each event as it comes.
package timeline

import (
	"io"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Options says how to print. Width and Zone must be set.
type Options struct {
	Colour text.Colour
	// Full shows long texts, tool output, and the traffic of hooks and servers.
	Full bool
	// WholeText shows long texts whole, but not thinking or tool output.
	WholeText bool
	// Live prints the main agent's text as it streams.
	Live bool
	// Width returns the columns that there are now.
	Width func() int
	Zone  *time.Location
	// Only, if set, picks the events to show.
	Only func(turns.Event) bool
}

// Printer prints one thread.
type Printer struct {
	out   io.Writer
	opts  Options
	err   error
	lines int // printed so far

	thread   view.Thread
	inTurn   bool
	above    *view.Entry // the call or the request that the last line has opened
	draining bool        // the heading of the drain has been printed
	live     liveText
}

// New returns a printer that writes to out.
func New(out io.Writer, opts Options) *Printer {
	return &Printer{out: out, opts: opts, thread: view.Thread{OpenOnly: true}}
}

// Print takes the next event. Its error is the first that writing has met.
func (p *Printer) Print(e turns.Event) error {
	change, before := p.thread.Apply(e), p.lines
	p.inTurn = p.thread.OpenTurn() != nil || e.Type() == turns.TypeTurnCompleted
	if p.opts.Only != nil && !p.opts.Only(e) {
		return p.err
	}
	p.followStream(e)
	p.change(e, change)
	if p.opts.Only != nil && p.lines == before { // it was asked for, though it has no line of its own
		data, _ := e.MarshalJSON() // if that fails, the type is still shown
		p.row("", text.Quiet, string(e.Type()), text.Quiet, string(data))
	}
	return p.err
}

// Finish prints the totals.
func (p *Printer) Finish() error {
	p.gap()
	for _, line := range text.Flow(p.opts.Width(), show.Facts(p.thread.Totals)...) {
		p.line(p.paint(text.Strong, line))
	}
	return p.err
}

func (p *Printer) write(words string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, words)
	}
}

func (p *Printer) line(words string) {
	p.EndLine()
	p.write(strings.TrimRight(words, " ") + "\n")
	p.lines, p.above = p.lines+1, nil
}

func (p *Printer) gap() {
	if p.lines > 0 {
		p.line("")
	}
}

func (p *Printer) paint(tone text.Tone, words string) string { return p.opts.Colour.Paint(tone, words) }

// margin is the left edge of a line, and the indent after it.
func (p *Printer) margin(indent string) string {
	if p.inTurn {
		return p.paint(text.Quiet, "│ "+indent)
	}
	return "  " + p.paint(text.Quiet, indent)
}

func (p *Printer) room(indent string) int { return p.opts.Width() - text.Columns("│ "+indent) }

// row prints a label and as much of a text as fits on the line.
func (p *Printer) row(indent string, labelTone text.Tone, label string, tone text.Tone, words string) {
	p.fittedRow(indent, labelTone, label, tone, func(width int) string { return text.Brief(words, width) })
}

func (p *Printer) fittedRow(indent string, labelTone text.Tone, label string, tone text.Tone, fit func(width int) string) {
	if label = text.Brief(label, p.room(indent)); label != "" {
		label += " "
	}
	p.line(p.margin(indent) + p.paint(labelTone, label) + p.paint(tone, fit(p.room(indent+label))))
}

// block prints a text in lines.
func (p *Printer) block(indent string, tone text.Tone, words string) {
	p.preview(words, p.room(indent), func(line string) { p.line(p.margin(indent) + p.paint(tone, line)) })
}
