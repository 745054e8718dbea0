package thread

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Stage is how far an input has got.
type Stage string

// An input is queued, and then either dropped, or running and ended. A retry makes it queued again, and so does a CLI that puts it back.
const (
	Queued  Stage = "queued"
	Running Stage = "running"
	Ended   Stage = "ended"
	Dropped Stage = "dropped"
)

// Account is what has become of an input, over all of its retries.
type Account struct {
	// Input is its id. Attempt is that of its latest retry, or the same. A retry that was dropped does not count.
	// Inputs that failed together, or one after another, share their retries.
	Input   string `json:"input"`
	Attempt string `json:"attempt"`
	// Stage is that of the attempt. It is empty for an id that the session does not know.
	Stage Stage `json:"stage"`
	// Seq is the number of the event that last changed the account.
	Seq int64 `json:"seq"`
	// Command is the name of the slash command that the attempt is, if any.
	Command string `json:"command,omitempty"`

	// Status, Error and Local are those of its latest turn. If it was dropped, Reason says why, and
	// Error is set if that was the CLI's exit.
	Status turns.Status `json:"status,omitempty"`
	Error  *turns.Error `json:"error,omitempty"`
	Local  bool         `json:"local,omitempty"`
	Reason string       `json:"reason,omitempty"`
	// Blocked says that its turn is a local one because a hook refused it.
	Blocked bool `json:"blocked,omitempty"`

	// WakeStatus and WakeError are set if its turn completed, and then a wake went badly, or the CLI exited
	// before it could pass a background agent's report on. A retry that completes clears them.
	WakeStatus turns.Status `json:"wake_status,omitempty"`
	WakeError  *turns.Error `json:"wake_error,omitempty"`
}

// IsUnderWay reports that it is queued or running.
func (a Account) IsUnderWay() bool { return a.Stage == Queued || a.Stage == Running }

// Account returns that of an input or of any of its retries. Do not change its errors.
func (t *Thread) Account(id string) Account {
	if account := t.inputs.accounts[id]; account != nil {
		return *account
	}
	return Account{}
}

// reach is how near to the CLI a pending input has got. It is zero while the thread keeps its line.
type reach int

const (
	accepted reach = iota
	// released is part of a step, so that after a crash nobody can know whether it was written.
	released
	written
)

// attempt is an input or a retry, until it is dropped or its turn ends.
type attempt struct {
	dialect.Input
	retryOf string
	// serial is its place in the order of acceptance.
	serial     int
	acceptedAt time.Time
	reach      reach
	// isDeferred says that it is in the ledger's line, and isSaved that the mirror has it.
	isDeferred, isSaved bool
	// hasWaited says that it has been deferred or has waited for a slot, and isGivingWay that it is a retry which is being withdrawn.
	hasWaited, isGivingWay bool
	// carried is what the model had missed, and its line has in front or says again.
	carried []lost
	// alsoFor maps the other inputs whose work a retry goes on with to their attempts before it.
	alsoFor map[string]string
}

// ledger follows each input from its acceptance to its end.
type ledger struct {
	// accounts has every id. An input and its retries share one account.
	accounts map[string]*Account
	open     map[string]*attempt
	// storedSizes has the size of each input that the store has whole.
	storedSizes map[string]int
	// latest is the id that was accepted last, and lastPrompt the last that is no slash command.
	latest, lastPrompt string
	// running has the ids of the open turn's inputs, oldest first, and deferred of those that no CLI has, in their line.
	running, deferred []string
	// hookStopped says that a hook has stopped the open turn, or its prompt.
	hookStopped bool
	// toRepeat is the input that a retry must send again as it was, if it is more than a plan says of it.
	toRepeat dialect.Input
	// beforeWake has the inputs of the latest turn that had any, if it completed.
	beforeWake []string
	// unfinished has the inputs whose work the next retry goes on with.
	unfinished []string
	// reportOwed says that a background agent has ended, and no turn since.
	reportOwed bool
}

func newLedger() ledger {
	return ledger{accounts: map[string]*Account{}, open: map[string]*attempt{}, storedSizes: map[string]int{}}
}

func (l *ledger) add(in dialect.Input, retryOf string) *attempt {
	a := &attempt{Input: ownCopy(in), retryOf: retryOf, serial: len(l.accounts)}
	account := l.accounts[retryOf]
	if account == nil {
		account = &Account{Input: in.ID}
	}
	account.Attempt, account.Stage = in.ID, Queued
	l.accounts[in.ID], l.open[in.ID], l.latest = account, a, in.ID
	if account.Input == in.ID {
		return a
	}
	a.alsoFor = map[string]string{}
	for _, id := range l.unfinished {
		if other := l.accounts[id]; other != nil && other.Stage == Ended {
			a.alsoFor[other.Input] = other.Attempt
			other.Attempt, other.Stage = in.ID, Queued
		}
	}
	return a
}

// ownCopy lets the caller reuse its buffers.
func ownCopy(in dialect.Input) dialect.Input {
	in.Files, in.Earlier = slices.Clone(in.Files), slices.Clone(in.Earlier)
	for i := range in.Files {
		in.Files[i].Data = bytes.Clone(in.Files[i].Data)
	}
	for i := range in.Earlier {
		in.Earlier[i] = ownCopy(in.Earlier[i])
	}
	return in
}

func (l *ledger) noteReach(id string, reached reach) {
	if a := l.open[id]; a != nil {
		a.reach = reached
	}
}

// retryIsQueued reports that some retry is in no turn, is not deferred, and has got at least so far.
func (l *ledger) retryIsQueued(reached reach) bool {
	for id, a := range l.open {
		if a.retryOf != "" && !a.isDeferred && a.reach >= reached && l.accounts[id].Stage == Queued {
			return true
		}
	}
	return false
}

