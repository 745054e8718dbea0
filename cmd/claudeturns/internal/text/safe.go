// Package text makes a transcript's words harmless, and fits them into columns.
package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var colourCode = regexp.MustCompile(`^\x1b\[[0-9;]*m`)

// Safe makes text from a transcript harmless to show. Colour codes are dropped, and other
// control and direction characters but the newline are spelt out.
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
		return spelt(c), rest
	}
	return shown, rest
}

// Exact is for what will run, or has run. Nothing is dropped, and each character that would not
// show as itself is spelt out, but for the newline.
func Exact(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var out strings.Builder
	for _, c := range text {
		if isHidden(c) {
			out.WriteString(spelt(c))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// ExactCode is [Exact] for the lines of a file, and leaves their tabs.
func ExactCode(text string) string { return betweenTabs(text, Exact) }

// SafeCode is [Safe] for where tabs can be shown, and leaves them.
func SafeCode(text string) string { return betweenTabs(text, Safe) }

// Verbatim is [SafeCode] that drops nothing: colour codes and carriage returns are spelt out too.
func Verbatim(text string) string { return SafeCode(droppable.Replace(text)) }

var droppable = strings.NewReplacer("\x1b", spelt('\x1b'), "\r", spelt('\r'))

func betweenTabs(text string, convert func(string) string) string {
	parts := strings.Split(text, "\t")
	for i, part := range parts {
		parts[i] = convert(part)
	}
	return strings.Join(parts, "\t")
}

func isHidden(c rune) bool {
	const blankBraille = '\u2800'
	return c != '\n' && (!unicode.IsPrint(c) || c == blankBraille || unicode.In(c, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func spelt(c rune) string { return strings.Trim(strconv.QuoteRuneToASCII(c), "'") }

// SafeJSON escapes the control and direction characters that JSON lets stand bare.
func SafeJSON(encoded []byte) []byte {
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b >= 0x7f }) {
		return encoded
	}
	var out []byte
	for _, c := range string(encoded) {
		if c >= 0x7f && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	return out
}
