package translator

import (
	"errors"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/decoded"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/translator/internal/gate"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/requests"
	"github.com/claudeturns/claudeturns/translator/internal/session"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/translator/internal/tasks"
	"github.com/claudeturns/claudeturns/translator/internal/usage"
	"github.com/claudeturns/claudeturns/turns"
)

// Options configures a [Translator]. The zero value is a good default.
type Options struct {
	// MaxLineBytes is the longest line that is read. Zero means 128 MiB.
	MaxLineBytes int
}

// Translator turns one thread's traffic into events.
type Translator struct {
	opts   Options
	events output.Buffer

	gate     gate.Gate
	tracker  attribution.Tracker
	judge    outcome.Judge
	content  content.Ledger
	tasks    tasks.Ledger
	requests requests.Ledger
	session  session.Ledger
	usage    usage.Meter
	limits   usage.Limits

	turnCount int64
	exitSeq   int64 // of the latest process.exited

	decodedOffer
}

type decodedOffer = decoded.Offer[decoded.Translator]

// New returns a translator for a new thread.
func New(opts Options) *Translator {
	t := &Translator{opts: opts}
	t.decodedOffer = decoded.NewOffer(decoded.Translator{Receive: t.route, AmendCall: t.content.AmendCall})
	return t
}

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
	t.accept(&dialect.Prompt{
		ID: clean(in.ID), Text: clean(in.Text), Attachments: cleanAttachments(in.Attachments),
		Priority: dialect.Priority(clean(string(in.Priority))), ContextOnly: in.ContextOnly, Verbatim: in.Verbatim,
	}, clean(in.RetryOf))
	return t.events.Flush()
}

// Received reports a line that the CLI printed, bare or in a bridge envelope.
func (t *Translator) Received(line []byte) []turns.Event {
	return t.route(dialect.Decode(line, t.opts.MaxLineBytes))
}

// InterruptSent reports that the host asked the CLI to stop.
func (t *Translator) InterruptSent() []turns.Event {
	return t.route(dialect.Message{Body: &dialect.Interrupt{}})
}

// Resolved reports that the host answered a request.
func (t *Translator) Resolved(requestID string, outcome turns.Outcome) []turns.Event {
	t.requests.Answer(t.out(), turns.RequestResolved{Request: clean(requestID), Outcome: turns.Outcome(clean(string(outcome)))})
	return t.events.Flush()
}

// Sent reports any line that is written to the CLI. It takes the place of
// [Translator.Accepted], [Translator.InterruptSent] and [Translator.Resolved], and
// knows more: a request to cancel an input, a call that sets the model, and an answer that changes a call's input.
func (t *Translator) Sent(line []byte) []turns.Event {
	m := dialect.DecodeSent(line, t.opts.MaxLineBytes)
	if _, unread := m.Body.(*dialect.Invalid); unread {
		t.tracker.LoseTrackOfInput()
	}
	return t.route(m)
}

// CheckSent says why [Translator.Sent] would not follow a line, so that it can be refused
// and never written: it is too large or malformed, or it is an input whose id is in use, or
// for which there is no room. It changes nothing.
func (t *Translator) CheckSent(line []byte) error {
	switch b := dialect.DecodeSent(line, t.opts.MaxLineBytes).Body.(type) {
	case *dialect.Invalid:
		return errors.New(b.Message)
	case *dialect.Prompt:
		if t.tracker.Holds(b.ID) {
			return fmt.Errorf(inputInUse, b.ID)
		}
		if t.tracker.WaitingCount() >= table.MaxOpen && !t.tracker.IsDeferred(b.ID) {
			return fmt.Errorf("%d inputs are pending already", table.MaxOpen)
		}
	}
	return nil
}

// Dropped reports that a pending input could not be written after all, or that the host takes back
// one that is deferred or kept.
func (t *Translator) Dropped(inputID string) []turns.Event {
	switch id := clean(inputID); {
	case t.tracker.IsDeferred(id), t.tracker.IsKept(id):
		t.drop(turns.InputDropped{Input: id, Reason: "the host took it back", Withdrawn: true})
	case t.tracker.IsPending(id):
		t.tracker.LoseTrackOfInput() // part of it may have been written
		t.drop(turns.InputDropped{Input: id, Reason: "the host could not write it"})
	default:
		t.out().Diagnose(turns.CodeUnknownID, "input %.80q is not pending", id)
	}
	return t.events.Flush()
}

// BridgeFailed reports a failure of whatever runs the CLI. The CLI itself may
// still be running.
func (t *Translator) BridgeFailed(err error) []turns.Event {
	return t.route(dialect.Message{Body: &dialect.BridgeError{Text: wording(err)}})
}

// Gate says whether a turn may start with no input.
type Gate string

// The positions of the gate. It is closed in the last two.
const (
	// GateOpen lets the CLI's own wakes become turns.
	GateOpen Gate = "open"
	// GateSuppressing follows a failed or interrupted turn, and local turns after it.
	GateSuppressing Gate = "suppressing"
	// GateReserved follows that when an input is accepted: the next turn is the
	// input's, though the CLI may run whole wakes before it takes the input up.
	GateReserved Gate = "reserved"
)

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
	// Deferred lists the inputs that the host has yet to write. They are not among Pending.
	Deferred []string
	// Cost is the thread's so far, as in its latest usage.updated.
	Cost turns.Money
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
	position, _ := t.gate.Position()
	s := State{
		Seq: t.events.Seq, SessionID: t.session.Known().SessionID, Turn: t.tracker.Turn().ID(),
		Pending: t.tracker.Pending(), Tasks: t.tasks.Running(), Requests: t.requests.IDs(), Deferred: t.tracker.Deferred(),
		Busy: t.tracker.Cycle.Busy(), Gate: Gate(position), BackgroundRuns: t.tasks.AnyRuns(), Cost: t.usage.Cost(),
	}
	s.SuppressUnacceptedTurnStart = s.Gate == GateSuppressing
	s.Settled = s.Turn == "" && !s.Busy && len(s.Pending)+len(s.Requests)+len(t.tasks.RunningAgents()) == 0
	s.WakeMayFollow = s.BackgroundRuns || t.tracker.WakeMayFollow()
	return s
}

// RunningAgents lists the task ids of the background work that keeps the thread from
// settling, shown or suppressed, oldest first. It leaves out background shells.
func (t *Translator) RunningAgents() []string { return t.tasks.RunningAgents() }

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
