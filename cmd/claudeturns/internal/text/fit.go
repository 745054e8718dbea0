package text

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// widths takes the characters of doubtful width for narrow, in any locale, as terminals now do.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Columns returns how wide a safe line is on a terminal.
func Columns(line string) (n int) {
	for _, c := range line {
		n += widths.RuneWidth(c)
	}
	return n
}

// Head returns as much of the start of a safe line as fits.
func Head(line string, width int) string {
	for i, c := range line {
		if width -= widths.RuneWidth(c); width < 0 {
			return line[:i]
		}
	}
	return line
}

// Tail returns as much of the end of a safe line as fits.
func Tail(line string, width int) string {
	runes := []rune(line)
	for i, c := range slices.Backward(runes) {
		if width -= widths.RuneWidth(c); width < 0 {
			return string(runes[i+1:])
		}
	}
	return line
}

// Brief fits the first line of any text into a width, and counts the other lines if there is room.
func Brief(text string, width int) string {
	const leastShown, charactersPerColumn = 12, 4 // spaces and accents take no column
	if width < 1 {
		return ""
	}
	first, rest, more := strings.Cut(strings.TrimSpace(text), "\n")
	var tail string
	if more {
		tail = " (+" + Count(strings.Count(rest, "\n")+1, "line") + ")"
	}
	if more && width-len(tail) < min(len(first), leastShown) {
		tail = "…"
	}
	line := Safe(strings.Join(strings.Fields(fmt.Sprintf("%.*s", charactersPerColumn*width, first)), " "))
	if room := width - Columns(tail); Columns(line) > room {
		return Head(line, room-1) + "…" + strings.TrimPrefix(tail, "…")
	}
	return line + tail
}

// BriefPath cuts in the middle, since a path ends with its most telling part.
func BriefPath(path string, width int) string {
	return cutMiddle(strings.ReplaceAll(Exact(path), "\n", `\n`), width)
}

// BriefEnds fits the two ends of any line into a width.
func BriefEnds(line string, width int) string {
	return cutMiddle(strings.Join(strings.Fields(Safe(line)), " "), width)
}

func cutMiddle(line string, width int) string {
	if Columns(line) <= width || width < 1 {
		return Head(line, width)
	}
	head := Head(line, width/3)
	return head + "…" + Tail(line, width-1-Columns(head))
}

// SplitPath cuts a path of any system before its last name.
func SplitPath(path string) (folder, base string) {
	i := strings.LastIndexAny(strings.TrimRight(path, `/\`), `/\`) + 1
	return path[:i], path[i:]
}

// Wrap makes a text safe and breaks it into lines of a width, at spaces where it can. It copies
// only one line at a time, which is valid until the next.
func Wrap(text string, width int) iter.Seq[[]rune] {
	return func(yield func([]rune) bool) {
		line := filler{width: max(width, 2)}
		for paragraph := range strings.SplitSeq(strings.Trim(text, "\r\n"), "\n") {
			for rest := strings.TrimRight(paragraph, " \t\r"); rest != ""; {
				var shown string
				shown, rest = cutSafe(rest)
				for _, c := range shown {
					if !line.add(c, yield) {
						return
					}
				}
			}
			if !yield(line.runes) {
				return
			}
			line.runes, line.columns = line.runes[:0], 0
		}
	}
}

// filler is the line that is being filled.
type filler struct {
	runes          []rune
	columns, width int
}

func (f *filler) add(c rune, yield func([]rune) bool) bool {
	f.runes, f.columns = append(f.runes, c), f.columns+widths.RuneWidth(c)
	if f.columns <= f.width {
		return true
	}
	end, next := breakAt(f.runes)
	wantsMore := yield(f.runes[:end])
	f.runes, f.columns = slices.Delete(f.runes, 0, next), 0
	for _, c := range f.runes {
		f.columns += widths.RuneWidth(c)
	}
	return wantsMore
}

// breakAt takes a line whose last character does not fit. It returns where the line ends, and where the next starts.
func breakAt(line []rune) (end, next int) {
	last := len(line) - 1
	for i := last; i >= last/2; i-- {
		if line[i] == ' ' {
			return i, i + 1
		}
	}
	return last, last
}

// Flow joins safe parts with " · " into lines of a width. Only a part that is too long by itself is broken.
func Flow(width int, parts ...string) (lines []string) {
	const separator = " · "
	for _, part := range parts {
		switch last := len(lines) - 1; {
		case part == "":
		case last >= 0 && Columns(lines[last]+separator+part) <= width:
			lines[last] += separator + part
		default:
			for line := range Wrap(part, width) {
				lines = append(lines, string(line))
			}
		}
	}
	return lines
}
