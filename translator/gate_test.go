package translator

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// The diagram in the docs is drawn by moving the gate itself.
func TestGateDiagramIsCurrent(t *testing.T) {
	diagram := "stateDiagram-v2\n    [*] --> " + string(new(gate).position()) + "\n"
	for _, from := range []gate{{}, {suppressUnacceptedTurnStart: true}, {reserved: true}} {
		for _, move := range []struct {
			label string
			apply func(*gate)
		}{
			{"a turn fails or is interrupted", func(g *gate) {
				if !g.closed() { // or no turn is open
					g.turnEnded(turns.StatusFailed)
				}
			}},
			{"an input is accepted", (*gate).inputAccepted},
			{"every pending input is dropped", (*gate).lastInputDropped},
			{"a turn opens for an input", (*gate).turnOpened},
		} {
			to := from
			if move.apply(&to); to != from {
				diagram += fmt.Sprintf("    %s --> %s: %s\n", from.position(), to.position(), move.label)
			}
		}
	}
	page, err := os.ReadFile("../docs/rules.md")
	if err != nil || !strings.Contains(string(page), "```mermaid\n"+diagram+"```") {
		t.Errorf("docs/rules.md (%v) should hold:\n%s", err, diagram)
	}
}
