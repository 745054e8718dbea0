package timeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// maxDepth keeps deeply nested agents on the screen.
const maxDepth = 6

func (p *Printer) depthOf(parent string) int {
	if depth, open := p.depth[parent]; open {
		return min(depth+1, maxDepth)
	}
	return 0
}

// indent sets a subagent's lines off from the main agent's.
func (p *Printer) indent(e turns.Event, parent string) string {
	indent := strings.Repeat("    ", p.depthOf(parent))
	if e.Task != "" {
		return "    " + p.taskName(e.Task) + ": " + indent
	}
	return indent
}

// subject is what a call is about.
func subject(t *turns.Tool) string {
	switch {
	case plans(t):
		return ""
	case len(t.Questions) > 0:
		return t.Questions[0].Text
	case t.Query != "" && t.URL == "":
		return join(" in ", t.Query, t.Path)
	}
	return cmp.Or(t.Command, t.URL, t.Path, t.Description, t.Prompt, string(t.Input))
}

// plans reports that a call's input and output say no more than the plan below it.
func plans(t *turns.Tool) bool {
	return t.Name == "TodoWrite" || t.Name == "TaskCreate" || t.Name == "TaskUpdate" || t.Name == "TaskList"
}

func (p *Printer) itemStarted(e turns.Event, item turns.Item) {
	switch indent := p.indent(e, item.Parent); {
	case item.Tool != nil:
		p.row(indent, cyan, item.Tool.Name, plain, subject(item.Tool))
		p.depth[item.ID], p.lastCall = p.depthOf(item.Parent), item.ID
	case item.Kind == turns.KindCompaction:
		p.row(indent, cyan, "Compacting", plain, "")
		p.lastCall = item.ID
	case item.Kind == turns.KindMessage && item.Parent == "" && e.Turn != "":
		p.live.begin(item.ID)
	}
}

func (p *Printer) itemCompleted(e turns.Event, item turns.Item) {
	indent, cut := p.indent(e, item.Parent), ""
	if item.Status != turns.StatusCompleted {
		cut = "(" + string(item.Status) + ")"
	}
	switch {
	case item.Tool != nil || item.Kind == turns.KindCompaction:
		p.returned(indent+"  ", item)
		delete(p.depth, item.ID)
	case p.finishLive(item):
		if cut != "" {
			p.row(indent, yellow, cut, plain, "")
		}
	case item.Kind == turns.KindReasoning && !p.opts.Full:
		p.row(indent, dim, "thinking:", dim, item.Text)
	case item.Kind == turns.KindReasoning:
		p.block(indent, dim, "thinking: "+item.Text)
	case item.Status == turns.StatusWithdrawn:
		p.row(indent, yellow, cut, dim, item.Text)
	default:
		p.block(indent, plain, join(" ", item.Text, cut))
	}
}

// returned prints how a call ended, and names it unless it is the line above.
func (p *Printer) returned(indent string, item turns.Item) {
	tool := cmp.Or(item.Tool, &turns.Tool{Name: "Compacting"})
	verdict, s, output := "", dim, cmp.Or(errorText(item.Error), tool.Output)
	switch {
	case tool.ExitCode != nil && *tool.ExitCode != 0:
		verdict, s = fmt.Sprintf("exit %d", *tool.ExitCode), red
	case item.Status != turns.StatusCompleted:
		verdict, s = string(item.Status), statusStyle(item.Status)
	case item.Kind == turns.KindFileChange:
		output = changes(tool.Edits)
	case item.Kind == turns.KindFileRead && !p.opts.Full && output != "":
		output = count(lineCount(output), "line")
	case output == "" || plans(tool) || strings.HasPrefix(output, "Async agent launched"):
		return // the line of its plan or its task says it
	}
	if p.lastCall != item.ID {
		verdict = join(", ", join(" ", tool.Name, brief(subject(tool), minWidth)), verdict)
	}
	if verdict != "" && output != "" {
		verdict += ":"
	}
	if label := join(" ", "→", verdict); p.opts.Full && output != "" {
		p.row(indent, s, label, dim, "")
		p.block(indent+"  ", dim, output)
	} else {
		p.row(indent, s, label, dim, output)
	}
}

func changes(edits []turns.Edit) string {
	var added, removed int
	for _, edit := range edits {
		added, removed = added+lineCount(edit.New), removed+lineCount(edit.Old)
	}
	return fmt.Sprintf("+%d -%d lines", added, removed)
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
