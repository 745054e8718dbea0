package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// scope is the turn or the task that an event belongs to; neither is the thread.
type scope struct {
	Turn string `json:"turn,omitempty"`
	Task string `json:"task,omitempty"`
}

func (t *Translator) emitIn(in scope, body turns.Body) {
	t.s.Seq++
	t.out = append(t.out, turns.Event{Seq: t.s.Seq, Turn: in.Turn, Task: in.Task, Body: body})
}

func (t *Translator) emit(body turns.Body) { t.emitIn(scope{}, body) }

// emitInTurn falls back on the thread if no turn is open.
func (t *Translator) emitInTurn(body turns.Body) { t.emitIn(scope{Turn: t.turnID()}, body) }

// emitDelta allocates the result and the body together, as most calls return
// just this one event.
func (t *Translator) emitDelta(itemID, text string) {
	both := &struct {
		events [1]turns.Event
		body   turns.ItemDelta
	}{body: turns.ItemDelta{ItemID: itemID, Text: text}}
	if t.out == nil {
		t.out = both.events[:0]
	}
	t.emitInTurn(&both.body)
}

func (t *Translator) diagnose(code turns.DiagnosticCode, message string) {
	t.emit(&turns.Diagnostic{Code: code, Message: message})
}

// full reports, with a diagnostic, that there is no room for one more.
func (t *Translator) full(count int, what string) bool {
	if count >= maxOpen {
		t.diagnose(turns.CodeTooMany, fmt.Sprintf("the limit of %d %s is reached", maxOpen, what))
	}
	return count >= maxOpen
}

func (t *Translator) flush() []turns.Event {
	out := t.out
	t.out = nil
	return out
}

// copyOf and copyItem keep the state out of reach of whoever holds an event.
func copyOf[T turns.Error | turns.Tool | turns.Money | int](p *T) *T {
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
		tool.Questions = slices.Clone(tool.Questions)
		for i := range tool.Questions {
			tool.Questions[i].Options = slices.Clone(tool.Questions[i].Options)
		}
	}
	return item
}
