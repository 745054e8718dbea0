package translator

import (
	"slices"
	"strconv"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

const turnPrefix = "t"

// turn is the open turn.
type turn struct {
	ID     string   `json:"id"`
	Inputs []string `json:"inputs,omitempty"`
	// Guess says that nothing has confirmed that the cycle is the inputs' (rule 6).
	Guess bool `json:"guess,omitempty"`
	// Asked says that the host sent an interrupt during the turn.
	Asked bool `json:"asked,omitempty"`
	progress
}

// progress is what a turn has seen of its cycle, and forgets under rule 6.
type progress struct {
	// Begun says that the turn's cycle is known to have started.
	Begun        bool `json:"begun,omitempty"`
	ToolReturned bool `json:"tool_returned,omitempty"`
	// Spoke says that a root message came; Answered, that a model wrote one.
	Spoke    bool `json:"spoke,omitempty"`
	Answered bool `json:"answered,omitempty"`
	// Error or Marker is set while the last root message is the CLI's report of an
	// API error, or its mark of an interrupt.
	Error  *turns.Error `json:"error,omitempty"`
	Marker bool         `json:"marker,omitempty"`
	// Rejection is a hard rejection that arrived during the turn.
	Rejection  *turns.Error `json:"rejection,omitempty"`
	Checkpoint string       `json:"checkpoint,omitempty"`
	// Explained says that a notice has told why there is no answer.
	Explained bool `json:"explained,omitempty"`
	// Refused holds the calls whose permission was asked for or noticed.
	Refused map[string]bool `json:"refused,omitempty"`
}

// holdsAny is false if no turn is open.
func (u *turn) holdsAny(ids ...string) bool {
	return u != nil && slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(u.Inputs, id) })
}

// waiting reports that the CLI is not known to have begun on the turn's inputs.
func (u *turn) waiting() bool { return u.Guess && !u.Begun }

func (u *turn) mention(callID string) {
	if u == nil || callID == "" || len(u.Refused) >= maxOpen {
		return
	}
	if u.Refused == nil {
		u.Refused = map[string]bool{}
	}
	u.Refused[callID] = true
}

func (t *Translator) turnID() string {
	if t.s.Turn == nil {
		return ""
	}
	return t.s.Turn.ID
}

func turnName(n int64) string { return turnPrefix + strconv.FormatInt(n, 10) }

// startTurn is the only way in which a turn starts, and it asks the gate.
func (t *Translator) startTurn(inputs []string) bool {
	initiator := turns.InitiatorInput
	if len(inputs) == 0 {
		if t.s.Gate.closed() {
			return false
		}
		initiator = turns.InitiatorProvider
	}
	t.s.Gate.turnOpened()
	t.s.TurnCount++
	t.s.Turn = &turn{ID: turnName(t.s.TurnCount), Inputs: inputs}
	t.emitInTurn(&turns.TurnStarted{Initiator: initiator, Inputs: slices.Clone(inputs)})
	t.announceHeldTasks()
	return true
}

// endTurn is the only way in which a turn ends.
func (t *Translator) endTurn(end ending) {
	turn := t.s.Turn
	done := &turns.TurnCompleted{Inputs: turn.Inputs, Checkpoint: turn.Checkpoint}
	status, failure := turn.outcome(end)
	if done.Status = status; failure != nil {
		done.Error = t.s.Limits.explain(*failure)
	}
	done.Undelivered = end.undelivered && status != turns.StatusCompleted && len(turn.Inputs) > 0
	t.closeTurnItems()
	t.reportEndedTasks()
	if r := end.result; r != nil {
		t.showResult(r, status)
		done.Usage, done.Cost, done.StructuredOutput = r.Usage, t.spend(r.Totals), r.StructuredOutput
	}
	done.RunningTasks = t.s.Tasks.running()
	t.emitInTurn(done)
	t.s.Turn = nil
	t.s.Gate.turnEnded(status)
}

// showResult shows what only the result says. With --output-format json that is
// the whole answer, and older CLIs report denied calls nowhere else.
func (t *Translator) showResult(r *dialect.Result, status turns.Status) {
	turn := t.s.Turn
	for _, call := range r.Denied {
		if !turn.Refused[call.CallID] {
			t.emitInTurn(&turns.Notice{Kind: turns.NoticePermissionDenied, Text: call.Name + ": not permitted"})
		}
	}
	switch {
	case turn.Spoke || turn.Explained || status != turns.StatusCompleted:
	case r.Blocked:
		t.emitInTurn(&turns.Notice{Kind: turns.NoticeHookBlocked, Text: r.Text})
	case r.Text != "" && r.StructuredOutput == nil:
		t.showText(owner{scope: scope{Turn: turn.ID}}, turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: r.Text})
	}
}

// goOn notes a new root message. An API error before it was not final, then.
func (t *Translator) goOn() {
	turn := t.s.Turn
	if turn.Error != nil {
		t.emitInTurn(&turns.ProviderError{Error: *t.s.Limits.explain(*turn.Error)})
	}
	turn.Error, turn.Marker = nil, false
}

func (t *Translator) interrupt() {
	if t.s.Turn != nil {
		t.s.Turn.Asked = true
	}
	t.emit(&turns.InterruptRequested{})
}
