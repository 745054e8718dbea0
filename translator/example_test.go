package translator_test

import (
	"fmt"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// A turn fails, and the CLI then wakes by itself. No second turn starts.
func Example() {
	tr := translator.New(translator.Options{})
	tr.Accepted(translator.Input{ID: "u1", Text: "Survey the notes."})
	for _, line := range []string{
		`{"type":"system","subtype":"init"}`,
		`{"type":"result","is_error":true,"result":"You've hit your limit"}`,
		`{"type":"system","subtype":"init"}`, // the CLI wakes by itself
		`{"type":"assistant","message":{"content":[{"type":"text","text":"Done!"}]}}`,
	} {
		for _, e := range tr.Received([]byte(line)) {
			switch b := e.Body.(type) {
			case *turns.TurnStarted:
				fmt.Println(e.Turn, "started for", b.Inputs)
			case *turns.TurnCompleted:
				fmt.Println(e.Turn, b.Status, b.Error.Category)
			case *turns.DrainSuppressed:
				fmt.Println("suppressed:", b.Item.Text)
			}
		}
	}
	// Output:
	// t1 started for [u1]
	// t1 failed usage_limit
	// suppressed: Done!
}

// A host crashed in mid-turn, and has only the events that it stored.
func ExampleRecover() {
	before := translator.New(translator.Options{})
	stored := before.Accepted(translator.Input{ID: "u1"})
	stored = append(stored, before.Received([]byte(`{"type":"system","subtype":"init"}`))...)

	tr, err := translator.Recover(stored, translator.Options{})
	if err != nil {
		panic(err)
	}
	for _, e := range tr.Exited(nil) {
		fmt.Println(e.Seq, e.Type())
	}
	fmt.Println(tr.State().Gate)
	// Output:
	// 3 turn.completed
	// 4 process.exited
	// suppressing
}
