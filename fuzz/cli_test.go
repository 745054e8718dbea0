package fuzz

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"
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
	putsBack     bool // or erases, if an abort comes at the prompt hook
}

var (
	withLifecycle = []generation{
		{version: "2.1.358", lifecycle: true, namesAll: true, tasks: true, putsBack: true},
		{version: "2.1.238", lifecycle: true, tasks: true},
	}
	echoing     = []generation{{version: "2.1.190", tasks: true}}
	generations = append(slices.Concat(withLifecycle, echoing),
		generation{version: "2.1.150", tasks: true, losesResults: true}, generation{version: "2.0.77"})
)

// host is how the simulated host behaves.
type host int

const (
	eagerHost host = iota // sends at any moment, with ids
	calmHost              // sends only when the CLI has nothing else to do
	anyHost               // sends at any moment, and may leave the ids out
	// echoHost sends prompts at any moment, with ids, and has the CLI echo them. Its bridge
	// never fails: an input that failed so and still runs would look like the next one.
	echoHost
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
	echoes    bool
	kinds     map[string]inputKind // by input; none for a plain prompt

	script []call
	truth  truth
	serial int
	gap    bool
	hook   hookCall
	did    map[string]bool // for the count of what runs cover

	// The process.
	alive, stdinClosed bool
	bridgeBroke        bool
	spoke              bool     // it has printed a lifecycle line
	unread, queue      []string // inputs
	jobs               []*job
	orphans            []*job // of the process before
	wakes              int
	held               []call
	spent              int
}

func simulate(t *rapid.T, from []generation, h host) *cli {
	c := &cli{t: t, generation: from[evenly(t, "generation", len(from))], host: h, did: map[string]bool{}, kinds: map[string]inputKind{}}
	c.partial, c.anonymous = chance(t, "partial", 60), h == anyHost && chance(t, "anonymous", 25)
	c.echoes = h == echoHost || c.chance("echoes", 30)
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
			one.gap, one.wakeDue, c.gap = c.gap, c.wakes > 0, false
			one.hook, c.hook = c.hook, ""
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
	case c.host != echoHost && c.chance("a bridge error", 4):
		c.breakBridge()
	case len(c.queue) > 0 && !c.anonymous && !c.stdinClosed && c.chance("a cancelled input", 35):
		c.print(cancels(c.queue[0]))
		c.life("cancelled", c.queue[0])
		c.printIf(!c.tracks() || c.chance("a reply", 50), cancelConfirmed)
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
func (c *cli) send() { c.sendKind(c.drawKind()) }

func (c *cli) sendKind(kind inputKind) {
	id := c.next("u")
	c.kinds[id] = kind
	c.print(kind.line(when(!c.anonymous, id)))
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
	inputs := c.dequeue()
	c.did["merged inputs"] = c.did["merged inputs"] || len(inputs) > 1
	if kind := c.kinds[inputs[0]]; kind.isCommand() {
		c.commandCycle(inputs[0], kind)
	} else {
		c.cycle(inputs)
	}
}

func (c *cli) agentRuns() bool {
	return slices.ContainsFunc(c.jobs, func(j *job) bool { return j.agent })
}

// background lets one job take a step.
func (c *cli) background() { c.stepJob(c.jobs[evenly(c.t, "job", len(c.jobs))]) }

func (c *cli) stepJob(j *job) {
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
	c.bridgeBroke = true
}

func (c *cli) die() {
	c.print(exit)
	c.truth.exit()
	c.orphans = slices.DeleteFunc(c.jobs, func(j *job) bool { return !j.agent })
	c.alive, c.stdinClosed, c.spoke, c.bridgeBroke = false, false, false, false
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
