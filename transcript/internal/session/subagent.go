package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
)

// This file writes the messages of subagents, from whichever source has them first.

func (c *Converter) sidechainRow(r *Row) {
	by := author{c.chains.callOf(r), r.agentID}
	if open, known := c.calls.Get(recent.KeyOf(by.call)); known && !open.hasRows {
		open.hasRows = true
		c.calls.Put(recent.KeyOf(by.call), open)
	}
	c.agentRow(r, by, sidechainRows)
}

// progressRow holds a subagent's call or its result, but not what the agent says.
func (c *Converter) progressRow(outer *Row) {
	by := author{strings.Clone(cmp.Or(outer.get("parentToolUseID").Text(), "unknown")), outer.get("data.agentId").Text()}
	c.chains.link(outer, "")
	c.chains.linkAgent(by.agent, by.call)
	if isOpen := c.calls.Has(recent.KeyOf(by.call)); isOpen {
		c.files.start(c.files.ofAgent(by.agent), by.call)
		c.catchUp(c.now)
	}
	if r := new(Row); r.split(outer.get("data.message"), outer.number) {
		c.agentRow(r, by, progressRows)
	}
}

func (c *Converter) agentRow(r *Row, by author, from source) {
	at := cmp.Or(r.at, c.out.latest)
	if from != ownFile {
		at = c.now
	}
	switch r.kind {
	case "assistant":
		c.agentMessage(at, r, by, from)
	case "user":
		c.usage.agents.separate()
		c.agentResults(at, r, by, from)
	}
}

func (c *Converter) agentMessage(at time.Time, r *Row, by author, from source) {
	m := messageOf(r, by)
	if a, ok := m.Body.(*dialect.Assistant); ok {
		c.usage.noteAgent(by.call, r, a)
		if m.Forked && r.stopReason() == "end_turn" {
			return // a skill's last words are the output of its command
		}
	}
	m = c.withNewBlocks(m, r, by, from)
	if m == nil {
		return
	}
	if a, ok := m.Body.(*dialect.Assistant); ok {
		c.noteCalls(a)
	}
	c.out.writeMessage(at, m)
}

func (c *Converter) agentResults(at time.Time, r *Row, by author, from source) {
	m, _ := resultsOf(r, by)
	if m == nil {
		return
	}
	if m = c.withNewBlocks(m, r, by, from); m == nil {
		return
	}
	if u, ok := m.Body.(*dialect.User); ok {
		for _, result := range u.Results {
			c.callReturned(r, result)
		}
	}
	c.out.writeMessage(at, m)
}

// withNewBlocks returns the message without the blocks that were written before, or nil if none is left.
func (c *Converter) withNewBlocks(m *Message, r *Row, by author, from source) *Message {
	content := r.content()
	id, blocks := r.message.Field("id").Text(), slices.Collect(content.AsList)
	var fresh []string
	for _, block := range blocks {
		key := recent.KeyOf(r.kind, cmp.Or(block.Get("id").Text(), block.Get("tool_use_id").Text()))
		if kind := block.Get("type").Text(); !strings.Contains(kind, "tool_") {
			key = recent.KeyOf(by.call, id, kind, block.Text()+block.Get("text").Text()+block.Get("thinking").Text())
		}
		if c.chains.isNewBlock(key, r, from) {
			fresh = append(fresh, block.JSON())
		}
	}
	switch len(fresh) {
	case len(blocks):
		return m
	case 0:
		return nil
	}
	shorter := *r
	shorter.message = jsonwalk.Of(strings.Replace(r.message.JSON(), content.JSON(), "["+strings.Join(fresh, ",")+"]", 1))
	return messageOf(&shorter, by)
}

// readFileRow writes the next row of a subagent's file.
func (c *Converter) readFileRow(f *agentFile) {
	next := f.take()
	switch {
	case next.row == nil:
		c.reportFile(f, next)
	case !c.history.has(next.row.key): // an agent that was forked from the main one starts with its rows
		c.agentRow(next.row, author{f.call, f.agent}, ownFile)
	}
}

// reportFile is for a line of a subagent's file that is no row.
func (c *Converter) reportFile(f *agentFile, bad fileLine) {
	c.usage.noteUnseenCalls()
	m := dialect.Decode(bad.text, 0)
	if _, invalid := m.Body.(*dialect.Invalid); !invalid {
		bad.text = []byte("(no row)")
		m.Body = &dialect.Invalid{Diagnostic: turns.Diagnostic{Code: turns.CodeMalformed, Message: "the line is no row"}}
	}
	if invalid, ok := m.Body.(*dialect.Invalid); ok {
		invalid.Message = strings.ToValidUTF8(bad.where(f)+cmp.Or(bad.problem, invalid.Message), "\uFFFD")
	}
	number := c.out.number
	c.out.number = 0
	c.out.writeMessage(time.Time{}, &Message{Message: m, text: bad.text})
	c.out.number = number
}

// finishRun writes the rest of what an agent has done, up to where it is resumed.
func (c *Converter) finishRun(f *agentFile) {
	if f == nil || !f.active {
		return
	}
	c.files.pause(f)
	for c.out.err == nil && f.hasNext() && !f.resumesAfter(c.now) {
		c.readFileRow(f)
	}
}

// expectAnswer is for an agent that is known to have finished. A file that ends before its answer was cut.
func (c *Converter) expectAnswer(f *agentFile) {
	if f != nil && !f.answered {
		c.usage.noteUnseenCalls()
	}
}

// finishFork writes what a forked skill did. Its file names no call, so it is found by its time.
func (c *Converter) finishFork() {
	if c.cycle.command != forkedSkill {
		return
	}
	c.advance()
	f := c.files.lastStartedBy(c.now)
	if f == nil {
		c.usage.noteUnseenCalls()
		return
	}
	c.files.start(f, "forked-command-skill")
	c.finishRun(f)
}

// countRest takes the tokens of rows that nothing in the session stands for, such as a workflow's agents.
func (c *Converter) countRest(f *agentFile) {
	for c.out.err == nil && f.hasNext() {
		switch next := f.take(); {
		case next.row == nil:
			c.reportFile(f, next)
		case c.history.has(next.row.key), next.row.key != 0 && !c.usage.agentRows.Add(next.row.key): // a helper starts with another's rows
		case next.row.kind == "assistant":
			if a, ok := messageOf(next.row, author{}).Body.(*dialect.Assistant); ok {
				c.usage.noteAgent(cmp.Or(f.call, f.agent), next.row, a)
			}
		case next.row.kind == "user":
			c.usage.agents.separate()
		}
	}
}
