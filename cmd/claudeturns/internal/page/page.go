// Package page writes a thread as one HTML file that loads nothing and needs no script.
package page

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	styles string
)

// maxTextBytes is how much of one text is shown without Options.Full.
const maxTextBytes = 20_000

// Options says what to show.
type Options struct {
	// Full shows long texts whole, and the traffic of hooks and servers.
	Full bool
}

// Page collects a thread, since the chart at its top needs all of it.
type Page struct {
	out    io.Writer
	opts   Options
	thread view.Thread
	chart  chart
}

// New returns a page that [Page.Finish] writes to out.
func New(out io.Writer, opts Options) *Page { return &Page{out: out, opts: opts} }

// Print takes the next event.
func (p *Page) Print(e turns.Event) error {
	isIdle := p.thread.OpenTurn() == nil
	if change := p.thread.Apply(e); len(change.Turns)+len(change.Entries) > 0 && e.Type() != turns.TypeTaskUpdated {
		p.chart.advance(e, isIdle)
	}
	return nil
}

// Finish writes the page.
func (p *Page) Finish() error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"safe": p.shortened, "exact": text.Exact, "brief": text.Brief, "join": text.Join, "prose": proseOf,
		"instant": text.Instant, "tone": show.ToneOf,
		"title": show.Title, "allFacts": show.AllFacts, "sessionFacts": show.SessionFacts, "prompts": show.Prompts, "verdict": show.Verdict, "turnFacts": show.TurnFacts,
		"diff": show.Diff, "changes": show.Changes, "someOf": p.someOf, "indented": indented,
		"reset": func(e *turns.Error) string { return show.Reset(e, time.UTC) },
	}).Parse(layout)
	if err != nil {
		return err
	}
	root := (&outline{full: p.opts.Full}).of(&p.thread)
	return page.Execute(p.out, struct {
		Styles template.CSS
		Thread *view.Thread
		Chart  *picture
		Root   *node
	}{template.CSS(styles), &p.thread, p.chart.draw(root), root})
}

// shortened also makes a text safe.
func (p *Page) shortened(words string) string {
	if p.opts.Full || len(words) <= maxTextBytes {
		return text.SafeCode(words)
	}
	head := string(bytes.ToValidUTF8([]byte(words[:maxTextBytes]), nil))
	return text.SafeCode(head) + "\n… " + text.Count(len(words)-len(head), "more byte") + " (see --full)"
}

// someOf is [Page.shortened] for a diff.
func (p *Page) someOf(diff []show.Line) []show.Line {
	room := maxTextBytes
	for i, line := range diff {
		if room -= len(line.Text) + len("\n"); room < 0 && !p.opts.Full {
			return append(diff[:i:i], show.Line{Tone: text.Quiet, Text: "… " + text.Count(len(diff)-i, "more line") + " (see --full)"})
		}
	}
	return diff
}

func indented(input json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, input, "", "  ") != nil {
		return string(input)
	}
	return out.String()
}
