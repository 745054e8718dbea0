package translator

import (
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// request is a row of the ledger of open requests.
type request struct {
	ID     string            `json:"id"`
	Kind   turns.RequestKind `json:"kind"`
	CallID string            `json:"call_id,omitempty"`
}

func (r request) key() string { return r.ID }

func requestOf(opened *turns.RequestOpened) *request {
	r := &request{ID: opened.Request, Kind: opened.Kind}
	if opened.Tool != nil {
		r.CallID = opened.Tool.CallID
	}
	return r
}

func (t *Translator) openRequest(m *dialect.Message, b *dialect.Request) {
	if t.s.Requests.get(b.Request) != nil {
		t.diagnose(turns.CodeDuplicateID, fmt.Sprintf("request %.80q is already open", b.Request))
		return
	}
	if t.full(t.s.Requests.len(), "open requests") {
		return
	}
	opened := &b.RequestOpened
	r := requestOf(opened)
	if call := t.s.Items.call(r.CallID); call != nil {
		opened.ItemID, opened.TaskID = call.Item.ID, call.In.Task
	}
	if w := t.s.Tasks.of(m); w != nil && w.Announced {
		opened.TaskID = w.ID
	}
	t.s.Turn.mention(r.CallID)
	t.s.Requests.add(r)
	t.emit(opened)
}

// answer is the host's word on a request.
func (t *Translator) answer(resolved turns.RequestResolved) {
	r := t.s.Requests.get(resolved.Request)
	if r == nil {
		t.diagnose(turns.CodeUnknownID, fmt.Sprintf("request %.80q is not open", resolved.Request))
		return
	}
	// On the wire, the answer to a question is a permission to run its tool.
	if resolved.Outcome == "" || r.Kind == turns.RequestQuestion && resolved.Outcome == turns.OutcomeAllowed {
		resolved.Outcome = turns.OutcomeAnswered
	}
	t.resolve(resolved)
}

func (t *Translator) resolve(resolved turns.RequestResolved) {
	if t.s.Requests.get(resolved.Request) != nil {
		t.s.Requests.remove(resolved.Request)
		t.emit(&resolved)
	}
}

// callAnswered closes the request of a call that has returned. Someone answered
// it, even if a transcript of the CLI's output alone does not say how.
func (t *Translator) callAnswered(callID string) {
	for _, r := range t.s.Requests.where(func(r *request) bool { return callID != "" && r.CallID == callID }) {
		t.resolve(turns.RequestResolved{Request: r.ID, Outcome: turns.OutcomeAnswered})
	}
}
