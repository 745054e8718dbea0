package attribution

import "github.com/claudeturns/claudeturns/turns"

// Cycle is where the CLI is in its loop, whether or not a turn shows it. The zero value is idle.
// The exported fields are notes that the caller keeps, and that last as long as the cycle.
type Cycle struct {
	phase phase
	owed  owed
	doubt doubt
	// onlyInit says that it has printed its init and nothing more, so the CLI may have put it back.
	onlyInit bool
	// ErrorPrinted says that a cycle whose result is still to come printed its API
	// error as a message, so that the result will only repeat it.
	ErrorPrinted bool
	// Kept lists the messages that outlived a compaction, which the CLI prints again.
	Kept []string
	// Held says that the cycle has been reported as a held wake.
	Held bool
}

type phase string

const (
	idle phase = ""
	// prelude has begun with a compaction, a reset or a forked skill, and its init is still to come.
	prelude phase = "prelude"
	running phase = "running"
	// afterTool lasts from a tool result of the main agent to its next output. It is the
	// one place where the CLI folds what is queued into a running cycle.
	afterTool phase = "after_tool"
)

// owed says whether the next result may be that of an earlier cycle, which the
// CLI has held back or lost.
type owed string

const (
	nothingOwed owed = ""
	// overlapped is only seen in a cycle, which began before the last had a result.
	overlapped owed = "overlapped"
	// trailing is only seen between cycles. A result now is an earlier cycle's.
	trailing owed = "trailing"
)

// Move is a line that can move the cycle.
type Move string

// The moves. [Tracker.PreludeMove] chooses between the first two.
const (
	preludeLine         Move = "a compaction or a reset"
	commandLine         Move = "the start of a slash command"
	InitLine            Move = "init"
	MainAgentOutput     Move = "root output"
	mainAgentToolResult Move = "a root tool result"
	ResultLine          Move = "a result"
	NoResponse          Move = "No response requested."
)

// BeginsAt reports whether a line is the first of a new cycle.
func (c Cycle) BeginsAt(move Move) bool {
	switch move {
	case InitLine, commandLine:
		return c.phase != prelude
	case preludeLine, MainAgentOutput:
		return c.phase == idle
	}
	return false
}

// after is every transition of the phase, and of the results that are owed.
func (c Cycle) after(move Move) Cycle {
	switch {
	case move == ResultLine && c.owed == nothingOwed:
		return Cycle{}
	case move == ResultLine || move == NoResponse:
		return Cycle{phase: idle, owed: trailing, ErrorPrinted: c.ErrorPrinted}
	case c.BeginsAt(move) && c.phase != idle:
		return Cycle{phase: firstPhase(move), owed: overlapped, ErrorPrinted: c.ErrorPrinted}
	case c.BeginsAt(move):
		return Cycle{phase: firstPhase(move), owed: nothingOwed}
	case move == InitLine || move == MainAgentOutput:
		c.phase = running
	case move == mainAgentToolResult && c.phase == running:
		c.phase = afterTool
	}
	return c
}

func firstPhase(move Move) phase {
	if move == preludeLine || move == commandLine {
		return prelude
	}
	return running
}

// Busy reports that a cycle has begun, and has not ended.
func (c Cycle) Busy() bool { return c.phase != idle }

// Running reports that the cycle is past its init, and not just after a tool result.
func (c Cycle) Running() bool { return c.phase == running }

// AfterToolResult reports that the main agent has printed no output since its latest tool result.
func (c Cycle) AfterToolResult() bool { return c.phase == afterTool }

// OwesResult reports that the next result may be an earlier cycle's.
func (c Cycle) OwesResult() bool { return c.owed != nothingOwed }

// AwaitsEcho reports that an echo may yet show the cycle to be an input's, so it is no wake so far.
func (c Cycle) AwaitsEcho() bool { return c.doubt == untilEcho }

// HasPrinted reports whether a result's failure came before, as a message. The CLI's own caps never do.
func (c Cycle) HasPrinted(f *turns.Error) bool {
	return c.ErrorPrinted && f.Category != turns.CategoryMaxTurns && f.Category != turns.CategoryBudget
}
