package view

import (
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file follows what agents do: their items, plans, tasks and requests.

func kindOf(item *turns.Item) Kind {
	switch {
	case item.Tool != nil:
		return KindCall
	case item.Kind == turns.KindCompaction:
		return KindCompaction
	case item.Kind == turns.KindReasoning:
		return KindReasoning
	}
	return KindMessage
}

func (s *step) addItem(item turns.Item) *Entry {
	entry := s.newEntry(kindOf(&item))
	entry.Item = &item
	s.placeWork(entry, item.Parent)
	return entry
}

func (s *step) startItem(item turns.Item) {
	if entry := s.addItem(item); item.ID != "" {
		s.open.items[item.ID] = entry
		s.linkEarlyRequest(entry)
	}
}

func (s *step) addText(b *turns.ItemDelta) {
	entry := s.open.items[b.ItemID]
	if entry == nil {
		return
	}
	s.change.Delta = Delta{Entry: entry.ID, Text: b.Text}
	text := s.open.texts[b.ItemID]
	if text == nil {
		text = new(strings.Builder)
		text.WriteString(entry.Item.Text)
		s.open.texts[b.ItemID] = text
	}
	text.WriteString(b.Text)
	entry.Item.Text = text.String()
}

func (s *step) endItem(item turns.Item) {
	entry := s.open.items[item.ID]
	if entry == nil {
		s.addItem(item)
		return
	}
	entry.Kind, *entry.Item = kindOf(&item), item
	delete(s.open.items, item.ID)
	delete(s.open.texts, item.ID)
	s.ended(entry)
}

func (s *step) updatePlan(b *turns.PlanUpdated) {
	if b.Parent == "" {
		s.setPlan(b.Steps)
	}
	if len(b.Steps) > 0 {
		s.placeWork(s.withEvent(KindPlan), b.Parent)
	}
}

func (s *step) setPlan(steps []turns.Step) { s.Plan, s.change.Set.Plan = orEmpty(steps), &s.Plan }

func (s *step) startTask(info turns.TaskInfo) {
	if s.event.Task == "" {
		return
	}
	s.closeTask()
	s.totals().Tasks++
	entry := s.place(s.newEntry(KindTask))
	entry.Task = &Task{ID: s.event.Task, Seq: s.event.Seq, Number: s.Totals.Tasks, TaskInfo: info}
	entry.TaskNumber, s.open.tasks[s.event.Task] = entry.Task.Number, entry
	s.Tasks, s.change.Set.Tasks = append(s.Tasks, entry.Task), &s.Tasks
	if call := s.open.items[info.ItemID]; call != nil {
		call.Launched = entry.ID
		s.changed(call)
	}
}

func (s *step) updateTask(info turns.TaskInfo) {
	if entry := s.open.tasks[s.event.Task]; entry != nil {
		entry.Task.TaskInfo, s.change.Set.Tasks = info, &s.Tasks
		s.changed(entry)
	}
}

func (s *step) endTask(info turns.TaskInfo) {
	s.remark(KindTaskEnd)
	if entry := s.open.tasks[s.event.Task]; entry != nil {
		entry.Task.TaskInfo, s.change.Set.Tasks = info, &s.Tasks
		s.ended(entry)
	}
	s.closeTask()
	s.closeSuppressed(isOfTask(s.event.Task))
}

func (s *step) closeTask() {
	if entry := s.open.tasks[s.event.Task]; entry != nil {
		s.Tasks = without(s.Tasks, entry.Task)
		delete(s.open.tasks, s.event.Task)
	}
}

// openRequest gives it an entry in the turn, whoever asks, since it is for the person.
func (s *step) openRequest(b *turns.RequestOpened) {
	request, call := &Request{Seq: s.event.Seq, RequestOpened: *b}, s.open.items[b.ItemID]
	if b.Tool != nil {
		request.Raw = nil
		if i := s.suppressedIndex(b.Tool.CallID); call == nil && i >= 0 {
			call = s.open.suppressed[i]
		}
	}
	if call != nil {
		request.Call = call.ID
	}
	s.closeRequest(b.Request)
	entry := s.place(s.newEntry(KindRequest))
	entry.Request, s.open.requests[b.Request] = request, entry
	s.attribute(entry, b.TaskID)
	s.Requests, s.change.Set.Requests = append(s.Requests, request), &s.Requests
}

// linkEarlyRequest is for a subagent's call, which the CLI can print just after its request.
func (s *step) linkEarlyRequest(call *Entry) {
	const latest = 100
	for _, request := range s.Requests[max(len(s.Requests)-latest, 0):] {
		if tool := call.Item.Tool; request.Call == "" && request.Tool != nil && tool != nil && tool.CallID != "" && tool.CallID == request.Tool.CallID {
			request.Call, s.change.Set.Requests = call.ID, &s.Requests
			s.changed(s.open.requests[request.Request])
		}
	}
}

func (s *step) resolveRequest(b *turns.RequestResolved) {
	if entry := s.open.requests[b.Request]; entry != nil {
		entry.Request.Outcome, s.change.Set.Requests = b.Outcome, &s.Requests
		s.ended(entry)
	}
	s.closeRequest(b.Request)
}

func (s *step) closeRequest(id string) {
	if entry := s.open.requests[id]; entry != nil {
		s.Requests = without(s.Requests, entry.Request)
		delete(s.open.requests, id)
	}
}
