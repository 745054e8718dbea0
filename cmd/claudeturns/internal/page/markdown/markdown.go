// Package markdown turns a model's Markdown into HTML that loads nothing.
//
// A model writes paths, globs and formulas with no thought for Markdown's escapes. So where
// CommonMark would take such characters for markup, this package leaves them as text.
package markdown

import (
	"io"
	"slices"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// reader knows no HTML, so a tag stays text. So does a link's definition, which a short text
// could repeat thousands of times.
var reader = parser.NewParser(
	parser.WithBlockParsers(blockParsers()...),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(parser.NewLinkParser(), 2),
		util.Prioritized(parser.NewAutoLinkParser(), 3),
		util.Prioritized(emphasisParser{}, 4),
	),
	parser.WithParagraphTransformers(util.Prioritized(tableFinder{}, 1)),
)

var writer = renderer.NewRenderer(renderer.WithNodeRenderers(
	util.Prioritized(html.NewRenderer(html.WithHardWraps(), html.WithWriter(literalWriter{html.DefaultWriter})), 1),
	util.Prioritized(extension.NewTableHTMLRenderer(), 2),
	util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 3),
))

func blockParsers() []util.PrioritizedValue {
	parsers := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser()
	})
	for i, p := range parsers {
		switch p.Value {
		case parser.NewListItemParser():
			parsers[i].Value = itemParser{parser.NewListItemParser()}
		case parser.NewBlockquoteParser():
			parsers[i].Value = quoteParser{parser.NewBlockquoteParser()}
		}
	}
	return parsers
}

// literalWriter leaves backslashes and entities as they were written.
type literalWriter struct{ html.Writer }

func (w literalWriter) Write(out util.BufWriter, words []byte) { w.RawWrite(out, words) }

// Render writes the HTML of a text, in time that is linear in its length. Only an address that
// isLink accepts becomes a link. It reports whether it took any character for markup.
func Render(out io.Writer, words []byte, isLink func(address []byte) bool) (hasMarkup bool, err error) {
	for _, piece := range pieces(words) {
		document := parse(piece)
		restorer{source: piece, isLink: isLink}.restoreAllIn(document)
		hasMarkup = hasMarkup || !isCostly(piece) && !isOnlyText(document)
		if err := writer.Render(out, piece, document); err != nil {
			return hasMarkup, err
		}
	}
	return hasMarkup, nil
}

// parse takes a costly piece for one block of code.
func parse(piece []byte) ast.Node {
	if !isCostly(piece) {
		return reader.Parse(text.NewReader(piece))
	}
	document, code := ast.NewDocument(), ast.NewCodeBlock()
	code.Lines().Append(text.NewSegment(0, len(piece)))
	document.AppendChild(document, code)
	return document
}

func isOnlyText(n ast.Node) bool {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if kind := child.Kind(); kind != ast.KindParagraph && kind != ast.KindText && kind != ast.KindString || !isOnlyText(child) {
			return false
		}
	}
	return true
}
