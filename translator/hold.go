package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file decides whether a wake may be held, and reports one that was.

// MayHoldWake says how to answer a call of [dialect.HoldHook], once every line before
// that call has been received. It reports true only if the call is surely for a wake that
// would be suppressed. In any doubt it reports false, since to hold a person's prompt is
// far worse than to pay for a wake.
//
// That takes a CLI that prints lifecycle lines, and a uuid on every input of the process.
func (t *Translator) MayHoldWake() bool {
	noInputRuns := t.process.printsLifecycle && len(t.process.unfinished) == 0 && !t.process.hasUntrackedInput
	// An input that is folded into a running cycle has not started yet when the hook is called for it.
	return t.gate.closed() && t.cycle.phase == idle && noInputRuns
}

// reportHeld takes the CLI's notice that a hook has stopped a suppressed cycle before any
// call to the model. The result that follows says nothing more.
func (t *Translator) reportHeld(m *dialect.Message) {
	t.cycle.held = true
	t.suppress(m, turns.DrainSuppressed{Kind: turns.DrainHeld, Text: "The model hears of it with the next prompt."})
}
