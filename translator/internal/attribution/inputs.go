package attribution

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

const unnamedPrefix = "input-"

// Input is an accepted input that is pending or in the open turn, and its row in a snapshot.
type Input struct {
	ID string `json:"id"`
	// Anonymous says that the id is ours, so the CLI cannot name it.
	Anonymous bool `json:"anonymous,omitempty"`
	storedMarks
	Kind Kind `json:"kind,omitempty"`
	// Command is the name of its slash command, if it is one.
	Command  string           `json:"name,omitempty"`
	Priority dialect.Priority `json:"priority,omitempty"`
	// Interrupted says that it is a command, and that an interrupt or a prompt for "now"
	// was sent while the CLI worked on it.
	Interrupted bool `json:"interrupted,omitempty"`
	// CancelRequest is the id of the host's latest request to take it back.
	CancelRequest string `json:"cancel_request,omitempty"`
	// Withdrawn says that the CLI gave it up after a guess had put it into a turn.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Kept says that the host will write it to a later process if this one does not start it.
	Kept bool `json:"kept,omitempty"`
	// serial is its place in the order of acceptance, from 1.
	serial int64
}

// Kind says how the CLI treats an input.
type Kind string

// The kinds of input.
const (
	Prompt       Kind = ""
	ContextOnly  Kind = "context"
	SlashCommand Kind = "command"
	ClearCommand Kind = "clear"
)

// IsCommand reports that the input is a slash command of any kind.
func (k Kind) IsCommand() bool { return k != Prompt && k != ContextOnly }

func knownPriority(p dialect.Priority) dialect.Priority {
	if p == dialect.PriorityNow || p == dialect.PriorityLater {
		return p
	}
	return dialect.PriorityNext
}

// Key is for [table.Table].
func (in Input) Key() string { return in.ID }

// canFold reports whether the CLI would add the input to a running cycle.
func (in *Input) canFold() bool { return in.Priority == dialect.PriorityNext && !in.Kind.IsCommand() }

// inputs is the ledger of accepted inputs that are in no turn yet. It keeps marks in
// their order instead of a flag on each, so that a line need not visit them all.
type inputs struct {
	pending table.Table[Input]
	// anonymous and named are parts of pending. The CLI has taken the named ones
	// up, and they wait for the line that shows in which cycle.
	anonymous, named table.Table[Input]
	byCancelRequest  map[string]string
	// deferred are not among the pending: the host has accepted them, and no CLI has them yet.
	deferred table.Table[Input]

	lastSerial   int64
	unnamedCount int64
	// Each mark is the last input to be accepted before: the end of the latest cycle;
	// the main agent's latest tool result in the running cycle; the latest interrupt.
	dueUpTo, foldableUpTo, interruptedUpTo int64
	// leftOutUpTo is the last input to be left out of a cycle on a guess. If that was
	// wrong, the inputs up to it have had their answer, and no cycle will come for them.
	leftOutUpTo int64
	// foldGuessed says that the latest cycle took up an input in its middle, on a guess.
	foldGuessed bool
}

func (l *inputs) add(in *Input) {
	l.remove(in.ID)
	l.lastSerial++
	in.serial = l.lastSerial
	l.pending.Add(in)
	l.setCancelRequest(in, in.CancelRequest)
	if in.Anonymous {
		l.anonymous.Add(in)
	}
}

// setCancelRequest also takes an input that is in the open turn.
func (l *inputs) setCancelRequest(in *Input, request string) {
	delete(l.byCancelRequest, in.CancelRequest)
	in.CancelRequest = request
	if request != "" && l.pending.Get(in.ID) != nil {
		table.Put(&l.byCancelRequest, request, in.ID)
	}
}

func (l *inputs) remove(id string) {
	if in := l.pending.Get(id); in != nil {
		delete(l.byCancelRequest, in.CancelRequest)
	}
	l.pending.Remove(id)
	l.anonymous.Remove(id)
	l.named.Remove(id)
	l.deferred.Remove(id)
}

// find returns the pending inputs among ids.
func (l *inputs) find(ids []string) []*Input {
	var found []*Input
	for _, id := range ids {
		if in := l.pending.Get(id); in != nil {
			found = append(found, in)
		}
	}
	return found
}

func (l *inputs) markNamed(ids ...string) {
	for _, in := range l.find(ids) {
		l.named.Add(in)
	}
}

func (l *inputs) cycleEnded() { l.dueUpTo, l.foldableUpTo = l.lastSerial, 0 }

// inOrder returns the ids of some inputs, oldest first and once each.
func inOrder(lists ...[]*Input) []string {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b *Input) int { return cmp.Compare(a.serial, b.serial) })
	return table.KeysOf(slices.Compact(all))
}

// Accept makes an input pending, and returns its id, which is made up if the prompt has none.
func (a *Tracker) Accept(p *dialect.Prompt, commandName string) string {
	in := &Input{ID: p.ID, Anonymous: p.ID == "", Priority: knownPriority(p.Priority)}
	switch {
	case p.ContextOnly:
		in.Kind = ContextOnly
	case dialect.ClearsContext(commandName):
		in.Kind = ClearCommand
	case commandName != "":
		in.Kind, in.Command = SlashCommand, strings.Clone(commandName)
	}
	for in.Anonymous && (in.ID == "" || a.Holds(in.ID) || a.IsDeferred(in.ID)) {
		a.inputs.unnamedCount++
		in.ID = unnamedPrefix + strconv.FormatInt(a.inputs.unnamedCount, 10)
	}
	if in.Anonymous {
		a.LoseTrackOfInput()
	}
	if in.Priority == dialect.PriorityNow {
		a.process.SentNow = true
		a.interruptCommand()
	}
	a.inputs.add(in)
	return in.ID
}

