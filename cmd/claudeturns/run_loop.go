package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/console"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is the loop of a run, from its first prompt to its exit status.

const tick = 100 * time.Millisecond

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
