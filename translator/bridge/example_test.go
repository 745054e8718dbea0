package bridge_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// A usage limit, late drain and an automatic retry, against the stand-in CLI.
func Example() {
	fixtures.StandInMain() // lets this program act as the CLI

	session := bridge.Open(context.Background(), bridge.Options{
		Path:  os.Args[0], // for the real CLI, leave out Path and Args
		Args:  []string{"standin", "retry"},
		Retry: new(retry.Planner),
	})
	defer func() { _ = session.Close() }() // it fails only if a recording does
	if _, err := session.Send("Survey the notes in the background."); err != nil {
		log.Print(err)
		return
	}
	for e := range session.Events() {
		switch b := e.Body.(type) {
		case *turns.DrainSuppressed:
			fmt.Println("suppressed:", b.Source, b.Kind)
		case *turns.TurnCompleted:
			fmt.Println(e.Turn, b.Status)
			if b.Status == turns.StatusCompleted {
				return
			}
		}
	}
	// Output:
	// t1 failed
	// suppressed: task message
	// suppressed: wake error
	// suppressed: wake result
	// t2 completed
}