// Defer notes an input that the host will write later, when it goes to [Tracker.Accept].
func (a *Tracker) Defer(id string) { a.inputs.deferred.Add(&Input{ID: id}) }

// Keep marks a pending input as [Input.Kept].
func (a *Tracker) Keep(id string) { a.inputs.pending.Get(id).Kept = true }

// IsKept reports that an input is pending, and has that mark.
func (a *Tracker) IsKept(id string) bool { return a.IsPending(id) && a.inputs.pending.Get(id).Kept }

// DeferIfKept reports whether it has moved a pending input to the deferred ones.
func (a *Tracker) DeferIfKept(id string) bool {
	if !a.IsKept(id) {
		return false
	}
	a.Remove(id)
	a.Defer(id)
	return true
}

// TakeUpKept is for an exit. A kept input that the CLI has started may be in the conversation, so it is not written again.
func (a *Tracker) TakeUpKept() Decision {
	return Decision{TakeUp: inOrder(a.inputs.named.Where(func(in *Input) bool { return in.Kept })), claim: promised}
}

// Deferred lists the inputs that the host has yet to write, in the order in which they became so.
func (a *Tracker) Deferred() []string { return a.inputs.deferred.Keys() }

// IsDeferred reports that an input is one of them.
func (a *Tracker) IsDeferred(id string) bool { return a.inputs.deferred.Get(id) != nil }

// WaitingCount counts the inputs that are pending or deferred.
func (a *Tracker) WaitingCount() int { return a.PendingCount() + a.inputs.deferred.Len() }

// Remove forgets an input that is pending or deferred.
func (a *Tracker) Remove(id string) { a.inputs.remove(id) }

// Pending lists the inputs that are in no turn yet, oldest first.
func (a *Tracker) Pending() []string { return a.inputs.pending.Keys() }

// PendingCount counts those inputs.
func (a *Tracker) PendingCount() int { return a.inputs.pending.Len() }

// IsPending reports that an input is one of them.
func (a *Tracker) IsPending(id string) bool { return a.inputs.pending.Get(id) != nil }

// HasStarted reports that an input has had its lifecycle line for that, and not yet its last.
func (a *Tracker) HasStarted(id string) bool { return a.process.Unfinished[id] }

// Holds reports that an input is pending or in the open turn.
func (a *Tracker) Holds(id string) bool { return a.IsPending(id) || a.turn.holdsAny(id) }

// The reasons for a drop at which the CLI has said that it will not run the input.
const (
	cancelledReason = "the CLI cancelled it"
	repeatedReason  = "the CLI ignored it, since the conversation has an input with that id"
)

// NoteInterrupt takes in an interrupt that the host has sent.
func (a *Tracker) NoteInterrupt() {
	a.inputs.interruptedUpTo = a.inputs.lastSerial
	a.NoteTurnStopped()
	a.interruptCommand()
}

// NoteTurnStopped takes in that the host has asked to end the open turn, by an interrupt or with a denial.
func (a *Tracker) NoteTurnStopped() {
	if a.turn != nil {
		a.turn.interruptSent = true
	}
}

// interruptCommand marks the command that the CLI is working on, if it is on one. A
// command can run for long before the first line of its cycle.
func (a *Tracker) interruptCommand() {
	var current *Input
	if a.turn != nil {
		current = a.turn.inputs.Oldest()
	} else if a.Cycle.phase == idle {
		current = a.inputs.pending.Oldest()
	}
	if current != nil && current.Kind.IsCommand() {
		current.Interrupted = true
	}
}

// NoteCancel takes in the host's request to take an input back.
func (a *Tracker) NoteCancel(b *dialect.Cancel) {
	if a.turn.holdsAny(b.Input) {
		a.inputs.setCancelRequest(a.turn.inputs.Get(b.Input), b.ID)
	} else if a.IsPending(b.Input) {
		a.inputs.setCancelRequest(a.inputs.pending.Get(b.Input), b.ID)
	}
}

// WithdrawnBy returns the ids of the inputs that a reply is about.
func (a *Tracker) WithdrawnBy(b *dialect.Withdrawal) []string {
	ids := b.Inputs
	switch {
	case b.WholeQueue && a.Cycle.phase != idle:
		// An idle CLI may have begun on one of them, and the reply cannot name these.
		ids = append(ids, table.KeysOf(a.inputs.anonymous.Where(func(in *Input) bool { return in.serial <= a.inputs.interruptedUpTo }))...)
	case len(ids) == 0 && b.Request != "":
		if id, pending := a.inputs.byCancelRequest[b.Request]; pending {
			return []string{id}
		}
		if a.turn != nil && a.turn.claim.isGuess() {
			return table.KeysOf(a.turn.inputs.Where(func(in *Input) bool { return in.CancelRequest == b.Request }))
		}
	}
	return ids
}

// Withdraw drops a pending input. One that a guess has put into the open turn cannot leave
// it, but a turn with no other input is abandoned, as its cycle will never come.
func (a *Tracker) Withdraw(id string) Decision {
	switch {
	case a.turn.holdsAny(id):
		a.turn.inputs.Get(id).Withdrawn = true
		return Decision{AbandonTurn: a.turn.claim.isGuess() && a.turn.OnlyHolds(func(in Input) bool { return in.Withdrawn })}
	case a.IsPending(id):
		return Decision{Drop: &turns.InputDropped{Input: id, Reason: cancelledReason, Withdrawn: true}}
	}
	return Decision{}
}
