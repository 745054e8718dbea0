package jsonwalk_test

import (
	"errors"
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

		`{"a":"\"` + strings.Repeat("[,", 1_000_001) + `"}`: nil,
	} {
		if root, err := jsonwalk.ParseObject([]byte(text)); !errors.Is(err, want) || root.IsObject() != (want == nil) {
			t.Errorf("%.20s, of %d bytes: got %v, want %v", text, len(text), err, want)
		}
	}
}

func TestFieldsHaveTheirSourceAndTheirText(t *testing.T) {
	root, err := jsonwalk.ParseObject([]byte(`{"s": "a\n` + "\xff" + `", "n": -1.50, "o": {"k": null}}`))
	want := map[string]jsonwalk.Value{"s": {JSON: `"a\n` + "\uFFFD\"", Text: "a\n\uFFFD"}, "n": {JSON: "-1.50"}, "o": {JSON: `{"k": null}`}}
	if got := maps.Collect(root.Fields); err != nil || !maps.Equal(got, want) {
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
