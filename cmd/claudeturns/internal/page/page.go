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

// Options says what to show.
type Options struct {
	// Full shows the input, the output and the diff of each call whole, and the traffic of hooks and servers.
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
		"safe": text.SafeCode, "excerpt": p.excerptOf, "exact": text.Exact, "brief": text.Brief, "join": text.Join, "prose": proseOf,
		"instant": text.Instant, "tone": show.ToneOf,
		"title": show.Title, "allFacts": show.AllFacts, "sessionFacts": show.SessionFacts, "prompts": show.Prompts, "verdict": show.Verdict, "turnFacts": show.TurnFacts,
		"changes": show.Changes, "endsOfDiff": p.endsOfDiff, "indented": indented,
		"reset": func(e *turns.Error) string { return show.Reset(e, time.UTC) },
	}).Parse(layout)
	if err != nil {
		return err
	}
	names := newAnchors()
	root := (&outline{full: p.opts.Full, anchors: names}).of(&p.thread)
	return page.Execute(p.out, struct {
		Styles   template.CSS
		Thread   *view.Thread
		Failures failures
		Chart    *picture
		Root     *node
	}{template.CSS(styles), &p.thread, findFailures(root, names), p.chart.draw(root), root})
}

func indented(input json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, input, "", "  ") != nil {
		return string(input)
	}
	return out.String()
}
