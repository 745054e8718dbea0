package translator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
)

const unnamedPrefix = "input-"

type input struct {
	id string
	// anonymous says that the id is ours, so the CLI cannot name it.
	anonymous bool
	kind      inputKind
	priority  dialect.Priority
	// name is that of its slash command, if it is one.
	name string
	// serial is its place in the order of acceptance, from 1.
	serial int64
	// interrupted says that it is a command, and that an interrupt or a prompt for "now"
	// was sent while the CLI worked on it.
	interrupted bool
	// cancelRequest is the id of the host's latest request to take it back.
	cancelRequest string
	// withdrawn says that the CLI gave it up after a guess had put it into a turn.
	withdrawn bool
}

// inputKind says how the CLI treats an input.
type inputKind string

const (
	prompt       inputKind = ""
	contextOnly  inputKind = "context"
	command      inputKind = "command"
	clearCommand inputKind = "clear"
	// skill is a command that the CLI lists as one, so it calls a model.
	skill inputKind = "skill"
)

func (k inputKind) isCommand() bool { return k != prompt && k != contextOnly }

func newInput(in Input, commandName string) *input {
	row := &input{id: in.ID, anonymous: in.ID == "", priority: knownPriority(in.Priority)}
	switch {
	case in.ContextOnly:
		row.kind = contextOnly
	case dialect.ClearsContext(commandName):
		row.kind = clearCommand
	case commandName != "":
		row.kind, row.name = command, strings.Clone(commandName)
	}
	return row
}

func knownPriority(p dialect.Priority) dialect.Priority {
	if p == dialect.PriorityNow || p == dialect.PriorityLater {
		return p
	}
	return dialect.PriorityNext
}

func (in input) key() string { return in.id }

// canFold reports whether the CLI would add the input to a running cycle.
func (in *input) canFold() bool { return in.priority == dialect.PriorityNext && !in.kind.isCommand() }

// inputs is the ledger of accepted inputs that are in no turn yet. It keeps marks in
// their order instead of a flag on each, so that a line need not visit them all.
type inputs struct {
	pending table[input]
	// anonymous and named are parts of pending. The CLI has taken the named ones
	// up, and they wait for the line that shows in which cycle (rule 1).
	anonymous, named table[input]
	byCancelRequest  map[string]string

	lastSerial   int64
	unnamedCount int64
	// Each mark is the last input to be accepted before: the end of the latest cycle;
	// the running cycle's latest root tool result; the latest interrupt.
	dueUpTo, foldableUpTo, interruptedUpTo int64
	// skippedUpTo is the last input to be left out of a cycle on a guess. If that was
	// wrong, the inputs up to it have had their answer, and no cycle will come for them.
	skippedUpTo int64
	// foldGuessed says that the latest cycle took up an input in its middle, on a guess.
	foldGuessed bool
}

func (l *inputs) add(in *input) {
	l.remove(in.id)
	l.lastSerial++
	in.serial = l.lastSerial
	l.pending.add(in)
	l.setCancelRequest(in, in.cancelRequest)
	if in.anonymous {
		l.anonymous.add(in)
	}
}

// setCancelRequest also takes an input that is in the open turn.
func (l *inputs) setCancelRequest(in *input, request string) {
	delete(l.byCancelRequest, in.cancelRequest)
	in.cancelRequest = request
	if request == "" || l.pending.get(in.id) == nil {
		return
	}
	if l.byCancelRequest == nil {
		l.byCancelRequest = map[string]string{}
	}
	l.byCancelRequest[request] = in.id
}

func (l *inputs) remove(id string) {
	if in := l.pending.get(id); in != nil {
		delete(l.byCancelRequest, in.cancelRequest)
	}
	l.pending.remove(id)
	l.anonymous.remove(id)
	l.named.remove(id)
}

func (l *inputs) nextID() string {
	l.unnamedCount++
	return unnamedPrefix + strconv.FormatInt(l.unnamedCount, 10)
}

// find returns the pending inputs among ids.
func (l *inputs) find(ids []string) []*input {
	var found []*input
	for _, id := range ids {
		if in := l.pending.get(id); in != nil {
			found = append(found, in)
		}
	}
	return found
}

func (l *inputs) markNamed(ids ...string) {
	for _, in := range l.find(ids) {
		l.named.add(in)
	}
}

func (l *inputs) toolReturned() { l.foldableUpTo = l.lastSerial }

func (l *inputs) cycleEnded() { l.dueUpTo, l.foldableUpTo = l.lastSerial, 0 }

// inOrder returns the ids of some inputs, oldest first and once each.
func inOrder(lists ...[]*input) []string {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b *input) int { return cmp.Compare(a.serial, b.serial) })
	return keysOf(slices.Compact(all))
}
