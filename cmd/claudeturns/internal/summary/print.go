package summary

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Layout says how to print. A Width of zero has no limit.
type Layout struct {
	Width  int
	Colour text.Colour
	Zone   *time.Location
}

const (
	// A prompt gets the room that the other columns leave, within these bounds.
	narrowestPrompt, widestPrompt = 20, 40
	gap                           = "  "
)

var headings = []string{"WHEN", "OK", "FAILED", "INTERRUPTED", "TOKENS", "COST", "SUPPRESSED", "LAST FAILURE", "PROMPT", "FILE"}

// These are places in headings.
const (
	firstNumber, lastNumber = 1, 6
	failureColumn           = 7
	promptColumn            = 8
	fileColumn              = 9
)

// Lines is a table, or on a narrow terminal a paragraph for each row, and then the totals.
func (l Layout) Lines(rows []*Row, sum Sum) []string {
	lines := l.table(rows)
	if lines == nil {
		for _, r := range rows {
			lines = append(lines, l.paragraph(r)...)
		}
	}
	width := cmp.Or(l.Width, math.MaxInt)
	for _, line := range text.Flow(width, append([]string{text.Count(sum.Threads, "thread")}, show.AllFacts(sum.Totals)...)...) {
		lines = append(lines, l.Colour.Paint(text.Strong, line))
	}
	if failures := sum.failures(); failures != nil {
		failures[0] = "failures: " + failures[0]
		lines = append(lines, text.Flow(width, failures...)...)
	}
	if sum.HasCost && sum.Unpriced > 0 {
		lines = append(lines, text.Flow(width, "not in the cost: "+text.Count(sum.Unpriced, "thread")+" that reported none")...)
	}
	if sum.InheritedTurns > 0 {
		lines = append(lines, text.Flow(width, "counted once: "+text.Count(sum.InheritedTurns, "turn")+" that forks or copies repeat")...)
	}
	return lines
}

func (l Layout) when(r *Row) string {
	if r.Began.IsZero() {
		return ""
	}
	return r.Began.In(l.Zone).Format("2006-01-02 15:04")
}

func (l Layout) cells(r *Row) []string {
	number := func(n int) string { return strings.TrimSpace(text.Some(n, "")) }
	var more, cost, suppressed, failure string
	if r.Partial {
		more = "+"
	}
	if r.HasCost {
		cost = text.Dollars(r.Cost) + more
	}
	if suppressed = number(r.Suppressed); r.DrainCost > 0 {
		suppressed += " (" + text.Dollars(r.DrainCost) + ")"
	}
	if r.LastFailure != nil {
		failure = text.Brief(text.Words(r.LastFailure.Category), narrowestPrompt)
	}
	return []string{
		l.when(r), strconv.Itoa(r.Completed), number(r.Failed), number(r.Interrupted), text.Tokens(r.Usage.Total()) + more, cost, suppressed, failure,
		text.Brief(r.Prompt, widestPrompt), text.BriefPath(r.File, math.MaxInt),
	}
}

// table returns nil if there is no room for one. A file that has no room beside its row goes below it.
func (l Layout) table(rows []*Row) (lines []string) {
	all, widths := [][]string{headings}, make([]int, len(headings))
	for _, r := range rows {
		all = append(all, l.cells(r))
	}
	for _, cells := range all {
		for i, cell := range cells {
			widths[i] = max(widths[i], text.Columns(cell))
		}
	}
	room := cmp.Or(l.Width, math.MaxInt)
	for _, width := range widths[:promptColumn] {
		room -= width + len(gap)
	}
	if len(rows) == 0 || room < narrowestPrompt {
		return nil
	}
	widths[promptColumn] = min(widths[promptColumn], room)
	fileFits := room >= widths[promptColumn]+len(gap)+widths[fileColumn]
	for i, cells := range all {
		tone := text.Quiet
		if i > 0 {
			tone, cells[promptColumn] = rows[i-1].failureTone(), text.Brief(rows[i-1].Prompt, widths[promptColumn])
		}
		line := l.aligned(cells[:fileColumn], widths, tone)
		if fileFits {
			line += l.Colour.Paint(text.Quiet, cells[fileColumn])
		}
		lines = append(lines, strings.TrimRight(line, " "))
		if !fileFits && i > 0 {
			lines = append(lines, l.fileLine(rows[i-1]))
		}
	}
	return append(lines, "")
}

func (l Layout) aligned(cells []string, widths []int, failureTone text.Tone) string {
	var line strings.Builder
	for i, cell := range cells {
		padding := strings.Repeat(" ", widths[i]-text.Columns(cell))
		switch {
		case i >= firstNumber && i <= lastNumber:
			cell, padding = padding+cell, ""
		case i == failureColumn:
			cell = l.Colour.Paint(failureTone, cell)
		}
		line.WriteString(cell + padding + gap)
	}
	return line.String()
}

// failureTone is milder for a thread that went on after its failure.
func (r *Row) failureTone() text.Tone {
	if r.LastStatus == turns.StatusFailed {
		return text.Bad
	}
	return text.Warning
}

func (l Layout) fileLine(r *Row) string {
	return gap + l.Colour.Paint(text.Quiet, text.BriefPath(r.File, l.Width-len(gap)))
}

func (l Layout) paragraph(r *Row) []string {
	lines := []string{l.Colour.Paint(text.Strong, text.Brief(text.Join(" · ", l.when(r), r.Prompt), l.Width)), l.fileLine(r)}
	for _, line := range text.Flow(l.Width-len(gap), show.AllFacts(r.Totals)...) {
		lines = append(lines, gap+line)
	}
	if r.LastFailure != nil {
		lines = append(lines, gap+l.Colour.Paint(r.failureTone(), text.Brief(show.ErrorText(r.LastFailure), l.Width-len(gap))))
	}
	return append(lines, "")
}

type jsonRow struct {
	File      string    `json:"file"`
	SessionID string    `json:"session_id"`
	Began     time.Time `json:"began,omitzero"`
	Latest    time.Time `json:"latest,omitzero"`
	Prompt    string    `json:"prompt"`
	jsonTotals
	Partial     bool         `json:"partial"`
	LastStatus  turns.Status `json:"last_status,omitempty"`
	LastFailure *turns.Error `json:"last_failure,omitempty"`
	Inherited   *jsonTotals  `json:"inherited,omitempty"`
}

type jsonTotals struct {
	Turns       int          `json:"turns"`
	Completed   int          `json:"completed"`
	Failed      int          `json:"failed"`
	Interrupted int          `json:"interrupted"`
	Suppressed  int          `json:"suppressed"`
	Usage       turns.Usage  `json:"usage"`
	Cost        *turns.Money `json:"cost_usd"`
	DrainCost   turns.Money  `json:"drain_cost_usd"`
}

func jsonTotalsOf(t view.Totals, hasCost bool) *jsonTotals {
	totals := &jsonTotals{t.Turns, t.Completed, t.Failed, t.Interrupted, t.Suppressed, t.Usage, nil, t.DrainCost}
	if hasCost {
		totals.Cost = &t.Cost
	}
	return totals
}

// JSON returns the row as one object.
func (r *Row) JSON() ([]byte, error) {
	row := jsonRow{r.File, r.SessionID, r.Began, r.Latest, r.Prompt, *jsonTotalsOf(r.Totals, r.HasCost), r.Partial, r.LastStatus, r.LastFailure, nil}
	if r.Inherited.Turns > 0 {
		row.Inherited = jsonTotalsOf(r.Inherited, r.HasCost)
	}
	encoded, err := json.Marshal(row)
	return text.SafeJSON(encoded), err
}
