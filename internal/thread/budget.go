package thread

import (
	"fmt"
	"strconv"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// This file holds a durable thread to its budget. Each CLI is given what is left of it, and stops at the
// right call. Where that does not do, the thread stops the CLI: it counts anew after /clear, it lets a
// foreground subagent go on, and it does not hear of a new budget.

const flagBudget = "--max-budget-usd"

// budgetIn returns the one in a host's arguments. The CLI refuses what is no positive number.
func budgetIn(args []string) (budget turns.Money) {
	value, _ := dialect.FlagValue(args, flagBudget)
	dollars, _ := strconv.ParseFloat(value, 64)
	if budget.UnmarshalJSON(strconv.AppendFloat(nil, dollars, 'f', -1, 64)) != nil {
		return 0
	}
	return max(budget, 0)
}

// budget is zero if there is none.
func (t *Thread) budget() turns.Money {
	switch {
	case !t.isDurable():
		return 0
	case t.settings.preset.Budget > 0:
		return t.settings.preset.Budget
	}
	return t.budgetInArgs
}

func (t *Thread) isOverBudget() bool { return t.budget() > 0 && t.tr.State().Cost >= t.budget() }

// budgetFlags gives even a spent budget as more than zero, so that a CLI can start for a control call.
func (t *Thread) budgetFlags() []string {
	if t.budget() == 0 {
		return nil
	}
	return []string{flagBudget + "=" + max(t.budget()-t.tr.State().Cost, 1).String()}
}

func (t *Thread) failForBudget() {
	t.apply(record.Record{Dir: record.Budget, Text: fmt.Sprintf("the thread has spent its budget of $%s", t.budget())})
}

func failedForBudget(end *turns.TurnCompleted) bool {
	return end.Error != nil && end.Error.Category == turns.CategoryBudget
}

func (t *Thread) enforceBudget() {
	c := t.cli
	if c == nil || c.ending || c.budget == 0 && t.budget() == 0 {
		return
	}
	state, knowsWhatIsLeft := t.tr.State(), c.budget == t.budget() && !c.hasCleared
	isOfNoFurtherUse := t.isOverBudget() || !knowsWhatIsLeft && !state.WakeMayFollow
	stopsByItself := knowsWhatIsLeft && !c.ranAgent && (state.Turn != "" || state.Busy)
	switch {
	case state.Settled && isOfNoFurtherUse && len(c.calls) == 0:
		t.stopBlamelessCLI()
	case !state.Settled && t.isOverBudget() && !stopsByItself:
		t.tellOfStoppedAgents(t.tr.RunningAgents(), "the budget was spent")
		t.failForBudget()
		t.planner.NoteBudgetStop(t.stamp())
		t.stopBlamelessCLI()
	}
}

func (t *Thread) observeSpending(e turns.Event) {
	c := t.cli
	switch b := e.Body.(type) {
	case *turns.TaskStarted:
		c.ranAgent = c.ranAgent || isAgent(b.TaskInfo)
	case *turns.ItemStarted: // a foreground subagent is no task
		c.ranAgent = c.ranAgent || b.Item.Kind == turns.KindDelegation || b.Item.Parent != ""
	case *turns.DrainSuppressed:
		if c.ranAgent = c.ranAgent || b.Kind == turns.DrainTaskStarted; b.Kind == turns.DrainReset {
			t.noteCleared()
		}
	case *turns.Notice:
		if b.Kind == turns.NoticeContextCleared {
			t.noteCleared()
		}
	case *turns.TurnCompleted:
		t.goOnIfBudgetWasRaised(b)
	}
	t.noteSpending(e)
}

// goOnIfBudgetWasRaised follows a turn that the CLI has failed for the budget which it was started with.
func (t *Thread) goOnIfBudgetWasRaised(end *turns.TurnCompleted) {
	if failedForBudget(end) && t.cli.budget != t.budget() && !t.isOverBudget() {
		t.stopBlamelessCLI()
		t.planner.Manual(t.now) // if it declines, further inputs are pending, and go on with the work
	}
}

// noteCleared asks at once where the CLI counts from now, before a call of the model can be taken for that.
func (t *Thread) noteCleared() { t.cli.hasCleared, t.cli.cost.dueAt = true, t.now }
