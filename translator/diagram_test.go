package translator

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// draw finds every state that the moves reach, and writes each change as an arrow.
// name gives the part of a state that the diagram shows.
func draw[S, M comparable](starts []S, moves []M, after func(S, M) S, name func(S) string) string {
	var lines []string
	for _, start := range starts {
		lines = append(lines, "[*] --> "+name(start))
	}
	reached := slices.Clone(starts)
	for i := 0; i < len(reached); i++ {
		for _, move := range moves {
			from, to := reached[i], after(reached[i], move)
			arrow := fmt.Sprintf("%s --> %s: %v", name(from), name(to), move)
			if name(from) != name(to) && !slices.Contains(lines, arrow) {
				lines = append(lines, arrow)
			}
			if !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return "```mermaid\nstateDiagram-v2\n    " + strings.Join(lines, "\n    ") + "\n```"
}

// The diagrams in the docs are drawn by moving the machines themselves.
func TestDiagramsAreCurrent(t *testing.T) {
	type place struct {
		phase phase
		owed  owed
	}
	start := []place{{idle, nothingOwed}}
	cycleMoves := []cycleMove{preludeLine, commandLine, initLine, rootOutput, rootToolResult, resultLine, noResponse}
	moveCycle := func(p place, move cycleMove) place {
		c := cycle{phase: p.phase, owed: p.owed}.after(move)
		return place{c.phase, c.owed}
	}
	page, err := os.ReadFile("../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, diagram := range []string{
		draw([]gate{open}, []gateMove{turnGoesBadly, turnCompletes, turnIsLocal, inputAccepted, lastInputDropped, turnOpens},
			gate.after, func(g gate) string { return string(g) }),
		draw(start, cycleMoves, moveCycle, func(p place) string { return string(p.phase) }),
		draw(start, cycleMoves, moveCycle, func(p place) string { return string(p.owed) }),
		draw([]doubt{untilEcho, behindSkipped}, []doubtMove{messageWithNoEcho, foldGapOpens}, doubt.after,
			func(d doubt) string { return cmp.Or(string(d), "no_doubt") }),
		draw([]claim{promised, awaited}, []claimMove{cycleRuns, inputNamed, inputFinished, toolReturns, modelGoesOn, wakeEndsInside},
			claim.after, func(c claim) string { return string(c) }),
	} {
		if !strings.Contains(string(page), diagram) {
			t.Errorf("docs/rules.md should hold:\n%s", diagram)
		}
	}
}
