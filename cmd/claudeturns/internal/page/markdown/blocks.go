package markdown

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// quoteParser wants a space after the mark, so that ">= 5" and ">>> f()" stay text.
type quoteParser struct{ parser.BlockParser }

var quoteMark = regexp.MustCompile(`^\s*>(\s|$)`)

func (p quoteParser) Open(parent ast.Node, lines text.Reader, context parser.Context) (ast.Node, parser.State) {
	if line, _ := lines.PeekLine(); !quoteMark.Match(line) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, lines, context)
}

func (p quoteParser) Continue(quote ast.Node, lines text.Reader, context parser.Context) parser.State {
	if line, _ := lines.PeekLine(); !quoteMark.Match(line) {
		return parser.Close
	}
	return p.BlockParser.Continue(quote, lines, context)
}

// itemParser gives each item of a list the number that it was written with. It keeps a "+" too, which may be a diff's.
type itemParser struct{ parser.BlockParser }

var itemMark = regexp.MustCompile(`^\s*(\+|(\d+)[.)])`)

func (p itemParser) Open(list ast.Node, lines text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := lines.PeekLine()
	item, state := p.BlockParser.Open(list, lines, context)
	found := itemMark.FindSubmatch(line)
	if item == nil || found == nil {
		return item, state
	}
	written, number := found[1], found[2]
	if number != nil {
		item.SetAttributeString("value", number)
	}
	var style []byte
	if !bytes.HasSuffix(written, []byte(".")) || written[0] == '0' {
		style = fmt.Appendf(style, "list-style-type:'%s ';", written)
	}
	if extra := len(written) - len("99."); extra > 0 { // the list's own padding has room for no more
		style = fmt.Appendf(style, "margin-left:%dch;", extra)
	}
	if style != nil {
		item.SetAttributeString("style", style)
	}
	return item, state
}
