package session

import (
	"cmp"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

func (c *Converter) assistantRow(r *Row) {
	m := messageOf(r, author{})
	a, ok := m.Body.(*dialect.Assistant)
	if !ok {
		c.out.writeMessage(c.now, m) // it is reported
		return
	}
	if c.history.isCopy(r, blocksOf(a)...) {
		return
	}
	c.noteSession(r)
	if a.NoResponse {
		// A resumed CLI adds this after whatever it finds unanswered, a finished command too.
		c.cycle.died = c.cycle.awaits != nothing
		return
	}
	if !c.usage.root.isLatest(a.MessageID) || c.cycle.awaits == nothing {
		c.openLikelyWake()
	}
	if !a.Synthetic {
		c.init.Model = cmp.Or(a.Model, c.init.Model)
	}
	c.advance()
	c.history.moveToCurrent(r)
	c.joinRemoved(c.queue.takeRemovedBy(c.now))

	stop := r.stopReason()
	if isNew := c.usage.noteRoot(r, a, stop); isNew {
		c.cycle.markEndedInOrder() // the model could not have been called while a call was open
	}
	c.cycle.calledModel, c.cycle.over = c.cycle.calledModel || !a.Synthetic, false
	c.budget.calledModel = c.budget.calledModel || !a.Synthetic
	for _, id := range c.noteCalls(a) {
		c.cycle.unreturned[id] = true
	}
	switch {
	case r.aborted:
		c.cycle.awaits = restOfMessage
	case stop == "tool_use" || len(c.cycle.unreturned) > 0:
		c.cycle.awaits = nextAnswer
	default:
		c.cycle.awaits = nothing
	}
	c.writeRootMessage(m)
}

// blocksOf returns a key for each block of a message, or one for a message with none.
func blocksOf(a *dialect.Assistant) []recent.Key {
	if len(a.Items) == 0 {
		return []recent.Key{recent.KeyOf(a.MessageID)}
	}
	var keys []recent.Key
	for _, item := range a.Items {
		if item.Tool != nil {
			keys = append(keys, recent.KeyOf(a.MessageID, item.Tool.CallID))
		} else {
			keys = append(keys, recent.KeyOf(a.MessageID, item.Text))
		}
	}
	return keys
}

// noteCalls remembers the calls of any agent, and returns the ids of those that the CLI runs.
func (c *Converter) noteCalls(a *dialect.Assistant) (ids []string) {
	for _, item := range a.Items {
		// The API runs its own tools, and gives their results in a message.
		if tool := item.Tool; tool != nil && tool.CallID != "" && !strings.HasPrefix(tool.CallID, "srvtoolu_") {
			ids = append(ids, tool.CallID)
			c.noteCall(&item)
		}
	}
	for _, result := range a.Results {
		delete(c.cycle.unreturned, result.CallID)
	}
	return ids
}
