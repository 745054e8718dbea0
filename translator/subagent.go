package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// subagent is what stands for the agent that printed a line: its open delegation,
// or else its work. Both are nil if the agent is not known.
type subagent struct {
	call *openItem
	work *work
}

func (s *state) subagentOf(m *dialect.Message) subagent {
	w := s.tasks.of(m)
	if w.isAnnounced() {
		return subagent{work: w}
	}
	call := s.items.call(m.Parent)
	if call == nil && w != nil {
		call = s.items.call(w.callID)
	}
	if call != nil {
		return subagent{call: call}
	}
	return subagent{work: w}
}

func (a subagent) known() bool { return a.call != nil || a.work != nil }

// owner is where the agent's items go. It is zero if nothing open can hold them.
func (a subagent) owner() owner {
	switch {
	case a.call != nil:
		return owner{a.call.in, a.call.item.ID}
	case a.work.isAnnounced():
		return owner{scope{task: a.work.id}, a.work.info.ItemID}
	}
	return owner{}
}

// replaceFailure keeps the API error of the agent's latest message, or nil, for
// the end of its delegation or task. It returns the one that was kept before.
func (a subagent) replaceFailure(latest *turns.Error) (earlier *turns.Error) {
	switch {
	case a.call != nil:
		earlier, a.call.item.Error = a.call.item.Error, latest
	case a.work != nil:
		earlier, a.work.failure = a.work.failure, latest
	}
	return earlier
}
