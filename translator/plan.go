package translator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxSteps bounds a plan, because every change to it gives all of its steps.
const maxSteps = 1000

// plan is the ledger of the task list, whose tools each give one step. A to-do list
// comes whole every time. Drain changes both, so the ledger follows it too.
type plan struct {
	steps []turns.Step
	// suppressedCalls holds the calls in drain whose result may change a plan.
	suppressedCalls table[suppressedCall]
	// stepsUnshown says that drain has changed the steps since they were last shown.
	stepsUnshown bool
	// unshownTodo is the main agent's to-do list, if drain wrote the latest.
	unshownTodo *turns.PlanUpdated
}

type suppressedCall struct {
	tool turns.Tool
	root bool
}

func (c suppressedCall) key() string { return c.tool.CallID }

// apply returns the plan after a change, or nil if the change means nothing here.
// overflow says that steps were left out.
func (p *plan) apply(change *dialect.PlanChange, parent string) (updated *turns.PlanUpdated, overflow bool) {
	steps, overflow := change.Steps[:min(len(change.Steps), maxSteps)], len(change.Steps) > maxSteps
	switch {
	case !change.Shared:
		return &turns.PlanUpdated{Steps: steps, Parent: parent}, overflow
	case change.Whole:
		p.steps = steps
	case change.Deleted != "":
		p.steps = slices.DeleteFunc(p.steps, func(s turns.Step) bool { return s.ID == change.Deleted })
	default:
		return p.set(steps[0]) // each call gives one
	}
	return p.event(), overflow
}

func (p *plan) set(step turns.Step) (updated *turns.PlanUpdated, overflow bool) {
	i := slices.IndexFunc(p.steps, func(s turns.Step) bool { return s.ID == step.ID })
	switch {
	case i >= 0:
		p.steps[i].Text, p.steps[i].Status = cmp.Or(step.Text, p.steps[i].Text), cmp.Or(step.Status, p.steps[i].Status)
	case strings.TrimSpace(step.Text) == "": // it was made before the transcript began
		return nil, false
	case len(p.steps) >= maxSteps:
		return nil, true
	default:
		p.steps = append(p.steps, turns.Step{ID: step.ID, Text: step.Text, Status: cmp.Or(step.Status, "pending")})
	}
	return p.event(), false
}

func (p *plan) event() *turns.PlanUpdated {
	return &turns.PlanUpdated{Steps: append([]turns.Step{}, p.steps...)}
}

func (p *plan) callSuppressed(call *turns.Tool, root bool) {
	if call == nil || !dialect.ChangesPlan(call) || p.suppressedCalls.len() >= maxSteps {
		return
	}
	p.suppressedCalls.add(&suppressedCall{turns.Tool{Name: call.Name, CallID: call.CallID, Input: slices.Clone(call.Input)}, root})
}

func (p *plan) resultSuppressed(r dialect.ToolResult) {
	call := p.suppressedCalls.get(r.CallID)
	if call == nil {
		return
	}
	p.suppressedCalls.remove(r.CallID)
	change := r.Plan(&call.tool)
	if change == nil {
		return
	}
	switch updated, _ := p.apply(change, ""); {
	case change.Shared:
		p.stepsUnshown = p.stepsUnshown || updated != nil
	case call.root:
		p.unshownTodo = updated
	}
}

// showUnshown tells a turn what drain has done to the plans.
func (p *plan) showUnshown(out *output, in scope) {
	if p.unshownTodo != nil {
		out.emitIn(in, p.unshownTodo)
	}
	if p.stepsUnshown {
		out.emitIn(in, p.event())
	}
	p.unshownTodo, p.stepsUnshown = nil, false
}

// shown takes in a stored event. Unless it is known to be a to-do list, only its ids say
// that it is the task list.
func (p *plan) shown(b *turns.PlanUpdated, isTodo bool) {
	switch {
	case b.Parent != "":
		// A subagent's to-do list needs no ledger.
	case isTodo || p.unshownTodo != nil || len(b.Steps) > 0 && b.Steps[0].ID == "":
		p.unshownTodo = nil
	default:
		p.steps, p.stepsUnshown = slices.Clone(b.Steps), false
	}
}
