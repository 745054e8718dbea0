package fuzz

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/turns"
)

// This file is a simulated CLI and its host. It prints real wire lines, and tells
// the truth of each step to a ledger (truth_test.go) instead of inferring it.

// generation is the signals that one range of versions prints.
type generation struct {
	version      string
	lifecycle    bool // command_lifecycle; also a background agent's lines, and held results
	namesAll     bool // ids on the init, the first root line and every result
	tasks        bool // task messages, wakes, rate-limit events; also merged inputs
	losesResults bool // while an agent runs
}

var (
	withLifecycle = []generation{
		{version: "2.1.358", lifecycle: true, namesAll: true, tasks: true},
		{version: "2.1.238", lifecycle: true, tasks: true},
	}
	generations = append(slices.Clone(withLifecycle),
		generation{version: "2.1.150", tasks: true, losesResults: true}, generation{version: "2.0.77"})
)

// host is how the simulated host behaves.
type host int

const (
	eagerHost host = iota // sends at any moment, with ids
	calmHost              // sends only when the CLI has nothing else to do
	anyHost               // sends at any moment, and may leave the ids out
)

type job struct {
	id, callID string
	agent      bool
	openCall   string
}

type cli struct {
	t *rapid.T
	generation
	host      host
	anonymous bool
	partial   bool

	script []call
	truth  truth
	serial int
	gap    bool
	did    map[string]bool // for the count of what runs cover

	// The process.
	alive, stdinClosed bool
	spoke              bool     // it has printed a lifecycle line
	unread, queue      []string // inputs
	jobs               []*job
	orphans            []*job // of the process before
	wakes              int
	held               []call
	spent              int
}

func simulate(t *rapid.T, from []generation, h host) *cli {
	c := &cli{t: t, generation: from[evenly(t, "generation", len(from))], host: h, did: map[string]bool{}}
	c.partial, c.anonymous = chance(t, "partial", 60), h == anyHost && chance(t, "anonymous", 25)
	c.send()
	for range rapid.IntRange(1, 6).Draw(t, "length") * 5 {
		c.step()
	}
	c.finish()
	return c
}

func (c *cli) chance(label string, percent int) bool {
	happens := chance(c.t, label, percent)
	c.did[label] = c.did[label] || happens
	return happens
}

func (c *cli) next(prefix string) string {
	c.serial++
	return fmt.Sprintf("%s%d", prefix, c.serial)
}

func (c *cli) print(calls ...call) {
	for _, one := range calls {
		if one.class != streamEvent || c.partial {
			one.gap, c.gap = c.gap, false
			c.script = append(c.script, one)
		}
	}
}

func (c *cli) printIf(condition bool, calls ...call) {
	if condition {
		c.print(calls...)
	}
}

func (c *cli) tracks() bool { return c.lifecycle && !c.anonymous }

func (c *cli) life(state string, ids ...string) {
	for _, id := range ids {
		c.printIf(c.tracks(), lifecycle(id, state))
		c.spoke = c.tracks()
	}
}

// step is one thing that happens between cycles.
func (c *cli) step() {
	c.gap = c.alive && c.truth.failed && len(c.held) == 0 && !c.stdinClosed && (c.spoke || len(c.unread)+len(c.queue) == 0)
	defer func() { c.gap = false }()
	switch {
	case !c.alive:
		c.send()
	case c.chance("a kill", 4):
		c.die()
	case c.chance("a bridge error", 4):
		c.breakBridge()
	case len(c.queue) > 0 && c.tracks() && !c.stdinClosed && c.chance("a cancelled input", 35):
		c.life("cancelled", c.queue[0])
		c.truth.drop(c.queue[0])
		c.queue = c.queue[1:]
	case c.lifecycle && c.agentRuns() && !c.stdinClosed && c.chance("stdin closes", 10):
		c.stdinClosed = true
	case len(c.jobs) > 0 && c.chance("background work", 45):
		c.background()
	case c.maySend() && c.chance("an input", 40):
		c.send()
	case !c.work() && c.stdinClosed && len(c.jobs) == 0:
		c.finish()
	}
}

func (c *cli) maySend() bool { return !c.stdinClosed && (c.host != calmHost || c.wakes == 0) }

// send is the host's. It starts a process if there is none.
func (c *cli) send() {
	id := c.next("u")
	if c.anonymous {
		c.print(accept(""))
	} else {
		c.print(accept(id))
	}
	c.truth.accept(id)
	c.unread = append(c.unread, id)
	resumed := !c.alive
	c.alive = true
	if resumed && len(c.orphans) > 0 && c.lifecycle {
		// Before it reads its input, the CLI wakes for work that the last process left.
		c.did["a resume with orphans"] = true
		c.print(taskNotification(c.orphans[0].id, "stopped"), initLine(), result("success", false, fromWake, `"num_turns":0`))
		c.orphans = nil
		c.read()
		c.inputCycle()
	} else if c.host == calmHost {
		c.work()
	}
}

