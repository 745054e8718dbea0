package timeline

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/turns"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Safe makes text from a transcript harmless to a terminal. Colour codes are
// dropped, and other controls but the newline are spelt out.
func Safe(text string) string {
	if strings.IndexByte(text, 0x1b) >= 0 {
		text = colourCode.ReplaceAllString(text, "")
	}
	var out strings.Builder
	for _, c := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case c == '\t':
			out.WriteString("    ")
		case c != '\n' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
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

// wrap breaks a text into lines of a width, at spaces where it can.
func wrap(text string, width int) []string {
	width = max(width, minWidth)
	var lines []string
	for line := range strings.SplitSeq(strings.Trim(Safe(text), "\n"), "\n") {
		runes := []rune(strings.TrimRight(line, " "))
		for len(runes) > width {
			end := width
			for end > width/2 && runes[end] != ' ' {
				end--
			}
			next := end + 1
			if runes[end] != ' ' {
				end, next = width, width
			}
			lines, runes = append(lines, string(runes[:end])), runes[next:]
		}
		lines = append(lines, string(runes))
	}
	return lines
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
