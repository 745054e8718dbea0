package jsonwalk

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxDepth keeps gjson's recursive validator far from the end of the stack.
	MaxDepth = 1000
	// maxFields counts the fields and elements at every level. Each costs far more
	// memory than its few bytes, and the largest real lines have thousands.
	maxFields = 1_000_000
)

// The errors of [ParseObject]. Each ends a sentence about the text, such as "the line …".
var (
	ErrNotObject = errors.New("is not a JSON object")
	ErrTooDeep   = fmt.Errorf("nests over %d levels deep", MaxDepth)
	ErrTooWide   = fmt.Errorf("has over %d fields and elements", maxFields)
	ErrInvalid   = errors.New("is not valid JSON, or is cut short")
)

// ParseObject returns a copy of a JSON object that is safe to walk, with U+FFFD in place of
// what is not UTF-8. No white space may come before the object.
func ParseObject(text []byte) (Value, error) {
	switch {
	case len(text) == 0 || text[0] != '{':
		return Value{}, ErrNotObject
	case tooDeep(text):
		return Value{}, ErrTooDeep
	case TooWide(text):
		return Value{}, ErrTooWide
	case !Valid(text):
		return Value{}, ErrInvalid
	case !utf8.Valid(text):
		return Value{JSON: strings.ToValidUTF8(string(text), "\uFFFD")}, nil
	}
	return Value{JSON: string(text)}, nil
}

// Valid reports whether text is JSON. Its depth must be known to be within [MaxDepth].
func Valid(text []byte) bool { return gjson.ValidBytes(text) }

func tooDeep(text []byte) bool {
	if len(text) <= MaxDepth || bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return false
	}
	var s Scanner
	for _, c := range text {
		if s.Step(c); s.Depth > MaxDepth {
			return true
		}
	}
	return false
}

// TooWide reports whether text has too many fields and elements to be read.
func TooWide(text []byte) bool {
	if len(text) < maxFields || bytes.Count(text, []byte(",")) < maxFields {
		return false
	}
	var s Scanner
	fields := 1
	for _, c := range text {
		if s.Step(c); c == ',' && !s.InString {
			fields++
		}
	}
	return fields > maxFields
}