func (l *ledger) clearIsUnderWay() bool {
	for id, a := range l.open {
		if dialect.ClearsContext(l.accounts[id].Command) && !a.isDeferred {
			return true
		}
	}
	return false
}

// commandWithArgument returns the name of the slash command that an open input is, if it has an argument.
func (l *ledger) commandWithArgument(id string) (command, argument string) {
	if a := l.open[id]; a != nil && a.Text != "/"+l.accounts[id].Command {
		command = l.accounts[id].Command
		return command, strings.TrimSpace(strings.TrimPrefix(a.Text, "/"+command))
	}
	return "", ""
}

// change passes over the inputs that were sent before the thread was restored.
func (l *ledger) change(e turns.Event, ids []string, apply func(*Account)) {
	for _, id := range l.withOthers(ids) {
		if account := l.accounts[id]; account != nil {
			apply(account)
			account.Seq = e.Seq
		}
	}
}

// withOthers adds the inputs that a retry among them is also for.
func (l *ledger) withOthers(ids []string) []string {
	all := slices.Clone(ids)
	for _, id := range ids {
		if a := l.open[id]; a != nil {
			all = append(all, slices.Sorted(maps.Keys(a.alsoFor))...)
		}
	}
	return all
}

// observe is told whether the CLI is gone, since that is then why an input is dropped, and whether a retry was owed before the event.
func (l *ledger) observe(e turns.Event, atExit, wasOwed bool) {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		command := b.Command()
		if account := l.accounts[b.Input]; account != nil {
			account.Command = command
		}
		l.change(e, []string{b.Input}, func(*Account) {})
		if command == "" && !slices.Contains(l.deferred, b.Input) {
			l.lastPrompt = b.Input
		}
	case *turns.TurnStarted:
		l.running, l.hookStopped = slices.Clone(b.Inputs), false
		l.change(e, b.Inputs, func(a *Account) { a.Stage = Running })
	case *turns.InputJoined:
		l.running = append(l.running, b.Input)
		l.change(e, []string{b.Input}, func(a *Account) { a.Stage = Running })
	case *turns.Notice:
		l.hookStopped = l.hookStopped || b.Kind == turns.NoticeHookBlocked
	case *turns.InputDropped:
		l.change(e, []string{b.Input}, func(a *Account) { l.drop(a, b, atExit) })
		l.leaveLine(b.Input)
		delete(l.open, b.Input)
	case *turns.TurnCompleted:
		l.noteUnfinished(b, wasOwed)
		l.endTurn(e, b)
	case *turns.TaskCompleted:
		l.reportOwed = l.reportOwed || isAgent(b.TaskInfo)
	case *turns.ProcessExited:
		if l.reportOwed {
			l.wakeWentBadly(e, turns.StatusFailed, exitError(b.Reason))
		}
		l.beforeWake, l.reportOwed = nil, false
	}
}

// drop takes a retry back, as the planner does.
func (l *ledger) drop(account *Account, dropped *turns.InputDropped, atExit bool) {
	if a := l.open[dropped.Input]; a != nil && a.retryOf != "" && account.Input != dropped.Input {
		account.Attempt, account.Stage = cmp.Or(a.alsoFor[account.Input], a.retryOf), Ended
		return
	}
	account.Stage, account.Reason = Dropped, dropped.Reason
	if atExit {
		account.Error = exitError(dropped.Reason)
	}
}

func (l *ledger) endTurn(e turns.Event, end *turns.TurnCompleted) {
	l.running = nil
	l.change(e, end.Requeued, func(a *Account) { a.Stage = Queued })
	if len(end.Inputs) == 0 && len(end.Requeued) > 0 {
		return
	}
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
	switch {
	case end.Status != turns.StatusCompleted:
		l.beforeWake = nil
	case !end.Local || l.beforeWake == nil:
		l.beforeWake = l.withOthers(end.Inputs)
	}
	l.change(e, end.Inputs, func(a *Account) {
		a.Stage, a.Status, a.Error, a.Local, a.WakeStatus, a.WakeError = Ended, end.Status, failure, end.Local, "", nil
		a.Blocked = end.Local && l.hookStopped
	})
	for _, id := range end.Inputs {
		delete(l.open, id)
	}
}

// noteUnfinished follows the planner: a turn that goes badly adds to the work whose retry was owed, or else
// takes its place. A command or a note that is no retry leaves that work as it is.
func (l *ledger) noteUnfinished(end *turns.TurnCompleted, wasOwed bool) {
	isAside := len(end.Inputs)+len(end.Requeued) > 0 && !slices.ContainsFunc(end.Inputs, func(id string) bool {
		a := l.open[id]
		return a == nil || a.IsPrompt() || a.retryOf != ""
	})
	if end.Local || isAside && (wasOwed || end.Status == turns.StatusCompleted) {
		return
	}
	if !wasOwed || end.Status == turns.StatusCompleted {
		l.unfinished = nil
	}
	switch {
	case end.Status == turns.StatusCompleted:
	case len(end.Inputs) == 0:
		l.unfinished = append(l.unfinished, l.beforeWake...)
	default:
		l.unfinished = append(l.unfinished, l.withOthers(end.Inputs)...)
	}
}

func (l *ledger) wakeWentBadly(e turns.Event, status turns.Status, failure *turns.Error) {
	l.change(e, l.beforeWake, func(a *Account) { a.WakeStatus, a.WakeError = status, failure })
	l.beforeWake = nil
}

func isAgent(task turns.TaskInfo) bool { return task.Kind != "command" && !task.Ambient }

func exitError(reason string) *turns.Error {
	return &turns.Error{Category: turns.CategoryExited, Message: reason}
}
