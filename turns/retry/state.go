package retry

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file follows inputs and turns through events. owed.go says what the end of a turn does to the plan.

type state struct {
	Format int   `json:"format"`
	Seq    int64 `json:"seq,omitempty"`
	Work   work  `json:"work,omitzero"`
	// Open holds the inputs that are pending or in the open turn, oldest first. A copy of a
	// planner shares it, so it is replaced and never changed.
	Open []input `json:"open,omitempty"`
	Turn turn    `json:"turn,omitzero"`
	// Lost says that an input was dropped, and that no turn has ended since.
	Lost bool `json:"lost,omitempty"`
	// Cuts counts the times that a host has stopped background work, since a person last sent an input.
	Cuts int `json:"cuts,omitempty"`
}

// These bound each event's work. With more inputs that wait, or more in all, one is forgotten. It is known again by its
// id once it has a turn, but its retry could only ask the model to continue.
const maxWaiting, maxOpen = 64, 1024

// work is what a plan is for: the last turn that counts, and what has become of its retry.
type work struct {
	// ID is the turn's last input, or for a wake the last input before it.
	ID      string       `json:"id"`
	Status  turns.Status `json:"status"`
	Failure failure      `json:"failure,omitzero"`
	tries
	// Aside says that it is no prompt's work, but a command's or a context-only input's.
	Aside bool `json:"aside,omitempty"`
	// Again says that the retry sends Text, and not the continuation.
	Again    bool   `json:"again,omitempty"`
	Text     string `json:"text,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`

	// Stopped is why its plan has ended, if it has.
	Stopped Reason `json:"stopped,omitempty"`
	// Manual is when a person asked for a retry. It and Claimed last until that retry is accepted.
	Manual  time.Time `json:"manual,omitzero"`
	Claimed bool      `json:"claimed,omitempty"`
	// Drops counts its retries that were dropped.
	Drops int `json:"drops,omitempty"`
}

// tries is what has been used up since the model last answered, or a person last sent a prompt.
type tries struct {
	Attempt int `json:"attempt"`
	// Resets holds those that the attempts before it waited for.
	Resets []time.Time `json:"resets,omitempty"`
}

type failure struct {
	At           time.Time      `json:"at"`
	Category     turns.Category `json:"category"`
	RetryAfterMS int64          `json:"retry_after_ms,omitempty"`
	Reset        time.Time      `json:"reset,omitzero"`
	UnknownZone  bool           `json:"unknown_zone,omitempty"`
	// ToTheMinute says that the reset was given with no seconds.
	ToTheMinute bool    `json:"to_the_minute,omitempty"`
	Jitter      float64 `json:"jitter,omitempty"`
	// HostStopped says that it has [turns.CodeHostStopped].
	HostStopped bool `json:"host_stopped,omitempty"`
}

