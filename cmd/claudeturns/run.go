package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

const (
	tick = 100 * time.Millisecond
	// wakeGrace is how long the CLI gets to wake after a task, which it does at once
	// but announces with no event.
	wakeGrace = 500 * time.Millisecond
)

func (a *app) run(args []string) (err error) {
	var (
		v    = view{live: a.terminal.out, wholeText: true}
		opts bridge.Options
	)
	flags := newFlags()
	formatFlag(flags, &v.asJSON)
	flags.StringVar(&opts.Path, "claude", "", "")
	flags.BoolVar(&opts.HoldWakes, "hold-wakes", false, "")
	recordTo, retries := flags.String("record", "", ""), flags.Bool("retry", false, "")
	args, opts.Args = cutDashes(args)
	prompts, err := parse(flags, args, 0, 1)
	if err != nil {
		return err
	}
	if len(prompts) == 1 && strings.TrimSpace(prompts[0]) == "" {
		return usageError("the prompt is empty")
	}
	if *retries {
		opts.Retry = new(retry.Planner)
	}
	if *recordTo != "" {
		file, openErr := createPrivate(*recordTo)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Record = file
		a.note(fmt.Sprintf("Recording to %s. It holds prompts and file contents, so only you can read it.\n", *recordTo))
	}
	return a.converse(opts, a.printer(v), prompts)
}

// createPrivate also narrows a file that was there before.
func createPrivate(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = file.Chmod(0o600)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// conversation is the state of one run. Only its loop touches it.
type conversation struct {
	*app
	session *bridge.Session
	out     printer
	quit    context.CancelFunc

	lines       <-chan string // of the standard input; nil after its end
	takesLines  bool          // they are prompts
	interactive bool
	asking      []*dialogue
	statusShown string

	seq         int64
	lastEvent   time.Time
	latest      string // the last accepted input
	failed      bool   // its turn has not completed
	interrupted bool   // Ctrl-C was pressed since
	err         error
}

func (a *app) converse(opts bridge.Options, out printer, prompts []string) error {
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	c := &conversation{
		app: a, session: bridge.Open(ctx, opts), out: out, quit: quit,
		takesLines: len(prompts) == 0, interactive: a.terminal.in && a.terminal.err,
	}
	if c.takesLines || c.interactive {
		c.lines = readLines(ctx, a.stdin)
	}
	for _, prompt := range prompts {
		c.send(prompt)
	}
	c.loop()
	c.clearStatus()
	if err := errors.Join(c.session.Close(), out.Finish()); err != nil && c.err == nil {
		c.err = err
	}
	if isClosedPipe(c.err) || c.err == nil && c.failed {
		return status(exitFailed)
	}
	return c.err
}

func readLines(ctx context.Context, in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		reader := dialect.NewLineReader(in, 0)
		for line, err := reader.Next(); err == nil; line, err = reader.Next() {
			select {
			case lines <- string(line):
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

// loop returns after the last event of the closed session.
func (c *conversation) loop() {
	events, signals := make(chan turns.Event), make(chan os.Signal, 2)
	go func() {
		defer close(events)
		for e := range c.session.Events() {
			events <- e
		}
	}()
	defer c.signals(signals)()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for closing := false; ; {
		idle, lines := c.idle(), c.lines
		if idle && !closing && (!c.takesLines || lines == nil) {
			closing = true
			go func() { _ = c.session.Close() }() // its error is taken after the loop
		}
		if !c.interactive && !idle {
			lines = nil // a script's next prompt would be merged, or would cancel a retry
		}
		if !closing && c.err == nil {
			c.showStatus(idle)
		}
		select {
		case e, more := <-events:
			if !more {
				return
			}
			c.event(e)
		case line, more := <-lines:
			c.typed(line, more)
		case sig := <-signals:
			c.signal(sig, idle)
		case <-ticker.C:
		}
	}
}

func (c *conversation) idle() bool {
	// The plan first: once it is sent it is no plan, and the state shows it.
	_, why := c.session.PendingRetry()
	state := c.session.State()
	return why != "" && state.Seq == c.seq && state.Settled && (!state.WakeMayFollow || time.Since(c.lastEvent) >= wakeGrace)
}

func (c *conversation) send(prompt string) {
	_, _ = c.session.Send(prompt) // it fails only once the run is ending anyway
	c.interrupted = false
}

func (c *conversation) event(e turns.Event) {
	c.seq, c.lastEvent = e.Seq, time.Now()
	c.clearStatus()
	if err := errors.Join(c.out.Print(e), c.stdout.Flush()); err != nil {
		c.stop(err)
	}
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		c.latest, c.failed = b.Input, true
	case *turns.TurnCompleted:
		if slices.Contains(b.Inputs, c.latest) {
			c.failed = b.Status != turns.StatusCompleted
		}
	case *turns.RequestOpened:
		c.ask(b)
	case *turns.RequestResolved:
		c.asking = slices.DeleteFunc(c.asking, func(d *dialogue) bool { return d.request.Request == b.Request })
	}
}

func (c *conversation) typed(line string, more bool) {
	if !more {
		c.lines = nil
		c.denyAll()
		return
	}
	c.statusShown = "" // the terminal has moved to the next line
	switch {
	case len(c.asking) > 0:
		c.reply(line)
	case c.takesLines && strings.TrimSpace(line) != "":
		c.send(line)
	}
}

func (c *conversation) signal(sig os.Signal, idle bool) {
	if sig != os.Interrupt || idle || c.interrupted {
		c.stop(status(exitInterrupted))
		return
	}
	c.interrupted = true
	c.interject("Interrupting. Press Ctrl-C again to quit.\n")
	_ = c.session.Interrupt() // it fails only once the run is ending anyway
}

func (c *conversation) stop(err error) {
	if c.err == nil {
		c.err = err
	}
	c.quit()
}
