package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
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
	if !c.usage.root.isLatest(a.MessageID) {
		c.openCycleWithNoRow()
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
	c.cycle.calledModel, c.cycle.over, c.cycle.beforeDamage = c.cycle.calledModel || !a.Synthetic, false, false
	asksPlan := slices.ContainsFunc(a.Items, func(item turns.Item) bool { return item.Tool != nil && item.Tool.Name == "ExitPlanMode" })
	c.cycle.awaitsPlanVerdict, c.followsPlan = asksPlan && r.get("entrypoint").Text() == "cli", c.followsPlan && !asksPlan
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

// openCycleWithNoRow is for a new response, which may show that the open cycle had ended before it.
func (c *Converter) openCycleWithNoRow() {
	if origin := c.cycle.wakeInCall; origin != "" {
		c.closeCycle(byWake)
		c.openCycle(origin)
	}
	if id := c.cycle.continuedBy; id != "" {
		c.closeCycle(byPrompt)
		c.openCycle("")
		c.accept(c.now, userLine(id, continuation, nil))
	}
	if !c.cycle.beforeDamage || c.cycle.awaits != nothing {
		return
	}
	if prompts := c.queue.takeDequeued(); prompts != nil || c.cycle.over { // the damaged row was a prompt
		c.closeCycle(byPrompt)
		c.openCycle("")
		c.joinRemoved(prompts)
		if prompts == nil {
			c.accept(c.now, userLine("", "", nil))
		}
	}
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
