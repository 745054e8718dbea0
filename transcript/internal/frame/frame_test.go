package frame

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func pieces(t *testing.T, text string, maxBytes int) (got []string) {
	t.Helper()
	err := Split(strings.NewReader(text), maxBytes, Func(func(p Piece) error {
		got = append(got, fmt.Sprintf("%d %s", p.Line, p.Text))
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestPiecesAndTheirLines(t *testing.T) {
	for text, want := range map[string][]string{
		"{\"a\":1}\r\n\r\n{}":                    {`1 {"a":1}`, `3 {}`},
		`[{"a":"}\""},{"b":[{}]}]`:               {`1 {"a":"}\""}`, `1 {"b":[{}]}`},
		"title\n{\n \"a\":1\n}":                  {"1 title", "2 {\n\"a\":1\n}"},
		"{\"a\":\"cut\n{}":                       {`1 {"a":"cut`, `2 {}`},
		"\x1b[1;39m{\x1b[0m\"a\":1}":             {`1 {"a":1}`},
		"\xff\xfe{\x00\"\x00\xe9\x00\"\x00}\x00": {`1 {"é"}`},
		"\x00{\x00}":                             {`1 {}`},
		"{\"a\":\"\xe9\"}":                       {"1 {\"a\":\"\xe9\"}"},
	} {
		if got := pieces(t, text, 100); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAColouredLineOfAnyLength(t *testing.T) {
	const field, coloured = `"key":"value",`, "\x1b[34;1m\"key\"\x1b[0m:\x1b[0;32m\"value\"\x1b[0m,"
	for padding := range 8 { // so that a chunk ends in each part of a code
		end := fmt.Sprintf(`"end":"%*s"}`, padding, "")
		got := pieces(t, strings.Repeat(" ", padding)+"{"+strings.Repeat(coloured, 30_000)+end, 1<<20)
		if want := "1 {" + strings.Repeat(field, 30_000) + end; len(got) != 1 || got[0] != want {
			t.Errorf("with %d spaces, %d pieces", padding, len(got))
		}
	}
}

func TestAnOversizedObjectIsCutAndTheNextIsRead(t *testing.T) {
	got := pieces(t, `{"a":"`+strings.Repeat("x", 10*chunkBytes)+"\"}\n{}", 1000)
	if len(got) != 2 || len(got[0]) <= 1000 || len(got[0]) > 2*chunkBytes || got[1] != "2 {}" {
		t.Errorf("%d pieces, the first of %d bytes", len(got), len(got[0]))
	}
}

func TestTheTimeOfALog(t *testing.T) {
	for _, line := range []string{
		"2026-12-25T10:00:00+01:00 {}", "[2026-12-25 09:00:00] {}", "job\tstep\t2026-12-25T09:00:00.0Z {}",
		`{"log":"{}\n","time":"2026-12-25T09:00:00Z"}`,
	} {
		if p := unwrap([]byte(line)); string(p.text) != "{}" || !p.at.Equal(time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)) {
			t.Errorf("%q: got %q at %v", line, p.text, p.at)
		}
	}
}

func TestTheConsumersErrorEndsTheSplit(t *testing.T) {
	enough, calls := errors.New("enough"), 0
	err := Split(strings.NewReader("{}{}\n{}"), 100, Func(func(Piece) error {
		calls++
		return enough
	}))
	if !errors.Is(err, enough) || calls != 1 {
		t.Errorf("%v after %d calls", err, calls)
	}
}
