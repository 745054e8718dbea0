package jsonwalk

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxDepth keeps whatever follows a value's levels far from the end of the stack.
	MaxDepth = 1000
	// maxFields counts the fields and elements at every level. Each costs far more
	// memory than its few bytes, and the largest real lines have thousands.
	maxFields = 1_000_000
	// maxNodes bounds the index of a text that has few commas, and many levels between them.
	maxNodes = 2 * maxFields
	// usualNodes is enough for most lines.
	usualNodes = 96
)

// The errors of [ParseObject]. Each ends a sentence about the text, such as "the line …".
var (
	ErrNotObject = errors.New("is not a JSON object")
	ErrTooDeep   = fmt.Errorf("nests over %d levels deep", MaxDepth)
	ErrTooWide   = fmt.Errorf("has over %d fields and elements", maxFields)
	ErrInvalid   = errors.New("is not valid JSON, or is cut short")
)

// ParseObject returns a copy of a JSON object, with U+FFFD in place of what is not UTF-8. No white space may
// come before the object.
func ParseObject(text []byte) (Value, error) {
	if err := refusal(text); err != nil {
		return Value{}, err
	}
	return parse(text)
}

func refusal(text []byte) error {
	switch {
	case len(text) == 0 || text[0] != '{':
		return ErrNotObject
	case TooWide(text) || len(text) > math.MaxInt32:
		return ErrTooWide
	}
	return nil
}

// Parser keeps one index for many texts. So its values last only until its next text, though the strings that
// were taken from them stay. To keep the values, replace the parser. The zero value is ready.
type Parser struct{ doc *document }

// ParseObject is like the function [ParseObject].
func (p *Parser) ParseObject(text []byte) (Value, error) {
	if err := refusal(text); err != nil {
		return Value{}, err
	}
	if p.doc == nil {
		p.doc = &document{nodes: make([]node, 0, usualNodes)}
	}
	text = validUTF8(text)
	nodes, hasEscapedKey, err := index(text, p.doc.nodes[:0])
	if err != nil {
		return Value{}, err
	}
	*p.doc = document{string(text), nodes, hasEscapedKey}
	return Value{doc: p.doc}, nil
}

func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// Of returns the value that a text holds, or a missing one if it is not valid.
func Of(text string) Value {
	v, _ := parse([]byte(text))
	return v
}

// Find returns the string at a path of keys, such as "data.type", in a text that is read for nothing else.
// That need not be valid. Of two equal keys it finds the first.
func Find(text []byte, path string) string { return gjson.GetBytes(text, path).Str }

// Has is like [Find], for whether there is any value.
func Has(text []byte, path string) bool { return gjson.GetBytes(text, path).Exists() }

func parse(text []byte) (Value, error) {
	var room [usualNodes]node // on the stack
	text = validUTF8(text)
	nodes, hasEscapedKey, err := index(text, room[:0])
	if err != nil {
		return Value{}, err
	}
	doc := &document{text: string(text), nodes: make([]node, len(nodes)), hasEscapedKey: hasEscapedKey}
	copy(doc.nodes, nodes)
	return Value{doc: doc}, nil
}

// IsString reports whether text is one valid JSON string.
func IsString(text []byte) bool {
	end, _ := endOfString(text, 0)
	return end == len(text) && utf8.Valid(text)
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
