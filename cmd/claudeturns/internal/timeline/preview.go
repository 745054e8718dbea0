package timeline

import (
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// headLines and tailLines are how much of each end of a long text is shown without Options.Full.
const headLines, tailLines = 8, 3

// preview prints the two ends of a long text, and only counts what is between them.
func (p *Printer) preview(words string, width int, emit func(line string)) {
	var (
		shown, held int
		// latest is a ring, with one line more than the tail: that takes no more room than the note that would replace it.
		latest [tailLines + 1][]rune
	)
	for line := range text.Wrap(words, width) {
		if p.opts.Full || p.opts.WholeText || shown < headLines {
			emit(string(line))
			shown++
			continue
		}
		slot := &latest[held%len(latest)]
		*slot, held = append((*slot)[:0], line...), held+1
	}
	skipped := 0
	if held > len(latest) {
		skipped = held - tailLines
		emit(text.Brief(show.Gap(text.Count(skipped, "line")), width))
	}
	for i := skipped; i < held; i++ {
		emit(string(latest[i%len(latest)]))
	}
}

// ending prints the end of an output whose start is on the line above, since a command's verdict comes last.
func (p *Printer) ending(indent, output string) {
	const longLine = 3 // in widths of the terminal
	output = strings.TrimSpace(output)
	switch i := strings.LastIndexByte(output, '\n'); {
	case i >= 0:
		p.fittedRow(indent, text.Quiet, "…", text.Quiet, func(width int) string { return text.BriefEnds(output[i+1:], width) })
	case len(output) > longLine*p.opts.Width():
		p.fittedRow(indent, text.Quiet, "…", text.Quiet, func(width int) string { return strings.TrimSpace(text.Tail(text.Safe(output), width)) })
	}
}
