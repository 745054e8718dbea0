package view_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/transcript"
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
