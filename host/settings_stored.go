package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/claudeturns/claudeturns/host/internal/clifiles"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

const settingsFormat = 1

// storedSettings is what the host keeps of a thread beside its snapshot, which has the model, the mode and the budget.
type storedSettings struct {
	Format int    `json:"format"`
	Dir    string `json:"dir,omitempty"`
	// IsDirChosen says that it was set by a call, and not by running there.
	IsDirChosen bool            `json:"is_dir_chosen,omitempty"`
	Title       string          `json:"title,omitempty"`
	Data        json.RawMessage `json:"data,omitempty"`
	// Places are where its CLIs have kept their files, the latest last.
	Places []clifiles.Place `json:"places,omitempty"`
	// HasTakenFileIn says that one of its sessions began with no mirror.
	HasTakenFileIn bool `json:"has_taken_file_in,omitempty"`
}

func readSettings(ctx context.Context, from *sqlstore.Store, name string) (s storedSettings, err error) {
	data, err := from.Settings(ctx, name)
	if err != nil || data == nil {
		return s, err
	}
	if err = json.Unmarshal(data, &s); err == nil && s.Format > settingsFormat {
		err = fmt.Errorf("%w: they have format %d, and this release reads up to %d", sqlstore.ErrNewerSchema, s.Format, settingsFormat)
	}
	if err != nil {
		return storedSettings{}, fmt.Errorf("the settings of thread %q: %w", name, err)
	}
	return s, nil
}

func (s storedSettings) encode() []byte {
	s.Format = settingsFormat
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // its Data has been checked
	return data.Bytes()
}

func (s storedSettings) with(core thread.Settings) Settings {
	return Settings{Dir: s.Dir, Model: core.Model, Mode: core.Mode, Budget: core.Budget, Title: s.Title, Data: bytes.Clone(s.Data)}
}

// update keeps a folder that a CLI's start has set meanwhile.
func (s *storedSettings) update(before, after Settings) {
	if s.Title, s.Data = after.Title, bytes.Clone(after.Data); after.Dir != before.Dir {
		s.Dir, s.IsDirChosen = after.Dir, after.Dir != ""
	}
}

// inItsFolder notes the folder if the thread has none yet. If a machine lacks that one, an absolute folder from
// Configure stands in for it there.
func (s *storedSettings) inItsFolder(p bridge.Program) bridge.Program {
	configured, err := filepath.Abs(p.Dir)
	if s.Dir == "" && err == nil && isFolder(configured) {
		s.Dir = configured
	}
	if s.Dir == "" || !s.IsDirChosen && filepath.IsAbs(p.Dir) && !isFolder(s.Dir) {
		return p
	}
	if p.Dir = s.Dir; p.Path != "" && !filepath.IsAbs(p.Path) && filepath.Base(p.Path) != p.Path {
		p.Path = filepath.Join(configured, p.Path)
	}
	return p
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s *storedSettings) notePlace(place clifiles.Place) {
	const most = 16 // a server may get a new home at each start
	if place.Config != "" {
		s.Places = append(slices.DeleteFunc(s.Places, func(other clifiles.Place) bool { return other == place }), place)
		s.Places = s.Places[max(len(s.Places)-most, 0):]
	}
}

// predatesMirror reports that a session's file may be the only copy of some other thread's conversation.
func (s storedSettings) predatesMirror() bool { return s.HasTakenFileIn || len(s.Places) == 0 }

// adoptFirstFolder is for a thread from before there were settings, whose Configure names no folder of its own.
func (o *owner) adoptFirstFolder(ctx context.Context, transport bridge.Transport) error {
	program, isLocal := transport.(bridge.Program)
	if !isLocal || filepath.IsAbs(program.Dir) || len(o.settings.Places) > 0 || o.settings.Dir != "" {
		return nil
	}
	first, err := o.host.store.Find(ctx, o.name, turns.Query{Types: []turns.Type{turns.TypeSessionUpdated}, Limit: 8})
	for _, e := range first {
		if dir := e.Body.(*turns.SessionUpdated).CWD; o.settings.Dir == "" && filepath.IsAbs(dir) && isFolder(dir) {
			o.settings.Dir = dir
		}
	}
	return err
}
