package content

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// This file reports what agents say and do in drain, and gives each result there its call.

// maxSuppressedCalls bounds those that are kept. Past it the oldest is forgotten, and its result comes bare.
const maxSuppressedCalls = 1000

// suppressedCall is one that is not shown, not yet or no longer, and whose result may still come.
type suppressedCall struct {
	Kind        turns.ItemKind `json:"kind,omitempty"`
	Tool        turns.Tool     `json:"tool"`
	ByMainAgent bool           `json:"root,omitempty"`
}

type suppressedCalls []suppressedCall

func (calls suppressedCalls) index(id string) int {
	return slices.IndexFunc(calls, func(c suppressedCall) bool { return c.Tool.CallID == id })
}

func (calls *suppressedCalls) add(item turns.Item, byMainAgent bool) {
	if item.Tool == nil || item.Tool.CallID == "" {
		return
	}
	call := suppressedCall{Kind: item.Kind, Tool: *copyItem(item).Tool, ByMainAgent: byMainAgent}
	call.Tool.Denied = calls.take(call.Tool.CallID).Tool.Denied || call.Tool.Denied
	if len(*calls) >= maxSuppressedCalls {
		*calls = slices.Delete(*calls, 0, 1)
	}
	*calls = append(*calls, call)
}

// take returns a call with only its id, if it is not known.
func (calls *suppressedCalls) take(id string) suppressedCall {
	i := calls.index(id)
	if i < 0 {
		return suppressedCall{Tool: turns.Tool{CallID: id}}
	}
	call := (*calls)[i]
	*calls = slices.Delete(*calls, i, i+1)
	return call
}

// SuppressMessage gives at least one event, even for a message with no content. repeated says
// that the message's failure is reported elsewhere too.
func (l *Ledger) SuppressMessage(out output.Writer, a *dialect.Assistant, failure *turns.Error, repeated bool) {
	switch {
	case failure != nil:
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainError, Error: failure, Duplicate: repeated})
	case len(a.Items) == 0:
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainMessage})
	}
	for i := range a.Items {
		l.suppressed.add(a.Items[i], !out.FromSubagent)
		out.Suppress(turns.DrainSuppressed{Kind: turns.DrainMessage, Item: &a.Items[i]})
	}
}

// SuppressResult reports the result of a call that is not open. It may still change a plan.
func (l *Ledger) SuppressResult(out output.Writer, r dialect.ToolResult) {
	call := l.suppressed.take(r.CallID)
	item := turns.Item{Kind: cmp.Or(call.Kind, turns.KindTool), Tool: &call.Tool}
	r.Complete(&item)
	out.Suppress(turns.DrainSuppressed{Kind: turns.DrainToolResult, Item: &item})
	l.plans.applyFromDrain(call, r)
}

// ForgetProcess stops waiting for the results of calls in drain.
func (l *Ledger) ForgetProcess() { l.suppressed = nil }
