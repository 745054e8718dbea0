package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

func (p *Printer) event(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		p.sessionUpdated(b)
	case *turns.ProcessExited:
		if b.Reason != p.lastError {
			p.block("", dim, b.Reason)
		}
		p.lastError = ""
	case *turns.InputAccepted:
		if p.prompts[b.Input] = b; p.inTurn {
			p.row("", dim, "queued:", dim, promptText(b))
		}
	case *turns.InputJoined:
		p.block("", bold, "+ "+p.takePrompt(b.Input))
	case *turns.InputDropped:
		p.block("", yellow, "dropped ("+b.Reason+"): "+p.takePrompt(b.Input))
	case *turns.InterruptRequested:
		p.row("", yellow, "interrupt sent", plain, "")
	case *turns.TurnStarted:
		p.turnStarted(e, b)
	case *turns.TurnCompleted:
		p.turnCompleted(e, b)
	case *turns.ItemStarted:
		p.itemStarted(e, b.Item)
	case *turns.ItemDelta:
		p.delta(b)
	case *turns.ItemCompleted:
		p.itemCompleted(e, b.Item)
	case *turns.PlanUpdated:
		p.plan(e, b)
	case *turns.TaskStarted:
		p.taskCount++
		p.tasks[e.Task] = p.taskCount
		p.row("", cyan, p.taskName(e.Task)+" started in the background:", plain, b.Description)
	case *turns.TaskCompleted:
		p.row("", statusStyle(b.Status), p.taskName(e.Task)+" "+string(b.Status)+":", plain, cmp.Or(errorText(b.Error), b.Summary, b.Description))
		delete(p.tasks, e.Task)
	default:
		p.aside(e)
	}
}

// aside prints the events that are about the run, not its content.
func (p *Printer) aside(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.RequestOpened:
		p.row("", yellow, "? "+string(b.Kind)+":", plain, requestText(b))
	case *turns.RequestResolved:
		p.row("  ", dim, "→", yellow, string(b.Outcome))
	case *turns.LimitsUpdated:
		p.limits(b)
	case *turns.ProviderError:
		text := errorText(&b.Error)
		if b.WillRetry {
			text += fmt.Sprintf("; retry %d in %s", b.Attempt, duration(time.Duration(b.Error.RetryAfterMS)*time.Millisecond))
		}
		p.block("", yellow, "! "+text)
	case *turns.Notice:
		p.block("", yellow, words(b.Kind)+": "+b.Text)
		if len(b.Turns) > 0 {
			p.row("  ", dim, "abandoned:", dim, strings.Join(b.Turns, " "))
		}
	case *turns.DrainSuppressed:
		p.drain(b)
	case *turns.Diagnostic:
		where := "skipped:"
		if b.Line > 0 {
			where = fmt.Sprintf("skipped line %d:", b.Line)
		}
		p.row("", yellow, where, plain, b.Message)
		if b.Excerpt != "" {
			p.row("  ", dim, "", dim, b.Excerpt)
		}
	case *turns.Unknown:
		p.row("", dim, "unknown event:", dim, string(b.Type))
	}
}

func (p *Printer) sessionUpdated(b *turns.SessionUpdated) {
	old := p.session
	p.session = *b
	if old.PermissionMode != "" && old.PermissionMode != b.PermissionMode {
		p.row("", dim, "mode:", dim, b.PermissionMode)
	}
	if old.Model == b.Model && old.CWD == b.CWD && old.ProviderVersion == b.ProviderVersion {
		return
	}
	version := b.ProviderVersion
	if version != "" {
		version = "CLI " + version
	}
	p.row("", dim, "session:", dim, join(" · ", b.Model, version, b.CWD))
}

func promptText(in *turns.InputAccepted) string {
	switch {
	case in == nil || in.Text == "" && in.Attachments == nil:
		return "(prompt not recorded)"
	case in.RetryOf != "":
		return join(" ", "(retry)", in.Text, attached(in.Attachments))
	}
	return join(" ", in.Text, attached(in.Attachments))
}

func attached(list *turns.Attachments) string {
	if list == nil {
		return ""
	}
	var kinds []string
	for _, a := range *list {
		kinds = append(kinds, "["+cmp.Or(a.MediaType, a.Kind)+"]")
	}
	return strings.Join(kinds, " ")
}

func (p *Printer) takePrompt(id string) string {
	defer delete(p.prompts, id)
	return promptText(p.prompts[id])
}

func (p *Printer) turnStarted(e turns.Event, b *turns.TurnStarted) {
	prompts := []string{"(woken by the CLI)"}
	for i, id := range b.Inputs {
		prompts = append(prompts[:i], p.takePrompt(id))
	}
	p.gap()
	p.inTurn, p.turnStart, p.draining = true, e.At, false
	name := brief(e.Turn, minWidth) + "  "
	margin := p.paint(dim, "┌ "+name)
	p.preview(strings.Join(prompts, "\n"), p.room(name), func(line string) {
		p.line(margin + p.paint(bold, line))
		margin = p.margin(strings.Repeat(" ", columns(name)))
	})
}

