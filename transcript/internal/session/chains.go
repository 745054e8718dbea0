package session

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// maxDelegations bounds the open calls that are remembered, since a background
// agent of an old CLI is never seen to end.
const maxDelegations = 256

// chains finds the call that a sidechain row works for. Older rows do not name it: a
// chain starts with the call's prompt, and each later row names the one before.
type chains struct {
	open []delegation
	// rows has the call of each subagent's row in the main file, and agents that of each agent.
	rows, agents recent.Map[string]
	// blocks has the source that each block of a subagent was first read from.
	blocks recent.Map[sighting]
}

type delegation struct {
	call   string
	prompt recent.Key
	taken  bool
}

func (l *chains) has(row recent.Key) bool { return l.rows.Has(row) }

func (l *chains) called(call string, prompt recent.Key) {
	l.open = append(l.open[max(0, len(l.open)+1-maxDelegations):], delegation{call: call, prompt: prompt})
}

func (l *chains) returned(call string) {
	l.open = slices.DeleteFunc(l.open, func(d delegation) bool { return d.call == call })
}

func (l *chains) link(r *Row, call string) {
	if r.key != 0 {
		l.rows.Put(r.key, call)
	}
}

func (l *chains) linkAgent(agent, call string) {
	if agent != "" {
		l.agents.Put(recent.KeyOf(agent), call)
	}
}

// callOf never returns "", which would make the row the main agent's.
func (l *chains) callOf(r *Row) string {
	call, known := l.agents.Get(keyOfID(r.agentID))
	if !known {
		call, _ = l.rows.Get(r.parent)
	}
	if call == "" {
		call = l.take(r)
		l.linkAgent(r.agentID, call)
	}
	l.link(r, call)
	return call
}

// take picks the call that starts a chain: the one that the row names, or else the first with its
// prompt, or else the latest.
func (l *chains) take(r *Row) string {
	named, prompt := r.get("parentToolUseID").Text(), recent.KeyOf(queuedText(r.content()))
	i := slices.IndexFunc(l.open, func(d delegation) bool { return d.call == named })
	if i < 0 {
		i = slices.IndexFunc(l.open, func(d delegation) bool { return !d.taken && d.prompt == prompt })
	}
	switch {
	case len(l.open) == 0:
		return "unknown"
	case i < 0:
		i = len(l.open) - 1
	}
	l.open[i].taken = true
	return l.open[i].call
}

// source is one of the places that a subagent's messages are saved in. They can be in several.
type source uint8

const (
	sidechainRows source = iota
	progressRows
	ownFile
)

type sighting struct {
	row  uint32 // part of the key of its time, which a copy keeps, or else of its uuid
	from source
}

// isNewBlock reports false for a block that another source had, or that this row had before.
func (l *chains) isNewBlock(block recent.Key, r *Row, from source) bool {
	now := sighting{uint32(cmp.Or(keyOfID(r.stamp), r.key)), from}
	first, known := l.blocks.Get(block)
	if known && (first.from != from || first == now && now.row != 0) {
		return false
	}
	l.blocks.Put(block, now)
	return true
}
