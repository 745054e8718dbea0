package dialect

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// object is a JSON object, or none. Its getters do not coerce: "12" and true are not numbers.
type object struct {
	own jsonwalk.Value
	// added has fields that its text lacks.
	added []jsonwalk.Field
}

// value is a JSON value, read by the dialect's rule that one of the wrong type is absent.
type value struct{ jsonwalk.Value }

func (v value) object() object { return object{own: v.Value} }

func (o object) exists() bool { return o.own.IsObject() }

func (o object) isEmpty() bool {
	for range o.fields {
		return false
	}
	return true
}

func (o object) fields(yield func(string, value) bool) {
	o.own.Fields(func(key string, inner jsonwalk.Value) bool { return yield(key, value{inner}) })
}

func (v value) elements(yield func(value) bool) {
	v.Elements(func(element jsonwalk.Value) bool { return yield(value{element}) })
}

// raw returns a compact copy of the value's JSON, or nil for null.
func (v value) raw() json.RawMessage {
	switch {
	case !v.Exists() || v.JSON() == "null":
		return nil
	case v.IsString():
		return json.RawMessage(quote(v.Text()))
	}
	return v.Compact()
}

func (o object) get(key string) value {
	for i := len(o.added) - 1; i >= 0; i-- {
		if o.added[i].Key == key {
			return value{o.added[i].Value}
		}
	}
	return value{o.own.Field(key)}
}

// peek returns a string that is part of the line, and so keeps it alive. str returns a copy.
func (o object) peek(key string) string    { return o.get(key).Text() }
func (o object) str(key string) string     { return o.get(key).OwnText() }
func (o object) is(key string) bool        { return o.get(key).JSON() == "true" }
func (o object) isNot(key string) bool     { return o.get(key).JSON() == "false" }
func (o object) hasString(key string) bool { return o.get(key).IsString() }
func (o object) object(key string) object  { return o.get(key).object() }

func (o object) strings(key string) []string {
	var list []string
	for v := range o.get(key).elements {
		if s := v.OwnText(); s != "" {
			list = append(list, s)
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
	n, err := strconv.ParseFloat(v.JSON(), 64)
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
