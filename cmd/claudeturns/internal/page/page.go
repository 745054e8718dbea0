// Package page writes a thread as one HTML file that loads nothing and needs no script.
package page

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"strconv"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/turns"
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

// node is an entry with what is nested in it.
type node struct {
	view.Entry
	// Shape names the template that shows it.
	Shape string
	// Anchor is set for what the chart links to.
	Anchor   string
	Children []*node
}

// Page collects a thread, since the chart at its top needs all of it.
type Page struct {
	out    io.Writer
	opts   Options
	thread view.Thread
	chart  chart

	root, turn, drain *node
	calls             map[*view.Call]*node
	tasks             map[*view.Task]*node
	anchors           int
}

// New returns a page that [Page.Finish] writes to out.
func New(out io.Writer, opts Options) *Page {
	return &Page{out: out, opts: opts, root: &node{}, calls: map[*view.Call]*node{}, tasks: map[*view.Task]*node{}}
}

// Print takes the next event.
func (p *Page) Print(e turns.Event) error {
	entry := p.thread.Add(e)
	p.chart.advance(entry)
	if entry.Kind != view.Nothing && (!entry.Detail || p.opts.Full) {
		p.place(entry)
	}
	return nil
}

func (p *Page) place(e view.Entry) {
	switch e.Kind {
	case view.TurnStart:
		p.turn, p.drain = p.anchored(p.root.add(e, "turn")), nil
		p.chart.startTurn(p.turn)
	case view.TurnEnd:
		if p.turn == nil { // a file of events can start anywhere
			p.root.add(e, "turn")
		}
		p.turn = nil
		p.chart.endTurn()
	case view.CallStart:
		p.calls[e.Call] = p.owner(e).add(e, "call")
	case view.CallEnd:
		if p.calls[e.Call] == nil {
			p.owner(e).add(e, "call")
		}
	case view.TaskStart:
		p.tasks[e.Task] = p.anchored(cmp.Or(p.turn, p.root).add(e, "task"))
		p.chart.startTask(p.tasks[e.Task])
	case view.TaskEnd:
		cmp.Or(p.turn, p.drain, p.root).add(e, "remark")
		p.chart.endTask(e.Task)
	case view.Drain:
		p.suppress(e)
	default:
		shapes := map[view.Kind]string{view.Joined: "joined", view.Message: "message", view.Thinking: "thinking", view.Plan: "plan"}
		p.owner(e).add(e, cmp.Or(shapes[e.Kind], "remark"))
	}
}

func (p *Page) suppress(e view.Entry) {
	if p.turn != nil {
		e.Label = "suppressed, " + e.Label
		p.turn.add(e, "remark")
		p.chart.suppress(p.turn)
		return
	}
	if p.drain == nil {
		p.drain = p.anchored(p.root.add(view.Entry{Label: p.thread.DrainHeading()}, "drain"))
	}
	p.drain.add(e, "remark")
	p.chart.suppress(p.drain)
}

func (p *Page) owner(e view.Entry) *node {
	return cmp.Or(p.calls[e.Parent], p.tasks[e.Task], p.turn, p.root)
}

func (n *node) add(e view.Entry, shape string) *node {
	child := &node{Entry: e, Shape: shape}
	n.Children = append(n.Children, child)
	return child
}

// anchored numbers a node itself, since an id in a transcript can be anything.
func (p *Page) anchored(n *node) *node {
	p.anchors++
	n.Anchor = n.Shape + strconv.Itoa(p.anchors)
	return n
}

// Finish writes the page.
func (p *Page) Finish() error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"safe": p.shortened, "exact": text.Exact, "brief": text.Brief, "join": text.Join, "markdown": p.markdown,
		"instant": text.Instant, "tone": view.ToneOf, "diff": view.Diff, "changes": view.Changes, "someOf": p.someOf, "indented": indented,
		"reset": func(e *turns.Error) string { return view.Reset(e, time.UTC) },
	}).Parse(layout)
	if err != nil {
		return err
	}
	return page.Execute(p.out, struct {
		Styles template.CSS
		Thread *view.Thread
		Chart  *picture
		Root   *node
	}{template.CSS(styles), &p.thread, p.chart.draw(), p.root})
}

// shortened also makes a text safe.
func (p *Page) shortened(words string) string {
	if p.opts.Full || len(words) <= maxTextBytes {
		return text.Safe(words)
	}
	head := string(bytes.ToValidUTF8([]byte(words[:maxTextBytes]), nil))
	return text.Safe(head) + "\n… " + text.Count(len(words)-len(head), "more byte") + " (see --full)"
}

// someOf is [Page.shortened] for a diff.
func (p *Page) someOf(diff []view.Line) []view.Line {
	room := maxTextBytes
	for i, line := range diff {
		if room -= len(line.Text) + len("\n"); room < 0 && !p.opts.Full {
			return append(diff[:i:i], view.Line{Tone: text.Quiet, Text: "… " + text.Count(len(diff)-i, "more line") + " (see --full)"})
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
