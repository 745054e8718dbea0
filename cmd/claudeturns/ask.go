package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is what a run says to, and asks of, the person at the terminal.

const nobodyThere = "Nobody is there to answer: claudeturns run has no terminal to ask on."

// dialogue is a request that waits for the person.
type dialogue struct {
	request   *turns.RequestOpened
	choices   map[string]string
	next      int // the question to ask
	described bool
}

func (d *dialogue) question() *turns.Question {
	if questions := d.request.Tool.Questions; d.next < len(questions) {
		return &questions[d.next]
	}
	return nil
}

func (c *conversation) ask(request *turns.RequestOpened) {
	switch {
	case request.Tool == nil:
		c.answer(request, dialect.Answer{Message: "claudeturns run cannot answer this kind of request."})
	case !c.interactive || c.lines == nil:
		c.answer(request, dialect.Answer{Message: nobodyThere})
	default:
		c.asking = append(c.asking, &dialogue{request: request, choices: map[string]string{}})
	}
}

func (c *conversation) denyAll() {
	for _, d := range c.asking {
		c.answer(d.request, dialect.Answer{Message: nobodyThere})
	}
	c.asking = nil
}

// answer falls back on a denial, so that the agent is never left waiting. If
// that fails too, the request is gone.
func (c *conversation) answer(request *turns.RequestOpened, answer dialect.Answer) {
	if err := c.session.Answer(request.Request, answer); err != nil {
		_ = c.session.Answer(request.Request, dialect.Answer{Message: err.Error()})
	}
}

func (c *conversation) reply(line string) {
	d, line := c.asking[0], strings.TrimSpace(line)
	answer := dialect.Answer{Message: "The user denied it."}
	if q := d.question(); q == nil {
		word := strings.ToLower(line)
		answer.Always = word == "a" || word == "always"
		answer.Allow = word == "y" || word == "yes" || answer.Always
	} else if line != "" {
		d.choices[q.Text], d.next, d.described = choose(q, line), d.next+1, false
		if d.question() != nil {
			return
		}
		answer.Choices = d.choices
	}
	c.asking = c.asking[1:]
	c.answer(d.request, answer)
}

// choose turns numbers into their options. Anything else is the person's own answer.
func choose(q *turns.Question, line string) string {
	var chosen []string
	for _, field := range strings.Fields(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 || n > len(q.Options) {
			return line
		}
		chosen = append(chosen, q.Options[n-1])
	}
	return strings.Join(chosen, ", ")
}

// showStatus keeps the terminal's last line current: a question, a countdown or
// the sign that a prompt is awaited.
func (c *conversation) showStatus(idle bool) {
	if !c.terminal.err {
		return
	}
	var text string
	switch plan, why := c.session.PendingRetry(); {
	case len(c.asking) > 0:
		text = c.describe(c.asking[0])
	case why == "":
		text = fmt.Sprintf("Attempt %d %s. Ctrl-C cancels it. ", plan.Attempt, fromNow(plan.At, time.Now()))
	case idle && c.interactive && c.takesLines:
		text = "> "
	}
	if text != c.statusShown {
		c.interject(text)
		c.statusShown = text
	}
}

// describe prints all that is asked for, once, and returns the line to answer on.
func (c *conversation) describe(d *dialogue) string {
	var details strings.Builder
	tool, prompt := d.request.Tool, "Allow? [y]es, [a]lways, [N]o: "
	switch q := d.question(); {
	case q != nil:
		details.WriteString(q.Text + "\n")
		for i, option := range q.Options {
			fmt.Fprintf(&details, "  %d. %s\n", i+1, option)
		}
		if prompt = "A number, or your own answer: "; q.Multiple {
			prompt = "Numbers, or your own answer: "
		}
	case tool.Command != "":
		fmt.Fprintf(&details, "%s wants to run: %s\n", tool.Name, tool.Command)
	default:
		fmt.Fprintf(&details, "%s wants to run with: %s\n", tool.Name, tool.Input)
	}
	if !d.described {
		d.described = true
		c.interject(details.String())
	}
	return prompt
}

// interject writes to the standard error, on a line of its own.
func (c *conversation) interject(text string) {
	c.clearStatus()
	c.out.EndLine()
	_ = c.stdout.Flush() // a failure shows again at the next event
	c.note(text)
}

func (c *conversation) clearStatus() {
	if c.statusShown != "" {
		c.statusShown = ""
		_, _ = io.WriteString(c.stderr, "\r\x1b[K") // our own escape, to a terminal
	}
}
