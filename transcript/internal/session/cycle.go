package session

import (
	"cmp"
	"time"

	"github.com/claudeturns/claudeturns/translator/record"
)

// cycle is the open cycle. The zero value is none.
type cycle struct {
	open, begun bool // begun: its init has been written
	origin      string
	inputs      []string
	named       int // how many of the inputs the stream has named
	promptID    string
	start, end  time.Time

	awaits awaited
	// unreturned has the calls of the latest response that have no result yet.
	unreturned  map[string]bool
	calledModel bool
	command     commandKind
	hookStopped bool
	// died says that a later process found the cycle unfinished.
	died bool
	// over says that the terminal has marked its end.
	over bool
	// wakeInCall is the origin of a wake that came while a call was open. The next row of the
	// main agent shows whether the process had died.
	wakeInCall string
	// continuedBy is the uuid of a continuation that has followed it.
	continuedBy string
	// beforeDamage says that a damaged row has followed its latest.
	beforeDamage bool
	// awaitsPlanVerdict says that its latest call asks a person in the terminal to approve a plan.
	awaitsPlanVerdict bool
	// awaitsEcho says that it began with a bare /compact, which the terminal saves once more.
	awaitsEcho bool
	// asides has the rows of commands that the terminal ran meanwhile. They are read after the cycle.
	asides []Row

	// hasBudget says that the CLI has told it of a budget.
	hasBudget bool

	// These go into its result.
	reason     string
	structured string // JSON
}

// awaited is what has to come next, if the cycle is not to count as cut short.
type awaited int

const (
	nothing       awaited = iota // it can end here, though a hook can still make it go on
	firstAnswer                  // only prompts have come
	nextAnswer                   // the model has called tools
	restOfMessage                // its last message broke off
)

// closer is what closes a cycle.
type closer int

const (
	byPrompt closer = iota
	byWake
	byEndOfFile
)

// exited reports whether there is evidence that the cycle's process died. A live one gives
// every call a result, or goes on to another response.
func (y *cycle) exited(by closer) bool {
	return y.died || len(y.unreturned) > 0 || by == byEndOfFile && y.awaits == firstAnswer && y.origin == ""
}

// cutShort is for a cycle whose process lived. A prompt for "now" leaves no mark of its
// interrupt. A wake never cuts a cycle short, so before one only a broken message counts.
func (y *cycle) cutShort(by closer) bool {
	return y.awaits == restOfMessage || y.awaits != nothing && by != byWake
}

// canJoinPrompt reports that the CLI could now add a queued prompt to the cycle: every call has returned.
func (y *cycle) canJoinPrompt() bool { return y.awaits == nextAnswer && len(y.unreturned) == 0 }

// markEndedInOrder is for evidence that the cycle came to its end in order.
func (y *cycle) markEndedInOrder() {
	y.awaits, y.died = nothing, false
	clear(y.unreturned)
}

func (y *cycle) newlyNamed() []string {
	ids := y.inputs[y.named:]
	y.named = len(y.inputs)
	return ids
}

// openCycle takes an origin that is empty for a person's prompt. The last cycle must be closed.
func (c *Converter) openCycle(origin string) {
	c.history.cycleOpened()
	c.cycle = cycle{open: true, origin: origin, start: c.now, end: c.now, awaits: firstAnswer, unreturned: map[string]bool{}}
}

// accept adds an input to the open cycle.
func (c *Converter) accept(at time.Time, prompt line) {
	c.out.writePrompt(at, prompt)
	if prompt.UUID != "" {
		c.cycle.inputs = append(c.cycle.inputs, prompt.UUID)
	}
}

// begin writes the init as late as it can, when the model is known.
func (c *Converter) begin() {
	if !c.cycle.open {
		c.openCycle("unclassified") // the file starts in mid-conversation
	}
	if !c.cycle.begun {
		init := c.init
		init.Type, init.Subtype, init.Inputs = "system", "init", c.cycle.newlyNamed()
		c.out.write(c.cycle.start, init)
		c.cycle.begun = true
		c.writeCompacted()
	}
}

// advance is for each line of the main agent. What ran in the background comes before it.
func (c *Converter) advance() {
	c.begin()
	c.catchUp(c.now)
	c.cycle.end = c.now
}

func (c *Converter) writeRoot(l line) {
	c.advance()
	c.out.write(c.now, l)
}

func (c *Converter) writeRootMessage(m *Message) {
	c.advance()
	m.nameInputs(c.cycle.newlyNamed())
	c.out.writeMessage(c.now, m)
}

// closeCycle ends the open cycle, if there is one, and gives what ran in the background since.
func (c *Converter) closeCycle(by closer) {
	if c.cycle.open {
		c.joinRemoved(c.queue.takeFolded())
		c.judgeBudget()
		if c.cycle.exited(by) {
			c.writeDeath(by)
		} else {
			c.writeResult(by)
		}
		c.branches.cycleClosed(c.out.sink.LastTurn(), c.history.current, c.cycle.command != noCommand && !c.cycle.calledModel)
		asides := c.cycle.asides
		c.cycle = cycle{}
		for _, r := range asides {
			c.localCommand(&r)
		}
		if len(asides) > 0 {
			c.closeCycle(byPrompt)
		}
	}
	c.catchUp(c.now)
	c.writeCost()
}

// isEmptyWake reports that the cycle has nothing to show.
func (y *cycle) isEmptyWake() bool { return y.origin != "" && !y.begun && len(y.inputs) == 0 }

// writeResult leaves it to the translator to see an API error or an interrupt in the last message.
func (c *Converter) writeResult(by closer) {
	if c.cycle.isEmptyWake() {
		return
	}
	result := c.result()
	if c.cycle.cutShort(by) {
		result.Reason = "aborted_tools"
	}
	c.out.write(c.cycle.end, result)
}

func (c *Converter) result() line {
	c.begin()
	result := line{Type: "result", Subtype: "success", Inputs: c.cycle.inputs, Reason: c.cycle.reason, Structured: c.cycle.structured}
	result.Usage, result.Models = c.usage.report()
	result.CalledNoModel, result.Origin = !c.cycle.calledModel, c.cycle.origin
	switch c.cycle.reason {
	case "max_turns":
		result.Errors = []string{"Reached the maximum number of turns"}
	case budgetReason:
		result.Errors = []string{c.budget.message()}
	}
	return result
}

// writeDeath gives the cycle a result before the exit, so that its turn keeps its usage.
func (c *Converter) writeDeath(by closer) {
	if !c.cycle.isEmptyWake() {
		c.begin()
		c.finishOpenDelegations()
		c.catchUp(c.now)
		result := c.result()
		result.Reason, result.Errors, result.Partial = "process_exited", []string{"the process exited"}, true
		c.out.write(cmp.Or(c.out.latest, c.cycle.end), result)
	}
	if by == byEndOfFile {
		return // the last exit follows
	}
	c.acceptLost(c.queue.takeOvertaken())
	c.out.put(record.Record{Dir: record.Exit, At: c.out.latest})
	c.forgetBackground()
}

func (c *Converter) writeCost() {
	if cost := c.usage.takeCost(); cost != "" {
		c.out.write(c.out.latest, line{Type: "cost-state", TotalCost: cost})
	}
}
