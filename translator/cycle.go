package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file decides whose cycle it is: rules 1 to 5, and the start of rule 7.
// result.go has the rules for the end of a cycle.

// process is what the running CLI has shown of itself.
type process struct {
	Lifecycle        bool `json:"lifecycle,omitempty"`
	OneInputPerCycle bool `json:"one_input_per_cycle,omitempty"`
}

type phase string

const (
	idle    phase = ""
	prelude phase = "prelude" // a compaction or a reset, which its init follows
	running phase = "running"
)

type cycle struct {
	Phase phase `json:"phase,omitempty"`
	// Overlaps says that an earlier cycle has had no result, so the next result
	// may be that one's (rule 7).
	Overlaps bool `json:"overlaps,omitempty"`
	// Trailing says, between cycles, that a result now is an earlier cycle's.
	Trailing bool `json:"trailing,omitempty"`
	// ErrorSeen says that a cycle whose result is still due printed its API error,
	// so that the result only repeats it.
	ErrorSeen bool `json:"error_seen,omitempty"`
	// Kept lists the messages that outlived a compaction in this cycle.
	Kept []string `json:"kept,omitempty"`
}

// tracked is rule 2: only the CLI's word takes such an input up.
func (p process) tracked(in *input) bool {
	return p.Lifecycle && !in.Anonymous
}

// endOverlappedTurn is rule 7: an init ends the turn of the cycle before it.
func (t *Translator) endOverlappedTurn() {
	if t.s.Cycle.Phase != prelude && t.s.Turn != nil && t.s.Turn.Begun {
		t.endTurn(ending{})
	}
}

func (t *Translator) initLine(named []string) {
	if t.s.Cycle.Phase == prelude {
		t.s.Cycle.Phase = running
		t.rootLine(named)
		return
	}
	t.beginCycle(running, named)
}

// beginPrelude starts a cycle at a line that can come before its init.
func (t *Translator) beginPrelude(named []string) {
	if t.s.Cycle.Phase == idle {
		t.beginCycle(prelude, named)
	}
}

func (t *Translator) beginCycle(p phase, named []string) {
	t.endOverlappedTurn()
	t.reportEndedTasks()
	overlaps := t.s.Cycle.Phase != idle
	t.s.Cycle = cycle{Phase: p, Overlaps: overlaps, ErrorSeen: overlaps && t.s.Cycle.ErrorSeen}
	t.s.Inputs.setFoldable(false)
	t.s.Inputs.name(named)

	opens, taken := t.s.Turn == nil, t.s.Inputs.take(t.firstInCycle(isNamed))
	t.takeUp(taken)
	if opens && t.s.Turn != nil {
		t.s.Turn.Guess = true
	}
	if slices.ContainsFunc(taken, isNamed) {
		t.s.Turn.Guess = false
	}
	t.rootLine(named)
}

func isNamed(in *input) bool { return in.Named }

// firstInCycle matches the inputs that a new cycle takes up: those that are
// named, and by rule 3 the untracked ones, or only the oldest of them.
func (t *Translator) firstInCycle(named func(*input) bool) func(*input) bool {
	room := true
	return func(in *input) bool {
		guessed := room && !t.s.Process.tracked(in)
		if guessed && t.s.Process.OneInputPerCycle {
			room = false
		}
		return guessed || named(in)
	}
}

// takeUp starts a turn for inputs, or joins them to the open one.
func (t *Translator) takeUp(taken []*input) {
	if len(taken) == 0 {
		return
	}
	if t.s.Turn == nil {
		t.startTurn(keysOf(taken))
		return
	}
	for _, in := range taken {
		t.s.Turn.Inputs = append(t.s.Turn.Inputs, in.ID)
		t.emitInTurn(&turns.InputJoined{Input: in.ID})
	}
}

// rootLine is rule 1, for any line of the main agent. The line shows that the
// running cycle goes on, so the inputs that waited to see that belong to it.
func (t *Translator) rootLine(named []string) {
	t.s.Inputs.name(named)
	taken := t.s.Inputs.take(isNamed)
	t.takeUp(taken)
	if turn := t.s.Turn; turn != nil {
		turn.Begun = turn.Begun || t.s.Cycle.Phase != idle
		turn.Guess = turn.Guess && len(taken) == 0 && !turn.holdsAny(named...)
	}
}

// rootToolResult opens the one gap in which the CLI folds inputs into a cycle.
func (t *Translator) rootToolResult() {
	if t.s.Cycle.Phase == idle {
		return
	}
	t.s.Inputs.setFoldable(true)
	if t.s.Turn != nil {
		t.s.Turn.ToolReturned = true
	}
}

// rootOutput settles whose cycle a root message is in. It starts no wake's turn.
func (t *Translator) rootOutput(named []string) {
	if t.s.Cycle.Phase == idle {
		t.beginCycle(running, named)
	}
	t.s.Cycle.Phase = running
	t.takeUp(t.s.Inputs.take(func(in *input) bool { return in.Foldable && !t.s.Process.tracked(in) }))
	t.rootLine(named)
	if turn := t.s.Turn; turn != nil && turn.ToolReturned {
		turn.Guess = false // had this been a wake, the input would be folded in by now
	}
}

// wake is rule 4. It reports whether a turn is open afterwards.
func (t *Translator) wake() bool {
	if t.s.Turn == nil && t.startTurn(nil) {
		t.s.Turn.Begun = true
	}
	return t.s.Turn != nil
}

func (t *Translator) lifecycle(b *dialect.Lifecycle) {
	t.s.Process.Lifecycle = true
	in, turn := t.s.Inputs.Pending.get(b.Input), t.s.Turn
	switch {
	case b.Stage == dialect.Queued:
	case turn.holdsAny(b.Input):
		t.lifecycleInTurn(b.Stage)
	case in == nil: // finished already, or the CLI's own, as for a cron wake
	case b.Stage == dialect.Started:
		in.Named = true
		if turn == nil || !turn.Begun {
			t.takeUpNamed()
		}
	case in.Named:
		// It ended with no init in between, so it was folded into this cycle.
		t.rootLine(nil)
	case b.Stage == dialect.Cancelled:
		t.drop(in.ID, "the CLI cancelled it")
	}
}

// takeUpNamed leaves open which cycle the turn is in. The running one may be
// over, with its result held back, and then the turn's own init is still to come.
func (t *Translator) takeUpNamed() {
	if taken := t.s.Inputs.take(isNamed); len(taken) > 0 {
		t.takeUp(taken)
		t.s.Turn.Guess = false
	}
}

func (t *Translator) lifecycleInTurn(stage dialect.Stage) {
	switch turn := t.s.Turn; {
	case stage == dialect.Started:
		turn.Guess = false
	case !turn.Guess:
		turn.Begun = true // the CLI is done with the input, so no later init is its own
	case stage == dialect.Cancelled && !turn.Begun && len(turn.Inputs) == 1:
		// The turn waits (rule 6) for a cycle that will now never come.
		t.endTurn(ending{aborted: true, undelivered: true})
	}
}
