package view

import (
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file sets drain apart, and ends each call in it: by its result, or else with the agent that made it.

// maxSuppressedCalls is as many as a translator follows. Past it, the oldest counts as cut.
const maxSuppressedCalls = 1000

func (s *step) suppress(b *turns.DrainSuppressed) {
	s.totals().Suppressed++
	if b.Item == nil {
		s.placeInDrain(s.withEvent(KindSuppressed), b)
	} else if !s.joinResult(b) {
		s.suppressItem(b)
	}
	switch b.Kind {
	case turns.DrainResult:
		s.closeSuppressed(isOfWake)
	case turns.DrainTaskEnded:
		s.closeSuppressed(isOfTask(b.TaskID))
	case turns.DrainReset:
		s.setPlan(nil)
	}
}

func (s *step) suppressItem(b *turns.DrainSuppressed) {
	entry, item := s.newEntry(kindOf(b.Item)), *b.Item
	entry.Item = &item
	s.placeInDrain(entry, b)
	if !entry.IsRunning() {
		return
	}
	s.linkEarlyRequest(entry)
	if s.open.suppressed = append(s.open.suppressed, entry); len(s.open.suppressed) > maxSuppressedCalls {
		oldest := s.open.suppressed[0]
		s.closeSuppressed(func(call *Entry) bool { return call == oldest })
	}
}

func (s *step) placeInDrain(entry *Entry, b *turns.DrainSuppressed) {
	entry.Source = b.Source
	s.attribute(entry, b.TaskID)
	switch last := s.lastTurn(); {
	case s.LastTurn == "":
		s.put(entry, "", ListDrainBefore, &s.DrainBefore)
	case last == nil: // the view began at a mark
		entry.In, entry.List = s.LastTurn, ListDrain
	default:
		s.put(entry, last.ID, ListDrain, &last.Drain)
	}
}

func (t *Thread) suppressedIndex(callID string) int {
	return slices.IndexFunc(t.open.suppressed, func(call *Entry) bool {
		return callID != "" && call.Item.Tool != nil && call.Item.Tool.CallID == callID
	})
}

// joinResult reports false for anything but the result of a call in drain.
func (s *step) joinResult(b *turns.DrainSuppressed) bool {
	if b.Kind != turns.DrainToolResult || b.Item.Tool == nil {
		return false
	}
	i := s.suppressedIndex(b.Item.Tool.CallID)
	if i < 0 {
		return false
	}
	call, done := s.open.suppressed[i], *b.Item
	if done.Tool.Name == "" { // an earlier release stored only the output
		tool := *call.Item.Tool
		tool.Output, tool.Attachments = done.Tool.Output, done.Tool.Attachments
		done.Kind, done.Tool = call.Item.Kind, &tool
	}
	*call.Item = done
	s.open.suppressed = slices.Delete(s.open.suppressed, i, i+1)
	s.ended(call)
	return true
}

// closeSuppressed interrupts the calls whose results will not come.
func (s *step) closeSuppressed(isCut func(*Entry) bool) {
	s.open.suppressed = slices.DeleteFunc(s.open.suppressed, func(call *Entry) bool {
		if !isCut(call) {
			return false
		}
		call.Item.Status = turns.StatusInterrupted
		s.ended(call)
		return true
	})
}

func isOfWake(call *Entry) bool { return call.Source == turns.SourceWake }

func isOfTask(id string) func(*Entry) bool {
	return func(call *Entry) bool { return call.Source == turns.SourceTask && call.TaskID == id }
}
