package thread

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// Snapshot is a thread's whole state. bridge.Snapshot, which is the same, says what each field holds.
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
	// ConversationGone says that the CLI could not find the translator's session.
	ConversationGone bool `json:"conversation_gone,omitempty"`
	// Resume is the one that was asked for, until the CLI has saved it.
	Resume Resume `json:"resume,omitzero"`

	// HasCLI says that one ran, or waited for its slot.
	HasCLI bool `json:"has_cli,omitempty"`
	// MayHaveSent says that an input which was in no turn yet may have reached it.
	MayHaveSent bool `json:"may_have_sent,omitempty"`
	ExpectsWake bool `json:"expects_wake,omitempty"`
}

type savedCall struct {
	Subtype string          `json:"subtype"`
	Fields  json.RawMessage `json:"fields,omitempty"`
}

// Snapshot is as of the latest step.
func (t *Thread) Snapshot() Snapshot {
	snapshot := Snapshot{Seq: t.tr.State().Seq, Translator: t.tr.Snapshot(), Session: t.Parts().Saved}
	if t.planner != nil {
		snapshot.Retry, _ = t.planner.MarshalJSON() // the dialect lets in no time that JSON cannot hold
	}
	return snapshot
}

// Parts is for handing the thread over to a new one. Do not use this one afterwards.
func (t *Thread) Parts() Parts {
	saved := savedSession{
		Format: sessionFormat, Grants: t.settings.grants, FollowsMode: t.settings.followsMode, LastMode: t.settings.lastMode,
		ToRepeat: t.inputs.toRepeat, ConversationGone: t.conversation.isGone(), Resume: t.conversation.unsavedResume(),
		HasCLI: t.cli != nil, MayHaveSent: t.inputs.anyQueued(released), ExpectsWake: t.wake.expected,
	}
	for _, call := range t.settings.calls {
		saved.Calls = append(saved.Calls, savedCall(call))
	}
	data, _ := json.Marshal(saved) // each call has been encoded before
	return Parts{Translator: t.tr, Planner: t.planner, Saved: data}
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
	if saved.MayHaveSent {
		t.CancelRetry() // a retry that is dropped brings its plan back, and this one may have run
	}
	return err
}

var errHostStopped = errors.New("its host stopped")

// CatchUp takes the deltas that were stored after the snapshot that the thread was restored from.
func (t *Thread) CatchUp(deltas []turns.Event) error { return t.tr.CatchUp(deltas) }

// CloseWhatWasCut ends all that was open, if the thread was restored from a moment at which a CLI ran.
func (t *Thread) CloseWhatWasCut() {
	if state := t.tr.State(); !t.hadCLI && state.Settled && !state.BackgroundRuns {
		return
	}
	events := t.tr.Exited(errHostStopped)
	for i := range events {
		events[i].At = t.stamp()
	}
	t.emit(Entry{Events: events})
	t.hadCLI, t.step.NeedsSnapshot = false, true
}
