package retry

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file follows inputs through events, to know which one a plan is for.

type state struct {
	Format   int   `json:"format"`
	Seq      int64 `json:"seq,omitempty"`
	TurnOpen bool  `json:"turn_open,omitempty"`
	// TurnReplaces says that the open turn ends earlier plans even if it is local:
	// it cleared the conversation, or a hook refused its prompt.
	TurnReplaces bool `json:"turn_replaces,omitempty"`
	// candidate is the latest input, which is the one that a plan is for.
	candidate
	// Earlier holds, oldest first, the inputs that become the latest again if all
	// those after them end as local turns or are withdrawn.
	Earlier []candidate `json:"earlier,omitempty"`
}

// maxCandidates keeps each event's work constant. With more inputs in flight, the
// oldest loses its plan, as it would to any other later input.
const maxCandidates = 64

// candidate is an input that a plan may be for.
type candidate struct {
	Latest request `json:"latest,omitzero"`
	// Retried is what Latest retries, until Latest is in a turn.
	Retried request `json:"retried,omitzero"`
}

// request is an accepted input, and what has become of it.
type request struct {
	ID      string `json:"id"`
	Text    string `json:"text,omitempty"`
	Attempt int    `json:"attempt"`
	// Verbatim says that Text is no slash command, whatever it looks like.
	Verbatim bool `json:"verbatim,omitempty"`
	// Resets holds those that the attempts before it waited for.
	Resets []time.Time `json:"resets,omitempty"`

	// Status is empty until it is in a turn.
	Status  turns.Status `json:"status,omitempty"`
	Failure failure      `json:"failure,omitzero"`

	Dropped bool `json:"dropped,omitempty"`
	// Drops counts its retries that were dropped.
	Drops int `json:"drops,omitempty"`
	// Stopped is why its plan has ended, if it has.
	Stopped Reason    `json:"stopped,omitempty"`
	Manual  time.Time `json:"manual,omitzero"`
}

type failure struct {
	At           time.Time      `json:"at"`
	Category     turns.Category `json:"category"`
	RetryAfterMS int64          `json:"retry_after_ms,omitempty"`
	Reset        time.Time      `json:"reset,omitzero"`
	UnknownZone  bool           `json:"unknown_zone,omitempty"`
	Undelivered  bool           `json:"undelivered,omitempty"`
	// Merged says that the turn had other inputs too.
	Merged bool    `json:"merged,omitempty"`
	Jitter float64 `json:"jitter,omitempty"`
}

// candidates returns a list of its own, oldest first, so that a copy of a planner
// does not change with the original.
func (s *state) candidates() []candidate {
	if s.Latest.ID == "" {
		return nil
	}
	return append(slices.Clone(s.Earlier), s.candidate)
}

func (s *state) setCandidates(all []candidate) {
	s.Earlier, s.candidate = nil, candidate{}
	if last := len(all) - 1; last >= 0 {
		s.candidate = all[last]
		s.Earlier = append(s.Earlier, all[max(0, len(all)-maxCandidates):last]...)
	}
}

func (s *state) change(apply func(*candidate)) {
	all := s.candidates()
	for i := range all {
		apply(&all[i])
	}
	s.setCandidates(all)
}

func (s *state) accept(in *turns.InputAccepted) {
	all, last := s.candidates(), s.Latest
	next := candidate{Latest: request{ID: in.Input, Text: in.Text, Verbatim: in.Verbatim, Attempt: 1}}
	switch in.RetryOf {
	case "":
	case last.ID:
		all = all[:len(all)-1]
		next.Latest.Attempt, next.Latest.Resets, next.Retried = last.Attempt+1, last.Resets, last
		if reset := last.Failure.Reset; !reset.IsZero() && last.Manual.IsZero() {
			next.Latest.Resets = append(slices.Clip(last.Resets), reset)
		}
	default:
		next.Latest.Attempt = 2 // at least: what it retries was not seen
	}
	s.setCandidates(append(all, next))
}

// unfinishedAmong tells an input from a finished one whose id the host has used again.
func (c *candidate) unfinishedAmong(inputs ...string) bool {
	return c.Latest.unfinished() == InProgress && slices.Contains(inputs, c.Latest.ID)
}

func (s *state) takeUp(inputs ...string) {
	s.change(func(c *candidate) {
		if c.unfinishedAmong(inputs...) {
			c.Latest.Status, c.Retried = turns.StatusRunning, request{}
		}
	})
}

func (s *state) drop(b *turns.InputDropped) {
	all := s.candidates()
	i := slices.IndexFunc(all, func(c candidate) bool { return c.unfinishedAmong(b.Input) })
	switch {
	case i < 0:
		return
	case all[i].Retried.ID != "":
		// The plan that the retry came from is back, unless the retry was told to stop.
		restored := all[i].Retried
		restored.Stopped = all[i].Latest.Stopped
		restored.Drops++
		all[i] = candidate{Latest: restored}
	case b.Withdrawn && len(all) > 1:
		all = slices.Delete(all, i, i+1)
	default:
		all[i].Latest.Dropped = true
		all = all[i:]
	}
	s.setCandidates(all)
}

func (s *state) complete(done *turns.TurnCompleted, f failure) {
	// Only an input that was withdrawn, after a guess had given it a turn, ends like this.
	withdrawn := done.Status == turns.StatusInterrupted && done.Undelivered
	leavesPlans := done.Local && !s.TurnReplaces || withdrawn
	s.TurnOpen, s.TurnReplaces = false, false
	var kept []candidate
	for _, c := range s.candidates() {
		if !c.unfinishedAmong(done.Inputs...) {
			kept = append(kept, c)
			continue
		}
		c.Latest.Status, c.Latest.Failure, c.Retried = done.Status, f, request{}
		isRetry := c.Latest.Attempt > 1
		if !leavesPlans || isRetry || len(kept) == 0 {
			kept = []candidate{c}
		}
	}
	s.setCandidates(kept)
}

// interrupt spares an input that waits behind a turn: it is that turn that is stopped.
func (s *state) interrupt() {
	s.change(func(c *candidate) {
		if c.Latest.Status != "" || !s.TurnOpen {
			c.Latest.Stopped = Interrupted
		}
	})
}

func (s *state) cancel() {
	s.change(func(c *candidate) { c.Latest.Stopped = Cancelled })
}
