package dialect

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// object is a JSON object that has been split into its fields in one pass.
// Looking a key up in it is cheaper than scanning the text again. Its
// getters do not coerce: "12" and true are not numbers.
type object []field

type field struct {
	key string
	value
}

// value is a JSON value, read by the dialect's rule that one of the wrong type is absent.
type value struct{ jsonwalk.Value }

func (v value) isObject() bool { return v.IsObject() }

// split appends an object's fields to buf, which a hot caller keeps on its stack.
func (v value) split(buf object) object {
	for key, inner := range v.Fields {
		buf = append(buf, field{key, value{inner}})
	}
	return buf
}

func (v value) object() object {
	if !v.isObject() {
		return nil
	}
	return v.split(make(object, 0, 8))
}

func (v value) elements(yield func(value) bool) {
	v.Elements(func(element jsonwalk.Value) bool { return yield(value{element}) })
}

// raw returns a compact copy of the value's JSON, or nil for null.
func (v value) raw() json.RawMessage {
	switch {
	case !v.Exists() || v.JSON == "null":
		return nil
	case v.IsString():
		return json.RawMessage(quote(v.Text))
	}
	return v.Compact()
}

// mentions is a cheap test of whether a large object is worth splitting.
func (v value) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(v.JSON, word) })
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

// peek returns a string that is part of the line, and so keeps it alive. str returns a copy.
func (o object) peek(key string) string    { return o.get(key).Text }
func (o object) str(key string) string     { return strings.Clone(o.peek(key)) }
func (o object) is(key string) bool        { return o.get(key).JSON == "true" }
func (o object) isNot(key string) bool     { return o.get(key).JSON == "false" }
func (o object) hasString(key string) bool { return o.get(key).IsString() }
func (o object) object(key string) object  { return o.get(key).object() }

func (o object) strings(key string) []string {
	var list []string
	for v := range o.get(key).elements {
		if s := v.Text; s != "" {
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
	if !v.IsNumber() {
		return 0, false
	}
	n, err := strconv.ParseFloat(v.JSON, 64)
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
