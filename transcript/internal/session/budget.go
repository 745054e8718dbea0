package session

import (
	"strconv"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// This file finds the cycles that --max-budget-usd has stopped. No row says so. But before each request the CLI
// saves what is left, and as it ends what it has spent. So the next of those rows shows whether a response was the last.

const budgetReason = "budget_exhausted"

// budget is in dollars.
type budget struct {
	total float64
	// saved is the cost that the last process to end has saved. That of the next goes on from it, and its budget does not.
	saved float64
	// calledModel says that a model has been called since then. If that was before the budget began, as
	// in the history of a fork, then earlierCostUnknown is set.
	calledModel, earlierCostUnknown bool
	// shared says that a background agent has run, which may have spent the rest after a turn's end.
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

func (r *Row) isBudget() bool {
	return r.kind == "attachment" && r.get("attachment.type").Text() == "budget_usd"
}

func (r *Row) saysBudgetIsSpent() bool {
	total := dollars(r.get("attachment.total"))
	return total > 0 && dollars(r.get("attachment.used")) >= total
}

func (c *Converter) budgetRow(r *Row) {
	c.budget.total, c.cycle.hasBudget = dollars(r.get("attachment.total")), true
	if dollars(r.get("attachment.used")) == 0 {
		c.budget.earlierCostUnknown = c.budget.calledModel
	}
	if r.saysBudgetIsSpent() {
		c.cycle.reason = budgetReason
	}
}

// budgetAtExit takes a cost-state row.
func (c *Converter) budgetAtExit(r *Row) {
	b, cost := &c.budget, dollars(r.get("totalCostUSD"))
	spent := cost
	if cost >= b.saved { // an older CLI counts from zero
		spent -= b.saved
	}
	if b.total > 0 && spent >= b.total && (!b.earlierCostUnknown || c.cycle.awaits != nothing) {
		c.budgetWasSpent()
	}
	c.cycle.hasBudget = false
	b.saved, b.calledModel, b.shared = cost, false, false
}

func (c *Converter) budgetWasSpent() {
	if c.cycle.hasBudget && c.cycle.reason == "" && (!c.budget.shared || c.cycle.awaits != nothing) {
		c.cycle.reason = budgetReason
	}
}

// nextWordOnBudget returns the first of the rows that wait which says what is left, or shows that nothing will.
func (c *Converter) nextWordOnBudget() *Row {
	for i := range c.order.waiting {
		if r := &c.order.waiting[i]; r.kind == "assistant" || r.kind == "cost-state" || r.isBudget() {
			return r
		}
	}
	return nil
}

// awaitsBudgetRow holds rows back, since a prompt closes the cycle before it, and the word on the budget follows the prompt.
func (c *Converter) awaitsBudgetRow() bool {
	return c.cycle.hasBudget && c.order.hasRoom() && c.nextWordOnBudget() == nil
}

// judgeBudget is for a cycle that is about to close.
func (c *Converter) judgeBudget() {
	if !c.cycle.hasBudget && c.cycle.reason != budgetReason {
		return
	}
	if next := c.nextWordOnBudget(); next != nil && next.isBudget() && next.saysBudgetIsSpent() {
		c.budgetWasSpent()
	}
	if c.cycle.reason == budgetReason {
		c.cycle.markEndedInOrder()
	}
}
