package view_test

import (
	"bytes"
	"fmt"
	"iter"
	"log"
	"slices"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

func Example() {
	recording, err := fixtures.Sample("late-drain")
	if err != nil {
		log.Fatal(err)
	}
	var thread view.Thread
	for e, err := range transcript.Reader(bytes.NewReader(recording)).Events() {
		if err != nil {
			log.Fatal(err)
		}
		thread.Apply(e)
	}
	for _, turn := range thread.Turns {
		fmt.Println(turn.Prompts[0].Text, turn.Status)
		for _, entry := range turn.Entries {
			if entry.Kind == view.KindMessage {
				fmt.Println("said:", entry.Item.Text)
			}
		}
		for _, entry := range turn.Drain {
			if entry.Kind == view.KindCall {
				fmt.Println("in drain:", entry.Item.Tool.Name, entry.Item.Status)
			}
		}
	}
	// Output:
	// Survey the notes in the background. failed
	// said: Starting a helper.
	// in drain: Read completed
}

// Draw only what each event has changed.
func ExampleThread_Apply() {
	recording, err := fixtures.Sample("retry")
	if err != nil {
		log.Fatal(err)
	}
	var events []turns.Event
	for e, err := range transcript.Reader(bytes.NewReader(recording)).Events() {
		if err != nil {
			log.Fatal(err)
		}
		events = append(events, e)
	}
	show(slices.Values(events), func(_ *view.Thread, change view.Change) {
		for _, turn := range change.Turns {
			fmt.Println(turn.ID, turn.Status)
		}
	})
	// Output:
	// t1 running
	// t1 failed
	// t2 running
	// t2 completed
}

func show(events iter.Seq[turns.Event], draw func(*view.Thread, view.Change)) {
	var thread view.Thread
	for e := range events { // such as session.Events()
		change := thread.Apply(e)
		draw(&thread, change)
	}
}
