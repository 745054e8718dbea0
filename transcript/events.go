package transcript

import (
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// tryEvent takes a line of a file of events.
func (r *reader) tryEvent(e *entry) (taken bool, err error) {
	var event turns.Event
	isEvent := !overLimits(e.Line) && event.UnmarshalJSON(e.Line) == nil && event.Seq != 0
	if !isEvent || r.kind == undecided && !event.Type().Known() {
		return false, nil
	}
	if err := r.decide(events); err != nil {
		return true, err
	}
	return true, r.playback.use.give(nil, event)
}

// overLimits holds a line of events to the limits of any other line.
func overLimits(line []byte) bool {
	const harmless = 1 << 20 // too short to have too many fields
	if len(line) < harmless {
		return false
	}
	bad, _ := dialect.Decode(line, 0).Body.(*dialect.Invalid)
	return bad != nil && bad.Code == turns.CodeTooLarge
}

// notAnEvent is none of the thread's events, so it has no number.
func notAnEvent(e *entry) turns.Event {
	return turns.Event{Body: &turns.Diagnostic{
		Code: turns.CodeMalformed, Message: "the line is not an event", Line: e.number,
		Excerpt: strings.ToValidUTF8(fmt.Sprintf("%.120s", e.Line), "\uFFFD"),
	}}
}
