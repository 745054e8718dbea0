package timeline

import (
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/turns"
)

func (p *Printer) entry(e view.Entry) {
	if e.Detail && !p.opts.Full {
		return
	}
	switch e.Kind {
	case view.TurnStart:
		p.turnStart(e.Turn)
	case view.TurnEnd:
		p.turnEnd(e.Turn)
	case view.Joined:
		p.block("", e.Tone, "+ "+e.Text)
	case view.Message, view.Thinking:
		p.message(p.indent(e), e.Item)
	case view.CallStart:
		p.fittedRow(p.indent(e), text.Action, e.Call.Item.Tool.Name, text.Plain, e.Call.Brief)
		p.lastCall = e.Call
	case view.CallEnd:
		p.callEnd(p.indent(e)+"  ", e.Call)
	case view.Plan:
		p.block(p.indent(e)+"  ", text.Plain, e.Text)
	case view.TaskStart, view.TaskEnd, view.Remark:
		p.remark(e)
	case view.Reply:
		p.row("  ", e.Tone, e.Label, text.Plain, e.Text)
	case view.Notice:
		p.block("", e.Tone, e.Text)
	case view.Drain:
		p.drain(e)
	}
}

// indent sets a subagent's lines off from the main agent's, and leaves most of the line for them.
func (p *Printer) indent(e view.Entry) string {
	const roomyWidth = 60
	step := "    "
	if p.opts.Width() < roomyWidth {
		step = " "
	}
	var indent string
	if e.Task != nil {
		indent = step + e.Task.Name + ": "
	}
	if e.Parent != nil {
		indent += strings.Repeat(step, e.Parent.Depth+1)
	}
	return text.Head(indent, p.opts.Width()*2/5)
}

func (p *Printer) remark(e view.Entry) {
	tone := text.Plain
	if e.Tone == text.Quiet {
		tone = text.Quiet
	}
	p.row("", e.Tone, e.Label, tone, e.Text)
}

func (p *Printer) turnStart(t *view.Turn) {
	p.gap()
	p.draining = false
	if !t.Began.IsZero() {
		p.line(p.paint(text.Quiet, text.Brief(text.Instant(t.Began.In(p.opts.Zone)), p.opts.Width())))
	}
	name := text.Brief(t.ID, p.opts.Width()/4) + "  "
	margin := p.paint(text.Quiet, "┌ "+name)
	p.preview(t.Prompt, p.room(name), func(line string) {
		p.line(margin + p.paint(text.Strong, line))
		margin = p.margin(strings.Repeat(" ", text.Columns(name)))
	})
}

func (p *Printer) turnEnd(t *view.Turn) {
	if t.End.StructuredOutput != nil {
		p.block("", text.Plain, "output: "+string(t.End.StructuredOutput))
	}
	p.inTurn = false
	verdict := text.Brief(t.Verdict(), p.room(""))
	for i, line := range text.Flow(p.room(""), append([]string{verdict}, t.Facts()...)...) {
		if i == 0 {
			p.line(p.paint(text.Quiet, "└ ") + p.paint(view.ToneOf(t.Status()), verdict) + p.paint(text.Quiet, strings.TrimPrefix(line, verdict)))
		} else {
			p.line(p.margin(line))
		}
	}
	if failure := t.End.Error; failure != nil {
		p.block("", text.Bad, failure.Message)
		if reset := view.Reset(failure, p.opts.Zone); reset != "" {
			p.block("", text.Bad, reset)
		}
	}
}

func (p *Printer) message(indent string, item *turns.Item) {
	var cut string
	if item.Status != turns.StatusCompleted {
		cut = "(" + string(item.Status) + ")"
	}
	switch {
	case p.finishLive(item):
		if cut != "" {
			p.row(indent, text.Warning, cut, text.Plain, "")
		}
	case item.Kind == turns.KindReasoning && !p.opts.Full:
		p.row(indent, text.Quiet, "thinking:", text.Quiet, item.Text)
	case item.Kind == turns.KindReasoning:
		p.block(indent, text.Quiet, "thinking: "+item.Text)
	case item.Status == turns.StatusWithdrawn:
		p.row(indent, text.Warning, cut, text.Quiet, item.Text)
	default:
		p.block(indent, text.Plain, text.Join(" ", item.Text, cut))
	}
}

// callEnd names the call unless it is the line above.
func (p *Printer) callEnd(indent string, call *view.Call) {
	var diff []view.Line
	verdict, tone, output := call.Verdict().Text, call.Verdict().Tone, call.Output()
	switch {
	case verdict != "":
	case call.Item.Kind == turns.KindFileChange:
		diff = view.Diff(call.Item.Tool.Edits)
		output = view.Changes(diff)
	case output == "":
		return
	case call.Item.Kind == turns.KindFileRead && !p.opts.Full:
		output = text.Count(strings.Count(strings.TrimSuffix(output, "\n"), "\n")+1, "line")
	}
	if p.lastCall != call {
		verdict = text.Join(", ", text.Join(" ", call.Item.Tool.Name, call.Brief(p.opts.Width()/4)), verdict)
	}
	if verdict != "" && output != "" {
		verdict += ":"
	}
	label := text.Join(" ", "→", verdict)
	if !p.opts.Full || output == "" {
		p.row(indent, tone, label, text.Quiet, output)
		return
	}
	p.row(indent, tone, label, text.Quiet, "")
	p.block(indent+"  ", text.Quiet, output)
	for _, line := range diff {
		p.block(indent+"  ", line.Tone, line.Text)
	}
}

func (p *Printer) drain(e view.Entry) {
	switch {
	case p.inTurn:
		e.Label = "suppressed, " + e.Label
	case !p.draining:
		p.draining = true
		p.gap()
		p.row("", text.Warning, p.thread.DrainHeading()+":", text.Plain, "")
	}
	p.row("┆ ", e.Tone, e.Label, e.Tone, e.Text)
}
