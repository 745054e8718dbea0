package view

import (
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file takes the events that are about the run, and says which of them are worth an entry.

func (s *step) remark(kind Kind) *Entry { return s.place(s.withEvent(kind)) }

func (s *step) updateUsage(b *turns.UsageUpdated) {
	totals := s.totals()
	totals.Usage, totals.DrainCost, totals.Partial = turns.Usage{}, b.DrainCost, b.Partial
	totals.ContextUsed, totals.ContextWindow = b.ContextUsed, b.ContextWindow
	for _, used := range b.Models {
		totals.Usage = totals.Usage.Plus(used)
	}
	if totals.HasCost = b.TotalCost != nil; totals.HasCost {
		totals.Cost = *b.TotalCost
	}
}

func (s *step) updateSession(b *turns.SessionUpdated) {
	old, brief := s.Session, *b
	s.Session, s.change.Set.Session, brief.Catalog = *b, &s.Session, nil
	switch {
	case old.Model != b.Model || old.CWD != b.CWD || old.ProviderVersion != b.ProviderVersion:
		s.remark(KindSession).Event.Body = &brief
	case old.PermissionMode != "" && old.PermissionMode != b.PermissionMode:
		s.remark(KindMode).Event.Body = &brief
	}
}

// updateLimits shows a change for the worse. In drain it says nothing that is new.
func (s *step) updateLimits(b *turns.LimitsUpdated) {
	isNews := b.Status != s.Limits.Status && s.OpenTurn() != nil
	s.Limits, s.change.Set.Limits = *b, &s.Limits
	if isNews && (b.Status == turns.LimitWarning || b.Overage != nil && b.Overage.InUse) {
		s.remark(KindLimit)
	}
}

func (s *step) exit(b *turns.ProcessExited) {
	if failure := s.Outcome.Error; failure == nil || failure.Message != b.Reason {
		s.remark(KindExit)
	}
	s.closeSuppressed(func(*Entry) bool { return true })
}

func (s *step) notice(b *turns.Notice) {
	s.remark(KindNotice)
	if b.Kind == turns.NoticeContextCleared {
		s.setPlan(nil)
	}
	if len(b.Replaces) > 0 {
		s.withdraw(b.Replaces)
	}
	s.markAbandoned(b.Turns, true)
	s.markAbandoned(b.Restored, false)
}

// withdraw marks the texts of the last turn that the provider has taken back.
func (s *step) withdraw(messages []string) {
	last := s.lastTurn()
	if last == nil {
		return
	}
	walk(last.Entries, func(entry *Entry) bool {
		if item := entry.Item; item != nil && item.Tool == nil && item.MessageUUID != "" && slices.Contains(messages, item.MessageUUID) {
			item.Status = turns.StatusWithdrawn
			s.changed(entry)
		}
		return true
	})
}

func (s *step) markAbandoned(ids []string, abandoned bool) {
	if len(ids) == 0 {
		return
	}
	isListed := map[string]bool{}
	for _, id := range ids {
		isListed[id] = true
	}
	for _, turn := range s.Turns {
		if isListed[turn.ID] {
			turn.Abandoned, s.change.Turns = abandoned, append(s.change.Turns, turn)
		}
	}
}
