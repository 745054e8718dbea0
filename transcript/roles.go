package transcript

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// role is what a line means for the CLI's cycles.
type role int

const (
	other      role = iota
	initLine        // starts a cycle
	prelude         // starts one, if none runs, and an init follows
	output          // starts one, if none runs
	noResponse      // the same, and ends it
	callResult
	result
	queued
	started
	taskMessage
	notification
)

// lineFacts is all that inference needs to know of a line.
type lineFacts struct {
	role role
	// inputs lists the ids that the line shows to have been accepted.
	inputs []string
	wake   bool // of a result
}

func roleOf(e *entry) lineFacts {
	m := &e.message
	line := lineFacts{inputs: m.Inputs}
	if m.Child() {
		return line
	}
	switch b := m.Body.(type) {
	case *dialect.Session:
		line.role = roleIf(b.Init, initLine, other)
	case *dialect.Compaction:
		line.role = roleIf(b.Stage == dialect.Started, prelude, other)
	case *dialect.Reset:
		line.role = prelude
	case *dialect.StreamStart:
		line.role = output
	case *dialect.Assistant:
		line.role = roleIf(b.NoResponse, noResponse, output)
	case *dialect.User:
		line.role = roleIf(len(b.Results) > 0, callResult, other)
	case *dialect.Echo:
		if b.ID != "" {
			line.inputs = []string{b.ID}
		}
	case *dialect.Result:
		return lineFacts{role: result, wake: b.Wake}
	case *dialect.Lifecycle:
		if b.Stage == dialect.Queued {
			return lineFacts{role: queued, inputs: []string{b.Input}}
		}
		line.role = roleIf(b.Stage == dialect.Started, started, other)
	case *dialect.Task:
		line.role = roleIf(b.Stage == dialect.Reported, notification, taskMessage)
	}
	return line
}

func roleIf(condition bool, yes, no role) role {
	if condition {
		return yes
	}
	return no
}

// cycles says where one cycle ends and the next begins.
type cycles struct {
	begun              int
	running, inPrelude bool
	// owed counts the cycles that have had no result. Held-back results come together and in
	// order, so those that a run of results leaves out are lost.
	owed int
}

func (c cycles) startsAt(r role) bool {
	return r == initLine && !c.inPrelude || !c.running && (r == prelude || r == output || r == noResponse)
}

// owedBeforeNext counts the results that come before that of a cycle which starts now.
func (c cycles) owedBeforeNext() int {
	if !c.running {
		return 0
	}
	return c.owed
}

func (c cycles) after(r role) cycles {
	if c.startsAt(r) {
		c.begun, c.owed, c.running, c.inPrelude = c.begun+1, c.owedBeforeNext()+1, true, r == prelude
	}
	switch r {
	case initLine, output:
		c.inPrelude = false
	case result, noResponse:
		c.running, c.inPrelude, c.owed = false, false, max(0, c.owed-1)
	}
	return c
}

// work is how far the main agent has come in its cycle.
type work int

const (
	idle       work = iota
	owesAnswer      // to a prompt, or to the result of a call
	inCall
	answered
)

func (w work) isUnfinished() bool { return w == owesAnswer || w == inCall }

// after also reports whether the line is one of the main agent's steps.
func (w work) after(m *dialect.Message) (next work, moved bool) {
	if m.Child() {
		return w, false
	}
	switch b := m.Body.(type) {
	case *dialect.Session:
		if b.Init {
			return owesAnswer, true
		}
	case *dialect.Assistant:
		if slices.ContainsFunc(b.Items, func(item turns.Item) bool { return item.Tool != nil }) {
			return inCall, true
		}
		return answered, true
	case *dialect.User:
		if b.Interrupted {
			return answered, true
		}
		return owesAnswer, true
	case *dialect.Result:
		return idle, true
	}
	return w, false
}
