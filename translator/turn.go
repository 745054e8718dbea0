package translator

import (
	"slices"
	"strconv"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

const turnPrefix = "t"

func turnName(n int64) string { return turnPrefix + strconv.FormatInt(n, 10) }

// turn is the open turn. The methods below may be called on nil, between turns.
type turn struct {
	id     string
	inputs table[input]
	claim  claim
	// interruptSent says that the host sent an interrupt during the turn.
	interruptSent bool
	seen          seen
}

// seen is the evidence for a turn's outcome. Rule 6 forgets it.
type seen struct {
	// rootMessage says that a whole root message came, from a model or the CLI.
	rootMessage bool
	modelOutput bool
	// apiError or interruptMark is set while the last root message is the CLI's
	// report of an API error, or its mark of an interrupt.
	apiError      *turns.Error
	interruptMark bool
	// rejection is the turn's latest word on limits, if that is a hard rejection.
	rejection     *turns.Error
	sideCall      sideCall
	sideCallError *turns.Error
	checkpoint    string
	// lastText is the digest of the last root text, which the turn's own result repeats.
	lastText uint32
	// silenceExplained says that a notice has told why there is no answer, and hookNoticed
	// that it was a hook's.
	silenceExplained, hookNoticed bool
	// fallbackTo is the model that a message has announced, until the CLI says the same.
	fallbackTo string
	// knownDenials holds the calls whose permission was asked for or noticed, so
	// that the result's list of denials does not report them again.
	knownDenials map[string]bool
}

func (u *turn) holdsAny(ids ...string) bool {
	return u != nil && slices.ContainsFunc(ids, func(id string) bool { return u.inputs.get(id) != nil })
}

func (u *turn) hasInputs() bool { return u != nil && u.inputs.len() > 0 }

// onlyHolds reports that the turn has inputs, and that all of them match.
func (u *turn) onlyHolds(match func(*input) bool) bool {
	return u.hasInputs() && u.inputs.first(func(in *input) bool { return !match(in) }) == nil
}

func (u *turn) holdsKind(kind inputKind) bool {
	return u != nil && u.inputs.first(func(in *input) bool { return in.kind == kind }) != nil
}

func (u *turn) begun() bool { return u != nil && u.claim.begun() }

func (u *turn) moveClaim(move claimMove) {
	if u != nil {
		u.claim = u.claim.after(move)
	}
}

func (u *turn) noteKnownDenial(callID string) {
	if u == nil || callID == "" || len(u.seen.knownDenials) >= maxOpen {
		return
	}
	if u.seen.knownDenials == nil {
		u.seen.knownDenials = map[string]bool{}
	}
	u.seen.knownDenials[callID] = true
}

// emitInTurn falls back on the thread if no turn is open.
func (t *Translator) emitInTurn(body turns.Body) { t.out.emitIn(t.turnScope(), body) }

// startTurn is the only way in which a turn starts. Without inputs it asks the
// gate, and starts none if that is closed.
func (t *Translator) startTurn(inputIDs []string, c claim) {
	initiator := turns.InitiatorInput
	if len(inputIDs) == 0 {
		if t.gate.closed() {
			return
		}
		initiator = turns.InitiatorProvider
	}
	t.turnCount++
	t.openTurn(turnName(t.turnCount), c, inputIDs)
	t.emitInTurn(&turns.TurnStarted{Initiator: initiator, Inputs: inputIDs})
	t.announceHeldTasks()
	t.plan.showUnshown(&t.out, t.turnScope())
}

// endTurn is the only way in which a turn ends.
func (t *Translator) endTurn(end ending) {
	t.turn.markSkills(t.session.Catalog)
	status, failure := t.turn.outcome(end)
	if status == turns.StatusCompleted {
		if failure = t.settleSchema(end); failure != nil {
			status = turns.StatusFailed
		}
	}
	done := &turns.TurnCompleted{Status: status, Inputs: t.turn.inputs.keys(), Checkpoint: t.turn.seen.checkpoint}
	if failure != nil {
		done.Error = t.limits.explain(*failure)
	}
	done.Undelivered = end.undelivered && status != turns.StatusCompleted && len(done.Inputs) > 0
	done.Local = status == turns.StatusCompleted && t.turn.calledNoModel(end)
	if done.Local && t.turn.clearsWithNoReset() {
		t.showCleared(nil)
	}
	t.closeTurnItems()
	t.closeEndedTasks()
	if r := end.result; r != nil {
		t.showResult(r, status)
		done.Cost, done.StructuredOutput = t.spend(r.Totals, onShownWork), r.StructuredOutput
		if !end.ofEarlierCycle {
			done.Usage = r.Usage
		}
	}
	done.RunningTasks = t.tasks.running()
	t.emitInTurn(done)
	t.closeTurn(done)
}

func (t *Translator) closeTurnItems() {
	t.stream.closeFrom(&t.out, t.turnScope(), 0, turns.StatusInterrupted)
	t.stream = stream{}
	t.closeItems(t.turnScope())
}

// showResult shows what only the result says. With --output-format json that is
// the whole answer, and older CLIs report denied calls nowhere else.
func (t *Translator) showResult(r *dialect.Result, status turns.Status) {
	seen := &t.turn.seen
	for _, call := range r.Denied {
		if !seen.knownDenials[call.CallID] {
			t.emitInTurn(&turns.Notice{Kind: turns.NoticePermissionDenied, Text: call.Name + ": not permitted"})
		}
	}
	switch {
	case t.turn.hasShownOutput() || status != turns.StatusCompleted || r.Blocked:
	case r.Text != "" && r.StructuredOutput == nil:
		t.items.showText(&t.out, owner{scope: t.turnScope()}, turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: r.Text})
	}
	switch {
	case seen.hookNoticed:
	case r.Blocked:
		t.emitInTurn(&turns.Notice{Kind: turns.NoticeHookBlocked, Text: r.Text})
	case r.HookStop != "":
		t.emitInTurn(&turns.Notice{Kind: turns.NoticeHookBlocked, Text: r.HookStop})
	}
}

// demoteLastError is for a new root message. It shows that an API error or an
// interrupt before it did not end the turn.
func (t *Translator) demoteLastError() {
	seen := &t.turn.seen
	if seen.apiError != nil {
		t.emitInTurn(&turns.ProviderError{Error: *t.limits.explain(*seen.apiError)})
	}
	seen.apiError, seen.interruptMark = nil, false
}
