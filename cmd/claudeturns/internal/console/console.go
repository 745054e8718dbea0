// Package console keeps a line to type on below a terminal's output, so that the two never mix.
//
// The line editor of golang.org/x/term does not do: it counts a wide character as one column,
// ends a pasted prompt at its first line, and cannot go on with a line of streamed text.
package console

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// Console is used by one goroutine. Its exported fields must be set.
type Console struct {
	// Out is the terminal.
	Out   io.Writer
	Width func() int
	// MakeRaw has the terminal pass on each key and print none. It returns how to undo that.
	MakeRaw func() (restore func(), err error)

	restore func() // nil unless the terminal is raw
	keys    keyboard
	// answer is typed on instead of prompt, while there is a question.
	prompt editor
	answer *editor

	// column is where the output has stopped in mid-line, and shown is what stands below it.
	column int
	shown  string
	// drawnAt is the width at which it was drawn.
	drawnAt int
}

// Input is what a person has done.
type Input struct {
	Kind InputKind
	// Line is set for [Entered].
	Line string
}

// InputKind says which.
type InputKind int

// The kinds of input.
const (
	Entered InputKind = iota
	Interrupted
	Ended
	Suspended
)

// SetRaw leaves a terminal that cannot be raw as it is. It then edits each line itself.
func (c *Console) SetRaw(raw bool) {
	const markPastes, unmarkPastes = "\x1b[?2004h", "\x1b[?2004l"
	switch {
	case raw && c.restore == nil:
		if restore, err := c.MakeRaw(); err == nil {
			c.hide()
			c.restore = restore
			c.send(markPastes)
		}
	case !raw && c.restore != nil:
		c.hide()
		c.send(unmarkPastes)
		c.restore()
		c.restore = nil
	}
}

func (c *Console) editor() *editor {
	if c.answer != nil {
		return c.answer
	}
	return &c.prompt
}

// Ask starts an empty line for an answer. What was typed before is put aside until [Console.EndQuestion].
func (c *Console) Ask() { c.answer = new(editor) }

// EndQuestion goes back to the prompt that was being typed.
func (c *Console) EndQuestion() { c.answer = nil }

// Feed takes what was read from the terminal. Unless typing is allowed, only the keys that stop the run count.
func (c *Console) Feed(chunk []byte, mayType bool) (inputs []Input) {
	for _, p := range c.keys.feed(chunk) {
		switch e := c.editor(); {
		case p == press{key: ctrl('C')} && len(e.line) > 0 && c.answer == nil:
			e.take()
		case p == press{key: ctrl('C')}:
			inputs = append(inputs, Input{Kind: Interrupted})
		case p == press{key: ctrl('Z')}:
			inputs = append(inputs, Input{Kind: Suspended})
		case p == press{key: ctrl('D')} && len(e.line) == 0:
			inputs = append(inputs, Input{Kind: Ended})
		case !mayType:
		case p.key == enter:
			inputs = append(inputs, Input{Line: e.take()})
			e.remember(inputs[len(inputs)-1].Line)
			if c.restore == nil {
				c.shown, c.column = "", 0 // the terminal has moved to the next line
			}
		default:
			e.press(p)
		}
	}
	return inputs
}

// IsTyping reports whether a prompt has been begun.
func (c *Console) IsTyping() bool { return len(c.prompt.line) > 0 }

// Draw shows a safe label and what is typed after it, below the output. With neither, it shows no line.
func (c *Console) Draw(label string) {
	room := c.Width() - 1 // a terminal would wrap at the last column
	line := text.Head(label, room)
	before, after := c.editor().window(room - text.Columns(line))
	if line += before + after; after != "" {
		line += "\r" + forward(text.Columns(line)-text.Columns(after))
	}
	if line == c.shown {
		return
	}
	c.hide()
	if line != "" && c.column > 0 {
		c.send("\r\n")
	}
	c.shown, c.drawnAt = line, c.Width()
	c.send(line)
}

func forward(columns int) string {
	if columns == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dC", columns)
}

// hide takes the line away, and goes back to the end of the output.
func (c *Console) hide() {
	if c.shown == "" {
		return
	}
	c.shown = ""
	c.send("\r\x1b[K")
	if c.Width() < c.drawnAt { // the terminal may have broken both lines, so the way back is not known
		c.column = 0
	}
	if c.column > 0 {
		c.send("\x1b[A" + forward(c.column))
	}
}

// send has nowhere to report a failure.
func (c *Console) send(codes string) { _, _ = io.WriteString(c.Out, codes) }

// Above returns a writer for other output to the same terminal.
func (c *Console) Above(w io.Writer) io.Writer { return above{c, w} }

type above struct {
	*Console
	w io.Writer
}

func (a above) Write(p []byte) (int, error) {
	a.hide()
	last := bytes.LastIndexByte(p, '\n')
	if last >= 0 {
		a.column = 0
	}
	a.column += text.Columns(text.Safe(string(p[last+1:])))
	out := string(p)
	if a.restore != nil {
		out = strings.ReplaceAll(out, "\n", "\r\n")
	}
	if _, err := io.WriteString(a.w, out); err != nil {
		return 0, err
	}
	return len(p), nil
}
