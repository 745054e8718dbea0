// Package output numbers and collects the events of one call. A [Writer] is all that the other
// rooms are given of the translator: they can add events with it, and change nothing else.
package output

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// TurnPrefix comes before the number in a turn's id.
const TurnPrefix = "t"

// TurnID names a thread's nth turn.
func TurnID(n int64) string { return TurnPrefix + strconv.FormatInt(n, 10) }

// RaiseCounter raises a counter to the number in an id that it may have issued.
func RaiseCounter(counter *int64, id, prefix string) {
	digits, ours := strings.CutPrefix(id, prefix)
	if n, err := strconv.ParseInt(digits, 10, 48); ours && err == nil {
		*counter = max(*counter, n)
	}
}

// Scope is the turn or the task that an event belongs to. The zero value is the thread.
type Scope struct {
	Turn string `json:"turn,omitempty"`
	Task string `json:"task,omitempty"`
}

// Buffer holds the events of the call in progress.
type Buffer struct {
	// Seq is the number of the last event.
	Seq    int64
	events []turns.Event
}

// Flush hands the events over.
func (b *Buffer) Flush() []turns.Event {
	events := b.events
	b.events = nil
	return events
}

// Writer adds events to a buffer. It is good until a turn starts or ends.
type Writer struct {
	Buffer *Buffer
	// Turn is the open turn, or else the thread. TurnCount includes that turn.
	Turn      Scope
	TurnCount int64
	// InDrain is the gate's answer: nothing new may be shown.
	InDrain bool
	// FromSubagent says that a subagent printed the line, and SubagentTask which, if that is known.
	FromSubagent bool
	SubagentTask string
}

// EmitIn gives an event of a turn or a task.
func (w Writer) EmitIn(in Scope, body turns.Body) {
	b := w.Buffer
	b.Seq++
	b.events = append(b.events, turns.Event{Seq: b.Seq, Turn: in.Turn, Task: in.Task, Body: body})
}

// Emit gives an event of the thread.
func (w Writer) Emit(body turns.Body) { w.EmitIn(Scope{}, body) }

// EmitInTurn falls back on the thread if no turn is open.
func (w Writer) EmitInTurn(body turns.Body) { w.EmitIn(w.Turn, body) }

// EmitDelta allocates the list and the body together, as most calls return just this one event.
func (w Writer) EmitDelta(itemID, text string) {
	both := &struct {
		events [1]turns.Event
		body   turns.ItemDelta
	}{body: turns.ItemDelta{ItemID: itemID, Text: text}}
	if w.Buffer.events == nil {
		w.Buffer.events = both.events[:0]
	}
	w.EmitInTurn(&both.body)
}

// ReportError gives a provider.error in the open turn, unless failure is nil.
func (w Writer) ReportError(failure *turns.Error) {
	if failure != nil {
		w.EmitInTurn(&turns.ProviderError{Error: *failure})
	}
}

// Diagnose reports bad input, by a format that quotes one id or name.
func (w Writer) Diagnose(code turns.DiagnosticCode, format, name string) {
	w.Emit(&turns.Diagnostic{Code: code, Message: fmt.Sprintf(format, name)})
}

// ReportFull says that something was left out for lack of room.
func (w Writer) ReportFull(limit int, what string) {
	w.Emit(&turns.Diagnostic{Code: turns.CodeTooMany, Message: fmt.Sprintf("the limit of %d %s is reached", limit, what)})
}

// Suppress reports what is not shown, with whose it was and which turn it followed.
func (w Writer) Suppress(drain turns.DrainSuppressed) {
	if w.FromSubagent {
		drain.Source, drain.TaskID = turns.SourceTask, w.SubagentTask
	}
	drain.Source = cmp.Or(drain.Source, turns.SourceWake)
	ended := w.TurnCount
	if w.Turn != (Scope{}) {
		ended--
	}
	if ended > 0 {
		drain.AfterTurn = TurnID(ended)
	}
	w.Emit(&drain)
}

// ShowNotice shows a notice, or in drain suppresses it as the given kind.
func (w Writer) ShowNotice(n turns.Notice, as turns.DrainKind) {
	if w.InDrain {
		w.Suppress(turns.DrainSuppressed{Kind: as, Text: n.Text})
		return
	}
	w.EmitInTurn(&n)
}

// Copy keeps the state out of reach of whoever holds an event. It returns nil for nil.
func Copy[T turns.Error | turns.Tool | turns.Workflow | turns.Money | int](p *T) *T {
	if p == nil {
		return nil
	}
	c := *p
	return &c
}
