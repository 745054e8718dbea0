package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// helpRequest ends a command that was asked for its help. It has the flags to describe.
type helpRequest struct{ flags *flag.FlagSet }

func (helpRequest) Error() string { return "help was requested" }

// parse reads flags from anywhere before "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string, least, most int) ([]string, error) {
	args, literal := cutDashes(args)
	var rest []string
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, helpRequest{flags}
		} else if err != nil {
			return nil, usageError(err.Error())
		}
		if args = flags.Args(); len(args) > 0 {
			rest, args = append(rest, args[0]), args[1:]
		}
	}
	switch rest = append(rest, literal...); {
	case len(rest) < least:
		return nil, usageError(`name a file, or "-" for the standard input`)
	case len(rest) > most:
		return nil, usageError(fmt.Sprintf("unexpected argument %q", rest[most]))
	}
	return rest, nil
}

func cutDashes(args []string) (before, after []string) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// formatFlag takes the formats that there are besides "text".
func formatFlag(flags *flag.FlagSet, others ...string) *string {
	format, all := "text", append([]string{"text"}, others...)
	flags.Func("format", "print `"+strings.Join(all, "|")+"`; text, for people, is the default", func(value string) error {
		if format = value; !slices.Contains(all, value) {
			return errors.New("want " + strings.Join(all, " or "))
		}
		return nil
	})
	return &format
}

func threadFlag(flags *flag.FlagSet) *string {
	return flags.String("thread", "", "read only the thread `ID` of a log that has several")
}

func claudeFlag(flags *flag.FlagSet, path *string) {
	flags.StringVar(path, "claude", "", "run the CLI at `PATH`, and not the claude that the shell would find")
}

func durationFlag(flags *flag.FlagSet, name, usage string, d *time.Duration) {
	flags.Func(name, usage, func(value string) (err error) {
		if *d, err = time.ParseDuration(value); err != nil || *d <= 0 {
			return errors.New("want a length of time such as 90s, 30m or 12h")
		}
		return nil
	})
}

const errWaitWithoutRetry = usageError("--longest-wait needs --retry")

// plannerFlags returns a planner, whose options are set once the flags are parsed.
func plannerFlags(flags *flag.FlagSet) *retry.Planner {
	planner := new(retry.Planner)
	durationFlag(flags, "longest-wait", "wait for no usage limit that resets over this `DURATION` after the failure; 6h is the default", &planner.Options.LongestWait)
	return planner
}

func nowFlag(flags *flag.FlagSet, now *time.Time) {
	flags.Func("now", "take it to be this `TIME` (RFC 3339)", func(value string) (err error) {
		if *now, err = time.Parse(time.RFC3339, value); err != nil {
			return errors.New("want a time such as 2026-12-25T09:00:00Z")
		}
		return nil
	})
}

func typesFlag(flags *flag.FlagSet, types *[]turns.Type) {
	flags.Func("types", "show only events of the types `A,B`, such as turn.completed", func(value string) error {
		for name := range strings.SplitSeq(value, ",") {
			t := turns.Type(strings.TrimSpace(name))
			if !t.Known() {
				return fmt.Errorf("no event has the type %q; want such as turn.completed,drain.suppressed", t)
			}
			*types = append(*types, t)
		}
		return nil
	})
}
