// Package session turns the rows of Claude Code's own session files into the records of a
// live run, so that the translator needs no second mode.
//
// A session file has no init and no result. A prompt or a wake opens a cycle, and the next
// one, or the end of the file, closes it. A row passes through these files:
//
//	row.go, order.go, history.go    its fields; its true place; whether it is a copy or a rewind
//	user.go, words.go, commands.go  a row in the user's role, and whose words it has
//	assistant.go, system.go         the other rows of the main agent
//	compaction.go                   the rows of a compaction, which come in several orders
//	cycle.go, budget.go             how a cycle opens and ends
//	subagent.go, background.go      what subagents and tasks do meanwhile
//	message.go, line.go, object.go  the lines that all this is written as
//
// queue.go, usage.go, branches.go, tasks.go, chains.go and files.go are ledgers, which write nothing.
// owner.go is for listing a folder.
package session

import (
	"bytes"
	"cmp"
	"path"
	"time"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/translator/record"
)

// Sink applies the records of a [Converter] to a translator.
type Sink interface {
	// Put takes a record, whose line is valid until it returns. number is the line of the file that it came from, or zero.
	Put(r record.Record, number int) error
	// PutMessage is Put for a line of output that is decoded already.
	PutMessage(at time.Time, m *Message, number int) error
	// LastTurn returns the id of the latest turn to have started, or "".
	LastTurn() string
}

// Converter converts one session.
type Converter struct {
	out    writer
	parser jsonwalk.Parser
	// now is the time of the main file's latest row that has one.
	now time.Time
	// ownAgent says that this is a subagent's own file, where it is the main agent. It stays so
	// unless a row says that it is no sidechain.
	ownAgent, sawAgent bool

	init  line // the session's facts, so far
	cycle cycle
	// afterCaveat says that the CLI has announced the rows of a command that it ran by itself.
	afterCaveat bool
	// followsPlan says that the conversation began with a plan, and that no other has been offered since.
	followsPlan bool
	promptID    string // of the latest row that has one
	early       []Row  // a compaction that waits for the rows that it has kept
	compacted   []line // a boundary that waits for its /compact row, and its summary

	order    order
	history  history
	branches branches
	budget   budget
	queue    queue
	usage    usage
	calls    recent.Map[call] // those with no result yet, of any agent
	tasks    tasks
	chains   chains
	files    files
}

// NewConverter returns a converter for the session at a place.
func NewConverter(sink Sink, place Place) *Converter {
	return &Converter{out: writer{sink: sink}, files: files{place: place}, usage: newUsage()}
}

// TryLine takes the next line of the file if it is a row, and returns the first error of the sink.
func (c *Converter) TryLine(text []byte, number int) (taken bool, err error) {
	var r Row
	if !r.parse(c.parser.ParseObject, text, number) {
		return false, nil
	}
	c.order.add(&r)
	c.readInOrder(mayWait)
	if len(c.order.waiting) > 0 || len(c.cycle.asides) > 0 || c.early != nil { // the row may be kept
		c.parser = jsonwalk.Parser{}
	}
	return true, c.out.err
}

// End closes the last cycle, and gives the final totals.
func (c *Converter) End() error {
	c.readInOrder(noMoreRows)
	c.readEarlyCompaction()
	c.out.number = 0
	c.closeCycle(byEndOfFile)
	c.writeCompacted()
	c.finishBackground()
	c.writeCost()
	if models, partial, changed := c.usage.final(); changed {
		c.out.write(c.out.latest, line{Type: "cost-state", Models: models, Partial: partial})
	}
	c.acceptLost(c.queue.takeWaiting())
	return c.out.err
}

// Skipped takes a line of the file that is no row. What is left of one may have held a response.
func (c *Converter) Skipped(text []byte) {
	if bytes.HasPrefix(text, []byte("{")) || bytes.Contains(text, []byte(`":`)) || bytes.IndexByte(text, 0) >= 0 {
		c.usage.noteUnseenCalls()
		c.cycle.beforeDamage = true
	}
}

// Close closes the files of subagents.
func (c *Converter) Close() { c.files.closeAll() }

func (c *Converter) readInOrder(p patience) {
	for c.out.err == nil && (p == noMoreRows || !c.awaitsReading()) {
		r := c.order.next(c.hasRead, p)
		if r == nil {
			return
		}
		if !c.hasRead(r.key) { // a compaction or a resume can write a row again
			c.read(r)
		}
	}
}

func (c *Converter) hasRead(row recent.Key) bool { return c.history.has(row) || c.chains.has(row) }

func (c *Converter) read(r *Row) {
	c.out.number = r.number
	if !r.at.IsZero() {
		c.now = r.at
	}
	if c.isSidechain(r) {
		c.sidechainRow(r)
		return
	}
	if r.kind == "progress" && r.get("data.type").Text() == "agent_progress" {
		c.progressRow(r)
		return
	}
	if c.holdsBack(r) {
		return
	}
	c.history.enter(r)
	switch r.kind {
	case "user":
		c.userRow(r)
	case "assistant":
		c.assistantRow(r)
	case "system":
		c.systemRow(r)
	case "attachment":
		c.attachmentRow(r)
	case "queue-operation":
		c.queueRow(r)
	case "cost-state":
		c.costRow(r)
	}
}

// costRow takes the totals that a process saves as it ends, or leaves the session.
func (c *Converter) costRow(r *Row) {
	c.usage.noteSavedTotals(r)
	c.budgetAtExit(r)
	if c.cycle.awaitsPlanVerdict && len(c.cycle.unreturned) == 1 { // a plan that clears the context goes on in another file
		c.cycle.markEndedInOrder()
	}
	c.cycle.died = c.cycle.died || c.cycle.awaits == nextAnswer
}

func (c *Converter) isSidechain(r *Row) bool {
	switch {
	case r.saysSidechain && !r.sidechain && c.ownAgent:
		c.ownAgent = false
		c.closeCycle(byPrompt)
		c.branches.startAnew()
	case !c.sawAgent && r.sidechain:
		// An older CLI can begin a session's file with an agent that it warms up.
		isWarmUp := r.content().Text() == "Warmup" && !agentFileName.MatchString(path.Base(c.files.place.Name))
		c.ownAgent = r.agentID != "" && !isWarmUp
	}
	c.sawAgent = c.sawAgent || r.saysSidechain || r.kind == "assistant"
	return r.sidechain && !c.ownAgent
}

func (c *Converter) noteSession(r *Row) {
	c.init.SessionID, c.init.CWD = cmp.Or(r.sessionID, c.init.SessionID), cmp.Or(r.cwd, c.init.CWD)
	c.init.Version, c.init.ForkedFrom = cmp.Or(r.version, c.init.Version), cmp.Or(r.forkedFrom, c.init.ForkedFrom)
}
