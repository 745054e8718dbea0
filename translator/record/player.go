package record

import (
	"errors"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// tailBytes is how much of the standard error is quoted when a process fails.
const tailBytes = 2000

// Player applies records to a translator.
type Player struct {
	tr   *translator.Translator
	tail string // of the running process's standard error
}

// NewPlayer returns a player that drives tr.
func NewPlayer(tr *translator.Translator) *Player { return &Player{tr: tr} }

// Apply reports one record to the translator, and returns the events with the
// record's time. An exit other than 0 quotes the tail of the standard error.
func (p *Player) Apply(r Record) []turns.Event {
	var events []turns.Event
	switch r.Dir {
	case Start:
		p.tail = ""
	case In:
		events = p.sent(r)
	case Out:
		events = p.tr.Received(r.Line)
	case Stderr:
		p.tail += r.Text[max(0, len(r.Text)-tailBytes):] + "\n"
		p.tail = p.tail[max(0, len(p.tail)-tailBytes):]
	case Error:
		events = p.tr.BridgeFailed(errors.New(r.Text))
	case Exit:
		events, p.tail = p.tr.Exited(p.exitError(r.Status)), ""
	}
	for i := range events {
		events[i].At = r.At.UTC()
	}
	return events
}

func (p *Player) sent(r Record) []turns.Event {
	if r.RetryOf != "" {
		if prompt, ok := dialect.DecodeSent(r.Line, 0).Body.(*dialect.Prompt); ok {
			return p.tr.Accepted(translator.Input{ID: prompt.ID, Text: prompt.Text, RetryOf: r.RetryOf})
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
