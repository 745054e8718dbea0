package thread

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is the inputs' part of a snapshot. A snapshot is written with nearly every event, so a durable
// thread's has only the id of a large input, which the store has been given once.

// largestInSnapshot is in bytes.
const largestInSnapshot = 256

type savedAccount struct {
	Account
	// RetryOf is set while its attempt is a retry that is under way.
	RetryOf string `json:"retry_of,omitempty"`
}

func (l *ledger) saveLastPrompt() *savedAccount {
	account := l.accounts[l.lastPrompt]
	if account == nil {
		return nil
	}
	saved := &savedAccount{Account: *account}
	if a := l.open[account.Attempt]; a != nil {
		saved.RetryOf = a.retryOf
	}
	return saved
}

// restoreLastPrompt passes over one whose end the translator has reported to somebody else.
func (l *ledger) restoreLastPrompt(saved *savedAccount, state translator.State) {
	if saved == nil || saved.IsUnderWay() && state.Settled {
		return
	}
	l.accounts[saved.Input], l.accounts[saved.Attempt], l.lastPrompt = &saved.Account, &saved.Account, saved.Attempt
	if saved.IsUnderWay() {
		l.open[saved.Attempt] = &attempt{retryOf: saved.RetryOf} // with no id, since its text is not known
	}
	if saved.RetryOf != "" {
		l.accounts[saved.RetryOf] = &saved.Account
	}
}

type savedAttempt struct {
	Input      dialect.Input `json:"input"`
	RetryOf    string        `json:"retry_of,omitempty"`
	AcceptedAt time.Time     `json:"accepted_at"`
	IsSaved    bool          `json:"is_saved,omitempty"`
	IsRunning  bool          `json:"is_running,omitempty"`
}

// saveOpen is in the order of acceptance.
func (l *ledger) saveOpen(onlyDeferred bool) (saved []savedAttempt) {
	for _, a := range slices.SortedFunc(maps.Values(l.open), func(a, b *attempt) int { return a.serial - b.serial }) {
		if a.ID != "" && (a.isDeferred || !onlyDeferred) {
			saved = append(saved, savedAttempt{a.Input, a.retryOf, a.acceptedAt, a.isSaved, l.accounts[a.ID].Stage == Running})
		}
	}
	return saved
}

// restoreOpen follows restoreLastPrompt, and passes over what the translator does not have.
func (l *ledger) restoreOpen(all []savedAttempt, state translator.State) {
	for i, saved := range all {
		in, isDeferred := saved.Input, slices.Contains(state.Deferred, saved.Input.ID)
		isRunning, isRepeated := saved.IsRunning && state.Turn != "", l.open[in.ID] != nil && l.open[in.ID].ID != ""
		if in.ID == "" || isRepeated || !isDeferred && !isRunning && !slices.Contains(state.Pending, in.ID) {
			continue
		}
		a := &attempt{Input: in, retryOf: saved.RetryOf, serial: i - len(all), acceptedAt: saved.AcceptedAt, isSaved: saved.IsSaved}
		if l.open[in.ID] = a; l.accounts[in.ID] == nil {
			command := (&turns.InputAccepted{Text: in.Text, Verbatim: in.Verbatim}).Command()
			l.accounts[in.ID] = &Account{Input: in.ID, Attempt: in.ID, Stage: Queued, Command: command}
		}
		if isDeferred {
			l.lineUp(a)
		} else if isRunning {
			l.accounts[in.ID].Stage, l.running = Running, append(l.running, in.ID)
		}
	}
}

func sizeOf(in dialect.Input) int {
	size := len(in.Text)
	for _, file := range in.Files {
		size += len(file.Data)
	}
	for _, earlier := range in.Earlier {
		size += sizeOf(earlier)
	}
	return size
}

// changeInputs visits each input, and then those that it carries. It changes no list that the thread shares.
func (s *savedSession) changeInputs(change func(*dialect.Input)) {
	var visit func(in *dialect.Input)
	visit = func(in *dialect.Input) {
		change(in)
		in.Earlier = slices.Clone(in.Earlier)
		for i := range in.Earlier {
			visit(&in.Earlier[i])
		}
	}
	visit(&s.ToRepeat)
	for i := range s.Missed {
		visit(&s.Missed[i].Input)
	}
	for i := range s.Open {
		visit(&s.Open[i].Input)
	}
}

// abridge goes by the size too, since an input that is carried may be only a part of the one with its id.
func (t *Thread) abridge(saved *savedSession) {
	saved.changeInputs(func(in *dialect.Input) {
		if size := sizeOf(*in); size > largestInSnapshot && size == t.inputs.storedSizes[in.ID] {
			in.Text, in.Files, in.Earlier = "", nil, nil
			saved.Needs = append(saved.Needs, in.ID)
		}
	})
	saved.Needs = slices.Compact(slices.Sorted(slices.Values(saved.Needs)))
}

// fillIn is the inverse of abridge.
func (t *Thread) fillIn(saved *savedSession) error {
	needed := map[string]dialect.Input{}
	for _, in := range t.config.Inputs {
		if slices.Contains(saved.Needs, in.ID) {
			needed[in.ID], t.inputs.storedSizes[in.ID] = ownCopy(in), sizeOf(in)
		}
	}
	for _, id := range saved.Needs {
		if _, isGiven := needed[id]; !isGiven {
			return fmt.Errorf("%w: %q", ErrMissingInput, id)
		}
	}
	saved.changeInputs(func(in *dialect.Input) {
		if whole, isNeeded := needed[in.ID]; isNeeded && sizeOf(*in) == 0 {
			in.Text, in.Files, in.Earlier = whole.Text, whole.Files, whole.Earlier
		}
	})
	return nil
}

// Needs returns the ids of the inputs that the Session of a snapshot does not hold whole.
func Needs(session json.RawMessage) []string {
	saved, _ := decodeSession(session) // restoring it reports the error
	return saved.Needs
}
