package markdown

import (
	"bytes"
	"slices"
)

// The parser's time can grow with the square of a text's length, so it gets a long text in pieces.
const (
	// pieceBytes is the length after which a piece ends as soon as it can.
	pieceBytes = 10_000
	// maxPieceBytes, maxCells and maxMarks bound the piece that is parsed at all.
	maxPieceBytes = 30_000
	maxCells      = 50_000
	maxMarks      = 200
)

// pieces cuts a text only where a block begins at the margin, after a blank line and outside a fence.
func pieces(words []byte) (all [][]byte) {
	var (
		start, end int
		fence      []byte // that of the open block of code
		afterBlank bool
	)
	for line := range bytes.Lines(words) {
		content := bytes.TrimSpace(line)
		if end-start >= pieceBytes && afterBlank && fence == nil && len(content) > 0 && line[0] == content[0] {
			all, start = append(all, words[start:end]), end
		}
		fence, afterBlank, end = fenceAfter(content, fence), len(content) == 0, end+len(line)
	}
	if fence != nil && !bytes.HasSuffix(words, []byte("\n")) { // or the parser loses a last fence's one letter
		words = append(slices.Clip(words), '\n')
	}
	return append(all, words[start:])
}

// fenceAfter returns the fence that is open after a line, or nil.
func fenceAfter(line, open []byte) []byte {
	if !bytes.HasPrefix(line, []byte("```")) && !bytes.HasPrefix(line, []byte("~~~")) {
		return open
	}
	info := bytes.TrimLeft(line, string(line[:1]))
	switch {
	case open == nil && !bytes.Contains(info, []byte("`")):
		return line[:len(line)-len(info)]
	case len(info) == 0 && bytes.HasPrefix(line, open):
		return nil
	}
	return open
}

// isCostly holds for a piece that could take the parser minutes, or fill a vast table with empty cells.
func isCostly(piece []byte) bool {
	lines, columns, marks := 0, 0, 0
	for line := range bytes.Lines(piece) {
		lines, columns = lines+1, max(columns, bytes.Count(line, []byte("|")))
		margin := line[:len(line)-len(bytes.TrimLeft(line, "-+*>.)0123456789 \t"))]
		marks = max(marks, len(bytes.Fields(margin))) // each can open a list or a quote, which every later line is tried on
	}
	return len(piece) > maxPieceBytes || lines*columns > maxCells || marks > maxMarks
}
