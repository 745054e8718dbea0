package dialect

import (
	"encoding/json"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// PlanChange is what a to-do or task-list call did to a plan.
type PlanChange struct {
	// Steps replaces the plan if Whole is set. Otherwise each step is added or
	// updated by its id, and its empty fields stay as they are.
	Steps []turns.Step
	Whole bool
	// Deleted is the id of a step to remove.
	Deleted string
	// Shared marks the task list, which all agents share, unlike a to-do list.
	Shared bool
}

// ChangesPlan reports whether the result of a call can give a [PlanChange].
func ChangesPlan(call *turns.Tool) bool {
	switch call.Name {
	case "TodoWrite", "TaskList", "TaskCreate", "TaskUpdate":
		return true
	}
	return false
}

// Plan returns what the call did to a plan, or nil.
func (r ToolResult) Plan(call *turns.Tool) *PlanChange {
	if r.Failed || !ChangesPlan(call) || !json.Valid(call.Input) {
		return nil
	}
	in, detail := objectOf(call.Input), r.detail.object()
	switch call.Name {
	case "TodoWrite":
		return wholePlan(in.get("todos"), "content", false)
	case "TaskList":
		return wholePlan(detail.get("tasks"), "subject", true)
	case "TaskCreate":
		id := detail.object("task").str("id")
		if rest, ok := strings.CutPrefix(r.Output, "Task #"); id == "" && ok { // a subagent's line has no details
			id, _, _ = strings.Cut(rest, " ")
		}
		return stepChange(turns.Step{ID: id, Text: in.str("subject"), Status: "pending"})
	case "TaskUpdate":
		if !detail.isNot("success") && !strings.HasPrefix(r.Output, "Task not found") {
			return stepChange(turns.Step{ID: in.str("taskId"), Text: in.str("subject"), Status: in.str("status")})
		}
	}
	return nil
}

func wholePlan(list value, textKey string, shared bool) *PlanChange {
	if !list.IsArray() {
		return nil
	}
	change := &PlanChange{Steps: []turns.Step{}, Whole: true, Shared: shared}
	listed := map[string]bool{}
	for element := range list.elements {
		o := element.object()
		step := turns.Step{ID: o.str("id"), Text: o.str(textKey), Status: o.str("status")}
		if strings.TrimSpace(step.Text) != "" && step.Status != "deleted" && !listed[step.ID] {
			change.Steps = append(change.Steps, step)
			listed[step.ID] = step.ID != ""
		}
	}
	return change
}

func stepChange(step turns.Step) *PlanChange {
	switch {
	case step.ID == "":
		return nil
	case step.Status == "deleted":
		return &PlanChange{Deleted: step.ID, Shared: true}
	}
	return &PlanChange{Steps: []turns.Step{step}, Shared: true}
}
