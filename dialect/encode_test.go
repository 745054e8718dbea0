package dialect_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/claudeturns/claudeturns/dialect"
)

func Example() {
	fmt.Printf("%s", dialect.EncodePrompt("u1", "Say \"hi\".\n"))
	fmt.Printf("%s", dialect.EncodeInterrupt("stop-1"))
	// Output:
	// {"type":"user","message":{"role":"user","content":"Say \"hi\".\n"},"parent_tool_use_id":null,"uuid":"u1"}
	// {"type":"control_request","request_id":"stop-1","request":{"subtype":"interrupt"}}
}

func TestAPromptDecodesToItself(t *testing.T) {
	for _, want := range []dialect.Prompt{{}, {ID: `"}`, Text: "a\x00\u2028\r\n😀"}} {
		if got, ok := dialect.DecodeSent(dialect.EncodePrompt(want.ID, want.Text), 0).Body.(*dialect.Prompt); !ok || !reflect.DeepEqual(*got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestEncodeInput(t *testing.T) {
	png := dialect.File{MediaType: "Image/PNG", Data: []byte("png")}
	line, err := dialect.EncodeInput(dialect.Input{
		ID: "u", Text: "Look.", Priority: dialect.PriorityLater, ContextOnly: true, Verbatim: true,
		Files: []dialect.File{png, {MediaType: "text/csv; charset=utf-8", Data: []byte("a,b"), Title: "T"}},
	})
	want := `{"type":"user","message":{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}},` +
		`{"type":"document","source":{"type":"text","media_type":"text/plain","data":"a,b"},"title":"T"},{"type":"text","text":"Look."}]},` +
		`"parent_tool_use_id":null,"uuid":"u","priority":"later","shouldQuery":false,"client_composed":true}` + "\n"
	if string(line) != want {
		t.Errorf("got %s (%v)\nwant %s", line, err, want)
	}
	if line, _ := dialect.EncodeInput(dialect.Input{Text: " ", Files: []dialect.File{png}}); strings.Contains(string(line), `"text"`) {
		t.Errorf("a blank text is sent: %s", line)
	}
	if line, _ := dialect.EncodeInput(dialect.Input{ID: "u", Text: "Hi."}); string(line) != string(dialect.EncodePrompt("u", "Hi.")) {
		t.Errorf("plain text is %s", line)
	}
	for words, bad := range map[string]dialect.Input{
		"priority":  {Priority: "soon"},
		"file 2 of": {Files: []dialect.File{png, {MediaType: "image/png"}}},
		"image/svg": {Files: []dialect.File{{MediaType: "image/svg+xml", Data: []byte("<svg/>")}}},
		"UTF-8":     {Files: []dialect.File{{MediaType: "text/plain", Data: []byte("\xff")}}},
	} {
		if _, err := dialect.EncodeInput(bad); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v: got %v, want an error with %q", bad, err, words)
		}
	}
}

func TestLineReader(t *testing.T) {
	const limit = 200_000
	full := strings.Repeat("x", limit)
	input := "a\r\n\n" + full + "\r\n" + full + full + "\n" + full + "\ry\nlast"
	want := []string{"a", "", full, full + "x", full + "\r", "last"}
	broken := errors.New("broken")
	for end, in := range map[error]io.Reader{
		io.EOF: iotest.HalfReader(strings.NewReader(input)), broken: io.MultiReader(strings.NewReader(input), iotest.ErrReader(broken)),
	} {
		var got []string
		lines := dialect.NewLineReader(in, limit)
		line, err := lines.Next()
		for ; err == nil; line, err = lines.Next() {
			got = append(got, string(line))
		}
		if !errors.Is(err, end) || !slices.Equal(got, want) {
			t.Errorf("got %.10q and %v, want %.10q and %v", got, err, want, end)
		}
	}
}

func TestLineReaderKeepsAnErrorThatComesOnce(t *testing.T) {
	lines := dialect.NewLineReader(iotest.TimeoutReader(io.MultiReader(strings.NewReader("cut"), strings.NewReader("rest\n"))), 0)
	var got []string
	for range 4 {
		line, err := lines.Next()
		got = append(got, fmt.Sprintf("%s %v", line, err))
	}
	if want := []string{"cut <nil>", " timeout", "rest <nil>", " EOF"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func ExampleFlagValue() {
	args := []string{"--model", "opus", "--model=haiku", "--models=all", "--resume"}
	for _, flag := range []string{"--model", "--resume", "--permission-mode"} {
		value, given := dialect.FlagValue(args, flag)
		fmt.Printf("%s %q %t\n", flag, value, given)
	}
	// Output:
	// --model "haiku" true
	// --resume "" true
	// --permission-mode "" false
}

func TestEarlierInputsGoInFrontAndAreNoPartOfThePrompt(t *testing.T) {
	file := []dialect.File{{MediaType: "text/plain", Data: []byte("x")}}
	earlier := []dialect.Input{{Text: "/clear @secret", Files: file, Mentions: true}}
	for _, in := range []dialect.Input{{Text: "Go @on."}, {Text: "Go @on.", Mentions: true}, {Files: file}, {Text: "/usage", Verbatim: true}} {
		in.Earlier = earlier
		line, err := dialect.EncodeInput(in)
		if err != nil || !strings.Contains(string(line), `"data":"x"}},{"type":"text","text":"/clear @secret"},{"type":"text","text":"`+dialect.EarlierMark+`"},{`) {
			t.Fatalf("%+v gives %s (%v)", in, line, err)
		}
		if read := dialect.DecodeSent(line, 0).Body.(*dialect.Prompt); read.Text != in.Text || len(read.Attachments) != len(in.Files) {
			t.Errorf("%s is read as %+v", line, read)
		}
	}
	for _, in := range []dialect.Input{{Text: "/usage", Earlier: earlier}, {Text: "A fact.", ContextOnly: true, Earlier: earlier}} {
		if line, err := dialect.EncodeInput(in); err == nil {
			t.Errorf("what is no prompt gives %s", line)
		}
	}
}
