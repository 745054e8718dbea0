package view

import (
	"cmp"

	"github.com/claudeturns/claudeturns/turns"
)

// step is the applying of one event.
type step struct {
	*Thread
	event  turns.Event
	change Change
}

// Apply takes the thread's next event. Deltas may be left out. Events that begin in the middle of a thread,
// or break the grammar, give as much of a view as they can.
func (t *Thread) Apply(e turns.Event) Change {
	t.findOpen()
	t.Seq = max(t.Seq, e.Seq)
	s := step{Thread: t, event: e, change: Change{Seq: t.Seq}}
	if delta, ok := e.Body.(*turns.ItemDelta); ok {
		s.addText(delta)
	} else {
		s.noteTime()
		s.route()
	}
	return s.change
}

func (s *step) route() {
	switch b := s.event.Body.(type) {
	case *turns.InputAccepted:
		s.acceptPrompt(b)
	case *turns.InputJoined:
		s.joinPrompt(b)
	case *turns.InputDropped:
		s.dropPrompt(b)
	case *turns.TurnStarted:
		s.startTurn(b)
	case *turns.TurnCompleted:
		s.endTurn(b)
	case *turns.ItemStarted:
		s.startItem(b.Item)
	case *turns.ItemCompleted:
		s.endItem(b.Item)
	case *turns.PlanUpdated:
		s.updatePlan(b)
	case *turns.TaskStarted:
		s.startTask(b.TaskInfo)
	case *turns.TaskUpdated:
		s.updateTask(b.TaskInfo)
	case *turns.TaskCompleted:
		s.endTask(b.TaskInfo)
	case *turns.RequestOpened:
		s.openRequest(b)
	case *turns.RequestResolved:
		s.resolveRequest(b)
	case *turns.DrainSuppressed:
		s.suppress(b)
	case *turns.UsageUpdated:
		s.updateUsage(b)
	case *turns.SessionUpdated:
		s.updateSession(b)
	case *turns.LimitsUpdated:
		s.updateLimits(b)
	case *turns.Notice:
		s.notice(b)
	case *turns.ProcessExited:
		s.exit(b)
	case *turns.ProviderError:
		s.remark(KindError)
	case *turns.InterruptRequested:
		s.remark(KindInterrupt)
	case *turns.Diagnostic:
		s.totals().Skipped++
		s.remark(KindDiagnostic)
	case *turns.Unknown:
		s.remark(KindUnknown)
	}
}

func (s *step) noteTime() {
	at := s.event.At
	if s.Began.IsZero() && !at.IsZero() {
		s.Began, s.change.Set.Began = at, &s.Began
	}
	if at.After(s.Latest) {
		s.Latest, s.change.Set.Latest = at, &s.Latest
	}
}

// totals returns them for a change.
func (s *step) totals() *Totals {
	s.change.Set.Totals = &s.Totals
	return &s.Totals
}

func (s *step) changed(entry *Entry) { s.change.Entries = append(s.change.Entries, entry) }

func (s *step) ended(entry *Entry) {
	entry.EndSeq = s.event.Seq
	s.changed(entry)
}

// newEntry returns one that is yet to be placed.
func (s *step) newEntry(kind Kind) *Entry {
	entry := &Entry{ID: EntryID(s.event.Seq), Kind: kind, Seq: s.event.Seq, At: s.event.At}
	s.attribute(entry, s.event.Task)
	s.changed(entry)
	return entry
}

// withEvent is newEntry for a kind that has no more than its event.
func (s *step) withEvent(kind Kind) *Entry {
	entry, event := s.newEntry(kind), s.event
	entry.Event = &event
	return entry
}

func (s *step) attribute(entry *Entry, taskID string) {
	entry.TaskID = taskID
	if task := s.open.tasks[taskID]; task != nil {
		entry.TaskNumber = task.Task.Number
	}
}

// place puts an entry in the open turn, or else after the last.
func (s *step) place(entry *Entry) *Entry {
	switch last := s.lastTurn(); {
	case s.LastTurn == "":
		s.put(entry, "", ListBefore, &s.Before)
	case last == nil: // the view began at a mark
		entry.In, entry.List = s.LastTurn, ListAfter
	case last.End == nil:
		s.put(entry, last.ID, ListEntries, &last.Entries)
	default:
		s.put(entry, last.ID, ListAfter, &last.After)
	}
	return entry
}

// placeWork puts an entry under the call of its agent, or else in its task, if it has either.
func (s *step) placeWork(entry *Entry, parentItem string) {
	holder := cmp.Or(s.open.items[parentItem], s.open.tasks[s.event.Task])
	if holder == nil {
		s.place(entry)
		return
	}
	if holder.Kind != KindTask {
		entry.Depth = holder.Depth + 1
	}
	s.put(entry, holder.ID, ListEntries, &holder.Entries)
}

func (s *step) put(entry *Entry, in string, name List, list *[]*Entry) {
	if entry.In, entry.List = in, name; !s.OpenOnly {
		*list = append(*list, entry)
	}
}
