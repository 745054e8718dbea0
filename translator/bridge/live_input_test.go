//go:build unix

package bridge_test

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func blankPNG() []byte {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))) // a buffer takes any write
	return picture.Bytes()
}

func TestLiveInputs(t *testing.T) {
	l := openLive(t, "inputs", bridge.Options{}, inTurn(says("Seen.")))
	l.submit(dialect.Input{Text: "The user likes CONTEXT-WORDS.", ContextOnly: true})
	if done := await[*turns.TurnCompleted](l.run); !done.Local || len(l.api.requests()) > 0 {
		t.Errorf("context alone ended as %+v, after %d requests", done, len(l.api.requests()))
	}
	l.submit(dialect.Input{ID: "my-own-id", Files: []dialect.File{
		{MediaType: "image/png", Data: blankPNG()},
		{MediaType: "text/markdown; charset=utf-8", Data: []byte("DOCUMENT-WORDS"), Title: "Notes"},
		{MediaType: "application/pdf", Data: []byte("%PDF-1.4\n%%EOF\n")},
	}})
	if done := await[*turns.TurnCompleted](l.run); !slices.Equal(done.Inputs, []string{"my-own-id"}) {
		t.Errorf("the turn answers %q", done.Inputs)
	}
	for _, want := range []string{"CONTEXT-WORDS", "DOCUMENT-WORDS", `"image/png"`, `"application/pdf"`} {
		if !l.api.last().mentions(want) {
			t.Errorf("the model did not get %s", want)
		}
	}
	l.finish("turn by input", "completed", "turn by input", "completed: Seen.", "completed", "exit")
}

func TestLiveAMentionStaysText(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(says("Seen."))
		l := box.open(t, "mentions", bridge.Options{})
		l.put("secret.txt", "SECRET-WORDS")
		l.put("other.txt", "OTHER-WORDS")
		l.put(".claude/commands/look.md", "LOOK AT $ARGUMENTS")
		l.put(".claude/commands/first.md", "FIRST $0")
		inputs := []dialect.Input{
			{Text: "See @secret.txt"},
			{Text: "见。@" + l.path("secret.txt"), Files: []dialect.File{{MediaType: "text/plain", Data: []byte("See @secret.txt")}}},
			{Text: "/look @secret.txt"},
			{Text: `/first "@secret.txt"`},
			{Text: "/clear @secret.txt", Verbatim: true},
			{Text: "/look at nothing", Verbatim: true},
			{Text: "Keep @secret.txt in mind.", ContextOnly: true},
			{Text: "/look @other.txt", Mentions: true},
		}
		var given []string
		for _, in := range inputs {
			given = append(given, in.Text)
			l.submit(in)
			await[*turns.TurnCompleted](l.run)
		}
		l.remembers(map[string]bool{
			"SECRET-WORDS": false, "OTHER-WORDS": true, "See @secret.txt": true, "LOOK AT \u200B@secret.txt": true, "FIRST": true,
			"/clear @secret.txt": true, "LOOK AT at nothing": false, dialect.EndBlock: false,
		})
		l.submit(dialect.Input{Text: "Now see @secret.txt", Mentions: true})
		await[*turns.TurnCompleted](l.run)
		l.remembers(map[string]bool{"SECRET-WORDS": true})
		given = append(given, "Now see @secret.txt")

		l.must(l.Close())
		path, err := transcript.Find(filepath.Join(box.root, "home/.claude"), l.State().SessionID)
		l.must(err)
		var saved []turns.Event
		for e, err := range transcript.File(path).Events() {
			l.must(err)
			saved = append(saved, e)
		}
		for source, events := range map[string][]turns.Event{"the session": l.events, "the CLI's file": saved} {
			if shown := promptsIn(events); !slices.Equal(shown, given) {
				t.Errorf("%s shows %+q, want %+q", source, shown, given)
			}
		}
	})
}

func promptsIn(events []turns.Event) (texts []string) {
	for _, e := range events {
		if in, ok := e.Body.(*turns.InputAccepted); ok {
			texts = append(texts, in.Text)
		}
	}
	return texts
}

func TestLivePriorityAndWithdrawal(t *testing.T) {
	l := openLive(t, "priority", bridge.Options{}, inTurn(apiReply{text: "One,", stall: true}, says("Urgent."), says("Later.")))
	running := l.send("Count.")
	await[*turns.ItemDelta](l.run)
	later := l.submit(dialect.Input{Text: "When you are done.", Priority: dialect.PriorityLater})
	unwanted := l.send("NEVER-MIND")
	for id, want := range map[string]bool{unwanted: true, running: false} {
		if withdrawn, err := l.Withdraw(t.Context(), id); withdrawn != want || err != nil {
			t.Errorf("withdrawn is %t (%v), want %t", withdrawn, err, want)
		}
	}
	urgent := l.submit(dialect.Input{Text: "Stop that.", Priority: dialect.PriorityNow})
	for _, want := range []string{running, urgent, later} {
		if got := await[*turns.TurnCompleted](l.run).Inputs; !slices.Equal(got, []string{want}) {
			t.Errorf("a turn answers %q, want %q", got, want)
		}
	}
	l.finish("turn by input", "dropped", "interrupted: One,", "interrupted",
		"turn by input", "completed: Urgent.", "completed", "turn by input", "completed: Later.", "completed", "exit")
	if l.api.last().mentions("NEVER-MIND") {
		t.Error("the withdrawn input reached the model")
	}
}
