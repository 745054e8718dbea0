package timeline

import (
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// change prints what an event has done, if that is worth a line.
func (p *Printer) change(e turns.Event, c view.Change) {
	switch e.Body.(type) {
	case *turns.InputAccepted:
		if queued := p.thread.Queued; p.inTurn {
			p.remark(show.Remark{Tone: text.Quiet, Label: "queued:", Text: show.PromptText(queued[len(queued)-1])})
		}
	case *turns.TurnStarted:
		p.turnStart(c.Turns[0])
	case *turns.TurnCompleted:
		p.turnEnd(c.Turns[0])
	case *turns.TaskUpdated:
	case *turns.DrainSuppressed:
		p.drain(c.Entries[0])
	default:
		if len(c.Entries) > 0 && c.Entries[0].Source == "" {
			p.entry(c.Entries[0], e.Type() == turns.TypeItemStarted)
		}
	}
}

func (p *Printer) entry(e *view.Entry, isStart bool) {
	switch e.Kind {
	case view.KindMessage, view.KindReasoning:
		if !isStart {
			p.message(p.indent(e), e.Item)
		}
	case view.KindCall, view.KindCompaction:
		if isStart {
			p.callStart(p.indent(e), text.Action, text.Plain, e)
		} else {
			p.callEnd(p.indent(e)+"  ", e)
		}
	case view.KindPrompt:
		p.block("", text.Strong, "+ "+show.PromptText(e.Prompt))
	case view.KindPlan:
		p.block(p.indent(e)+"  ", text.Plain, p.remarkOf(e).Text)
	case view.KindRequest:
		p.request(e)
	case view.KindNotice:
		p.notice(e)
	default:
		p.remark(p.remarkOf(e))
	}
}

func (p *Printer) remarkOf(e *view.Entry) show.Remark { return show.RemarkOf(e, p.thread.Session.CWD) }

// indent sets a subagent's lines off from the main agent's, and leaves most of the line for them.
func (p *Printer) indent(e *view.Entry) string {
	const roomyWidth = 60
	step := "    "
	if p.opts.Width() < roomyWidth {
		step = " "
	}
	var indent string
	if e.TaskNumber > 0 {
		indent = step + show.TaskName(e) + ": "
	}
	return p.fitIndent(indent + strings.Repeat(step, min(e.Depth, p.opts.Width())))
}

func (p *Printer) fitIndent(indent string) string { return text.Head(indent, p.opts.Width()*2/5) }

func (p *Printer) remark(r show.Remark) {
	switch {
	case r.Label == "":
		p.block("", r.Tone, r.Text)
	case r.Tone == text.Quiet:
		p.row("", r.Tone, r.Label, text.Quiet, r.Text)
	default:
		p.row("", r.Tone, r.Label, text.Plain, r.Text)
	}
}

// notice gives a compaction's summary one line, unless everything is asked for.
func (p *Printer) notice(e *view.Entry) {
	if r := p.remarkOf(e); show.IsSummary(e) && p.opts.Full {
		p.block("", r.Tone, r.Label+" "+r.Text)
	} else {
		p.remark(r)
	}
}

// request names one again with its outcome, unless it is the line above.
func (p *Printer) request(e *view.Entry) {
	asked, outcome := p.remarkOf(e), "→ "+string(e.Request.Outcome)
	switch {
	case asked.Detail && !p.opts.Full:
	case e.Request.Outcome == "":
		p.remark(asked)
		p.above = e
	case p.above == e || asked.Text == "":
		p.row("  ", text.Warning, outcome, text.Plain, "")
	default:
		p.row("  ", text.Warning, outcome+":", text.Plain, asked.Text)
	}
}

func (p *Printer) turnStart(t *view.Turn) {
	p.gap()
	p.draining = false
	if !t.Began.IsZero() {
		p.line(p.paint(text.Quiet, text.Brief(text.Instant(t.Began.In(p.opts.Zone)), p.opts.Width())))
	}
	name := text.Brief(t.ID, p.opts.Width()/4) + "  "
	margin := p.paint(text.Quiet, "┌ "+name)
	p.preview(show.Prompts(t), p.room(name), func(line string) {
		p.line(margin + p.paint(text.Strong, line))
		margin = p.margin(strings.Repeat(" ", text.Columns(name)))
	})
}

func (p *Printer) turnEnd(t *view.Turn) {
	if t.End.StructuredOutput != nil {
		p.block("", text.Plain, "output: "+string(t.End.StructuredOutput))
	}
	p.inTurn = false
	verdict := text.Brief(show.Verdict(t), p.room(""))
	for i, line := range text.Flow(p.room(""), append([]string{verdict}, show.TurnFacts(t)...)...) {
		if i == 0 {
			p.line(p.paint(text.Quiet, "└ ") + p.paint(show.ToneOf(t.Status), verdict) + p.paint(text.Quiet, strings.TrimPrefix(line, verdict)))
		} else {
			p.line(p.margin(line))
		}
	}
	if failure := t.End.Error; failure != nil {
		p.block("", text.Bad, failure.Message)
		if reset := show.Reset(failure, p.opts.Zone); reset != "" {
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

func (p *Printer) callStart(indent string, nameTone, tone text.Tone, e *view.Entry) {
	call := show.CallOf(e, p.thread.Session.CWD)
	p.fittedRow(indent, nameTone, call.Tool.Name, tone, call.Brief)
	p.above = e
}

// callEnd names the call unless it is the line above.
func (p *Printer) callEnd(indent string, e *view.Entry) {
	call := show.CallOf(e, p.thread.Session.CWD)
	files := strings.Join(call.Attachments(), ", ")
	var diff []show.Line
	verdict, tone, output := call.Verdict().Text, call.Verdict().Tone, call.Output()
	switch {
	case verdict != "":
	case e.Item.Kind == turns.KindFileChange:
		diff = show.Diff(call.Tool)
		output = show.Changes(call.Tool, diff)
	case output == "" && files == "":
		return
	case output == "":
		output, files = files, ""
	case e.Item.Kind == turns.KindFileRead && !p.opts.Full:
		output = text.Count(strings.Count(strings.TrimSuffix(output, "\n"), "\n")+1, "line")
	}
	if p.above != e {
		verdict = text.Join(", ", text.Join(" ", call.Tool.Name, call.Brief(p.opts.Width()/4)), verdict)
	}
	if verdict != "" && output != "" {
		verdict += ":"
	}
	label := text.Join(" ", "→", verdict)
	if !p.opts.Full || output == "" {
		p.row(indent, tone, label, text.Quiet, output)
		if e.Item.Kind == turns.KindCommand || tone == text.Bad {
			p.ending(indent+"  ", output)
		}
	} else {
		p.row(indent, tone, label, text.Quiet, "")
		p.block(indent+"  ", text.Quiet, output)
		for _, line := range diff {
			p.block(indent+"  ", line.Tone, line.Text)
		}
	}
	if files != "" {
		p.block(indent+"  ", text.Quiet, files)
	}
}

func (p *Printer) drain(e *view.Entry) {
	whose := show.Whose(e)
	switch {
	case p.inTurn:
		whose = "suppressed, " + whose
	case !p.draining:
		p.draining = true
		p.gap()
		p.row("", text.Warning, show.DrainHeading(p.thread.LastTurn)+":", text.Plain, "")
	}
	switch indent := p.fitIndent("┆ " + whose + " "); {
	case e.Item == nil:
		p.row("┆ ", text.Quiet, whose, text.Quiet, p.remarkOf(e).Text)
	case e.Kind != view.KindCall:
		p.row("┆ ", text.Quiet, whose, text.Quiet, show.SuppressedText(e).Text)
	case e.IsRunning():
		p.callStart(indent, text.Quiet, text.Quiet, e)
	default:
		p.callEnd(indent, e)
	}
}
