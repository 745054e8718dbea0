package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/console"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

const tick = 100 * time.Millisecond

func (a *app) run(args []string) (err error) {
	var opts bridge.Options
	flags := newFlags()
	format := formatFlag(flags, "json")
	claudeFlag(flags, &opts.Path)
	flags.BoolVar(&opts.HoldWakes, "hold-wakes", false,
		"after a failure, keep the CLI from calling the model by itself; it hears of background work with the next prompt")
	recordTo := flags.String("record", "", "write a recording to `FILE`, after any that is there; it holds prompts and file contents, so only you can read it")
	retries := flags.Bool("retry", false, "retry after a usage limit, throttling or a server fault")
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
	var start opening
	if len(prompts) == 1 {
		if start, err = a.openWith(prompts[0]); err != nil {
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
}

// openWith attaches what is piped to the prompt of the command line.
func (a *app) openWith(prompt string) (opening, error) {
	start := opening{prompt: &dialect.Input{Text: prompt, Mentions: true}}
	if a.terminal.in {
		return start, nil
	}
	p := readPiped(a.stdin)
	if !a.awaitPiped(p) {
		start.latePipe = p
		return start, nil
	}
	start.prompt.Files = p.files
	return start, p.err
}

// conversation is the state of one run. Only its loop touches it.
type conversation struct {
	*app
	session *bridge.Session
	out     printer
	quit    context.CancelFunc

	console *console.Console
	// input has keys if the run is interactive, and else lines. It is nil after their end.
	input       <-chan []byte
	takesLines  bool // they are prompts
	interactive bool
	asking      []*dialogue
	unprinted   []turns.Event
	lastStir    time.Time // of the keyboard, or of the requests
	retryWaits  bool
	latePipe    *piped

	seq         int64 // of the last event that was read
	interrupted bool  // Ctrl-C was pressed since the last prompt
	err         error
}

func (a *app) converse(opts bridge.Options, format string, start opening) error {
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	c := &conversation{session: bridge.Open(ctx, opts), quit: quit, interactive: a.terminal.in && a.terminal.err}
	c.takesLines, c.latePipe = start.prompt == nil, start.latePipe
	c.console = &console.Console{Out: a.stderr, MakeRaw: a.terminal.makeRaw, Width: func() int { return a.width(a.terminal.errSize) }}
	defer c.console.SetRaw(false)
	c.app = a.above(c.console)
	c.out = c.printer(display{format: format, live: a.terminal.out, wholeText: true})
	switch {
	case c.interactive:
		c.input = readInput(ctx, func() ([]byte, error) { return readKeys(a.stdin) })
	case c.takesLines:
		c.input = readInput(ctx, dialect.NewLineReader(asText(a.stdin), 0).Next)
	}
	if start.prompt != nil {
		c.send(*start.prompt)
	}
	c.loop()
	c.console.EndQuestion()
	if err := errors.Join(c.session.Close(), c.out.Finish(), c.stdout.Flush()); err != nil && c.err == nil {
		c.err = err
	}
	if isClosedPipe(c.err) || c.err == nil && c.failed() {
		return status(exitFailed)
	}
	return c.err
}

// above returns an app whose output to the terminal stays above the console's line.
func (a *app) above(c *console.Console) *app {
	inner := *a
	if a.terminal.out && a.terminal.err {
		inner.stdout = bufio.NewWriter(c.Above(flushingWriter{a.stdout}))
	}
	if a.terminal.err {
		inner.stderr = c.Above(a.stderr)
	}
	return &inner
}

type flushingWriter struct{ out *bufio.Writer }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	return n, errors.Join(err, w.out.Flush())
}

func readKeys(in io.Reader) ([]byte, error) {
	keys := make([]byte, 4096)
	n, err := in.Read(keys)
	return keys[:n], err
}

func readInput(ctx context.Context, next func() ([]byte, error)) <-chan []byte {
	input := make(chan []byte, 1)
	go func() {
		defer close(input)
		for data, err := next(); err == nil; data, err = next() {
			select {
			case input <- bytes.Clone(data):
			case <-ctx.Done():
				return
			}
		}
	}()
	return input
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
		idle, input := c.idle(), c.input
		c.followRetry()
		if idle && !closing && (!c.takesLines || input == nil) && !c.awaitsLatePipe() {
			closing = true
			go func() { _ = c.session.Close() }() // its error is taken after the loop
		}
		if !c.interactive && !idle {
			input = nil // a script's next prompt would be merged, or would cancel a retry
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
		case data, more := <-input:
			c.received(data, more, idle)
		case sig := <-signals:
			c.signal(sig, idle)
		case <-ticker.C:
		}
	}
}

