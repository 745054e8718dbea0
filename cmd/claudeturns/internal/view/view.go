// Package view folds the events of a thread into what people are shown of it. The timeline, the
// page and the summary differ only in how they lay that out.
//
// A [Thread] holds the totals and what is still open, so it does not grow with the run. Its
// texts are the transcript's own: whatever shows them must make them harmless.
package view

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// Entry is what one event shows.
type Entry struct {
	Kind Kind
	At   time.Time
	// Turn is the turn that is open, or that starts or ends here.
	Turn *Turn
	// Task is the task whose work this is, or that starts or ends here.
	Task *Task
	// Parent is the call whose subagent this is from.
	Parent *Call
	// Call is set for [CallStart] and [CallEnd], and Item for [Message] and [Thinking].
	Call *Call
	Item *turns.Item

	// Tone, Label and Text are set for the other kinds but a turn's.
	Tone        text.Tone
	Label, Text string
	// Detail says that it is shown only to those who ask for everything.
	Detail bool
}

// Kind says what an entry is.
type Kind int

// The kinds of entry.
const (
	Nothing Kind = iota
	TurnStart
	TurnEnd
	Joined // a prompt joins the turn
	Message
	Thinking
	CallStart
	CallEnd
	Plan
	TaskStart
	TaskEnd
	Remark // a label, and a text whose first line is enough
	Reply  // a remark that ends a request
	Notice // a text that is worth reading whole
	Drain  // something that was suppressed
)

// Task is work in the background.
type Task struct {
	// Name is "task 1", "task 2", ….
	Name string
	Info turns.TaskInfo
}

// Thread is the fold. The zero value is ready.
type Thread struct {
	Totals
	Session turns.SessionUpdated
	// Began and Latest are zero if no event has a time.
	Began, Latest time.Time

	// LastTurn may still be open.
	LastTurn *Turn

	prompts   map[string]*turns.InputAccepted // those that are pending or in the open turn
	calls     map[string]*Call
	tasks     map[string]*Task
	taskCount int
	requests  map[string]Entry
	// lastShown is the latest entry that shows anything.
	lastShown Entry
	limit     turns.LimitStatus
	lastError string // a turn's, which an exit need not repeat
	// firstPrompt is the first that is no slash command, and opening whatever began the first turn.
	firstPrompt, opening string
}

// Add takes the next event.
func (t *Thread) Add(e turns.Event) Entry {
	if t.prompts == nil {
		t.prompts, t.calls, t.tasks = map[string]*turns.InputAccepted{}, map[string]*Call{}, map[string]*Task{}
		t.requests = map[string]Entry{}
	}
	if t.Began = cmp.Or(t.Began, e.At); e.At.After(t.Latest) {
		t.Latest = e.At
	}
	t.count(e)
	entry := t.entryOf(e)
	if entry.Kind != Nothing && !entry.Detail {
		t.lastShown = entry
	}
	entry.At, entry.Turn, entry.Task = e.At, cmp.Or(entry.Turn, t.OpenTurn()), cmp.Or(entry.Task, t.tasks[e.Task])
	return entry
}

// OpenTurn is nil between turns.
func (t *Thread) OpenTurn() *Turn {
	if t.LastTurn == nil || t.LastTurn.End != nil {
		return nil
	}
	return t.LastTurn
}

func (t *Thread) entryOf(e turns.Event) Entry {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		t.prompts[b.Input] = b
		if t.OpenTurn() == nil {
			return Entry{}
		}
		return remark(text.Quiet, "queued:", PromptText(b))
	case *turns.InputJoined:
		return Entry{Kind: Joined, Tone: text.Strong, Text: PromptText(t.prompts[b.Input])}
	case *turns.InputDropped:
		defer delete(t.prompts, b.Input)
		return notice(text.Warning, "dropped ("+b.Reason+"): "+PromptText(t.prompts[b.Input]))
	case *turns.TurnStarted:
		return t.startTurn(e, b)
	case *turns.TurnCompleted:
		return t.endTurn(e, b)
	case *turns.ItemStarted:
		return t.startItem(&b.Item)
	case *turns.ItemCompleted:
		return t.endItem(&b.Item)
	case *turns.PlanUpdated:
		return t.plan(b)
	case *turns.TaskStarted:
		return t.startTask(e.Task, b.TaskInfo)
	case *turns.TaskCompleted:
		return t.endTask(e.Task, b.TaskInfo)
	case *turns.DrainSuppressed:
		return t.drain(b)
	}
	return t.aside(e.Body)
}

// PromptText marks a retry and what is attached. It takes nil for a prompt that is not known.
func PromptText(in *turns.InputAccepted) string {
	if in == nil || in.Text == "" && in.Attachments == nil {
		return "(prompt not recorded)"
	}
	var marks []string
	if in.RetryOf != "" {
		marks = append(marks, "(retry)")
	}
	for _, a := range in.Attachments {
		marks = append(marks, "["+a.Kind+"]")
	}
	return text.Join(" ", append(marks, in.Text)...)
}

func (t *Thread) plan(b *turns.PlanUpdated) Entry {
	var lines []string
	for _, step := range b.Steps {
		box := cmp.Or(map[string]string{"completed": "[x]", "in_progress": "[>]"}[step.Status], "[ ]")
		lines = append(lines, box+" "+cmp.Or(step.Text, "#"+step.ID))
	}
	if lines == nil {
		return Entry{}
	}
	return Entry{Kind: Plan, Parent: t.calls[b.Parent], Text: strings.Join(lines, "\n")}
}

func (t *Thread) startTask(id string, info turns.TaskInfo) Entry {
	t.taskCount++
	task := &Task{Name: "task " + strconv.Itoa(t.taskCount), Info: info}
	t.tasks[id] = task
	if call := t.calls[info.ItemID]; call != nil {
		call.Task = task
	}
	return Entry{Kind: TaskStart, Tone: text.Action, Label: task.Name + " started in the background:", Text: info.Description}
}

func (t *Thread) endTask(id string, info turns.TaskInfo) Entry {
	task := cmp.Or(t.tasks[id], &Task{Name: "task"})
	delete(t.tasks, id)
	task.Info = info
	return Entry{
		Kind: TaskEnd, Task: task, Tone: ToneOf(info.Status), Label: task.Name + " " + string(info.Status) + ":",
		Text: cmp.Or(ErrorText(info.Error), info.Summary, info.Description),
	}
}

// ToneOf gives the tone of an outcome.
func ToneOf(s turns.Status) text.Tone {
	switch s {
	case turns.StatusCompleted:
		return text.Good
	case turns.StatusFailed:
		return text.Bad
	}
	return text.Warning
}

// ErrorText gives an error's category and message, or nothing for nil.
func ErrorText(e *turns.Error) string {
	if e == nil {
		return ""
	}
	return text.Words(e.Category) + ": " + e.Message
}
