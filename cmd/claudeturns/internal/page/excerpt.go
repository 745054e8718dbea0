package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// endBytes is how much of each end of a call's input, output or diff is shown without Options.Full.
const endBytes = 10_000

// excerpt is a safe text, or its two ends.
type excerpt struct {
	// Gap says how much is left out. If nothing is, Head is the whole text.
	Head, Gap, Tail string
}

func (p *Page) excerptOf(words string) excerpt {
	if p.opts.Full || len(words) <= 2*endBytes {
		return excerpt{Head: text.SafeCode(words)}
	}
	head, middle, tail := cutEnds(words, endBytes)
	return excerpt{Head: text.SafeCode(head), Gap: gapOf(middle), Tail: text.SafeCode(tail)}
}

// cutEnds takes about size bytes off each end of a text of more than twice that. It cuts between lines if they are short.
func cutEnds(words string, size int) (head, middle, tail string) {
	const longLine = 1000
	from, to := size, len(words)-size
	if i := strings.LastIndexByte(words[:from], '\n'); i >= 0 && from-i <= longLine {
		from = i + 1
	}
	if i := strings.IndexByte(words[to-1:len(words)-1], '\n'); i >= 0 && i <= longLine {
		to += i
	}
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(words[from]) {
			from--
		}
		if !utf8.RuneStart(words[to]) {
			to++
		}
	}
	return words[:from], words[from:to], words[to:]
}

func gapOf(middle string) string {
	amount := text.Count(len(middle), "byte")
	if lines := strings.Count(middle, "\n"); lines > 0 {
		amount = text.Count(lines, "line") + " (" + amount + ")"
	}
	return show.Gap(amount)
}

// endsOfDiff is [Page.excerptOf] for a diff.
func (p *Page) endsOfDiff(diff []show.Line) []show.Line {
	if p.opts.Full || linesWithin(2*endBytes, diff) == len(diff) {
		return diff
	}
	diff = slices.Clone(diff)
	for i, line := range diff {
		if len(line.Text) > endBytes {
			head, middle, tail := cutEnds(line.Text, endBytes/4)
			diff[i].Text = head + " " + gapOf(middle) + " " + tail
		}
	}
	backward := slices.Clone(diff)
	slices.Reverse(backward)
	from, to := max(1, linesWithin(endBytes, diff)), len(diff)-max(1, linesWithin(endBytes, backward))
	if from >= to {
		return diff
	}
	return slices.Replace(diff, from, to, show.Line{Tone: text.Warning, Text: show.Gap(text.Count(to-from, "line"))})
}

// linesWithin counts the first lines that fit into a number of bytes.
func linesWithin(room int, lines []show.Line) int {
	for i, line := range lines {
		if room -= len(line.Text) + len("\n"); room < 0 {
			return i
		}
	}
	return len(lines)
}