// idle reports that the work is done, and that all of it has been read.
func (c *conversation) idle() bool {
	progress := c.session.Progress()
	return progress.Done && progress.Seq == c.seq
}

// failed reports that there has been an input, and that the last one has not completed.
func (c *conversation) failed() bool {
	latest := c.session.Account(c.session.Progress().LatestInput)
	return latest.Stage != "" && (latest.Stage != bridge.Ended || latest.Status != turns.StatusCompleted)
}

func (c *conversation) send(in dialect.Input) {
	if _, err := c.session.Submit(in); err != nil && !errors.Is(err, bridge.ErrClosed) { // a closed one is ending anyway
		c.stop(err)
	}
	c.interrupted = false
}

// awaitsLatePipe sends what was piped after the prompt had gone, and reports whether the run has to go on for it.
// It is called only while the run is idle, so that this neither joins a turn nor ends a retry.
func (c *conversation) awaitsLatePipe() bool {
	p := c.latePipe
	if p == nil || !isClosed(p.begun) {
		return false
	}
	if c.failed() || c.interrupted { // the model must not go on, and a later success must not hide the failure
		c.latePipe = nil
		c.stop(errors.New("the prompt did not complete, so what was piped after it is not sent"))
		return false
	}
	if !isClosed(p.ended) {
		return true
	}
	c.latePipe = nil
	switch {
	case p.err != nil:
		c.stop(p.err)
	case p.files != nil:
		c.send(dialect.Input{Text: latePrompt, Files: p.files})
		return true
	}
	return false
}

func (c *conversation) event(e turns.Event) {
	c.seq = e.Seq
	c.unprinted = append(c.unprinted, e)
	c.catchUp()
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		c.noteInput(b)
	case *turns.RequestOpened:
		c.ask(b)
	case *turns.RequestResolved:
		c.forget(b.Request)
	}
}

// catchUp prints nothing below a request that is shown, so that an answer is to what stands above it.
func (c *conversation) catchUp() {
	if c.terminal.out && len(c.asking) > 0 && c.asking[0].stage != waiting {
		return
	}
	for _, e := range c.unprinted {
		if err := errors.Join(c.out.Print(e), c.stdout.Flush()); err != nil {
			c.stop(err)
		}
	}
	c.unprinted = nil
}

func (c *conversation) received(data []byte, more, idle bool) {
	switch {
	case !more:
		c.endInput()
	case c.interactive:
		c.typed(data, idle)
	case len(bytes.TrimSpace(data)) > 0:
		c.send(dialect.Input{Text: string(data), Mentions: c.terminal.in})
	}
}

func (c *conversation) signal(sig os.Signal, idle bool) {
	if sig != os.Interrupt || idle || c.interrupted {
		c.stop(status(exitInterrupted))
		return
	}
	c.interrupted = true
	if !c.retryWaits {
		c.interject("Interrupting. Press Ctrl-C again to quit.\n")
	}
	_ = c.session.Interrupt() // it fails only once the run is ending anyway
}

func (c *conversation) stop(err error) {
	if c.err == nil {
		c.err = err
	}
	c.quit()
}
