package session

import (
	"strconv"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// This file finds the cycles that --max-budget-usd has stopped. No row says so. But the CLI saves a reading of what it has
// spent before each request, in an attachment, and as it ends, in a cost-state. So the next reading after a response shows
// whether that was the one to spend the budget.

const budgetReason = "budget_exhausted"

// budget is in dollars.
type budget struct {
	total float64
	// saved is the cost that the last process to end has saved. That of the next goes on from it, and its budget does not.
	saved float64
	// calledModel says that a model has been called since that process ended.
	calledModel bool
	// hasUnknownPast says that the process's cost goes on from one that no row has, as a fork's does.
	hasUnknownPast bool
	// shared says that a background agent has run in the process.
	shared bool
}

func (b *budget) message() string {
	return "Reached maximum budget ($" + strconv.FormatFloat(b.total, 'f', -1, 64) + ")"
}

// dollars gives zero for what is no number.
func dollars(v jsonwalk.Value) float64 {
	amount, _ := strconv.ParseFloat(v.JSON(), 64)
	return amount
}

func (r *Row) isReading() bool {
	return r.kind == "cost-state" || r.kind == "attachment" && r.get("attachment.type").Text() == "budget_usd"
}

func (b *budget) isSpentAt(reading *Row) bool {
	spent := dollars(reading.get("attachment.used"))
	if reading.kind == "cost-state" {
		if spent = dollars(reading.get("totalCostUSD")); spent >= b.saved { // an older CLI counts from zero
			spent -= b.saved
		}
	}
	return b.total > 0 && spent >= b.total
}

func (c *Converter) budgetRow(r *Row) {
	c.budget.total, c.cycle.hasBudget = dollars(r.get("attachment.total")), true
	if dollars(r.get("attachment.used")) == 0 {
		c.budget.hasUnknownPast = c.budget.calledModel
	}
	if c.budget.isSpentAt(r) {
		c.cycle.reason = budgetReason
	}
}

// budgetAtExit takes a cost-state row.
func (c *Converter) budgetAtExit(r *Row) {
	c.judgeByReading(r, false)
	c.cycle.hasBudget, c.budget = false, budget{total: c.budget.total, saved: dollars(r.get("totalCostUSD"))}
}

// judgeByReading takes the first reading after the cycle's last response. If more than the cycle may be in it, only a cycle
// that broke off in mid-work counts as stopped: one that gave its answer may have done so within the budget.
func (c *Converter) judgeByReading(reading *Row, afterCompaction bool) {
	if !c.cycle.hasBudget || c.cycle.reason != "" || !c.budget.isSpentAt(reading) {
		return
	}
	atExit := reading.kind == "cost-state"
	agentSpentLater := c.budget.shared && (!atExit || c.usage.savedHasMore(reading))
	if c.cycle.awaits != nothing || !afterCompaction && !agentSpentLater && (!atExit || !c.budget.hasUnknownPast) {
		c.cycle.reason = budgetReason
	}
}

// nextReading looks through the rows that wait. It is nil if a response comes first. known is false if neither is among them.
func (c *Converter) nextReading() (reading *Row, afterCompaction, known bool) {
	afterCompaction = c.order.current.isBoundary()
	for i := range c.order.waiting {
		switch r := &c.order.waiting[i]; {
		case r.kind == "assistant":
			return nil, false, true
		case r.isReading():
			return r, afterCompaction, true
		case r.isBoundary():
			afterCompaction = true
		}
	}
	return nil, false, false
}

// awaitsReading holds rows back, since a prompt closes the cycle before it, and the next reading follows the prompt.
func (c *Converter) awaitsReading() bool {
	if !c.cycle.hasBudget || !c.order.hasRoom() {
		return false
	}
	_, _, known := c.nextReading()
	return !known
}

// judgeBudget is for a cycle that is about to close.
func (c *Converter) judgeBudget() {
	if c.cycle.hasBudget {
		if reading, afterCompaction, _ := c.nextReading(); reading != nil {
			c.judgeByReading(reading, afterCompaction)
		}
	}
	if c.cycle.reason == budgetReason {
		c.finishOpenDelegations()
		c.cycle.markEndedInOrder()
	}
}
