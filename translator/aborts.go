package translator

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has what happens at the prompt hook, which the CLI calls before each cycle. A wake can be held
// there, and an abort there makes the CLI put the cycle back, or erase it.

// HookCalled reports the call of a hook that the host answers by itself, in place of [Translator.Received].
// It opens no request. A prompt hook's call can show that the turn before it is over.
func (t *Translator) HookCalled(call *dialect.HookRequest) []turns.Event {
	t.hookCalled(call)
	return t.events.Flush()
}

func (t *Translator) hookCalled(call *dialect.HookRequest) {
	if call.IsForPrompt() {
		t.endIfPutBack(t.tracker.WasPutBack())
		t.tracker.NotePromptHook(clean(call.Prompt))
	}
}

// MayHoldWake says how to answer a call of [dialect.HoldHook], once [Translator.HookCalled] has
// had it. It reports true only if the call is surely for a wake that would be suppressed. In any doubt
// it reports false, since to hold a person's prompt is far worse than to pay for a wake.
//
// That takes a CLI that prints lifecycle lines, and a uuid on every input of the process.
func (t *Translator) MayHoldWake() bool {
	return !t.gate.MayStartTurn(turns.InitiatorProvider) && t.tracker.NextCycleIsWake()
}

// HasStarted reports that the CLI has said it took an input from its queue. In mid-turn the
// input is still pending then, until the next output shows that it has joined.
func (t *Translator) HasStarted(inputID string) bool { return t.tracker.HasStarted(inputID) }

// endIfPutBack ends a cycle that will have no result. Its inputs are pending again.
func (t *Translator) endIfPutBack(wasPutBack bool) {
	if !wasPutBack {
		return
	}
	if requeued := t.tracker.PutBack(); t.tracker.Turn() != nil {
		t.endTurn(outcome.Ending{Aborted: true, Requeued: requeued})
	}
}

// reportErasedWake tells the host, in drain too, since only the host can give the model that news now.
func (t *Translator) reportErasedWake(r *dialect.Result) {
	if r.Erased && t.tracker.RunsWake() {
		t.out().EmitInTurn(&turns.Notice{Kind: turns.NoticeErased, Text: t.tracker.News()})
	}
}
