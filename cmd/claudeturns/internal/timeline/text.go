package timeline

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/turns"
)

var colourCode = regexp.MustCompile(`^\x1b\[[0-9;]*m`)

// Safe makes text from a transcript harmless to a terminal. Colour codes are
// dropped, and other controls but the newline are spelt out.
func Safe(text string) string {
	var out strings.Builder
	for text != "" {
		var shown string
		shown, text = cutSafe(text)
		out.WriteString(shown)
	}
	return out.String()
}

// cutSafe takes the first character or colour code off a text, and returns what [Safe] shows for it.
func cutSafe(text string) (shown, rest string) {
	c, size := utf8.DecodeRuneInString(text)
	shown, rest = text[:size], text[size:]
	switch {
	case c == 0x1b && colourCode.MatchString(text):
		return "", text[len(colourCode.FindString(text)):]
	case strings.HasPrefix(text, "\r\n"):
		return "", rest
	case c == '\t':
		return "    ", rest
	case c == utf8.RuneError:
		return "\uFFFD", rest
	case c != '\n' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)):
		return strings.Trim(strconv.QuoteRuneToASCII(c), "'"), rest
	}
	return shown, rest
}

// brief fits the first line of a text into a width, and counts the other lines.
func brief(text string, width int) string {
	first, rest, more := strings.Cut(strings.TrimSpace(text), "\n")
	var tail string
	if more {
		tail = " (+" + count(strings.Count(rest, "\n")+1, "line") + ")"
	}
	width = max(width-len(tail), minWidth)
	runes := []rune(Safe(strings.Join(strings.Fields(fmt.Sprintf("%.*s", 4*width, first)), " ")))
	if len(runes) > width {
		return string(runes[:width-1]) + "…" + tail
	}
	return string(runes) + tail
}

// wrap breaks a text into lines of a width, at spaces where it can. Each is valid until the next.
func wrap(text string, width int) iter.Seq[[]rune] {
	width = max(width, minWidth)
	return func(yield func([]rune) bool) {
		var runes []rune
		for line := range strings.SplitSeq(strings.Trim(text, "\r\n"), "\n") {
			for rest := strings.TrimRight(line, " \t\r"); rest != ""; {
				var shown string
				shown, rest = cutSafe(rest)
				for runes = append(runes, []rune(shown)...); len(runes) > width; {
					end, next := breakAt(runes[:width+1])
					if !yield(runes[:end]) {
						return
					}
					runes = slices.Delete(runes, 0, next)
				}
			}
			if !yield(runes) {
				return
			}
			runes = runes[:0]
		}
	}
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

func columns(s string) int { return utf8.RuneCountInString(s) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

func tokens(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return strconv.FormatInt(n, 10)
}

func dollars(m turns.Money) string { return fmt.Sprintf("$%.4f", float64(m)/float64(turns.Dollar)) }

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func instant(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func words[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }
