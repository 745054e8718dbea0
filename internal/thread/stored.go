package thread

import (
	"encoding/json"
	"fmt"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns/retry"
)

const storedFormat = 2

// stored is a snapshot as a database has it.
type stored struct {
	Format int `json:"format"`
	Snapshot
}

// storedFormat1 kept beside the snapshot what is now in its Session.
type storedFormat1 struct {
	Bridge Snapshot `json:"bridge"`
	Resume Resume   `json:"resume"`
	Closed bool     `json:"closed"`
	// Unsent says that the pending inputs were waiting for a slot.
	Unsent bool `json:"unsent"`
}

// Encode returns the snapshot for a database.
func (s Snapshot) Encode() []byte {
	data, _ := json.Marshal(stored{storedFormat, s}) // its parts are bytes and valid JSON
	return data
}

// Decode reads what [Snapshot.Encode] of any release wrote. Nil is a new thread. The planner has no options yet.
func Decode(data []byte) (parts Parts, err error) {
	parts.Planner = new(retry.Planner)
	if data == nil {
		return parts, nil
	}
	var s stored
	err = json.Unmarshal(data, &s)
	if s.Format > storedFormat {
		return parts, fmt.Errorf("%w: it has format %d, and this one reads up to %d", translator.ErrNewerSnapshot, s.Format, storedFormat)
	}
	var old storedFormat1
	if err == nil && s.Format < storedFormat {
		err = json.Unmarshal(data, &old)
		s.Snapshot = old.Bridge
	}
	if err != nil {
		return parts, fmt.Errorf("%w: %w", translator.ErrDamagedSnapshot, err)
	}
	if parts.Translator, err = translator.Restore(s.Translator, translator.Options{}); err != nil {
		return parts, err
	}
	if parts.Saved = s.Session; s.Format < storedFormat {
		if parts.Saved, err = old.session(parts.Translator.State()); err != nil {
			return parts, err
		}
	}
	return parts, parts.Planner.UnmarshalJSON(s.Retry)
}

func (old storedFormat1) session(state translator.State) (json.RawMessage, error) {
	saved, err := decodeSession(old.Bridge.Session)
	if err != nil {
		return nil, err
	}
	saved.Format, saved.Resume = sessionFormat, old.Resume
	saved.HasCLI, saved.MayHaveSent = !old.Closed && state.Seq > 0, !old.Unsent && len(state.Pending) > 0
	return json.Marshal(saved)
}
