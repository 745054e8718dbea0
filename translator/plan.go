package translator

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// plan is the task list, whose tools each give one step. A to-do list comes
// whole every time, so it needs no ledger.
type plan struct {
	steps []turns.Step
}

func (p *plan) apply(change *dialect.PlanChange, parent string) *turns.PlanUpdated {
	switch {
	case !change.Shared:
		return &turns.PlanUpdated{Steps: change.Steps, Parent: parent}
	case change.Whole:
		p.steps = change.Steps
	case change.Deleted != "":
		p.steps = slices.DeleteFunc(p.steps, func(s turns.Step) bool { return s.ID == change.Deleted })
	default:
		for _, step := range change.Steps {
			p.set(step)
		}
	}
	p.steps = p.steps[max(0, len(p.steps)-maxOpen):]
	return &turns.PlanUpdated{Steps: append([]turns.Step{}, p.steps...)}
}

func (p *plan) set(step turns.Step) {
	i := slices.IndexFunc(p.steps, func(s turns.Step) bool { return s.ID == step.ID })
	if i < 0 { // new, or made before the transcript began
		i, p.steps = len(p.steps), append(p.steps, turns.Step{ID: step.ID, Status: "pending"})
	}
	old := &p.steps[i]
	old.Text, old.Status = cmp.Or(step.Text, old.Text), cmp.Or(step.Status, old.Status)
}
