package dialect_test

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/claudeturns/claudeturns/dialect"
)

// textsOf returns the text of each block that the CLI gets.
func textsOf(t *testing.T, line []byte) []string {
	t.Helper()
	var plain struct{ Message struct{ Content string } }
	if json.Unmarshal(line, &plain) == nil {
		return []string{plain.Message.Content}
	}
	var blocks struct {
		Message struct{ Content []struct{ Text string } }
	}
	if err := json.Unmarshal(line, &blocks); err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, block := range blocks.Message.Content {
		texts = append(texts, block.Text)
	}
	return texts
}

func TestAMentionIsLeftToTheCLIOnlyIfAsked(t *testing.T) {
	const end = dialect.EndBlock
	file := []dialect.File{{MediaType: "text/plain", Data: []byte("@a")}}
	for _, c := range []struct {
		in   dialect.Input
		want []string
	}{
		{dialect.Input{Text: "@a"}, []string{"@a", end}},
		{dialect.Input{Text: "见。@a"}, []string{"见。@a", end}},
		{dialect.Input{Text: "See @a", Files: file}, []string{"", "See @a", end}},
		{dialect.Input{Text: "/etc/hosts and @a"}, []string{"/etc/hosts and @a", end}},
		{dialect.Input{Text: " /look @a"}, []string{" /look @a", end}},
		{dialect.Input{Text: "Ask me@example.com"}, []string{"Ask me@example.com"}},
		{dialect.Input{Text: "See @a", Mentions: true}, []string{"See @a"}},

		{dialect.Input{Text: `/look @a "@b" me@c`}, []string{"/look \u200B@a \"\u200B@b\" me@c"}},
		{dialect.Input{Text: "/c++ @a node_modules/@types"}, []string{"/c++ \u200B@a node_modules/@types"}},
		{dialect.Input{Text: "/look $9@a"}, []string{"/look $9\u200B@a"}},
		{dialect.Input{Text: "/look @a", Files: file}, []string{"", "/look \u200B@a"}},
		{dialect.Input{Text: "/look @a", Mentions: true}, []string{"/look @a"}},

		{dialect.Input{Text: "/clear", Verbatim: true}, []string{"/clear", end}},
		{dialect.Input{Text: "See @a", Verbatim: true, Mentions: true}, []string{"See @a", end}},
		{dialect.Input{Text: "Hello", Verbatim: true}, []string{"Hello"}},
	} {
		line, err := dialect.EncodeInput(c.in)
		if got := textsOf(t, line); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%+v is sent as %+q (%v), want %+q", c.in, got, err, c.want)
		}
	}
	if got := textsOf(t, dialect.EncodePrompt("u", "See @a")); !slices.Equal(got, []string{"See @a", end}) {
		t.Errorf("a prompt is sent as %+q", got)
	}
}

func TestASentTextDecodesToWhatTheHostGave(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"/look ", "@", "\u200B@", "/", "a", " ", "\n", "$", "\u200B", dialect.EndBlock})
	rapid.Check(t, func(t *rapid.T) {
		in := dialect.Input{Mentions: rapid.Bool().Draw(t, "mentions"), Verbatim: rapid.Bool().Draw(t, "verbatim")}
		for _, piece := range rapid.SliceOfN(pieces, 0, 8).Draw(t, "text") {
			in.Text += piece
		}
		line, _ := dialect.EncodeInput(in)
		if got := dialect.DecodeSent(line, 0).Body.(*dialect.Prompt).Text; got != in.Text {
			t.Fatalf("%+q comes back as %+q", in.Text, got)
		}
	})
}

func TestAZeroWidthSpaceOutsideACommandIsTheHostsOwn(t *testing.T) {
	line, _ := dialect.EncodeInput(dialect.Input{Text: "\u200B@", Mentions: true})
	if got := dialect.DecodeSent(line, 0).Body.(*dialect.Prompt).Text; got != "\u200B@" {
		t.Errorf("it comes back as %+q", got)
	}
}

func TestAHookSeesACommandAsTheHostGaveIt(t *testing.T) {
	line := `{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","input":{"prompt":"/look \u200b@a"}}}`
	if got := dialect.DecodeControl([]byte(line)).(*dialect.HookRequest).Prompt; got != "/look @a" {
		t.Errorf("the prompt is %+q", got)
	}
}
