package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/console"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const tick = 100 * time.Millisecond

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
	retry       retryNews
	latePipe    *piped
	timeout     timeout

	// sent has the ids of the prompts. lateFailure says that a failure came after its turn had ended.
	sent        []string
	lateFailure bool

	seq         int64 // of the last event that was read
	interrupted bool  // Ctrl-C was pressed since the last prompt
	err         error
}

func (a *app) converse(opts bridge.Options, format string, start opening) error {
	ctx, quit := start.timeout.context() // it stops the CLI even if the loop is stuck in a write
	defer quit()
	c := &conversation{session: bridge.Open(ctx, opts), quit: quit, interactive: a.terminal.in && a.terminal.err}
	c.takesLines, c.latePipe, c.timeout = start.prompt == nil, start.latePipe, start.timeout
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
	if isFinished := c.loop(); !isFinished && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.stop(c.timeout.err())
	}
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

// loop returns after the last event of the closed session, and reports whether it has closed that itself, with all work over.
func (c *conversation) loop() (closing bool) {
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
	for {
		idle, input := c.idle(), c.input
		c.followRetry()
		if answers, ok := c.out.(*answerPrinter); ok && idle && len(c.sent) > 0 {
			c.stopAt(answers.conclude(c.session.Account(c.sent[len(c.sent)-1])))
		}
		if idle && !closing && !c.timeout.endsBefore(time.Now()) && (!c.takesLines || input == nil) && !c.awaitsLatePipe() {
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
				return closing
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

// failed reports that some prompt's work was not done: it failed, a wake after it did, or a hook blocked it. A person
// at a terminal has seen that and gone on, so there only the last prompt counts, and a local command is none.
func (c *conversation) failed() bool {
	for _, id := range slices.Backward(c.sent) {
		account := c.session.Account(id)
		if !isDone(account) {
			return true
		}
		if c.interactive && !account.Local {
			break
		}
	}
	return c.lateFailure
}

func isDone(work bridge.Account) bool {
	return work.Stage == bridge.Ended && work.Status == turns.StatusCompleted && work.WakeStatus == "" && !work.Blocked
}

func (c *conversation) send(in dialect.Input) {
	id, err := c.session.Submit(in)
	if err == nil {
		c.sent = append(c.sent, id)
	} else if !errors.Is(err, bridge.ErrClosed) { // a closed one is ending anyway
		c.stop(err)
	}
	c.interrupted, c.lateFailure = false, c.lateFailure && !c.interactive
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
	c.noteForRetry(e)
	switch b := e.Body.(type) {
	case *turns.Notice:
		c.lateFailure = c.lateFailure || b.Kind == turns.NoticeLateFailure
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
		c.stopAt(errors.Join(c.out.Print(e), c.stdout.Flush()))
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
	if !c.retry.waits {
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

func (c *conversation) stopAt(err error) {
	if err != nil {
		c.stop(err)
	}
}
