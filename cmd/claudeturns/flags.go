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
)

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parse reads flags from anywhere before "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string, least, most int) ([]string, error) {
	args, literal := cutDashes(args)
	var rest []string
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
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

func formatFlag(flags *flag.FlagSet, asJSON *bool) {
	flags.Func("format", "", func(value string) error {
		if *asJSON = value == "json"; !*asJSON && value != "text" {
			return errors.New("want text or json")
		}
		return nil
	})
}

func nowFlag(flags *flag.FlagSet, now *time.Time) {
	flags.Func("now", "", func(value string) (err error) {
		if *now, err = time.Parse(time.RFC3339, value); err != nil {
			return errors.New("want a time such as 2026-12-25T09:00:00Z")
		}
		return nil
	})
}

func typesFlag(flags *flag.FlagSet, types *[]turns.Type) {
	flags.Func("types", "", func(value string) error {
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
