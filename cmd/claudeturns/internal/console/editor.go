package console

import (
	"slices"
	"strings"
	"unicode"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// editor is a line that is being typed, with the lines before it.
type editor struct {
	line   []rune
	cursor int
	// cut is what was last taken out, if that was more than one character.
	cut []rune

	history []string
	// back counts the steps into the history, and draft is what was typed before the first.
	back  int
	draft string
}

func (e *editor) press(p press) {
	if c := []rune(p.key); len(c) == 1 && (!unicode.IsControl(c[0]) || c[0] == '\t') {
		e.insert(c[0])
		return
	}
	if p.pasted {
		return
	}
	switch p.key {
	case newline:
		e.insert('\n')
	case "\x1b[D", "\x1bOD", ctrl('B'):
		e.cursor = max(0, e.cursor-1)
	case "\x1b[C", "\x1bOC", ctrl('F'):
		e.cursor = min(len(e.line), e.cursor+1)
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb":
		e.cursor = e.wordStart()
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf":
		e.cursor = e.wordEnd()
	case "\x1b[H", "\x1bOH", "\x1b[1~", ctrl('A'):
		e.cursor = 0
	case "\x1b[F", "\x1bOF", "\x1b[4~", ctrl('E'):
		e.cursor = len(e.line)
	case "\x7f", ctrl('H'):
		e.remove(max(0, e.cursor-1), e.cursor)
	case "\x1b[3~", ctrl('D'):
		e.remove(e.cursor, min(len(e.line), e.cursor+1))
	case ctrl('W'), "\x1b\x7f":
		e.remove(e.wordStart(), e.cursor)
	case ctrl('U'):
		e.remove(0, e.cursor)
	case ctrl('K'):
		e.remove(e.cursor, len(e.line))
	case ctrl('Y'):
		e.insert(e.cut...)
	case "\x1b[A", "\x1bOA", ctrl('P'):
		e.recall(e.back + 1)
	case "\x1b[B", "\x1bOB", ctrl('N'):
		e.recall(e.back - 1)
	}
}

func ctrl(letter byte) key { return key([]byte{letter - '@'}) }

func (e *editor) insert(typed ...rune) {
	e.line, e.cursor = slices.Insert(e.line, e.cursor, typed...), e.cursor+len(typed)
}

func (e *editor) remove(from, to int) {
	if to-from > 1 {
		e.cut = slices.Clone(e.line[from:to])
	}
	e.line, e.cursor = slices.Delete(e.line, from, to), from
}

func (e *editor) wordStart() int {
	before := strings.TrimRightFunc(string(e.line[:e.cursor]), unicode.IsSpace)
	return len([]rune(strings.TrimRightFunc(before, isInWord)))
}

func (e *editor) wordEnd() int {
	after := strings.TrimLeftFunc(string(e.line[e.cursor:]), unicode.IsSpace)
	return len(e.line) - len([]rune(strings.TrimLeftFunc(after, isInWord)))
}

func isInWord(c rune) bool { return !unicode.IsSpace(c) }

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.back == 0 {
		e.draft = string(e.line)
	}
	e.line, e.back = []rune(append(slices.Clip(e.history), e.draft)[len(e.history)-back]), back
	e.cursor = len(e.line)
}

// take returns the line and starts a new one.
func (e *editor) take() string {
	line := string(e.line)
	e.line, e.cursor, e.back = nil, 0, 0
	return line
}

func (e *editor) remember(line string) {
	if n := len(e.history); strings.TrimSpace(line) != "" && (n == 0 || e.history[n-1] != line) {
		e.history = append(e.history, line)
	}
}

// window returns the part of the line around the cursor that fits a width, cut at the cursor.
func (e *editor) window(width int) (before, after string) {
	shown := func(part []rune) string { return strings.ReplaceAll(text.Safe(string(part)), "\n", "↵") }
	reach := 2 * max(0, width)
	before, after = shown(e.line[max(0, e.cursor-reach):e.cursor]), shown(e.line[e.cursor:min(len(e.line), e.cursor+reach)])
	if room := width - min(text.Columns(after), width/3); text.Columns(before) > room {
		before = "…" + text.Tail(before, room-1)
	}
	return before, text.Head(after, width-text.Columns(before))
}
