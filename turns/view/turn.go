package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file follows each prompt into its turn, and that to its end.

const titleBytes = 400

func (s *step) acceptPrompt(b *turns.InputAccepted) {
	s.Queued, s.change.Set.Queued = append(s.Queued, &Prompt{Seq: s.event.Seq, At: s.event.At, InputAccepted: *b}), &s.Queued
}

func (s *step) takePrompt(id string) *Prompt {
	i := slices.IndexFunc(s.Queued, func(p *Prompt) bool { return p.Input == id })
	if i < 0 {
		return &Prompt{InputAccepted: turns.InputAccepted{Input: id}}
	}
	prompt := s.Queued[i]
	s.Queued, s.change.Set.Queued = slices.Delete(s.Queued, i, i+1), &s.Queued
	return prompt
}

func (s *step) joinPrompt(b *turns.InputJoined) {
	entry := s.place(s.newEntry(KindPrompt))
	entry.Prompt = s.takePrompt(b.Input)
	s.open.joined = append(s.open.joined, entry)
}

func (s *step) dropPrompt(b *turns.InputDropped) {
	s.totals().Dropped++
	s.remark(KindDropped).Prompt = s.takePrompt(b.Input)
}

func (s *step) addTurn() *Turn {
	turn := &Turn{ID: s.event.Turn, Seq: s.event.Seq, Status: turns.StatusRunning, Prompts: []*Prompt{}, Entries: []*Entry{}}
	s.Turns, s.open.joined = append(s.Turns, turn), nil
	s.LastTurn, s.change.Set.LastTurn = turn.ID, &s.LastTurn
	if s.OpenOnly {
		s.KeepLast(1)
	}
	return turn
}

func (s *step) startTurn(b *turns.TurnStarted) {
	turn := s.addTurn()
	turn.Began = s.event.At
	for _, id := range b.Inputs {
		prompt := s.takePrompt(id)
		turn.Prompts = append(turn.Prompts, prompt)
		s.offerTitle(prompt)
	}
	s.totals().Turns++
	s.change.Turns = []*Turn{turn}
}

func (s *step) offerTitle(prompt *Prompt) {
	if s.HasTitle {
		return
	}
	if title, isCommand := prompt.Title(), prompt.Command() != ""; title != "" && (!isCommand || s.Title == "") {
		s.Title, s.HasTitle = title, !isCommand
		s.change.Set.Title, s.change.Set.HasTitle = &s.Title, s.HasTitle
	}
}

// Title is the start of its text, after a mark such as "[image]" for each attachment.
func (p *Prompt) Title() string {
	var title strings.Builder
	for _, file := range p.Attachments {
		title.WriteString("[" + file.Kind + "] ")
	}
	if title.WriteString(p.Text[:min(len(p.Text), titleBytes+1)]); title.Len() > titleBytes {
		return strings.ToValidUTF8(title.String()[:titleBytes], "") + "…"
	}
	return strings.TrimSpace(title.String())
}

func (s *step) endTurn(b *turns.TurnCompleted) {
	turn := s.OpenTurn()
	if turn == nil {
		turn = s.addTurn()
	}
	turn.Status, turn.End, turn.EndSeq, turn.Ended = b.Status, b, s.event.Seq, s.event.At
	s.change.Turns = []*Turn{turn}
	s.requeue(turn, b.Requeued)
	s.open.joined = nil
	s.closeSuppressed(isOfWake)
	if !b.Local || s.Outcome.Status == "" {
		s.Outcome, s.change.Set.Outcome = Outcome{Status: b.Status, Error: b.Error}, &s.Outcome
	}
	switch totals := s.totals(); b.Status {
	case turns.StatusFailed:
		totals.Failed++
	case turns.StatusInterrupted:
		totals.Interrupted++
	default:
		totals.Completed++
	}
}

// requeue leaves the prompts in the turn too, whose End names them.
func (s *step) requeue(turn *Turn, ids []string) {
	if len(ids) == 0 {
		return
	}
	prompts := slices.Clone(turn.Prompts)
	for _, entry := range s.open.joined {
		prompts = append(prompts, entry.Prompt)
	}
	s.Queued = append(s.Queued, slices.DeleteFunc(prompts, func(p *Prompt) bool { return !slices.Contains(ids, p.Input) })...)
	slices.SortStableFunc(s.Queued, func(a, b *Prompt) int { return cmp.Compare(a.Seq, b.Seq) })
	s.change.Set.Queued = &s.Queued
}
