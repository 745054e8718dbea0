package session

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// The tests of package transcript read whole files. These are of the parts that need no translator.

func TestWhatIsARow(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":"user","parentUuid":null}`:                  "telling",
		`{"type":"user","sessionId":"s"}`:                    "telling",
		`{"type":"user","sessionId":"s","session_id":"s"}`:   "row",
		`{"type":"summary","leafUuid":"u"}`:                  "telling",
		`{"uuid":"u"}`:                                       "none",
		`{"type":"user","isMeta":t}`:                         "none",
		`["type"]`:                                           "none",
		`{"type":"user","x":` + strings.Repeat("[", 100_000): "none",
	} {
		got := "none"
		if IsProof([]byte(text)) {
			got = "telling"
		} else if new(Row).parse(jsonwalk.ParseObject, []byte(text), 1) {
			got = "row"
		}
		if got != want {
			t.Errorf("%.60s: got %s, want %s", text, got, want)
		}
	}
}

// inOrder takes rows such as "b<a", which is b with the parent a. A "." marks each row's arrival.
func inOrder(rows string) (read string) {
	var o order
	hasRead := func(key recent.Key) bool {
		return strings.ContainsFunc(read, func(id rune) bool { return keyOfID(string(id)) == key })
	}
	flush := func(p patience) {
		for r := o.next(hasRead, p); r != nil; r = o.next(hasRead, p) {
			read += r.uuid
		}
	}
	for link := range strings.FieldsSeq(rows) {
		id, parent, _ := strings.Cut(link, "<")
		var r Row
		r.parse(jsonwalk.ParseObject, fmt.Appendf(nil, `{"type":"user","uuid":%q,"parentUuid":%q}`, id, parent), 0)
		o.add(&r)
		read += "."
		flush(mayWait)
	}
	flush(noMoreRows)
	return read
}

func TestARowWaitsOnlyForItsParent(t *testing.T) {
	for rows, want := range map[string]string{
		"a b<a c<b":     ".a.b.c",
		"a c<b b<a d<c": ".a..bc.d",
		"c<b b<a a":     "...abc",
		"b<z c<b":       "..bc",
		"a<b b<a":       "..ab",
		"b<z" + strings.Repeat(" c", maxWaitingRows): strings.Repeat(".", maxWaitingRows) + "b" + strings.Repeat("c", maxWaitingRows-1) + ".c",
	} {
		if got := inOrder(rows); got != want {
			t.Errorf("%s: got %s, want %s", rows, got, want)
		}
	}
}

func TestSpeech(t *testing.T) {
	for text, want := range map[string]string{
		"Hello.": "Hello.",
		"<ide_selection>x</ide_selection> <system-reminder>y</system-reminder>\nHello.": "Hello.",
		"Hello.\n<ide_opened_file>x</ide_opened_file>":                                  "Hello.",
		"What is <ide_selection>x</ide_selection>?":                                     "What is <ide_selection>x</ide_selection>?",
		"<system-reminder> is never closed":                                             "<system-reminder> is never closed",
		"[Request interrupted by user] Stop.":                                           "Stop.",
		"<task-notification><task-id>k</task-id></task-notification>":                   "from task-notification",
		"A peer wrote:\n<agent-message from=\"x\">Hi</agent-message>":                   "from peer",
	} {
		s := speechOf(jsonwalk.Of(string(appendText(nil, text))), "")
		got := s.text
		if origin := s.wakeOrigin(""); origin != "" {
			got = "from " + origin
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextIsWrittenAsJSON(t *testing.T) {
	const text = "a \"b\" \\ \n\t\x00\x1f é <c>"
	var got struct{ Message struct{ Content string } }
	l := userLine("u", text, nil)
	if err := json.Unmarshal(l.appendTo(nil), &got); err != nil || got.Message.Content != text {
		t.Errorf("got %q, and the error %v", got.Message.Content, err)
	}
}
