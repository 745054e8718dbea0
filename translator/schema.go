package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// settleSchema takes a turn that the CLI calls a success, which it does even if the model has
// ignored the schema. It notes whether structured output is still owed, and returns a failure if it never will come.
//
// While a wake is still to come, the model may be waiting for an agent's report. Failing the turn would
// suppress the very wake that has the output, so that wake owes it instead. No other wake does.
func (t *Translator) settleSchema(end ending) *turns.Error {
	hasOwnResult := end.result != nil && !end.ofEarlierCycle
	if !hasOwnResult || !t.turn.seen.modelOutput || !dialect.WantsStructuredOutput(t.session.Catalog) {
		return nil
	}
	isOwed := end.result.StructuredOutput == nil && (t.turn.hasInputs() || t.process.owesStructuredOutput)
	wakeWillCome := t.tasks.agentRuns() || t.wakes.followsThisCycle()
	t.process.owesStructuredOutput = isOwed && wakeWillCome
	if !isOwed || wakeWillCome {
		return nil
	}
	return schemaFailure()
}

// giveUpOnSchema is for an exit, after which the wake that owed the output cannot come.
func (t *Translator) giveUpOnSchema() {
	if t.process.owesStructuredOutput {
		failure := schemaFailure()
		t.out.emit(&turns.Notice{Kind: turns.NoticeLateFailure, Text: failure.Message, Error: failure})
	}
}

func schemaFailure() *turns.Error {
	return &turns.Error{Category: turns.CategorySchema, Message: "the model did not give the structured output that the schema asks for"}
}
