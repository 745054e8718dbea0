package fuzz

import (
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file is the simulated CLI's queue, and the inputs that are no plain prompts.

type inputKind int

const (
	plainPrompt inputKind = iota
	urgentPrompt
	localCommand
	compactCommand
	skillCommand
)

func (k inputKind) isCommand() bool { return k >= localCommand }

func (k inputKind) line(id string) call {
	text := map[inputKind]string{localCommand: "/usage", compactCommand: "/compact", skillCommand: "/survey"}[k]
	if text == "" {
		return prompt(id, "A request.", when(k == urgentPrompt, now))
	}
	return prompt(id, text)
}

func (c *cli) drawKind() inputKind {
	switch {
	case c.host == echoHost: // that CLI echoes no command
		return plainPrompt
	case c.chance("a local command", 15):
		return localCommand
	case c.tasks && c.chance("a compaction", 8):
		return compactCommand
	case c.namesAll && c.chance("a forked skill", 12):
		return skillCommand
	}
	return plainPrompt
}

// dequeue takes what the next cycle answers.
func (c *cli) dequeue() []string {
	first := max(slices.IndexFunc(c.queue, func(id string) bool { return c.kinds[id] == urgentPrompt }), 0)
	end := first + 1
	switch {
	case c.host == echoHost:
		first, end = 0, len(c.queue)
	case c.tasks && c.kinds[c.queue[first]] == plainPrompt:
		for end < len(c.queue) && c.kinds[c.queue[end]] == plainPrompt {
			end++
		}
	}
	batch := slices.Clone(c.queue[first:end])
	c.queue = slices.Delete(c.queue, first, end)
	return batch
}

// commandCycle ends in a success with no turns, however the command went.
func (c *cli) commandCycle(id string, kind inputKind) {
	s := &cycleState{inputs: []string{id}}
	status, category, output := turns.StatusCompleted, turns.Category(""), "Another command's output."
	// A command that a bridge error has failed already looks like a wake, and its
	// interrupt comes before that wake has a turn.
	awaited := slices.Contains(c.truth.waiting, id)
	switch {
	case kind == localCommand:
		s.local = true
	case c.chance("a command hits the limit", 40):
		status, category, output = turns.StatusFailed, turns.CategoryUsageLimit, limitText
	case awaited && !c.stdinClosed && c.chance("a command is interrupted", 40):
		status = turns.StatusInterrupted
	}
	c.life("started", id)
	c.callHook(s.inputs)
	c.sideCall(kind, status)
	c.begin(s.inputs)
	c.printIf(kind == compactCommand && status == turns.StatusCompleted, compacted)
	c.printIf(kind == skillCommand, calls("fork-"+id, "Bash", under("forked-command-survey")), returns("fork-"+id, under("forked-command-survey")))
	c.print(commandPrints(output))
	if status == turns.StatusFailed {
		c.truth.output() // its words are the turn's error, and no text
	} else {
		c.truth.output(output)
	}
	c.end(s, status, category, "success", false, noModelCall)
}

// sideCall is what a command prints before its init.
func (c *cli) sideCall(kind inputKind, status turns.Status) {
	task := c.next("skill")
	c.printIf(kind == compactCommand, compacting)
	c.printIf(kind == skillCommand, skillStarts(task))
	c.printIf(status == turns.StatusInterrupted, interrupt)
	switch {
	case kind == skillCommand:
		word := map[turns.Status]string{turns.StatusCompleted: "completed", turns.StatusFailed: "failed", turns.StatusInterrupted: "stopped"}
		c.print(skillEnds(task, word[status]))
	case status == turns.StatusFailed:
		c.print(compactionFails(limitText))
	case status == turns.StatusInterrupted:
		c.print(compactionFails(abortText))
	}
}
