package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// emphasisParser reads *italic*, _italic_, **bold** and ~~struck~~, but only around words.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	m := markAt(line, block.PrecendingCharacter())
	segment = segment.WithStop(segment.Start + m.length)
	block.Advance(m.length)
	if !m.isKnown() || !m.canOpen() && !m.canClose() {
		return ast.NewTextSegment(segment)
	}
	delimiter := parser.NewDelimiter(m.canOpen(), m.canClose(), m.length, m.char, m)
	delimiter.Segment = segment
	context.PushDelimiter(delimiter)
	return delimiter
}

// mark is a run of one of the characters "*_~", with its neighbours. Past the line's end they are spaces.
type mark struct {
	char                     byte
	length                   int
	before, after, afterThat rune
}

func markAt(line []byte, before rune) *mark {
	m := &mark{char: line[0], before: before}
	for m.length < len(line) && line[m.length] == m.char {
		m.length++
	}
	rest := line[m.length:]
	m.after, rest = cutRune(rest)
	m.afterThat, _ = cutRune(rest)
	return m
}

func cutRune(line []byte) (first rune, rest []byte) {
	if len(line) == 0 {
		return ' ', nil
	}
	first, size := utf8.DecodeRune(line)
	return first, line[size:]
}

// isKnown leaves out the marks of "3~5" and "__init__".
func (m *mark) isKnown() bool {
	switch m.char {
	case '~':
		return m.length == 2
	case '_':
		return m.length == 1
	}
	return m.length <= 3
}

func (m *mark) canOpen() bool {
	switch {
	case unicode.IsSpace(m.after) || isOneOf(m.after, ",;:!?)]}"):
		return false
	case m.length == 1: // not in "a*b", "src/*.ts" or "长*宽"
		return !isWord(m.before) && !isOneOf(m.before, `/\.)]`) && !isOneOf(m.after, `/\.-=`)
	case m.after == '/' || m.after == '.': // in "**/etc/hosts**" and "**.env**", but not in "**/*.go" or "src/**/a"
		return !isSpacedWord(m.before) && m.before != '/' && (isWord(m.afterThat) || isOneOf(m.afterThat, "./") && m.afterThat != m.after)
	}
	return !isSpacedWord(m.before) && !isOneOf(m.before, ")]") || isUnspaced(m.after) // not in "x**y"
}

func (m *mark) canClose() bool {
	goesOnAsPath := isOneOf(m.after, `/\`) || isOneOf(m.after, "._-") && isSpacedWord(m.afterThat)
	switch {
	case unicode.IsSpace(m.before) || isOneOf(m.before, "([{"):
		return false
	case m.length == 1: // not in "a*b", "src/*" or "test_*.py"
		return !isSpacedWord(m.after) && !isOneOf(m.before, `/\-=`) && !goesOnAsPath
	case m.before == '/': // in "**src/**", but not in "src/**/a"
		return !goesOnAsPath
	}
	return !isSpacedWord(m.before) || !unicode.IsDigit(m.after) // not in "x**2"
}

func (m *mark) IsDelimiter(c byte) bool { return c == m.char }

// CanOpenCloser pairs marks of one length, or one of three with a shorter one. It leaves "**/build/**" a glob.
func (m *mark) CanOpenCloser(_, closer *parser.Delimiter) bool {
	end, isMark := closer.Processor.(*mark)
	if !isMark || end.char != m.char || m.after == '/' && end.before == '/' {
		return false
	}
	return m.length == end.length || m.length == 3 || end.length == 3
}

func (m *mark) OnMatch(length int) ast.Node {
	if m.char == '~' {
		return extended.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}

func isOneOf(c rune, set string) bool { return strings.ContainsRune(set, c) }

func isWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// isSpacedWord holds for a digit, and for a letter of a script that has a space wherever emphasis begins or ends.
func isSpacedWord(c rune) bool { return isWord(c) && !isUnspaced(c) }

func isUnspaced(c rune) bool {
	const longVowel = 'ー' // of both kana, and so in the table of neither
	return c == longVowel || unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
