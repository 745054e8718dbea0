package fuzz

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file is one cycle of the simulated CLI, for prompts or for a wake.

// cycleState is one cycle, while it runs.
type cycleState struct {
	inputs, folded []string
	unnamed        []string // by a root line
	wake, cron     bool
	local          bool
}

func (c *cli) naming(s *cycleState) string {
	ids := s.unnamed
	s.unnamed = nil
	return when(c.namesAll && c.tracks(), names(ids...))
}

func (c *cli) cycle(inputs []string) {
	s := &cycleState{inputs: inputs, unnamed: inputs, wake: len(inputs) == 0}
	if s.cron = s.wake && c.namesAll && len(c.held) == 0 && c.chance("a cron wake", 20); s.cron {
		c.print(lifecycle(c.next("cron"), "started"))
	}
	last := max(len(inputs)-1, 0)
	c.echo(inputs[:last]...) // of a batch, only the last is echoed after the init
	c.life("started", inputs...)
	if c.callHook(inputs); c.abortsAtHook(s) {
		return
	}
	c.begin(inputs)
	c.echo(inputs[last:]...)
	if s.wake && c.chance("an empty wake", 20) {
		c.end(s, turns.StatusCompleted, "", "success", false, `"num_turns":0`)
		return
	}
	for rounds := 0; rounds < 3 && !c.stdinClosed && c.chance("a tool call", 55); rounds++ {
		if goesOn := c.round(s); !goesOn {
			return
		}
	}
	c.conclude(s)
}

// abortsAtHook may stop a cycle of prompts before its init, by a prompt for "now" or by an interrupt.
func (c *cli) abortsAtHook(s *cycleState) bool {
	isPrompt := !s.wake && c.kinds[s.inputs[0]] == plainPrompt
	switch {
	case !isPrompt || !c.putsBack || !c.tracks() || c.host == calmHost || c.stdinClosed || c.bridgeBroke:
		return false
	case c.chance("a put-back", 15):
		c.sendKind(urgentPrompt)
		c.read()
		c.begin(s.inputs)
		c.truth.putBack()
		c.queue = append(slices.Clone(s.inputs), c.queue...)
		c.inputCycle()
	case c.chance("an erased prompt", 10):
		c.print(interrupt)
		c.begin(s.inputs)
		c.print(interruptMarker)
		c.end(s, turns.StatusInterrupted, "", "error_during_execution", true, noModelCall, `"terminal_reason":"aborted_streaming"`)
	default:
		return false
	}
	return true
}

func (c *cli) begin(inputs []string) {
	c.print(initLine(version(c.version), when(c.putsBack, putsBack), when(c.namesAll && c.tracks(), names(inputs...))))
	c.truth.endShown()
	c.truth.takeUp(inputs)
}

func (c *cli) echo(ids ...string) {
	for _, id := range ids {
		c.printIf(c.echoes, echo(id))
	}
}

// say streams a text and then prints it whole.
func (c *cli) say(s *cycleState) {
	id, text, named := c.next("m"), c.next("Answer "), c.naming(s)
	if c.chance("a broken stream", 10) {
		lost := c.next("m")
		c.print(messageStart(lost, named), delta("Lost words"))
		c.printIf(c.namesAll, abandoned(lost))
	}
	c.print(messageStart(id, named), delta(text[:3]), delta(text[3:]), says(id, text, named))
	c.truth.output(text)
}

