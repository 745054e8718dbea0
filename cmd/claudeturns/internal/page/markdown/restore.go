package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

// restorer puts into a document's text what HTML would hide, load or leave out.
type restorer struct {
	source  []byte
	isLink  func(address []byte) bool
	inTable bool
}

func (r restorer) restoreAllIn(parent ast.Node) {
	r.inTable = r.inTable || parent.Kind() == extended.KindTable
	for child := parent.FirstChild(); child != nil; {
		next := child.NextSibling()
		r.restoreAllIn(child)
		switch n := child.(type) {
		case *ast.Image:
			r.spellLink(n, "![", n.Destination, n.Title)
		case *ast.Link:
			r.spellLink(n, "[", n.Destination, n.Title)
		case *ast.AutoLink:
			r.spellAutoLink(n)
		case *ast.FencedCodeBlock:
			r.showInfo(n)
		case *ast.Text:
			r.restoreText(n)
		}
		child = next
	}
}

// spellLink turns a link or an image into its own words, followed by its address and its title.
// What leads to no link keeps its brackets, since it may be code such as "handlers[name](event)".
func (r restorer) spellLink(old ast.Node, opening string, address, title []byte) {
	var closing string
	if title != nil {
		closing = ` "` + string(title) + `"`
	}
	var words []ast.Node
	for child := old.FirstChild(); child != nil; child = child.NextSibling() {
		words = append(words, child)
	}
	switch {
	case !r.isLink(address):
		insertBefore(old, literal(opening))
		insertBefore(old, words...)
		insertBefore(old, literal("]("+string(address)+closing+")"))
	case words == nil:
		insertBefore(old, linkTo(address), literal(closing))
	default:
		insertBefore(old, words...)
		insertBefore(old, literal(" ("), linkTo(address), literal(closing+")"))
	}
	old.Parent().RemoveChild(old.Parent(), old)
}

// spellAutoLink keeps the brackets of what leads to no link, as in "vector<std::string>".
func (r restorer) spellAutoLink(old *ast.AutoLink) {
	address := old.Label(r.source)
	shown := literal("<" + string(address) + ">")
	if r.isLink(address) {
		shown = linkTo(address)
	}
	old.Parent().ReplaceChild(old.Parent(), old, shown)
}

// linkTo returns a link that shows where it leads.
func linkTo(address []byte) ast.Node {
	link := ast.NewLink()
	link.Destination = address
	link.SetAttributeString("rel", []byte("noopener noreferrer nofollow"))
	link.AppendChild(link, ast.NewString(util.URLEscape(address, true))) // as the renderer will write it
	return link
}

// showInfo puts what follows the opening fence above the code.
func (r restorer) showInfo(code *ast.FencedCodeBlock) {
	if code.Info == nil {
		return
	}
	label := ast.NewParagraph()
	label.SetAttributeString("class", []byte("info"))
	label.AppendChild(label, ast.NewTextSegment(code.Info.Segment))
	insertBefore(code, label)
}

// restoreText gives back a backslash at the end of a line. It takes the one that a pipe needs in a table.
func (r restorer) restoreText(n *ast.Text) {
	if n.HardLineBreak() && bytes.HasPrefix(r.source[n.Segment.Stop:], []byte(`\`)) {
		n.Segment.Stop++
	}
	for r.inTable {
		i := bytes.Index(r.source[n.Segment.Start:n.Segment.Stop], []byte(`\|`))
		if i < 0 {
			return
		}
		insertBefore(n, ast.NewTextSegment(n.Segment.WithStop(n.Segment.Start+i)))
		n.Segment.Start += i + 1
	}
}

func literal(words string) ast.Node { return ast.NewString([]byte(words)) }

func insertBefore(sibling ast.Node, nodes ...ast.Node) {
	for _, n := range nodes {
		sibling.Parent().InsertBefore(sibling.Parent(), sibling, n)
	}
}
