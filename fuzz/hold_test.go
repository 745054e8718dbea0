package fuzz

import (
	"testing"

	"pgregory.net/rapid"
)

// hookCall is a call of the UserPromptSubmit hook by the simulated CLI. The CLI does not
// say what it is for, but the simulator knows.
type hookCall string

const (
	forPrompt hookCall = "a prompt"
	// forWantedWake is for a wake that a host would show.
	forWantedWake hookCall = "a wanted wake"
	// forDrain is for a wake after a failure, and forPlainDrain for one of which nothing
	// leaves any doubt.
	forDrain      hookCall = "drain"
	forPlainDrain hookCall = "plain drain"
)

// callHook comes before the init of a cycle, and before the start of what is folded in.
func (c *cli) callHook(inputs []string) {
	switch {
	case c.stdinClosed:
	case len(inputs) > 0:
		c.hook = forPrompt
	case !c.truth.failed:
		c.hook = forWantedWake
	case c.spoke && !c.bridgeBroke:
		c.hook = forPlainDrain
	default:
		c.hook = forDrain
	}
}

// eachHookCall plays a run, and says at each call of the hook whether it would be held.
func eachHookCall(t *rapid.T, c *cli, visit func(hook hookCall, held bool, before []call)) {
	m := newMonitor()
	for i, one := range c.script {
		if one.hook != "" {
			visit(one.hook, m.tr.MayHoldWake(), c.script[:i])
		}
		m.run(t, one)
	}
}

func TestAPersonsPromptIsNeverHeld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := [][]generation{generations, withLifecycle}[evenly(t, "generations", 2)]
		eachHookCall(t, simulate(t, from, anyHost), func(hook hookCall, held bool, before []call) {
			if held && (hook == forPrompt || hook == forWantedWake) {
				t.Fatalf("%s is held, after %#v", hook, before)
			}
		})
	})
}

// Holding nothing cannot pass this.
func TestEveryWakeThatIsPlainlyDrainIsHeld(t *testing.T) {
	wakes := 0
	rapid.Check(t, func(t *rapid.T) {
		eachHookCall(t, simulate(t, withLifecycle, eagerHost), func(hook hookCall, held bool, before []call) {
			if hook != forPlainDrain {
				return
			}
			if wakes++; !held {
				t.Fatalf("the wake goes through, after %#v", before)
			}
		})
	})
	if wakes == 0 {
		t.Error("no run had such a wake")
	}
}
