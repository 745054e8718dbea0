package thread

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// Snapshot is a thread's whole state, as of the event Seq: that of its translator, of its planner, and its own.
type Snapshot struct {
	Seq        int64           `json:"seq"`
	Translator []byte          `json:"translator"`
	Retry      json.RawMessage `json:"retry,omitempty"`
	Session    json.RawMessage `json:"session,omitempty"`
}

// Parts is a snapshot that has been read. The zero value is a new thread with no retries.
type Parts struct {
	Translator *translator.Translator
	Planner    *retry.Planner
	Saved      json.RawMessage
}

const sessionFormat = 1

// savedSession is the Session of a snapshot.
type savedSession struct {
	Format      int                `json:"format"`
	Calls       []savedCall        `json:"calls,omitempty"`
	Grants      []turns.Suggestion `json:"grants,omitempty"`
	FollowsMode bool               `json:"follows_mode,omitempty"`
	LastMode    string             `json:"last_mode,omitempty"`
	ToRepeat    dialect.Input      `json:"undelivered,omitzero"` // the key is part of the format
	// Missed goes in front of the next prompt, and Deferred has the inputs for "later" that no CLI has had.
	Missed   []lost          `json:"missed,omitempty"`
	Deferred []dialect.Input `json:"deferred,omitempty"`
	// LastPrompt is the account of the input that a retry is most likely for.
	LastPrompt *savedAccount `json:"last_prompt,omitempty"`
	// ConversationGone says that the CLI could not find the translator's session.
	ConversationGone bool `json:"conversation_gone,omitempty"`
	// Resume is the one that was asked for, until the CLI has saved it.
	Resume Resume `json:"resume,omitzero"`

	// HasCLI says that one ran, or waited for its slot.
	HasCLI bool `json:"has_cli,omitempty"`
	// MayHaveSent says that a retry which was in no turn yet may have reached it.
	MayHaveSent bool `json:"may_have_sent,omitempty"`
	ExpectsWake bool `json:"expects_wake,omitempty"`
}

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

func (l *ledger) restoreDeferred(inputs []dialect.Input, state translator.State) {
	for _, in := range inputs {
		if slices.Contains(state.Deferred, in.ID) && !slices.Contains(l.deferred, in.ID) {
			l.add(in, "")
			l.accounts[in.ID].Command = (&turns.InputAccepted{Text: in.Text, Verbatim: in.Verbatim}).Command()
			l.deferred = append(l.deferred, in.ID)
		}
	}
}

type savedCall struct {
	Subtype string          `json:"subtype"`
	Fields  json.RawMessage `json:"fields,omitempty"`
}

// Snapshot is as of the latest step.
func (t *Thread) Snapshot() Snapshot {
	snapshot := Snapshot{Seq: t.tr.State().Seq, Translator: t.tr.Snapshot(), Session: t.saveSession()}
	if t.planner != nil {
		snapshot.Retry, _ = t.planner.MarshalJSON() // the dialect lets in no time that JSON cannot hold
	}
	return snapshot
}

// Parts is for handing the thread over to a new one. Do not use this one afterwards.
func (t *Thread) Parts() Parts {
	return Parts{Translator: t.tr, Planner: t.planner, Saved: t.saveSession()}
}

func (t *Thread) saveSession() json.RawMessage {
	saved := savedSession{
		Format: sessionFormat, Grants: t.settings.grants, FollowsMode: t.settings.followsMode, LastMode: t.settings.lastMode,
		ToRepeat: t.inputs.toRepeat, LastPrompt: t.inputs.saveLastPrompt(),
		Missed:           t.missed.toSave(&t.inputs, t.tr.State().Pending, t.now),
		ConversationGone: t.conversation.isGone(), Resume: t.conversation.unsavedResume(),
		HasCLI: t.cli != nil, MayHaveSent: t.inputs.retryIsQueued(released), ExpectsWake: t.wake.expected,
	}
	for _, id := range t.inputs.deferred {
		saved.Deferred = append(saved.Deferred, t.inputs.open[id].Input)
	}
	for _, call := range t.settings.calls {
		saved.Calls = append(saved.Calls, savedCall(call))
	}
	data, _ := json.Marshal(saved) // each call has been encoded before
	return data
}

func decodeSession(data json.RawMessage) (saved savedSession, err error) {
	if len(data) == 0 {
		return saved, nil
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return savedSession{}, fmt.Errorf("the saved session: %w", err)
	}
	if saved.Format != sessionFormat {
		return savedSession{}, fmt.Errorf("the saved session has format %d, and this release reads format %d", saved.Format, sessionFormat)
	}
	return saved, nil
}

func (t *Thread) restore(saved savedSession) (err error) {
	resume := cmp.Or(t.config.Resume, saved.Resume)
	t.conversation, err = newConversation(t.config.Args, resume, t.tr.State().SessionID)
	if saved.ConversationGone && resume == (Resume{}) {
		t.conversation.startAfresh()
	}
	for _, call := range saved.Calls {
		t.settings.remember(dialect.Call(call))
	}
	t.settings.grants, t.settings.followsMode, t.settings.lastMode = saved.Grants, saved.FollowsMode, saved.LastMode
	t.inputs.toRepeat, t.hadCLI, t.wake.expected = saved.ToRepeat, saved.HasCLI, saved.ExpectsWake
	t.inputs.restoreLastPrompt(saved.LastPrompt, t.tr.State())
	t.inputs.restoreDeferred(saved.Deferred, t.tr.State())
	if t.config.Resume == (Resume{}) { // or else it was missed in another conversation
		t.missed.lost = saved.Missed
	}
	if saved.MayHaveSent {
		t.CancelRetry() // a retry that is dropped brings its plan back, and this one may have run
	}
	return err
}

// CatchUp takes the deltas that were stored after the snapshot that the thread was restored from.
func (t *Thread) CatchUp(deltas []turns.Event) error { return t.tr.CatchUp(deltas) }