func (p *Printer) turnCompleted(e turns.Event, b *turns.TurnCompleted) {
	if b.StructuredOutput != nil {
		p.block("", plain, "output: "+string(b.StructuredOutput))
	}
	verdict, facts := string(b.Status), []string{}
	if b.Error != nil {
		verdict += ": " + words(b.Error.Category)
	}
	if b.Local {
		facts = append(facts, "local")
	}
	if b.Undelivered {
		facts = append(facts, "undelivered")
	}
	if b.Cost != nil {
		facts = append(facts, dollars(*b.Cost))
	}
	if u := b.Usage; u != nil && u.Total() > 0 {
		facts = append(facts, tokens(u.Total()-u.Output)+" in, "+tokens(u.Output)+" out")
	}
	if took := e.At.Sub(p.turnStart); !p.turnStart.IsZero() && took >= 100*time.Millisecond {
		facts = append(facts, duration(took))
	}
	if n := len(b.RunningTasks); n > 0 {
		facts = append(facts, count(n, "task")+" running")
	}
	p.inTurn = false
	p.line(p.paint(dim, "└ ") + p.paint(statusStyle(b.Status), brief(verdict, p.room(""))) +
		p.paint(dim, strings.Join(append([]string{""}, facts...), " · ")))
	if b.Error != nil {
		p.lastError = b.Error.Message
		p.block("", red, b.Error.Message)
		if !b.Error.ResetsAt.IsZero() {
			p.block("", red, "The limit resets at "+instant(b.Error.ResetsAt)+".")
		}
	}
}

func statusStyle(s turns.Status) style {
	switch s {
	case turns.StatusCompleted:
		return green
	case turns.StatusFailed:
		return red
	}
	return yellow
}

func errorText(e *turns.Error) string {
	if e == nil {
		return ""
	}
	return words(e.Category) + ": " + e.Message
}

func requestText(b *turns.RequestOpened) string {
	if b.Tool == nil {
		return string(b.Raw)
	}
	if b.Tool.Plan != "" {
		return "plan: " + b.Tool.Plan
	}
	return b.Tool.Name + " " + subject(b.Tool)
}

func (p *Printer) taskName(id string) string {
	if n, open := p.tasks[id]; open {
		return fmt.Sprintf("task %d", n)
	}
	return "task"
}

func (p *Printer) plan(e turns.Event, b *turns.PlanUpdated) {
	var lines []string
	for _, step := range b.Steps {
		box := cmp.Or(map[string]string{"completed": "[x]", "in_progress": "[>]"}[step.Status], "[ ]")
		lines = append(lines, box+" "+cmp.Or(step.Text, "#"+step.ID))
	}
	if len(lines) > 0 {
		p.block(p.indent(e, b.Parent)+"  ", plain, strings.Join(lines, "\n"))
	}
}

// limits prints a change for the worse. In drain it says nothing that is new.
func (p *Printer) limits(b *turns.LimitsUpdated) {
	changed := b.Status != p.limit
	p.limit = b.Status
	switch {
	case !changed || !p.inTurn:
	case b.Overage != nil && b.Overage.InUse:
		p.row("", yellow, "usage limit reached; overage pays", plain, "")
	case b.Status == turns.LimitWarning:
		p.row("", yellow, "a usage limit is near", plain, "")
	}
}

func (p *Printer) drain(b *turns.DrainSuppressed) {
	if !p.draining && !p.inTurn {
		p.draining = true
		p.gap()
		p.row("", yellow, join(" after ", "suppressed", b.AfterTurn)+":", plain, "")
	}
	source, text := string(b.Source), join(": ", words(b.Kind), b.Text)
	if b.Source == turns.SourceTask {
		source = p.taskName(b.TaskID)
	}
	switch item := b.Item; {
	case b.Error != nil && b.Kind == turns.DrainResult:
		text = "ended, failed: " + words(b.Error.Category)
	case b.Kind == turns.DrainResult:
		text = "ended"
	case b.Error != nil:
		text = "! " + b.Error.Message
	case item == nil:
	case b.Kind == turns.DrainToolResult && item.Tool != nil:
		text = "→ " + item.Tool.Output
	case item.Tool != nil:
		text = item.Tool.Name + " " + subject(item.Tool)
	case item.Kind == turns.KindReasoning:
		text = "thinking: " + item.Text
	default:
		text = item.Text
	}
	if p.inTurn {
		source = "suppressed, " + source
	}
	p.row("┆ ", dim, source+":", dim, text)
}
