package attribution

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator/internal/gate"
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

func gateName(g gate.Gate) string {
	name, reopened := g.Position()
	if reopened {
		return "reopened"
	}
	return name
}

// The diagrams in the docs, the gate's among them, are drawn by moving the machines themselves.
func TestDiagramsAreCurrent(t *testing.T) {
	type place struct {
		phase phase
		owed  owed
	}
	start := []place{{idle, nothingOwed}}
	cycleMoves := []Move{preludeLine, commandLine, InitLine, MainAgentOutput, mainAgentToolResult, ResultLine, NoResponse}
	moveCycle := func(p place, move Move) place {
		c := Cycle{phase: p.phase, owed: p.owed}.after(move)
		return place{c.phase, c.owed}
	}
	doubtNames := map[doubt]string{noDoubt: "no_doubt", inputsMayBeAnsweredAlready: "may_be_answered_already"}
	rules, err := os.ReadFile("../../../docs/rules.md")
	guesses, guessesErr := os.ReadFile("../../../docs/guesses.md")
	if err := errors.Join(err, guessesErr); err != nil {
		t.Fatal(err)
	}
	for _, diagram := range []string{
		draw([]gate.Gate{{}}, []gate.Move{gate.TurnGoesBadly, gate.TurnCompletes, gate.TurnIsLocal, gate.InputAccepted, gate.LastInputDropped, gate.TurnOpens},
			gate.Gate.After, gateName),
		draw(start, cycleMoves, moveCycle, func(p place) string { return cmp.Or(string(p.phase), "idle") }),
		draw(start, cycleMoves, moveCycle, func(p place) string { return cmp.Or(string(p.owed), "nothing_owed") }),
		draw([]doubt{untilEcho, inputsMayBeAnsweredAlready}, []doubtMove{messageWithNoEcho, toolResultComes}, doubt.after,
			func(d doubt) string { return cmp.Or(doubtNames[d], string(d)) }),
		draw([]claim{promised, awaited}, []claimMove{cycleRuns, inputNamed, inputFinished, toolReturns, modelGoesOn, wakeEnds},
			claim.after, func(c claim) string { return string(c) }),
	} {
		if !strings.Contains(string(rules)+string(guesses), diagram) {
			t.Errorf("docs/rules.md or docs/guesses.md should hold:\n%s", diagram)
		}
	}
}
