package translator

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Options configures a [Translator]. The zero value is a good default.
type Options struct {
	// MaxLineBytes is the longest line that is read. Zero means 128 MiB.
	MaxLineBytes int
}

// Translator turns one thread's traffic into events.
type Translator struct {
	opts Options
	out  output
	state
}

// New returns a translator for a new thread.
func New(opts Options) *Translator { return &Translator{opts: opts, state: newState()} }

// Input is a user message that the host has accepted.
type Input struct {
	// ID is the uuid that is put on the message. Without one, which cycle answers
	// the input is a guess.
	ID   string
	Text string
	// RetryOf is the id of the input that this one retries, if any.
	RetryOf string
	// The other fields say what else the message holds, as in a [dialect.Prompt].
	// [Translator.Sent] reads them from the line.
	Attachments []turns.Attachment
	Priority    dialect.Priority
	ContextOnly bool
	Verbatim    bool
}

// Accepted reports an input. Call it before the input is written. An id that is
// pending or in the open turn gives only a diagnostic. A finished id is a new
// input, but the CLI ignores it, so a retry needs a fresh one.
func (t *Translator) Accepted(in Input) []turns.Event {
	in.ID, in.Text, in.RetryOf = clean(in.ID), clean(in.Text), clean(in.RetryOf)
	in.Attachments = cleanAttachments(in.Attachments)
	t.accept(in)
	return t.out.flush()
}

// Received reports a line that the CLI printed, bare or in a bridge envelope.
func (t *Translator) Received(line []byte) []turns.Event {
	m := dialect.Decode(line, t.opts.MaxLineBytes)
	return t.ReceivedDecoded(&m)
}

// ReceivedDecoded is [Translator.Received] for a host that has decoded the line for its own
// use. The message must be just as [dialect.Decode] returned it. The events take over its
// parts, so do not use it again.
func (t *Translator) ReceivedDecoded(m *dialect.Message) []turns.Event {
	t.route(m)
	return t.out.flush()
}

// InterruptSent reports that the host asked the CLI to stop.
func (t *Translator) InterruptSent() []turns.Event {
	t.interrupt()
	return t.out.flush()
}

// Resolved reports that the host answered a request.
func (t *Translator) Resolved(requestID string, outcome turns.Outcome) []turns.Event {
	t.requests.answer(&t.out, turns.RequestResolved{Request: clean(requestID), Outcome: turns.Outcome(clean(string(outcome)))})
	return t.out.flush()
}

// Sent reports any line that is written to the CLI. It takes the place of
// [Translator.Accepted], [Translator.InterruptSent] and [Translator.Resolved], and
// knows more: a request to cancel an input, and an answer that changes a call's input.
func (t *Translator) Sent(line []byte) []turns.Event {
	m := dialect.DecodeSent(line, t.opts.MaxLineBytes)
	if _, unread := m.Body.(*dialect.Invalid); unread {
		t.loseTrackOfInput()
	}
	t.route(&m)
	return t.out.flush()
}

// CheckSent says why [Translator.Sent] would not follow a line, so that it can be refused
// and never written: it is too large or malformed, or it is an input whose id is in use, or
// for which there is no room. It changes nothing.
func (t *Translator) CheckSent(line []byte) error {
	switch b := dialect.DecodeSent(line, t.opts.MaxLineBytes).Body.(type) {
	case *dialect.Invalid:
		return errors.New(b.Message)
	case *dialect.Prompt:
		if t.findInput(b.ID) != nil {
			return fmt.Errorf("input %.80q is already pending or in the open turn", b.ID)
		}
		if t.inputs.pending.len() >= maxOpen {
			return fmt.Errorf("%d inputs are pending already", maxOpen)
		}
	}
	return nil
}

// Amended reports that a tool call runs with another input, a JSON object. It is for a host
// that answers hooks without reporting them; [Translator.Sent] sees this by itself. The
// call's item has that input when it completes.
func (t *Translator) Amended(callID string, input json.RawMessage) {
	t.amend(clean(callID), &dialect.Response{Input: input})
}

// Dropped reports that a pending input could not be written after all.
func (t *Translator) Dropped(inputID string) []turns.Event {
	id := clean(inputID)
	if t.inputs.pending.get(id) == nil {
		t.out.diagnose(turns.CodeUnknownID, fmt.Sprintf("input %.80q is not pending", id))
	} else {
		t.drop(turns.InputDropped{Input: id, Reason: "the host could not write it"})
	}
	return t.out.flush()
}

// BridgeFailed reports a failure of whatever runs the CLI. The CLI itself may
// still be running.
func (t *Translator) BridgeFailed(err error) []turns.Event {
	t.bridgeError(wording(err))
	return t.out.flush()
}

// Exited reports that the process is gone, and closes all that is open. The
// error, which may be nil, only words the reason. The gate stays as it is.
func (t *Translator) Exited(err error) []turns.Event {
	t.exit(wording(err))
	return t.out.flush()
}

// State is a view of a translator between calls.
type State struct {
	// Seq is the number of the last event.
	Seq int64
	// SessionID is the conversation to resume after an exit, once it is known.
	SessionID string
	// Turn is the open turn, or "".
	Turn string
	// Pending, Tasks and Requests list the ids of the inputs that are in no turn
	// yet, the running tasks but for ambient ones, and the open requests, oldest first.
	Pending, Tasks, Requests []string
	// Busy says that a cycle runs, even a suppressed one.
	Busy bool
	Gate Gate
	// SuppressUnacceptedTurnStart is set by a failed or interrupted turn, and
	// cleared when an input is accepted or a turn opens.
	SuppressUnacceptedTurnStart bool
	// Settled says that there is nothing to wait for: no turn, cycle, pending input,
	// open request or background agent, shown or suppressed. A background shell does
	// not count, since it may be a server that never ends.
	Settled bool
	// BackgroundRuns says that an agent or a shell still runs in the background, shown or
	// suppressed, so that stopping the CLI would end it. Ambient work does not count.
	BackgroundRuns bool
	// WakeMayFollow says that the CLI may start a cycle by itself: background work
	// still runs, or has ended and has had no wake yet. One may never come, so wait
	// for it only briefly. A wake by a timer or a hook gives no such warning.
	WakeMayFollow bool
}

// State returns the current state. It shares no memory with the translator.
func (t *Translator) State() State {
	return State{
		Seq: t.out.seq, SessionID: t.session.SessionID, Turn: t.turnScope().turn,
		Pending: t.inputs.pending.keys(), Tasks: t.tasks.running(), Requests: t.requests.open.keys(),
		Busy: t.cycle.phase != idle, Gate: t.gate.position(),
		SuppressUnacceptedTurnStart: t.gate == suppressing,
		Settled:                     t.settled(), BackgroundRuns: t.tasks.anyRuns(), WakeMayFollow: t.wakes.mayFollow() || t.tasks.anyRuns(),
	}
}

// RunningAgents lists the task ids of the background work that keeps the thread from
// settling, shown or suppressed, oldest first. It leaves out background shells.
func (t *Translator) RunningAgents() []string {
	return keysOf(t.tasks.work.where((*work).isRunningAgent))
}

// clean repairs the host's strings as the dialect repairs the CLI's, so that
// they are the same after a trip through JSON.
func clean(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func cleanAttachments(given []turns.Attachment) []turns.Attachment {
	var list []turns.Attachment
	for _, a := range given {
		list = append(list, turns.Attachment{Kind: clean(a.Kind), MediaType: clean(a.MediaType), Size: a.Size})
	}
	return list
}

func wording(err error) string {
	if err == nil {
		return ""
	}
	return clean(err.Error())
}
