package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// maxOpen bounds each of the open items, tasks, requests and pending inputs, so
// that a stream which never closes anything cannot exhaust the host.
const maxOpen = 10_000

// scope is the turn or the task that an event belongs to. The zero value is the thread.
type scope struct {
	turn, task string
}

// output numbers events, and collects those of the call in progress.
type output struct {
	seq    int64
	events []turns.Event
}

func (o *output) emitIn(in scope, body turns.Body) {
	o.seq++
	o.events = append(o.events, turns.Event{Seq: o.seq, Turn: in.turn, Task: in.task, Body: body})
}

func (o *output) emit(body turns.Body) { o.emitIn(scope{}, body) }

// emitDelta allocates the list and the body together, as most calls return just
// this one event.
func (o *output) emitDelta(in scope, itemID, text string) {
	both := &struct {
		events [1]turns.Event
		body   turns.ItemDelta
	}{body: turns.ItemDelta{ItemID: itemID, Text: text}}
	if o.events == nil {
		o.events = both.events[:0]
	}
	o.emitIn(in, &both.body)
}

func (o *output) diagnose(code turns.DiagnosticCode, message string) {
	o.emit(&turns.Diagnostic{Code: code, Message: message})
}

func (o *output) reportFull(limit int, what string) {
	o.diagnose(turns.CodeTooMany, fmt.Sprintf("the limit of %d %s is reached", limit, what))
}

func (o *output) flush() []turns.Event {
	events := o.events
	o.events = nil
	return events
}

// copyOf, copyItem and copyTask keep the state out of reach of whoever holds an event.
func copyOf[T turns.Error | turns.Tool | turns.Workflow | turns.Money | int](p *T) *T {
	if p == nil {
		return nil
	}
	c := *p
	return &c
}

func copyItem(item turns.Item) turns.Item {
	item.Error, item.Tool = copyOf(item.Error), copyOf(item.Tool)
	if tool := item.Tool; tool != nil {
		tool.Input, tool.Edits, tool.ExitCode = slices.Clone(tool.Input), slices.Clone(tool.Edits), copyOf(tool.ExitCode)
		tool.Questions, tool.Links = slices.Clone(tool.Questions), slices.Clone(tool.Links)
		for i := range tool.Questions {
			q := &tool.Questions[i]
			q.Options, q.Descriptions = slices.Clone(q.Options), slices.Clone(q.Descriptions)
		}
	}
	return item
}

func copyTask(info turns.TaskInfo) turns.TaskInfo {
	info.Error, info.Workflow = copyOf(info.Error), copyOf(info.Workflow)
	if info.Workflow != nil {
		info.Workflow.Phases = slices.Clone(info.Workflow.Phases)
	}
	return info
}
