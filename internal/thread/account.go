package thread

import (
	"bytes"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Stage is how far an input has got.
type Stage string

// An input is queued, and then either dropped, or running and ended. A retry makes it queued again.
const (
	Queued  Stage = "queued"
	Running Stage = "running"
	Ended   Stage = "ended"
	Dropped Stage = "dropped"
)

// Account is what has become of an input, over all of its retries.
type Account struct {
	// Input is its id. Attempt is that of its latest retry, or the same. A retry that was dropped does not count.
	Input, Attempt string
	// Stage is that of the attempt. It is empty for an id that the session has not sent.
	Stage Stage
	// Seq is the number of the event that last changed the account.
	Seq int64
	// Command is the name of the slash command that the attempt is, if any.
	Command string

	// Status, Error and Local are those of its latest turn. If it was dropped, Reason says why, and
	// Error is set if that was the CLI's exit.
	Status turns.Status
	Error  *turns.Error
	Local  bool
	Reason string

	// WakeStatus and WakeError are those of a turn after its own that no input started and that went badly.
	// They are also set if the CLI exited before it could pass a background agent's report on.
	WakeStatus turns.Status
	WakeError  *turns.Error
}

// Account returns that of an input or of any of its retries. Do not change its errors.
func (t *Thread) Account(id string) Account {
	if account := t.inputs.accounts[id]; account != nil {
		return *account
	}
	return Account{}
}

// delivery is how near to the CLI a pending input has got. It is zero while the thread keeps its line.
type delivery int

const (
	// released is part of a step, so that after a crash nobody can know whether it was written.
	released delivery = iota + 1
	written
)

// attempt is an input or a retry, until it is dropped or its turn ends.
type attempt struct {
	dialect.Input
	retryOf  string
	delivery delivery
}

// inputs follows each input from its acceptance to its end.
type inputs struct {
	// accounts has every id. An input and its retries share one account.
	accounts map[string]*Account
	open     map[string]*attempt
	latest   string
	// toRepeat is the input that a retry must send again as it was: the CLI never read it, or it is a
	// slash command that did not complete. It is kept only if it is more than a plan says of it.
	toRepeat dialect.Input
	// beforeWake has the inputs of the latest turn that had any.
	beforeWake []string
	// reportOwed says that a background agent has ended, and no turn since.
	reportOwed bool
}

func newInputs() inputs { return inputs{accounts: map[string]*Account{}, open: map[string]*attempt{}} }

func (l *inputs) add(in dialect.Input, retryOf string) {
	in.Files = slices.Clone(in.Files)
	for i := range in.Files {
		in.Files[i].Data = bytes.Clone(in.Files[i].Data) // the caller may reuse its buffer
	}
	account := l.accounts[retryOf]
	if account == nil {
		account, retryOf = &Account{Input: in.ID}, ""
	}
	account.Attempt, account.Stage = in.ID, Queued
	l.accounts[in.ID], l.open[in.ID], l.latest = account, &attempt{Input: in, retryOf: retryOf}, in.ID
}

func (l *inputs) noteDelivery(id string, reached delivery) {
	if a := l.open[id]; a != nil {
		a.delivery = reached
	}
}

// anyQueued reports that some input is in no turn, and has got at least so far.
func (l *inputs) anyQueued(reached delivery) bool {
	for id, a := range l.open {
		if a.delivery >= reached && l.accounts[id].Stage == Queued {
			return true
		}
	}
	return false
}

// commandWithArgument returns the name of the slash command that an open input is, if it has an argument.
func (l *inputs) commandWithArgument(id string) string {
	if a := l.open[id]; a != nil && a.Text != "/"+l.accounts[id].Command {
		return l.accounts[id].Command
	}
	return ""
}

// change passes over the inputs that were sent before the thread was restored.
func (l *inputs) change(e turns.Event, ids []string, apply func(*Account)) {
	for _, id := range ids {
		if account := l.accounts[id]; account != nil {
			apply(account)
			account.Seq = e.Seq
		}
	}
}

func (l *inputs) observe(e turns.Event, atExit bool) {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		l.change(e, []string{b.Input}, func(a *Account) { a.Command = b.Command() })
	case *turns.TurnStarted:
		l.change(e, b.Inputs, func(a *Account) { a.Stage = Running })
	case *turns.InputJoined:
		l.change(e, []string{b.Input}, func(a *Account) { a.Stage = Running })
	case *turns.InputDropped:
		l.change(e, []string{b.Input}, func(a *Account) { l.drop(a, b, atExit) })
		delete(l.open, b.Input)
	case *turns.TurnCompleted:
		l.endTurn(e, b)
	case *turns.TaskCompleted:
		l.reportOwed = l.reportOwed || b.Kind != "command" && !b.Ambient
	case *turns.ProcessExited:
		if l.reportOwed {
			l.wakeWentBadly(e, turns.StatusFailed, exitError(b.Reason))
		}
		l.beforeWake, l.reportOwed = nil, false
	}
}

// drop takes a retry back, as the planner does.
func (l *inputs) drop(account *Account, dropped *turns.InputDropped, atExit bool) {
	if a := l.open[dropped.Input]; a != nil && a.retryOf != "" {
		account.Attempt, account.Stage = a.retryOf, Ended
		return
	}
	account.Stage, account.Reason = Dropped, dropped.Reason
	if atExit {
		account.Error = exitError(dropped.Reason)
	}
}

func (l *inputs) endTurn(e turns.Event, end *turns.TurnCompleted) {
	l.reportOwed = false
	var failure *turns.Error
	if end.Error != nil {
		copied := *end.Error // the event is its reader's to change
		failure = &copied
	}
	if len(end.Inputs) == 0 {
		if end.Status != turns.StatusCompleted {
			l.wakeWentBadly(e, end.Status, failure)
		}
		return
	}
	l.beforeWake = slices.Clone(end.Inputs)
	l.change(e, end.Inputs, func(a *Account) {
		a.Stage, a.Status, a.Error, a.Local, a.WakeStatus, a.WakeError = Ended, end.Status, failure, end.Local, "", nil
	})
	if !end.Local {
		l.toRepeat = dialect.Input{}
	}
	for _, id := range end.Inputs {
		if a := l.open[id]; a != nil && a.mustBeRepeatedAfter(end, l.accounts[id].Command != "") {
			l.toRepeat = a.Input // the last is the one that is retried
		}
		delete(l.open, id)
	}
}

func (a *attempt) mustBeRepeatedAfter(end *turns.TurnCompleted, isCommand bool) bool {
	isMoreThanText := len(a.Files) > 0 || a.ContextOnly || a.Mentions
	isFailedCommand := isCommand && end.Status != turns.StatusCompleted && len(end.Inputs) == 1
	return isMoreThanText && (end.Undelivered || isFailedCommand)
}

func (l *inputs) wakeWentBadly(e turns.Event, status turns.Status, failure *turns.Error) {
	l.change(e, l.beforeWake, func(a *Account) { a.WakeStatus, a.WakeError = status, failure })
	l.beforeWake = nil
}

func exitError(reason string) *turns.Error {
	return &turns.Error{Category: turns.CategoryExited, Message: reason}
}
