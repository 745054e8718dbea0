package translator

import "github.com/claudeturns/claudeturns/dialect"

// leavesSchemaUnfilled takes a turn that the CLI calls a success, which it does even if the model has
// ignored the schema. It reports whether a prompt is now left without its structured output for good.
//
// While a wake is still to come, the model may be waiting for an agent's report. Failing the turn would
// suppress the very wake that has the output, so that wake owes it instead. No other wake does.
func (t *Translator) leavesSchemaUnfilled(end ending) bool {
	hasOwnResult := end.result != nil && !end.ofEarlierCycle
	if !hasOwnResult || !t.turn.seen.modelOutput || !dialect.WantsStructuredOutput(t.session.Catalog) {
		return false
	}
	isOwed := end.result.StructuredOutput == nil && (t.turn.hasInputs() || t.process.owesStructuredOutput)
	wakeWillCome := t.tasks.agentRuns() || t.wakes.followsThisCycle()
	t.process.owesStructuredOutput = isOwed && wakeWillCome
	return isOwed && !wakeWillCome
}
