package bridge

import (
	"bytes"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// inputs is the ledger of what a session has sent, as far as events do not hold it.
type inputs struct {
	// used holds every id, since the CLI ignores one that it has seen.
	used map[string]bool
	// unanswered holds the inputs that have files or ask nothing, until their turn ends. One that
	// the CLI never read then becomes undelivered, so that its retry can be the same again.
	unanswered  map[string]dialect.Input
	undelivered dialect.Input
}

func newInputs() inputs {
	return inputs{used: map[string]bool{}, unanswered: map[string]dialect.Input{}}
}

func (l *inputs) add(in dialect.Input) {
	l.used[in.ID] = true
	if len(in.Files) == 0 && !in.ContextOnly {
		return
	}
	in.Files = slices.Clone(in.Files)
	for i := range in.Files {
		in.Files[i].Data = bytes.Clone(in.Files[i].Data) // the caller may reuse its buffer
	}
	l.unanswered[in.ID] = in
}

func (l *inputs) observe(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.InputDropped:
		delete(l.unanswered, b.Input)
	case *turns.TurnCompleted:
		if len(b.Inputs) > 0 && !b.Local {
			l.undelivered = dialect.Input{}
		}
		for _, id := range b.Inputs {
			if b.Undelivered {
				l.undelivered = l.unanswered[id] // the last is the one that is retried
			}
			delete(l.unanswered, id)
		}
	}
}

// retryOf returns what to send for a plan, less its id.
func (l *inputs) retryOf(plan retry.Plan) dialect.Input {
	if l.undelivered.ID == plan.RetryOf {
		return l.undelivered
	}
	return dialect.Input{Text: plan.Text, Verbatim: plan.Verbatim}
}
