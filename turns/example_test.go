package turns_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/claudeturns/claudeturns/turns"
)

// Decode an event, and switch on its body.
func Example() {
	line := `{"seq":3,"type":"turn.started","at":"2026-12-25T09:00:00.25Z","turn":"t1","initiator":"input","inputs":["a"]}`
	var e turns.Event
	if err := json.Unmarshal([]byte(line), &e); err != nil {
		log.Fatal(err)
	}
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		fmt.Println(e.Turn, "has started for", b.Inputs)
	case *turns.TurnCompleted:
		fmt.Println(e.Turn, "has ended as", b.Status)
	default: // later releases may add types
	}
	// Output: t1 has started for [a]
}
