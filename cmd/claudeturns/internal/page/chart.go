package page

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/turns"
)

// chart collects when things happened. A moment is the index of an event in steps.
type chart struct {
	steps    []step
	turns    []*span
	tasks    []*span
	drain    []*span
	running  map[*view.Task]*span
	turnOpen bool
}

type step struct {
	at time.Time // never before the last
	// idle says that no turn was open since the step before.
	idle bool
}

// span lasts from one moment to another. Until it has ended, it lasts to the end of the run.
type span struct {
	node     *node
	from, to int
	ended    bool
	// events counts what a drain has suppressed.
	events int
}

func (c *chart) advance(e view.Entry) {
	next := step{at: e.At, idle: !c.turnOpen}
	if n := len(c.steps); n > 0 && next.at.Before(c.steps[n-1].at) {
		next.at = c.steps[n-1].at
	}
	if e.Kind != view.Nothing {
		c.steps = append(c.steps, next)
	}
}

func (c *chart) now() int { return len(c.steps) - 1 }

func (c *chart) startTurn(n *node) {
	c.turns, c.turnOpen = append(c.turns, &span{node: n, from: c.now()}), true
}

func (c *chart) endTurn() {
	if c.turnOpen {
		c.end(c.turns[len(c.turns)-1])
	}
	c.turnOpen = false
}

func (c *chart) end(s *span) { s.to, s.ended = c.now(), true }

func (c *chart) startTask(n *node) {
	if c.running == nil {
		c.running = map[*view.Task]*span{}
	}
	s := &span{node: n, from: c.now()}
	c.tasks, c.running[n.Task] = append(c.tasks, s), s
}

func (c *chart) endTask(task *view.Task) {
	if s := c.running[task]; s != nil {
		c.end(s)
	}
}

// suppress extends the drain that a node shows.
func (c *chart) suppress(n *node) {
	if len(c.drain) == 0 || c.drain[len(c.drain)-1].node != n {
		from := c.now()
		if !c.turnOpen && len(c.turns) > 0 {
			from = c.turns[len(c.turns)-1].to
		}
		c.drain = append(c.drain, &span{node: n, from: from})
	}
	c.drain[len(c.drain)-1].events++
	c.end(c.drain[len(c.drain)-1])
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
func (c *chart) draw() *picture {
	spans, last := slices.Concat(c.turns, c.tasks, c.drain), 0
	if len(spans) == 0 {
		return nil
	}
	for _, s := range spans {
		if !s.ended {
			c.end(s)
		}
		last = max(last, s.to)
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
		p.Main = append(p.Main, barOf(s, view.ToneOf(t.Status()), t.ID+" "+t.Verdict(), t.ID+" "+t.Verdict()+" · "+t.Prompt))
	}
	for _, s := range c.tasks {
		task, tone := s.node.Task, text.Action
		if task.Info.Status == turns.StatusFailed {
			tone = text.Bad
		}
		p.Tasks = append(p.Tasks, lane{task.Name, barOf(s, tone, task.Info.Description, string(task.Info.Status)+" · "+task.Info.Description)})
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
