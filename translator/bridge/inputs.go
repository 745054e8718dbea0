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
	// unanswered holds the inputs that are more than a plan says of them, until their turn ends.
	unanswered map[string]dialect.Input
	// toRepeat is the one among those that a retry may have to send again as it was: the CLI never
	// read it, or it is a slash command that did not complete.
	toRepeat dialect.Input
}

func newInputs() inputs {
	return inputs{used: map[string]bool{}, unanswered: map[string]dialect.Input{}}
}

func (l *inputs) add(in dialect.Input) {
	l.used[in.ID] = true
	if len(in.Files) == 0 && !in.ContextOnly && !in.Mentions {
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
			l.toRepeat = dialect.Input{}
		}
		for _, id := range b.Inputs {
			in := l.unanswered[id]
			command := (&turns.InputAccepted{Text: in.Text, Verbatim: in.Verbatim}).Command()
			if b.Undelivered || command != "" && b.Status != turns.StatusCompleted && len(b.Inputs) == 1 {
				l.toRepeat = in // the last is the one that is retried
			}
			delete(l.unanswered, id)
		}
	}
}

// retryOf returns what to send for a plan, less its id.
func (l *inputs) retryOf(plan retry.Plan) dialect.Input {
	if l.toRepeat.ID == plan.RetryOf {
		return l.toRepeat
	}
	return dialect.Input{Text: plan.Text, Verbatim: plan.Verbatim}
}