type input struct {
	ID          string `json:"id"`
	Text        string `json:"text,omitempty"`
	Verbatim    bool   `json:"verbatim,omitempty"`
	ContextOnly bool   `json:"context_only,omitempty"`
	Later       bool   `json:"later,omitempty"`
	Urgent      bool   `json:"urgent,omitempty"`
	Sender      sender `json:"sender,omitempty"`
	// For a retry, Of is the ID of its work, and AskedAt the Manual.
	Of      string    `json:"of,omitempty"`
	AskedAt time.Time `json:"asked_at,omitzero"`
	tries

	InTurn bool `json:"in_turn,omitempty"`
	// Answered says that its turn has had output since it was taken up.
	Answered bool `json:"answered,omitempty"`
	// Saved says that the conversation is known to have it, and Deferred that no CLI has it.
	Saved    bool `json:"saved,omitempty"`
	Deferred bool `json:"deferred,omitempty"`
	// Cancelled and Interrupted say that Cancel was called, or an interrupt sent, since it was accepted.
	Cancelled   bool `json:"cancelled,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
}

// sender tells a retry from a new input.
type sender string

const (
	person      sender = ""
	timedRetry  sender = "timed_retry"
	manualRetry sender = "manual_retry"
)

func (in input) isCommand() bool {
	return (&turns.InputAccepted{Text: in.Text, Verbatim: in.Verbatim}).Command() != ""
}

// turn is the open one. The zero value is none.
type turn struct {
	Open  bool `json:"open,omitempty"`
	Woken bool `json:"woken,omitempty"`
	// HasOutput says that it has an item which is no compaction.
	HasOutput bool `json:"has_output,omitempty"`
	// Replaces says that it ends a plan even if it is local: it cleared the conversation, or a hook refused its prompt.
	Replaces bool `json:"replaces,omitempty"`
	// Pushed says that a prompt for "now" has been waiting while it ran.
	Pushed bool `json:"pushed,omitempty"`
	// Stopped is set if an interrupt or Cancel came while it ran.
	Stopped Reason `json:"stopped,omitempty"`
}

// inProgress leaves out a person's input that is for "later" or deferred, since that waits behind the retry.
func (s *state) inProgress() bool {
	waits := func(in input) bool { return in.Later || in.Deferred && in.Sender == person }
	return s.Turn.Open || slices.ContainsFunc(s.Open, func(in input) bool { return !waits(in) })
}

func (s *state) change(apply func(*input)) {
	s.Open = slices.Clone(s.Open)
	for i := range s.Open {
		apply(&s.Open[i])
	}
}

// take removes inputs and returns them, in the order of the ids. Of one that it does not know, it has only the id.
func (s *state) take(ids ...string) (taken []input) {
	s.Open = slices.Clone(s.Open)
	for _, id := range ids {
		in := input{ID: id, tries: tries{Attempt: 1}}
		if i := slices.IndexFunc(s.Open, func(in input) bool { return in.ID == id }); i >= 0 {
			in = s.Open[i]
			s.Open = slices.Delete(s.Open, i, i+1)
		}
		taken = append(taken, in)
	}
	return taken
}

// accept is told whether the input looks like the retry that is due. Hosts need not say which one is.
func (s *state) accept(b *turns.InputAccepted, looksLikeRetry bool) {
	w := &s.Work
	in := input{
		ID: b.Input, Text: b.Text, Verbatim: b.Verbatim, ContextOnly: b.ContextOnly,
		Later: b.Priority == turns.PriorityLater && b.RetryOf == "", Urgent: b.Priority == turns.PriorityNow, tries: tries{Attempt: 1},
	}
	switch {
	case in.Later: // it waits behind the retry, so it is not that
		s.add(in)
		return
	case w.Claimed && !w.Manual.IsZero():
		in.Sender, in.Of, in.AskedAt, in.tries = manualRetry, w.ID, w.Manual, w.tries
	case w.Claimed || b.RetryOf != "" || looksLikeRetry && !s.inProgress():
		in.Sender, in.Of, in.tries = timedRetry, w.ID, w.nextTry()
	}
	if in.Sender == person {
		s.Cuts = 0
	}
	w.Claimed, w.Manual = false, time.Time{}
	s.add(in)
}

// add makes room by forgetting an input for "later", or else the oldest of which there is nothing to know yet.
func (s *state) add(in input) {
	s.Open = append(slices.Clone(s.Open), in)
	if len(s.Open) <= maxWaiting {
		return
	}
	older := s.Open[:len(s.Open)-1]
	i := slices.IndexFunc(older, func(in input) bool { return in.Later && in.isUntouched() })
	if i < 0 {
		i = slices.IndexFunc(older, input.isUntouched)
	}
	if i >= 0 || len(s.Open) > maxOpen {
		s.Open = slices.Delete(s.Open, max(i, 0), max(i, 0)+1)
	}
}

func (in input) isUntouched() bool {
	return in.Sender == person && !in.InTurn && !in.Saved && in.Attempt == 1
}

// changeOrAdd is for inputs that are known to be open, and may have been forgotten.
func (s *state) changeOrAdd(ids []string, apply func(*input)) {
	s.changeEach(ids, apply)
	for _, id := range ids[max(len(ids)-maxOpen, 0):] {
		if !slices.ContainsFunc(s.Open, func(in input) bool { return in.ID == id }) {
			in := input{ID: id, tries: tries{Attempt: 1}}
			apply(&in)
			s.add(in)
		}
	}
}

// nextTry counts what it retries as an attempt, even if that was not seen, unless [Planner.Forgive] has given it back.
func (w *work) nextTry() tries {
	next := tries{Attempt: max(w.Attempt, 1) + 1, Resets: w.Resets}
	if w.Failure.HostStopped {
		next.Attempt = w.Attempt + 1
	}
	if reset := w.Failure.Reset; !reset.IsZero() {
		next.Resets = append(slices.Clip(w.Resets), reset)
	}
	return next
}

func (s *state) changeEach(ids []string, apply func(*input)) {
	s.change(func(in *input) {
		if slices.Contains(ids, in.ID) {
			apply(in)
		}
	})
}

func (s *state) setInTurn(ids []string, inTurn bool) {
	s.changeOrAdd(ids, func(in *input) { in.InTurn, in.Deferred = inTurn, false })
}

func (s *state) notePush() {
	if s.Turn.Open && slices.ContainsFunc(s.Open, func(in input) bool { return in.Urgent && !in.InTurn }) {
		s.Turn.Pushed = true
	}
}

func (s *state) noteOutput() {
	s.Turn.HasOutput = true
	s.change(func(in *input) { in.Answered = in.InTurn })
}

// drop leaves the plan as it was, so that a retry which is dropped is due again.
func (s *state) drop(b *turns.InputDropped) {
	switch in := s.take(b.Input)[0]; {
	case in.Sender == person:
		s.Lost = s.Lost || !b.Withdrawn || s.Work.ID == ""
	case in.Of != s.Work.ID: // another turn has overtaken it
	case b.Withdrawn || in.Cancelled || in.Interrupted:
		s.Work.Drops++
	default:
		s.Work.Drops, s.Work.Manual = s.Work.Drops+1, in.AskedAt
	}
}

// stop ends the plan, and the one that the open turn would make.
func (s *state) stop(why Reason) {
	s.Work.Stopped, s.Work.Manual = why, time.Time{}
	if s.Turn.Open {
		s.Turn.Stopped = why
	}
	s.change(func(in *input) {
		in.Cancelled, in.Interrupted = in.Cancelled || why == Cancelled, in.Interrupted || why == Interrupted
	})
}
