package content

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// maxSteps bounds a plan, because every change to it gives all of its steps.
const maxSteps = 1000

// Plans is the ledger of the task list, whose tools each give one step.
// A to-do list comes whole every time. Drain changes both, so the ledger follows it too.
type Plans struct {
	Steps []turns.Step `json:"steps,omitempty"`
	// StepsUnshown says that drain has changed the steps since they were last shown.
	StepsUnshown bool `json:"steps_unshown,omitempty"`
	// UnshownTodo is the main agent's to-do list, if drain wrote the latest.
	UnshownTodo *turns.PlanUpdated `json:"unshown_todo,omitempty"`
}

// apply returns the plan after a change, or nil if the change means nothing here.
// overflow says that steps were left out.
func (p *Plans) apply(change *dialect.PlanChange, parent string) (updated *turns.PlanUpdated, overflow bool) {
	steps, overflow := change.Steps[:min(len(change.Steps), maxSteps)], len(change.Steps) > maxSteps
	switch {
	case !change.Shared:
		return &turns.PlanUpdated{Steps: steps, Parent: parent}, overflow
	case change.Whole:
		p.Steps = steps
	case change.Deleted != "":
		p.Steps = slices.DeleteFunc(p.Steps, func(s turns.Step) bool { return s.ID == change.Deleted })
	default:
		return p.set(steps[0]) // each call gives one
	}
	return p.event(), overflow
}

func (p *Plans) set(step turns.Step) (updated *turns.PlanUpdated, overflow bool) {
	i := slices.IndexFunc(p.Steps, func(s turns.Step) bool { return s.ID == step.ID })
	switch {
	case i >= 0:
		p.Steps[i].Text, p.Steps[i].Status = cmp.Or(step.Text, p.Steps[i].Text), cmp.Or(step.Status, p.Steps[i].Status)
	case strings.TrimSpace(step.Text) == "": // it was made before the transcript began
		return nil, false
	case len(p.Steps) >= maxSteps:
		return nil, true
	default:
		p.Steps = append(p.Steps, turns.Step{ID: step.ID, Text: step.Text, Status: cmp.Or(step.Status, "pending")})
	}
	return p.event(), false
}

func (p *Plans) event() *turns.PlanUpdated {
	return &turns.PlanUpdated{Steps: append([]turns.Step{}, p.Steps...)}
}

// applyFromDrain takes the result of a call that is not shown.
func (p *Plans) applyFromDrain(call suppressedCall, r dialect.ToolResult) {
	change := r.Plan(&call.Tool)
	if change == nil {
		return
	}
	switch updated, _ := p.apply(change, ""); {
	case change.Shared:
		p.StepsUnshown = p.StepsUnshown || updated != nil
	case call.ByMainAgent:
		p.UnshownTodo = updated
	}
}

// ShowPlansFromDrain tells the open turn what drain has done to the plans.
func (l *Ledger) ShowPlansFromDrain(out output.Writer) {
	if l.plans.UnshownTodo != nil {
		out.EmitInTurn(l.plans.UnshownTodo)
	}
	if l.plans.StepsUnshown {
		out.EmitInTurn(l.plans.event())
	}
	l.plans.UnshownTodo, l.plans.StepsUnshown = nil, false
}

// ClearPlans is for a conversation that starts anew.
func (l *Ledger) ClearPlans() { l.plans = Plans{} }
