package thread

import (
	"cmp"
	"encoding/json"
	"fmt"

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

// HasResume is [Thread.HasResume] as of the snapshot.
func (s Snapshot) HasResume() bool {
	saved, err := decodeSession(s.Session)
	return err == nil && saved.Resume != Resume{}
}

// Parts is a snapshot that has been read. The zero value is a new thread with no retries.
type Parts struct {
	Translator *translator.Translator
	Planner    *retry.Planner
	Saved      json.RawMessage
	// Inputs are those that Saved [Needs].
	Inputs []dialect.Input
}

// sessionFormat 1 had every input whole, and none that was under way.
const sessionFormat = 2

// savedSession is the Session of a snapshot.
type savedSession struct {
	Format      int                `json:"format"`
	Preset      Settings           `json:"preset,omitzero"`
	Calls       []savedCall        `json:"calls,omitempty"`
	Grants      []turns.Suggestion `json:"grants,omitempty"`
	FollowsMode bool               `json:"follows_mode,omitempty"`
	LastMode    string             `json:"last_mode,omitempty"`
	ToRepeat    dialect.Input      `json:"undelivered,omitzero"` // the key is part of the format
	// Missed goes in front of the next prompt. Open has the inputs that are deferred, and in a durable thread all that are under way.
	Missed []lost         `json:"missed,omitempty"`
	Open   []savedAttempt `json:"open,omitempty"`
	// Needs lists the inputs of which those three have only the id.
	Needs []string `json:"needs,omitempty"`
	// LastPrompt is the account of the input that a retry is most likely for.
	LastPrompt *savedAccount `json:"last_prompt,omitempty"`
	// ConversationGone says that the CLI could not find the translator's session.
	ConversationGone bool `json:"conversation_gone,omitempty"`
	// Resume is the one that was asked for, until the CLI has saved it.
	Resume Resume `json:"resume,omitzero"`

	FailedStarts failedStarts `json:"failed_starts,omitzero"`
	savedCLI
	// MayHaveSent says that a retry which was in no turn yet may have reached the CLI.
	MayHaveSent bool `json:"may_have_sent,omitempty"`
	ExpectsWake bool `json:"expects_wake,omitempty"`
}

type savedCLI struct {
	// HasCLI says that one ran, or waited for its slot.
	HasCLI bool `json:"has_cli,omitempty"`
	// MayBlame says that its end would count against its first pending input, and IsUnborn that it had saved no conversation yet.
	MayBlame bool `json:"may_blame,omitempty"`
	IsUnborn bool `json:"is_unborn,omitempty"`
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

// Parts is for handing a thread that has accepted no input over to a new one. Do not use this one afterwards.
func (t *Thread) Parts() Parts {
	return Parts{Translator: t.tr, Planner: t.planner, Saved: t.saveSession(), Inputs: t.config.Inputs}
}

func (t *Thread) saveSession() json.RawMessage {
	saved := savedSession{
		Format: sessionFormat, Preset: t.settings.preset, Grants: t.settings.grants, FollowsMode: t.settings.followsMode, LastMode: t.settings.lastMode,
		ToRepeat: t.inputs.toRepeat, LastPrompt: t.inputs.saveLastPrompt(), Open: t.inputs.saveOpen(!t.isDurable()),
		Missed:           t.missed.toSave(&t.inputs, t.tr.State().Pending, t.now),
		ConversationGone: t.conversation.isGone(), Resume: t.conversation.unsavedResume(),
		MayHaveSent: t.inputs.retryIsQueued(released), ExpectsWake: t.wake.expected, FailedStarts: t.failedStarts,
	}
	if t.cli != nil {
		saved.savedCLI = savedCLI{HasCLI: true, MayBlame: t.cli.mayBeBlamed(), IsUnborn: t.isUnborn(t.cli, saved.Missed)}
	}
	t.abridge(&saved)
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
	if saved.Format < 1 || saved.Format > sessionFormat {
		return savedSession{}, fmt.Errorf("the saved session has format %d, and this release reads up to format %d", saved.Format, sessionFormat)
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
	t.settings.preset, t.inputs.toRepeat, t.cut, t.wake.expected = saved.Preset, saved.ToRepeat, saved.savedCLI, saved.ExpectsWake
	t.failedStarts = saved.FailedStarts
	t.inputs.restoreLastPrompt(saved.LastPrompt, t.tr.State())
	t.inputs.restoreOpen(saved.Open, t.tr.State())
	if t.config.Resume == (Resume{}) { // or else it was missed in another conversation
		t.missed.lost = saved.Missed
	}
	if sendsItAgain := t.isDurable() && len(saved.Open) > 0; saved.MayHaveSent && !sendsItAgain {
		t.CancelRetry() // a retry that is dropped brings its plan back, and this one may have run
	}
	return err
}

// CatchUp takes the deltas that were stored after the snapshot that the thread was restored from.
func (t *Thread) CatchUp(deltas []turns.Event) error { return t.tr.CatchUp(deltas) }
