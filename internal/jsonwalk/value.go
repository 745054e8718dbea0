// Package jsonwalk reads JSON where it lies, with no decoding into structs. A text is walked once, and a
// string in it is unescaped only if it is asked for.
//
// A [Value] shares the memory of its text, so clone a string before keeping it, or take its [Value.OwnText].
package jsonwalk

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// document is a valid text with its index.
type document struct {
	text          string
	nodes         []node
	hasEscapedKey bool
}

// Value is a JSON value. The zero value is a missing one.
type Value struct {
	doc *document
	at  uint32 // its node
}

// Field is a value with its key.
type Field struct {
	Key   string
	Value Value
}

// JSON returns the value's source.
func (v Value) JSON() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.start:n.end]
}

// Text returns the content of a string, and "" for anything else.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return Unquote(v.JSON())
}

// OwnText is Text, in memory of its own.
func (v Value) OwnText() string {
	text := v.Text()
	if len(text)+len(`""`) == len(v.JSON()) { // it had no escapes
		return strings.Clone(text)
	}
	return text
}

// Unquote returns the content of a valid JSON string.
func Unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for ; at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		end := at
		for strings.HasPrefix(rest[end:], `\u`) { // two can make one character
			end += len(`\u0000`)
		}
		if end > at {
			text.WriteString(gjson.Parse(`"` + rest[at:end] + `"`).Str)
		} else {
			text.WriteByte(escapes[rest[at+1]])
			end += len(`\n`)
		}
		rest = rest[end:]
	}
	text.WriteString(rest)
	return text.String()
}

// Field returns what an object has under a key. Of two equal keys it finds the last, as the CLI's own parser would.
func (v Value) Field(key string) (found Value) {
	if !v.IsObject() {
		return found
	}
	if v.doc.hasEscapedKey {
		for own, inner := range v.Fields {
			if own == key {
				found = inner
			}
		}
		return found
	}
	text, nodes := v.doc.text, v.doc.nodes[:v.doc.nodes[v.at].next]
	for at := v.at + 1; int(at) < len(nodes); at = nodes[at].next {
		if n := &nodes[at]; int(n.keyLength) == len(key) && text[n.key:n.key+n.keyLength] == key {
			found = Value{v.doc, at}
		}
	}
	return found
}

func (d *document) keyOf(at uint32) string {
	n := &d.nodes[at]
	if d.hasEscapedKey {
		return Unquote(d.text[n.key-1 : n.key+n.keyLength+1])
	}
	return d.text[n.key : n.key+n.keyLength]
}

// Get returns the value at a path of keys, such as "data.type".
func (v Value) Get(path string) Value {
	key, rest, goesOn := strings.Cut(path, ".")
	if v = v.Field(key); goesOn {
		return v.Get(rest)
	}
	return v
}

// first is the first byte of the source, or zero.
func (v Value) first() byte {
	if v.doc == nil {
		return 0
	}
	return v.doc.text[v.doc.nodes[v.at].start]
}

// Exists reports that the value is there, even if it is null.
func (v Value) Exists() bool { return v.doc != nil }

// IsObject reports that the value is an object.
func (v Value) IsObject() bool { return v.first() == '{' }

// IsArray reports that the value is an array.
func (v Value) IsArray() bool { return v.first() == '[' }

// IsString reports that the value is a string.
func (v Value) IsString() bool { return v.first() == '"' }

// IsNumber reports that the value is a number.
func (v Value) IsNumber() bool {
	first := v.first()
	return first == '-' || first >= '0' && first <= '9'
}

// Fields ranges over an object, and over nothing for any other value.
func (v Value) Fields(yield func(key string, inner Value) bool) {
	if !v.IsObject() {
		return
	}
	d := v.doc
	for at := v.at + 1; at < d.nodes[v.at].next && yield(d.keyOf(at), Value{d, at}); {
		at = d.nodes[at].next
	}
}

// Elements ranges over an array, and over nothing for any other value.
func (v Value) Elements(yield func(Value) bool) {
	if !v.IsArray() {
		return
	}
	d := v.doc
	for at := v.at + 1; at < d.nodes[v.at].next && yield(Value{d, at}); {
		at = d.nodes[at].next
	}
}

// AsList ranges over an array. Null is an empty list, and any other value a list of one.
func (v Value) AsList(yield func(Value) bool) {
	if v.IsArray() {
		v.Elements(yield)
	} else if v.Exists() && v.first() != 'n' {
		yield(v)
	}
}

// AsBool also takes a number other than zero, or a string such as "true", for true.
func (v Value) AsBool() bool { return v.Exists() && v.first() != 'f' && gjson.Parse(v.JSON()).Bool() }

// AsInt also reads a string of digits, and gives zero for what it cannot read.
func (v Value) AsInt() int64 { return gjson.Parse(v.JSON()).Int() }

// Compact returns a copy of the source, with no white space outside strings.
func (v Value) Compact() []byte {
	text := []byte(v.JSON())
	if !v.Exists() || len(text) == v.compactLength() { // as the CLI prints it
		return text
	}
	var out bytes.Buffer
	_ = json.Compact(&out, text) // it is valid
	return out.Bytes()
}

func (v Value) compactLength() int {
	if !v.IsObject() && !v.IsArray() {
		return len(v.JSON())
	}
	d, length := v.doc, 0
	for at := v.at + 1; at < d.nodes[v.at].next; at = d.nodes[at].next {
		length += Value{d, at}.compactLength() + len(",")
		if v.IsObject() {
			length += int(d.nodes[at].keyLength) + len(`"":`)
		}
	}
	return max(length+len("{"), len("{}"))
}
