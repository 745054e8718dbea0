// Package jsonwalk reads JSON where it lies, with no decoding into structs. The dialect and
// the readers of transcripts use gjson only through it.
//
// Text from outside goes through [ParseObject] first, since everything else here also answers for
// invalid JSON. A [Value] shares the memory of its text, so clone a string before keeping it.
package jsonwalk

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Value is a JSON value. The zero value is a missing one.
type Value struct {
	// JSON is its source.
	JSON string
	// Text is the content of a string, and empty for anything else.
	Text string
}

// Of returns the value that valid JSON holds.
func Of(text string) Value { return valueOf(gjson.Parse(text)) }

// Get returns the value at a path of keys, such as "data.type". Of two equal keys it finds the first.
func Get(text, path string) Value { return valueOf(gjson.Get(text, path)) }

// GetBytes is [Get] for bytes. It copies only the value.
func GetBytes(text []byte, path string) Value { return valueOf(gjson.GetBytes(text, path)) }

func valueOf(r gjson.Result) Value { return Value{r.Raw, r.Str} }

// Get is the function [Get], inside the value.
func (v Value) Get(path string) Value { return Get(v.JSON, path) }

// Exists reports that the value is there, even if it is null.
func (v Value) Exists() bool { return v.JSON != "" }

// IsObject reports that the value is an object.
func (v Value) IsObject() bool { return v.Exists() && v.JSON[0] == '{' }

// IsArray reports that the value is an array.
func (v Value) IsArray() bool { return v.Exists() && v.JSON[0] == '[' }

// IsString reports that the value is a string.
func (v Value) IsString() bool { return v.Exists() && v.JSON[0] == '"' }

// IsNumber reports that the value is a number.
func (v Value) IsNumber() bool {
	return v.Exists() && (v.JSON[0] == '-' || v.JSON[0] >= '0' && v.JSON[0] <= '9')
}

// Fields ranges over an object, and over nothing for any other value.
func (v Value) Fields(yield func(key string, inner Value) bool) {
	if v.IsObject() {
		gjson.Result{Type: gjson.JSON, Raw: v.JSON}.ForEach(func(key, r gjson.Result) bool { return yield(key.Str, Value{r.Raw, r.Str}) })
	}
}

// Elements ranges over an array, and over nothing for any other value.
func (v Value) Elements(yield func(Value) bool) {
	if v.IsArray() {
		gjson.Result{Type: gjson.JSON, Raw: v.JSON}.ForEach(func(_, r gjson.Result) bool { return yield(Value{r.Raw, r.Str}) })
	}
}

// AsList ranges over an array. Null is an empty list, and any other value a list of one.
func (v Value) AsList(yield func(Value) bool) {
	if v.IsArray() {
		v.Elements(yield)
	} else if v.Exists() && v.JSON != "null" {
		yield(v)
	}
}

// AsBool also takes a number other than zero, or a string such as "true", for true.
func (v Value) AsBool() bool { return gjson.Parse(v.JSON).Bool() }

// AsInt also reads a string of digits, and gives zero for what it cannot read.
func (v Value) AsInt() int64 { return gjson.Parse(v.JSON).Int() }

// Compact returns a copy of the source, with no white space outside strings.
func (v Value) Compact() []byte {
	text := []byte(v.JSON)
	if !hasSpace(text) { // as the CLI prints it
		return text
	}
	var out bytes.Buffer
	_ = json.Compact(&out, text) // for invalid JSON it writes nothing
	return out.Bytes()
}

func hasSpace(text []byte) bool {
	var s Scanner
	for _, c := range text {
		if s.Step(c); c <= ' ' && !s.InString {
			return true
		}
	}
	return false
}
