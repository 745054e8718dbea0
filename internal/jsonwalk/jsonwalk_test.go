package jsonwalk_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

func TestOnlyASafeObjectIsParsed(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	wide := func(elements int) string { return `{"a":[` + strings.Repeat("0,", elements-1) + "0]}" }
	for text, want := range map[string]error{
		"":                            jsonwalk.ErrNotObject,
		"[]":                          jsonwalk.ErrNotObject,
		`{"a":`:                       jsonwalk.ErrInvalid,
		"{}{}":                        jsonwalk.ErrInvalid,
		nested(jsonwalk.MaxDepth):     nil,
		nested(jsonwalk.MaxDepth + 1): jsonwalk.ErrTooDeep,
		wide(1_000_000):               nil,
		wide(1_000_001):               jsonwalk.ErrTooWide,
		`{"a":[` + strings.Repeat("[[[0]]],", 600_000) + "0]}": jsonwalk.ErrTooWide,

		`{"a":"\"` + strings.Repeat("[,", 1_000_001) + `"}`: nil,
	} {
		if root, err := jsonwalk.ParseObject([]byte(text)); !errors.Is(err, want) || root.IsObject() != (want == nil) {
			t.Errorf("%.20s, of %d bytes: got %v, want %v", text, len(text), err, want)
		}
	}
}

func TestFieldsHaveTheirSourceAndTheirText(t *testing.T) {
	root, err := jsonwalk.ParseObject([]byte(`{"s": "a\n` + "\xff" + `", "n": -1.50, "o": {"k": null}}`))
	want := map[string][2]string{"s": {`"a\n` + "\uFFFD\"", "a\n\uFFFD"}, "n": {"-1.50"}, "o": {`{"k": null}`}}
	got := map[string][2]string{}
	for key, v := range root.Fields {
		got[key] = [2]string{v.JSON(), v.Text()}
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if !root.Get("o.k").Exists() || root.Get("o.missing").Exists() {
		t.Error("null should exist, and a missing field should not")
	}
}

func TestOnlyAsListTakesOneValueForAList(t *testing.T) {
	for text, want := range map[string][2]int{"[1,[2,3]]": {2, 2}, `{"a":1,"b":2}`: {0, 1}, `"a"`: {0, 1}, "null": {0, 0}, "": {0, 0}} {
		v := jsonwalk.Of(text)
		if got := [2]int{len(slices.Collect(v.Elements)), len(slices.Collect(v.AsList))}; got != want {
			t.Errorf("%s: Elements and AsList give %d, want %d", text, got, want)
		}
	}
}

func TestCompactKeepsTheSpaceInStrings(t *testing.T) {
	const want = `{"a\" ":[" \\",1]}`
	for _, text := range []string{want, `{"a\" ":[" \\",` + "\n1]}"} {
		if got := jsonwalk.Of(text).Compact(); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// agrees compares a value with what encoding/json makes of its source.
func agrees(v jsonwalk.Value) bool {
	var compact bytes.Buffer
	source := []byte(v.JSON())
	if json.Compact(&compact, source) != nil || !bytes.Equal(v.Compact(), compact.Bytes()) {
		return false
	}
	switch {
	case v.IsObject():
		var want map[string]json.RawMessage
		got := maps.Collect(v.Fields)
		return json.Unmarshal(source, &want) == nil && (hasSurrogate(source) || maps.EqualFunc(got, want, isSame)) && allAgree(maps.Values(got)) &&
			!slices.ContainsFunc(slices.Collect(maps.Keys(got)), func(key string) bool { return v.Field(key) != got[key] })
	case v.IsArray():
		var want []json.RawMessage
		return json.Unmarshal(source, &want) == nil && slices.EqualFunc(slices.Collect(v.Elements), want, isSame) && allAgree(v.Elements)
	}
	var want string
	_ = json.Unmarshal(source, &want) // what is no string has no text
	return hasSurrogate(source) || v.Text() == want && v.OwnText() == want
}

// hasSurrogate allows for halves of a pair, each of which encoding/json replaces by itself.
func hasSurrogate(source []byte) bool { return bytes.Contains(bytes.ToLower(source), []byte(`\ud`)) }

func isSame(v jsonwalk.Value, source json.RawMessage) bool { return v.JSON() == string(source) }

func allAgree(values iter.Seq[jsonwalk.Value]) bool {
	return !slices.ContainsFunc(slices.Collect(values), func(v jsonwalk.Value) bool { return !agrees(v) })
}

func FuzzIndex(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{},[],""],"\u0061":"long enough for words\"\\\/\b\f\n\r\t\u00e9é","b":{"c":{ }}}`, " [ 1 ,\t2\r\n] ", `"a"`, "0",
		`{"a":1,}`, `[1,]`, `[1}`, `{"a"}`, `{"a" 1}`, `{1:1}`, `[01]`, `[1.]`, `[1e]`, `[-]`, `[tru]`, `["\x"]`, `["\u12g4"]`, "[\"a long text with a\ttab\"]", `["a`, `[]]`, `1,2`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > jsonwalk.MaxDepth {
			return
		}
		if v := jsonwalk.Of(text); v.Exists() != json.Valid([]byte(text)) || v.Exists() && !agrees(v) {
			t.Errorf("%q is read as %q", text, v.JSON())
		}
	})
}

func TestTwoEscapesMakeOneCharacter(t *testing.T) {
	if got := jsonwalk.Unquote(`"a\ud83d\ude00\n\ud83d"`); got != "a😀\n\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestOwnTextIsCopiedOnce(t *testing.T) {
	for _, source := range []string{`"plain"`, `"two\nlines"`} {
		v, text := jsonwalk.Of(source), ""
		if copies := testing.AllocsPerRun(10, func() { text = v.OwnText() }); copies != 1 {
			t.Errorf("%q took %v allocations", text, copies)
		}
	}
}
