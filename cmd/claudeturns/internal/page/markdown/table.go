package markdown

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// tableFinder reads GitHub's tables, with two changes: a pipe in code ends no cell, and a row
// with more cells than the header widens the table.
type tableFinder struct{}

func (tableFinder) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Lines()
	for rule := 1; rule < lines.Len(); rule++ {
		alignments := alignmentsOf(lines.At(rule), source)
		if alignments == nil {
			continue
		}
		rows := [][]text.Segment{cellsOf(lines.At(rule-1), source, len(alignments))}
		if len(rows[0]) != len(alignments) {
			continue
		}
		for _, line := range lines.Sliced(rule+1, lines.Len()) {
			rows = append(rows, cellsOf(line, source, len(alignments)))
		}
		parent := paragraph.Parent()
		parent.InsertAfter(parent, paragraph, newTable(rows, alignments))
		if lines.SetSliced(0, rule-1); lines.Len() == 0 {
			parent.RemoveChild(parent, paragraph)
		} else {
			last := lines.At(lines.Len() - 1)
			lines.Set(lines.Len()-1, last.TrimRightSpace(source))
		}
		return
	}
}

var ruleCell = regexp.MustCompile(`^(:?)-+(:?)$`)

// alignmentsOf returns nil unless the line is the rule below a header.
func alignmentsOf(line text.Segment, source []byte) (alignments []extended.Alignment) {
	if !bytes.Contains(line.Value(source), []byte("|")) {
		return nil
	}
	for _, cell := range split(line, source, false) {
		switch colons := ruleCell.FindSubmatch(cell.Value(source)); {
		case colons == nil:
			return nil
		case len(colons[1]) > 0 && len(colons[2]) > 0:
			alignments = append(alignments, extended.AlignCenter)
		case len(colons[1]) > 0:
			alignments = append(alignments, extended.AlignLeft)
		case len(colons[2]) > 0:
			alignments = append(alignments, extended.AlignRight)
		default:
			alignments = append(alignments, extended.AlignNone)
		}
	}
	return alignments
}

// cellsOf splits at every pipe if that gives the right number of cells, since two cells may each hold a lone backtick.
func cellsOf(line text.Segment, source []byte, columns int) []text.Segment {
	if cells := split(line, source, false); len(cells) == columns {
		return cells
	}
	return split(line, source, true)
}

func split(line text.Segment, source []byte, skipsCode bool) (cells []text.Segment) {
	line = trimmed(line.Start, line.Stop, source)
	start := line.Start
	for i := start; i < line.Stop; i++ {
		switch {
		case source[i] == '`' && skipsCode:
			i += codeLength(source[i:line.Stop]) - 1
		case source[i] != '|':
		case i == line.Start:
			start++
		case source[i-1] != '\\':
			cells, start = append(cells, trimmed(start, i, source)), i+1
		}
	}
	if start < line.Stop {
		cells = append(cells, trimmed(start, line.Stop, source))
	}
	return cells
}

func trimmed(start, stop int, source []byte) text.Segment {
	segment := text.NewSegment(start, stop)
	segment = segment.TrimLeftSpace(source)
	return segment.TrimRightSpace(source)
}

// codeLength measures the span of code that a text begins with, or only its backticks if nothing closes them.
func codeLength(words []byte) int {
	opening := backticks(words)
	for i := opening; i < len(words); {
		run := backticks(words[i:])
		if run == opening {
			return i + run
		}
		i += max(run, 1)
	}
	return opening
}

func backticks(words []byte) int { return len(words) - len(bytes.TrimLeft(words, "`")) }

func newTable(rows [][]text.Segment, alignments []extended.Alignment) *extended.Table {
	for _, cells := range rows {
		for len(alignments) < len(cells) {
			alignments = append(alignments, extended.AlignNone)
		}
	}
	table := extended.NewTable()
	table.AppendChild(table, extended.NewTableHeader(newRow(rows[0], alignments)))
	for _, cells := range rows[1:] {
		table.AppendChild(table, newRow(cells, alignments))
	}
	return table
}

func newRow(cells []text.Segment, alignments []extended.Alignment) *extended.TableRow {
	row := extended.NewTableRow(alignments)
	for i, alignment := range alignments {
		cell := extended.NewTableCell()
		if cell.Alignment = alignment; i < len(cells) {
			cell.Lines().Append(cells[i])
		}
		row.AppendChild(row, cell)
	}
	return row
}
