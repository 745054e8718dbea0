package show

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// Line is a text with its tone.
type Line struct {
	Tone text.Tone
	Text string
}

// Diff shows what a call does to its file, spelt exactly. It has line numbers if the CLI has given a patch.
func Diff(tool *turns.Tool) (lines []Line) {
	for _, hunk := range tool.Hunks {
		lines = append(lines, Line{text.Quiet, fmt.Sprintf("@@ -%d,%d +%d,%d @@", hunk.OldStart, hunk.OldLines, hunk.NewStart, hunk.NewLines)})
		for _, line := range hunk.Lines {
			lines = append(lines, diffLine(line))
		}
	}
	if lines != nil {
		return lines
	}
	for _, edit := range tool.Edits {
		lines = appendEdit(lines, edit)
	}
	return lines
}

func appendEdit(lines []Line, edit turns.Edit) []Line {
	switch {
	case edit.All:
		lines = append(lines, Line{text.Quiet, "@@ at every occurrence"})
	case edit.OldUnknown:
		lines = append(lines, Line{text.Quiet, "@@ in place of all that it held, which is not recorded"})
	}
	old, changed := withNewline(edit.Old), withNewline(edit.New)
	if edit.Old != "" && edit.New != "" && (old == edit.Old) != (changed == edit.New) { // it joins or splits a line
		old, changed = edit.Old, edit.New
	}
	_, hunks, _ := strings.Cut(udiff.Unified("old", "new", old, changed), "+++ new\n")
	for line := range strings.Lines(hunks) {
		switch {
		case line[0] != '@':
			lines = append(lines, diffLine(strings.TrimSuffix(line, "\n")))
		case len(lines) > 0 && lines[len(lines)-1].Tone != text.Quiet:
			lines = append(lines, Line{text.Quiet, "@@"})
		}
	}
	return lines
}

func diffLine(line string) Line {
	switch {
	case strings.HasPrefix(line, "+"):
		return Line{text.Good, text.ExactCode(line)}
	case strings.HasPrefix(line, "-"):
		return Line{text.Bad, text.ExactCode(line)}
	}
	return Line{text.Plain, text.ExactCode(line)}
}

func withNewline(part string) string {
	if part == "" || strings.HasSuffix(part, "\n") {
		return part
	}
	return part + "\n"
}

// CountChanges counts the lines of a [Diff].
func CountChanges(diff []Line) (added, removed int) {
	for _, line := range diff {
		switch line.Tone {
		case text.Good:
			added++
		case text.Bad:
			removed++
		}
	}
	return added, removed
}

// Changes sums a call's [Diff] up, as "+2 -1 lines".
func Changes(tool *turns.Tool, diff []Line) string {
	added, removed := CountChanges(diff)
	if len(tool.Hunks) == 0 && len(tool.Edits) > 0 && tool.Edits[0].OldUnknown {
		return "replaced by " + text.Count(added, "line") + "; the old text is not recorded"
	}
	return fmt.Sprintf("+%d -%d lines", added, removed)
}
