package session

import (
	"cmp"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// holdsBack keeps a compaction for after the messages that it has kept whole. They came before it, but a fork
// saves them after its summary.
func (c *Converter) holdsBack(r *Row) bool {
	var begins, isSummary bool
	if c.early == nil && r.kind == "system" {
		last := lastKeptBy(r)
		begins = last != 0 && !c.history.has(last)
	} else {
		isSummary = len(c.early) == 1 && r.get("isCompactSummary").AsBool()
	}
	if begins || isSummary {
		c.early = append(c.early, *r)
		c.history.moveToCurrent(r)
		return true
	}
	if c.early != nil && !c.wasKept(r) {
		c.readEarlyCompaction()
	}
	return false
}

// lastKeptBy returns the last row that a compaction has kept whole, or zero.
func lastKeptBy(boundary *Row) recent.Key {
	return keyOfID(boundary.get("compactMetadata.preservedSegment.tailUuid").Text())
}

// wasKept goes by a row's time, and by its words: those of the /compact itself are earlier than the boundary too.
func (c *Converter) wasKept(r *Row) bool {
	boundary := &c.early[0]
	if c.history.has(lastKeptBy(boundary)) {
		return false
	}
	text := r.content().Text()
	return r.kind != "user" && r.kind != "assistant" || r.at.Before(boundary.at) && !isCaveat(text) && !isCompact(tag(text, "command-name"))
}

func (c *Converter) readEarlyCompaction() {
	rows, now := c.early, c.now
	c.early = nil
	for i := range rows {
		r := &rows[i]
		if c.now = cmp.Or(r.at, c.now); i == 0 {
			c.systemRow(r)
		} else {
			c.userRow(r)
		}
	}
	c.now = now
}

func (c *Converter) compactBoundary(r *Row) {
	facts := r.get("compactMetadata")
	boundary := line{Type: "system", Subtype: "compact_boundary", TokensBefore: facts.Get("preTokens").AsInt(), TokensAfter: facts.Get("postTokens").AsInt()}
	c.usage.noteUnseenCalls() // no row has the tokens of the summary
	if facts.Get("trigger").Text() == "manual" && c.cycle.command != compactCommand {
		c.closeCycle(byPrompt) // it is written before the /compact that caused it
		c.compacted = []line{boundary}
		// A summary of only some messages names the last one before them.
		if from := keyOfID(r.get("logicalParentUuid").Text()); from != 0 && !facts.Get("messagesSummarized").Exists() {
			c.writeRewind(from)
			c.beginBranchAt(r)
		}
	} else {
		c.advance()
		clear(c.cycle.unreturned) // the result of the last call may never be saved
		c.compacted = []line{boundary}
		c.writeCompacted()
	}
	if c.cycle.command == compactCommand {
		c.cycle.command = plainCommand
		c.cycle.markEndedInOrder()
	}
}

func (c *Converter) compactSummary(r *Row) {
	c.history.moveToCurrent(r) // it may name no parent, and is no new root
	summary := userLine("", queuedText(r.content()), nil)
	summary.IsSummary = true
	if len(c.compacted) == 1 {
		c.compacted = append(c.compacted, summary)
	} else {
		c.out.write(cmp.Or(c.out.latest, c.now), summary)
	}
}

func (c *Converter) writeCompacted() {
	if c.compacted == nil {
		return
	}
	if c.cycle.open {
		c.out.write(c.out.latest, line{Type: "system", Subtype: "status", Status: "compacting"})
	}
	for _, l := range c.compacted {
		c.out.write(c.out.latest, l)
	}
	c.compacted = nil
}

// beginBranchAt gives a row between two cycles a place of its own, so that what follows it is on the branch that it has gone back to.
func (c *Converter) beginBranchAt(r *Row) {
	c.history.cycleOpened()
	c.history.moveToCurrent(r)
	c.branches.markBranch(c.history.current)
}
