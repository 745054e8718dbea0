package dialect_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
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
		if got, ok := dialect.DecodeSent(dialect.EncodePrompt(want.ID, want.Text), 0).Body.(*dialect.Prompt); !ok || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestEncodeAnswer(t *testing.T) {
	permission := &turns.RequestOpened{Request: "r", Tool: &turns.Tool{Input: []byte(`{"a":1}`)}, Raw: []byte(`{"permission_suggestions":[1]}`)}
	other := &turns.RequestOpened{Request: "r"}
	const success = `"success","request_id":"r","response":`
	for _, c := range []struct {
		request *turns.RequestOpened
		answer  dialect.Answer
		want    string
	}{
		{permission, dialect.Answer{}, success + `{"behavior":"deny","message":"The host denied the request."}`},
		{permission, dialect.Answer{Allow: true}, success + `{"behavior":"allow","updatedInput":{"a":1}}`},
		{permission, dialect.Answer{Allow: true, Always: true, Input: []byte("{\n}")}, success + `{"behavior":"allow","updatedInput":{},"updatedPermissions":[1]}`},
		{permission, dialect.Answer{Choices: map[string]string{"Q?": "A"}}, success + `{"behavior":"allow","updatedInput":{"a":1,"answers":{"Q?":"A"}}}`},
		{other, dialect.Answer{Raw: []byte("{\n\"k\": 1}")}, success + `{"k":1}`},
		{other, dialect.Answer{Message: "No."}, `"error","request_id":"r","error":"No."`},
		{other, dialect.Answer{Allow: true}, ""},
		{other, dialect.Answer{Raw: []byte("{")}, ""},
		{permission, dialect.Answer{Allow: true, Input: []byte("[]")}, ""},
	} {
		got, err := dialect.EncodeAnswer(c.request, c.answer)
		if c.want == "" && err == nil || c.want != "" && string(got) != `{"type":"control_response","response":{"subtype":`+c.want+"}}\n" {
			t.Errorf("%+v: got %s (%v), want %s", c.answer, got, err, c.want)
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
