package record

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/decoded"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// tailBytes is how much of the standard error is quoted when a process fails.
const tailBytes = 2000

// maxHooked keeps a recording that answers no hook from filling the memory.
const maxHooked = 10_000

// Player applies records to a translator.
type Player struct {
	tr   *translator.Translator
	tail string // of the running process's standard error
	// running says that a process has started or printed, and has not exited.
	running bool
	// hooked maps each handled hook that waits for its answer to the call that it is about.
	hooked map[string]string

	decodedOffer
}

type decodedOffer = decoded.Offer[decoded.Player]

// NewPlayer returns a player that drives tr.
func NewPlayer(tr *translator.Translator) *Player {
	p := &Player{tr: tr, hooked: map[string]string{}}
	p.decodedOffer = decoded.NewOffer[decoded.Player](func(at time.Time, m dialect.Message) []turns.Event {
		return p.printed(at, decoded.Of(tr).Receive(m))
	})
	return p
}

// Apply reports one record to the translator, and returns the events with the
// record's time. An exit other than 0 quotes the tail of the standard error. A
// start ends the process before it, if that has no exit, as when its host was killed.
func (p *Player) Apply(r Record) []turns.Event {
	if r.Handled {
		return stamp(r.At, p.followHandled(r))
	}
	var events []turns.Event
	switch r.Dir {
	case Start:
		if p.running || p.leftSomethingOpen() {
			events = p.tr.Exited(errors.New("another one started, and no exit was recorded"))
		}
		p.tail, p.running = "", true
		clear(p.hooked)
	case In:
		events = p.sent(r)
	case Defer:
		events = p.tr.Deferred(r.Line)
	case Drop:
		events = p.tr.Dropped(r.Text)
	case Keep:
		events = p.tr.Keep(r.Text)
	case Stop:
		p.tr.HostStops()
	case Budget:
		events = p.tr.BudgetSpent(r.Text)
	case Out:
		return p.printed(r.At, p.tr.Received(r.Line))
	case Stderr:
		p.tail += r.Text[max(0, len(r.Text)-tailBytes):] + "\n"
		p.tail = p.tail[max(0, len(p.tail)-tailBytes):]
	case Error:
		events = p.tr.BridgeFailed(errors.New(r.Text))
	case Exit:
		events, p.tail, p.running = p.tr.Exited(p.exitError(r.Status)), "", false
	}
	return stamp(r.At, events)
}

// printed takes the events of a line that was read.
func (p *Player) printed(at time.Time, events []turns.Event) []turns.Event {
	p.running = p.running || len(events) > 0 && events[0].Type() != turns.TypeDiagnostic // a log may have lines of its own
	return stamp(at, events)
}

func stamp(at time.Time, events []turns.Event) []turns.Event {
	for i := range events {
		events[i].At = at.UTC()
	}
	return events
}

// followHandled looks for the two things in such traffic that show in an event: the call of a
// prompt hook, and an answer that changes the input of a tool call.
func (p *Player) followHandled(r Record) []turns.Event {
	if r.Dir == In {
		if answer, ok := dialect.DecodeSent(r.Line, 0).Body.(*dialect.Response); ok && p.hooked[answer.Request] != "" {
			decoded.Of(p.tr).AmendCall(p.hooked[answer.Request], answer)
			delete(p.hooked, answer.Request)
		}
		return nil
	}
	switch b := dialect.DecodeControl(r.Line).(type) {
	case *dialect.RequestCancelled:
		delete(p.hooked, b.Request)
	case *dialect.HookRequest:
		if b.Tool != nil && len(p.hooked) < maxHooked {
			p.hooked[b.Request] = b.Tool.CallID
		}
		return p.tr.HookCalled(b)
	}
	return nil
}

// leftSomethingOpen is for a translator that was restored in the middle of a process.
func (p *Player) leftSomethingOpen() bool {
	s := p.tr.State()
	return s.Turn != "" || s.Busy || len(s.Tasks)+len(s.Requests) > 0
}

func (p *Player) sent(r Record) []turns.Event {
	if r.RetryOf != "" {
		if prompt, ok := dialect.DecodeSent(r.Line, 0).Body.(*dialect.Prompt); ok {
			return p.tr.Accepted(translator.Input{
				ID: prompt.ID, Text: prompt.Text, RetryOf: r.RetryOf,
				Attachments: prompt.Attachments, Priority: prompt.Priority, ContextOnly: prompt.ContextOnly, Verbatim: prompt.Verbatim,
			})
		}
	}
	return p.tr.Sent(r.Line)
}

func (p *Player) exitError(status int) error {
	if status == 0 {
		return nil
	}
	cause := fmt.Sprintf("status %d", status)
	if status < 0 {
		cause = fmt.Sprintf("signal %d", -status)
	}
	if tail := strings.TrimSpace(p.tail); tail != "" {
		cause += ": " + tail
	}
	return errors.New(cause)
}
