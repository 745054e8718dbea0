package view

import (
	"iter"
	"strconv"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Entry is one thing to show. Its Kind says which of its fields are set.
type Entry struct {
	// ID is unique in the thread, and the same in every view of it.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Seq and At are those of the event that added it.
	Seq int64     `json:"seq"`
	At  time.Time `json:"at,omitzero"`
	// EndSeq is the number of the event that ended its item, task or request, if a later one did.
	EndSeq int64 `json:"end_seq,omitempty"`
	// In is the id of the turn or the entry that holds it, or empty for the thread. List names the list that it is in there.
	In   string `json:"in,omitempty"`
	List List   `json:"list"`
	// Depth counts the calls above it, within its turn or task.
	Depth int `json:"depth,omitempty"`
	// TaskID names the task whose work or end it is, if any. TaskNumber is set if that was among the running tasks.
	TaskID     string `json:"task_id,omitempty"`
	TaskNumber int    `json:"task_number,omitempty"`
	// Source is set for drain, and says whose it is.
	Source turns.DrainSource `json:"source,omitempty"`

	// Item is as it stands: a text grows as it streams, and a call has its result once it has returned.
	Item    *turns.Item  `json:"item,omitempty"`
	Prompt  *Prompt      `json:"prompt,omitempty"`
	Request *Request     `json:"request,omitempty"`
	Task    *Task        `json:"task,omitempty"`
	Event   *turns.Event `json:"event,omitempty"`
	// Launched is the id of the entry of the task that a call has left running, if any.
	Launched string `json:"launched,omitempty"`
	// Entries is the work of a call's subagent, or of a task.
	Entries []*Entry `json:"entries,omitempty"`
}

// Kind says what an entry is. Later releases may add kinds, so pass over those that you do not know.
type Kind string

// The kinds of entry, each with the fields that it sets.
const (
	KindMessage    Kind = "message"    // Item
	KindReasoning  Kind = "reasoning"  // Item
	KindCall       Kind = "call"       // Item, which has a Tool; Entries
	KindCompaction Kind = "compaction" // Item
	KindPrompt     Kind = "prompt"     // Prompt, which joined the turn here
	KindRequest    Kind = "request"    // Request
	KindTask       Kind = "task"       // Task, which began here; Entries
	KindTaskEnd    Kind = "task_end"   // Event, a task.completed
	KindPlan       Kind = "plan"       // Event, a plan.updated
	KindNotice     Kind = "notice"     // Event, a notice
	KindError      Kind = "error"      // Event, a provider.error, which ends no turn
	KindDropped    Kind = "dropped"    // Prompt, which will be in no turn; Event, its input.dropped
	KindInterrupt  Kind = "interrupt"  // Event, an interrupt.requested
	KindExit       Kind = "exit"       // Event, a process.exited whose reason no failed turn has given
	KindSession    Kind = "session"    // Event, a session.updated with another model, folder or version, less its catalog
	KindMode       Kind = "mode"       // Event, the same with only another permission mode
	KindLimit      Kind = "limit"      // Event, a limits.updated in a turn: a limit is near, or overage pays
	KindSuppressed Kind = "suppressed" // Event, a drain.suppressed that has no item
	KindDiagnostic Kind = "diagnostic" // Event, a diagnostic
	KindUnknown    Kind = "unknown"    // Event, of a type that this release does not know
)

// List names a list of entries, by its key in JSON.
type List string

// The lists.
const (
	ListEntries     List = "entries"      // of a turn or an entry
	ListAfter       List = "after"        // of a turn
	ListDrain       List = "drain"        // of a turn
	ListBefore      List = "before"       // of the thread
	ListDrainBefore List = "drain_before" // of the thread
)

// EntryID returns the id of the entry that the event with a number adds.
func EntryID(seq int64) string { return "e" + strconv.FormatInt(seq, 10) }

// All yields every entry in the view, turn by turn and list by list. One that holds others comes just before them.
func (t *Thread) All() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		wantsMore := walk(t.Before, yield) && walk(t.DrainBefore, yield)
		for _, turn := range t.Turns {
			wantsMore = wantsMore && walk(turn.Entries, yield) && walk(turn.After, yield) && walk(turn.Drain, yield)
		}
	}
}

func walk(entries []*Entry, yield func(*Entry) bool) (wantsMore bool) {
	for _, entry := range entries {
		if !yield(entry) || !walk(entry.Entries, yield) {
			return false
		}
	}
	return true
}

// IsRunning reports that it is an item or a task that has not ended.
func (e *Entry) IsRunning() bool {
	return e.Item != nil && e.Item.Status == turns.StatusRunning || e.Task != nil && e.Task.Status == turns.StatusRunning
}
