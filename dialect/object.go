package dialect

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// object is a JSON object that has been split into its fields in one pass.
// Looking a key up in it is cheaper than scanning the text again, and its
// getters do not coerce as gjson's do: "12" and true are not numbers.
type object []field

type field struct {
	key string
	value
}

// value is the part of a gjson.Result that is needed, at half the size.
type value struct {
	kind gjson.Type
	text string // a string's content, or the source of anything else
}

func valueOf(r *gjson.Result) value {
	if r.Type == gjson.String {
		return value{r.Type, r.Str}
	}
	return value{r.Type, r.Raw}
}

func (v value) isObject() bool { return v.kind == gjson.JSON && v.text[0] == '{' }
func (v value) isArray() bool  { return v.kind == gjson.JSON && v.text[0] == '[' }

// split appends an object's fields to buf, which a hot caller keeps on its stack.
func (v value) split(buf object) object {
	if v.isObject() {
		gjson.Result{Type: gjson.JSON, Raw: v.text}.ForEach(func(key, r gjson.Result) bool {
			buf = append(buf, field{key.Str, valueOf(&r)})
			return true
		})
	}
	return buf
}

func (v value) object() object {
	if !v.isObject() {
		return nil
	}
	return v.split(make(object, 0, 8))
}

// elements ranges over an array, and over nothing for any other value.
func (v value) elements(yield func(value) bool) {
	if v.isArray() {
		gjson.Result{Type: gjson.JSON, Raw: v.text}.ForEach(func(_, r gjson.Result) bool { return yield(valueOf(&r)) })
	}
}

// peek returns a string that may be part of the line, and so keep it alive.
func (v value) peek() string {
	if v.kind != gjson.String {
		return ""
	}
	return v.text
}

// raw returns a compact copy of the value's JSON, or nil for null.
func (v value) raw() json.RawMessage {
	switch v.kind {
	case gjson.Null:
		return nil
	case gjson.String:
		return json.RawMessage(quote(v.text))
	}
	text := []byte(v.text)
	if isCompact(text) { // as the CLI prints it
		return text
	}
	var out bytes.Buffer
	if json.Compact(&out, text) != nil {
		return nil
	}
	return out.Bytes()
}

func isCompact(text []byte) bool {
	for c := range punctuation(text) {
		if c <= ' ' {
			return false
		}
	}
	return true
}

// mentions is a cheap test of whether a large object is worth splitting.
func (v value) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(v.text, word) })
}

// get returns the last field with the key, as the CLI's own parser would.
func (o object) get(key string) value {
	for i := len(o) - 1; i >= 0; i-- {
		if o[i].key == key {
			return o[i].value
		}
	}
	return value{}
}

func (o object) peek(key string) string    { return o.get(key).peek() }
func (o object) str(key string) string     { return strings.Clone(o.peek(key)) }
func (o object) is(key string) bool        { return o.get(key).kind == gjson.True }
func (o object) isNot(key string) bool     { return o.get(key).kind == gjson.False }
func (o object) hasString(key string) bool { return o.get(key).kind == gjson.String }
func (o object) object(key string) object  { return o.get(key).object() }

func (o object) strings(key string) []string {
	var list []string
	for v := range o.get(key).elements {
		if s := v.peek(); s != "" {
			list = append(list, strings.Clone(s))
		}
	}
	return list
}

// maxNumber is far above any real count, and low enough that sums do not overflow.
const maxNumber = 1e15

// number returns a field that is a number from 0 to maxNumber.
func (o object) number(key string) (float64, bool) {
	v := o.get(key)
	if v.kind != gjson.Number {
		return 0, false
	}
	n, err := strconv.ParseFloat(v.text, 64)
	if err != nil || n < 0 || n > maxNumber {
		return 0, false
	}
	return math.Abs(n), true // not -0
}

func (o object) count(key string) int64 {
	n, _ := o.number(key)
	return int64(n)
}

// small returns a count that fits an int on any machine.
func (o object) small(key string) int { return int(min(o.count(key), math.MaxInt32)) }

// epoch turns seconds or milliseconds since 1970 into a time that JSON can hold.
func epoch(n int64) time.Time {
	const year5138 = 1e11 // in seconds; in milliseconds it is 1973
	if n >= year5138 {
		n /= 1000
	}
	if n <= 0 || n >= year5138 {
		return time.Time{}
	}
	return time.Unix(n, 0).UTC()
}
