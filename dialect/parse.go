package dialect

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/turns"
)

// This file refuses the lines that are not safe to read.

// MaxLineBytes is the default limit for one line. It leaves room for a tool
// result that holds several images or a large document.
const MaxLineBytes = 128 << 20

const (
	// maxDepth keeps gjson's recursive validator far from the end of the stack.
	maxDepth = 1000
	// maxFields counts the fields and elements at every level. Each costs far more
	// memory than its few bytes, and the largest real lines have thousands.
	maxFields = 1_000_000
	// excerptBytes is enough to recognise a line by.
	excerptBytes = 120
)

func lineLimit(maxBytes int) int {
	if maxBytes <= 0 {
		return MaxLineBytes
	}
	return maxBytes
}

// parse checks a line before gjson sees it, because gjson answers on invalid
// JSON too. It returns an object, or nothing at all for a blank line.
func parse(line []byte, maxBytes int) (value, *Invalid) {
	maxBytes = lineLimit(maxBytes)
	var bad *Invalid
	text := bytes.TrimSpace(line)
	switch {
	case len(line) > maxBytes:
		bad = invalid(turns.CodeTooLarge, fmt.Sprintf("the line has over %d bytes", maxBytes))
	case len(text) == 0:
		return value{}, nil
	case text[0] != '{':
		bad = invalid(turns.CodeMalformed, "the line is not a JSON object")
	case tooDeep(text):
		bad = invalid(turns.CodeTooDeep, fmt.Sprintf("the line nests over %d levels deep", maxDepth))
	case tooWide(text):
		bad = invalid(turns.CodeTooLarge, fmt.Sprintf("the line has over %d fields and elements", maxFields))
	case !gjson.ValidBytes(text):
		bad = invalid(turns.CodeMalformed, "the line is not valid JSON, or is cut short")
	case !utf8.Valid(text):
		return value{gjson.JSON, strings.ToValidUTF8(string(text), "\uFFFD")}, nil
	default:
		return value{gjson.JSON, string(text)}, nil
	}
	bad.Excerpt = excerpt(line)
	return value{}, bad
}

func tooDeep(text []byte) bool {
	if len(text) <= maxDepth || bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= maxDepth {
		return false
	}
	depth := 0
	for c := range punctuation(text) {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth > maxDepth {
			return true
		}
	}
	return false
}

func tooWide(text []byte) bool {
	if len(text) < maxFields || bytes.Count(text, []byte(",")) < maxFields {
		return false
	}
	fields := 1
	for c := range punctuation(text) {
		if c == ',' {
			fields++
		}
		if fields > maxFields {
			return true
		}
	}
	return false
}

// punctuation ranges over the bytes that are outside strings.
func punctuation(text []byte) iter.Seq[byte] {
	return func(yield func(byte) bool) {
		quoted := false
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case c == '"':
				quoted = !quoted
			case quoted && c == '\\':
				i++
			case !quoted && !yield(c):
				return
			}
		}
	}
}

func invalid(code turns.DiagnosticCode, message string) *Invalid {
	return &Invalid{turns.Diagnostic{Code: code, Message: message}}
}

func unknown(what, name string) *Invalid {
	if name == "" {
		return invalid(turns.CodeUnknownMessage, "the line has no "+what)
	}
	return invalid(turns.CodeUnknownMessage, fmt.Sprintf("unknown %s %.60q", what, name))
}

func lacks(key string) *Invalid { return invalid(turns.CodeMalformed, "the message has no "+key) }

func excerpt(line []byte) string {
	if len(line) <= excerptBytes {
		return strings.ToValidUTF8(string(line), "\uFFFD")
	}
	return strings.ToValidUTF8(string(line[:excerptBytes]), "") + "…"
}
