package translator

// cycle is where the CLI is in its loop, whether or not a turn shows it.
type cycle struct {
	phase phase
	owed  owed
	// errorPrinted says that a cycle whose result is still to come printed its API
	// error as a message, so that the result will only repeat it.
	errorPrinted bool
	// kept lists the messages that outlived a compaction in this cycle.
	kept  []string
	doubt doubt
	// held says that this cycle has been reported as a held wake.
	held bool
}

func noCycle() cycle { return cycle{phase: idle, owed: nothingOwed} }

type phase string

const (
	idle phase = "idle"
	// prelude has begun with a compaction, a reset or a forked skill, and its init is still to come.
	prelude phase = "prelude"
	running phase = "running"
	// afterTool is the gap from a root tool result to the next root output. It is the
	// one place where the CLI folds what is queued into a running cycle.
	afterTool phase = "after_tool"
)

// owed says whether the next result may be that of an earlier cycle, which the
// CLI has held back or lost (rule 7).
type owed string

const (
	nothingOwed owed = "nothing_owed"
	// overlapped is only seen in a cycle, which began before the last had a result.
	overlapped owed = "overlapped"
	// trailing is only seen between cycles. A result now is an earlier cycle's.
	trailing owed = "trailing"
)

// cycleMove is a line that can move the cycle.
type cycleMove string

const (
	preludeLine    cycleMove = "a compaction or a reset"
	commandLine    cycleMove = "the start of a slash command"
	initLine       cycleMove = "init"
	rootOutput     cycleMove = "root output"
	rootToolResult cycleMove = "a root tool result"
	resultLine     cycleMove = "a result"
	noResponse     cycleMove = "No response requested."
)

// beginsAt reports whether a line is the first of a new cycle.
func (c cycle) beginsAt(move cycleMove) bool {
	switch move {
	case initLine, commandLine:
		return c.phase != prelude
	case preludeLine, rootOutput:
		return c.phase == idle
	}
	return false
}

// after is every transition of the phase, and of the results that are owed.
func (c cycle) after(move cycleMove) cycle {
	switch {
	case move == resultLine && c.owed == nothingOwed:
		return noCycle()
	case move == resultLine || move == noResponse:
		return cycle{phase: idle, owed: trailing, errorPrinted: c.errorPrinted}
	case c.beginsAt(move) && c.phase != idle:
		return cycle{phase: firstPhase(move), owed: overlapped, errorPrinted: c.errorPrinted}
	case c.beginsAt(move):
		return cycle{phase: firstPhase(move), owed: nothingOwed}
	case move == initLine || move == rootOutput:
		c.phase = running
	case move == rootToolResult && c.phase == running:
		c.phase = afterTool
	}
	return c
}

func firstPhase(move cycleMove) phase {
	if move == preludeLine || move == commandLine {
		return prelude
	}
	return running
}
