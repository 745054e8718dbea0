// Package requests keeps the CLI's requests that wait for the host's answer, and decides how each closes.
package requests

import (
	"cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Ledger holds the open requests.
type Ledger struct {
	open   table.Table[Request]
	byCall map[string]*table.Table[Request]
}

// Request is an open request, and its row in a snapshot.
type Request struct {
	ID     string            `json:"id"`
	Kind   turns.RequestKind `json:"kind"`
	CallID string            `json:"call_id,omitempty"`
}

// Key is for [table.Table].
func (r Request) Key() string { return r.ID }

// IDs lists the open requests, oldest first.
func (l *Ledger) IDs() []string { return l.open.Keys() }

// Open shows a request. It reports false if it gave a diagnostic instead.
func (l *Ledger) Open(out output.Writer, b *dialect.Request) bool {
	switch {
	case l.open.Get(b.Request) != nil:
		out.Diagnose(turns.CodeDuplicateID, "request %.80q is already open", b.Request)
		return false
	case l.open.Len() >= table.MaxOpen:
		out.ReportFull(table.MaxOpen, "open requests")
		return false
	}
	l.add(&Request{ID: b.Request, Kind: b.Kind, CallID: b.CallID})
	out.Emit(&b.RequestOpened)
	return true
}

func (l *Ledger) add(r *Request) {
	l.open.Add(r)
	if r.CallID == "" || r.Kind == turns.RequestOther { // a hook may still be open after its call
		return
	}
	table.Put(&l.byCall, r.CallID, cmp.Or(l.byCall[r.CallID], new(table.Table[Request])))
	l.byCall[r.CallID].Add(r)
}

func (l *Ledger) remove(r *Request) {
	l.open.Remove(r.ID)
	if ofCall := l.byCall[r.CallID]; ofCall != nil {
		ofCall.Remove(r.ID)
		if ofCall.Len() == 0 {
			delete(l.byCall, r.CallID)
		}
	}
}

// Answer is the host's word on a request. It returns the call that the request was about, if any.
func (l *Ledger) Answer(out output.Writer, resolved turns.RequestResolved) (callID string) {
	r := l.open.Get(resolved.Request)
	if r == nil {
		out.Diagnose(turns.CodeUnknownID, "request %.80q is not open", resolved.Request)
		return ""
	}
	// On the wire, the answer to a question is a permission to run its tool.
	if resolved.Outcome == "" || r.Kind == turns.RequestQuestion && resolved.Outcome == turns.OutcomeAllowed {
		resolved.Outcome = turns.OutcomeAnswered
	}
	l.remove(r)
	out.Emit(&resolved)
	return r.CallID
}

// Close ends those of some requests that are open, with no word from the host.
func (l *Ledger) Close(out output.Writer, outcome turns.Outcome, ids ...string) {
	for _, id := range ids {
		if r := l.open.Get(id); r != nil {
			l.remove(r)
			out.Emit(&turns.RequestResolved{Request: id, Outcome: outcome})
		}
	}
}

// CallReturned closes the requests of a call. Someone answered them, even if a
// transcript of the CLI's output alone does not say how.
func (l *Ledger) CallReturned(out output.Writer, callID string) {
	if ofCall := l.byCall[callID]; ofCall != nil {
		l.Close(out, turns.OutcomeAnswered, ofCall.Keys()...)
	}
}

// Snapshot shares memory with the ledger.
func (l *Ledger) Snapshot() []*Request { return l.open.All() }

// Restore is the inverse of [Ledger.Snapshot].
func (l *Ledger) Restore(rows []*Request) error {
	err := l.open.Restore(rows)
	for _, r := range l.open.All() {
		l.add(r) // so that its call finds it
	}
	return err
}

// Recover takes in a stored event.
func (l *Ledger) Recover(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.RequestOpened:
		l.open.Add(&Request{ID: b.Request, Kind: b.Kind})
	case *turns.RequestResolved:
		l.open.Remove(b.Request)
	}
}
