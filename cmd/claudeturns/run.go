package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func (a *app) run(args []string) (err error) {
	var opts bridge.Options
	flags := newFlags()
	format := formatFlag(flags, "json", "answer")
	claudeFlag(flags, &opts.Path)
	holdsWakes := flags.Bool("hold-wakes", true,
		"after a failure, keep the CLI from calling the model by itself; --hold-wakes=false lets it, unseen")
	recordTo := flags.String("record", "", "write a recording to `FILE`, after any that is there; only you can read it, since it holds prompts and file contents")
	retries := flags.Bool("retry", false, "retry after a usage limit, throttling or a server fault")
	planner := plannerFlags(flags)
	var longest time.Duration
	durationFlag(flags, "timeout", "fail after this `DURATION`, such as 30m, or as soon as a retry would be due after it", &longest)
	args, opts.Args = cutDashes(args)
	prompts, err := parse(flags, args, 0, 1)
	if err != nil {
		return err
	}
	if len(prompts) == 1 && strings.TrimSpace(prompts[0]) == "" {
		return usageError("the prompt is empty")
	}
	opts.AllowWakes = !*holdsWakes
	if *retries {
		opts.Retry = planner
	} else if planner.Options.LongestWait != 0 {
		return errWaitWithoutRetry
	}
	start := opening{timeout: timeoutOf(longest)}
	if len(prompts) == 1 {
		if err = a.openWith(prompts[0], &start); err != nil {
			return err
		}
	}
	if *recordTo != "" {
		file, openErr := openRecording(*recordTo)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Record = file
		a.note(fmt.Sprintf("Recording to %s. It holds prompts and file contents, so only you can read it.\n", *recordTo))
	}
	return a.converse(opts, *format, start)
}

// opening is how a run begins. The zero value takes its prompts from the standard input.
type opening struct {
	prompt *dialect.Input
	// latePipe is the standard input, if the prompt could not wait for it.
	latePipe *piped
	timeout  timeout
}

// openWith attaches what is piped to the prompt of the command line.
func (a *app) openWith(prompt string, start *opening) error {
	start.prompt = &dialect.Input{Text: prompt, Mentions: true}
	if a.terminal.in {
		return nil
	}
	p := readPiped(a.stdin)
	hasEnded, err := a.awaitPiped(p, start.timeout)
	if !hasEnded {
		start.latePipe = p
		return err
	}
	start.prompt.Files = p.files
	return p.err
}
