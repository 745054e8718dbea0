package page

import (
	"bytes"
	"html/template"
	"regexp"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// markup reads Markdown with no HTML in it, so a tag stays text. So does a link's definition,
// which a short text could repeat thousands of times.
var markup = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), readsHTML)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), readsHTML)...),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

func readsHTML(p util.PrioritizedValue) bool {
	return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
}

var webAddress = regexp.MustCompile(`(?i)^https?://`)

func (p *Page) markdown(words string) (template.HTML, error) {
	safe := []byte(p.shortened(words))
	if isCostly(safe) {
		return template.HTML("<pre>" + template.HTMLEscapeString(string(safe)) + "</pre>"), nil
	}
	document := markup.Parser().Parse(source.NewReader(safe))
	disarm(document, safe)
	var out bytes.Buffer
	err := markup.Renderer().Render(&out, safe, document)
	return template.HTML(text.Safe(out.String())), err // an entity can stand for a control character
}

// isCostly holds for a text that could take a parser minutes, or fill a vast table with empty cells.
func isCostly(words []byte) bool {
	const maxCells = 50_000
	lines, columns := 0, 0
	for line := range bytes.Lines(words) {
		lines, columns = lines+1, max(columns, bytes.Count(line, []byte("|")))
	}
	return len(words) > 2*maxTextBytes || lines*columns > maxCells
}

// disarm leaves no image, and no link but to the web. A link shows where it leads.
func disarm(parent ast.Node, words []byte) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		disarm(child, words)
		switch n := child.(type) {
		case *ast.Image:
			child = replace(n, n.Destination)
		case *ast.Link:
			child = replace(n, n.Destination)
		case *ast.AutoLink:
			child = replace(n, n.URL(words))
		}
	}
}

// replace turns a link or an image into its own words, followed by its address.
func replace(old ast.Node, address []byte) ast.Node {
	parent := old.Parent()
	shown := ast.NewString(address)
	shown.SetRaw(true)
	var link ast.Node = shown
	if webAddress.Match(address) {
		shown.Value = util.URLEscape(address, true) // as the renderer will write it
		anchor := ast.NewLink()
		anchor.Destination = address
		anchor.SetAttributeString("rel", []byte("noopener noreferrer nofollow"))
		anchor.AppendChild(anchor, shown)
		link = anchor
	}
	parent.ReplaceChild(parent, old, link)
	if !old.HasChildren() {
		return link
	}
	for old.HasChildren() {
		parent.InsertBefore(parent, link, old.FirstChild())
	}
	closing := ast.NewString([]byte(")"))
	parent.InsertBefore(parent, link, ast.NewString([]byte(" (")))
	parent.InsertAfter(parent, link, closing)
	return closing
}
