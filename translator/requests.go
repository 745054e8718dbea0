package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// requests is the ledger of the CLI's requests that wait for the host's answer.
type requests struct {
	open   table[request]
	byCall map[string]*table[request]
}

type request struct {
	id     string
	kind   turns.RequestKind
	callID string
}

func (r request) key() string { return r.id }

func (l *requests) add(r *request) {
	l.open.add(r)
	if r.callID == "" || r.kind == turns.RequestOther { // a hook may still be open after its call
		return
	}
	if l.byCall == nil {
		l.byCall = map[string]*table[request]{}
	}
	if l.byCall[r.callID] == nil {
		l.byCall[r.callID] = new(table[request])
	}
	l.byCall[r.callID].add(r)
}

func (l *requests) remove(id string) {
	r := l.open.get(id)
	if r == nil {
		return
	}
	l.open.remove(id)
	if ofCall := l.byCall[r.callID]; ofCall != nil {
		ofCall.remove(id)
		if ofCall.len() == 0 {
			delete(l.byCall, r.callID)
		}
	}
}

// answer is the host's word on a request.
func (l *requests) answer(out *output, resolved turns.RequestResolved) {
	r := l.open.get(resolved.Request)
	if r == nil {
		out.diagnose(turns.CodeUnknownID, fmt.Sprintf("request %.80q is not open", resolved.Request))
		return
	}
	// On the wire, the answer to a question is a permission to run its tool.
	if resolved.Outcome == "" || r.kind == turns.RequestQuestion && resolved.Outcome == turns.OutcomeAllowed {
		resolved.Outcome = turns.OutcomeAnswered
	}
	l.remove(r.id)
	out.emit(&resolved)
}

// close ends a request that the host has not answered, if it is open.
func (l *requests) close(out *output, id string, outcome turns.Outcome) {
	if l.open.get(id) != nil {
		l.remove(id)
		out.emit(&turns.RequestResolved{Request: id, Outcome: outcome})
	}
}

// callReturned closes the requests of a call. Someone answered them, even if a
// transcript of the CLI's output alone does not say how.
func (l *requests) callReturned(out *output, callID string) {
	if ofCall := l.byCall[callID]; ofCall != nil {
		for _, id := range ofCall.keys() {
			l.close(out, id, turns.OutcomeAnswered)
		}
	}
}

func (l *requests) cancelAll(out *output) {
	for _, id := range l.open.keys() {
		l.close(out, id, turns.OutcomeCancelled)
	}
}
