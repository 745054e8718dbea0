package transcript

import (
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/turns"
)

// tryEvent takes a line of a file of events.
func (r *reader) tryEvent(e *entry) (taken bool, err error) {
	if r.kind == undecided && !jsonwalk.Has(e.Line, "seq") {
		return false, nil
	}
	var event turns.Event
	withinLimits := len(e.Line) <= dialect.MaxLineBytes && !jsonwalk.TooWide(e.Line)
	isEvent := withinLimits && event.UnmarshalJSON(e.Line) == nil && event.Seq != 0
	if !isEvent || r.kind == undecided && !event.Type().Known() {
		return false, nil
	}
	if err := r.decide(events); err != nil {
		return true, err
	}
	return true, r.playback.use.give(nil, event)
}

// notAnEvent is none of the thread's events, so it has no number.
func notAnEvent(e *entry) turns.Event {
	return turns.Event{Body: &turns.Diagnostic{
		Code: turns.CodeMalformed, Message: "the line is not an event", Line: e.number,
		Excerpt: strings.ToValidUTF8(fmt.Sprintf("%.120s", e.Line), "\uFFFD"),
	}}
}