func (c *cli) read() {
	c.life("queued", c.unread...)
	c.queue, c.unread = append(c.queue, c.unread...), nil
}

// work runs one cycle, if there is a reason for one. A waiting input need not be first.
func (c *cli) work() bool {
	c.read()
	switch {
	case c.wakes > 0 && (len(c.queue) == 0 || c.chance("a wake overtakes an input", 60)):
		c.wakes--
		c.cycle(nil)
	case len(c.queue) > 0:
		c.inputCycle()
	default:
		return false
	}
	return true
}

func (c *cli) inputCycle() {
	n := len(c.queue)
	if !c.tasks {
		n = 1
	}
	c.did["merged inputs"] = c.did["merged inputs"] || n > 1
	inputs := slices.Clone(c.queue[:n])
	c.queue = c.queue[n:]
	c.cycle(inputs)
}

func (c *cli) agentRuns() bool {
	return slices.ContainsFunc(c.jobs, func(j *job) bool { return j.agent })
}

// background lets one job take a step.
func (c *cli) background() {
	j := c.jobs[evenly(c.t, "job", len(c.jobs))]
	who := []string{under(j.callID), when(c.namesAll, str("agent_id", j.id))}
	switch talks := j.agent && c.lifecycle; {
	case j.openCall != "":
		c.print(returns(j.openCall, who...))
		j.openCall = ""
	case talks && c.chance("an agent talks", 50):
		j.openCall = c.next("call")
		c.print(says(c.next("m"), c.next("An agent's text "), who...), calls(j.openCall, "Bash", who...), rateLimit("allowed"))
		if !c.stdinClosed && c.chance("an agent asks", 30) {
			request := c.next("request")
			c.print(asks(request, j.openCall), resolve(request))
		}
	default:
		c.jobs = slices.DeleteFunc(c.jobs, func(other *job) bool { return other == j })
		if c.tasks {
			c.print(system(controlLine, "task_updated", str("task_id", j.id), `"patch":{"status":"completed"}`), taskNotification(j.id, "completed"))
			c.wakes++
		}
	}
}

func (c *cli) breakBridge() {
	c.print(brokenPipe)
	c.truth.bridgeError()
}

func (c *cli) die() {
	c.print(exit)
	c.truth.exit()
	c.orphans = slices.DeleteFunc(c.jobs, func(j *job) bool { return !j.agent })
	c.alive, c.stdinClosed, c.spoke = false, false, false
	c.unread, c.queue, c.jobs, c.held, c.wakes, c.spent = nil, nil, nil, nil, 0, 0
}

// finish lets the process do all that it has left, and exit.
func (c *cli) finish() {
	c.stdinClosed = true
	for c.alive && (c.work() || len(c.jobs) > 0) {
		if len(c.jobs) > 0 {
			c.background()
		}
	}
	if len(c.held) > 0 {
		c.print(c.held...)
		c.truth.endShown()
	}
	c.die()
}

// cycleState is one cycle, while it runs.
type cycleState struct {
	inputs, folded []string
	unnamed        []string // by a root line
	wake, cron     bool
}

func (c *cli) naming(s *cycleState) string {
	ids := s.unnamed
	s.unnamed = nil
	return when(c.namesAll && c.tracks(), names(ids...))
}

func (c *cli) cycle(inputs []string) {
	s := &cycleState{inputs: inputs, unnamed: inputs, wake: len(inputs) == 0}
	if s.cron = s.wake && c.namesAll && len(c.held) == 0 && c.chance("a cron wake", 10); s.cron {
		c.print(lifecycle(c.next("cron"), "started"))
	}
	c.life("started", inputs...)
	c.print(initLine(str("claude_code_version", c.version), when(c.namesAll && c.tracks(), names(inputs...))))
	c.truth.endShown()
	c.truth.takeUp(inputs)
	if s.wake && c.chance("an empty wake", 20) {
		c.end(s, turns.StatusCompleted, "", "success", false, `"num_turns":0`)
		return
	}
	for rounds := 0; rounds < 3 && !c.stdinClosed && c.chance("a tool call", 55); rounds++ {
		if c.round(s); !c.alive {
			return
		}
	}
	c.conclude(s)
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
func (c *cli) round(s *cycleState) {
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
		return
	case c.chance("a bridge error", 4):
		c.breakBridge()
	case len(c.jobs) > 1 && c.chance("background work", 30):
		c.background()
	}
	if c.host != calmHost && c.chance("an input in a cycle", 35) {
		c.send()
	}
	c.read()
	c.print(returns(j.callID))
	c.life("started", c.queue...)
	c.truth.takeUp(c.queue)
	s.folded, s.unnamed, c.queue = append(s.folded, c.queue...), c.queue, nil
}

// conclude is the cycle's last call to the model.
func (c *cli) conclude(s *cycleState) {
	// Only a result tells of max turns, so one that is held back or lost tells too late.
	prompt := !c.stdinClosed && (!c.losesResults || !c.agentRuns())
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
	case prompt && c.chance("max turns", 8):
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
	}
	c.truth.conclude(status, category)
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
