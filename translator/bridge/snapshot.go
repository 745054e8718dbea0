package bridge

import (
	"encoding/json"
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Snapshot is all that a host has to store to go on after its own restart.
type Snapshot struct {
	// Seq is the number of the last event that it covers. That one may not have been read yet.
	Seq int64 `json:"seq"`
	// Translator is for [translator.Restore].
	Translator []byte `json:"translator"`
	// Retry is the planner's JSON, or nil without [Options.Retry].
	Retry json.RawMessage `json:"retry,omitempty"`
	// Session is for [Options.Saved]. It holds what calls and answers have set, and an input
	// that its retry must send again whole, with its files.
	Session json.RawMessage `json:"session,omitempty"`
}

// Snapshot returns all of its parts as of one moment.
func (s *Session) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := Snapshot{Seq: s.thread.tr.State().Seq, Translator: s.thread.tr.Snapshot(), Session: s.thread.save()}
	if s.opts.Retry != nil {
		snapshot.Retry, _ = s.opts.Retry.MarshalJSON() // the dialect lets in no time that JSON cannot hold
	}
	return snapshot
}

const savedFormat = 1

type savedSession struct {
	Format      int                `json:"format"`
	Calls       []savedCall        `json:"calls,omitempty"`
	Grants      []turns.Suggestion `json:"grants,omitempty"`
	FollowsMode bool               `json:"follows_mode,omitempty"`
	LastMode    string             `json:"last_mode,omitempty"`
	ToRepeat    dialect.Input      `json:"undelivered,omitzero"` // the key is part of the format
	// ConversationGone says that the CLI could not find the translator's session.
	ConversationGone bool `json:"conversation_gone,omitempty"`
}

type savedCall struct {
	Subtype string          `json:"subtype"`
	Fields  json.RawMessage `json:"fields,omitempty"`
}

func (t *thread) save() json.RawMessage {
	saved := savedSession{
		Format: savedFormat, Grants: t.settings.grants, FollowsMode: t.settings.followsMode, LastMode: t.settings.lastMode,
		ToRepeat: t.inputs.toRepeat, ConversationGone: t.conversation.isGone(),
	}
	for _, call := range t.settings.calls {
		saved.Calls = append(saved.Calls, savedCall(call))
	}
	data, _ := json.Marshal(saved) // each call has been encoded before
	return data
}

func (t *thread) load(data json.RawMessage) error {
	if len(data) == 0 {
		return nil
	}
	var saved savedSession
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("the saved session: %w", err)
	}
	if saved.Format != savedFormat {
		return fmt.Errorf("the saved session has format %d, and this release reads format %d", saved.Format, savedFormat)
	}
	for _, call := range saved.Calls {
		t.settings.remember(dialect.Call(call))
	}
	t.settings.grants, t.settings.followsMode, t.settings.lastMode = saved.Grants, saved.FollowsMode, saved.LastMode
	t.inputs.toRepeat = saved.ToRepeat
	if saved.ConversationGone && t.opts.Resume == (Resume{}) {
		t.conversation.startAfresh()
	}
	return nil
}
