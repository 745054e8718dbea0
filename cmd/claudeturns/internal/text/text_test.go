package text

import (
	"strings"
	"testing"
)

func wrapped(words string, width int) string {
	var lines []string
	for line := range Wrap(words, width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "|")
}

func TestTextsFitAndAreHarmless(t *testing.T) {
	for i, c := range [][2]string{
		{Safe("\x1b[31ma\x1b[2J\r\nb\u202e\xff\t\u0085"), "a\\x1b[2J\nb\\u202e\uFFFD    \\u0085"},
		{Exact("\x1b[31ma\tb\n日\u200d\ufe0f\u3164"), "\\x1b[31ma\\tb\n日\\u200d\\ufe0f\\u3164"},
		{string(SafeJSON([]byte("\"é\u2066\x7f\""))), `"é\u2066\u007f"`},
		{Head("日本語", 5), "日本"},
		{Tail("日本語", 5), "本語"},
		{Head("e\u0301e\u0301e", 2), "e\u0301e\u0301"},
		{Brief("日本語の文", 10), "日本語の文"},
		{Brief("日本語の文", 9), "日本語の…"},
		{Brief("a  b\nc\nd", 30), "a b (+2 lines)"},
		{Brief("a\nb", 10), "a…"},
		{BriefPath("src/deep/er/still/main.go", 16), "src/d…ll/main.go"},
		{BriefPath("a\nb", 16), `a\nb`},
		{wrapped("one two three\n\nfour", 8), "one two|three||four"},
		{wrapped("日本語の文", 5), "日本|語の|文"},
		{strings.Join(Flow(9, "one", "", "two", "three"), "|"), "one · two|three"},
		{Tokens(999) + Tokens(1500) + Tokens(2e6) + Tokens(3e9), "9991.5k2.0M3.0B"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}