// round is a tool call, while which anything can happen.
func (c *cli) round(s *cycleState) (goesOn bool) {
	c.say(s)
	j := &job{id: c.next("task"), callID: c.next("call"), agent: c.chance("an agent", 50)}
	c.print(calls(j.callID, map[bool]string{true: "Agent", false: "Bash"}[j.agent]))
	if j.agent || c.chance("a background shell", 30) {
		c.printIf(c.tasks, taskStarted(j.id, j.callID, when(c.lifecycle, `"is_backgrounded":true`)))
		c.jobs = append(c.jobs, j)
	}
	switch {
	case c.chance("a kill", 3):
		c.die()
		return false
	case c.host != echoHost && c.chance("a bridge error", 4):
		c.breakBridge()
	case len(c.jobs) > 1 && c.chance("background work", 30):
		c.stepJob(c.jobs[0]) // not the one whose call is still open
	}
	if c.host != calmHost && c.chance("an input in a cycle", 35) {
		c.send()
	}
	// Only a result tells of this abort, so one that is lost would tell too late.
	cutShort := c.host != calmHost && c.tasks && !c.losesResults && c.chance("a prompt for now", 8)
	if cutShort {
		c.sendKind(urgentPrompt)
	}
	c.read()
	c.print(returns(j.callID))
	if cutShort {
		c.end(s, turns.StatusInterrupted, "", "success", false, `"terminal_reason":"aborted_tools"`)
		return false
	}
	folded := slices.DeleteFunc(slices.Clone(c.queue), func(id string) bool { return c.kinds[id] != plainPrompt })
	c.queue = slices.DeleteFunc(c.queue, func(id string) bool { return c.kinds[id] == plainPrompt })
	if len(folded) > 0 {
		c.callHook(folded)
	}
	c.echo(folded...)
	c.life("started", folded...)
	c.truth.takeUp(folded)
	s.folded, s.unnamed, c.wakes = append(s.folded, folded...), folded, 0 // news of work is folded in too
	return true
}

// conclude is the cycle's last call to the model.
func (c *cli) conclude(s *cycleState) {
	// Only a result tells of max turns, so one that is held back or lost tells too late.
	onTime := !c.stdinClosed && (!c.losesResults || !c.agentRuns())
	switch {
	case c.chance("a usage limit", 30):
		c.printIf(c.tasks, rateLimit("rejected"))
		c.print(apiError("rate_limit", limitText, c.naming(s)))
		c.truth.output()
		c.end(s, turns.StatusFailed, turns.CategoryUsageLimit, "success", true, str("result", limitText))
	case c.chance("an overload", 8):
		c.printIf(c.tasks, apiRetry)
		c.print(apiError("server_error", "API Error: Repeated 529 Overloaded errors.", c.naming(s)))
		c.truth.output()
		c.end(s, turns.StatusFailed, turns.CategoryOverloaded, "success", true, `"api_error_status":529`)
	case onTime && c.chance("max turns", 8):
		c.say(s)
		c.end(s, turns.StatusFailed, turns.CategoryMaxTurns, "error_max_turns", c.tasks)
	case !c.stdinClosed && c.chance("an interrupt", 12):
		id, named := c.next("m"), c.naming(s)
		c.print(messageStart(id, named), delta("Half"), interrupt, says(id, "Half", named, `"aborted":true`), interruptMarker)
		c.truth.output()
		c.end(s, turns.StatusInterrupted, "", "error_during_execution", c.tasks, when(c.tasks, `"terminal_reason":"aborted_streaming"`))
	default:
		c.say(s)
		if c.host != calmHost && !c.stdinClosed && c.chance("an input behind a cycle", 30) {
			c.send()
		}
		c.end(s, turns.StatusCompleted, "", "success", false)
	}
}

func (c *cli) end(s *cycleState, status turns.Status, category turns.Category, subtype string, isError bool, fields ...string) {
	if status != turns.StatusCompleted && c.host != calmHost && !c.stdinClosed && c.chance("an input behind a failure", 25) {
		c.send()
		// The failure's result is then held back, and comes during a later turn.
		printedError := isError && category != turns.CategoryMaxTurns
		c.stdinClosed = printedError && c.lifecycle && c.agentRuns() && c.chance("a failure is held back behind an input", 40)
	}
	c.truth.conclude(status, category)
	if s.local {
		c.truth.noModelWasAsked()
	}
	c.spent++
	inputs := slices.Concat(s.inputs, s.folded)
	last := result(subtype, isError, append(fields, when(s.wake && !s.cron, fromWake), fmt.Sprintf(`"total_cost_usd":%d`, c.spent),
		when(c.tracks() && (c.namesAll || !isError), names(inputs...)))...)
	state := map[bool]string{true: "cancelled", false: "completed"}[isError && category != turns.CategoryMaxTurns]
	c.life(state, s.folded...)
	switch {
	case c.losesResults && c.agentRuns():
		c.did["a lost result"] = true
	case c.lifecycle && c.stdinClosed && (c.agentRuns() || len(c.held) > 0):
		c.did["a held result"], c.held = true, append(c.held, last)
	default:
		c.print(last)
		c.truth.endShown()
	}
	c.life(state, s.inputs...)
}
