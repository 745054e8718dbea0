package session

import (
	"strings"
	"unicode"
)

// This file follows slash commands and shell commands, whose rows are written once they have ended.

type commandKind int

const (
	noCommand commandKind = iota
	plainCommand
	compactCommand // until it has shown how it went
	forkedSkill
)

func (c *Converter) localCommand(r *Row) {
	text := r.get("content").Text()
	if !c.commandText(r, text) && strings.HasPrefix(text, "/") { // one that the CLI does not have
		c.command(r, text)
	}
}

// commandText acts on a text that is a command or its output, and reports whether it is.
func (c *Converter) commandText(r *Row, text string) bool {
	switch {
	case r.kind == "user" && strings.HasPrefix(text, "<") && !strings.HasSuffix(strings.TrimSpace(text), ">"):
		return false // a person quotes such a row
	case startsWithAny(text, "<local-command-stdout>", "<local-command-stderr>"):
		c.commandOutput(r, tag(text, "local-command-stdout")+tag(text, "local-command-stderr"))
	case startsWithAny(text, "<bash-stdout>", "<bash-stderr>"):
		c.commandOutput(r, tag(text, "bash-stdout")+tag(text, "bash-stderr"))
	case startsWithAny(text, "<command-name>", "<command-message>"):
		c.command(r, strings.TrimSpace(tag(text, "command-name")+" "+tag(text, "command-args")))
		if strings.HasPrefix(text, "<command-message>") { // it stands for a prompt
			c.cycle.awaits = firstAnswer
		}
	case strings.HasPrefix(text, "<bash-input>"):
		c.command(r, "! "+tag(text, "bash-input"))
	case c.afterCaveat && startsWithAny(text, "Unknown skill: ", "Unknown slash command: "): // the only row on older CLIs
		_, name, _ := strings.Cut(text, ": ")
		c.command(r, "/"+name)
		c.commandOutput(r, text)
	default:
		return false
	}
	return true
}

func isCompact(text string) bool {
	rest, found := strings.CutPrefix(text, "/compact")
	return found && (rest == "" || unicode.IsSpace(rune(rest[0])))
}

// bareCompact takes the row that a terminal saves as the command is typed. It saves another after the compaction.
func (c *Converter) bareCompact(r *Row, text string) {
	c.cycle.awaitsEcho = false
	c.command(r, text)
	c.cycle.awaits, c.cycle.awaitsEcho = firstAnswer, true
}

func (c *Converter) command(r *Row, text string) {
	if c.cycle.awaitsEcho && isCompact(text) && (r.promptID == c.cycle.promptID || r.promptID == "") {
		c.history.moveToCurrent(r)
		c.afterCaveat, c.cycle.awaitsEcho = false, false
		c.cycle.markEndedInOrder()
		return
	}
	c.startInput(r, text, userLine(r.uuid, text, nil))
	c.cycle.markEndedInOrder()
	c.cycle.command = plainCommand
	if isCompact(text) && c.compacted == nil {
		c.cycle.command = compactCommand
	}
}

func (c *Converter) commandOutput(r *Row, output string) {
	if !c.cycle.open {
		return
	}
	c.history.moveToCurrent(r)
	output = strings.TrimSpace(output)
	switch {
	case c.cycle.command == forkedSkill:
		c.finishFork()
		// The stream prints a skill's answer in this layout.
		c.writeRoot(userLine("", "<local-command-stdout>\n"+output+"\n</local-command-stdout>", nil))
	case c.cycle.command == compactCommand && !strings.Contains(output, "Compacted"):
		c.writeRoot(line{Type: "system", Subtype: "status", Status: "compacting"})
		c.writeRoot(line{Type: "system", Subtype: "status", CompactResult: "failed", CompactError: output})
		fallthrough
	default:
		c.writeRoot(line{Type: "system", Subtype: "local_command_output", Content: output})
	}
	if c.cycle.command != noCommand {
		c.cycle.markEndedInOrder()
		c.cycle.command = plainCommand
	}
}
