//go:build unix

package bridge_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"slices"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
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
	l.must(os.WriteFile(l.path("secret.txt"), []byte("SECRET-WORDS"), 0o600))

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
	l.submit(dialect.Input{Text: "/clear @secret.txt", Verbatim: true})
	await[*turns.TurnCompleted](l.run)
	if r := l.api.last(); !r.mentions("/clear @secret.txt") || r.mentions("SECRET-WORDS") {
		t.Errorf("a verbatim prompt became %s", r.Messages)
	}
	if l.turn("Read @secret.txt"); !l.api.last().mentions("SECRET-WORDS") {
		t.Error("a plain prompt sends no file either, so the check above shows nothing")
	}
	seen := []string{"turn by input", "completed: Seen.", "completed"}
	l.finish(slices.Concat([]string{"turn by input", "completed"}, seen, seen, seen, []string{"exit"})...)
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
