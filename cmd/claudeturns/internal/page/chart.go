package page

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// chart says when things happened. A moment is the index of an event in steps.
type chart struct {
	steps               []step
	turns, tasks, drain []*span
}

type step struct {
	seq int64
	at  time.Time // never before the last
	// idle says that no turn was open since the step before.
	idle bool
}

// span lasts from one moment to another.
type span struct {
	node     *node
	from, to int
	// events counts what a drain has suppressed.
	events int
}

// advance takes each event that shows anything.
func (c *chart) advance(e turns.Event, isIdle bool) {
	next := step{seq: e.Seq, at: e.At, idle: isIdle}
	if n := len(c.steps); n > 0 && next.at.Before(c.steps[n-1].at) {
		next.at = c.steps[n-1].at
	}
	c.steps = append(c.steps, next)
}

func (c *chart) now() int { return len(c.steps) - 1 }

// moment is that of the event with a number. With zero, for what has not ended, it is the end of the run.
func (c *chart) moment(seq int64) int {
	if seq == 0 {
		return c.now()
	}
	i, _ := slices.BinarySearchFunc(c.steps, seq, func(s step, seq int64) int { return cmp.Compare(s.seq, seq) })
	return min(i, c.now())
}

// findSpans gives one to each turn, task and drain below a node.
func (c *chart) findSpans(root *node) {
	var lastEnd int64
	for _, n := range root.Children {
		switch n.Shape {
		case "turn":
			c.turns, lastEnd = append(c.turns, &span{node: n, from: c.moment(n.Turn.Seq), to: c.moment(n.Turn.EndSeq)}), n.Turn.EndSeq
			c.addDrain(n, 0)
		case "drain":
			c.addDrain(n, lastEnd)
		}
		for _, task := range append([]*node{n}, n.Children...) {
			if task.Shape == "task" {
				c.tasks = append(c.tasks, &span{node: task, from: c.moment(task.Entry.Seq), to: c.moment(task.Entry.EndSeq)})
			}
		}
	}
}

// addDrain spans what a node has of that. It begins at an event, or else with the first of it.
func (c *chart) addDrain(n *node, from int64) {
	s := &span{node: n}
	for _, child := range n.Children {
		if e := child.Entry; e.Source != "" {
			from = cmp.Or(from, e.Seq)
			s.from, s.to, s.events = c.moment(from), max(s.to, c.moment(max(e.Seq, e.EndSeq))), s.events+1
			if e.EndSeq > 0 && e.Item.Status != turns.StatusInterrupted { // its result
				s.events++
			}
		}
	}
	if s.events > 0 {
		c.drain = append(c.drain, s)
	}
}

// picture is the chart as the template draws it. Places are in percent of its width.
type picture struct {
	Main  []bar
	Tasks []lane
	Drain []bar
	Ticks []tick
	Note  string
}

type lane struct {
	Name string
	Bar  bar
}

type bar struct {
	Left, Width  float64
	Tone         text.Tone
	Label, Title string
	Anchor       string
}

type tick struct {
	Left  float64
	Label string
}

// draw returns nil if there is nothing to see.
func (c *chart) draw(root *node) *picture {
	c.findSpans(root)
	spans, last := slices.Concat(c.turns, c.tasks, c.drain), 0
	if len(spans) == 0 {
		return nil
	}
	for _, s := range spans {
		last = max(last, s.from, s.to)
	}
	c.steps = c.steps[:last+1] // the wait for the process to exit shows nothing
	p := new(picture)
	places := c.layOut(p)
	barOf := func(s *span, tone text.Tone, label, title string) bar {
		b := bar{Left: places[s.from], Width: rounded(places[s.to] - places[s.from]), Tone: tone, Title: text.Brief(title, titleWidth), Anchor: s.node.Anchor}
		if b.Width >= labelledWidth {
			b.Label = text.Brief(label, titleWidth)
		}
		return b
	}
	for _, s := range c.turns {
		t := s.node.Turn
		p.Main = append(p.Main, barOf(s, show.ToneOf(t.Status), t.ID+" "+show.Verdict(t), t.ID+" "+show.Verdict(t)+" · "+show.Prompts(t)))
	}
	for _, s := range c.tasks {
		task, tone := s.node.Entry.Task, text.Action
		if task.Status == turns.StatusFailed {
			tone = text.Bad
		}
		p.Tasks = append(p.Tasks, lane{s.node.Label, barOf(s, tone, task.Description, string(task.Status)+" · "+task.Description)})
	}
	for _, s := range c.drain {
		label := "in " + cmp.Or(s.node.Turn, &view.Turn{}).ID
		if s.node.Turn == nil {
			label = text.Count(s.events, "event") + ", no turn"
		}
		p.Drain = append(p.Drain, barOf(s, text.Warning, label, "suppressed: "+label))
	}
	return p
}

const (
	titleWidth = 100
	// labelledWidth is the narrowest bar that can hold a few letters.
	labelledWidth = 4
)

// layOut returns the place of each moment, and labels the axis.
func (c *chart) layOut(p *picture) []float64 {
	lengths, shortened := c.lengths()
	places := make([]float64, len(lengths))
	for i := 1; i < len(places); i++ {
		places[i] = places[i-1] + lengths[i]
	}
	isTimed := places[c.now()] > 0
	for i, total := 0, places[c.now()]; i < len(places); i++ {
		if isTimed {
			places[i] = rounded(100 * places[i] / total)
		} else {
			places[i] = rounded(100 * float64(i) / float64(max(1, c.now())))
		}
	}
	switch {
	case !isTimed:
		p.Note = "The transcript has no times, so this is the order of its events."
		return places
	case shortened:
		p.Note = "Times are in UTC. Long waits between turns are drawn shorter."
	default:
		p.Note = "Times are in UTC."
	}
	p.Ticks = c.ticks(places)
	return places
}

// lengths gives each step's share of the width, in seconds. A wait of hours would leave no
// room for the turns, so no wait gets more than all turns together, or its part of that.
func (c *chart) lengths() (lengths []float64, shortened bool) {
	var busy float64
	lengths = make([]float64, len(c.steps))
	for i := 1; i < len(c.steps); i++ {
		if !c.steps[i-1].at.IsZero() {
			lengths[i] = c.steps[i].at.Sub(c.steps[i-1].at).Seconds()
		}
		if !c.steps[i].idle {
			busy += lengths[i]
		}
	}
	longest := busy / float64(max(2, len(c.turns)))
	for i, s := range c.steps {
		if s.idle && lengths[i] > longest && longest > 0 {
			lengths[i], shortened = longest, true
		}
	}
	return lengths, shortened
}

func (c *chart) ticks(places []float64) (ticks []tick) {
	first, last := slices.IndexFunc(c.steps, func(s step) bool { return !s.at.IsZero() }), c.now()
	layout := "15:04:05"
	switch took := c.steps[last].at.Sub(c.steps[first].at); {
	case took >= 24*time.Hour:
		layout = "Jan 2 15:04"
	case took < time.Minute:
		layout = "15:04:05.0"
	}
	for _, left := range [...]float64{0, 25, 50, 75, 100} {
		i, _ := slices.BinarySearch(places, left)
		i = max(first, min(i, last))
		at := c.steps[i].at
		if i > first && places[i] > left {
			share := (places[i] - left) / (places[i] - places[i-1])
			at = at.Add(-time.Duration(share * float64(at.Sub(c.steps[i-1].at))))
		}
		ticks = append(ticks, tick{left, at.Format(layout)})
	}
	return ticks
}

func rounded(percent float64) float64 { return math.Round(percent*1000) / 1000 }
