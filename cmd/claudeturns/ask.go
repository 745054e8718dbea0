package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/console"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/timeline"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is when a run speaks to the person at the terminal, and when it listens.

const (
	nobodyThere = "Nobody is there to answer: claudeturns run has no terminal to ask on, or its input has ended."
	// stillness is how long the keyboard must rest before a request is shown. A key that was
	// meant for something else can then not answer it.
	stillness = 300 * time.Millisecond
)

func (c *conversation) ask(request *turns.RequestOpened) {
	switch {
	case request.Tool == nil:
		c.answer(request, dialect.Answer{Message: "claudeturns run cannot answer this kind of request."})
	case !c.interactive || c.input == nil:
		c.answer(request, dialect.Answer{Message: nobodyThere})
	default:
		c.asking, c.lastStir = append(c.asking, &dialogue{request: request, choices: map[string]string{}}), time.Now()
	}
}

// forget is for a request that is answered, or was cancelled.
func (c *conversation) forget(request string) {
	if len(c.asking) > 0 && c.asking[0].request.Request == request {
		c.console.EndQuestion()
		c.lastStir = time.Now()
	}
	c.asking = slices.DeleteFunc(c.asking, func(d *dialogue) bool { return d.request.Request == request })
	c.catchUp()
}

// answer falls back on a denial, so that the agent is never left waiting. If
// that fails too, the request is gone.
func (c *conversation) answer(request *turns.RequestOpened, answer dialect.Answer) {
	c.forget(request.Request)
	if err := c.session.Answer(request.Request, answer); err != nil {
		_ = c.session.Answer(request.Request, dialect.Answer{Message: err.Error()})
	}
}

func (c *conversation) endInput() {
	c.input = nil
	for len(c.asking) > 0 {
		c.answer(c.asking[0].request, dialect.Answer{Message: nobodyThere})
	}
}

func (c *conversation) typed(keys []byte, idle bool) {
	c.lastStir = time.Now()
	mayType := c.takesLines
	if len(c.asking) > 0 {
		mayType = c.asking[0].stage == listening
	}
	for _, in := range c.console.Feed(keys, mayType) {
		switch {
		case in.Kind == console.Interrupted:
			c.signal(os.Interrupt, idle)
		case in.Kind == console.Ended:
			c.endInput()
		case in.Kind == console.Suspended:
			c.console.SetRaw(false)
			suspend()
			if c.lastStir = time.Now(); len(c.asking) > 0 {
				c.asking[0].stage = waiting // the shell has had the screen
			}
			return
		case len(c.asking) > 0:
			c.reply(c.asking[0], in.Line)
		case strings.TrimSpace(in.Line) != "":
			c.send(dialect.Input{Text: in.Line, Mentions: true})
		}
	}
}

func (c *conversation) reply(d *dialogue, line string) {
	c.interject(d.label() + line + "\n")
	if answer, complete := d.reply(line); complete {
		c.answer(d.request, answer)
	}
}

// showStatus keeps the terminal's last line current: a question, a countdown or the prompt.
func (c *conversation) showStatus(idle bool) {
	if !c.terminal.err {
		return
	}
	// If the output goes to another program, a raw terminal would garble what that prints.
	editsLines := c.terminal.out && c.getenv("TERM") != "dumb"
	c.console.SetRaw(c.interactive && c.input != nil && (editsLines || len(c.asking) > 0))
	plan, why := c.session.PendingRetry()
	switch {
	case len(c.asking) > 0:
		c.showRequest(c.asking[0])
	case c.console.IsTyping():
		c.console.Draw("> ")
	case why == "" && c.retry.waits:
		c.console.Draw(fmt.Sprintf("Attempt %d %s. Ctrl-C cancels it. ", plan.Attempt, fromNow(plan.At, time.Now())))
	case idle && c.interactive && c.takesLines:
		c.console.Draw("> ")
	default:
		c.console.Draw("")
	}
}

// showRequest draws the label last, and only if no key has come since the request was printed.
func (c *conversation) showRequest(d *dialogue) {
	isStill := func() bool { return time.Since(c.lastStir) >= stillness && len(c.input) == 0 }
	if d.stage != listening {
		c.console.Ask()
		c.console.Draw("")
	}
	if d.stage == waiting && isStill() {
		s := sheet{width: c.width(c.terminal.errSize), colour: c.colour(true)}
		s.describe(d)
		c.endLine()
		_, _ = io.WriteString(c.stderr, s.String()) // it is safe, and has colours
		d.stage = printed
	}
	if d.stage == printed && isStill() {
		d.stage = listening
	}
	if d.stage == listening {
		c.console.Draw(d.label())
	}
}

// interject writes to the standard error, on a line of its own.
func (c *conversation) interject(words string) {
	c.endLine()
	if c.terminal.err {
		var wrapped strings.Builder
		for line := range text.Wrap(words, c.width(c.terminal.errSize)) {
			wrapped.WriteString(string(line) + "\n")
		}
		words = wrapped.String()
	}
	c.note(words)
}

func (c *conversation) endLine() {
	if lines, ok := c.out.(*timeline.Printer); ok {
		lines.EndLine()
	}
	_ = c.stdout.Flush() // a failure shows again at the next event
}
