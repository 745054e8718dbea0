package attribution

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Wakes is what the CLI may still wake the main agent for, and its part of a snapshot.
type Wakes struct {
	// AwaitingWake counts the background work that has ended, and has had no wake.
	AwaitingWake int `json:"unheard,omitempty"`
	// EndedByToolResult is the part of it that had ended by the main agent's latest tool result.
	// The model hears of that as the cycle goes on, with no wake.
	EndedByToolResult int `json:"offered,omitempty"`
	// Stopped says that an agent was stopped since the last cycle began. That wakes the
	// CLI only sometimes, so it is no evidence of whose the next cycle is.
	Stopped bool `json:"stopped,omitempty"`
	// Order is where the latest report on such work stands among the inputs.
	Order reportOrder `json:"order,omitempty"`
	// EndedInCycle says that some work has ended since the last cycle began.
	EndedInCycle bool `json:"ended_in_cycle,omitempty"`
	// News is what a prompt hook was told of the wake that is beginning, while an abort can still erase it.
	News string `json:"news,omitempty"`
}

// reportOrder is evidence for whether the next cycle is a wake or an input's.
type reportOrder string

const (
	noReport reportOrder = ""
	// reportAfterInput came between cycles, while an input was waiting.
	reportAfterInput reportOrder = "after_input"
	// reportBeforeInput came between cycles with no input waiting, or is about the
	// work of an earlier process, which the CLI deals with before it reads its input.
	reportBeforeInput reportOrder = "before_input"
)

func (w *Wakes) countWake() { w.AwaitingWake = max(w.AwaitingWake-1, 0) }

func (w *Wakes) markReportsDelivered() {
	w.AwaitingWake, w.EndedByToolResult = max(w.AwaitingWake-w.EndedByToolResult, 0), 0
}

// NoteWorkEnded is for background work that the CLI may wake for.
func (a *Tracker) NoteWorkEnded(status turns.Status) {
	if status == turns.StatusInterrupted {
		a.wakes.Stopped = true
	} else {
		a.wakes.AwaitingWake, a.wakes.EndedInCycle = a.wakes.AwaitingWake+1, true
	}
}

// NoteReport keeps a report on such work, if it comes between cycles, as evidence of whose the next is.
func (a *Tracker) NoteReport(ofEarlierProcess bool) {
	if a.Cycle.phase != idle {
		return
	}
	a.wakes.AwaitingWake = max(a.wakes.AwaitingWake, 1)
	if ofEarlierProcess || a.untracked().Len() == 0 {
		a.wakes.Order = reportBeforeInput
	} else if a.wakes.Order != reportBeforeInput {
		a.wakes.Order = reportAfterInput
	}
}

// WakeMayFollow reports that some work has ended, and has had no wake.
func (a *Tracker) WakeMayFollow() bool { return a.wakes.AwaitingWake > 0 || a.wakes.Stopped }

// SettleStructuredOutput takes the successful result of a turn that had a schema to fill. It
// reports whether the output is missing, and never will come.
//
// While a wake is still to come, the model may be waiting for an agent's report. Failing the turn would
// suppress the very wake that has the output, so that wake owes it instead. No other wake does.
func (a *Tracker) SettleStructuredOutput(r *dialect.Result, agentRuns bool) (missing bool) {
	isOwed := r.StructuredOutput == nil && (a.turn.HasInputs() || a.process.OwesStructuredOutput)
	// The count alone can stay too high after one wake for several reports.
	wakeWillCome := agentRuns || a.wakes.AwaitingWake > 0 && a.wakes.EndedInCycle
	a.process.OwesStructuredOutput = isOwed && wakeWillCome
	return isOwed && !wakeWillCome
}
