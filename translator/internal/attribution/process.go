package attribution

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/table"
)

// Process is what the running CLI has shown of itself, and its part of a snapshot.
type Process struct {
	PrintsLifecycle bool     `json:"lifecycle,omitempty"`
	Queueing        queueing `json:"queueing,omitempty"`
	// Echoes says that it prints each prompt again as it takes it up.
	Echoes     bool `json:"echoes,omitempty"`
	MarksWakes bool `json:"marks_wakes,omitempty"`
	// RestartsTotals says that it counts from zero in a resumed session.
	RestartsTotals bool `json:"restarts_totals,omitempty"`
	// PutsBack says that it can return a cycle to its queue, and SentNow that it has been given a reason to.
	PutsBack bool `json:"puts_back,omitempty"`
	SentNow  bool `json:"sent_now,omitempty"`
	// HasUntrackedInput says that it may run an input which would look like a wake: one with
	// no uuid, or one that is no longer in the ledger.
	HasUntrackedInput bool `json:"untracked_input,omitempty"`
	// Unfinished holds the host's inputs that it has started, until their last lifecycle line.
	Unfinished map[string]bool `json:"unfinished,omitempty"`
	// OwesStructuredOutput says that a prompt's turn ended without it, and left it to a wake.
	OwesStructuredOutput bool `json:"owes_output,omitempty"`
	// HostStops says that its host is ending it. StoppedTurn is one that had been interrupted before that.
	HostStops   bool   `json:"host_stops,omitempty"`
	StoppedTurn string `json:"stopped_turn,omitempty"`
}

// maxUnfinished is far more inputs than a CLI gives to one cycle.
const maxUnfinished = 256

// queueing is which of its queued inputs a CLI gives to one cycle.
type queueing string

const (
	// unknownQueueing is for a stream that names no version.
	unknownQueueing queueing = ""
	oneAtATime      queueing = "one_at_a_time"
	allAtOnce       queueing = "all_at_once"
	byKind          queueing = "by_kind"
)

// NoteInit takes in what an init says of the CLI.
func (a *Tracker) NoteInit(init *dialect.Session) {
	p := &a.process
	p.MarksWakes, p.RestartsTotals, p.PutsBack = init.MarksWakes, init.RestartsTotals, init.PutsBack
	switch {
	case init.OneInputPerCycle:
		p.Queueing = oneAtATime
	case init.BatchesByKind:
		p.Queueing = byKind
	case init.ProviderVersion != "":
		p.Queueing = allAtOnce
	default:
		p.Queueing = unknownQueueing
	}
}

func (p *Process) readLifecycle(b *dialect.Lifecycle, isHosts bool) {
	p.PrintsLifecycle = true
	switch {
	case b.Stage == dialect.Finished || b.Stage == dialect.Cancelled:
		delete(p.Unfinished, b.Input)
	case b.Stage != dialect.Started || !isHosts:
	case len(p.Unfinished) >= maxUnfinished:
		p.HasUntrackedInput = true
	default:
		table.Put(&p.Unfinished, b.Input, true)
	}
}

// echoesAll reports that a prompt which has had no echo has not been taken up. That
// is known only of the CLIs that also mark their wakes.
func (p Process) echoesAll() bool { return p.Echoes && p.MarksWakes }

// Process returns a copy.
func (a *Tracker) Process() Process { return a.process }

// LoseTrackOfInput notes that the process may run an input that nothing here stands for.
func (a *Tracker) LoseTrackOfInput() { a.process.HasUntrackedInput = true }

// NoteHostStops is for a process that its host ends.
func (a *Tracker) NoteHostStops() {
	if !a.process.HostStops && a.turn != nil && a.turn.interruptSent {
		a.process.StoppedTurn = a.turn.id
	}
	a.process.HostStops = true
}

// IsCutByHost reports that an interrupt or an exit which ends the open turn is the host's stopping, and nobody's wish.
func (a *Tracker) IsCutByHost() bool {
	return a.process.HostStops && a.process.StoppedTurn != a.turn.ID()
}

// NextCycleIsWake reports that a cycle which begins now surely answers no input.
func (a *Tracker) NextCycleIsWake() bool {
	noInputRuns := a.process.PrintsLifecycle && len(a.process.Unfinished) == 0 && !a.process.HasUntrackedInput
	// An input that is folded into a running cycle has not started yet when a hook is called for it.
	return noInputRuns && a.Cycle.phase == idle
}

// ForgetProcess follows the closing of all that was open.
func (a *Tracker) ForgetProcess() {
	a.process, a.Cycle, a.wakes, a.inputs.foldGuessed = Process{}, Cycle{}, Wakes{}, false
}
