package view

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Thread is a thread as of one event. The zero value is ready for the first. It is not safe for concurrent use.
// It shares memory with the events, and changes none of them.
type Thread struct {
	Head
	// Queued has the prompts that are in no turn yet, and Requests those that wait for an answer. The oldest comes first.
	Queued   []*Prompt  `json:"queued"`
	Requests []*Request `json:"requests"`
	// Before and DrainBefore are a turn's After and Drain, for what came before the first turn.
	Before      []*Entry `json:"before,omitempty"`
	DrainBefore []*Entry `json:"drain_before,omitempty"`
	Turns       []*Turn  `json:"turns"`

	// OpenOnly keeps only the last turn, and puts no entry in any list, so that the view does not grow with
	// the thread. It is for whatever shows each [Change] once, or wants only the head.
	OpenOnly bool `json:"-"`

	open *openThings
}

// Head is the part of a thread that belongs to no turn, and stays small.
type Head struct {
	// Seq is the number of the last event. Follow the thread from there.
	Seq int64 `json:"seq"`
	// Title is the start of the first prompt that is no slash command. HasTitle says that there has been
	// one. Until then it is that of the first command, if any.
	Title    string `json:"title,omitempty"`
	HasTitle bool   `json:"has_title,omitempty"`
	// Began and Latest are the times of the first event, and of the latest but for deltas. They are zero if none has a time.
	Began  time.Time `json:"began,omitzero"`
	Latest time.Time `json:"latest,omitzero"`
	// LastTurn is the id of the latest turn to have started.
	LastTurn string `json:"last_turn,omitempty"`
	// Outcome is how the last turn that asked a model has ended. A local command leaves a failure before it standing.
	Outcome Outcome              `json:"outcome,omitzero"`
	Session turns.SessionUpdated `json:"session,omitzero"`
	Limits  turns.LimitsUpdated  `json:"limits,omitzero"`
	// Plan is the main agent's, and Tasks has those that run.
	Plan   []turns.Step `json:"plan"`
	Tasks  []*Task      `json:"tasks"`
	Totals Totals       `json:"totals"`
}

// Outcome is how a turn has ended.
type Outcome struct {
	Status turns.Status `json:"status,omitempty"`
	// Error is set if it failed, and says when a limit resets.
	Error *turns.Error `json:"error,omitempty"`
}

// Totals is what a whole thread has come to, whichever of its turns a view holds.
type Totals struct {
	// Turns includes the one that is open.
	Turns       int `json:"turns"`
	Completed   int `json:"completed"`
	Failed      int `json:"failed"`
	Interrupted int `json:"interrupted"`
	Tasks       int `json:"tasks"`
	// Dropped counts inputs, Suppressed the events of drain, and Skipped the diagnostics.
	Dropped    int `json:"dropped"`
	Suppressed int `json:"suppressed"`
	Skipped    int `json:"skipped"`
	// Usage is that of all models. HasCost is false until a cost has been reported. The rest is as in [turns.UsageUpdated].
	Usage         turns.Usage `json:"usage"`
	HasCost       bool        `json:"has_cost,omitempty"`
	Cost          turns.Money `json:"cost_usd"`
	DrainCost     turns.Money `json:"drain_cost_usd,omitempty"`
	Partial       bool        `json:"partial,omitempty"`
	ContextUsed   int64       `json:"context_used,omitempty"`
	ContextWindow int64       `json:"context_window,omitempty"`
}

// Turn is one turn, and what came between it and the next.
type Turn struct {
	ID string `json:"id"`
	// Seq is the number of the event that started it, and EndSeq of the one that ended it.
	Seq    int64 `json:"seq"`
	EndSeq int64 `json:"end_seq,omitempty"`
	// Status is running until it has an End.
	Status turns.Status `json:"status"`
	Began  time.Time    `json:"began,omitzero"`
	Ended  time.Time    `json:"ended,omitzero"`
	// Prompts are those that it started with. It has none if the provider woke by itself. One that joined it is an entry.
	Prompts []*Prompt `json:"prompts"`
	// End has its error, its cost and the rest.
	End *turns.TurnCompleted `json:"end,omitempty"`
	// Abandoned says that the conversation was rewound to before it.
	Abandoned bool `json:"abandoned,omitempty"`

	// Entries is what happened in it, and After what has happened since its end.
	Entries []*Entry `json:"entries,omitzero"`
	After   []*Entry `json:"after,omitempty"`
	// Drain is what was suppressed before the next turn began. Nobody asked for it, so do not show it as an answer.
	Drain []*Entry `json:"drain,omitempty"`
}

// Prompt is an input. It has only its id if its event is not known.
type Prompt struct {
	Seq int64     `json:"seq,omitempty"`
	At  time.Time `json:"at,omitzero"`
	turns.InputAccepted
}

// Request is a permission, a question or another request for an answer. It has its Raw form only if it has no Tool.
type Request struct {
	Seq int64 `json:"seq"`
	turns.RequestOpened
	// Call is the id of the entry of the call that it is about, also if that is in drain.
	Call string `json:"call,omitempty"`
	// Outcome is empty while it waits.
	Outcome turns.Outcome `json:"outcome,omitempty"`
}

// Task is work in the background. An agent that is resumed is a further task with the same ID.
type Task struct {
	ID  string `json:"id"`
	Seq int64  `json:"seq"`
	// Number counts the thread's tasks from 1.
	Number int `json:"number"`
	turns.TaskInfo
}

// OpenTurn returns the turn that is running, or nil between turns.
func (t *Thread) OpenTurn() *Turn {
	if last := t.lastTurn(); last != nil && last.End == nil {
		return last
	}
	return nil
}

// HasPromptToStart reports whether a prompt is queued whose priority is not "later".
func (t *Thread) HasPromptToStart() bool {
	return slices.ContainsFunc(t.Queued, func(p *Prompt) bool { return p.Priority != turns.PriorityLater })
}

func (t *Thread) lastTurn() *Turn {
	if len(t.Turns) == 0 {
		return nil
	}
	return t.Turns[len(t.Turns)-1]
}

// KeepLast forgets all but the last count turns, and keeps at least one. What later happens in the others, as
// in a task that one of them began, shows only in the head.
func (t *Thread) KeepLast(count int) {
	if extra := len(t.Turns) - max(count, 1); extra > 0 {
		t.Turns, t.Before, t.DrainBefore = slices.Delete(t.Turns, 0, extra), nil, nil
	}
}
