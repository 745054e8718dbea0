package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

type command struct {
	// details has a paragraph on each line.
	name, args, summary, details string
	run                          func(*app, []string) error
}

func commands() []command {
	return []command{
		{"demo", "[flags]", "replay a built-in recording of late drain", "", (*app).demo},
		{"replay", "[flags] FILE|ID|-", "print a transcript as a timeline, a web page or events",
			"FILE is the output of claude --output-format stream-json in any saved form, a session file from ~/.claude/projects, " +
				"a recording, or a file of events. ID is a session's. A session is read with the files of its subagents.\n" +
				"Exit status: 0 if it was read, failed turns included; 1 if it could not be.", (*app).replay},
		{"summary", "[flags] PATH...", "list many transcripts, with their outcomes and cost",
			"A PATH is a transcript or a folder, such as ~/.claude/projects. A file that is no transcript is named and passed over. " +
				"A + marks a total that may be incomplete.\n" +
				"Exit status: 0 if all was read; 1 if not, or if there is no transcript; 3 for --exit-code.", (*app).summary},
		{"redact", "[flags] FILE|ID|-", "print a transcript with none of its words, to share it",
			"The result is a recording that replays to the same turns and outcomes. A file of events stays events. " +
				"Times, counts and costs are kept.\nExit status: 0 if it was read; 1 if it could not be.", (*app).redact},
		{"check", "[flags] FILE|-", "check a file of events against the grammar",
			"Exit status: 0 if the grammar holds; 1 if not, or if the file could not be read.", (*app).check},
		{"retry", "[flags] FILE|-", "say what would be retried and when, or why not",
			"Exit status: 0 with or without a retry; 1 if the file could not be read.", (*app).retry},
		{"storm", "[flags] FILE...", "say whether it is safe to start an agent again",
			"Exit status: 0 if it is safe; 3 if not; 1 if a file could not be read.", (*app).storm},
		{"run", "[flags] [PROMPT] [-- CLI flags]", "run Claude Code and print its turns",
			"With a PROMPT it ends when no turn, background agent or retry is pending, and what is piped in is attached to it. Without one it reads a prompt a line. " +
				"On a terminal it asks for permissions, and Ctrl-C interrupts the turn before a second one quits. Elsewhere it denies them.\n" +
				"Exit status: 1 if a prompt or a wake failed for good, a hook blocked a prompt, or the time ran out; 130 if it was quit; else 0.", (*app).run},
		{"acp", "[flags] [-- CLI flags]", "be an agent for an editor that speaks the Agent Client Protocol",
			"It speaks version 1 on its standard input and output, until the input ends.", (*app).acp},
		{"standin", "NAME|FILE [CLI flags]", "act as the CLI by playing a recording",
			"For example: claudeturns run --claude claudeturns Hello -- standin hello\nRun \"claudeturns standin\" for the built-in names.", (*app).standIn},
		{"help", "[COMMAND]", "describe a command", "", (*app).help},
		{"version", "", "print the version", "", (*app).version},
	}
}

// standIn is reached only for its help: otherwise the stand-in has taken over by now.
func (*app) standIn([]string) error { return helpRequest{newFlags()} }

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

func (a *app) helpWidth() int { return min(a.width(a.terminal.outSize), 100) }

// help describes each flag by its own usage, where a word in back quotes names its value.
func (c command) help(flags *flag.FlagSet, width int) string {
	var names, usages []string
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		names, usages = append(names, text.Join(" ", "--"+f.Name, value)), append(usages, usage)
	})
	return text.Join("\n",
		wrapped("", fmt.Sprintf("claudeturns %s: %s\n\nUsage: claudeturns %[1]s %[3]s", c.name, c.summary, c.args), width),
		definitions(names, usages, width), wrapped("", c.details, width))
}

func overview(width int) string {
	var names, summaries []string
	for _, cmd := range commands() {
		names, summaries = append(names, cmd.name), append(summaries, cmd.summary)
	}
	return text.Join("\n",
		wrapped("", "claudeturns turns Claude Code's output into turn events, with no phantom turns.\n\nUsage: claudeturns COMMAND [flags] [FILE]", width),
		definitions(names, summaries, width), wrapped("", "Flags go before or after the file. Wrong usage exits with status 2.", width))
}

func wrapped(indent, words string, width int) string {
	var out strings.Builder
	if words != "" {
		for line := range text.Wrap(words, width-len(indent)) {
			out.WriteString(indent + string(line) + "\n")
		}
	}
	return out.String()
}

// definitions puts each meaning beside its name, or below it if that leaves too little room.
func definitions(names, meanings []string, width int) string {
	var (
		out    strings.Builder
		column int
	)
	for _, name := range names {
		column = max(column, len("  "+name+"  "))
	}
	for i, name := range names {
		if column > width/2 {
			out.WriteString("  " + name + "\n" + wrapped("      ", meanings[i], width))
		} else {
			fmt.Fprintf(&out, "%-*s%s", column, "  "+name, wrapped(strings.Repeat(" ", column), meanings[i], width)[column:])
		}
	}
	return out.String()
}

func (a *app) help(args []string) error {
	names, err := parse(newFlags(), args, 0, 1)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		a.say(overview(a.helpWidth()))
		return nil
	}
	cmd, err := find(names[0])
	var asked helpRequest
	if err == nil && errors.As(cmd.run(a, []string{"--help"}), &asked) {
		a.say(cmd.help(asked.flags, a.helpWidth()))
	}
	return err
}
