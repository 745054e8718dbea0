package console

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func rawConsole(out io.Writer, width int) *Console {
	c := &Console{Out: out, Width: func() int { return width }, MakeRaw: func() (func(), error) { return func() {}, nil }}
	c.SetRaw(true)
	return c
}

// In these cases a bar parts what the terminal sends at once, and the lines that are entered.
func TestKeysEditALine(t *testing.T) {
	for keys, want := range map[string]string{
		"日本x\x7f語\r":                         "日本語",
		"\xe6|\x97\xa5\r":                    "日",
		"ac\x1b[|Db\x01<\x05>\r":             "<abc>",
		"one two\x17three\x1bb\x0b2\r":       "one 2",
		"ab\x02\x15\x1b[3~c\r":               "c",
		"a\r|b\r|c\x1b[A\x1b[A\x1b[A\r":      "a|b|a",
		"a\r|a\r|c\x1b[A\x1b[A\x1b[B\r":      "a|a|c",
		"ab\x15c\x19\r":                      "cab",
		"a\x03b\r":                           "b",
		"a\x1b\rb\r":                         "a\nb",
		"\x1b[200~a\r|\nb\x03\r|\x1b[201~\r": "a\nb\n",
		"a\rb\r\nc\r":                        "a\nb\nc",
		"a\r|\n|b\r":                         "a|b",
		"\x1b|a\x1b[5~\r":                    "a",
	} {
		c, lines := rawConsole(io.Discard, 80), []string{}
		for chunk := range strings.SplitSeq(keys, "|") {
			for _, in := range c.Feed([]byte(chunk), true) {
				lines = append(lines, in.Line)
			}
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("%q gives %q, want %q", keys, got, want)
		}
	}
}

func TestOnlyStoppingCountsWhenNobodyMayType(t *testing.T) {
	c := rawConsole(io.Discard, 80)
	if got := c.Feed([]byte("y\x03\x1a\x04\r"), false); !slices.Equal(got, []Input{{Kind: Interrupted}, {Kind: Suspended}, {Kind: Ended}}) || c.IsTyping() {
		t.Errorf("got %v", got)
	}
}

func TestOutputStaysAboveTheLine(t *testing.T) {
	var out strings.Builder
	c := rawConsole(&out, 12)
	above := c.Above(&out)
	for _, step := range []struct{ keys, output, want string }{
		{"", "a\n日本", "a\r\n日本\r\n> "},
		{"語x\x02", "", "\r\x1b[K\x1b[A\x1b[4C\r\n> 語x\r\x1b[4C"},
		{"\x05", "b\n", "\r\x1b[K\x1b[A\x1b[4Cb\r\n> 語x"},
		{"", "", ""},
		{"1234567", "", "\r\x1b[K> …x1234567"},
	} {
		out.Reset()
		if c.Feed([]byte(step.keys), true); step.output != "" {
			_, _ = io.WriteString(above, step.output)
		}
		if c.Draw("> "); out.String() != step.want {
			t.Errorf("%q prints %q", step, out.String())
		}
	}
}

func TestANarrowedTerminalIsNotWrittenInto(t *testing.T) {
	var out strings.Builder
	c := rawConsole(&out, 40)
	_, _ = io.WriteString(c.Above(&out), "streamed")
	c.Draw("> ")
	c.Width = func() int { return 20 }
	if _, _ = io.WriteString(c.Above(&out), " text"); strings.Contains(out.String(), "\x1b[A") {
		t.Errorf("it printed %q", out.String())
	}
}
