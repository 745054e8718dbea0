package main

import (
	"fmt"
	"strings"
)

type command struct {
	name, args, summary, details string
	run                          func(*app, []string) error
}

const (
	formatHelp = "  --format text|json  text for people (the default), or JSON\n"
	threadHelp = "  --thread ID         read one thread of a log that has several\n"
	nowHelp    = "  --now TIME          take it to be this time (RFC 3339)\n"
	viewHelp   = formatHelp +
		"  --full              show long texts and tool output whole\n" +
		"  --types A,B         show only events of these types, such as turn.completed\n"
)

func commands() []command {
	return []command{
		{"demo", "[flags]", "replay a built-in recording of late drain", viewHelp, (*app).demo},
		{"replay", "[flags] FILE|ID|-", "print a transcript as a timeline, or as events", viewHelp + threadHelp + `
FILE is the output of claude --output-format stream-json in any saved form, a
session file from ~/.claude/projects or its id, a recording, or a file of
events. A session is read with the files of its subagents.
Exit status: 0 if it was read, failed turns included; 1 if it could not be.
`, (*app).replay},
		{"check", "[--allow-gaps] FILE|-", "check a file of events against the grammar",
			`  --allow-gaps        let numbers skip, as when deltas were not stored

Exit status: 0 if the grammar holds; 1 if not, or if the file could not be read.
`, (*app).check},
		{"retry", "[flags] FILE|-", "say what would be retried and when, or why not", formatHelp + nowHelp + threadHelp + `
Exit status: 0 with or without a retry; 1 if the file could not be read.
`, (*app).retry},
		{"storm", "[flags] FILE...", "say whether it is safe to start an agent again", formatHelp + nowHelp + threadHelp +
			`  --wait              read the files each minute until it is, for 15 at most

Exit status: 0 if it is safe; 3 if not; 1 if a file could not be read.
`, (*app).storm},
		{"run", "[flags] [PROMPT] [-- CLI flags]", "run Claude Code and print its turns", formatHelp +
			`  --claude PATH       the CLI to run (default: claude, from the PATH)
  --hold-wakes        after a failure, keep the CLI from calling the model by
                      itself; it hears of background work with the next prompt
  --record FILE       write a recording; it holds prompts and file contents,
                      so only you can read it
  --retry             retry after a usage limit, throttling or a server fault

With a PROMPT it ends when no turn, background agent or retry is pending.
Without one it reads a prompt a line. On a terminal it asks for permissions, and
Ctrl-C interrupts the turn before a second one quits. Elsewhere it denies them.
Exit status: 0 if the last accepted turn completed; 130 if it was quit; else 1.
`, (*app).run},
		{"standin", "NAME|FILE [CLI flags]", "act as the CLI by playing a recording", `For example: claudeturns run --claude claudeturns Hello -- standin hello
Run "claudeturns standin" for the built-in names.
`, func(*app, []string) error { return usageError("standin must be the program's first argument") }},
		{"help", "[COMMAND]", "describe a command", "", (*app).help},
		{"version", "", "print the version", "", (*app).version},
	}
}

func find(name string) (command, error) {
	switch name {
	case "-h", "-help", "--help":
		name = "help"
	case "-version", "--version":
		name = "version"
	}
	for _, cmd := range commands() {
		if cmd.name == name {
			return cmd, nil
		}
	}
	return command{}, usageError(fmt.Sprintf("unknown command %q", name))
}

func (c command) help() string {
	text := fmt.Sprintf("claudeturns %s: %s\n\nUsage: claudeturns %s %s\n\n%s", c.name, c.summary, c.name, c.args, c.details)
	return strings.TrimSpace(text) + "\n"
}

func overview() string {
	var text strings.Builder
	text.WriteString("claudeturns turns Claude Code's output into turn events, with no phantom turns.\n\n")
	text.WriteString("Usage: claudeturns COMMAND [flags] [FILE]\n\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&text, "  %-8s %s\n", cmd.name, cmd.summary)
	}
	text.WriteString("\nFlags go before or after the file. Wrong usage exits with status 2.\n")
	return text.String()
}

func (a *app) help(args []string) error {
	names, err := parse(newFlags(), args, 0, 1)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		a.say(overview())
		return nil
	}
	cmd, err := find(names[0])
	if err == nil {
		a.say(cmd.help())
	}
	return err
}
